//! Decodes one column into a cell for each row.

use std::sync::Arc;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;

use super::Pick;
use super::pages::{Pages, Shared};
use super::value::Meaning;
use crate::load::record::Form;

/// The cells of some rows.
#[derive(Default)]
pub(in crate::load) struct Cells {
    text: String,
    /// Where each ends in the text.
    ends: Vec<(usize, Form)>,
}

impl Cells {
    /// A column that the file lacks has no cells, which read as missing.
    #[inline]
    pub fn get(&self, row: usize) -> (&str, Form) {
        let Some(&(end, form)) = self.ends.get(row) else { return ("", Form::Missing) };
        (&self.text[row.checked_sub(1).map_or(0, |before| self.ends[before].0)..end], form)
    }
}

/// A place in one column of one row group.
pub(super) struct Cursor {
    reader: ColumnReader,
    meaning: Meaning,
    choice: Choice,
}

/// Which of a row's values is wanted.
struct Choice {
    /// The definition level of one that is not null.
    present: i16,
    positions: Vec<usize>,
}

impl Cursor {
    pub fn new(file: &Arc<Shared>, group: &RowGroupMetaData, pick: &Pick) -> Result<Self> {
        let chunk = group.column(pick.column);
        let (pages, column) = (Pages::new(file, chunk, group.num_rows() as usize)?, chunk.column_descr_ptr());
        let choice = Choice { present: column.max_def_level(), positions: pick.positions.clone() };
        Ok(Self { meaning: Meaning::of(&column), reader: get_column_reader(column, Box::new(pages)), choice })
    }

    pub fn read(&mut self, rows: usize) -> Result<Cells> {
        let Self { reader, meaning, choice } = self;
        match reader {
            ColumnReader::BoolColumnReader(it) => choice.read(it, rows, Meaning::literal),
            ColumnReader::Int32ColumnReader(it) => choice.read(it, rows, |&int, out| meaning.int32(int, out)),
            ColumnReader::Int64ColumnReader(it) => choice.read(it, rows, |&int, out| meaning.int64(int, out)),
            ColumnReader::Int96ColumnReader(it) => choice.read(it, rows, Meaning::int96),
            ColumnReader::FloatColumnReader(it) => choice.read(it, rows, |&float, out| Meaning::float(float, out)),
            ColumnReader::DoubleColumnReader(it) => choice.read(it, rows, |&float, out| Meaning::float(float, out)),
            ColumnReader::ByteArrayColumnReader(it) => choice.read(it, rows, |it, out| meaning.bytes(it.data(), out)),
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                choice.read(it, rows, |it, out| meaning.bytes(it.data(), out))
            }
        }
    }
}

impl Choice {
    fn read<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        write: impl Fn(&T::T, &mut String) -> Form,
    ) -> Result<Cells> {
        let (mut values, mut definitions, mut repetitions) = (vec![], vec![], vec![]);
        let (_, _, levels) = reader.read_records(rows, Some(&mut definitions), Some(&mut repetitions), &mut values)?;
        let (mut cells, mut values, mut place) = (Cells::default(), values.iter(), vec![0; self.positions.len()]);
        for level in 0..levels {
            // 0 begins a row, and `n` the next item of the list at that depth.
            let depth = repetitions.get(level).map_or(0, |&depth| depth as usize);
            match depth.checked_sub(1) {
                None => cells.ends.push((cells.text.len(), Form::Missing)),
                Some(list) => place[list] += 1,
            }
            place[depth..].fill(0);
            let value = if definitions.get(level).is_none_or(|&it| it == self.present) { values.next() } else { None };
            if let (Some(value), Some(cell), true) = (value, cells.ends.last_mut(), place.iter().eq(&self.positions)) {
                let form = write(value, &mut cells.text);
                *cell = (cells.text.len(), form);
            }
        }
        if cells.ends.len() != rows {
            return Err(ParquetError::General("a column does not have a value for each row".into()));
        }
        Ok(cells)
    }
}
