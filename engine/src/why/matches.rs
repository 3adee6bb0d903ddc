//! Why a pattern matched, from the witness of the match, and how far it came where it did not.

use whilom_query::program::{Arg, Change, Cond, Pattern, Read, VarId, alternatives};
use whilom_query::source::Sources;
use whilom_query::value::{NONE, Tick, Word};

use super::causes::pin;
use super::fact::Mask;
use super::probe::{Binding, Probe, before, bound_by};
use super::trace::Found;
use super::words::{and_more, counted, source};
use super::{Fact, Inquiry, MOST_SHOWN, Reason, Reasons};
use crate::error::Error;
use crate::world::{Vantage, Viewer};

/// What a row of a pattern's columns says of its variables.
fn head_of(pattern: &Pattern, row: impl IntoIterator<Item = Option<Word>>) -> Binding {
    pin(&[], pattern.outputs.iter().zip(row).filter_map(|(&var, word)| Some((var, word?)))).unwrap_or_default()
}

/// The stage that has a match's event of this number, from 0. Past the last it is the number of stages.
fn stage_of(pattern: &Pattern, event: usize) -> usize {
    pattern.witness.beats.get(event).map_or(pattern.stages.len(), |beat| beat.stage)
}

/// Whether a body reads nothing from the stages above it that is not known.
fn is_closed(body: &[Cond], known: &Binding) -> bool {
    let (mut own, mut is_closed) = (Vec::<VarId>::new(), true);
    body.iter().for_each(|cond| cond.walk(&mut |cond| own.extend(cond.binds())));
    body.iter().for_each(|cond| cond.each_var(&mut |var| is_closed &= own.contains(&var) || known.contains_key(&var)));
    is_closed
}

impl<'w> Inquiry<'w> {
    fn probe_stage<'a>(&'a mut self, sources: &'a Sources, pattern: &Pattern, tick: Tick) -> Probe<'a, 'w> {
        let vantage = Vantage { tick, viewer: Viewer::Pattern };
        Probe { inquiry: self, vantage, sources, vars: pattern.vars.clone(), span: pattern.span }
    }

    fn stage_heading(&self, pattern: &Pattern, stage: usize, remark: &str) -> Reason {
        let (sources, span) = (&self.program.sources, pattern.stages[stage].span);
        Reason::new(format!("stage {}, `{}`, {remark}", stage + 1, source(sources, span).trim_end_matches(';')))
            .at(sources, span)
    }

    /// The stages of a match, each with what it read.
    pub(super) fn stages(&mut self, pattern: &Pattern, found: &Found) -> Reasons {
        let (program, width) = (self.program.clone(), pattern.outputs.len());
        let record = Fact::of(&program, pattern.record, Some(Change::Occur), &found.row[..width], found.tick);
        let Some(witness) = self.changed(&record, Change::Occur, found.tick)?.pop() else { return Ok(vec![]) };
        let (mut known, witness) = (head_of(pattern, record.row), &witness.row[width..]);
        let mut reasons = vec![];
        for beat in &pattern.witness.beats {
            let (tick, choice) = (witness[beat.tick], beat.choice.map_or(0, |at| witness[at] as usize));
            let (event, stage) = (&beat.alternatives[choice], &pattern.stages[beat.stage]);
            let mut body = alternatives(&stage.parts[beat.part]).swap_remove(choice);
            let mut probe = self.probe_stage(&program.sources, pattern, tick);
            body = probe.filled_in(&body);
            let atom = body.iter().find_map(|cond| if let Cond::Atom(atom) = cond { Some(atom) } else { None });
            let atom = atom.expect("a stage begins with an event");
            let row = &witness[event.columns.clone()];
            let mut given = known.clone();
            given.extend(atom.args.iter().zip(row).filter_map(|(arg, &word)| match arg {
                Arg::Bind(var) => Some((*var, word)),
                _ => None,
            }));
            let solution = if is_closed(&body, &given) { probe.solve_knowing(&body, &given)?.first() } else { None };
            let because = match solution {
                Some(solution) => {
                    if stage.times == 1 {
                        known.extend(solution.iter().filter(|(var, _)| var.index() < pattern.vars.len()));
                    }
                    probe.evidence(&body, &solution)?
                }
                // The witness has the event, and not which rows its other conditions matched.
                None => {
                    let change = if let Read::Event(change) = atom.read { change } else { event.change };
                    vec![self.cite(Fact::of(&program, event.ty, Some(change), row, tick), "")]
                }
            };
            reasons.push(self.stage_heading(pattern, beat.stage, &format!("in {}", self.tick(tick))).with(because));
        }
        let never = |span| format!("`{}` did not stop it", source(&program.sources, span).trim_end_matches(';'));
        reasons
            .extend(pattern.guards.iter().map(|guard| Reason::new(never(guard.span)).at(&program.sources, guard.span)));
        Ok(reasons)
    }

    /// Why a partial match began or ended.
    pub(super) fn progress(&mut self, pattern: &Pattern, found: &Found, change: Change) -> Reasons {
        let (program, events) = (self.program.clone(), found.row[0] as usize);
        let [last, done] = [events.max(1) - 1, events].map(|event| stage_of(pattern, event));
        let known = head_of(pattern, found.row[1..].iter().map(|&word| Some(word).filter(|&it| it != NONE)));
        let when = format!("held in {}", self.tick(found.tick));
        let holding = |this: &mut Self, body: &[Cond]| match is_closed(body, &known) {
            true => this.probe_stage(&program.sources, pattern, found.tick).evidence_knowing(body, &known),
            false => Ok(None),
        };
        let stage = |this: &mut Self, stage: usize| -> Result<Option<Vec<Reason>>, Error> {
            let parts = pattern.stages.get(stage).map_or(&[][..], |it| &it.parts);
            parts.iter().filter_map(|part| holding(this, part).transpose()).next().transpose()
        };
        if change == Change::Start {
            let because = stage(self, last)?.unwrap_or_default();
            return Ok(vec![self.stage_heading(pattern, last, &when).with(because)]);
        }
        let mut reasons: Vec<Reason> =
            stage(self, done)?.map(|it| self.stage_heading(pattern, done, &when).with(it)).into_iter().collect();
        for guard in pattern.guards.iter().filter(|guard| guard.from < done && done <= guard.until) {
            let text = format!("`{}` {when}", source(&program.sources, guard.span).trim_end_matches(';'));
            reasons.extend(
                holding(self, &guard.body)?.map(|it| Reason::new(text).at(&program.sources, guard.span).with(it)),
            );
        }
        if reasons.is_empty() {
            let text = "its `within` ran out, or it was stopped by something that its columns do not tell";
            reasons.push(Reason::new(text).at(&program.sources, pattern.span));
        }
        Ok(reasons)
    }

    /// How far the matches that a fact is about had come by its tick.
    pub(super) fn unmatched(&mut self, pattern: &Pattern, fact: &Fact) -> Reasons {
        let program = self.program.clone();
        let mask = &fact.row[fact.row.len() - pattern.outputs.len()..];
        let (pins, mut reasons) = (head_of(pattern, mask.iter().copied()), vec![]);
        let mut open = self.holding(pattern.partial, &[], fact.tick - 1)?;
        open.retain(|it| {
            mask.iter().zip(&it.row[1..]).all(|(wanted, &word)| word == NONE || wanted.is_none_or(|it| it == word))
        });
        open.sort_by_key(|it| std::cmp::Reverse(it.row[0]));
        for partial in open.iter().take(MOST_SHOWN) {
            let known = head_of(pattern, partial.row[1..].iter().map(|&word| Some(word).filter(|&it| it != NONE)));
            let (events, is_plain) = (partial.row[0] as usize, pattern.witness.beats.len() == pattern.stages.len());
            let reason = Reason::new(format!("{} had held", counted(events, if is_plain { "stage" } else { "event" })));
            let done = stage_of(pattern, events);
            let cited = self.cite(self.fact_about(partial, None), "");
            reasons.push(reason.with([cited]).with(self.next_stage(pattern, done, (&known, &pins), fact)?));
        }
        reasons.extend(and_more(open.len(), MOST_SHOWN, "partial row"));
        if reasons.is_empty() {
            let first = bound_by(&pattern.stages[0].parts.concat());
            let begun: Mask =
                pattern.outputs.iter().zip(mask).map(|(var, word)| word.filter(|_| first.contains(var))).collect();
            let ends = Fact {
                row: [&[None], &begun[..]].concat(),
                ..Fact::of(&program, pattern.partial, None, &[], fact.tick)
            };
            let last = self.changed(&ends, Change::End, 0)?.pop();
            let last = last.map(|it| self.cite(self.fact_about(&it, Some(Change::End)), ""));
            reasons.push(Reason::new("no match was under way").with(last));
            reasons.extend(self.next_stage(pattern, 0, (&Binding::new(), &pins), fact)?);
        }
        Ok(reasons)
    }

    /// Why the stage after those that are done did not complete a match in a tick.
    fn next_stage(
        &mut self,
        pattern: &Pattern,
        done: usize,
        (known, pins): (&Binding, &Binding),
        &Fact { ty, tick, .. }: &Fact,
    ) -> Reasons {
        let program = self.program.clone();
        let Some(stage) = pattern.stages.get(done) else {
            return Ok(vec![Reason::new("its closing `unless` was still watching")]);
        };
        let (mut failures, mut is_tested) = (vec![], true);
        for part in &stage.parts {
            is_tested &= is_closed(part, known);
            if is_tested {
                failures.extend(self.probe_stage(&program.sources, pattern, tick).failure(
                    part,
                    &before(part, known),
                    pins,
                )?);
            }
        }
        let remark = match failures.is_empty() {
            _ if !is_tested => "was still to come",
            true if ty == pattern.partial => "held",
            true => "held, but that did not complete a match",
            false => "did not hold",
        };
        Ok(vec![self.stage_heading(pattern, done, remark).with(failures)])
    }
}
