//! Patterns: their stages, their `unless` clauses and their `.partial`.

use super::Checker;
use super::lower::{Checked, Lower, Mode, refusal, refuse};
use super::names::plain_column;
use crate::limits::{MAX_STAGE_PARTS, MAX_STORY_EVENTS};
use crate::program::{Derivation, Guard, Kind, Pattern, Stage, Witness};
use crate::source::Span;
use crate::suggest::nearest_or_all;
use crate::syntax::ast::{self, CondKind, Definition, Name, Statement, Step, StepKind, When};
use crate::value::{Base, ESCHATON, Ty, TypeId, word};

impl Checker {
    pub(super) fn pattern(&mut self, statement: &Statement, written: &Definition<ast::Pattern>) {
        let Some(id) = self.program.names.type_id(&written.name) else { return };
        let Kind::Pattern(index) = self.program.ty(id).kind else { return };
        let Some(mut pattern) =
            self.lower(Mode::Pattern, statement, |lower| lower.pattern(id, written, statement.span))
        else {
            return;
        };
        let columns = written.parameters.iter().zip(&pattern.outputs);
        let columns: Vec<_> =
            columns.map(|(name, var)| plain_column(&name.text, pattern.vars[var.index()].ty)).collect();
        let unfinished = columns.iter().map(|column| plain_column(&column.name, column.ty.or_none()));
        let partial = [plain_column("stage", Ty::INT)].into_iter().chain(unfinished).collect();
        self.program.types[pattern.partial.index()].columns = partial;
        pattern.witness = Witness::of(&self.program, &pattern.stages);
        let witness =
            pattern.witness.types.iter().enumerate().map(|(at, &ty)| plain_column(&format!("#{}", at + 1), ty));
        self.program.types[pattern.record.index()].columns = columns.iter().cloned().chain(witness).collect();
        self.program.types[id.index()].columns = columns;
        self.program.names.unsettled.remove(&id);
        self.program.patterns[index] = pattern;
        self.program.derivations.push(Derivation::Pattern(index));
    }
}

impl Lower<'_> {
    fn pattern(&mut self, ty: TypeId, written: &Definition<ast::Pattern>, span: Span) -> Checked<Pattern> {
        let ast::Pattern { within, steps, once, while_alive, .. } = &written.body;
        self.at_most(steps.len(), "stages")?;
        let window = self.attempt(|this| this.gap(within.as_ref(), "within")).flatten();
        let ticks: Vec<Vec<&str>> = steps.iter().filter_map(tick_names).collect();
        let (mut stages, mut guards) = (vec![], vec![]);
        for step in steps {
            self.scope.next_step();
            match &step.kind {
                StepKind::Stage(stage) => stages.push(self.pattern_stage(stage, stages.is_empty(), step.span)),
                StepKind::Unless { body, until } => guards.extend(self.attempt(|this| {
                    let (body, from) = (this.local_body(body)?, stages.len() - 1);
                    let until = until.as_ref().map_or(Ok(from + 1), |name| named_stage(name, &ticks, from))?;
                    if until == ticks.len() && within.is_none() {
                        let message = format!("`{}` ends with `unless`, so it needs a time to wait", written.name.text);
                        return refuse(step.span, message, "put one such as `within 30 days` before its `{`");
                    }
                    Ok(Guard { body, from, until, span: step.span })
                })),
            }
        }
        if stages.iter().map(|stage| stage.times * stage.parts.len()).sum::<usize>() > MAX_STORY_EVENTS {
            let message = format!("`{}` has too many events: the limit is {MAX_STORY_EVENTS}", written.name.text);
            return refuse(written.name.span, message, "count them with an affinity or an aggregate instead");
        }
        self.scope.next_step();
        let outputs = self.head_variables(&written.parameters)?;
        let once = self.each(once, |_, name| head_variable(name, written).map(|at| outputs[at]))?;
        let (vars, empty) = (std::mem::take(&mut self.vars), Pattern::empty(ty, span));
        Ok(Pattern { vars, outputs, stages, guards, within: window, once, while_alive: *while_alive, ..empty })
    }

    fn pattern_stage(&mut self, written: &ast::Stage, opens: bool, span: Span) -> Stage {
        let parts = self.attempt(|this| this.stage_parts(&written.parts, span)).unwrap_or_default();
        let times = self.attempt(|this| this.repetitions(written, span)).unwrap_or(1);
        let gaps = self.attempt(|this| this.gaps(written.after.as_ref(), written.within.as_ref(), opens && times == 1));
        let (after, within) = gaps.unwrap_or((1, None));
        Stage { parts, times, first: written.first, after, within, tellings: vec![], span }
    }

    /// How many times a stage must hold.
    fn repetitions(&mut self, written: &ast::Stage, span: Span) -> Checked<usize> {
        if written.parts.len() > MAX_STAGE_PARTS {
            let message = format!("this stage has too many parts: the limit is {MAX_STAGE_PARTS}");
            return refuse(span, message, "make some of them a pattern of their own, and match that as one part");
        }
        let Some(times) = &written.times else { return Ok(1) };
        if written.parts.len() > 1 {
            let help = "make the parts a pattern of their own, and repeat that";
            return refuse(times.span, "a stage whose parts come in any order cannot be repeated", help);
        }
        match self.definite(times, Base::Int, "`at least`")? {
            count @ 1.. => Ok(count.min(MAX_STORY_EVENTS as i64 + 1) as usize),
            _ => refuse(times.span, "a stage must hold at least once", "to forbid an event, write `unless`"),
        }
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

/// The events with which a stage's body can begin, one for each alternative.
pub(super) fn leading_atoms(body: &[ast::Cond]) -> Vec<(&ast::Atom, Span)> {
    match body.first() {
        Some(ast::Cond { kind: CondKind::Atom(atom), span }) => vec![(atom, *span)],
        Some(ast::Cond { kind: CondKind::Any { branches, .. }, .. }) => {
            branches.iter().flat_map(|it| leading_atoms(it)).collect()
        }
        _ => vec![],
    }
}

/// For a stage, the variables after its `at`s.
fn tick_names(step: &Step) -> Option<Vec<&str>> {
    let StepKind::Stage(stage) = &step.kind else { return None };
    let atoms = stage.parts.iter().flat_map(|part| leading_atoms(part));
    Some(
        atoms.filter_map(|(atom, _)| if let When::At(tick) = &atom.when { tick.as_variable() } else { None }).collect(),
    )
}

/// The stage after `from` that an `until` names.
fn named_stage(name: &Name, ticks: &[Vec<&str>], from: usize) -> Checked<usize> {
    let later = &ticks[from + 1..];
    later.iter().position(|names| names.contains(&&*name.text)).map(|at| from + 1 + at).ok_or_else(|| {
        let help = if later.iter().any(|names| !names.is_empty()) {
            nearest_or_all(&name.text, "the later ticks", later.iter().flatten().copied())
        } else {
            format!("name a stage's tick: `then Event(...) at {}`", name.text)
        };
        refusal(name.span, format!("no stage below this `unless` is `at {}`", name.text), help)
    })
}

/// The place in the head of a variable of `once per`.
fn head_variable(name: &Name, written: &Definition<ast::Pattern>) -> Checked<usize> {
    written.parameters.iter().position(|parameter| parameter.text == name.text).ok_or_else(|| {
        let message = format!("`once per` names `{}`, which is not in the head of `{}`", name.text, written.name.text);
        refusal(name.span, message, "add it to the head")
    })
}
