//! Finds a table's columns when no statement says which are wanted.

use std::cmp::Reverse;

use whilom_query::program::FileColumn;

use super::{Line, SEPARATORS, Sample, separator_line};
use crate::load::ambiguity::Convention;
use crate::load::cell::is_absent;
use crate::load::date;
use crate::load::names::{best_matches, narrow};
use crate::load::record::Form;
use crate::load::table::Separator;

/// A file's columns.
#[derive(Default)]
pub(in crate::load) struct Found {
    /// Nothing unless it is a table.
    pub separator: Option<Separator>,
    /// Each with its name, if it has one.
    pub columns: Vec<(FileColumn, Option<String>)>,
    /// The titles and comments above a table that has no header. As texts they read as rows.
    pub titles: usize,
    /// What is in the file and in no column.
    pub omissions: Vec<String>,
}

pub(in crate::load) fn columns(head: &str) -> Found {
    let (hint, from) = separator_line(head).unzip();
    let usual = || SEPARATORS.map(Separator::Byte).into_iter().chain([Separator::Spaces, Separator::None]).collect();
    let separators: Vec<Separator> = hint.map_or_else(usual, |byte| vec![Separator::Byte(byte)]);
    let samples = separators.into_iter().map(|each| Sample::new(head, from.unwrap_or_default(), each));
    let (sample, width) = samples.map(with_width).min_by_key(rank).expect("there is a separator");

    let is_title = |line: &&Line| {
        let filled = line.record.texts().filter(|text| !text.is_empty()).count();
        // A data frame has no name above its index.
        let is_indexed = line.record.get(0).0.is_empty() && filled + 1 == width;
        width > 1 && !is_indexed && (filled <= 1 || line.record.width() < width || 2 * filled < width)
            || line.is_comment() && (line.record.width() != width || sample.separator == Separator::Spaces)
    };
    let lines: Vec<&Line> = sample.lines.iter().skip_while(is_title).collect();
    let lines = if lines.is_empty() { sample.lines.iter().collect() } else { lines };
    let lines = &lines[later_header(&lines).unwrap_or(0)..];
    let by_position = |at: usize| FileColumn::Position(at + 1);
    let columns: Vec<_> = match lines.split_first() {
        Some((first, rest)) if is_header(first, rest) => {
            let names: Vec<String> = first.record.texts().map(String::from).collect();
            let named = names.iter().enumerate().map(|(at, name)| {
                let is_unique = !name.is_empty() && best_matches(name, &names) == [at];
                (if is_unique { FileColumn::Named(name.clone()) } else { by_position(at) }, Some(name.clone()))
            });
            named.collect()
        }
        Some(_) => (0..width).map(|at| (by_position(at), None)).collect(),
        None => vec![],
    };
    let has_header = columns.iter().any(|(_, name)| name.is_some());
    Found {
        separator: Some(sample.separator),
        columns,
        titles: if has_header { 0 } else { sample.lines.len() - lines.len() },
        omissions: vec![],
    }
}

/// A sample with its commonest number of cells.
fn with_width(sample: Sample) -> (Sample, usize) {
    let widths = || sample.lines.iter().map(|line| line.record.width());
    let width = widths().max_by_key(|&width| (widths().filter(|&other| other == width).count(), width));
    (sample, width.unwrap_or(0))
}

/// The smallest is the best.
fn rank((sample, width): &(Sample, usize)) -> impl Ord + use<> {
    let rows = || sample.lines.iter().filter(|line| !line.is_comment());
    let regular = rows().filter(|line| line.record.width() == *width && line.record.flaw.is_none()).count();
    // R has no name above the names of its rows.
    let lacks_a_name =
        rows().next().is_some_and(|it| it.record.width() + 1 == *width && it.record.get(0).1 == Form::Text);
    let preference = match sample.separator {
        Separator::Byte(_) if *width > 1 => 0,
        Separator::Spaces if *width > 1 && regular + usize::from(lacks_a_name) == rows().count() => 1,
        Separator::None => 2,
        _ => 3,
    };
    // A comma is the likeliest of them to be part of a cell.
    (preference, Reverse(regular), sample.separator == Separator::Byte(b','), Reverse(*width))
}

/// Apart from years and dates, a header has no more numbers than it has words above columns of them.
fn is_header(first: &Line, rest: &[&Line]) -> bool {
    let mostly = |at: usize, test: fn(&str) -> bool| {
        2 * rest.iter().filter(|line| test(line.record.get(at).0)).count() > rest.len()
    };
    let cells = || first.record.texts().enumerate();
    let values: Vec<(usize, &str)> = cells().filter(|(_, text)| is_value(text)).collect();
    let words = cells().filter(|&(at, name)| !is_absent(name) && !is_value(name) && mostly(at, is_value)).count();
    if words == 0 && values.is_empty() {
        // In a list of edges, the first line's names come again.
        let others = || rest.iter().filter(|line| !line.record.texts().eq(first.record.texts()));
        let recurs = |name: &&str| !name.is_empty() && others().any(|line| line.record.texts().any(|it| it == *name));
        return first.record.width() == 1 || 2 * first.record.texts().filter(recurs).count() < first.record.width();
    }
    let heads_periods = values.iter().all(|&(at, text)| is_period(text) && (words > 0 || !mostly(at, is_period)));
    let heads_an_index = first.record.get(0).0.is_empty() && rest.iter().all(|line| !line.record.get(0).0.is_empty());
    words >= values.len()
        || heads_periods && (words > 0 || values.len() > 1 && !rest.is_empty())
        || heads_an_index && rest.len() > 1
}

fn is_period(text: &str) -> bool {
    matches!(text.parse(), Ok(1000..=2200)) || date::read(text, &mut Convention::default()).is_some()
}

/// A header under a small table of settings, as NetLogo writes one: only words, above columns of only values.
fn later_header(lines: &[&Line]) -> Option<usize> {
    (2..lines.len().div_ceil(2).min(10)).find(|&at| {
        let is_of_values = |column: &usize| lines[at + 1..].iter().all(|line| is_value(line.record.get(*column).0));
        let is_worded = lines[at].record.texts().all(|text| !is_value(text) && !is_absent(text));
        is_worded && (0..lines[at].record.width()).filter(is_of_values).count() >= 2
    })
}

fn is_value(text: &str) -> bool {
    let text: String = text.chars().map(narrow).collect();
    text.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite)
        || date::read(&text, &mut Convention::default()).is_some()
}
