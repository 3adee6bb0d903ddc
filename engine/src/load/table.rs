//! Splits a table's text into records and cells. The `csv` crate cannot say whether spaces were quoted, nor split at
//! runs of spaces, and the cutting of blocks has to agree with this parser on every quote.

use super::record::{Flaw, Form, Record, Records};

/// What stands between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    /// An ASCII character.
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// Each line is one cell.
    None,
}

impl Separator {
    #[inline]
    fn splits_at(self, byte: u8) -> bool {
        match self {
            Self::Byte(own) => byte == own,
            Self::Spaces => is_blank(byte),
            Self::None => false,
        }
    }

    /// Whether a byte may stand around a cell without being part of it.
    #[inline]
    fn pads(self, byte: u8) -> bool {
        is_blank(byte) && self != Self::Byte(byte)
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

#[inline]
fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Where the next line starts, given the first byte of a line end.
#[inline]
pub(super) fn after_line_end(bytes: &[u8], at: usize) -> usize {
    at + if bytes[at..].starts_with(b"\r\n") { 2 } else { 1 }
}

pub(super) fn count_line_ends(bytes: &[u8]) -> u64 {
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| after_line_end(bytes, at) == at + 1).count() as u64
}

/// The quote that closes the one at `open`, and whether there are doubled quotes between them.
#[inline]
fn closing_quote(bytes: &[u8], open: usize) -> Option<(usize, bool)> {
    let mut from = open + 1;
    loop {
        let quote = from + memchr::memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some((quote, from > open + 1));
        }
        from = quote + 2;
    }
}

/// The last line end outside quotes, in bytes that start at a record. It looks only at the quotes.
pub(super) fn last_record_end(bytes: &[u8], separator: Separator) -> Option<usize> {
    let line_end = |from: usize, to: usize| memchr::memrchr2(b'\n', b'\r', &bytes[from..to]).map(|at| from + at);
    let (mut last, mut from) = (None, 0);
    while let Some(quote) = memchr::memchr(b'"', &bytes[from..]).map(|at| from + at) {
        last = line_end(from, quote).or(last);
        let before = bytes[..quote].iter().rfind(|&&byte| separator.splits_at(byte) || !is_blank(byte));
        from = quote + 1;
        if before.is_none_or(|&byte| separator.splits_at(byte) || is_line_end(byte)) {
            let Some((close, _)) = closing_quote(bytes, quote) else { return last };
            from = close + 1;
        }
    }
    line_end(from, bytes.len()).or(last)
}

pub(super) struct Table<'a> {
    text: &'a str,
    separator: Separator,
    /// For each byte, whether it ends a cell.
    stops: [bool; 256],
    /// Whether `""` is an empty text, and not an empty cell.
    keeps_empty: bool,
    at: usize,
    lines: u64,
}

impl<'a> Table<'a> {
    pub fn new(text: &'a str, separator: Separator) -> Self {
        let stops = std::array::from_fn(|byte| separator.splits_at(byte as u8) || is_line_end(byte as u8));
        Self { text, separator, stops, keeps_empty: false, at: 0, lines: 0 }
    }

    pub fn keeping_empty(self, keeps_empty: bool) -> Self {
        Self { keeps_empty, ..self }
    }

    /// How many bytes have been read.
    pub fn offset(&self) -> usize {
        self.at
    }

    #[inline]
    fn read_record(&mut self, record: &mut Record<'a>) {
        let bytes = self.text.as_bytes();
        loop {
            while bytes.get(self.at).is_some_and(|&byte| self.separator.pads(byte)) {
                self.at += 1;
            }
            if bytes.get(self.at) == Some(&b'"') {
                self.read_quoted(record);
            } else {
                record.push(self.read_plain(self.at));
            }
            match bytes.get(self.at) {
                None => return,
                Some(&byte) if is_line_end(byte) => break,
                Some(_) => self.at += 1,
            }
        }
        self.at = after_line_end(bytes, self.at);
        self.lines += 1;
    }

    /// Goes on to the end of the cell, and gives its text from `start` without the spaces at its end.
    #[inline]
    fn read_plain(&mut self, start: usize) -> &'a str {
        let bytes = self.text.as_bytes();
        let rest = &bytes[self.at..];
        self.at += rest.iter().position(|&byte| self.stops[usize::from(byte)]).unwrap_or(rest.len());
        let mut end = self.at;
        while end > start && is_blank(bytes[end - 1]) {
            end -= 1;
        }
        &self.text[start..end]
    }

    fn read_quoted(&mut self, record: &mut Record<'a>) {
        let open = self.at;
        let Some((close, has_doubled)) = closing_quote(self.text.as_bytes(), open) else {
            record.flaw = Some(Flaw::OpenQuote);
            self.at = self.text.len();
            return;
        };
        let inside = &self.text[open + 1..close];
        let lines = count_line_ends(inside.as_bytes());
        self.lines += lines;
        self.at = close + 1;
        let whole = self.read_plain(open);
        if whole.len() > inside.len() + 2 {
            // Text follows the closing quote, as in `"Big" Jim`, so the quotes are part of the cell.
            record.push(whole);
            if inside.ends_with('\\') {
                record.flaw = Some(Flaw::EscapedQuote);
            } else if lines > 0 {
                record.flaw = Some(Flaw::StrayQuote);
            }
            return;
        }
        record.push(inside);
        if !inside.is_empty() || self.keeps_empty {
            record.set(record.width() - 1, inside, Form::Text);
        }
        if has_doubled {
            record.set_unescaped(record.width() - 1, |text| {
                inside.split_inclusive("\"\"").for_each(|part| text.push_str(part.strip_suffix('"').unwrap_or(part)));
            });
        }
    }
}

impl<'a> Records<'a> for Table<'a> {
    #[inline]
    fn next(&mut self, record: &mut Record<'a>) -> bool {
        while self.at < self.text.len() {
            record.reset(self.lines, 0);
            self.read_record(record);
            if record.texts().any(|text| !text.is_empty()) || record.flaw.is_some() {
                return true;
            }
        }
        false
    }

    fn lines(&self) -> u64 {
        self.lines
    }
}
