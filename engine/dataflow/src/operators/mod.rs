//! Builds a plan as a dataflow. Nodes outside loops have totally ordered times, which allows simpler operators.
//!
//! No handle on a trace outlives the building, so each join's own compaction is all that holds its traces back.

mod context;
mod fold;
mod pipe;
mod recursion;
mod timer;

use std::rc::Rc;

use differential_dataflow::collection::concatenate;
use differential_dataflow::operators::arrange::{Arranged, TraceAgent};
use differential_dataflow::trace::implementations::ValSpine;
use differential_dataflow::{AsCollection, VecCollection};
use hashbrown::HashMap;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::Operator as _;
use timely::dataflow::{InputHandle, ProbeHandle, Scope};
use whilom_query::value::random::absorb;
use whilom_query::value::{TypeId, Word};

pub use context::{Change, Context};

use crate::pipeline::Runner;
use crate::plan::{NodeId, Operator, Origin};
use crate::time::Stamp;
use crate::worker::Push;
use crate::{Pair, Row};

type Updates<T> = Vec<(Pair, T, i64)>;
type Collection<'scope, T> = VecCollection<'scope, T, Pair, i64>;
type Arrangement<'scope, T> = Arranged<'scope, TraceAgent<ValSpine<Row, Row, T, i64>>>;

/// The ends of a dataflow.
pub struct Dataflow {
    inputs: Vec<Input>,
    probe: ProbeHandle<Stamp>,
    /// This worker's index, and how many there are. Each is shown every row, and feeds its share.
    place: (u64, u64),
}

/// A pipeline on a feed, or on the unit row, which runs before its rows enter the dataflow.
struct Input {
    origin: Origin,
    runner: Runner,
    handle: InputHandle<Stamp, CapacityContainerBuilder<Updates<Stamp>>>,
}

impl Input {
    fn send(&mut self, row: &[Word], time: Stamp, diff: i64) {
        self.runner.run(&[row], time, diff, &mut |pair| self.handle.send((pair, time, diff)));
    }
}

impl Dataflow {
    pub fn build(scope: Scope<'_, Stamp>, context: &Rc<Context>) -> Dataflow {
        let (collections, arrangements, inputs) = Default::default();
        let mut builder = Builder { scope, context, collections, arrangements, inputs };
        for (id, node) in context.plan.nodes.iter().enumerate() {
            if node.inside.is_none() && !builder.collections.contains_key(&id) {
                builder.build(id);
            }
        }
        let probe = ProbeHandle::new();
        for &(view, node) in &context.plan.views {
            report(builder.collection(node), view, context.clone()).probe_with(&probe);
        }
        for &check in &context.plan.checks {
            builder.collection(check).probe_with(&probe);
        }
        Dataflow { inputs: builder.inputs, probe, place: (scope.index() as u64, scope.peers() as u64) }
    }

    /// Whether this worker feeds what has no words to share it out by.
    pub fn is_first(&self) -> bool {
        self.place.0 == 0
    }

    /// Gives the unit row its time.
    pub fn start(&mut self, time: Stamp) {
        if self.is_first() {
            self.inputs.iter_mut().filter(|it| it.origin == Origin::Unit).for_each(|it| it.send(&[], time, 1));
        }
    }

    pub fn feed(&mut self, push: &Push, words: &[Word]) {
        let (index, peers) = self.place;
        let hash = |row: &[Word]| row.iter().fold(0, |hash, &word| absorb(hash, word as u64));
        let is_own = |row: &&[Word]| peers == 1 || hash(row) % peers == index;
        for input in self.inputs.iter_mut().filter(|input| input.origin == Origin::Feed(push.feed)) {
            match words.len() / push.len {
                0 if index > 0 => {}
                0 => input.send(&[], push.time, push.diff * push.len as i64),
                width => words.chunks_exact(width).filter(is_own).for_each(|row| input.send(row, push.time, push.diff)),
            }
        }
    }

    /// Promises that nothing more is fed through a time.
    pub fn close_through(&mut self, time: Stamp) {
        self.inputs.iter_mut().for_each(|input| input.handle.advance_to(time + 1));
    }

    pub fn has_finished(&self, time: Stamp) -> bool {
        !self.probe.less_equal(&time)
    }
}

/// Builds the nodes that are outside loops.
struct Builder<'scope, 'a> {
    scope: Scope<'scope, Stamp>,
    context: &'a Rc<Context>,
    collections: HashMap<NodeId, Collection<'scope, Stamp>>,
    arrangements: HashMap<NodeId, Arrangement<'scope, Stamp>>,
    inputs: Vec<Input>,
}

impl<'scope> Builder<'scope, '_> {
    fn build(&mut self, id: NodeId) {
        let context = self.context;
        let node = &context.plan.nodes[id];
        let collection = match &node.operator {
            Operator::Pipe(origin, _) => self.pipe(*origin, pipe::runner(node, context)),
            Operator::Concat(inputs) => concatenate(self.scope, inputs.iter().map(|&input| self.collection(input))),
            Operator::Fold(fold) => {
                let demands = fold.demands.iter().map(|&demand| self.collection(demand)).collect();
                fold::in_order(self.scope, demands, fold.values.map(|values| self.collection(values)), fold, context)
            }
            Operator::Timer { input, rising } => timer::wheel(self.collection(*input), *rising, context.clone()),
            Operator::Leave(inner) => return recursion::build(self, *inner),
            Operator::Variable(_) => unreachable!("a variable is inside its loop"),
        };
        self.collections.insert(id, collection);
    }

    fn pipe(&mut self, origin: Origin, runner: Runner) -> Collection<'scope, Stamp> {
        match origin {
            Origin::Rows(input) => pipe::map(self.collection(input), runner),
            Origin::Join(left, right) => pipe::join(self.arrangement(left), self.arrangement(right), false, runner),
            Origin::Unit | Origin::Feed(_) => {
                let mut handle = InputHandle::new();
                let stream = handle.to_stream(self.scope);
                self.inputs.push(Input { origin, runner, handle });
                stream.as_collection()
            }
        }
    }

    fn collection(&self, id: NodeId) -> Collection<'scope, Stamp> {
        self.collections[&id].clone()
    }

    fn arrangement(&mut self, id: NodeId) -> Arrangement<'scope, Stamp> {
        self.arrangements.entry(id).or_insert_with(|| self.collections[&id].clone().arrange_by_key()).clone()
    }
}

/// Hands a view's changes to the worker. What it gives is empty, and only shows progress.
fn report(rows: Collection<'_, Stamp>, view: TypeId, context: Rc<Context>) -> Collection<'_, Stamp> {
    let stream = rows.inner.unary::<CapacityContainerBuilder<Updates<Stamp>>, _, _, _>(Pipeline, "Report", |_, _| {
        move |input, _| {
            input.for_each(|_, updates| {
                let changes = updates.drain(..).map(|((row, _), time, diff)| ((time, view, row), diff));
                context.changes.borrow_mut().extend(changes);
            });
        }
    });
    stream.as_collection()
}
