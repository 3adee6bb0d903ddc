//! Copies changes for subscribers as they go to the chronicle. Views may lag, so changes wait here until every type has
//! caught up, and then go out in order.

use std::sync::{Arc, Weak};

use hashbrown::HashSet;
use whilom_query::program::{self, Child, Mark, Program, TypeDef};
use whilom_query::value::{Tick, Ty, TypeId, Word};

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
    /// For the child of a domain, the ids of those that the subscriber has, which are those that are awake.
    awake: HashSet<u64>,
}

fn heading(type_name: &str, def: &TypeDef) -> Arc<Heading> {
    let columns = def.columns[..def.shown()].iter().map(|it| it.name.clone()).collect();
    Arc::new(Heading { type_name: type_name.into(), columns })
}

impl Taps {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|tap| tap.outbox.strong_count() == 0)
    }

    /// Subscribes to some types, each with the rows that it has now.
    pub fn add(&mut self, program: &Program, now: Tick, types: Vec<(&TypeDef, Vec<Vec<Value>>)>) -> Subscription {
        let (mut tracks, mut held) = (vec![], vec![]);
        for (def, rows) in types {
            let track = |source: &TypeDef| Track {
                source: source.name.clone(),
                shown: def.name.clone(),
                awake: HashSet::new(),
            };
            tracks.extend(def.faults.map(|faults| track(program.ty(faults))));
            tracks.push(Track { awake: ids_of_children(program, def, &rows), ..track(def) });
            let heading = heading(&def.name, def);
            let hold = |values| Change { tick: now, kind: ChangeKind::Hold, heading: heading.clone(), values };
            held.extend(rows.into_iter().map(hold));
        }
        let outbox = Arc::new(Outbox::new(held));
        self.0.push(Tap { outbox: Arc::downgrade(&outbox), tracks, through: now, waiting: vec![] });
        Subscription(outbox)
    }

    /// Takes note of one type's changes in a tick.
    pub fn hear(&mut self, program: &Program, ty: TypeId, tick: Tick, delta: &Delta) {
        let listening = self.0.iter_mut().filter(|tap| tap.through < tick && tap.outbox.strong_count() > 0);
        for Tap { tracks, waiting, .. } in listening {
            for (at, track) in tracks.iter_mut().enumerate().filter(|(_, it)| it.source == program.ty(ty).name) {
                track.hear(program, ty, tick, delta, &mut |change| waiting.push((at, change)));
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

impl Track {
    fn hear(&mut self, program: &Program, ty: TypeId, tick: Tick, delta: &Delta, tell: &mut dyn FnMut(Change)) {
        let (def, faults) = (program.ty(ty), [(program::Change::Start, ChangeKind::Fault)]);
        let types: Vec<Ty> = def.columns[..def.shown()].iter().map(|column| column.ty).collect();
        let heading = heading(&self.shown, def);
        for &(change, kind) in if self.source == self.shown { &KINDS[..] } else { &faults } {
            let rows = delta.table(change).rows();
            if rows.is_empty() {
                continue;
            }
            // Smallest first, so that the stream does not depend on how the tick was run.
            for at in sorted_rows(&rows.columns(..types.len()), &types, rows.len(), &program.vocabulary) {
                let row = rows.row(at as usize);
                let kind = match program.tree.child(ty) {
                    Some(child) => self.kind_for_child(child, kind, program.vocabulary.stable(types[0], row[0]), &row),
                    None => Some(kind),
                };
                let values = || types.iter().zip(&row).map(|(&ty, &word)| Value::of(program, ty, word)).collect();
                kind.into_iter()
                    .for_each(|kind| tell(Change { tick, kind, heading: heading.clone(), values: values() }));
            }
        }
    }

    /// A child's table also has sleepers that are kept, and its rows come and go with sleep as well as with life.
    fn kind_for_child(&mut self, child: &Child, kind: ChangeKind, id: u64, row: &[Word]) -> Option<ChangeKind> {
        let (has_mark, is_awake) = (|mark: Mark| mark.is_in(row[child.mark]), row[child.awake] == 1);
        match kind {
            ChangeKind::Expire => self.awake.contains(&id).then_some(kind),
            ChangeKind::End if !has_mark(Mark::Stored) => self.awake.remove(&id).then_some(kind),
            _ if kind == ChangeKind::End || !is_awake => self.awake.remove(&id).then_some(ChangeKind::Sleep),
            _ if !self.awake.insert(id) => Some(ChangeKind::Update),
            ChangeKind::Start if has_mark(Mark::Born) => Some(kind),
            _ => Some(ChangeKind::Wake),
        }
    }
}

fn ids_of_children(program: &Program, def: &TypeDef, rows: &[Vec<Value>]) -> HashSet<u64> {
    if program.find(&def.name).and_then(|ty| program.tree.child(ty)).is_none() {
        return HashSet::new();
    }
    let ty = def.columns[0].ty;
    let ids = rows.iter().filter_map(|row| program.word_of(&row[0].literal(), ty.base));
    ids.map(|word| program.vocabulary.stable(ty, word)).collect()
}
