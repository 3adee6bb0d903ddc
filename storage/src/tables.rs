//! redb's tables, each from a number to bytes that carry our own checksum.
//!
//! Values are only ever fetched by key, never by iteration, so a lost one is noticed and a damaged tree cannot loop.

use redb::{ReadTransaction, ReadableTable, TableDefinition, WriteTransaction};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Part;
use crate::error::Fault;

type Bytes = &'static [u8];

/// The format and the manifest are kept twice, so that one bad page loses nothing and a stale one is noticed.
pub(crate) const MANIFESTS: [&str; 2] = ["whilom", "whilom copy"];
pub(crate) const FORMAT_KEY: u64 = 0;
pub(crate) const MANIFEST_KEY: u64 = 1;

/// What a value takes beside its content: its key and its checksum.
pub(crate) const VALUE_OVERHEAD: u64 = 16;

/// The table of a part's segment records.
pub(crate) fn index_name(part: Part) -> &'static str {
    match part {
        Part::Ledger => "ledger index",
        Part::Chronicle => "chronicle index",
    }
}

pub(crate) fn segment_key(stream: usize, number: u64) -> u64 {
    (stream as u64) << 40 | number
}

pub(crate) struct Table<T> {
    name: &'static str,
    inner: T,
}

pub(crate) type ReadTable = Table<redb::ReadOnlyTable<u64, Bytes>>;
pub(crate) type WriteTable<'t> = Table<redb::Table<'t, u64, Bytes>>;

impl<T> Table<T> {
    /// Covers the table and the key too, so that a value in the wrong place fails.
    fn checksum(&self, key: u64, content: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(content, xxh3_64_with_seed(self.name.as_bytes(), key)).to_le_bytes()
    }
}

impl<T: ReadableTable<u64, Bytes>> Table<T> {
    /// Gives `read` the checked content of a value that must exist.
    pub fn get<R>(&self, key: u64, read: impl FnOnce(&[u8]) -> Result<R, Fault>) -> Result<R, Fault> {
        let value = self.inner.get(key)?.ok_or(Fault::Damaged("a stored value is missing"))?;
        match value.value().split_last_chunk() {
            Some((content, checksum)) if *checksum == self.checksum(key, content) => read(content),
            _ => Err(Fault::Damaged("a stored value does not match its checksum")),
        }
    }
}

impl ReadTable {
    pub fn read(transaction: &ReadTransaction, name: &'static str) -> Result<Self, Fault> {
        Self::find(transaction, name)?.ok_or(Fault::Damaged("a table is missing"))
    }

    pub fn find(transaction: &ReadTransaction, name: &'static str) -> Result<Option<Self>, Fault> {
        match transaction.open_table(TableDefinition::new(name)) {
            Err(redb::TableError::TableDoesNotExist(_)) => Ok(None),
            inner => Ok(Some(Table { name, inner: inner? })),
        }
    }
}

impl<'t> WriteTable<'t> {
    pub fn write(transaction: &'t WriteTransaction, name: &'static str) -> Result<Self, Fault> {
        Ok(Table { name, inner: transaction.open_table(TableDefinition::new(name))? })
    }

    pub fn put(&mut self, key: u64, content: &[u8]) -> Result<(), Fault> {
        let value = [content, &self.checksum(key, content)].concat();
        self.inner.insert(key, value.as_slice())?;
        Ok(())
    }

    pub fn remove(&mut self, key: u64) -> Result<(), Fault> {
        self.inner.remove(key)?;
        Ok(())
    }
}
