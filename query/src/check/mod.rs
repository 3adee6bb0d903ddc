//! From sources to a checked [`Program`]. Each stage reports what it can and marks what is broken, so that one
//! mistake neither hides another nor is reported twice.

mod constants;
mod derived;
mod domains;
mod doubling;
mod externs;
mod files;
mod loads;
mod lower;
mod names;
mod options;
mod order;
mod patterns;
mod questions;
mod rules;
mod schedule;
mod shows;
mod tellings;
mod types;
mod views;

use std::sync::Arc;

pub use files::standard;
pub(crate) use names::Names;

use crate::diagnostic::{Diagnostic, Severity};
use crate::limits::{MAX_ERRORS, MAX_PROGRAM_SIZE, with_stack};
use crate::program::Program;
use crate::source::{Source, Sources};
use crate::syntax::ast::Statement;
use crate::value::Texts;
use lower::{Checked, Lower, Mode};

/// Why a program, query or input was refused.
#[derive(Clone, Debug)]
pub struct Errors {
    /// What the diagnostics point into.
    pub sources: Sources,
    /// At least one error, in the order of the sources.
    pub diagnostics: Vec<Diagnostic>,
}

impl Errors {
    /// Every diagnostic, with an empty line between them.
    pub fn render(&self, colour: bool) -> String {
        self.diagnostics.iter().map(|each| each.render(&self.sources, colour)).collect::<Vec<_>>().join("\n\n")
    }

    fn new(sources: Sources, mut diagnostics: Vec<Diagnostic>) -> Errors {
        diagnostics.retain(|each| each.severity == Severity::Error);
        diagnostics.sort_by_key(|each| (each.statement, each.span));
        drop_repeats(&mut diagnostics);
        diagnostics.truncate(MAX_ERRORS);
        Errors { sources, diagnostics }
    }
}

/// A mistake inside a `def` or `fn` is met at each use.
fn drop_repeats(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = hashbrown::HashSet::new();
    diagnostics.retain(|each| seen.insert((each.span, each.message.clone())));
}

impl std::fmt::Display for Errors {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.render(false))
    }
}

impl std::error::Error for Errors {}

/// Checks the `roots` as one program. A root that is added after the others changes none of their ids.
///
/// `sets` overrides constants by name. `read` gives the text of an include: its name has been joined to the including
/// source's folder, unless it begins with `std/`, for which [`standard`] has the files.
pub fn compile(
    roots: &[Source],
    sets: &[(String, String)],
    read: &dyn Fn(&str) -> Result<String, String>,
    texts: Arc<Texts>,
) -> Result<Program, Errors> {
    with_stack(|| {
        let gathered = files::gather(roots, read);
        let mut checker = Checker { program: Program::default(), errors: gathered.errors, size: 0 };
        checker.program.vocabulary.texts = texts;
        checker.program.sources = gathered.sources;
        let files = checker.program.sources.0.len();
        if gathered.complete {
            checker.check(gathered.statements, sets);
        }
        let Checker { mut program, errors, .. } = checker;
        if !errors.is_empty() {
            return Err(Errors::new(program.sources, errors));
        }
        program.sources.0.truncate(files);
        program.warnings.sort_by_key(|each| (each.statement, each.span));
        drop_repeats(&mut program.warnings);
        Ok(program)
    })
}

/// A program that is being built.
struct Checker {
    program: Program,
    errors: Vec<Diagnostic>,
    /// The expressions and conditions that have been lowered.
    size: usize,
}

impl Checker {
    fn check(&mut self, mut statements: Vec<Statement>, sets: &[(String, String)]) {
        statements.retain(|statement| self.declare(statement));
        let overrides = self.overrides(sets);
        let groups = self.order(&statements, &overrides);
        groups.iter().for_each(|group| self.constants(group, &overrides));
        self.types(&statements);
        self.externs(&statements);
        self.tree(&statements);
        self.derived(&groups);
        statements.iter().for_each(|statement| self.behaviour(statement));
        self.refinements(&statements);
        self.schedule();
    }

    /// Lowers part of a statement, and keeps what it reports.
    fn lower<T>(
        &mut self,
        mode: Mode,
        statement: &Statement,
        lower: impl FnOnce(&mut Lower) -> Checked<T>,
    ) -> Option<T> {
        let (value, diagnostics) = self.try_lower(mode, statement, lower);
        self.keep(diagnostics);
        value
    }

    fn try_lower<T>(
        &mut self,
        mode: Mode,
        statement: &Statement,
        lower: impl FnOnce(&mut Lower) -> Checked<T>,
    ) -> (Option<T>, Vec<Diagnostic>) {
        if self.size > MAX_PROGRAM_SIZE || self.errors.len() >= MAX_ERRORS {
            return (None, vec![]);
        }
        let outcome = Lower::run(&self.program, mode, statement, lower);
        self.size += outcome.size;
        if self.size > MAX_PROGRAM_SIZE {
            let message = format!("the program is too large: the limit is {MAX_PROGRAM_SIZE} parts");
            self.error(statement, Diagnostic::error(statement.span, message).help("`load` data from a file"));
        }
        (outcome.value, outcome.diagnostics)
    }

    fn keep(&mut self, diagnostics: Vec<Diagnostic>) {
        for diagnostic in diagnostics {
            let is_error = diagnostic.severity == Severity::Error;
            if is_error { &mut self.errors } else { &mut self.program.warnings }.push(diagnostic);
        }
    }

    fn error(&mut self, statement: &Statement, error: Diagnostic) {
        self.errors.push(error.in_statement(statement.span));
    }
}
