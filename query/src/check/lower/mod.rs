//! Lowers one statement's conditions and expressions: resolves names, finds types and expands definitions.

mod aggregate;
mod arguments;
mod atom;
mod branches;
mod calls;
mod choice;
mod condition;
mod convert;
mod detail;
mod expression;
mod head;
mod lazy;
mod parameters;
mod reading;
mod refine;
mod rename;
mod scope;
mod slips;
mod stages;
mod summary;
mod telling;
mod time;

pub(super) use convert::{constant, unify};
pub(super) use time::{Exact, builtin_unit, spellings};

use std::cell::Cell;

use crate::diagnostic::{Diagnostic, Severity};
use crate::limits::{MAX_CONDITIONS, MAX_DEPTH, MAX_ERRORS, MAX_STATEMENT_SIZE};
use crate::program::{Body, Cond, Expr, Node, Program, Var, VarId};
use crate::source::Span;
use crate::syntax::ast::Phrase;
use crate::value::{Literal, Ty};
use scope::Scope;

/// Why something could not be lowered. It is empty where the cause has been reported already.
pub(super) struct Refusal(pub Option<Box<Diagnostic>>);

/// The refusal of something that only follows from an earlier error.
pub(super) const REPORTED: Refusal = Refusal(None);

pub(super) type Checked<T> = Result<T, Refusal>;

pub(super) fn refusal(span: Span, message: impl Into<String>, help: impl Into<String>) -> Refusal {
    Refusal(Some(Box::new(Diagnostic::error(span, message).help(help))))
}

pub(super) fn refuse<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Checked<T> {
    Err(refusal(span, message, help))
}

/// The kind of statement, which decides what it may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Constant,
    Rate,
    Rule,
    /// A fact or an `initially` rule.
    Setup,
    Input,
    /// Also `never`.
    Query,
    View,
    Pattern,
    Refine,
}

impl Mode {
    fn noun(self) -> &'static str {
        match self {
            Mode::Constant => "a constant",
            Mode::Rate => "a rate of decay",
            Mode::Rule => "a rule",
            Mode::Setup => "a fact or `initially` rule",
            Mode::Input => "an input",
            Mode::Query => "a query or `never`",
            Mode::View => "a view",
            Mode::Pattern => "a pattern",
            Mode::Refine => "`refine`",
        }
    }
}

/// What came of lowering a statement.
pub(super) struct Outcome<T> {
    /// Nothing, if there was any error.
    pub value: Option<T>,
    pub diagnostics: Vec<Diagnostic>,
    /// The expressions and conditions that it took.
    pub size: usize,
}

pub(super) struct Lower<'p> {
    pub program: &'p Program,
    pub mode: Mode,
    pub vars: Vec<Var>,
    pub scope: Scope<'p>,
    pub detail: detail::Detail,
    /// The body that is being built. Aggregates and arguments are lifted into it.
    out: Body,
    statement: Span,
    fingerprint: u64,
    draws: u64,
    /// The values of a query's or input's parameters, by their names without `$`.
    parameters: Vec<(String, Literal)>,
    /// Whether durations are floats, as they are after `per`.
    unrounded: bool,
    /// Whether it is a `def` or `fn` by itself, where what depends on a caller is no error.
    is_uncalled: bool,
    depth: usize,
    body_depth: usize,
    size: usize,
    /// The bytes of text that folding constants has read.
    folded_bytes: Cell<usize>,
    diagnostics: Vec<Diagnostic>,
    /// How many errors have been met, each repeat included.
    errors: usize,
    failed: bool,
}

impl<'p> Lower<'p> {
    pub fn run<P, T>(
        program: &'p Program,
        mode: Mode,
        phrase: &Phrase<P>,
        lower: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Outcome<T> {
        let mut this = Lower {
            program,
            mode,
            vars: vec![],
            scope: Scope::default(),
            detail: detail::Detail::default(),
            out: vec![],
            statement: phrase.span,
            fingerprint: phrase.fingerprint,
            draws: 0,
            parameters: vec![],
            unrounded: false,
            is_uncalled: false,
            depth: 0,
            body_depth: 0,
            size: 0,
            folded_bytes: Cell::new(0),
            errors: 0,
            diagnostics: vec![],
            failed: false,
        };
        let value = this.attempt(lower).filter(|_| !this.failed);
        Outcome { value, diagnostics: this.diagnostics, size: this.size + this.folded_bytes.get() / 16 }
    }

    /// Runs a step after whose failure the others can still be checked.
    pub fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let result = step(self);
        result.map_err(|refusal| self.fail(refusal)).ok()
    }

    /// Lowers each item, whatever becomes of the others.
    pub fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut step: impl FnMut(&mut Self, I) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let all: Vec<Option<T>> = items.into_iter().map(|item| self.attempt(|this| step(this, item))).collect();
        all.into_iter().collect::<Option<_>>().ok_or(REPORTED)
    }

    pub fn fail(&mut self, refusal: Refusal) {
        self.failed = true;
        refusal.0.into_iter().for_each(|error| self.report(*error));
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.failed |= self.errors > 0;
        let diagnostic = diagnostic.in_statement(self.statement);
        if self.diagnostics.len() < MAX_ERRORS && !self.diagnostics.contains(&diagnostic) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.failed
    }

    /// Counts toward the statement's size. Once that or the number of errors is too great, everything else fails at once.
    fn charge(&mut self, size: usize) -> Checked<()> {
        if self.size > MAX_STATEMENT_SIZE || self.errors >= MAX_ERRORS {
            return Err(REPORTED);
        }
        self.size += size;
        if self.size > MAX_STATEMENT_SIZE {
            let message = format!("this statement is too large: the limit is {MAX_STATEMENT_SIZE} parts");
            return refuse(self.statement, message, "each use of a `def` or `fn` is a copy of it; a view is not");
        }
        Ok(())
    }

    pub fn emit(&mut self, cond: Cond) {
        self.out.push(cond);
    }

    /// Runs a step, and gives the conditions that it made instead of adding them to the body.
    fn capture<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> (T, Body) {
        let outer = std::mem::take(&mut self.out);
        let value = step(self);
        (value, std::mem::replace(&mut self.out, outer))
    }

    /// Takes the body that has been built.
    pub fn take_body(&mut self) -> Body {
        let body = std::mem::take(&mut self.out);
        self.attempt(|this| this.at_most(body.len(), "conditions and computed values in one body"));
        if let Some(deep) = body.iter().flat_map(Cond::exprs).find(|expr| height(expr) > MAX_DEPTH) {
            self.fail(too_deep(deep.span));
        }
        body
    }

    /// Holds a count of things that stand side by side to its limit.
    pub fn at_most(&self, count: usize, what: &str) -> Checked<()> {
        if count <= MAX_CONDITIONS {
            return Ok(());
        }
        let message = format!("this statement has too many {what}: the limit is {MAX_CONDITIONS}");
        refuse(self.statement, message, "split it into several, or put its cases in a table")
    }

    pub fn new_var(&mut self, name: &str, ty: Ty) -> VarId {
        self.vars.push(Var { name: name.into(), ty });
        VarId(self.vars.len() as u32 - 1)
    }

    pub fn read_var(&self, var: VarId, span: Span) -> Expr {
        Expr { node: Node::Var(var), ty: self.vars[var.index()].ty, span }
    }

    /// A variable that has the expression's value and base type.
    pub fn hold(&mut self, expr: Expr) -> VarId {
        if let Some(var) = expr.as_var().filter(|var| self.vars[var.index()].ty.base == expr.ty.base) {
            return var;
        }
        let var = self.new_var("", expr.ty);
        self.emit(Cond::Bind(var, expr));
        var
    }

    /// An expression that can be repeated without being evaluated again.
    fn share(&mut self, expr: Expr) -> Expr {
        if matches!(expr.node, Node::Const(_) | Node::Var(_) | Node::Now) {
            return expr;
        }
        let span = expr.span;
        let var = self.hold(expr);
        self.read_var(var, span)
    }

    /// A copy of what a name stands for, at the place where it is used.
    fn copy(&mut self, expr: Expr, span: Span) -> Checked<Expr> {
        let mut size = 0;
        expr.walk(&mut |_| size += 1);
        self.charge(size - 1)?;
        if size > 1 && height(&expr) > MAX_DEPTH {
            return Err(too_deep(span));
        }
        Ok(Expr { span, ..expr })
    }
}

fn height(expr: &Expr) -> usize {
    1 + expr.children().iter().map(height).max().unwrap_or(0)
}

fn too_deep(span: Span) -> Refusal {
    let message = format!("this is nested too deeply once functions are expanded: the limit is {MAX_DEPTH} levels");
    refusal(span, message, "bind parts of it to variables")
}

/// How many times an expression reads `now`.
pub(super) fn count_now(expr: &Expr) -> usize {
    let mut count = 0;
    expr.walk(&mut |part| count += usize::from(matches!(part.node, Node::Now)));
    count
}

/// "1 column" or "2 columns".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
