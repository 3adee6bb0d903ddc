//! The program that a ledger's records make, at each of its revisions.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use whilom_query::program::Program;
use whilom_query::source::Source;
use whilom_query::value::{Texts, Tick};

use super::{Ledger, Record};
use crate::error::Error;

/// The files that compiling has read and that the ledger does not have yet.
pub(crate) type NewFiles = BTreeMap<String, String>;

/// The records that add sources to the program, with the files that they include.
pub(crate) fn source_records(sources: Vec<Source>, files: NewFiles) -> impl Iterator<Item = Record> {
    let of_source =
        |Source { name, text }| [Record::File(name.to_string(), text.to_string()), Record::Source(name.to_string())];
    files.into_iter().map(|(name, text)| Record::File(name, text)).chain(sources.into_iter().flat_map(of_source))
}

fn file<'r>(records: &'r [(Tick, Record)], name: &str) -> Option<&'r str> {
    records.iter().find_map(|(_, record)| match record {
        Record::File(known, text) if known == name => Some(&**text),
        _ => None,
    })
}

impl Ledger {
    /// Those of the first `records` records that no replacement has set aside.
    fn in_force(&self, records: usize) -> &[(Tick, Record)] {
        let records = &self.records[..records];
        &records[records.iter().rposition(|(_, it)| *it == Record::Replacement).unwrap_or(0)..]
    }

    /// Whether the program has a source of this name.
    pub fn has_file(&self, name: &str) -> bool {
        file(self.in_force(self.records.len()), name).is_some()
    }

    /// The values that the first `records` records give to constants, in order.
    pub fn constants(&self, records: usize) -> Vec<(String, String)> {
        let constant = |(_, record): &(Tick, Record)| match record {
            Record::Constant(name, value) => Some((name.clone(), value.clone())),
            _ => None,
        };
        self.in_force(records).iter().filter_map(constant).collect()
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
        let (in_force, mut roots) = (self.in_force(records), vec![]);
        for (_, record) in in_force {
            if let Record::Source(name) = record {
                let text = file(in_force, name)
                    .ok_or_else(|| Error::inconsistent(format!("its ledger lacks the text of {name}")))?;
                roots.push(Source { name: name.as_str().into(), text: text.into() });
            }
        }
        roots.extend_from_slice(further);
        let files = RefCell::new(files);
        let read = |name: &str| -> Result<String, String> {
            if let Some(text) = file(in_force, name).map(String::from).or_else(|| files.borrow().get(name).cloned()) {
                return Ok(text);
            }
            let text =
                whilom_query::standard(name).map_or_else(|| read_source(Path::new(name)), |text| Ok(text.into()))?;
            files.borrow_mut().insert(name.into(), text.clone());
            Ok(text)
        };
        Ok(whilom_query::compile(&roots, &self.constants(records), &read, texts)?)
    }

    /// The program that all of its records make.
    pub fn program(&self, texts: Arc<Texts>) -> Result<Program, Error> {
        self.compile(self.records.len(), &[], &mut NewFiles::new(), texts)
    }

    /// The names of the types of every program that has been replaced. Their history is still in the chronicle.
    pub fn former_types(&self) -> Result<Vec<String>, Error> {
        let mut names = vec![];
        for at in (0..self.records.len()).filter(|&at| self.records[at].1 == Record::Replacement) {
            let program = self.compile(at, &[], &mut NewFiles::new(), Arc::default())?;
            names.extend(program.types.into_iter().map(|def| def.name));
        }
        Ok(names)
    }

    /// Whether a seed, constant or program has changed since the world began, so that a view or pattern may not always
    /// have meant what it means now.
    pub fn has_changed_meanings(&self) -> bool {
        let mut later = self.records[self.through(-1).len()..].iter();
        later.any(|(_, it)| matches!(it, Record::Seed(_) | Record::Constant(..) | Record::Replacement))
    }
}

/// The text of a program's file. It reads no further than a source may be long, so an endless device is refused.
pub(crate) fn read_source(path: &Path) -> Result<String, String> {
    use std::io::Read;
    let (most, mut bytes) = (whilom_query::limits::MAX_SOURCE_BYTES, vec![]);
    std::fs::File::open(path)
        .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if path.is_file() && whilom_storage::is_world(path).unwrap_or(false) {
        return Err("it is a saved world, and not a program".into());
    }
    if bytes.len() > most {
        return Err(format!("it is longer than {most} bytes, which is the limit for a program's file"));
    }
    crate::load::decode_text(&bytes)
}
