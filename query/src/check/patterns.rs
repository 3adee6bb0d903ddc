//! Patterns: their stages, their `unless` clauses and their `.partial`.

use super::Checker;
use super::lower::{Checked, Lower, Mode, refusal, refuse};
use super::names::{partial_of, plain_column};
use crate::program::{Derivation, Guard, Kind, Pattern, Stage};
use crate::source::Span;
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{self, CondKind, Definition, Name, Statement, Step, StepKind, When};
use crate::value::{Base, ESCHATON, Ty, TypeId, word};

impl Checker {
    pub(super) fn pattern(&mut self, statement: &Statement, written: &Definition<ast::Pattern>) {
        let Some(id) = self.program.names.type_id(&written.name) else { return };
        let Kind::Pattern(index) = self.program.ty(id).kind else { return };
        let Some(pattern) = self.lower(Mode::Pattern, statement, |lower| lower.pattern(id, written, statement.span))
        else {
            return;
        };
        let columns = written.parameters.iter().zip(&pattern.outputs);
        let columns: Vec<_> =
            columns.map(|(name, var)| plain_column(&name.text, pattern.vars[var.index()].ty)).collect();
        let unfinished = columns.iter().map(|column| plain_column(&column.name, column.ty.or_none()));
        let partial = [plain_column("stage", Ty::INT)].into_iter().chain(unfinished).collect();
        self.program.types[pattern.partial.index()].columns = partial;
        self.program.types[id.index()].columns = columns;
        self.program.names.unsettled.remove(&id);
        self.program.patterns[index] = pattern;
        self.program.derivations.push(Derivation::Pattern(index));
    }
}

impl Lower<'_> {
    fn pattern(&mut self, ty: TypeId, written: &Definition<ast::Pattern>, span: Span) -> Checked<Pattern> {
        let ast::Pattern { within, steps } = &written.body;
        self.at_most(steps.len(), "stages")?;
        let window = self.attempt(|this| this.gap(within.as_ref(), "within")).flatten();
        let ticks: Vec<Option<&str>> =
            steps.iter().filter(|step| matches!(step.kind, StepKind::Stage { .. })).map(tick_name).collect();
        let (mut stages, mut guards) = (vec![], vec![]);
        for step in steps {
            self.scope.next_step();
            match &step.kind {
                StepKind::Stage { first, after, within } => {
                    self.stage(&step.body);
                    let gaps = self.attempt(|this| this.gaps(after.as_ref(), within.as_ref(), stages.is_empty()));
                    let (after, within) = gaps.unwrap_or((1, None));
                    stages.push(Stage { body: self.take_body(), first: *first, after, within, span: step.span });
                }
                StepKind::Unless { until } => guards.extend(self.attempt(|this| {
                    let (body, from) = (this.local_body(&step.body)?, stages.len() - 1);
                    let until = until.as_ref().map_or(Ok(from + 1), |name| named_stage(name, &ticks, from))?;
                    if until == ticks.len() && within.is_none() {
                        let message = format!("`{}` ends with `unless`, so it needs a time to wait", written.name.text);
                        return refuse(step.span, message, "put one such as `within 30 days` before its `{`");
                    }
                    Ok(Guard { body, from, until, span: step.span })
                })),
            }
        }
        self.scope.next_step();
        let outputs = self.head_variables(&written.parameters)?;
        let vars = std::mem::take(&mut self.vars);
        Ok(Pattern { ty, partial: partial_of(ty), vars, outputs, stages, guards, within: window, span })
    }

    fn gap(&mut self, length: Option<&ast::Expr>, word: &str) -> Checked<Option<i64>> {
        let Some(length) = length else { return Ok(None) };
        match self.definite(length, Base::Int, &format!("`{word}`"))? {
            ticks if (0..ESCHATON).contains(&ticks) => Ok(Some(word::to_int(ticks))),
            _ => refuse(
                length.span,
                format!("`{word}` cannot be negative or `eschaton`"),
                "give 0 or more ticks, or leave it out",
            ),
        }
    }

    /// A stage's least and greatest gap from the one before.
    fn gaps(
        &mut self,
        after: Option<&ast::Expr>,
        within: Option<&ast::Expr>,
        opens: bool,
    ) -> Checked<(i64, Option<i64>)> {
        if let Some(gap) = after.or(within).filter(|_| opens) {
            let help = "the whole pattern's `within` stands before its `{`";
            return refuse(gap.span, "the first stage has no stage before it to measure a gap from", help);
        }
        Ok((self.gap(after, "after")?.unwrap_or(1), self.gap(within, "within")?))
    }
}

/// The variable after a stage's `at`.
fn tick_name(step: &Step) -> Option<&str> {
    match &step.body.first()?.kind {
        CondKind::Atom(ast::Atom { when: When::At(tick), .. }) => tick.as_variable(),
        _ => None,
    }
}

/// The stage after `from` that an `until` names.
fn named_stage(name: &Name, ticks: &[Option<&str>], from: usize) -> Checked<usize> {
    let later = &ticks[from + 1..];
    later.iter().position(|tick| *tick == Some(&name.text)).map(|at| from + 1 + at).ok_or_else(|| {
        let help = if later.iter().any(Option::is_some) {
            nearest_or_all(&name.text, "the later ticks", later.iter().flatten().copied())
        } else {
            format!("name a stage's tick: `then Event(...) at {}`", name.text)
        };
        refusal(name.span, format!("no stage below this `unless` is `at {}`", name.text), help)
    })
}
