//! The cause of a world: all that is needed to run it again.

mod entries;
mod inputs;
mod loads;
mod programs;

pub(crate) use loads::LoadRecord;
pub(crate) use programs::{NewFiles, read_source, source_records};
use whilom_query::value::Tick;
use whilom_storage::{Entry, Head, Store};

use crate::Phrase;
use crate::error::Error;
use crate::limits::Limits;

/// One thing that the ledger records.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Record {
    Seed(u64),
    /// The semantics number of the release that runs the ticks from here on.
    Semantics(u32),
    Limits(Limits),
    /// A `--set`.
    Constant(String, String),
    /// The text of a file that the program includes, or that a [`Record::Source`] names.
    File(String, String),
    /// Adds a file's statements to the program.
    Source(String),
    /// Sets aside the sources, files and constants before it, for those that follow.
    Replacement,
    /// Ends a change to the seed, constants or program, which takes effect in the next tick.
    Revision,
    /// The world that has the same history so far, and its digest here.
    Fork(String, u64),
    /// A `do`, which takes effect in the next tick.
    Input(Phrase),
    /// Cancels the inputs before it in its tick, which made the next one fail.
    Withdrawal,
    Load(LoadRecord),
}

/// The records, each with the last tick that had finished when it was made. A new world's have -1.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    /// In the order of their ticks.
    records: Vec<(Tick, Record)>,
    /// How many of them the store has.
    written: usize,
    /// The seeds and revisions again. They are asked for in every tick, and a host may give millions of inputs.
    landmarks: Vec<(Tick, Record)>,
}

fn is_landmark((_, record): &(Tick, Record)) -> bool {
    matches!(record, Record::Seed(_) | Record::Revision)
}

impl Ledger {
    /// The head and the ledger of a store's latest commit.
    pub fn latest(store: &Store) -> Result<(Head, Ledger), Error> {
        let reading = store.read()?;
        let entries = reading.entries()?;
        let records = entries
            .into_iter()
            .map(|entry| Ok((entry.tick, Record::decode(&entry)?)))
            .collect::<Result<Vec<_>, Error>>()?;
        Ok((reading.head()?, Ledger::of(records.len(), records)))
    }

    fn of(written: usize, records: Vec<(Tick, Record)>) -> Ledger {
        Ledger { landmarks: records.iter().filter(|it| is_landmark(it)).cloned().collect(), records, written }
    }

    pub fn add(&mut self, tick: Tick, record: Record) {
        self.records.push((tick, record));
        self.landmarks.extend(self.records.last().filter(|it| is_landmark(it)).cloned());
    }

    /// The entries for the next commit.
    pub fn take_unwritten(&mut self) -> Vec<Entry> {
        let first = std::mem::replace(&mut self.written, self.records.len());
        self.records[first..].iter().map(|(tick, record)| record.encode(*tick)).collect()
    }

    pub fn records(&self) -> &[(Tick, Record)] {
        &self.records
    }

    /// The records that were made by the end of a tick.
    pub fn through(&self, tick: Tick) -> &[(Tick, Record)] {
        &self.records[..self.records.partition_point(|&(made, _)| made <= tick)]
    }

    /// The first tick after this one at which a record was made.
    pub fn next_after(&self, tick: Tick) -> Option<Tick> {
        self.records.get(self.through(tick).len()).map(|&(made, _)| made)
    }

    /// The records that were made by the end of a tick, as a ledger that no store has yet.
    pub fn cut(&self, tick: Tick) -> Ledger {
        Ledger::of(0, self.through(tick).to_vec())
    }

    /// The seed of the ticks after this one.
    pub fn seed_after(&self, tick: Tick) -> u64 {
        let seed = |(_, record): &(Tick, Record)| if let Record::Seed(seed) = record { Some(*seed) } else { None };
        self.landmarks.iter().rev().filter(|(made, _)| *made <= tick).find_map(seed).unwrap_or(0)
    }

    pub fn seed(&self) -> u64 {
        self.seed_after(Tick::MAX)
    }

    fn all_limits(&self) -> impl DoubleEndedIterator<Item = Limits> {
        self.records.iter().filter_map(|(_, it)| if let Record::Limits(limits) = it { Some(*limits) } else { None })
    }

    pub fn limits(&self) -> Limits {
        self.all_limits().next_back().unwrap_or_default()
    }

    /// Limits that allow every recorded tick, and all that `given` allows.
    pub fn widest_limits(&self, given: Limits) -> Limits {
        self.all_limits().fold(given, |a, b| Limits { rows: a.rows.max(b.rows), rounds: a.rounds.max(b.rounds) })
    }

    /// The semantics number under which a tick ran.
    pub fn semantics(&self, tick: Tick) -> u32 {
        let number =
            |(_, record): &(Tick, Record)| if let Record::Semantics(number) = record { Some(*number) } else { None };
        self.through(tick - 1).iter().rev().find_map(number).unwrap_or(crate::SEMANTICS)
    }

    /// The inputs that take effect in the tick after this one.
    pub fn inputs(&self, tick: Tick) -> Vec<&Phrase> {
        let of_tick =
            self.through(tick).iter().rev().take_while(|(made, record)| *made == tick && *record != Record::Withdrawal);
        let mut inputs: Vec<&Phrase> =
            of_tick.filter_map(|(_, it)| if let Record::Input(input) = it { Some(input) } else { None }).collect();
        inputs.reverse();
        inputs
    }

    pub fn loads(&self) -> impl Iterator<Item = &LoadRecord> {
        self.records.iter().filter_map(|(_, record)| if let Record::Load(load) = record { Some(load) } else { None })
    }

    /// How many revisions the program has had.
    pub fn revisions(&self) -> usize {
        self.landmarks.iter().filter(|(_, record)| *record == Record::Revision).count()
    }

    /// The world that this one was forked from, and the last tick that they share.
    pub fn parent(&self) -> Option<(&str, Tick)> {
        self.records
            .iter()
            .rev()
            .find_map(|(tick, it)| if let Record::Fork(name, _) = it { Some((&**name, *tick)) } else { None })
    }
}
