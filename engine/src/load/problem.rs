//! Why a file cannot be loaded.

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::Program;
use whilom_query::source::Span;

/// The most characters of a file's text that a message quotes.
const QUOTED_CHARS: usize = 60;

/// A cause, with its place in the file and its remedy where they are known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Problem {
    pub cause: String,
    pub file: Option<String>,
    pub line: Option<u64>,
    /// Whether `line` counts rows, in a file that has no lines.
    pub by_row: bool,
    pub column: Option<String>,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), file: None, line: None, by_row: false, column: None, help: None }
    }

    pub fn in_file(self, file: &str) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    pub fn on_line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    pub fn in_column(self, column: impl Into<String>) -> Self {
        Self { column: Some(column.into()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// The place and the cause, on one line.
    pub fn message(&self) -> String {
        let line = self.line.map(|line| format!("{} {line}", if self.by_row { "row" } else { "line" }));
        let column = self.column.as_ref().map(|column| format!("column {column}"));
        let place: Vec<String> = [self.file.clone(), line, column].into_iter().flatten().collect();
        if place.is_empty() { self.cause.clone() } else { format!("{}: {}", place.join(", "), self.cause) }
    }

    /// The whole error, which quotes the `load` statement if there is one.
    pub fn render(&self, program: &Program, statement: Option<Span>) -> String {
        let Some(span) = statement else {
            let help = self.help.as_ref().map_or(String::new(), |help| format!("\n  = help: {help}"));
            return format!("error: {}{help}", self.message());
        };
        let diagnostic = Diagnostic { help: self.help.clone(), ..Diagnostic::error(span, self.message()) };
        diagnostic.in_statement(span).render(&program.sources, false)
    }
}

/// A file's text for a message: quoted, short, and with its control characters escaped.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}
