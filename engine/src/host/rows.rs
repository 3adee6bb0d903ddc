//! Reads a row into a host's own type, through serde.

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, Error as _, IntoDeserializer, Visitor};
use serde::{Serialize, Serializer, forward_to_deserialize_any};

use super::values::WHOLE;
use crate::Value;

/// A struct or map takes its columns by name, a tuple or sequence by position, and anything else its only column.
#[derive(Clone, Copy)]
pub(crate) struct Row<'r> {
    /// One for each value, or none at all.
    pub names: &'r [String],
    pub values: &'r [Value],
}

impl<'r> Row<'r> {
    /// The row as a `T`, or why it is not one.
    pub fn read<T: DeserializeOwned>(self) -> Result<T, String> {
        T::deserialize(self).map_err(|cause| format!("does not fit `{}`: {cause}", std::any::type_name::<T>()))
    }

    fn cells(self) -> impl Iterator<Item = Cell<'r>> {
        self.values.iter().enumerate().map(move |(at, value)| Cell { name: self.names.get(at), value })
    }

    fn only(self) -> Result<Cell<'r>, Error> {
        self.refuse_other_width(1)?;
        Ok(Cell { name: self.names.first(), value: &self.values[0] })
    }

    fn refuse_other_width(self, wanted: usize) -> Result<(), Error> {
        match self.values.len() {
            width if width == wanted => Ok(()),
            width => Err(Error::custom(format!("the number of values is {width}, and not {wanted}"))),
        }
    }
}

/// An object with the columns in their order.
impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.names.iter().zip(self.values))
    }
}

macro_rules! of_only_cell {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.only()?.$method(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Row<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.names.len() < self.values.len() {
            return self.deserialize_seq(visitor);
        }
        MapDeserializer::new(self.names.iter().map(String::as_str).zip(self.cells())).deserialize_any(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        SeqDeserializer::new(self.cells()).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, width: usize, visitor: V) -> Result<V::Value, Error> {
        self.refuse_other_width(width)?;
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, width: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_tuple(width, visitor)
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        if name == WHOLE {
            self.only()?.deserialize_newtype_struct(name, visitor)
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.only()?.deserialize_enum(name, variants, visitor)
    }

    of_only_cell! {
        deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 deserialize_u8
        deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 deserialize_f32 deserialize_f64 deserialize_char
        deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf deserialize_option
    }

    forward_to_deserialize_any! { unit_struct map struct identifier ignored_any }
}

#[derive(Clone, Copy)]
struct Cell<'r> {
    name: Option<&'r String>,
    value: &'r Value,
}

impl Cell<'_> {
    fn blame(self, cause: Error) -> Error {
        match self.name {
            Some(name) => Error::custom(format!("in `{name}`, {cause}")),
            None => cause,
        }
    }
}

impl<'de> IntoDeserializer<'de, Error> for Cell<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Where a number is wanted, `eschaton` is the greatest of its type.
macro_rules! of_number {
    ($($method:ident $visit:ident $greatest:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            if *self.value == Value::Eschaton { visitor.$visit($greatest) } else { self.deserialize_any(visitor) }
        }
    )*};
}

impl<'de> Deserializer<'de> for Cell<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let read = match self.value.plain() {
            Value::Int(int) => visitor.visit_i64(*int),
            Value::Float(float) => visitor.visit_f64(*float),
            Value::Bool(bool) => visitor.visit_bool(*bool),
            Value::Text(text) | Value::Variant(text) => visitor.visit_str(text),
            Value::Eschaton => visitor.visit_str("eschaton"),
            Value::None | Value::Ref { .. } => {
                visitor.visit_unit().map_err(|_: Error| Error::custom("`none` needs an `Option`"))
            }
        };
        read.map_err(|cause| self.blame(cause))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if *self.value == Value::None { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        let (key, value) = match self.value {
            Value::Eschaton if name == WHOLE => ("eschaton", &Value::None),
            Value::Variant(variant) if name == WHOLE => ("variant", &Value::Text(variant.clone())),
            Value::Ref { of, id } if name == WHOLE => (&**of, &**id),
            _ => return visitor.visit_newtype_struct(self),
        };
        visitor.visit_map(MapDeserializer::new([(key, Cell { name: None, value })].into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        match self.value.plain() {
            Value::Variant(name) | Value::Text(name) => {
                visitor.visit_enum((**name).into_deserializer()).map_err(|cause| self.blame(cause))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    of_number! {
        deserialize_i8 visit_i8 i8::MAX;
        deserialize_i16 visit_i16 i16::MAX;
        deserialize_i32 visit_i32 i32::MAX;
        deserialize_i64 visit_i64 i64::MAX;
        deserialize_i128 visit_i128 i128::MAX;
        deserialize_u8 visit_u8 u8::MAX;
        deserialize_u16 visit_u16 u16::MAX;
        deserialize_u32 visit_u32 u32::MAX;
        deserialize_u64 visit_u64 u64::MAX;
        deserialize_u128 visit_u128 u128::MAX;
        deserialize_f32 visit_f32 f32::INFINITY;
        deserialize_f64 visit_f64 f64::INFINITY;
    }

    forward_to_deserialize_any! {
        bool char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
