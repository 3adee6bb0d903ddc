//! Who proposed an effect for a tick: rules, facts, inputs and loaded rows, at once or after a delay.

use std::collections::BTreeSet;

use whilom_query::program::{Action, Assignment, Cond, Head, Node, Phase, Rule, VarId};
use whilom_query::value::{Tick, TypeId, Word};

use super::fact::Mask;
use super::failure::computing;
use super::makers::Maker;
use super::probe::Binding;
use super::words::{and_more, source};
use super::{Inquiry, Reason};
use crate::error::Error;
use crate::tick::{Effect, Proposal, Rank};

const MOST_SOLUTIONS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Act {
    Occur,
    /// With the `for` that it must have, if that matters.
    Start(Option<Word>),
    End,
    /// An `end` that names the whole of a row.
    EndWhole,
    /// Of this column.
    Set(usize),
}

/// An effect on some rows.
pub(super) struct Wanted {
    ty: TypeId,
    /// By which a maker's program knows the type.
    name: String,
    pub act: Act,
    /// The rows, in both orders if the type is symmetric.
    masks: Vec<Mask>,
    identity: usize,
}

pub(super) struct Cause {
    pub reason: Reason,
    pub rank: Rank,
    /// For a `set`, its operator and value.
    pub set: Option<(Assignment, Word)>,
}

/// One head of one of a tick's makers that could have the effect, with what that fixes of its variables.
pub(super) struct Candidate<'m> {
    pub makers: &'m [Maker],
    pub nth: usize,
    pub head: &'m Head,
    /// One for each order of the row that it could name.
    pub pins: Vec<Binding>,
}

/// The value that a rule's tail always gives a variable.
fn constant(rule: &Rule, var: VarId) -> Option<Word> {
    rule.tail.iter().find_map(|cond| match cond {
        Cond::Bind(it, expr) if *it == var => {
            if let Node::Const(word) = expr.node {
                Some(word)
            } else {
                None
            }
        }
        _ => None,
    })
}

/// Pins variables, and those that they are copies of, unless they cannot have these values.
pub(super) fn pin(conds: &[Cond], wanted: impl IntoIterator<Item = (VarId, Word)>) -> Option<Binding> {
    let mut pins = Binding::new();
    let add = |pins: &mut Binding, var, word| (*pins.entry(var).or_insert(word) == word).then_some(());
    wanted.into_iter().try_for_each(|(var, word)| add(&mut pins, var, word))?;
    for cond in conds.iter().rev() {
        let Cond::Bind(var, expr) = cond else { continue };
        let Some(&word) = pins.get(var) else { continue };
        match if let Node::Require(_, inner, _) = &expr.node { &inner.node } else { &expr.node } {
            Node::Var(original) => add(&mut pins, *original, word)?,
            Node::Const(fixed) if *fixed != word => return None,
            _ => {}
        }
    }
    Some(pins)
}

impl Wanted {
    /// The variable for each column that a head names, if it has this effect.
    fn columns(&self, maker: &Maker, head: &Head) -> Option<Vec<Option<VarId>>> {
        let all = |vars: &[VarId]| Some(vars.iter().copied().map(Some).collect());
        match (&head.action, self.act) {
            _ if maker.program.ty(head.ty).name != self.name => None,
            (Action::Occur(row), Act::Occur) | (Action::Start { row, .. }, Act::Start(None)) => all(row),
            (Action::Start { row, lasts: Some(_) }, Act::Start(_)) => all(row),
            (Action::End(named), Act::End) => Some(named.clone()),
            (Action::End(named), Act::EndWhole) if !named[..self.identity].contains(&None) => Some(named.clone()),
            (Action::Set { identity, column, .. }, Act::Set(wanted)) if *column == wanted => all(identity),
            _ => None,
        }
    }

    /// The heads that could have this effect `delay` ticks after the makers ran.
    pub fn candidates<'m>(&self, makers: &'m [Maker], delay: Tick) -> Vec<Candidate<'m>> {
        let mut all = vec![];
        for (nth, rule) in makers.iter().map(Maker::rule).enumerate() {
            for head in rule.heads.iter().filter(|head| head.after.is_some() == (delay > 0)) {
                let Some(columns) = self.columns(&makers[nth], head) else { continue };
                let lasts = match (&head.action, self.act) {
                    (Action::Start { lasts, .. }, Act::Start(ticks)) => lasts.zip(ticks),
                    _ => None,
                };
                let pins = self.masks.iter().filter_map(|mask| {
                    let row = columns.iter().zip(mask).filter_map(|(var, word)| var.zip(*word));
                    pin(&rule.tail, row.chain(lasts).chain(head.after.map(|var| (var, delay))))
                });
                all.extend(
                    Some(Candidate { makers, nth, head, pins: pins.collect() }).filter(|it| !it.pins.is_empty()),
                );
            }
        }
        all
    }

    /// The positions of the rows that have this effect, in a proposal for its type.
    fn among(&self, proposal: &Proposal) -> Vec<u32> {
        let columns: Vec<usize> = match (proposal.effect, self.act) {
            (Effect::Occur, Act::Occur) | (Effect::Start, Act::Start(_)) => (0..self.masks[0].len()).collect(),
            (Effect::End { named, .. }, Act::End | Act::EndWhole) => {
                (0..64).filter(|at| named >> at & 1 == 1).collect()
            }
            (Effect::Set { column, .. }, Act::Set(wanted)) if column == wanted => (0..self.identity).collect(),
            _ => return vec![],
        };
        let rows = &proposal.rows;
        rows.positions(|row| {
            let agrees =
                |mask: &Mask, (at, &column): (usize, &usize)| mask[column].is_none_or(|it| rows.column(at)[row] == it);
            self.masks.iter().any(|mask| columns.iter().enumerate().all(|it| agrees(mask, it)))
        })
    }
}

impl Inquiry<'_> {
    pub(super) fn wanted(&self, ty: TypeId, act: Act, mask: &[Option<Word>]) -> Wanted {
        let (def, mut masks) = (self.program.ty(ty), vec![mask.to_vec()]);
        if def.symmetric && mask[0] != mask[1] {
            masks.push([&[mask[1], mask[0]], &mask[2..]].concat());
        }
        Wanted { ty, name: def.name.clone(), act, masks, identity: def.identity() }
    }

    /// All that proposed an effect for a tick.
    pub(super) fn causes(&mut self, wanted: &Wanted, tick: Tick) -> Result<Vec<Cause>, Error> {
        let mut causes = self.loaded(wanted, tick)?;
        for ran in self.ticks_run(wanted, tick)? {
            let makers = self.makers(ran)?;
            for candidate in wanted.candidates(&makers, tick - ran) {
                causes.extend(self.under(&makers[candidate.nth].program, |this| this.causes_by(&candidate))?);
            }
        }
        Ok(causes)
    }

    /// The heads of the rules that run in every tick which could have an effect after a delay, each with that delay if it
    /// is always the same.
    pub(super) fn delayed<'m>(&self, wanted: &Wanted, makers: &'m [Maker]) -> Vec<(&'m Maker, &'m Head, Option<Tick>)> {
        let repeated = makers.iter().filter(|it| matches!(it.rule().phase, Phase::Always | Phase::OnEvent));
        let heads = repeated.flat_map(|maker| maker.rule().heads.iter().map(move |head| (maker, head)));
        let heads = heads.filter(|(maker, head)| wanted.columns(maker, head).is_some());
        heads.filter_map(|(maker, head)| Some((maker, head, constant(maker.rule(), head.after?)))).collect()
    }

    /// The ticks in which something may have proposed an effect for this one.
    pub(super) fn ticks_run(&mut self, wanted: &Wanted, tick: Tick) -> Result<BTreeSet<Tick>, Error> {
        let (mut ticks, mut varies) = (BTreeSet::from([tick]), false);
        // A delay may be a constant that a fork has changed, so each program that there has been is asked.
        for news in self.archive.ticks_with_news(tick).into_iter().flat_map(|it| [it, it + 1]).chain([tick]) {
            let makers = self.makers(news)?;
            for (_, _, delay) in self.delayed(wanted, &makers) {
                ticks.extend(delay.map(|delay| tick - delay).filter(|&ran| ran >= 0));
                varies |= delay.is_none();
            }
            ticks.extend(
                (!wanted.candidates(&makers, tick - news).is_empty())
                    .then_some(news)
                    .filter(|_| makers.iter().any(|it| !matches!(it.rule().phase, Phase::Always | Phase::OnEvent))),
            );
        }
        if varies {
            ticks
                .extend(self.archive.ticks_that_put_off(&wanted.name, tick, &|proposal| wanted.among(proposal).len())?);
        }
        Ok(ticks)
    }

    pub(super) fn loaded(&mut self, wanted: &Wanted, tick: Tick) -> Result<Vec<Cause>, Error> {
        let (program, mut causes) = (self.program.clone(), vec![]);
        let loads: Vec<_> = program.loads.iter().filter(|load| load.ty == wanted.ty).collect();
        for proposal in
            self.archive.loaded_in(wanted.ty, tick)?.iter().filter(|_| !matches!(wanted.act, Act::Start(Some(_))))
        {
            for row in wanted.among(proposal).into_iter().take(MOST_SOLUTIONS) {
                let (def, value) = (program.ty(wanted.ty), proposal.rows.row(row as usize).last().copied());
                let set = value.filter(|_| matches!(wanted.act, Act::Set(_))).map(|word| (Assignment::Replace, word));
                let gives = set.map(|(_, word)| format!(": = {}", self.value(def.columns[def.identity()].ty, word)));
                let reason = Reason::new(format!("a loaded row in {}{}", self.tick(tick), gives.unwrap_or_default()));
                let reason = if let [load] = loads[..] { reason.at(&program.sources, load.span) } else { reason };
                causes.push(Cause { reason, rank: Rank::DATA, set });
            }
        }
        Ok(causes)
    }

    /// A head's first solutions, each with what it read.
    pub(super) fn causes_by(&mut self, candidate: &Candidate) -> Result<Vec<Cause>, Error> {
        let Candidate { makers, nth, head, pins } = candidate;
        let (maker, mut causes, mut total) = (&makers[*nth], vec![], 0);
        let set = if let Action::Set { how, value, .. } = head.action { Some((how, value)) } else { None };
        for pins in pins {
            let found = self.solutions(makers, *nth, pins)?;
            let found = match set {
                Some((Assignment::Replace, value)) if found.len() > 0 => {
                    self.probe(maker).sorted_by(found.distinct(), &[value])
                }
                Some(_) => found,
                None => found.distinct(),
            };
            total += found.len();
            for solution in found.iter().take(MOST_SOLUTIONS - causes.len()) {
                let set = set.map(|(how, value)| (how, solution[&value]));
                causes.push(Cause { reason: self.firing(maker, head, &solution)?, rank: maker.rank, set });
            }
        }
        let more = and_more(total, causes.len(), "solution").map(|it| Reason { text: it.text + " of that rule", ..it });
        Ok(causes.into_iter().chain(more.map(|reason| Cause { reason, rank: maker.rank, set: None })).collect())
    }

    /// ``the rule `start Lit(n)` in tick 3``, at its line.
    pub(super) fn heading(&self, maker: &Maker, head: &Head) -> Reason {
        let (rule, written) = (maker.rule(), source(maker.sources(), head.span));
        let tick = self.tick(maker.vantage.tick);
        match rule.phase {
            Phase::Input => Reason::new(format!("the input `{written}` in {tick}")),
            Phase::Fact => Reason::new(format!("the fact `{written}`")).at(maker.sources(), rule.span),
            Phase::Initially => Reason::new(format!("the rule `initially {written}`")).at(maker.sources(), rule.span),
            _ => Reason::new(format!("the rule `{written}` in {tick}")).at(maker.sources(), rule.span),
        }
    }

    fn firing(&mut self, maker: &Maker, head: &Head, solution: &Binding) -> Result<Reason, Error> {
        let (rule, mut reason) = (maker.rule(), self.heading(maker, head));
        reason.text += &self.with_bindings(&rule.vars, solution);
        if let Action::Set { how, value, .. } = head.action {
            let sign = match how {
                Assignment::Replace => "=",
                Assignment::Add => "+=",
                Assignment::Subtract => "-=",
            };
            reason.text += &format!(": {sign} {}", self.value(rule.vars[value.index()].ty, solution[&value]));
        }
        let tail = computing(&rule.tail, head.action.vars().into_iter().chain(head.after).collect());
        Ok(reason.with(self.probe(maker).evidence(&[&rule.body[..], &tail].concat(), solution)?))
    }
}
