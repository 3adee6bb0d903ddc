//! Text on its way to a terminal: made harmless, measured and cut.

use std::borrow::Cow;
use std::fmt::Write;

use indicatif::HumanCount;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};
use whilom::Value;

/// Appends a value as the language prints it.
pub fn push_value(line: &mut String, value: &Value) {
    match value {
        Value::Int(int) => line.push_str(itoa::Buffer::new().format(*int)),
        Value::Text(text) | Value::Variant(text) => line.push_str(text),
        Value::Ref { id, .. } => push_value(line, id),
        _ => write!(line, "{value}").expect("a string takes any text"),
    }
}

/// Whether a terminal would obey a character and not show it: controls, and the marks that reverse a line.
pub fn is_obeyed(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A text on one line, with what a terminal would obey spelled out, as `\n` or `\u{1b}`.
pub fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_obeyed) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    for character in text.chars() {
        if is_obeyed(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    Cow::Owned(shown)
}

/// The same for a text of several lines, which stay lines.
pub fn harmless_lines(text: &str) -> String {
    text.lines().map(|line| harmless(&line.replace('\t', "    ")).into_owned() + "\n").collect()
}

/// The terminal columns that a harmless text takes.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}

/// As much of a harmless text as fits, ending in `…` if that is not all.
pub fn cut(text: &str, room: usize) -> Cow<'_, str> {
    if width(text) <= room {
        return Cow::Borrowed(text);
    }
    let mut used = 0;
    let overflows = |&(_, character): &(usize, char)| {
        used += character.width().unwrap_or(0);
        used >= room
    };
    let mut end = text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at);
    // A sequence, such as an emoji with its selector, can be wider than its characters.
    while end > 0 && width(&text[..end]) >= room {
        end = text.floor_char_boundary(end - 1);
    }
    Cow::Owned(if room == 0 { String::new() } else { format!("{}…", &text[..end]) })
}

/// A harmless text as lines that fit the terminal, if there is one. It is broken only after a `joint`, and has `first`
/// before its first line and `rest` before the others.
pub fn wrapped(first: &str, text: &str, rest: &str, joint: &str) -> String {
    let (room, mut lines, mut line) =
        (super::terminal::width().unwrap_or(usize::MAX), String::new(), first.to_string());
    for (nth, piece) in text.split_inclusive(joint).enumerate() {
        if nth > 0 && width(&line) + width(piece.trim_end()) > room {
            lines.extend([std::mem::replace(&mut line, rest.into()).trim_end(), "\n"]);
        }
        line += piece;
    }
    if text.is_empty() { lines } else { lines + &line + "\n" }
}

/// `1 row`, `12,000 rows`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", HumanCount(count), if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_text_never_overflows() {
        assert_eq!(cut("Margery", 7), "Margery");
        assert_eq!(cut("Margery", 5), "Marg…");
        assert_eq!(cut("山田太郎", 6), "山田…");
        for room in 0..12 {
            assert!(width(&cut("❤\u{fe0f}❤\u{fe0f}山e\u{301}👩\u{200d}🌾xyz", room)) <= room);
        }
    }
}
