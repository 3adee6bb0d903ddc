//! Charts made of characters. Each function returns whole lines that fit the terminal.

mod bars;
mod curves;
mod map;

pub use bars::{bars, histogram, pyramid};
use console::{Color, Style};
pub use curves::{Series, curves};
pub use map::{Tile, map};

use crate::output::terminal;

/// The columns that a chart may take.
pub fn width() -> usize {
    terminal::width().unwrap_or(80).clamp(30, 140)
}

/// The style that tells one series or kind from its neighbours.
fn colour(index: usize) -> Style {
    let colours = [Color::Cyan, Color::Yellow, Color::Green, Color::Magenta, Color::Red, Color::Blue];
    Style::new().fg(colours[index % colours.len()])
}

/// A number on an axis: whole if it is, and otherwise to four figures or so.
pub fn label(number: f64) -> String {
    match number.abs() {
        0.0 => "0".into(),
        size if !(1e-3..1e15).contains(&size) => format!("{number:.2e}"),
        size if size.fract() == 0.0 || size >= 1000.0 => format!("{number:.0}"),
        size => {
            let decimals = (3.0 - size.log10().floor()) as usize;
            format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').into()
        }
    }
}

/// A tick on an axis.
pub fn tick_label(tick: f64, date: impl Fn(i64) -> Option<String>) -> String {
    date(tick.round() as i64).unwrap_or_else(|| label(tick.round()))
}

/// The least and the greatest of some numbers, or zeros if there are none.
fn bounds(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.map(|number| (number, number)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// Where a number lies between two bounds, from 0 to 1. Halving first keeps the widest span finite.
fn share(number: f64, (least, most): (f64, f64)) -> f64 {
    if most > least { (number / 2.0 - least / 2.0) / (most / 2.0 - least / 2.0) } else { 0.0 }
}
