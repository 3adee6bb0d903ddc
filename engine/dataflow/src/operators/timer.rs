//! The operators that let rows come and go as `now` passes a tick.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use differential_dataflow::AsCollection;
use timely::container::CapacityContainerBuilder;
use timely::dataflow::channels::pact::Pipeline;
use timely::dataflow::operators::{Capability, InputCapability, Operator};
use whilom_query::value::ESCHATON;

use super::pipe::Round;
use super::{Collection, Context, Updates};
use crate::time::Stamp;
use crate::{Row, Time};

/// The changes that an update makes to the rows that pass a timer. Its value is the tick at which the test flips.
fn changes(value: &Row, time: Stamp, diff: i64, rising: bool) -> impl Iterator<Item = (Stamp, i64)> + use<> {
    let flip = (value[0] != ESCHATON).then(|| Time { tick: value[0], step: 0 }.stamp().max(time));
    let (from, until) = if rising { (flip, None) } else { (Some(time), flip) };
    let both = [from.map(|from| (from, diff)), until.map(|until| (until, -diff))];
    both.into_iter().flatten().filter(move |_| from != until)
}

/// Keeps the right to send at the earliest time of all the input so far.
pub fn hold(held: &mut Option<Capability<Stamp>>, input: &InputCapability<Stamp>) {
    if input.least().is_some_and(|time| held.as_ref().is_none_or(|held| time < held.time())) {
        *held = input.retain_least(0);
    }
}

/// A timer outside loops. It keeps future changes until their time, where they would slow each arrangement downstream.
pub fn wheel(rows: Collection<'_, Stamp>, rising: bool, context: Rc<Context>) -> Collection<'_, Stamp> {
    let index = context.wheels.borrow().len();
    context.wheels.borrow_mut().push(None);
    let mut future = BTreeMap::<(Stamp, Row), i64>::new();
    let mut held = None;
    type Out = CapacityContainerBuilder<Updates<Stamp>>;
    let stream = rows.inner.unary_frontier::<Out, _, _, _>(Pipeline, "Timer", |_, _| {
        move |(input, frontier), output| {
            input.for_each(|capability, updates| {
                hold(&mut held, &capability);
                let mut session = output.session(&capability);
                for ((key, value), time, diff) in updates.drain(..) {
                    for (when, diff) in changes(&value, time, diff, rising) {
                        if when == time {
                            session.give(((key.clone(), Row::new()), time, diff));
                        } else {
                            schedule(future.entry((when, key.clone())), diff);
                        }
                    }
                }
            });
            let Some(capability) = held.take() else { return };
            let mut session = output.session(&capability);
            while let Some(entry) = future.first_entry().filter(|entry| !frontier.less_equal(&entry.key().0)) {
                let ((time, key), diff) = entry.remove_entry();
                session.give(((key, Row::new()), time, diff));
            }
            let due = future.first_key_value().map(|((time, _), _)| *time);
            held = due.map(|time| capability.delayed(&time));
            context.wheels.borrow_mut()[index] = due;
        }
    });
    stream.as_collection()
}

/// A row that goes before its time takes its future change with it.
fn schedule(entry: Entry<'_, (Stamp, Row), i64>, diff: i64) {
    match entry {
        Entry::Occupied(entry) if entry.get() + diff == 0 => drop(entry.remove()),
        entry => *entry.or_default() += diff,
    }
}

/// A timer inside a loop, which sends future changes at once, dated ahead.
pub fn ahead(rows: Collection<'_, Round>, rising: bool, context: Rc<Context>) -> Collection<'_, Round> {
    let stream = rows.inner.unary::<CapacityContainerBuilder<Updates<Round>>, _, _, _>(Pipeline, "Timer", |_, _| {
        move |input, output| {
            input.for_each(|capability, updates| {
                let mut session = output.session(&capability);
                for ((key, value), time, diff) in updates.drain(..) {
                    for (when, diff) in changes(&value, time.outer, diff, rising) {
                        context.ahead.borrow_mut().insert(when);
                        session.give(((key.clone(), Row::new()), Round::new(when, time.inner), diff));
                    }
                }
            });
        }
    });
    stream.as_collection()
}
