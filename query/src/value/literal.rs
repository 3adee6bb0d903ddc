//! Values that belong to no program: those that a host passes in.

use std::fmt;
use std::sync::Arc;

use super::word::{self, show_float};
use super::{Base, ESCHATON, NONE, Word};
use crate::program::Program;

/// A value that has not been checked against a program. It prints as a program would write it.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the value of that name")]
pub enum Literal {
    None,
    Eschaton,
    Int(i64),
    Float(f64),
    Bool(bool),
    Text(Arc<str>),
    Variant(Arc<str>),
    /// An existent's name, and an id.
    Ref(Arc<str>, Box<Literal>),
}

impl fmt::Display for Literal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Literal::None => out.write_str("none"),
            Literal::Eschaton => out.write_str("eschaton"),
            Literal::Int(int) => int.fmt(out),
            Literal::Float(float) if float.is_finite() => out.write_str(&show_float(*float)),
            Literal::Float(float) => float.fmt(out),
            Literal::Bool(bool) => bool.fmt(out),
            Literal::Text(text) => write!(out, "{text:?}"),
            Literal::Variant(name) => out.write_str(name),
            Literal::Ref(of, id) => write!(out, "{of} {id}"),
        }
    }
}

impl Program {
    /// The word of a value in a place of one type, if it is of that type or converts to it: an int to a float, an id to
    /// a reference, a text to the variant of that name. A text is not pinned.
    pub fn word_of(&self, value: &Literal, base: Base) -> Option<Word> {
        match (value, base) {
            (Literal::None, _) => Some(NONE),
            (Literal::Eschaton, Base::Int) => Some(ESCHATON),
            (Literal::Int(int), Base::Int | Base::Ref { text: false, .. }) => word::from_int(*int),
            (Literal::Int(int), Base::Float) => Some(word::from_float(*int as f64)),
            (Literal::Float(float), Base::Float) => float.is_finite().then(|| word::from_float(*float)),
            (Literal::Bool(bool), Base::Bool) => Some((*bool).into()),
            (Literal::Text(text), Base::Text | Base::Ref { text: true, .. }) => {
                Some(self.vocabulary.texts.intern(text))
            }
            (Literal::Text(name) | Literal::Variant(name), Base::Enum(id)) => {
                let variants = &self.vocabulary.enums[id.0 as usize].variants;
                variants.iter().position(|variant| **variant == **name).map(|at| at as Word)
            }
            (Literal::Ref(name, id), Base::Ref { of, .. }) if *self.ty(of).name == **name => {
                self.word_of(id, base).filter(|&word| word != NONE)
            }
            _ => None,
        }
    }
}
