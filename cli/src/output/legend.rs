//! The dates of ticks and the names of references, for whatever is printed to be read.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use whilom::{Value, World};
use whilom_query::value::TickLength;

use super::text::harmless;

const MINUTE: i128 = 60_000_000_000;

type TypeAndId = (Arc<str>, String);

/// It asks the world for each name once, so it lasts for one result.
pub struct Legend<'w> {
    world: RefCell<&'w mut World>,
    /// The tick whose names are given.
    tick: i64,
    known: RefCell<HashMap<TypeAndId, Option<String>>>,
}

impl<'w> Legend<'w> {
    /// As of a tick, or as of now.
    pub fn of(world: &'w mut World, at: Option<i64>) -> Self {
        Self { tick: at.unwrap_or(world.now()), world: RefCell::new(world), known: RefCell::default() }
    }

    pub fn date(&self, tick: i64) -> Option<String> {
        self.world.borrow().date(tick)
    }

    /// The same with the time of day, if a day has more than four ticks.
    pub fn moment(&self, tick: i64) -> Option<String> {
        let calendar = self.world.borrow().calendar()?;
        let format = match calendar.length {
            TickLength::Nanoseconds(each) if each < MINUTE => "%F %T",
            TickLength::Nanoseconds(each) if each < 360 * MINUTE => "%F %R",
            _ => return self.date(tick),
        };
        Some(calendar.moment(tick)?.strftime(format).to_string())
    }

    /// The name of each reference, made harmless, unless it would only repeat the id.
    pub fn names(&self, values: &[Value]) -> Vec<Option<String>> {
        let labels = self.world.borrow_mut().labels(values, self.tick);
        let name = |(label, value): (Option<String>, &Value)| {
            Some(harmless(&label.filter(|label| *label != value.to_string())?).into())
        };
        labels.into_iter().zip(values).map(name).collect()
    }

    fn name(&self, value: &Value) -> Option<String> {
        let Value::Ref { of, id } = value else { return None };
        let find = || self.names(std::slice::from_ref(value)).remove(0);
        self.known.borrow_mut().entry((of.clone(), id.to_string())).or_insert_with(find).clone()
    }

    /// A harmless value, in which a reference goes by its name if it has one.
    pub fn by_name(&self, value: &Value) -> String {
        self.name(value).unwrap_or_else(|| harmless(&value.to_string()).into())
    }

    /// The same, with the id that a query would need.
    pub fn with_id(&self, value: &Value) -> String {
        let id = harmless(&value.to_string()).into_owned();
        self.name(value).map_or(id.clone(), |name| format!("{name} ({id})"))
    }
}
