//! Compares a cell with the values that a statement names, in `when` and `missing`.

use whilom_query::program::RowTest;

use super::ambiguity::{Convention, Doubt};
use super::names::narrow;
use super::number::{Doubts, Plain, short_int};
use super::{cell, date};

#[inline]
pub(super) fn passes(test: &RowTest, text: &str) -> bool {
    is_among(text, &test.values) != test.negated
}

/// Case and width do not count, nor how a number, a bool or a date is spelt.
pub(super) fn is_among(text: &str, values: &[String]) -> bool {
    let text = text.trim();
    values.iter().any(|value| {
        let is_same = if text.is_ascii() { text.eq_ignore_ascii_case(value) } else { folded(text).eq(folded(value)) };
        is_same || is_respelling(text, value)
    })
}

/// `007` is not `7`, nor `1.10` `1.1`, since they may be codes and versions.
#[inline]
fn is_respelling(text: &str, value: &str) -> bool {
    match value.as_bytes() {
        b"true" | b"false" => cell::boolean(text) == Ok((value == "true").into()),
        [b'0'..=b'9', _, _, _, b'-', _, _, b'-', ..] => {
            text.contains(&value[..4])
                && date::iso(value).is_some_and(|it| date::read(text, &mut Convention::default()) == Some(it))
        }
        [b'0', b'0'..=b'9', ..] => false,
        [b'-' | b'0'..=b'9', ..] if short_int(text).is_none() => match short_int(value) {
            Some(int) => {
                let doubts = Doubts { point: Doubt::Slight, comma: Doubt::Slight };
                Plain::read(text, &mut Convention::default(), doubts).and_then(|it| it.scaled(0))
                    == Some((int.into(), true))
            }
            None => text.split_once(',').is_some_and(|parts| value.split_once('.') == Some(parts)),
        },
        _ => false,
    }
}

/// A value that a cell fails to be, though they have the same letters and digits.
pub(super) fn near_miss<'t>(test: &'t RowTest, text: &str) -> Option<&'t String> {
    // The sign or point of a number is no slip.
    let is_near = |value: &&String| letters(text).eq(letters(value)) && value.contains(char::is_alphabetic);
    test.values.iter().find(is_near).filter(|_| !test.negated && !passes(test, text))
}

fn letters(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|it| !it.is_ascii() || it.is_ascii_alphanumeric()).map(|it| it.to_ascii_lowercase())
}

fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(narrow).flat_map(char::to_lowercase)
}
