//! A mistake in a user's program, and how it is shown.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::source::{Sources, Span};

/// The most bytes of a statement that are quoted. Laying out a quotation takes more than linear time.
const MAX_QUOTED: usize = 2_000;

/// Whether a diagnostic stops the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// What is wrong, where, and what to write instead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// The cause, naming the types, columns or variables at fault.
    pub message: String,
    /// What is underlined.
    pub span: Span,
    /// The statement at fault, which is quoted whole. It may be in another file than `span`.
    pub statement: Option<Span>,
    /// Further facts, such as the tick and the bindings.
    pub notes: Vec<String>,
    /// What to write instead.
    pub help: Option<String>,
}

impl Diagnostic {
    /// An error with no notes yet.
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), span, statement: None, notes: vec![], help: None }
    }

    /// A warning with no notes yet.
    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    /// Quotes the statement at fault.
    pub fn in_statement(mut self, statement: Span) -> Self {
        self.statement = Some(statement);
        self
    }

    /// Adds a fact.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says what to write instead.
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// The report as rustc would lay it out.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let snippet = |span: Span| Snippet::source(&*sources.of(span).text).path(&*sources.of(span).name);
        let shown = |span: Span| {
            let kept = sources.text(span).floor_char_boundary(MAX_QUOTED);
            span.start as usize..span.start as usize + kept
        };
        let mut main = snippet(self.span).annotation(AnnotationKind::Primary.span(shown(self.span)));
        let mut elsewhere = None;
        if let Some(statement) = self.statement {
            let quote = AnnotationKind::Visible.span(shown(statement));
            if statement.file == self.span.file {
                main = main.annotation(quote);
            } else {
                elsewhere = Some(snippet(statement).annotation(quote));
            }
        }
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let report = level
            .primary_title(&self.message)
            .element(main)
            .elements(elsewhere)
            .elements(self.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(200).render(&[report])
    }
}
