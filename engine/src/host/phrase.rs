//! The text of a query or input, with the values of its parameters.

use whilom_query::program::{Program, Query, Rule};
use whilom_query::source::Sources;
use whilom_query::value::Literal;

use crate::{Error, Value};

/// A query, input or fact, with a value for each `$name` in it. A plain text converts to one that has none.
///
/// A value is never read as source text, so it needs no quoting and can come from anyone.
///
/// ```
/// use whilom::{Phrase, World};
///
/// let mut world = World::from_text("event Said(who: int, words: text);", &Default::default())?;
/// world.input(Phrase::new("Said($who, $words)").with("who", 7).with("words", "\"); end {it}"))?;
/// world.step(1)?;
/// let words: String = world.query(Phrase::new("Said($who, words)").with("who", 7))?.one()?;
/// assert_eq!(words, "\"); end {it}");
/// # Ok::<(), whilom::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Phrase {
    pub(crate) text: String,
    pub(crate) parameters: Vec<(String, Literal)>,
}

impl Phrase {
    /// A text whose parameters have no values yet.
    ///
    /// ```
    /// assert_eq!(whilom::Phrase::new("Lit(lamp)"), "Lit(lamp)".into());
    /// ```
    pub fn new(text: impl Into<String>) -> Phrase {
        Phrase { text: text.into(), parameters: vec![] }
    }

    /// Gives `$name` a value, in place of any that it had. A text also serves for the variant of that name, and an id
    /// for a reference, wherever the place needs one. Only a [`Value::Ref`] has features, as in `$who.name`.
    ///
    /// ```
    /// # let mut world = whilom::World::from_text("", &Default::default())?;
    /// let doubled = whilom::Phrase::new("x = 2 * $n");
    /// assert_eq!(world.query(doubled.with("n", 1.25))?.one::<f64>()?, 2.5);
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Phrase {
        let name = name.strip_prefix('$').unwrap_or(name);
        self.parameters.retain(|(known, _)| known != name);
        self.parameters.push((name.into(), value.into().literal()));
        self
    }

    pub(crate) fn as_query(&self, program: &Program) -> Result<Query, Error> {
        Ok(program.query_with(&self.text, self.parameters.clone())?)
    }

    pub(crate) fn as_input(&self, program: &Program) -> Result<(Sources, Rule), Error> {
        Ok(program.input_with(&self.text, self.parameters.clone())?)
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Phrase {
    fn from(text: &T) -> Phrase {
        Phrase::new(text.as_ref())
    }
}

impl From<String> for Phrase {
    fn from(text: String) -> Phrase {
        Phrase::new(text)
    }
}

impl From<&Phrase> for Phrase {
    fn from(phrase: &Phrase) -> Phrase {
        phrase.clone()
    }
}
