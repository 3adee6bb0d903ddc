//! A small world's past as a table for each tick, and the feeds that follow from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use whilom_dataflow::{Feed, Field, Shape};
use whilom_query::program::{Change, Program};
use whilom_query::value::{ESCHATON, Tick, TypeId, Word};

pub type Row = Vec<Word>;
pub type Tables = BTreeMap<TypeId, BTreeSet<Row>>;

/// The rows that hold, and the events that occur, in each tick.
pub struct History {
    pub program: Arc<Program>,
    pub ticks: Vec<Tables>,
}

/// A row with all that a feed can ask about it.
#[derive(Clone, Default)]
pub struct Record {
    pub row: Row,
    pub since: Tick,
    pub tick: Tick,
    pub mask: Word,
}

impl History {
    pub fn rows(&self, ty: TypeId, tick: Tick) -> impl Iterator<Item = &Row> {
        usize::try_from(tick).ok().and_then(|tick| self.ticks.get(tick)?.get(&ty)).into_iter().flatten()
    }

    /// The row that has the same identity at a tick.
    fn same(&self, ty: TypeId, row: &Row, tick: Tick) -> Option<&Row> {
        let identity = self.program.ty(ty).identity();
        self.rows(ty, tick).find(|other| other[..identity] == row[..identity])
    }

    /// Each lifetime as known at `now`, with its last values. Its `tick` is its end.
    pub fn lifetimes(&self, ty: TypeId, now: Tick) -> Vec<Record> {
        let lifetime = |Record { row, tick: since, .. }: Record| {
            let end = (since..=now).find(|&tick| self.same(ty, &row, tick).is_none());
            let row = self.same(ty, &row, end.map_or(now, |end| end - 1)).unwrap().clone();
            Record { row, since, tick: end.unwrap_or(ESCHATON), mask: 0 }
        };
        self.log(ty, Change::Start, now).into_iter().map(lifetime).collect()
    }

    pub fn log(&self, ty: TypeId, change: Change, now: Tick) -> Vec<Record> {
        if change == Change::End {
            return self.lifetimes(ty, now).into_iter().filter(|life| life.tick != ESCHATON).collect();
        }
        let mut log = vec![];
        for (tick, row) in (0..=now).flat_map(|tick| self.rows(ty, tick).map(move |row| (tick, row))) {
            let before = self.same(ty, row, tick - 1);
            let differs = before.into_iter().flat_map(|before| (0..row.len()).filter(|&at| before[at] != row[at]));
            let mask = differs.map(|at| 1 << at).sum();
            let logged = match change {
                Change::Start => before.is_none(),
                Change::Update(wanted) => mask != 0 && (wanted == 0 || wanted & mask as u64 != 0),
                _ => change == Change::Occur,
            };
            log.extend(logged.then(|| Record { row: row.clone(), since: 0, tick, mask }));
        }
        log
    }

    /// All that a feed holds at a tick, each row with its count.
    pub fn feed(&self, feed: &Feed, now: Tick) -> Vec<(Row, i64)> {
        let once = |records: Vec<Record>| records.into_iter().map(|record| (record, 1));
        let records: Vec<_> = match feed.shape {
            Shape::State => once(self.lifetimes(feed.ty, now)).filter(|(life, _)| life.tick == ESCHATON).collect(),
            Shape::Log(change) => once(self.log(feed.ty, change, now)).collect(),
            Shape::Changes => {
                let at = |tick: Tick, of: Tick, diff: i64| {
                    self.rows(feed.ty, of)
                        .map(move |row| (Record { row: row.clone(), tick, ..Record::default() }, diff))
                };
                (0..=now).flat_map(|tick| at(tick, tick, 1).chain(at(tick, tick - 1, -1))).collect()
            }
        };
        let project = |record: &Record, field: &Field| match *field {
            Field::Column(at) => record.row[at],
            Field::Since => record.since,
            Field::Mask => record.mask,
            Field::Tick => record.tick,
        };
        let row = |record: &Record| feed.fields.iter().map(|field| project(record, field)).collect();
        records.iter().map(|(record, diff)| (row(record), *diff)).collect()
    }
}
