//! A sorted multiset of rows, in buckets so that a change to a large group touches little of it. A `BTreeMap` cannot
//! serve: the order of texts needs the interner, and a median needs ranks.

use std::cmp::Ordering;

use crate::Row;

/// A bucket that grows past this is split.
const BUCKET: usize = 256;

/// Rows with their counts. No bucket is empty.
#[derive(Default)]
pub struct Bag {
    buckets: Vec<Bucket>,
    /// The number of distinct rows.
    distinct: i64,
}

struct Bucket {
    entries: Vec<(Row, i64)>,
    weight: i64,
}

impl Bucket {
    fn of(entries: Vec<(Row, i64)>) -> Bucket {
        Bucket { weight: entries.iter().map(|(_, count)| count).sum(), entries }
    }
}

impl Bag {
    /// Changes a row's count. Every call must give the same order.
    pub fn add(&mut self, row: &Row, diff: i64, order: impl Fn(&Row, &Row) -> Ordering) {
        if self.buckets.is_empty() {
            *self = Bag { buckets: vec![Bucket::of(vec![(row.clone(), diff)])], distinct: 1 };
            return;
        }
        let index = self.buckets[1..].partition_point(|bucket| order(&bucket.entries[0].0, row).is_le());
        let Bucket { entries, weight } = &mut self.buckets[index];
        *weight += diff;
        match entries.binary_search_by(|(entry, _)| order(entry, row)) {
            Ok(at) if entries[at].1 + diff != 0 => entries[at].1 += diff,
            Ok(at) => {
                entries.remove(at);
                self.distinct -= 1;
            }
            Err(at) => {
                entries.insert(at, (row.clone(), diff));
                self.distinct += 1;
            }
        }
        if entries.is_empty() {
            self.buckets.remove(index);
        } else if entries.len() > BUCKET {
            let upper = Bucket::of(entries.split_off(BUCKET / 2));
            *weight -= upper.weight;
            self.buckets.insert(index + 1, upper);
        }
    }

    /// The number of distinct rows.
    pub fn distinct(&self) -> i64 {
        self.distinct
    }

    /// The distinct rows, in order.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.buckets.iter().flat_map(|bucket| &bucket.entries).map(|(row, _)| row)
    }

    /// The row at a rank from 0, each row standing as often as its count.
    pub fn at_rank(&self, mut rank: i64) -> Option<&Row> {
        let mut reaches = |weight: i64| {
            let reached = rank < weight;
            rank -= if reached { 0 } else { weight };
            reached
        };
        let bucket = self.buckets.iter().find(|bucket| reaches(bucket.weight))?;
        bucket.entries.iter().find(|(_, count)| reaches(*count)).map(|(row, _)| row)
    }
}
