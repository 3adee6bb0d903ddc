//! `.plot`: the chart that suits the columns of an answer.

use whilom::{Answer, Value};

use super::{Command, Takes};
use crate::failure::{Failure, Result};

use crate::output::{Format, Legend};
use crate::shell::Shell;
use crate::shell::chart::{self, Series};
use crate::shell::phrases::number;

/// More rows than this are summed up in a histogram, and not given a bar each.
const MAX_BARS: usize = 24;
const MAX_CURVES: usize = 6;

pub const PLOT: Command = Command {
    name: "plot",
    argument: "QUERY",
    summary: "draw an answer as curves, bars or a histogram",
    details: "The columns choose the chart:

  numbers only         curves of the rest against the first
  number, kind, number a curve for each kind
  a name .. a number   a bar for each row; over 24 rows, a histogram of the last column,
                       or a pyramid if the column before it has two values
  ending in no number  how often each value of the last column occurs

  .plot t in 0..=now step 1 year, n = count { Person(_) at t }
  .plot Person(p), friends = count { Friend(p, _) }",
    takes: Takes::Query,
    run,
};

fn run(shell: &mut Shell, query: &str) -> Result {
    let answer = shell.ask(query)?;
    if shell.printer.format != Format::Table || answer.is_empty() {
        return shell.show(&answer);
    }
    let text = Plot { answer: &answer, legend: Legend::of(&mut shell.world, shell.at) }.draw()?;
    shell.printer.text(&text)
}

struct Plot<'a> {
    answer: &'a Answer,
    legend: Legend<'a>,
}

impl Plot<'_> {
    fn draw(&self) -> Result<String> {
        let numeric: Vec<bool> = (0..self.answer.columns().len()).map(|column| self.is_numeric(column)).collect();
        let (last, rows) = (numeric.len() - 1, 0..self.answer.len());
        let curve = |column| Series { name: self.name(column), points: self.points(rows.clone(), column) };
        Ok(match numeric[..] {
            [.., false] => {
                let mut counts: Vec<_> =
                    self.groups(last).into_iter().map(|(name, rows)| (name, rows.len() as f64)).collect();
                counts.sort_by(|a, b| b.1.total_cmp(&a.1));
                let rest = counts.split_off(counts.len().min(MAX_BARS));
                counts.extend((!rest.is_empty()).then(|| ("the rest".into(), rest.iter().map(|one| one.1).sum())));
                chart::bars(&format!("rows for each {}", self.name(last)), &counts)
            }
            [true] => chart::histogram(&self.name(0), &self.numbers(rows, 0)),
            [true, false, true] => {
                let curve = |(name, rows): (String, Vec<usize>)| Series { name, points: self.points(rows, 2) };
                self.curves(self.groups(1).into_iter().map(curve).collect())?
            }
            [true, ..] => self.curves((1..=last).filter(|&column| numeric[column]).map(curve).collect())?,
            _ if rows.len() <= MAX_BARS => {
                let label = |row| (0..last).map(|column| self.label(row, column)).collect::<Vec<_>>().join(", ");
                let bar = |row| Some((label(row), number(&self.answer.value(row, last))?));
                chart::bars(&self.name(last), &rows.filter_map(bar).collect::<Vec<_>>())
            }
            _ => match <[_; 2]>::try_from(self.groups(last - 1)) {
                Ok(sides) => {
                    chart::pyramid(&self.name(last), sides.map(|(name, rows)| (name, self.numbers(rows, last))))
                }
                Err(_) => chart::histogram(&self.name(last), &self.numbers(rows, last)),
            },
        })
    }

    fn curves(&self, series: Vec<Series>) -> Result<String> {
        if series.len() > MAX_CURVES {
            return Err(Failure::Refused(format!("a chart holds {MAX_CURVES} curves, and this has {}", series.len())));
        }
        let is_tick = self.answer.columns()[0].is_tick();
        Ok(chart::curves(&series, &|x| {
            if is_tick { chart::tick_label(x, |tick| self.legend.date(tick)) } else { chart::label(x) }
        }))
    }

    fn name(&self, column: usize) -> String {
        self.answer.columns()[column].name().into()
    }

    fn label(&self, row: usize, column: usize) -> String {
        self.legend.by_name(&self.answer.value(row, column))
    }

    fn is_numeric(&self, column: usize) -> bool {
        (0..self.answer.len()).any(|row| number(&self.answer.value(row, column)).is_some())
    }

    fn numbers(&self, rows: impl IntoIterator<Item = usize>, column: usize) -> Vec<f64> {
        rows.into_iter().filter_map(|row| number(&self.answer.value(row, column))).collect()
    }

    /// A column against the first.
    fn points(&self, rows: impl IntoIterator<Item = usize>, column: usize) -> Vec<(f64, f64)> {
        let point = |row| Some((number(&self.answer.value(row, 0))?, number(&self.answer.value(row, column))?));
        rows.into_iter().filter_map(point).collect()
    }

    /// The rows that have each value of a column, in the order in which the values first appear.
    fn groups(&self, column: usize) -> Vec<(String, Vec<usize>)> {
        let (mut groups, mut places) = (Vec::new(), std::collections::HashMap::new());
        for row in 0..self.answer.len() {
            let value: Value = self.answer.value(row, column);
            let place = *places.entry(value.to_string()).or_insert_with(|| {
                groups.push((self.legend.by_name(&value), Vec::new()));
                groups.len() - 1
            });
            groups[place].1.push(row);
        }
        groups
    }
}
