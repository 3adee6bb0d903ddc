//! Values to and from a host's own types, and serde's.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::{Serialize, Serializer};
use whilom_query::value::Literal;

use crate::Value;

/// The name by which a [`Value`] asks a row for its cell just as it is.
pub(super) const WHOLE: &str = "whilom::Value";

impl Value {
    /// A reference to the existent of a type that has an id.
    ///
    /// ```
    /// # let mut world = whilom::World::from_text(r#"existent Cat(id: int, name: text); Cat(3, "Tib");"#, &Default::default())?;
    /// let name = whilom::Phrase::new("name = $cat.name").with("cat", whilom::Value::reference("Cat", 3));
    /// assert_eq!(world.query(name)?.one::<String>()?, "Tib");
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn reference(of: &str, id: impl Into<Value>) -> Value {
        Value::Ref { of: of.into(), id: Box::new(id.into()) }
    }

    /// The id of a reference, and any other value itself.
    pub(super) fn plain(&self) -> &Value {
        let mut value = self;
        while let Value::Ref { id, .. } = value {
            value = id;
        }
        value
    }

    pub(crate) fn literal(&self) -> Literal {
        match self {
            Value::None => Literal::None,
            Value::Eschaton => Literal::Eschaton,
            Value::Int(int) => Literal::Int(*int),
            Value::Float(float) => Literal::Float(*float),
            Value::Bool(bool) => Literal::Bool(*bool),
            Value::Text(text) => Literal::Text(text.clone()),
            Value::Variant(name) => Literal::Variant(name.clone()),
            Value::Ref { of, id } => Literal::Ref(of.clone(), Box::new(id.plain().literal())),
        }
    }
}

macro_rules! converts {
    ($variant:ident: $($from:ty),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}

converts!(Int: i8, i16, i32, i64, u8, u16, u32);
converts!(Float: f32, f64);
converts!(Bool: bool);
converts!(Text: &str, String, std::sync::Arc<str>);

impl From<&String> for Value {
    fn from(text: &String) -> Value {
        text.as_str().into()
    }
}

impl From<&Value> for Value {
    fn from(value: &Value) -> Value {
        value.clone()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::None, Into::into)
    }
}

/// As the command's JSON has it: `none` is null, a reference is its id, and `eschaton` and variants are strings.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::None => out.serialize_none(),
            Value::Eschaton => out.serialize_str("eschaton"),
            Value::Int(int) => out.serialize_i64(*int),
            Value::Float(float) => out.serialize_f64(*float),
            Value::Bool(bool) => out.serialize_bool(*bool),
            Value::Text(text) | Value::Variant(text) => out.serialize_str(text),
            Value::Ref { id, .. } => id.serialize(out),
        }
    }
}

/// From null, a bool, a number or a string, or from `{"Person": 3}`, `{"variant": "Warm"}` or `{"eschaton": null}`.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
        from.deserialize_newtype_struct(WHOLE, AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(r#"null, a bool, a number, a string, or a reference such as {"Person": 3}"#)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_some<D: Deserializer<'de>>(self, inner: D) -> Result<Value, D::Error> {
        inner.deserialize_any(self)
    }

    fn visit_bool<E>(self, bool: bool) -> Result<Value, E> {
        Ok(bool.into())
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(int.into())
    }

    fn visit_u64<E: de::Error>(self, int: u64) -> Result<Value, E> {
        i64::try_from(int).map(Value::Int).map_err(|_| E::custom(format!("{int} does not fit in an int")))
    }

    fn visit_f64<E>(self, float: f64) -> Result<Value, E> {
        Ok(float.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let entry = map.next_entry::<String, Value>()?;
        let is_alone = entry.is_none() || map.next_key::<IgnoredAny>()?.is_none();
        match entry.as_ref().filter(|_| is_alone).map(|(key, value)| (key.as_str(), value)) {
            Some(("eschaton", Value::None)) => Ok(Value::Eschaton),
            Some(("variant", Value::Text(name))) => Ok(Value::Variant(name.clone())),
            Some((of, id @ (Value::Int(_) | Value::Text(_)))) if of.starts_with(char::is_uppercase) => {
                Ok(Value::reference(of, id))
            }
            _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
        }
    }
}
