//! What the formats print: a query's answer, or rows that a command made itself.

use whilom::{Answer, Value};

/// Named columns of values.
pub trait Rows {
    fn names(&self) -> Vec<&str>;
    fn count(&self) -> usize;
    fn value(&self, row: usize, column: usize) -> Value;
    /// Whether a column's ints are ticks, which have dates.
    fn is_tick(&self, column: usize) -> bool;
}

impl Rows for Answer {
    fn names(&self) -> Vec<&str> {
        self.columns().iter().map(|column| column.name()).collect()
    }

    fn count(&self) -> usize {
        self.len()
    }

    fn value(&self, row: usize, column: usize) -> Value {
        Answer::value(self, row, column)
    }

    fn is_tick(&self, column: usize) -> bool {
        self.columns()[column].is_tick()
    }
}

/// Rows that are built one at a time. A column named `tick` holds ticks.
pub struct Sheet {
    names: Vec<String>,
    rows: Vec<Vec<Value>>,
}

impl Sheet {
    pub fn new(names: &[&str]) -> Self {
        Self { names: names.iter().map(|&name| name.into()).collect(), rows: Vec::new() }
    }

    /// Adds a row, which has a value for each column.
    pub fn push(&mut self, row: impl IntoIterator<Item = Value>) {
        self.rows.push(row.into_iter().collect());
    }

    /// Moves its rows into a new sheet.
    pub fn take(&mut self) -> Self {
        Self { names: self.names.clone(), rows: std::mem::take(&mut self.rows) }
    }
}

impl Rows for Sheet {
    fn names(&self) -> Vec<&str> {
        self.names.iter().map(String::as_str).collect()
    }

    fn count(&self) -> usize {
        self.rows.len()
    }

    fn value(&self, row: usize, column: usize) -> Value {
        self.rows[row][column].clone()
    }

    fn is_tick(&self, column: usize) -> bool {
        self.names[column] == "tick"
    }
}
