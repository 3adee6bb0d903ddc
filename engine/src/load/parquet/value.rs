//! Writes Parquet's values as text.

use std::fmt::{Debug, Display, Write};

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::data_type::Int96;
use parquet::schema::types::ColumnDescriptor;
use whilom_query::value::word::GAP;

use crate::load::number::EXACT_INTS;
use crate::load::record::Form;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const EPOCH_JULIAN_DAY: i128 = 2_440_588;
const NANOS_PER_DAY: i128 = 86_400_000_000_000;
/// No decimal that fits in 128 bits has more.
const MAX_SCALE: i32 = 38;

/// What a column's numbers or bytes stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    /// With its scale.
    Decimal(usize),
    Date,
    /// With the nanoseconds in its unit.
    Timestamp(i128),
    TimeOfDay(i128),
    Uuid,
    HalfFloat,
    /// With what it is.
    Opaque(&'static str),
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(it)), _) => Self::Timestamp(nanos(&it.unit)),
            (Some(LogicalType::Time(it)), _) => Self::TimeOfDay(nanos(&it.unit)),
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::HalfFloat,
            (_, Old::TIMESTAMP_MILLIS) => Self::Timestamp(1_000_000),
            (_, Old::TIMESTAMP_MICROS) => Self::Timestamp(1_000),
            (_, Old::TIME_MILLIS) => Self::TimeOfDay(1_000_000),
            (_, Old::TIME_MICROS) => Self::TimeOfDay(1_000),
            (_, Old::DATE) => Self::Date,
            (_, Old::DECIMAL) if (0..=MAX_SCALE).contains(&column.type_scale()) => {
                Self::Decimal(column.type_scale() as usize)
            }
            (_, Old::DECIMAL) => Self::Opaque("a decimal of over 38 digits"),
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::INTERVAL) => Self::Opaque("an interval"),
            _ => Self::Plain,
        }
    }

    pub fn literal<T: Display>(value: &T, out: &mut String) -> Form {
        put(value, Form::Literal, out)
    }

    /// A data frame has NaN for a missing number.
    pub fn float<T: Debug + Display + Copy + Into<f64>>(float: T, out: &mut String) -> Form {
        match float.into() {
            wide if wide.is_nan() => Form::Missing,
            // With its exponent, it cannot pass for an exact int.
            wide if wide.abs() > EXACT_INTS => put(format_args!("{float:?}"), Form::Literal, out),
            _ => put(float, Form::Literal, out),
        }
    }

    pub fn int32(self, int: i32, out: &mut String) -> Form {
        match self {
            Self::Date if int == i32::MAX => put("eschaton", Form::Text, out),
            _ => self.int64(if self == Self::Unsigned { (int as u32).into() } else { int.into() }, out),
        }
    }

    pub fn int64(self, int: i64, out: &mut String) -> Form {
        match self {
            // As an export writes it, and as DuckDB writes `infinity`.
            Self::Plain if int == GAP => put("eschaton", Form::Text, out),
            Self::Timestamp(_) if int == i64::MAX => put("eschaton", Form::Text, out),
            Self::Unsigned => put(int as u64, Form::Literal, out),
            Self::Decimal(scale) => decimal(int.into(), scale, out),
            Self::Date => moment(i128::from(int) * NANOS_PER_DAY, out),
            Self::Timestamp(unit) => moment(i128::from(int) * unit, out),
            Self::TimeOfDay(unit) => {
                let since_midnight = SignedDuration::from_nanos_i128(i128::from(int) * unit);
                put(Time::midnight().wrapping_add(since_midnight), Form::Text, out)
            }
            Self::Opaque(what) => put(what, Form::Opaque, out),
            _ => put(int, Form::Literal, out),
        }
    }

    /// The timestamp of Spark and Impala: nanoseconds of the day, and the Julian day.
    pub fn int96(int: &Int96, out: &mut String) -> Form {
        let [low, high, day] = [0, 1, 2].map(|at| i128::from(int.data()[at]));
        moment((day - EPOCH_JULIAN_DAY) * NANOS_PER_DAY + (high << 32 | low), out)
    }

    pub fn bytes(self, bytes: &[u8], out: &mut String) -> Form {
        match (self, bytes) {
            (Self::Decimal(scale), _) => match big_endian(bytes) {
                Some(digits) => decimal(digits, scale, out),
                None => put("a decimal of over 38 digits", Form::Opaque, out),
            },
            (Self::Uuid, _) => {
                for (at, byte) in bytes.iter().enumerate() {
                    put(
                        format_args!("{}{byte:02x}", if matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" }),
                        Form::Text,
                        out,
                    );
                }
                Form::Text
            }
            (Self::HalfFloat, &[low, high]) => Self::float(half(u16::from_le_bytes([low, high])), out),
            (Self::Opaque(what), _) => put(what, Form::Opaque, out),
            _ => match str::from_utf8(bytes) {
                Ok(text) => put(text, Form::Text, out),
                Err(_) => put("bytes that are not UTF-8", Form::Opaque, out),
            },
        }
    }
}

#[inline]
fn put(value: impl Display, form: Form, out: &mut String) -> Form {
    write!(out, "{value}").expect("a string takes any text");
    form
}

fn moment(nanos: i128, out: &mut String) -> Form {
    match SignedDuration::try_from_nanos_i128(nanos).and_then(|since| EPOCH.checked_add(since).ok()) {
        Some(moment) if moment.time() == Time::midnight() => put(moment.date(), Form::Moment, out),
        Some(moment) => put(moment, Form::Moment, out),
        None => put("a date outside the years -9999 to 9999", Form::Opaque, out),
    }
}

fn decimal(digits: i128, scale: usize, out: &mut String) -> Form {
    let (size, unit, sign) = (digits.unsigned_abs(), 10u128.pow(scale as u32), if digits < 0 { "-" } else { "" });
    match scale {
        0 => put(digits, Form::Literal, out),
        _ => put(format_args!("{sign}{}.{:0scale$}", size / unit, size % unit), Form::Literal, out),
    }
}

/// An int in two's complement, if it fits.
fn big_endian(bytes: &[u8]) -> Option<i128> {
    let (&first, rest) = bytes.split_first()?;
    rest.iter().try_fold(i128::from(first as i8), |int, &byte| int.checked_mul(256)?.checked_add(byte.into()))
}

fn half(bits: u16) -> f32 {
    let (exponent, fraction) = (bits >> 10 & 0x1f, f32::from(bits & 0x3ff));
    let size = match exponent {
        0 => fraction * 2.0,
        0x1f if fraction == 0.0 => f32::INFINITY,
        0x1f => f32::NAN,
        _ => (1024.0 + fraction) * (1u32 << exponent) as f32,
    } / (1u32 << 25) as f32;
    if bits >> 15 == 1 { -size } else { size }
}
