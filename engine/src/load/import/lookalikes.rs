//! Texts that read as numbers or dates, and may well be something else.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use jiff::Timestamp;
use jiff::tz::Offset;
use whilom_query::value::Word;

use crate::load::number::has_been_a_float;
use crate::load::problem::quote;

/// The days that SQL, Oracle, pandas, Go and .NET write for an end that has not come, or for no date.
const NO_DAYS: [(i16, i8, i8); 6] =
    [(9999, 12, 31), (9999, 1, 1), (4712, 12, 31), (2999, 12, 31), (2262, 4, 11), (1, 1, 1)];

/// A postcode or a telephone number would lose something as a number, and so would a long id as a float.
pub(super) fn is_code(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
        || text.strip_prefix('+').is_some_and(|rest| rest.len() >= 9 && rest.bytes().all(|byte| byte.is_ascii_digit()))
        || text.len() > 18 && text.parse::<i64>().is_err() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `192.168.100.200` is no number of billions.
pub(super) fn is_address(text: &str) -> bool {
    text.parse::<std::net::Ipv4Addr>().is_ok()
}

/// Whether a unix time is on one of [`NO_DAYS`].
pub(super) fn is_no_day(seconds: Word) -> bool {
    // The last day of all is past what a timestamp holds.
    let Ok(moment) = Timestamp::from_second(seconds) else { return seconds > 0 };
    let day = Offset::UTC.to_datetime(moment);
    NO_DAYS.contains(&(day.year(), day.month(), day.day()))
}

/// What a column loses by being read as numbers. It has each distinct text with its number.
pub(super) fn doubt(numbers: &[(Arc<str>, Word)]) -> Option<String> {
    let mut marked = numbers.iter().filter(|(text, _)| text.contains(['.', ',']));
    let mut seen = HashMap::new();
    let alike = marked.find_map(|(text, word)| Some((seen.insert(word, text)?, text)));
    let merged = alike.map(|(a, b)| format!("{} and {} become the same", quote(a), quote(b)));
    let rounded =
        || numbers.iter().find(|it| has_been_a_float(&it.0)).map(|it| format!("{} may be rounded", quote(&it.0)));
    merged.or_else(|| list(numbers).map(|it| format!("{} may be a list", quote(it)))).or_else(rounded)
}

/// Ids between commas never begin with 0, as a tenth of all thousands do, and they come up again alone or first.
fn list(numbers: &[(Arc<str>, Word)]) -> Option<&str> {
    let texts = || numbers.iter().map(|it| &*it.0);
    if texts().any(|text| text.contains(",0") || text.contains('.')) {
        return None;
    }
    let firsts: HashSet<&str> = texts().filter_map(|text| text.split(',').next()).collect();
    texts().find(|text| text.split(',').skip(1).any(|item| item.len() == 3 && firsts.contains(item)))
}
