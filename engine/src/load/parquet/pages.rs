//! A file's bytes and pages, with the sizes that it claims checked before anything is allocated for them.

use std::io::{self, BufReader, Read, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use crate::load::input::{Seekable, unreadable};
use crate::load::problem::Problem;

/// A file that several threads read, each at a place of its own.
pub(super) struct Shared {
    bytes: Arc<Mutex<Box<dyn Seekable>>>,
    len: u64,
}

impl Shared {
    pub fn new(mut bytes: Box<dyn Seekable>) -> std::result::Result<Self, Problem> {
        let len = bytes.seek(SeekFrom::End(0)).map_err(unreadable)?;
        Ok(Self { bytes: Arc::new(Mutex::new(bytes)), len })
    }

    fn at(&self, offset: u64) -> Place {
        Place { bytes: self.bytes.clone(), offset }
    }
}

pub(super) struct Place {
    bytes: Arc<Mutex<Box<dyn Seekable>>>,
    offset: u64,
}

impl Read for Place {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.lock();
        bytes.seek(SeekFrom::Start(self.offset))?;
        bytes.read(into).inspect(|&count| self.offset += count as u64)
    }
}

impl Length for Shared {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Place>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.len {
            return Err(ParquetError::EOF("a part of it lies past its end".into()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The pages of one column in one row group.
pub(super) struct Pages(SerializedPageReader<Shared>);

impl Pages {
    pub fn new(file: &Arc<Shared>, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self> {
        match chunk.compression() {
            Compression::LZO => Err(ParquetError::NYI("LZO".into())),
            _ => SerializedPageReader::new(file.clone(), chunk, rows, None).map(Self),
        }
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            // Room for all of a dictionary's values is taken before any is read.
            Some(Page::DictionaryPage { buf, num_values, .. }) if num_values as usize > buf.len().max(2) => {
                Err(ParquetError::General("a dictionary claims more values than it has bytes".into()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }

    fn at_record_boundary(&mut self) -> Result<bool> {
        self.0.at_record_boundary()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
