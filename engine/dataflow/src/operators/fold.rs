//! The operators that run reducers.

use std::rc::Rc;

use differential_dataflow::AsCollection;
use differential_dataflow::consolidation::consolidate;
use differential_dataflow::hashable::Hashable;
use hashbrown::HashMap;
use hashbrown::hash_map::EntryRef;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::Scope;
use timely::dataflow::channels::pact::Exchange;
use timely::dataflow::operators::Capability;
use timely::dataflow::operators::generic::OutputBuilder;
use timely::dataflow::operators::generic::builder_rc::OperatorBuilder;
use whilom_query::value::Vocabulary;

use super::pipe::Round;
use super::{Collection, Context, Updates};
use crate::plan::Fold;
use crate::reducer::Summary;
use crate::time::Stamp;
use crate::{Pair, Row};

/// A change to a key's values or, if the value is empty, to its demand.
type Update = ((Stamp, Row, Row), i64);

/// One key's demand and values.
#[derive(Default)]
struct Group {
    demand: i64,
    summary: Summary,
}

impl Group {
    fn add(&mut self, fold: &Fold, value: &Row, diff: i64, vocabulary: &Vocabulary) {
        if value.is_empty() {
            self.demand += diff
        } else {
            fold.reducer.add(&mut self.summary, value, diff, vocabulary)
        }
    }

    /// Puts its results in a buffer, and gives how often each occurs.
    fn results(&self, fold: &Fold, key: &Row, results: &mut Vec<Row>) -> i64 {
        results.clear();
        if self.demand > 0 {
            fold.reducer.results(key, &self.summary, results);
        }
        if fold.weighted { self.demand } else { 1 }
    }
}

/// The groups of a fold whose times are totally ordered. Each is updated in place, so a change does not reread it.
struct Groups {
    fold: Fold,
    context: Rc<Context>,
    groups: HashMap<Row, Group>,
    before: Vec<Row>,
    after: Vec<Row>,
}

impl Groups {
    /// Applies one key's updates at one time.
    fn update(&mut self, updates: &[Update], mut emit: impl FnMut((Pair, Stamp, i64))) {
        let Groups { fold, context, groups, before, after } = self;
        let ((time, key, _), _) = &updates[0];
        let mut entry = match groups.entry_ref(key) {
            EntryRef::Occupied(entry) => entry,
            EntryRef::Vacant(entry) => entry.insert_entry(Group::default()),
        };
        let group = entry.get_mut();
        let old = group.results(fold, key, before);
        updates.iter().for_each(|((_, _, value), diff)| group.add(fold, value, *diff, &context.program.vocabulary));
        let new = group.results(fold, key, after);
        if group.demand == 0 && group.summary.is_empty() {
            entry.remove();
        }
        let (start, end) = if old == new { common_ends(before, after) } else { (0, 0) };
        for (results, diff) in [(before, -old), (after, new)] {
            results.drain(start..results.len() - end).for_each(|result| emit(((key.clone(), result), *time, diff)));
        }
    }
}

/// How many rows two lists have in common at their start, and then at their end.
fn common_ends(a: &[Row], b: &[Row]) -> (usize, usize) {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    (start, a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count())
}

/// A fold outside loops.
pub fn in_order<'scope>(
    scope: Scope<'scope, Stamp>,
    demands: Vec<Collection<'scope, Stamp>>,
    values: Option<Collection<'scope, Stamp>>,
    fold: &Fold,
    context: &Rc<Context>,
) -> Collection<'scope, Stamp> {
    let mut builder = OperatorBuilder::new("Fold".into(), scope);
    let demand_inputs = demands.len();
    let by_key = || Exchange::new(|((key, _), _, _): &(Pair, Stamp, i64)| key.hashed());
    let mut inputs: Vec<_> =
        demands.into_iter().chain(values).map(|rows| builder.new_input(rows.inner, by_key())).collect();
    let (output, stream) = builder.new_output();
    let mut output = OutputBuilder::<_, CapacityContainerBuilder<Updates<Stamp>>>::from(output);
    let (groups, before, after) = Default::default();
    let mut groups = Groups { fold: fold.clone(), context: context.clone(), groups, before, after };
    let mut waiting: Vec<Update> = vec![];
    let mut held: Option<Capability<Stamp>> = None;
    builder.build(move |_| {
        move |frontiers| {
            for (at, input) in inputs.iter_mut().enumerate() {
                input.for_each(|capability, updates| {
                    super::timer::hold(&mut held, &capability);
                    waiting.extend(updates.drain(..).map(|((key, value), time, diff)| {
                        ((time, key, if at < demand_inputs { Row::new() } else { value }), diff)
                    }));
                });
            }
            let open =
                frontiers.iter().filter_map(|input| input.frontier().first().copied()).min().unwrap_or(Stamp::MAX);
            let Some(capability) = held.take_if(|capability| *capability.time() < open) else { return };
            consolidate(&mut waiting);
            let later = waiting.split_off(waiting.partition_point(|((time, _, _), _)| *time < open));
            let mut output = output.activate();
            let mut session = output.session(&capability);
            for updates in waiting.chunk_by(|(a, _), (b, _)| a.0 == b.0 && a.1 == b.1) {
                groups.update(updates, |update| session.give(update));
            }
            waiting = later;
            held = waiting.first().map(|((time, _, _), _)| capability.delayed(time));
        }
    });
    stream.as_collection()
}

/// A fold inside a loop, where times are partially ordered and a group is read again when it changes. A demand is a row
/// with an empty value.
pub fn in_loop<'scope>(
    rows: Collection<'scope, Round>,
    fold: &Fold,
    context: &Rc<Context>,
) -> Collection<'scope, Round> {
    let (fold, context) = (fold.clone(), context.clone());
    let mut results = vec![];
    rows.reduce_named("Fold", move |key, values, output| {
        let mut group = Group::default();
        values.iter().for_each(|(value, diff)| group.add(&fold, value, *diff, &context.program.vocabulary));
        let weight = group.results(&fold, key, &mut results);
        output.extend(results.drain(..).map(|result| (result, weight)));
    })
}
