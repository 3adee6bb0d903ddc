//! A stretch of events, arranged so that a partial match finds those that it can meet.

use whilom_query::value::{Tick, Word};

use super::Trail;
use super::filter::Filter;
use crate::history::Log;
use crate::patterns::direct::{Check, Operand, Values, choose};
use crate::patterns::keyed::hash_of;

/// The events of one track that pass some tests, by some of their columns.
#[derive(PartialEq)]
pub(super) struct Selection {
    pub track: usize,
    pub sieve: Vec<Check>,
    pub columns: Vec<usize>,
}

/// An index for each of a trail's selections.
pub(crate) struct Almanac(pub(super) Vec<Index>);

/// Events in buckets by the hash of their key, and in a bucket by tick. A lookup touches two places in memory.
pub(super) struct Index {
    /// Event after event: its tick, and then its columns.
    words: Vec<Word>,
    width: usize,
    /// Where each bucket begins, and then where the last ends.
    starts: Vec<u32>,
    pub filter: Filter,
}

/// Some events of one bucket, earliest first.
#[derive(Clone, Copy)]
pub(super) struct Events<'a> {
    words: &'a [Word],
    width: usize,
}

/// A partial match, beside an event of an index.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub held: &'a [Word],
    pub event: &'a [Word],
}

impl Values for Sighting<'_> {
    #[inline(always)]
    fn value(&self, operand: Operand) -> Word {
        match operand {
            Operand::Const(word) => word,
            Operand::Now => self.event[0],
            Operand::Found(column) => self.event[column + 1],
            Operand::Held(column) => self.held[column],
        }
    }
}

impl Almanac {
    /// There is a log for each of the trail's tracks.
    pub fn new(trail: &Trail, logs: &[Log]) -> Almanac {
        Almanac(trail.selections.iter().map(|it| Index::new(it, &logs[it.track], trail.window)).collect())
    }
}

#[inline]
pub(super) fn bucket(hash: u64, buckets: usize) -> usize {
    ((u128::from(hash) * buckets as u128) >> 64) as usize
}

impl Index {
    /// A counting sort, which keeps the log's order within a bucket.
    fn new(selection: &Selection, log: &Log, window: Tick) -> Index {
        let mut chosen = vec![];
        choose(&selection.sieve, &log.rows, |row| log.ticks[row], &mut chosen);
        let (key, columns) = (log.rows.pick(selection.columns.iter().copied()), log.rows.columns(..));
        let hashes: Vec<u64> = chosen.iter().map(|&row| hash_of(key.iter().map(|it| it[row as usize]))).collect();
        let filter = Filter::new(window, |event| log.ticks[chosen[event] as usize], &hashes);
        let buckets = if key.is_empty() { 1 } else { 1 + chosen.len() };
        let mut places: Vec<u32> = hashes.into_iter().map(|hash| bucket(hash, buckets) as u32).collect();
        let mut starts = vec![0; buckets + 1];
        places.iter().for_each(|&bucket| starts[bucket as usize] += 1);
        (1..=buckets).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
        for place in places.iter_mut().rev() {
            starts[*place as usize] -= 1;
            *place = starts[*place as usize];
        }
        let width = 1 + columns.len();
        let mut words = vec![0; chosen.len() * width];
        for (&row, &place) in chosen.iter().zip(&places) {
            let event = &mut words[place as usize * width..][..width];
            event[0] = log.ticks[row as usize];
            event[1..].iter_mut().zip(&columns).for_each(|(word, column)| *word = column[row as usize]);
        }
        Index { words, width, starts, filter }
    }

    /// The events from a tick on in the bucket of a key, which is in some columns of a row.
    #[inline]
    pub fn from(&self, tick: Tick, row: &[Word], key: &[usize]) -> Events<'_> {
        let bucket = bucket(hash_of(key.iter().map(|&column| row[column])), self.starts.len() - 1);
        let (mut low, end) = (self.starts[bucket] as usize, self.starts[bucket + 1] as usize);
        let mut len = end - low;
        while len > 0 {
            let half = len / 2;
            let is_early = self.words[(low + half) * self.width] < tick;
            (low, len) = std::hint::select_unpredictable(is_early, (low + half + 1, len - half - 1), (low, half));
        }
        Events { words: &self.words[low * self.width..end * self.width], width: self.width }
    }
}

impl<'a> Events<'a> {
    /// The tick of the first.
    #[inline]
    pub fn tick(&self) -> Option<Tick> {
        self.words.first().copied()
    }

    /// Skips to the first that passes with a partial match, and gives its tick unless that is after `last`.
    #[inline]
    pub fn seek(&mut self, held: &[Word], checks: &[Check], last: Tick) -> Option<Tick> {
        while let Some(tick) = self.tick().filter(|&tick| tick <= last) {
            if (Sighting { held, event: self.words }).passes(checks) {
                return Some(tick);
            }
            self.words = &self.words[self.width..];
        }
        None
    }

    /// Takes the first, which must be there.
    #[inline]
    pub fn take(&mut self) -> &'a [Word] {
        let (event, rest) = self.words.split_at(self.width);
        self.words = rest;
        event
    }
}
