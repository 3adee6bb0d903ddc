//! Tables as Parquet, with a row group for each batch.

use std::io;
use std::sync::Arc;

use hashbrown::HashMap;
use jiff::civil::{DateTime, date};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::errors::{ParquetError, Result as Written};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{Type, TypePtr};
use whilom_query::value::word::{GAP, to_float, to_int};
use whilom_query::value::{ESCHATON, NONE, Vocabulary, Word};

use super::history::Records;
use super::sheet::{Field, Shape, Sheet};
use super::{Out, Stop};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

impl From<ParquetError> for Stop {
    fn from(error: ParquetError) -> Stop {
        Stop::Io(match error {
            ParquetError::External(cause) => io::Error::other(cause),
            other => io::Error::other(other),
        })
    }
}

pub(super) fn write(out: &mut Out, records: Records, sheet: &Sheet) -> Result<u64, Stop> {
    let fields = sheet.fields.iter().map(column_type).collect::<Written<_>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
    let count = records.each(sheet.ty, sheet.part, &mut |rows| {
        let mut group = file.next_row_group()?;
        for field in &sheet.fields {
            let mut column = group.next_column()?.expect("the schema has a column for each field");
            write_column(&mut column, field, rows.column(field.from), &records.0.program.vocabulary)?;
            column.close()?;
        }
        Ok(group.close().map(drop)?)
    })?;
    file.close()?;
    Ok(count)
}

fn column_type(field: &Field) -> Written<TypePtr> {
    let (physical, logical) = match field.shape {
        Shape::Int => (Physical::INT64, None),
        Shape::Float => (Physical::DOUBLE, None),
        Shape::Bool => (Physical::BOOLEAN, None),
        Shape::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Shape::Date => (Physical::INT32, Some(LogicalType::Date)),
        Shape::Moment => (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
    };
    let column = Type::primitive_type_builder(&field.name, physical).with_logical_type(logical);
    column.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
}

fn write_column(
    to: &mut SerializedColumnWriter,
    field: &Field,
    words: &[Word],
    vocabulary: &Vocabulary,
) -> Written<()> {
    let since_1970 = |word| Some(field.moment(word, vocabulary)?.duration_since(EPOCH));
    let mut texts = HashMap::new();
    match field.shape {
        // The language has no int of that value, so it can be read back as `eschaton`.
        Shape::Int => put::<Int64Type>(to, words, |word| Some(if word == ESCHATON { GAP } else { to_int(word) })),
        Shape::Float => put::<DoubleType>(to, words, |word| Some(to_float(word))),
        Shape::Bool => put::<BoolType>(to, words, |word| Some(word != 0)),
        Shape::Text => put::<ByteArrayType>(to, words, |word| {
            let text = || ByteArray::from(vocabulary.show(field.ty, word).into_bytes());
            Some(texts.entry(word).or_insert_with(text).clone())
        }),
        Shape::Date => put::<Int32Type>(to, words, |word| (since_1970(word)?.as_hours() / 24).try_into().ok()),
        Shape::Moment => put::<Int64Type>(to, words, |word| since_1970(word)?.as_micros().try_into().ok()),
    }
}

fn put<T: DataType>(
    to: &mut SerializedColumnWriter,
    words: &[Word],
    mut value: impl FnMut(Word) -> Option<T::T>,
) -> Written<()> {
    let (mut values, mut present) = (Vec::with_capacity(words.len()), Vec::with_capacity(words.len()));
    for &word in words {
        let value = if word == NONE { None } else { value(word) };
        present.push(i16::from(value.is_some()));
        values.extend(value);
    }
    to.typed::<T>().write_batch(&values, Some(&present), None).map(drop)
}
