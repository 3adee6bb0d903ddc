//! The queries that `.watch` asks again after every tick, and the changes in their answers.

use std::collections::HashSet;

use whilom::{Answer, Value, World};

use super::phrases::{asks_for_events, holds, row};
use crate::failure::Result;
use crate::output::{Legend, Printer, Rows, Sheet, messages};

/// Changes are printed at the end of a run, or when there are this many.
const MAX_HELD: usize = 10_000;

#[derive(Default)]
pub struct Watches {
    pub all: Vec<Watch>,
    made: usize,
}

pub struct Watch {
    pub name: String,
    pub query: String,
    /// Its rows occur and do not last, so each is news and none is missed when it goes.
    is_of_events: bool,
    rows: Vec<Vec<Value>>,
    news: Sheet,
}

impl Watches {
    /// Watches a query that has this answer now. Returns the watch's name.
    pub fn add(&mut self, query: &str, answer: &Answer, world: &World) -> String {
        self.made += 1;
        let name = format!("w{}", self.made);
        let news = Sheet::new(&["watch", "tick", "change"].into_iter().chain(answer.names()).collect::<Vec<_>>());
        let is_of_events = asks_for_events(query, world);
        self.all.push(Watch { name: name.clone(), query: query.into(), is_of_events, rows: solutions(answer), news });
        name
    }

    /// Returns whether there was such a watch. Its number alone will do.
    pub fn remove(&mut self, name: &str) -> bool {
        self.all.extract_if(.., |watch| watch.name == name || watch.name.strip_prefix('w') == Some(name)).count() > 0
    }

    /// Notes what the last tick changed.
    pub fn update(&mut self, world: &mut World, printer: &mut Printer) -> Result {
        for watch in &mut self.all {
            let answer = world.query(&watch.query).inspect_err(|_| {
                messages::note(&format!("the run stopped in the watch {0}: `.drop {0}` ends it", watch.name));
            })?;
            watch.compare(solutions(&answer), world.now());
        }
        if self.all.iter().any(|watch| watch.news.count() >= MAX_HELD) { self.print(world, printer) } else { Ok(()) }
    }

    /// Prints the changes that have been noted.
    pub fn print(&mut self, world: &mut World, printer: &mut Printer) -> Result {
        for watch in self.all.iter_mut().filter(|watch| watch.news.count() > 0) {
            printer.rows(&watch.news.take(), Some(Legend::of(world, None)))?;
        }
        Ok(())
    }
}

fn solutions(answer: &Answer) -> Vec<Vec<Value>> {
    (0..if holds(answer) { answer.len() } else { 0 }).map(|at| row(answer, at)).collect()
}

impl Watch {
    fn compare(&mut self, rows: Vec<Vec<Value>>, tick: i64) {
        let before = std::mem::replace(&mut self.rows, rows);
        let changes = match self.is_of_events {
            true => vec![("occurred", self.rows.iter().collect())],
            false if before == self.rows => return,
            false => vec![("removed", lacking(&before, &self.rows)), ("added", lacking(&self.rows, &before))],
        };
        for (change, rows) in changes {
            let first = [Value::Text(self.name.as_str().into()), Value::Int(tick), Value::Text(change.into())];
            rows.into_iter().for_each(|row| self.news.push(first.iter().chain(row).cloned()));
        }
    }
}

/// The rows that `others` lacks. Floats keep values from being hashed, so their exact text stands in.
fn lacking<'r>(rows: &'r [Vec<Value>], others: &[Vec<Value>]) -> Vec<&'r Vec<Value>> {
    let others: HashSet<String> = others.iter().map(|row| format!("{row:?}")).collect();
    rows.iter().filter(|row| !others.contains(&format!("{row:?}"))).collect()
}
