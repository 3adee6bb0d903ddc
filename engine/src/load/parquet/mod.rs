//! Reads Parquet. Only the wanted columns are decoded (`column`), into the cells that a table would have had (`value`),
//! so that one set of rules says what a cell means in every format.

mod column;
mod pages;
mod value;

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{ConvertedType, Repetition};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::Type;
use rayon::prelude::*;
use whilom_query::program::FileColumn;

pub(super) use self::column::Cells;
use self::column::Cursor;
use self::pages::Shared;
use super::input::Input;
use super::layout::{Layout, Slot};
use super::names::likeness;
use super::plan::Plan;
use super::problem::Problem;
use super::record::{Record, Records};

const MAGIC: &[u8] = b"PAR1";
/// A file may claim this many rows for each of its bytes, beyond [`FREE_ROWS`]. Only constant columns pack so well.
const MAX_ROWS_PER_BYTE: u64 = 1000;
const FREE_ROWS: u64 = 16 << 20;
/// A step of a path that stands for a position in a list.
const POSITION: &str = "[]";

pub(super) struct Parquet {
    file: Arc<Shared>,
    metadata: ParquetMetaData,
    /// For each column, the steps to it from a row.
    paths: Vec<Vec<String>>,
}

/// One column, with a position for each list that it is in.
#[derive(Clone)]
struct Pick {
    column: usize,
    positions: Vec<usize>,
}

impl Parquet {
    /// Nothing if the input is not Parquet.
    pub fn open(input: &Input) -> Result<Option<Self>, Problem> {
        let file = Shared::new(input.bytes()?)?;
        let has = |at: u64, magic: &[u8]| file.get_bytes(at, magic.len()).is_ok_and(|bytes| bytes == magic);
        let is_whole = file.len() >= 12 && has(file.len() - 4, MAGIC);
        if has(0, b"PARE") && has(file.len().saturating_sub(4), b"PARE") {
            return Err(Problem::new("it is an encrypted Parquet file").help("save it without encryption"));
        }
        if !(has(0, MAGIC) && is_whole || has(0, b"PAR1\x15")) {
            return Ok(None);
        }
        if !is_whole {
            return Err(Problem::new("it is a Parquet file that is cut short, or still being written"));
        }
        let metadata = guarded(|| ParquetMetaDataReader::new().parse_and_finish(&file))?;
        let rows =
            metadata.row_groups().iter().try_fold(0u64, |rows, it| rows.checked_add(it.num_rows().try_into().ok()?));
        let rows = rows.filter(|&rows| i64::try_from(rows) == Ok(metadata.file_metadata().num_rows()));
        let rows = rows.ok_or_else(|| damaged("its counts of rows disagree"))?;
        if rows > FREE_ROWS + MAX_ROWS_PER_BYTE * file.len() {
            return Err(Problem::new(format!("it claims {rows} rows, over {MAX_ROWS_PER_BYTE} for each of its bytes")));
        }
        let (mut paths, schema) = (vec![], metadata.file_metadata().schema_descr());
        schema
            .root_schema()
            .get_fields()
            .iter()
            .for_each(|field| add_paths(field, vec![field.name().into()], &mut paths));
        if paths.len() != schema.num_columns() {
            return Err(damaged("its schema does not match its columns"));
        }
        Ok(Some(Self { file: Arc::new(file), metadata, paths }))
    }

    /// Each column's name, with `0` for a position in a list.
    pub fn names(&self) -> Vec<String> {
        self.paths.iter().map(|path| path.join(".").replace(POSITION, "0")).collect()
    }

    /// Finds the columns that a plan reads.
    pub fn select(&self, plan: &Plan) -> Result<(Layout, Columns<'_>), Problem> {
        let first = |(column, path): (usize, &Vec<String>)| Pick {
            column,
            positions: path.iter().filter(|&step| step == POSITION).map(|_| 0).collect(),
        };
        let (mut names, mut picks) = (self.names(), self.paths.iter().enumerate().map(first).collect::<Vec<_>>());
        for name in plan.names() {
            if let Some(pick) = self.later_item(name).filter(|_| !names.iter().any(|known| known == name)) {
                names.push(name.into());
                picks.push(pick);
            }
        }
        self.refuse_nested(plan, &names)?;
        let (layout, slots) = Layout::of_columns(plan, names)?;
        let pick = |slot: &Slot| if let Slot::Cell(at) = slot { picks.get(*at).cloned() } else { None };
        Ok((layout, Columns { of: self, picks: slots.iter().map(pick).collect(), cursors: vec![], group: 0, left: 0 }))
    }

    /// What a path such as `roles.2.name` reads, if it names an item of a list that is not the first.
    fn later_item(&self, name: &str) -> Option<Pick> {
        let steps: Vec<&str> = name.split('.').collect();
        self.paths.iter().enumerate().filter(|(_, path)| path.len() == steps.len()).find_map(|(column, path)| {
            let mut positions = vec![];
            for (own, step) in path.iter().zip(&steps) {
                if own == POSITION { positions.push(step.parse().ok()?) } else { _ = likeness(own, step)? }
            }
            positions.iter().any(|&position| position > 0).then_some(Pick { column, positions })
        })
    }

    /// A field with a default would otherwise take it in silence.
    fn refuse_nested(&self, plan: &Plan, names: &[String]) -> Result<(), Problem> {
        for source in &plan.sources {
            let FileColumn::Named(wanted) = &source.column else { continue };
            let is_within =
                |name: &&String| name.match_indices('.').any(|(dot, _)| likeness(wanted, &name[..dot]).is_some());
            let is_column = names.iter().any(|name| likeness(wanted, name).is_some());
            if let Some(within) = names.iter().find(is_within).filter(|_| !is_column) {
                return Err(Problem::new("it is a struct or list, not one value")
                    .in_column(source.label())
                    .help(format!("reach into it with a path, such as `{}`", within.replace(".0", "[0]"))));
            }
        }
        Ok(())
    }
}

/// Adds the path of each column in a field. The levels with which Parquet wraps a list's items are no steps.
fn add_paths(field: &Type, mut path: Vec<String>, paths: &mut Vec<Vec<String>>) {
    let is_repeated =
        |ty: &Type| ty.get_basic_info().has_repetition() && ty.get_basic_info().repetition() == Repetition::REPEATED;
    path.extend(is_repeated(field).then(|| POSITION.into()));
    if field.is_primitive() {
        return paths.push(path);
    }
    let is_list = matches!(field.get_basic_info().converted_type(), ConvertedType::LIST | ConvertedType::MAP);
    for child in field.get_fields() {
        let is_item = is_repeated(field) && field.get_fields().len() == 1 && field.name() == "list";
        let name = (!is_list && !is_item).then(|| child.name().to_string());
        add_paths(child, path.iter().cloned().chain(name).collect(), paths);
    }
}

/// The columns of a plan's sources, as far as they have been read.
pub(super) struct Columns<'f> {
    of: &'f Parquet,
    picks: Vec<Option<Pick>>,
    cursors: Vec<Option<Cursor>>,
    /// The next row group, and the rows that are left of the one before it.
    group: usize,
    left: usize,
}

impl Columns<'_> {
    /// The next rows, if there are any, and how many they are.
    pub fn next(&mut self, most: usize) -> Result<Option<(Vec<Cells>, usize)>, Problem> {
        while self.left == 0 {
            let Some(group) = self.of.metadata.row_groups().get(self.group) else { return Ok(None) };
            (self.group, self.left) = (self.group + 1, group.num_rows() as usize);
            let open = |pick: &Pick| guarded(|| Cursor::new(&self.of.file, group, pick));
            let picks = self.picks.iter().filter(|_| self.left > 0);
            self.cursors = picks.map(|pick| pick.as_ref().map(open).transpose()).collect::<Result<_, _>>()?;
        }
        let count = self.left.min(most);
        self.left -= count;
        let read =
            |cursor: &mut Option<Cursor>| cursor.as_mut().map_or(Ok(Cells::default()), |it| guarded(|| it.read(count)));
        let cells: Vec<_> = self.cursors.par_iter_mut().map(read).collect();
        Ok(Some((cells.into_iter().collect::<Result<_, _>>()?, count)))
    }
}

/// Some of the rows that have been read, as records.
pub(super) struct Stretch<'a> {
    columns: &'a [Cells],
    rows: Range<usize>,
    passed: u64,
}

impl<'a> Stretch<'a> {
    pub fn new(columns: &'a [Cells], rows: Range<usize>) -> Self {
        Self { columns, rows, passed: 0 }
    }
}

impl<'a> Records<'a> for Stretch<'a> {
    #[inline]
    fn next(&mut self, record: &mut Record<'a>) -> bool {
        let Some(row) = self.rows.next() else { return false };
        record.reset(self.passed, self.columns.len());
        self.passed += 1;
        for (at, (text, form)) in self.columns.iter().map(|cells| cells.get(row)).enumerate() {
            record.set(at, text, form);
        }
        true
    }

    fn lines(&self) -> u64 {
        self.passed
    }
}

/// The decoders trust their bytes, and may panic on damaged ones.
fn guarded<T>(decode: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, Problem> {
    match whilom_storage::catch_panic(decode) {
        Some(Ok(value)) => Ok(value),
        Some(Err(ParquetError::NYI(what))) => {
            Err(Problem::new(format!("it uses a part of Parquet that is not read: {what}"))
                .help("save it with snappy, zstd, gzip, brotli or lz4"))
        }
        Some(Err(ParquetError::General(cause) | ParquetError::EOF(cause))) => Err(damaged(&cause)),
        Some(Err(error)) => Err(damaged(&error.to_string())),
        None => Err(damaged("a page does not decode")),
    }
}

fn damaged(cause: &str) -> Problem {
    let cause: String = cause.chars().take(200).collect();
    Problem::new(format!("it is a damaged Parquet file ({})", cause.escape_debug()))
}
