//! One column of a table as text. A cell has two parts: its value, and a date or name beside it.

use console::{Style, style};
use whilom::Value;

use crate::failure::Result;
use crate::interrupt;
use crate::output::text::{cut, harmless, push_value, width};
use crate::output::{Legend, Rows};

/// Every row is padded to its column's widest cell, so one huge text must not set the width.
const MAX_PADDED: usize = 200;
/// The rows whose names are asked for at once.
const BATCH: usize = 16_384;

pub struct Column {
    heading: String,
    /// Numbers stand to the right, and are never cut.
    is_numeric: bool,
    values: Cells,
    notes: Cells,
    /// Whether a cell that is wider than its column is cut, or sticks out.
    is_fitted: bool,
}

/// Texts end to end, which spares a million rows a million allocations.
#[derive(Default)]
struct Cells {
    text: String,
    ends: Vec<usize>,
    width: usize,
}

impl Cells {
    fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len());
        self.width = self.width.max(width(cell).min(MAX_PADDED));
    }

    fn get(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }
}

impl Column {
    pub fn read(rows: &dyn Rows, column: usize, legend: Option<&Legend>) -> Result<Self> {
        let (mut values, mut notes, mut is_numeric) = (Cells::default(), Cells::default(), true);
        let mut text = String::new();
        for first in (0..rows.count()).step_by(BATCH) {
            interrupt::check()?;
            let batch: Vec<Value> =
                (first..rows.count().min(first + BATCH)).map(|row| rows.value(row, column)).collect();
            for value in &batch {
                text.clear();
                push_value(&mut text, value);
                values.push(&harmless(&text));
                is_numeric &= is_number(value);
            }
            match legend {
                Some(legend) if rows.is_tick(column) => push_dates(&mut notes, &batch, legend),
                Some(legend) if batch.iter().any(|value| matches!(value, Value::Ref { .. })) => {
                    legend.names(&batch).iter().for_each(|name| notes.push(name.as_deref().unwrap_or("")));
                }
                _ => batch.iter().for_each(|_| notes.push("")),
            }
        }
        Ok(Self { heading: harmless(rows.names()[column]).into(), is_numeric, values, notes, is_fitted: false })
    }

    pub fn width(&self) -> usize {
        self.cell_width().max(width(&self.heading))
    }

    fn cell_width(&self) -> usize {
        self.values.width + if self.notes.width > 0 { 1 + self.notes.width } else { 0 }
    }

    /// The least width to which it can be cut, given that this much of a text should stay.
    pub fn least_width(&self, text: usize) -> usize {
        let numbers = if self.is_numeric { self.values.width } else { 0 };
        let beside = if numbers > 0 && self.notes.width > 0 { numbers + 1 + text } else { numbers.max(text) };
        beside.min(self.width())
    }

    /// Cuts it to a width: first the notes, then the values.
    pub fn narrow_to(&mut self, room: usize) {
        self.is_fitted = true;
        self.heading = cut(&self.heading, room).into();
        self.values.width = self.values.width.min(room);
        self.notes.width = self.notes.width.min(room.saturating_sub(self.values.width + 1));
    }

    pub fn push_heading(&self, line: &mut String) {
        let spare = self.width() - width(&self.heading);
        let before = if self.is_numeric && self.notes.width == 0 { spare } else { 0 };
        pad(line, before);
        line.push_str(&style(&self.heading).bold().to_string());
        pad(line, spare - before);
    }

    pub fn push_cell(&self, row: usize, line: &mut String) {
        let spare = self.width() - self.cell_width();
        let before = if self.is_numeric { spare } else { 0 };
        pad(line, before);
        self.push_part(line, &self.values, row, self.is_numeric, None);
        if self.notes.width > 0 {
            line.push(' ');
            self.push_part(line, &self.notes, row, false, console::colors_enabled().then(|| Style::new().cyan()));
        }
        pad(line, spare - before);
    }

    fn push_part(&self, line: &mut String, cells: &Cells, row: usize, to_the_right: bool, style: Option<Style>) {
        let text = if self.is_fitted { cut(cells.get(row), cells.width) } else { cells.get(row).into() };
        let spare = cells.width.saturating_sub(width(&text));
        pad(line, if to_the_right { spare } else { 0 });
        match style {
            Some(style) => line.push_str(&style.apply_to(&text).to_string()),
            None => line.push_str(&text),
        }
        pad(line, if to_the_right { 0 } else { spare });
    }
}

/// Rows of one tick mostly stand together, and share the work of its date.
fn push_dates(notes: &mut Cells, ticks: &[Value], legend: &Legend) {
    for alike in ticks.chunk_by(|a, b| a == b) {
        let date = if let Value::Int(tick) = alike[0] { legend.date(tick) } else { None };
        alike.iter().for_each(|_| notes.push(date.as_deref().unwrap_or("")));
    }
}

fn pad(line: &mut String, spaces: usize) {
    line.extend(std::iter::repeat_n(' ', spaces));
}

fn is_number(value: &Value) -> bool {
    match value {
        Value::Ref { id, .. } => is_number(id),
        _ => matches!(value, Value::Int(_) | Value::Float(_) | Value::None | Value::Eschaton),
    }
}
