//! Places as the protocol writes them: URIs, and positions in lines and UTF-16 units.

use std::ops::Range;
use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A file's path. Anything else, such as a buffer that was never saved, is named by its URI.
pub fn name_of(uri: &str) -> String {
    let Some(rest) = uri.strip_prefix("file://") else { return uri.into() };
    let path = percent_decode_str(rest.strip_prefix("localhost").unwrap_or(rest)).decode_utf8_lossy();
    let has_drive = cfg!(windows) && path.as_bytes().get(2) == Some(&b':');
    path[usize::from(has_drive)..].replace('/', MAIN_SEPARATOR_STR)
}

pub fn uri_of(name: &str) -> Option<String> {
    let path = Path::new(name).is_absolute().then(|| name.replace(MAIN_SEPARATOR, "/"))?;
    Some(format!("file://{}{}", if path.starts_with('/') { "" } else { "/" }, utf8_percent_encode(&path, ESCAPED)))
}

/// A text with the start of each line.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Self { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    pub fn range(&self, bytes: Range<usize>) -> Value {
        let position = |offset: usize| {
            let offset = self.text.floor_char_boundary(offset);
            let line = self.starts.partition_point(|&start| start <= offset) - 1;
            json!({ "line": line, "character": self.text[self.starts[line]..offset].encode_utf16().count() })
        };
        json!({ "start": position(bytes.start), "end": position(bytes.end) })
    }
}

/// The byte at a position. One past the end of its line or text is that end.
pub fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap_or(0) as usize);
    let Some(&start) = Lines::new(text).starts.get(line) else { return text.len() };
    let mut units = 0;
    let passed = text[start..].chars().take_while(|it| {
        units += it.len_utf16();
        units <= character && !matches!(it, '\n' | '\r')
    });
    start + passed.map(char::len_utf8).sum::<usize>()
}
