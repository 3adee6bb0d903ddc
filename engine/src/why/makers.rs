//! The rules, facts and inputs that ran in a tick, and their solutions with the fresh ids that they took.

use std::rc::Rc;
use std::sync::Arc;

use whilom_query::program::{Change, Phase, Program, Rule, RuleId, Task};
use whilom_query::source::Sources;
use whilom_query::value::{Tick, TypeId, Word};

use super::Inquiry;
use super::probe::{Binding, Probe, Solutions};
use crate::error::Error;
use crate::table::Rows;
use crate::tick::Rank;
use crate::world::{Vantage, Viewer};

/// One run of a statement with heads.
#[derive(Clone)]
pub(super) struct Maker {
    pub program: Arc<Program>,
    statement: Statement,
    pub vantage: Vantage,
    pub rank: Rank,
}

#[derive(Clone)]
enum Statement {
    Of(RuleId),
    Input(Rc<(Sources, Rule)>),
}

impl Maker {
    pub fn rule(&self) -> &Rule {
        match &self.statement {
            Statement::Of(id) => &self.program.rules[id.index()],
            Statement::Input(input) => &input.1,
        }
    }

    pub fn sources(&self) -> &Sources {
        match &self.statement {
            Statement::Of(_) => &self.program.sources,
            Statement::Input(input) => &input.0,
        }
    }

    /// How many fresh ids of a type each binding takes.
    fn ids_each(&self, ty: TypeId) -> Word {
        self.rule().fresh.iter().filter(|it| it.1 == ty).count() as Word
    }
}

fn in_phase(program: &Program, phase: Phase) -> impl Iterator<Item = RuleId> + '_ {
    (0..).map(RuleId).zip(&program.rules).filter(move |(_, rule)| rule.phase == phase).map(|(id, _)| id)
}

fn scheduled(program: &Program) -> impl Iterator<Item = RuleId> + '_ {
    program.schedule.iter().flat_map(|task| match task {
        Task::Rule(id) => vec![*id],
        Task::Cycle { rules, .. } => rules.iter().map(|(id, _)| *id).collect(),
        _ => vec![],
    })
}

impl<'w> Inquiry<'w> {
    /// All that ran in a tick, in the order in which it took fresh ids.
    pub(super) fn makers(&mut self, tick: Tick) -> Result<Vec<Maker>, Error> {
        let (program, mut all) = (self.archive.program_in(tick)?, vec![]);
        let of = Statement::Of;
        let mut add = |statement, viewer, rank| {
            all.push(Maker { program: program.clone(), statement, vantage: Vantage { tick, viewer }, rank })
        };
        if tick == 0 {
            in_phase(&program, Phase::Fact).for_each(|id| add(of(id), Viewer::SetUp(0), Rank::DATA));
            let steps = in_phase(&program, Phase::Initially).zip(1..);
            steps.for_each(|(id, step)| add(of(id), Viewer::SetUp(step), Rank::of(id)));
        } else {
            let late = self.archive.late_rules(tick)?.into_iter();
            let mut once: Vec<Statement> = late.map(|at| of(RuleId(at as u32))).collect();
            for input in self.archive.inputs_in(tick) {
                once.push(Statement::Input(Rc::new(input.as_input(&program)?)));
            }
            once.into_iter().enumerate().for_each(|(nth, statement)| add(statement, Viewer::Rule, Rank::input(nth)));
        }
        let runs = |id: &RuleId| tick > 0 || program.rules[id.index()].phase == Phase::OnEvent;
        scheduled(&program).filter(runs).for_each(|id| add(of(id), Viewer::Rule, Rank::of(id)));
        Ok(all)
    }

    pub(super) fn probe<'a>(&'a mut self, maker: &'a Maker) -> Probe<'a, 'w> {
        let (vars, span) = (maker.rule().vars.clone(), maker.rule().span);
        Probe { inquiry: self, vantage: maker.vantage, sources: maker.sources(), vars, span }
    }

    /// The solutions of one of a tick's makers that agree with `pins`, with the values of its heads.
    pub(super) fn solutions(&mut self, makers: &[Maker], nth: usize, pins: &Binding) -> Result<Solutions, Error> {
        let (maker, nothing) = (&makers[nth], Solutions::one(&Binding::new()));
        let rule = maker.rule();
        let mut found = self.probe(maker).solve(&rule.body, &nothing, pins)?;
        if !rule.fresh.is_empty() {
            if found.len() == 0 {
                return Ok(found);
            }
            let numbers;
            (found, numbers) = self.numbered(maker)?;
            for (at, &(var, ty)) in rule.fresh.iter().enumerate() {
                let first =
                    self.first_id(makers, nth, ty)? + rule.fresh[..at].iter().filter(|it| it.1 == ty).count() as Word;
                found.vars.push(var);
                found.rows.push_column(numbers.iter().map(|number| first + number * maker.ids_each(ty)).collect());
            }
        }
        self.probe(maker).solve(&rule.tail, &found, pins)
    }

    /// Every solution of a body, each with how many distinct bindings of its named variables are smaller.
    fn numbered(&mut self, maker: &Maker) -> Result<(Solutions, Vec<Word>), Error> {
        let (rule, mut probe) = (maker.rule(), self.probe(maker));
        let all = probe.solve_knowing(&rule.body, &Binding::new())?;
        let all = probe.sorted_by(all, &rule.named);
        let named: Vec<&[Word]> = rule.named.iter().map(|&var| all.column(var)).collect();
        let numbers = (0..all.len()).scan(0, |number, row| {
            *number += Word::from(row > 0 && named.iter().any(|column| column[row] != column[row - 1]));
            Some(*number)
        });
        let numbers = numbers.collect();
        Ok((all, numbers))
    }

    /// The first fresh id of a type that one of a tick's makers took.
    fn first_id(&mut self, makers: &[Maker], nth: usize, ty: TypeId) -> Result<Word, Error> {
        let vantage = makers[nth].vantage;
        let (mut earlier, mut total, mut is_delayed) = (0, 0, false);
        for (at, maker) in makers.iter().enumerate().filter(|(_, it)| it.vantage == vantage && it.ids_each(ty) > 0) {
            let taken = self.numbered(maker)?.1.last().map_or(0, |last| last + 1) * maker.ids_each(ty);
            (earlier, total) = (earlier + if at < nth { taken } else { 0 }, total + taken);
            is_delayed |= taken > 0 && maker.rule().heads.iter().any(|head| head.ty == ty && head.after.is_some());
        }
        // If the fresh ids all start in this tick and no others do, the chronicle has the first of them.
        if !is_delayed && vantage.tick > 0 && self.archive.is_recorded(ty, Change::Start) {
            let started = self.archive.latest((ty, Change::Start), vantage.tick..=vantage.tick, &|_, _| true)?;
            let started = started.map(|(_, rows)| rows).filter(|rows: &Rows| rows.len() as Word == total);
            if let Some(&first) = started.as_ref().and_then(|rows| rows.column(0).iter().min()) {
                return Ok(first + earlier);
            }
        }
        Ok(self.archive.top_id(vantage, ty)? + 1 + earlier)
    }
}
