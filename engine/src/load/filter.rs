//! Compares a cell with the values that a statement names, in `when` and `missing`.

use whilom_query::program::RowTest;

use super::names::narrow;

#[inline]
pub(super) fn passes(test: &RowTest, text: &str) -> bool {
    is_among(text, &test.values) != test.negated
}

/// Case and width do not count, nor the `.0` that a data frame puts after a whole number.
pub(super) fn is_among(text: &str, values: &[String]) -> bool {
    let text = text.trim();
    values.iter().any(|value| match text.is_ascii() {
        true => text.eq_ignore_ascii_case(value) || text.strip_suffix(".0") == Some(value),
        false => folded(text).eq(folded(value)),
    })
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
