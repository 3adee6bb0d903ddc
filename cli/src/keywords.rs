//! The language's words, for the tools that read it from tokens.

use whilom_query::syntax::token::{DECLARING, OPTIONS, RESERVED};

/// The reserved words that are values.
pub const VALUES: &[&str] = &["now", "none", "true", "false", "eschaton"];

/// The statements that end with a block of entries.
pub const BLOCKS: &[&str] = &["pattern", "enum", "domain"];

/// The words that are keywords only in their place, beyond those that the lexer lists.
#[rustfmt::skip]
const PLACED: &[&str] = &[
    "do", "by", "every",
    // Patterns.
    "first", "and", "once", "while", "alive", "times", "score",
    // Loads.
    "from", "lenient", "clip", "raw", "missing", "day_first", "month_first", "decimal", "separator", "encoding",
    // Domains.
    "population", "total", "bounds", "shares", "cadence", "drift", "tolerate", "remember", "into", "of", "above",
    "below", "sleep", "inside",
];

/// Every word that is a keyword somewhere.
pub fn all() -> impl Iterator<Item = &'static str> {
    [RESERVED, DECLARING, OPTIONS, PLACED].into_iter().flatten().copied()
}

pub fn is_keyword(word: &str) -> bool {
    all().any(|keyword| keyword == word)
}
