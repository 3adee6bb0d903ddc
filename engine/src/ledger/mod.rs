//! The cause of a world: all that is needed to run it again.

mod entries;
mod loads;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(crate) use loads::LoadRecord;
use whilom_query::program::Program;
use whilom_query::source::Source;
use whilom_query::value::{Texts, Tick};
use whilom_storage::Entry;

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
    /// The text of a file that the program includes, or that a revision names.
    File(String, String),
    /// Adds a file's statements to the program.
    Revision(String),
    /// A `do`, which takes effect in the next tick.
    Input(String),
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
}

/// The files that compiling has read and that the ledger does not have yet.
pub(crate) type NewFiles = BTreeMap<String, String>;

impl Ledger {
    pub fn read(entries: Vec<Entry>) -> Result<Ledger, Error> {
        let records = entries
            .into_iter()
            .map(|entry| Ok((entry.tick, Record::decode(&entry)?)))
            .collect::<Result<Vec<_>, Error>>()?;
        Ok(Ledger { written: records.len(), records })
    }

    pub fn add(&mut self, tick: Tick, record: Record) {
        self.records.push((tick, record));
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

    fn last<T>(&self, of: impl Fn(&Record) -> Option<T>) -> Option<T> {
        self.records.iter().rev().find_map(|(_, record)| of(record))
    }

    pub fn seed(&self) -> u64 {
        self.last(|record| if let Record::Seed(seed) = record { Some(*seed) } else { None }).unwrap_or(0)
    }

    pub fn limits(&self) -> Limits {
        self.last(|record| if let Record::Limits(limits) = record { Some(*limits) } else { None }).unwrap_or_default()
    }

    /// The semantics number under which a tick ran.
    pub fn semantics(&self, tick: Tick) -> u32 {
        let number =
            |(_, record): &(Tick, Record)| if let Record::Semantics(number) = record { Some(*number) } else { None };
        self.through(tick - 1).iter().rev().find_map(number).unwrap_or(crate::SEMANTICS)
    }

    /// The inputs that take effect in the tick after this one.
    pub fn inputs(&self, tick: Tick) -> Vec<&str> {
        let of_tick =
            self.through(tick).iter().rev().take_while(|(made, record)| *made == tick && *record != Record::Withdrawal);
        let mut inputs: Vec<&str> =
            of_tick.filter_map(|(_, it)| if let Record::Input(text) = it { Some(&**text) } else { None }).collect();
        inputs.reverse();
        inputs
    }

    pub fn loads(&self) -> impl Iterator<Item = &LoadRecord> {
        self.records.iter().filter_map(|(_, record)| if let Record::Load(load) = record { Some(load) } else { None })
    }

    /// How many revisions the program has had.
    pub fn revisions(&self) -> usize {
        self.records.iter().filter(|(_, record)| matches!(record, Record::Revision(_))).count()
    }

    fn file(&self, name: &str) -> Option<&str> {
        self.records.iter().find_map(|(_, record)| match record {
            Record::File(known, text) if known == name => Some(&**text),
            _ => None,
        })
    }

    /// Whether a source of this name is recorded.
    pub fn has_file(&self, name: &str) -> bool {
        self.file(name).is_some()
    }

    /// The program that the first `records` records make, with further sources after it. A file that neither the ledger
    /// nor `files` has is read from the disk and added to `files`.
    pub fn compile(
        &self,
        records: usize,
        further: &[Source],
        files: &mut NewFiles,
        texts: Arc<Texts>,
    ) -> Result<Program, Error> {
        let (mut roots, mut constants) = (vec![], vec![]);
        for (_, record) in &self.records[..records] {
            match record {
                Record::Constant(name, value) => constants.push((name.clone(), value.clone())),
                Record::Revision(name) => {
                    let text = self
                        .file(name)
                        .ok_or_else(|| Error::inconsistent(format!("its ledger lacks the text of {name}")))?;
                    roots.push(Source { name: name.as_str().into(), text: text.into() });
                }
                _ => {}
            }
        }
        roots.extend_from_slice(further);
        let files = RefCell::new(files);
        let read = |name: &str| -> Result<String, String> {
            if let Some(text) = self.file(name).map(String::from).or_else(|| files.borrow().get(name).cloned()) {
                return Ok(text);
            }
            let text =
                whilom_query::standard(name).map_or_else(|| read_source(Path::new(name)), |text| Ok(text.into()))?;
            files.borrow_mut().insert(name.into(), text.clone());
            Ok(text)
        };
        Ok(whilom_query::compile(&roots, &constants, &read, texts)?)
    }

    /// Records sources as revisions of the program, with the files that they include.
    pub fn revise(&mut self, tick: Tick, sources: Vec<Source>, files: NewFiles) {
        files.into_iter().for_each(|(name, text)| self.add(tick, Record::File(name, text)));
        for Source { name, text } in sources {
            self.add(tick, Record::File(name.to_string(), text.to_string()));
            self.add(tick, Record::Revision(name.to_string()));
        }
    }
}

/// The text of a program's file. It reads no further than a source may be long, so an endless device is refused.
pub(crate) fn read_source(path: &Path) -> Result<String, String> {
    use std::io::Read;
    let (most, mut bytes) = (whilom_query::limits::MAX_SOURCE_BYTES, vec![]);
    std::fs::File::open(path)
        .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() > most {
        return Err(format!("it is longer than {most} bytes, which is the limit for a program's file"));
    }
    crate::load::decode_text(&bytes)
}
