//! A body that is ready to run: its plans, when to skip it, and how to spread it over threads.

use std::ops::Range;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use whilom_query::plan::{self, Plan, Problem, Reads, Source, Step, Style, Trigger};
use whilom_query::program::{Cond, Program, VarId};
use whilom_query::value::Word;

use super::Scene;
use super::arrangement::Arrangements;
use super::frame::{BATCH, Frame};
use super::runner::{Flow, Halt, Runner};
use super::share::{self, Share};
use crate::error::Trouble;
use crate::table::Rows;

/// A body that looked at fewer rows than this last time is not worth waking other threads for.
const WORTH_SPREADING: u64 = 30_000;
/// The rows that are gathered before they are dealt out to threads, at most and at least.
const WAVE: usize = 1 << 16;
const LEAST_TO_DEAL: usize = 32;
/// The size that the planner assumes of a history, which is not read until it is needed.
const HISTORY_ROWS: usize = 1 << 20;
const MOST_PLANS: usize = 64;

/// What a body has cost so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub runs: u64,
    pub visited: u64,
    pub solutions: u64,
    /// Only counted while the meter is timing.
    pub time: Duration,
}

impl Cost {
    /// Counts one run, which is timed if the time at which it began is given.
    pub fn add(&mut self, began: Option<Instant>, visited: usize, solutions: usize) {
        self.runs += 1;
        self.visited += visited as u64;
        self.solutions += solutions as u64;
        self.time += began.map_or(Duration::ZERO, |began| began.elapsed());
    }
}

/// Finds a body's solutions, again and again.
#[derive(Debug)]
pub(crate) struct Solver {
    problem: Problem,
    pub reads: Reads,
    pub cost: Cost,
    /// Whether it tells how far it has come.
    pub is_gauged: bool,
    trigger: Trigger,
    needs_event: bool,
    /// Whether its atoms could be joined in more than one order.
    has_joins: bool,
    /// A tuned plan for each combination of rough sizes that it has met, so the plan depends on the state alone.
    plans: Vec<(u64, Plan)>,
    last_visited: u64,
    last_solutions: usize,
}

/// A size to the nearest power of eight.
fn rough(rows: usize) -> usize {
    if rows == 0 { 1 } else { 3 << (rows.ilog2() / 3 * 3) }
}

impl Solver {
    pub fn new(program: &Program, problem: Problem) -> Solver {
        let atoms = |body: &[Cond]| body.iter().filter(|cond| matches!(cond, Cond::Atom(_))).count();
        let mut has_joins = atoms(&problem.body) + usize::from(problem.given.is_some()) > 1;
        for cond in &problem.body {
            cond.walk(&mut |cond| has_joins |= cond.bodies().iter().any(|body| atoms(body) > 1));
        }
        let (reads, trigger) = (Reads::of(program, &problem.body), Trigger::of(&problem.body));
        let needs_event = !trigger.fires(&|_, _| false);
        Solver {
            problem,
            reads,
            cost: Cost::default(),
            is_gauged: false,
            trigger,
            needs_event,
            has_joins,
            plans: vec![],
            last_visited: u64::MAX,
            last_solutions: 0,
        }
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// Whether the events that it needs have rows.
    pub fn is_triggered(&self, scene: &Scene) -> bool {
        !self.needs_event || self.trigger.fires(&|ty, change| scene.changes.has(ty, change))
    }

    /// Whether it has no solution in a tick without events.
    pub fn needs_event(&self) -> bool {
        self.needs_event
    }

    /// The outputs of every solution, in no order.
    pub fn solve(&mut self, scene: &Scene) -> Result<Rows, Trouble> {
        self.solve_from(scene, &[], 1)
    }

    /// The same, starting from each row of the problem's inputs.
    pub fn solve_from(&mut self, scene: &Scene, inputs: &[&[Word]], len: usize) -> Result<Rows, Trouble> {
        if len == 0 || !self.is_triggered(scene) {
            return Ok(Rows::new(self.problem.outputs.len()));
        }
        let (began, visited) = (scene.meter.timing.then(Instant::now), scene.meter.visit(0));
        let spread = scene.meter.threads > 1 && self.last_visited >= WORTH_SPREADING;
        // Growing step by step would copy a large result again and again.
        let room = if self.last_solutions > BATCH { self.last_solutions + self.last_solutions / 8 } else { 0 };
        let gauge = self.is_gauged.then(share::gauge);
        let arrangements = Arrangements::default();
        let mut runner = Runner::new(scene, self.tuned(scene), &arrangements, false);
        runner.share = Share::whole(gauge.as_ref());
        let result = runner.collect_all(inputs, len, spread, room);
        drop(runner);
        let rows = match result {
            Ok(rows) => rows,
            Err(Halt::Trouble(trouble)) => return Err(trouble),
            Err(_) => self.solve_literally(scene, inputs, len)?,
        };
        let visited = scene.meter.visit(0) - visited;
        // A run that its first test stops, as `now % 7 == 0` mostly does, says nothing of the next real one.
        if visited > 0 {
            (self.last_visited, self.last_solutions) = (visited, rows.len());
        }
        self.cost.add(began, visited as usize, rows.len());
        Ok(rows)
    }

    /// Reads the body left to right, and reports the smallest row that fails.
    fn solve_literally(&self, scene: &Scene, inputs: &[&[Word]], len: usize) -> Result<Rows, Trouble> {
        let plan = plan::plan(scene.program, &self.problem, Style::Literal);
        let arrangements = Arrangements::default();
        let mut runner = Runner::new(scene, &plan, &arrangements, true);
        match (runner.collect_all(inputs, len, false, 0), runner.verdict()) {
            (_, Some(diagnostic)) => Err(diagnostic.into()),
            (Ok(rows), None) => Ok(rows),
            (Err(Halt::Trouble(trouble)), None) => Err(trouble),
            (Err(_), None) => unreachable!("a literal plan stops only for trouble"),
        }
    }

    /// The plan for tables of the scene's sizes.
    pub fn tuned(&mut self, scene: &Scene) -> &Plan {
        let size = |source| match source {
            Source::State(ty) if self.reads.state.contains(&ty) => rough(scene.state.table(ty).len()),
            Source::State(_) => 64,
            Source::Event(ty, change) => rough(scene.changes.table(ty, change).len()),
            Source::Given => rough(scene.given.map_or(0, |table| table.len())),
            Source::Fresh(..) => 1,
            _ => HISTORY_ROWS,
        };
        let state = self.reads.state.iter().map(|&ty| Source::State(ty));
        let sources =
            state.chain(self.reads.events.iter().map(|&(ty, change)| Source::Event(ty, change))).chain([Source::Given]);
        let absorb = |hash, source| whilom_query::value::random::absorb(hash, size(source) as u64);
        let sizes = if self.has_joins { sources.fold(0, absorb) } else { 0 };
        if let Some(at) = self.plans.iter().position(|(known, _)| *known == sizes) {
            return &self.plans[at].1;
        }
        let style = if scene.meter.literal_plans { Style::Literal } else { Style::Tuned(&size) };
        let plan = plan::plan(scene.program, &self.problem, style);
        self.plans.truncate(MOST_PLANS - 1);
        self.plans.insert(0, (sizes, plan));
        &self.plans[0].1
    }
}

impl<'a> Runner<'a> {
    fn collect_all(&mut self, inputs: &[&[Word]], len: usize, spread: bool, room: usize) -> Result<Rows, Halt> {
        let (plan, mut out) = (self.plan, Rows::with_room(self.plan.outputs.len(), room));
        let size = if spread { WAVE } else { BATCH };
        for start in (0..len).step_by(size) {
            let mut frame = self.frame_of(&plan.inputs, inputs, start..len.min(start + size));
            if spread {
                self.spread(&plan.steps, &mut frame, &mut out)?
            } else {
                self.collect(&plan.steps, &mut frame, &mut out)?
            }
            self.pool.give_frame(frame);
        }
        Ok(out)
    }

    fn frame_of(&mut self, vars: &[VarId], columns: &[&[Word]], rows: Range<usize>) -> Frame {
        let mut frame = self.frame(rows.len());
        vars.iter().zip(columns).for_each(|(&var, column)| frame.fill(var).extend_from_slice(&column[rows.clone()]));
        frame
    }

    fn collect(&mut self, steps: &'a [Step], frame: &mut Frame, out: &mut Rows) -> Flow {
        self.run(steps, frame, &mut |runner, frame| {
            out.extend(&frame.columns(runner.plan.outputs.iter().copied()), 0..frame.len);
            runner.hold(out.len(), steps.last().map_or_else(Default::default, |step| step.span))
        })
    }

    /// Runs one step at a time until the batch has enough rows to share, and then the rest on every thread.
    fn spread(&mut self, steps: &'a [Step], frame: &mut Frame, out: &mut Rows) -> Flow {
        let Some(next) = steps.first() else { return self.collect(steps, frame, out) };
        if frame.len < LEAST_TO_DEAL {
            self.next_batch = WAVE;
            return self.run(&steps[..1], frame, &mut |runner, frame| runner.spread(&steps[1..], frame, out));
        }
        let (scene, plan, columns) = (self.scene, self.plan, frame.columns(next.live.iter().copied()));
        let arrangements = self.arrangements;
        let share = frame.len.div_ceil(4 * scene.meter.threads).min(BATCH);
        let made = std::sync::atomic::AtomicUsize::new(out.len());
        let (work, rows) = (std::mem::take(&mut self.share), frame.len);
        let parts = (0..frame.len).into_par_iter().step_by(share).map(|start| {
            let (mut runner, mut part) = (Runner::new(scene, plan, arrangements, false), Rows::new(plan.outputs.len()));
            let mut frame = runner.frame_of(&next.live, &columns, start..frame.len.min(start + share));
            runner.share = work.portion(frame.len, rows);
            runner.collect(steps, &mut frame, &mut part)?;
            runner.share.finish();
            runner.pool.give_frame(frame);
            runner.hold(part.len() + made.fetch_add(part.len(), std::sync::atomic::Ordering::Relaxed), next.span)?;
            Ok(part)
        });
        parts.collect::<Result<Vec<Rows>, Halt>>()?.iter().for_each(|part| out.append(part));
        Ok(())
    }
}
