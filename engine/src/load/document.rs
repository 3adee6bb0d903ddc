//! Reads one JSON list of objects, as data frames and many simulators write it, as if it were JSON Lines.
//!
//! Each object is put on one line. The line breaks inside it are owed until after it, so it keeps its line's number.

use std::io::{self, BufRead, Read};

use serde::de::IgnoredAny;

/// Whether a text begins as such a list, and not as lines that are each a list.
pub(super) fn is_document(head: &[u8]) -> bool {
    let mut marks = head.iter().filter(|byte| !byte.is_ascii_whitespace());
    let opens = marks.next() == Some(&b'[') && marks.next() == Some(&b'{') && matches!(marks.next(), Some(b'"' | b'}'));
    let mut values = serde_json::Deserializer::from_slice(head).into_iter::<IgnoredAny>();
    opens && !(values.next().is_some_and(|first| first.is_ok()) && values.next().is_some())
}

pub(super) struct Unlisted<R> {
    source: R,
    lines: io::Cursor<Vec<u8>>,
    place: Place,
}

#[derive(Default)]
struct Place {
    /// The list itself is 1.
    depth: usize,
    in_string: bool,
    escaped: bool,
    is_closed: bool,
    /// The line breaks that have been read, less those that have been written.
    owed: i64,
}

impl<R: BufRead> Unlisted<R> {
    pub fn new(source: R) -> Self {
        Self { source, lines: io::Cursor::default(), place: Place::default() }
    }
}

impl<R: BufRead> Read for Unlisted<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.lines.fill_buf()?.is_empty() {
            let bytes = self.source.fill_buf()?;
            if bytes.is_empty() {
                return if self.place.is_closed { Ok(0) } else { Err(io::Error::other("its JSON list is cut short")) };
            }
            self.lines.set_position(0);
            self.lines.get_mut().clear();
            bytes.iter().try_for_each(|&byte| self.place.pass(byte, self.lines.get_mut()))?;
            let count = bytes.len();
            self.source.consume(count);
        }
        self.lines.read(into)
    }
}

impl Place {
    #[inline]
    fn pass(&mut self, byte: u8, out: &mut Vec<u8>) -> io::Result<()> {
        match (byte, self.depth) {
            _ if self.in_string => {
                self.in_string = byte != b'"' || self.escaped;
                self.escaped = byte == b'\\' && !self.escaped;
                out.push(byte);
            }
            (b'\n', _) => self.owed += 1,
            (b'\r', _) | (b' ' | b'\t', 0 | 1) => {}
            _ if self.is_closed => return Err(io::Error::other("something follows its JSON list")),
            (_, 0) => self.depth = 1,
            (b']', 1) => (self.depth, self.is_closed) = (0, true),
            (b',', 1) => {
                self.owed -= 1;
                out.push(b'\n');
            }
            _ => {
                if self.depth == 1 {
                    out.extend(std::iter::repeat_n(b'\n', std::mem::take(&mut self.owed).max(0) as usize));
                }
                self.depth += usize::from(matches!(byte, b'{' | b'['));
                self.depth -= usize::from(matches!(byte, b'}' | b']') && self.depth > 1);
                self.in_string = byte == b'"';
                out.push(byte);
            }
        }
        Ok(())
    }
}
