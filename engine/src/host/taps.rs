//! Copies changes for subscribers as they go to the chronicle. Views may lag, so changes wait here until every type has
//! caught up, and then go out in order.

use std::sync::{Arc, Weak};

use whilom_query::program::{self, Program, TypeDef};
use whilom_query::value::{Tick, Ty};

use super::changes::{Heading, Outbox};
use super::{Change, ChangeKind, Subscription};
use crate::Value;
use crate::state::Delta;
use crate::table::sorted_rows;

/// In the order in which they apply.
const KINDS: [(program::Change, ChangeKind); 5] = [
    (program::Change::Occur, ChangeKind::Occur),
    (program::Change::Expire, ChangeKind::Expire),
    (program::Change::End, ChangeKind::End),
    (program::Change::Start, ChangeKind::Start),
    (program::Change::Update(0), ChangeKind::Update),
];

#[derive(Default)]
pub(crate) struct Taps(Vec<Tap>);

struct Tap {
    outbox: Weak<Outbox>,
    tracks: Vec<Track>,
    /// The last tick that has gone out. A view's history is recorded again when a definition changes.
    through: Tick,
    /// Each with its track's position.
    waiting: Vec<(usize, Change)>,
}

/// Types are known by name, since their ids differ from one revision of the program to another.
struct Track {
    source: String,
    /// What the subscriber calls it. The two differ for a view's or pattern's faults.
    shown: String,
}

fn heading(type_name: &str, def: &TypeDef) -> Arc<Heading> {
    Arc::new(Heading { type_name: type_name.into(), columns: def.columns.iter().map(|it| it.name.clone()).collect() })
}

impl Taps {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|tap| tap.outbox.strong_count() == 0)
    }

    /// Subscribes to some types, each with the rows that it has now.
    pub fn add(&mut self, program: &Program, now: Tick, types: Vec<(&TypeDef, Vec<Vec<Value>>)>) -> Subscription {
        let (mut tracks, mut held) = (vec![], vec![]);
        for (def, rows) in types {
            let sources = def.faults.map(|faults| program.ty(faults)).into_iter().chain([def]);
            tracks.extend(sources.map(|source| Track { source: source.name.clone(), shown: def.name.clone() }));
            let heading = heading(&def.name, def);
            let hold = |values| Change { tick: now, kind: ChangeKind::Hold, heading: heading.clone(), values };
            held.extend(rows.into_iter().map(hold));
        }
        let outbox = Arc::new(Outbox::new(held));
        self.0.push(Tap { outbox: Arc::downgrade(&outbox), tracks, through: now, waiting: vec![] });
        Subscription(outbox)
    }

    /// Takes note of one type's changes in a tick.
    pub fn hear(&mut self, program: &Program, def: &TypeDef, tick: Tick, delta: &Delta) {
        for Tap { tracks, waiting, .. } in
            self.0.iter_mut().filter(|it| it.through < tick && it.outbox.strong_count() > 0)
        {
            for (at, track) in tracks.iter().enumerate().filter(|(_, track)| track.source == def.name) {
                let faults = [(program::Change::Start, ChangeKind::Fault)];
                let heading = heading(&track.shown, def);
                for &(change, kind) in if track.source == track.shown { &KINDS[..] } else { &faults } {
                    let told = |values| (at, Change { tick, kind, heading: heading.clone(), values });
                    waiting.extend(rows_of(program, def, delta, change).into_iter().map(told));
                }
            }
        }
    }

    /// Hands out what waits, now that every type has been heard through this tick.
    pub fn publish(&mut self, now: Tick) {
        self.0.retain_mut(|tap| {
            let Some(outbox) = tap.outbox.upgrade() else { return false };
            tap.waiting.sort_by_key(|(track, change)| (change.tick, *track));
            outbox.lock().extend(tap.waiting.drain(..).map(|(_, change)| change));
            tap.through = now;
            true
        });
    }
}

/// Smallest first, so that they do not depend on how the tick was run.
fn rows_of(program: &Program, def: &TypeDef, delta: &Delta, change: program::Change) -> Vec<Vec<Value>> {
    let rows = delta.table(change).rows();
    if rows.is_empty() {
        return vec![];
    }
    let types: Vec<Ty> = def.columns.iter().map(|column| column.ty).collect();
    let columns = rows.columns(..types.len());
    let row = |at: u32| columns.iter().zip(&types).map(|(it, &ty)| Value::of(program, ty, it[at as usize])).collect();
    sorted_rows(&columns, &types, rows.len(), &program.vocabulary).into_iter().map(row).collect()
}
