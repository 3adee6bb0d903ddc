//! A line about each of the language's own words.

/// Each line is a word, a tab, and what it does. The keywords come first, and the functions after an empty line.
const MANUAL: &str = include_str!("manual.tsv");

pub fn find(word: &str) -> Option<&'static str> {
    MANUAL.lines().filter_map(|line| line.split_once('\t')).find(|&(own, _)| own == word).map(|(_, text)| text)
}

/// Aggregates and choices too.
pub fn functions() -> impl Iterator<Item = &'static str> {
    MANUAL.lines().skip_while(|line| !line.is_empty()).filter_map(|line| Some(line.split_once('\t')?.0))
}
