//! Values as C has them.

use std::collections::HashMap;
use std::ffi::c_char;
use std::ptr::null;

use whilom::{Phrase, Value};

use crate::border::{Result, items, refusal, string, utf8};

/// Which fields of a value count: one of the constants from `WHILOM_NONE` to `WHILOM_ESCHATON`.
pub type WhilomKind = i32;

/// `none`. A value of all zeros is this.
pub const WHILOM_NONE: WhilomKind = 0;
/// An int, tick or duration, in `integer`.
pub const WHILOM_INT: WhilomKind = 1;
/// A float, in `real`.
pub const WHILOM_FLOAT: WhilomKind = 2;
/// 0 or 1, in `integer`.
pub const WHILOM_BOOL: WhilomKind = 3;
/// A text, in `text` and `length`.
pub const WHILOM_TEXT: WhilomKind = 4;
/// A variant's name, in `text` and `length`.
pub const WHILOM_VARIANT: WhilomKind = 5;
/// `eschaton`. Whilom gives it with the greatest `integer`.
pub const WHILOM_ESCHATON: WhilomKind = 6;

/// A value of the language.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WhilomValue {
    kind: WhilomKind,
    integer: i64,
    real: f64,
    /// Those that Whilom gives also have a zero after their last byte.
    text: *const c_char,
    /// In bytes.
    length: usize,
    /// Null, or the existent's type if the int or text is the id of a reference.
    of: *const c_char,
}

/// The value of a `$name` in a query or input.
#[repr(C)]
pub struct WhilomParameter {
    name: *const c_char,
    value: WhilomValue,
}

pub(crate) const NOTHING: WhilomValue =
    WhilomValue { kind: WHILOM_NONE, integer: 0, real: 0.0, text: null(), length: 0, of: null() };

/// An int, which also serves as a float or as the id of a reference.
#[unsafe(no_mangle)]
pub extern "C" fn whilom_int(integer: i64) -> WhilomValue {
    WhilomValue { kind: WHILOM_INT, integer, ..NOTHING }
}

/// A float.
#[unsafe(no_mangle)]
pub extern "C" fn whilom_float(real: f64) -> WhilomValue {
    WhilomValue { kind: WHILOM_FLOAT, real, ..NOTHING }
}

/// A bool.
#[unsafe(no_mangle)]
pub extern "C" fn whilom_bool(truth: bool) -> WhilomValue {
    WhilomValue { kind: WHILOM_BOOL, integer: truth.into(), ..NOTHING }
}

/// A text that points into `text`, or `none` for null. It also serves as a variant or as the id of a reference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn whilom_text(text: *const c_char) -> WhilomValue {
    if text.is_null() {
        return NOTHING;
    }
    // SAFETY: a string that is not null ends with a zero.
    WhilomValue { kind: WHILOM_TEXT, text, length: unsafe { std::ffi::CStr::from_ptr(text) }.count_bytes(), ..NOTHING }
}

impl WhilomValue {
    pub(crate) unsafe fn read(&self) -> Result<Value> {
        let text = || utf8(unsafe { items(self.text.cast(), self.length, "text") }?, "text");
        let value = match self.kind {
            WHILOM_NONE => return Ok(Value::None),
            WHILOM_INT => self.integer.into(),
            WHILOM_FLOAT => self.real.into(),
            WHILOM_BOOL => (self.integer != 0).into(),
            WHILOM_TEXT => text()?.into(),
            WHILOM_VARIANT => Value::Variant(text()?.into()),
            WHILOM_ESCHATON => Value::Eschaton,
            other => return Err(refusal(format!("{other} is not a kind of value"))),
        };
        Ok(if self.of.is_null() { value } else { Value::reference(unsafe { string(self.of, "of") }?, value) })
    }
}

pub(crate) unsafe fn phrase(text: *const c_char, parameters: *const WhilomParameter, count: usize) -> Result<Phrase> {
    unsafe {
        let with = |phrase: Phrase, it: &WhilomParameter| Ok(phrase.with(string(it.name, "name")?, it.value.read()?));
        items(parameters, count, "parameters")?.iter().try_fold(Phrase::new(string(text, "text")?), with)
    }
}

/// Owns the strings that some values point to, each once and with a zero after it.
#[derive(Default)]
pub(crate) struct Strings(HashMap<Box<str>, Vec<u8>>);

impl Strings {
    pub fn keep(&mut self, text: &str) -> *const c_char {
        match self.0.get(text) {
            Some(kept) => kept.as_ptr().cast(),
            None => self.0.entry(text.into()).or_insert([text.as_bytes(), &[0]].concat()).as_ptr().cast(),
        }
    }

    pub fn value(&mut self, value: &Value) -> WhilomValue {
        let mut textual = |kind, text: &str| WhilomValue { kind, text: self.keep(text), length: text.len(), ..NOTHING };
        match value {
            Value::Int(int) => whilom_int(*int),
            Value::Float(float) => whilom_float(*float),
            Value::Bool(bool) => whilom_bool(*bool),
            Value::Text(text) => textual(WHILOM_TEXT, text),
            Value::Variant(name) => textual(WHILOM_VARIANT, name),
            Value::Eschaton => WhilomValue { kind: WHILOM_ESCHATON, integer: i64::MAX, ..NOTHING },
            Value::Ref { of, id } => WhilomValue { of: self.keep(of), ..self.value(id) },
            _ => NOTHING,
        }
    }
}
