//! The operators that run pipelines, inside loops and out.

use std::rc::Rc;

use differential_dataflow::AsCollection;
use differential_dataflow::consolidation::ConsolidatingContainerBuilder;
use differential_dataflow::lattice::Lattice;
use differential_dataflow::operators::arrange::Arranged;
use differential_dataflow::operators::join::join_traces;
use differential_dataflow::trace::{BatchCursor, Cursor, Navigable, TraceReader};
use timely::container::{CapacityContainerBuilder, PushInto};
use timely::dataflow::channels::pact;
use timely::dataflow::operators::Operator;
use timely::order::Product;
use timely::progress::Timestamp;

use super::{Arrangement, Collection, Context, Updates};
use crate::Row;
use crate::pipeline::Runner;
use crate::plan::{self, Node};
use crate::time::Stamp;

/// The timestamp inside a loop: a time and a round.
pub type Round = Product<Stamp, u64>;

/// Either timestamp.
pub trait Moment: Timestamp + Lattice + Copy {
    fn stamp(self) -> Stamp;
}

impl Moment for Stamp {
    fn stamp(self) -> Stamp {
        self
    }
}

impl Moment for Round {
    fn stamp(self) -> Stamp {
        self.outer
    }
}

pub fn runner(node: &Node, context: &Rc<Context>) -> Runner {
    let (plan::Operator::Pipe(origin, pipeline), Some(site)) = (&node.operator, node.site) else {
        unreachable!("only a pipe is run, and it has a site")
    };
    Runner::new(*origin, pipeline, site, context)
}

pub fn map<T: Moment>(rows: Collection<'_, T>, mut runner: Runner) -> Collection<'_, T> {
    let stream = rows.inner.unary::<CapacityContainerBuilder<Updates<T>>, _, _, _>(pact::Pipeline, "Map", |_, _| {
        move |input, output| {
            input.for_each(|capability, updates| {
                let mut session = output.session(&capability);
                for ((key, value), time, diff) in updates.drain(..) {
                    runner.run(&[&key, &value], time.stamp(), diff, &mut |pair| session.give((pair, time, diff)));
                }
            });
        }
    });
    stream.as_collection()
}

/// Only the second arrangement may have entered from outside a loop, so the sides may be given `swapped`.
pub fn join<'scope, T, Tr>(
    first: Arrangement<'scope, T>,
    second: Arranged<'scope, Tr>,
    swapped: bool,
    mut runner: Runner,
) -> Collection<'scope, T>
where
    T: Moment,
    Tr: TraceReader<Batch: Navigable, Time = T> + 'static,
    for<'a> BatchCursor<Tr>: Cursor<Key<'a> = &'a Row, Val<'a> = &'a Row, Time = T, Diff = i64>,
{
    type Out<T> = ConsolidatingContainerBuilder<Updates<T>>;
    let matched = move |key: &Row, a: &Row, b: &Row, time: T, a_diff: &i64, b_diff: &i64, out: &mut Out<T>| {
        let (left, right) = if swapped { (b, a) } else { (a, b) };
        let diff = runner.weigh(*a_diff, *b_diff);
        runner.run(&[key, left, right], time.stamp(), diff, &mut |pair| out.push_into((pair, time, diff)));
    };
    join_traces::<_, _, _, _, Out<T>>(first, second, "Join", matched).as_collection()
}
