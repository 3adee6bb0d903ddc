//! Values and tables as users get them.

use std::fmt;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::de::DeserializeOwned;
use whilom_query::program::Program;
use whilom_query::value::word::{show_float, to_float, to_int};
use whilom_query::value::{Base, ESCHATON, NONE, Ty, Word};

use crate::Error;
use crate::host::Row;

/// A value of the language. It prints as the language prints it.
#[doc = example!(
    r#"assert_eq!(world.query("Person(p, \"Bo\")")?.value(0, 0), Value::reference("Person", 2));"#,
    r#"assert_eq!(Value::from(Some(2.0)).to_string(), "2.0");"#,
)]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `none`.
    None,
    /// `eschaton`, which is later than every tick.
    Eschaton,
    /// An int, tick or duration.
    Int(i64),
    /// A finite float.
    Float(f64),
    /// `true` or `false`.
    Bool(bool),
    /// A text.
    Text(Arc<str>),
    /// An enum's variant, by name.
    Variant(Arc<str>),
    /// A reference to an existent.
    Ref {
        /// The existent's type.
        of: Arc<str>,
        /// Its id: an int or a text.
        id: Box<Value>,
    },
}

impl Value {
    pub(crate) fn of(program: &Program, ty: Ty, word: Word) -> Value {
        Value::decode(program, ty, word, &|word| program.vocabulary.texts.get(word))
    }

    fn decode(program: &Program, ty: Ty, word: Word, text: &dyn Fn(Word) -> Arc<str>) -> Value {
        match ty.base {
            _ if word == NONE => Value::None,
            Base::Text => Value::Text(text(word)),
            Base::Float => Value::Float(to_float(word)),
            Base::Bool => Value::Bool(word != 0),
            Base::Enum(id) => {
                Value::Variant(program.vocabulary.enums[id.0 as usize].variants[word as usize].as_str().into())
            }
            Base::Ref { of, text: is_text } => {
                let id = Value::decode(program, if is_text { Ty::TEXT } else { Ty::INT }, word, text);
                Value::Ref { of: program.ty(of).name.as_str().into(), id: Box::new(id) }
            }
            _ if word == ESCHATON => Value::Eschaton,
            _ => Value::Int(to_int(word)),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::None => out.write_str("none"),
            Value::Eschaton => out.write_str("eschaton"),
            Value::Int(int) => int.fmt(out),
            Value::Float(float) => out.write_str(&show_float(*float)),
            Value::Bool(bool) => bool.fmt(out),
            Value::Text(text) | Value::Variant(text) => out.write_str(text),
            Value::Ref { id, .. } => id.fmt(out),
        }
    }
}

/// A column of an [`Answer`].
#[doc = example!(
    r#"let answer = world.query("Ask(who) at t")?;"#,
    r#"assert!(answer.columns().iter().map(Column::name).eq(["who", "t"]));"#,
)]
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) ty: Ty,
    pub(crate) is_tick: bool,
    /// Its answer fills it in.
    pub(crate) type_name: String,
}

impl Column {
    pub(crate) fn new(name: impl Into<String>, ty: Ty) -> Column {
        Column { name: name.into(), ty, is_tick: false, type_name: String::new() }
    }

    /// Its variable.
    #[doc = example!(r#"assert_eq!(world.query("n = 1")?.columns()[0].name(), "n");"#)]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its type as a program writes it, such as `int`, `Tone` or `Person?`.
    #[doc = example!(r#"assert_eq!(world.query("Ask(who)")?.columns()[0].type_name(), "Person");"#)]
    pub fn type_name(&self) -> &str {
        &self.type_name
    }

    /// Whether it is known to hold ticks, which have dates in a world with a calendar.
    #[doc = example!(r#"assert!(world.query("Ask(_) at t")?.columns()[0].is_tick());"#)]
    pub fn is_tick(&self) -> bool {
        self.is_tick
    }
}

/// The rows that a query gives, in order. It does not change when the world does.
#[doc = example!(
    r#"let answer = world.query("Ask(who) at t")?;"#,
    "world.step(10)?;",
    "assert_eq!(answer.deserialize::<(u32, i64)>()?, [(1, 1), (2, 2)]);",
)]
#[derive(Clone)]
pub struct Answer {
    program: Arc<Program>,
    columns: Vec<Column>,
    rows: crate::table::Rows,
    /// Its own hold on its texts, whose words the world may reclaim.
    texts: HashMap<Word, Arc<str>>,
}

impl Answer {
    pub(crate) fn new(program: Arc<Program>, mut columns: Vec<Column>, rows: crate::table::Rows) -> Answer {
        columns.iter_mut().for_each(|column| column.type_name = program.type_name(column.ty));
        let mut texts = HashMap::new();
        for (at, _) in columns.iter().enumerate().filter(|(_, column)| column.ty.is_interned()) {
            for &word in rows.column(at).iter().filter(|&&word| word != NONE) {
                texts.entry(word).or_insert_with(|| program.vocabulary.texts.get(word));
            }
        }
        Answer { program, columns, rows, texts }
    }

    /// Its texts' words are good until the world next steps.
    pub(crate) fn into_words(self) -> crate::table::Rows {
        self.rows
    }

    /// The columns, in the order in which the query binds them.
    #[doc = example!(r#"assert_eq!(world.query("Person(p, name)")?.columns().len(), 2);"#)]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// How many rows it has.
    #[doc = example!(r#"assert_eq!(world.query("Person(p)")?.len(), 2);"#)]
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether it has no rows.
    #[doc = example!(r#"assert!(world.query("Tell(who, Cold) at _")?.is_empty());"#)]
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// One cell.
    ///
    /// # Panics
    /// If there is no such row or column.
    #[doc = example!(r#"assert_eq!(world.query("Person(p, name)")?.value(1, 1), Value::from("Bo"));"#)]
    pub fn value(&self, row: usize, column: usize) -> Value {
        Value::decode(&self.program, self.columns[column].ty, self.rows.column(column)[row], &|word| {
            self.texts[&word].clone()
        })
    }

    /// Every row in turn.
    #[doc = example!(r#"assert!(world.query("Ask(_) at t")?.rows().eq([[Value::Int(1)], [Value::Int(2)]]));"#)]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<Value>> + '_ {
        (0..self.len()).map(|row| (0..self.columns.len()).map(|column| self.value(row, column)).collect())
    }

    /// Every row as a type of the host's. A struct or map takes the columns by name, a tuple or sequence by position, and
    /// any other type the only column.
    ///
    /// A reference gives its id, a variant an enum's variant or a string, and `none` needs an `Option`. As a number,
    /// `eschaton` is the greatest of its type.
    ///
    /// ```
    /// #[derive(serde::Deserialize, Debug, PartialEq)]
    /// struct Lamp { id: u32, owner: Option<String> }
    ///
    /// let mut world = whilom::World::from_text("table Lamp(id: int, owner: text?); Lamp(7);", &Default::default())?;
    /// let lamps: Vec<Lamp> = world.query("Lamp(id, owner)")?.deserialize()?;
    /// assert_eq!(lamps, [Lamp { id: 7, owner: None }]);
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<Vec<T>, Error> {
        let names = self.names();
        let read = |(nth, values): (usize, Vec<Value>)| {
            let row = Row { names: &names, values: &values };
            row.read().map_err(|cause| Error::request(format!("row {nth} of the answer {cause}")))
        };
        (1..).zip(self.rows()).map(read).collect()
    }

    /// The only row, read in the same way. Any other number of rows is an error.
    ///
    /// ```
    /// # let mut world = whilom::World::from_text("", &Default::default())?;
    /// let (least, greatest): (i64, f64) = world.query("a = min(1, 2), b = max(1, 2.5)")?.one()?;
    /// assert_eq!((least, greatest), (1, 2.5));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn one<T: DeserializeOwned>(&self) -> Result<T, Error> {
        if self.len() != 1 {
            return Err(Error::request(format!("one row is wanted, and the answer has {}", self.len())));
        }
        Ok(self.deserialize()?.remove(0))
    }

    /// A column's distinct values, and for each row the position of its own.
    #[doc(hidden)]
    pub fn distinct(&self, column: usize) -> (Vec<Value>, Vec<u32>) {
        let (mut words, mut positions) = (crate::table::RowSet::new(1, 1), vec![]);
        words.insert(&[self.rows.column(column)], self.len(), &mut positions);
        let value = |&word| Value::decode(&self.program, self.columns[column].ty, word, &|it| self.texts[&it].clone());
        (words.rows().column(0).iter().map(value).collect(), positions)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entry(&self.columns.iter().map(Column::name).collect::<Vec<_>>()).entries(self.rows()).finish()
    }
}
