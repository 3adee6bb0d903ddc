//! Exploration.

use whilom_query::value::Tick;

use super::rest::Books;

pub(super) fn next_probe(_: Books, _: u64) -> Option<Tick> {
    None
}
