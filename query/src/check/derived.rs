//! Gives views and patterns their types, in the order in which they read one another.

use super::Checker;
use super::lower::{Mode, unify};
use super::order::Group;
use crate::diagnostic::Diagnostic;
use crate::program::{Clause, Derivation, Kind};
use crate::syntax::ast::{self, Definition, Statement, StatementKind};
use crate::value::{Base, Ty, TypeId};

/// One clause of a view.
#[derive(Clone, Copy)]
struct Written<'s> {
    view: TypeId,
    statement: &'s Statement,
    clause: &'s Definition<ast::Body>,
}

impl Checker {
    pub(super) fn derived(&mut self, groups: &[Group]) {
        for group in groups {
            let pattern = group.statements.iter().find_map(|&statement| match &statement.kind {
                StatementKind::Pattern(pattern) => Some((statement, pattern)),
                _ => None,
            });
            match pattern {
                Some((statement, pattern)) if group.is_cycle => {
                    let message =
                        format!("the pattern `{}` reads itself, through {}", pattern.name.text, group.names());
                    let help =
                        "let a rule read the pattern `at now - 1` and raise an event, which the pattern may read";
                    self.error(statement, Diagnostic::error(pattern.name.span, message).help(help));
                }
                Some((statement, pattern)) => self.pattern(statement, pattern),
                None => self.views(group),
            }
        }
    }

    fn views(&mut self, group: &Group) {
        let written = group.statements.iter().filter_map(|&statement| match &statement.kind {
            StatementKind::View(clause) => {
                Some(Written { view: self.program.names.type_id(&clause.name)?, statement, clause })
            }
            _ => None,
        });
        let written: Vec<Written> = written.collect();
        let mut views: Vec<TypeId> = written.iter().map(|each| each.view).collect();
        views.sort_unstable();
        views.dedup();
        if views.is_empty() || !self.type_from_first_clauses(&written) {
            return;
        }
        // What is left has no clause without recursion. Its columns start as the type of `none`, and widen.
        for view in &views {
            self.program.names.unsettled.remove(view);
        }
        while written.iter().filter(|&&each| self.widen(each)).count() > 0 && group.is_cycle {}
        let mut is_sound = true;
        for &Written { view, statement, clause } in &written {
            let lowered =
                self.lower(Mode::View, statement, |lower| lower.view_clause(view, clause, &views, statement.span));
            is_sound &= lowered.is_some();
            if let Kind::View(clauses) = &mut self.program.types[view.index()].kind {
                clauses.extend(lowered);
            }
        }
        let is_untyped =
            |view: &TypeId| self.program.ty(*view).columns.iter().any(|column| column.ty.base == Base::Nothing);
        let untyped = written.iter().find(|each| is_untyped(&each.view));
        if let Some(Written { statement, clause, .. }) = untyped.filter(|_| is_sound) {
            let message = format!("no clause of `{}` gives all of its columns a type", clause.name.text);
            let help = "add a clause that binds them to something other than itself or `none`";
            self.error(statement, Diagnostic::error(clause.name.span, message).help(help));
        }
        if untyped.is_some() {
            self.program.names.unsettled.extend(&views);
        }
        self.program.derivations.push(Derivation::Views { views, recursive: group.is_cycle });
    }

    /// A clause as it would be if its own types counted, or what is wrong with it.
    fn draft(&mut self, each: Written) -> (Option<Clause>, Vec<Diagnostic>) {
        self.try_lower(Mode::View, each.statement, |lower| lower.view_draft(each.clause, each.statement.span))
    }

    /// Types each view from its first clause that reads no view without types. It is false after an error.
    fn type_from_first_clauses(&mut self, written: &[Written]) -> bool {
        loop {
            let (mut errors, mut progressed) = (vec![], false);
            for &each in written {
                if self.program.names.unsettled.contains(&each.view) {
                    let (draft, diagnostics) = self.draft(each);
                    errors.extend(diagnostics);
                    if let Some(draft) = draft {
                        self.adopt(each.view, &draft);
                        self.program.names.unsettled.remove(&each.view);
                        progressed = true;
                    }
                }
            }
            if !progressed {
                let is_clean = errors.is_empty();
                self.keep(errors);
                return is_clean;
            }
        }
    }

    fn adopt(&mut self, view: TypeId, clause: &Clause) {
        for (column, output) in self.program.types[view.index()].columns.iter_mut().zip(&clause.outputs) {
            column.ty = clause.vars[output.index()].ty;
        }
    }

    /// Lets columns be `none` where a clause can give that, and types those that had only `none`. It says if any changed.
    fn widen(&mut self, each: Written) -> bool {
        let Some(draft) = self.draft(each).0 else { return false };
        let mut changed = false;
        for (column, output) in self.program.types[each.view.index()].columns.iter_mut().zip(&draft.outputs) {
            let given = draft.vars[output.index()].ty;
            let base = if column.ty.base == Base::Nothing { given.base } else { column.ty.base };
            let ty = Ty { base, optional: column.ty.optional || given.optional && unify(given.base, base).is_some() };
            changed |= std::mem::replace(&mut column.ty, ty) != ty;
        }
        changed
    }
}
