//! One record of a file as cells. Its buffers serve the next record too, so reading allocates nothing for each row.

use super::problem::Problem;

/// What a cell was in its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// Empty, `null` or not there.
    Missing,
    /// A table's cell in quotes or a JSON string, which may be written in any local way.
    Text,
    /// The same in a table's cell that has no quotes.
    Bare,
    /// A JSON or Parquet number or boolean.
    Literal,
    /// A Parquet date or timestamp, in ISO 8601.
    Moment,
    /// A Parquet value that has no text, such as bytes that are not UTF-8.
    Opaque,
    /// A JSON object or list.
    Nested,
}

#[derive(Clone, Copy)]
enum Place<'a> {
    File(&'a str),
    /// In the record's own buffer, since it had escapes.
    Unescaped(usize, usize),
}

/// What keeps a record from being split into cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Flaw {
    /// It would swallow the rest of the file, so not even `lenient` passes over it.
    OpenQuote,
    StrayQuote,
    EscapedQuote,
    Json(String),
}

impl Flaw {
    pub fn problem(&self) -> Problem {
        let doubled = "a cell that holds a quote is put in quotes, with that quote doubled";
        match self {
            Self::OpenQuote => Problem::new("a quote opens here and is never closed").help(doubled),
            Self::StrayQuote => Problem::new("a quote opens here and closes inside a later line's cell").help(doubled),
            Self::EscapedQuote => Problem::new("a quote inside a cell is escaped with a backslash").help(
                "save it with such quotes doubled: `qmethod = \"double\"` in R, or a quote as the `escape` in Spark",
            ),
            Self::Json(cause) => Problem::new(cause).help("JSON Lines has one whole object on each line"),
        }
    }
}

#[derive(Default)]
pub(super) struct Record<'a> {
    cells: Vec<(Place<'a>, Form)>,
    unescaped: String,
    /// The line on which it starts, counted from 0 within its block.
    pub line: u64,
    pub flaw: Option<Flaw>,
}

/// The records of a block.
pub(super) trait Records<'a> {
    /// Fills in the next record that is not blank, if there is one.
    fn next(&mut self, record: &mut Record<'a>) -> bool;

    /// How many line ends have been passed.
    fn lines(&self) -> u64;

    /// Whether any record so far has had a key for this cell, if only with `null`.
    fn has_met(&self, _cell: usize) -> bool {
        false
    }
}

impl<'a> Record<'a> {
    /// Starts again with `width` missing cells.
    #[inline]
    pub fn reset(&mut self, line: u64, width: usize) {
        self.cells.clear();
        self.cells.resize(width, (Place::File(""), Form::Missing));
        self.unescaped.clear();
        self.line = line;
        self.flaw = None;
    }

    /// Adds a table's cell.
    #[inline]
    pub fn push(&mut self, text: &'a str) {
        self.cells.push((Place::File(text), if text.is_empty() { Form::Missing } else { Form::Bare }));
    }

    pub fn set(&mut self, at: usize, text: &'a str, form: Form) {
        self.cells[at] = (Place::File(text), form);
    }

    /// Replaces a cell with the text that `write` adds to a buffer.
    pub fn set_unescaped(&mut self, at: usize, write: impl FnOnce(&mut String)) {
        let start = self.unescaped.len();
        write(&mut self.unescaped);
        self.cells[at] = (Place::Unescaped(start, self.unescaped.len()), Form::Text);
    }

    #[inline]
    pub fn get(&self, at: usize) -> (&str, Form) {
        match self.cells.get(at) {
            Some(&(Place::File(text), form)) => (text, form),
            Some(&(Place::Unescaped(start, end), form)) => (&self.unescaped[start..end], form),
            None => ("", Form::Missing),
        }
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.cells.len()
    }

    /// The width without the empty cells at the end.
    #[inline]
    pub fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|&(_, form)| form != Form::Missing).map_or(0, |last| last + 1)
    }

    pub fn has_int(&self) -> bool {
        self.texts().any(|text| text.parse::<i64>().is_ok())
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|at| self.get(at).0)
    }
}
