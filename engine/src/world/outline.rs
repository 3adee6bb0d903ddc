//! A program as a graph: each statement with the types that it reads and changes, and what it costs.

use std::time::{Duration, Instant};

use whilom_query::plan::Reads;
use whilom_query::program::{Kind, Program};
use whilom_query::source::Span;
use whilom_query::value::{Calendar, TypeId};

use super::World;
use super::describe::keyword;
use crate::error::Error;
use crate::exec::Cost;
use crate::machine::Machine;
use crate::patterns;

/// At least so many ticks are run again, if there are that many and time allows.
const WARM: i64 = 50;

/// The statements of a world's program, and the ticks over which their costs were measured.
#[derive(Clone, Debug)]
pub struct Outline {
    /// Facts and `initially` rules are left out, as they run once.
    pub statements: Vec<Statement>,
    /// The ticks that were run again.
    pub ticks: std::ops::RangeInclusive<i64>,
}

/// A rule, invariant, view, pattern or relation that follows an affinity.
#[derive(Clone, Debug)]
pub struct Statement {
    /// `rule`, `never`, `view`, `pattern` or `relation`.
    pub kind: &'static str,
    /// As written.
    pub text: String,
    /// `file:line`.
    pub place: String,
    /// The types that it reads.
    pub reads: Vec<String>,
    /// The types that it changes.
    pub changes: Vec<String>,
    /// Views that share a dataflow have equal parts of its time.
    pub time: Duration,
    /// The rows that it looked at.
    pub read: u64,
    /// The rows that it made.
    pub made: u64,
}

impl World {
    /// The program's calendar.
    #[doc(hidden)]
    pub fn calendar(&self) -> Option<Calendar> {
        self.program.vocabulary.calendar
    }

    /// Each enum and variant that a `show` statement gives a colour, with that colour. The last of several counts.
    #[doc(hidden)]
    pub fn colours(&self) -> Vec<[String; 3]> {
        let named = |(id, at, colour): &(whilom_query::value::EnumId, usize, String)| {
            let def = &self.program.vocabulary.enums[id.0 as usize];
            [def.name.clone(), def.variants[*at].clone(), colour.clone()]
        };
        self.program.shown.colours.iter().map(named).collect()
    }

    /// Outlines the program that ran a tick. For the costs, the ticks after a snapshot before it are run again,
    /// through that tick or for about as long as `patience`. That changes nothing.
    #[doc(hidden)]
    pub fn outline(&mut self, tick: i64, patience: Duration) -> Result<Outline, Error> {
        self.refuse_unrecorded(tick)?;
        self.on_pool(|world| {
            world.flush()?;
            let snapshot = if tick > WARM { world.chronicle.snapshot_by(tick - WARM)? } else { None };
            let mut machine = world.machine_at_snapshot(snapshot)?;
            // The first tick also makes indexes and dataflows, and tick 0 sets the world up.
            if machine.now() + 1 < tick {
                let next = machine.now() + 1;
                world.run_again(&mut machine, next, &mut |_| {})?;
            }
            let (before, first, began, mut stride) = (statements(&machine), machine.now() + 1, Instant::now(), 1);
            while machine.now() < tick && began.elapsed() < patience {
                let through = tick.min(machine.now().saturating_add(stride));
                world.run_again(&mut machine, through, &mut |_| {})?;
                stride += stride / 2 + 1;
            }
            let mut statements = statements(&machine);
            for (it, before) in statements.iter_mut().zip(before).filter(|(it, before)| it.text == before.text) {
                it.time = it.time.saturating_sub(before.time);
                (it.read, it.made) = (it.read.saturating_sub(before.read), it.made.saturating_sub(before.made));
            }
            Ok(Outline { statements, ticks: first..=machine.now() })
        })
    }
}

fn statements(machine: &Machine) -> Vec<Statement> {
    let program = &*machine.moment.program;
    let mut all = vec![];
    for (rule, ready) in program.rules.iter().zip(&machine.rules) {
        let Some(ready) = ready else { continue };
        let reads = Reads::of(program, rule.body.iter().chain(&rule.tail));
        let changes = names(program, rule.heads.iter().map(|head| head.ty));
        all.push(statement(program, ("rule", rule.span), [names(program, reads.types()), changes], ready.cost()));
    }
    for (invariant, body) in program.invariants.iter().zip(&machine.invariants) {
        let reads = names(program, Reads::of(program, &invariant.clause.body).types());
        all.push(statement(program, ("never", invariant.clause.span), [reads, vec![]], body.solver.cost));
    }
    let costs = machine.derived_costs();
    for (def, ty) in program.types.iter().zip(program.type_ids()) {
        let reads = match &def.kind {
            Kind::View(clauses) => Reads::of(program, clauses.iter().flat_map(|it| &it.body)),
            Kind::Pattern(index) => patterns::reads(program, &program.patterns[*index]),
            Kind::Follower { affinity, .. } => Reads { state: vec![*affinity], ..Reads::default() },
            _ => continue,
        };
        let mut cost = Cost::default();
        for (sharers, shared) in costs.iter().filter(|(types, _)| types.contains(&ty)) {
            cost.time += shared.time / sharers.len() as u32;
            if sharers.len() == 1 {
                (cost.visited, cost.solutions) = (shared.visited, shared.solutions);
            }
        }
        let ties = [names(program, reads.types()), vec![def.name.clone()]];
        all.extend(keyword(def).map(|kind| statement(program, (kind, def.span), ties, cost)));
    }
    all
}

fn statement(
    program: &Program,
    (kind, span): (&'static str, Span),
    [reads, changes]: [Vec<String>; 2],
    cost: Cost,
) -> Statement {
    let (text, place) = (program.sources.text(span).into(), program.sources.place(span));
    Statement { kind, text, place, reads, changes, time: cost.time, read: cost.visited, made: cost.solutions }
}

/// The declared types behind these, each once. `Grudge.partial` is part of `Grudge`, and a clock of nothing.
fn names(program: &Program, types: impl Iterator<Item = TypeId>) -> Vec<String> {
    let owner = |ty: TypeId| program.find(program.ty(ty).name.split('.').next()?);
    let mut owners: Vec<TypeId> = types.filter_map(owner).collect();
    owners.sort();
    owners.dedup();
    owners.into_iter().map(|ty| program.ty(ty).name.clone()).collect()
}
