//! Answers questions, about the present from the machine and about the past from the chronicle.

use std::borrow::Cow;

use whilom_query::diagnostic::Diagnostic;
use whilom_query::plan::{Problem, Reads};
use whilom_query::program::{Arg, Cond, Query, Read, VarId};
use whilom_query::value::{Tick, Ty, TypeId, Vocabulary, Word};

use super::World;
use crate::Phrase;
use crate::answer::{Answer, Column};
use crate::error::{Error, ErrorKind, Warning};
use crate::exec::{Scene, Sight, Solver};
use crate::state::Moment;
use crate::table::{Columns, RowSet, Rows, ranks, sorted};

/// A recorded tick, with the types that have been read so far.
pub(super) struct Recalled {
    moment: Moment,
    states: Vec<TypeId>,
    events: Vec<TypeId>,
}

impl World {
    /// Answers a query as of `now`.
    #[doc = example!(
        r#"assert_eq!(world.query("n = count { Person(_) }")?.one::<i64>()?, 2);"#,
        r#"assert_eq!(world.query(Phrase::new("Ask($who) at t").with("who", 2))?.one::<i64>()?, 2);"#,
    )]
    pub fn query(&mut self, query: impl Into<Phrase>) -> Result<Answer, Error> {
        self.answer(&query.into(), self.now())
    }

    /// Answers a query as if a tick were the last.
    #[doc = example!(r#"assert_eq!(world.query_at("Ask(who) at _", 1)?.len(), 1);"#)]
    pub fn query_at(&mut self, query: impl Into<Phrase>, tick: i64) -> Result<Answer, Error> {
        self.answer(&query.into(), tick)
    }

    fn answer(&mut self, query: &Phrase, tick: Tick) -> Result<Answer, Error> {
        let (query, program) = (query.as_query(&self.program)?, self.program.clone());
        for warning in query.warnings.iter().map(|it| Warning::placed(&query.sources, it.clone())) {
            // A watch asks the same in every tick.
            self.warnings.extend(self.slips.insert(warning.to_string()).then_some(warning));
        }
        let mut solver = Solver::new(&program, problem(&query));
        solver.is_gauged = true;
        let rows = self.with_scene(tick, &solver.reads.clone(), Some(&query), |scene| {
            let solutions =
                solver.solve(scene).map_err(|trouble| trouble.within(&query.sources, query.clause.span, None))?;
            Ok(arrange(&query, solutions, &program.vocabulary))
        })?;
        Ok(Answer::new(program, columns(&query), rows))
    }

    /// The plan that a query would run by, one step to a line.
    #[doc = example!(r#"assert!(world.explain("Person(p), Ask(p)")?.contains("Ask"));"#)]
    pub fn explain(&mut self, query: impl Into<Phrase>) -> Result<String, Error> {
        let query = query.into().as_query(&self.program)?;
        let mut solver = Solver::new(&self.program, problem(&query));
        self.with_scene(self.now(), &solver.reads.clone(), Some(&query), |scene| {
            Ok(solver.tuned(scene).explain(scene.program, &query.sources))
        })
    }

    /// Looks at the world as a query at a tick would, if it reads no more than this.
    pub(super) fn with_scene<T: Send>(
        &mut self,
        tick: Tick,
        reads: &Reads,
        query: Option<&Query>,
        look: impl FnOnce(&Scene) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        self.refuse_unrecorded(tick)?;
        self.on_pool(|world| {
            world.catch_up()?;
            world.reach_transients(tick, reads, query)?;
            // Left to a plan's threads, the processes of a cluster could come to these in different orders.
            reads.types().try_for_each(|ty| world.chronicle.deferred(world.program.ty(ty)).map(drop))?;
            if world.machine.is_none() || tick < world.now() {
                world.recall(tick, reads)?;
            }
            let live = world.machine.as_mut().map(|machine| &mut machine.moment).filter(|moment| moment.now == tick);
            let moment =
                live.or(world.recalled.as_mut().map(|it| &mut it.moment)).expect("the tick is live or recalled");
            world.meter.restart();
            let seen = look(&moment.scene(Sight::Query, &world.chronicle, &world.meter));
            moment.history.shrink();
            seen
        })
    }

    pub(super) fn refuse_unrecorded(&self, tick: Tick) -> Result<(), Error> {
        match tick {
            _ if tick < 0 => Err(Error::request(format!("tick {tick} is before the world's first, which is 0"))),
            _ if tick > self.now() => {
                Err(Error::request(format!("tick {tick} has not come: the world is at tick {}", self.now())))
            }
            _ => Ok(()),
        }
    }

    /// A transient type is only in the machine and in snapshots.
    fn reach_transients(&mut self, tick: Tick, reads: &Reads, query: Option<&Query>) -> Result<(), Error> {
        let Some(def) = reads.types().map(|ty| self.program.ty(ty)).find(|def| def.transient) else { return Ok(()) };
        if tick < self.now() {
            let message = format!("`{}` is transient, so it cannot be read as of tick {tick}, which is past", def.name);
            let Some(query) = query else { return Err(Error::request(message)) };
            let diagnostic = Diagnostic::error(query.clause.span, message)
                .help("declare it without `transient` to keep its history");
            return Err(Error::placed(ErrorKind::Program, &query.sources, diagnostic));
        }
        if self.machine.is_some() || self.chronicle.snapshot_by(tick)? == Some(tick) { Ok(()) } else { self.wake() }
    }

    fn recall(&mut self, tick: Tick, reads: &Reads) -> Result<(), Error> {
        let fresh = || Recalled {
            moment: Moment::new(self.program.clone(), self.ledger.seed_after(tick), tick),
            states: vec![],
            events: vec![],
        };
        let recalled = self.recalled.take().filter(|it| it.moment.now == tick).unwrap_or_else(fresh);
        let Recalled { moment, states, events } = self.recalled.insert(recalled);
        for ty in reads.state.iter().copied().chain(reads.types().filter_map(|ty| self.program.ty(ty).faults)) {
            if !states.contains(&ty) {
                moment.recall_state(ty, &self.chronicle)?;
                states.push(ty);
            }
        }
        for &(ty, _) in &reads.events {
            if !events.contains(&ty) {
                moment.recall_changes(ty, &self.chronicle)?;
                events.push(ty);
            }
        }
        Ok(())
    }
}

/// Its outputs are the query's columns, and then what it is ordered by.
fn problem(query: &Query) -> Problem {
    let mut problem = Problem::from(&query.clause);
    if problem.outputs.is_empty() {
        // The first solution settles it.
        problem.body = vec![Cond::Any { branches: vec![problem.body], binds: vec![], first: false }];
    } else {
        problem.outputs.extend(query.order.iter().map(|&(var, _)| var));
    }
    problem
}

fn columns(query: &Query) -> Vec<Column> {
    let mut ticks: Vec<VarId> = vec![];
    let mut note = |cond: &Cond| {
        if let Cond::Atom(atom) = cond {
            let of_ticks = atom.all_args().skip(atom.args.len());
            ticks.extend(of_ticks.filter_map(|arg| if let Arg::Bind(var) = arg { Some(*var) } else { None }));
            ticks.extend(if let Read::AsOf(tick) = &atom.read { tick.as_var() } else { None });
        }
    };
    query.clause.body.iter().for_each(|cond| cond.walk(&mut note));
    let column = |var: &VarId| {
        let named = &query.clause.vars[var.index()];
        Column { is_tick: ticks.contains(var), ..Column::new(&named.name, named.ty) }
    };
    if query.clause.outputs.is_empty() {
        vec![Column::new("holds", Ty::BOOL)]
    } else {
        query.clause.outputs.iter().map(column).collect()
    }
}

/// The distinct rows, in order and within the limit.
fn arrange(query: &Query, solutions: Rows, vocabulary: &Vocabulary) -> Rows {
    let (clause, width) = (&query.clause, query.clause.outputs.len());
    if width == 0 {
        return Rows::from_columns(vec![vec![Word::from(!solutions.is_empty())]], 1);
    }
    let rank = |at: usize, var: VarId| ranks(solutions.column(at), clause.vars[var.index()].ty, vocabulary);
    let keys = query.order.iter().zip(width..).map(|(&(var, descending), at)| match descending {
        true => Cow::Owned(rank(at, var).iter().map(|word| !word).collect()),
        false => rank(at, var),
    });
    let ranked: Vec<Cow<[Word]>> =
        keys.chain(clause.outputs.iter().enumerate().map(|(at, &var)| rank(at, var))).collect();
    let mut order = sorted(&ranked.iter().map(|column| &**column).collect::<Columns>(), solutions.len());
    let (columns, limit) = (solutions.columns(..width), query.limit.unwrap_or(usize::MAX));
    if query.order.is_empty() {
        order.dedup_by(|a, b| columns.iter().all(|column| column[*a as usize] == column[*b as usize]));
        return Rows::gathered(&columns, &order[..limit.min(order.len())]);
    }
    let mut distinct = RowSet::new(width, width);
    for piece in order.chunks(4096) {
        if distinct.len() < limit {
            distinct.add(&Rows::gathered(&columns, piece));
        }
    }
    Rows::copied(&distinct.rows().columns(..), 0..limit.min(distinct.len()))
}
