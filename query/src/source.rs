//! The texts that a program is made of, and places in them.

use std::ops::Range;
use std::sync::Arc;

/// A stretch of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The index of the source.
    pub file: u32,
    /// The first byte.
    pub start: u32,
    /// The byte after the last.
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.end), ..self }
    }

    /// The bytes, for slicing the source's text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A file, a shell statement or a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// What errors call it. Includes and loads are found relative to it.
    pub name: Arc<str>,
    /// Its text.
    pub text: Arc<str>,
}

/// Every source that spans can point into. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub struct Sources(pub Vec<Source>);

impl Sources {
    /// The source that a span is in.
    pub fn of(&self, span: Span) -> &Source {
        &self.0[span.file as usize]
    }

    /// The text that a span covers.
    pub fn text(&self, span: Span) -> &str {
        &self.of(span).text[span.range()]
    }

    /// The line on which a span starts, from 1.
    pub fn line(&self, span: Span) -> usize {
        1 + self.of(span).text.as_bytes()[..span.start as usize].iter().filter(|&&byte| byte == b'\n').count()
    }

    /// `file:line`.
    pub fn place(&self, span: Span) -> String {
        format!("{}:{}", self.of(span).name, self.line(span))
    }
}
