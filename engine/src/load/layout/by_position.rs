//! Finds the layout of a table in which no column is found by name: the separator under which the most lines read as
//! rows, and the lines above them that do not.

use std::cmp::Reverse;

use super::{Extent, Layout, Line, Sample, by_name};
use crate::load::ambiguity::Convention;
use crate::load::plan::Plan;
use crate::load::problem::Problem;
use crate::load::rows::RowReader;
use crate::load::table::Separator;
use crate::load::texts::TextCache;

/// How a sample looks under its separator.
struct Fit {
    /// For each line, whether it reads as a row.
    reads: Vec<bool>,
    /// The commonest number of cells, and how many lines have it.
    width: usize,
    regular: usize,
}

pub(super) fn find(plan: &Plan, samples: &[Sample], from: Extent) -> Result<Layout, Problem> {
    let fits = samples.iter().map(|sample| Ok((sample, Fit::new(plan, sample)?)));
    let fits = fits.collect::<Result<Vec<_>, Problem>>()?;
    let (sample, fit) = fits.iter().min_by_key(|(sample, fit)| fit.rank(plan, sample)).expect("there is a separator");

    let is_title = |(line, reads): &(&Line, &bool)| {
        !**reads && (line.is_comment() || line.record.filled_width() == 1 && fit.width > 1)
    };
    let titles = sample.lines.iter().zip(&fit.reads).take_while(is_title).count();
    // If nothing else is left, they were bad rows.
    let titles = if titles == sample.lines.len() { 0 } else { titles };
    let expects_header = plan.widest_position() == 0 || by_name::needs_names(plan);
    match sample.lines.get(titles) {
        Some(line) if line.record.flaw.is_none() && (expects_header || !fit.reads[titles]) => {
            with_header(plan, sample.separator, line)
        }
        _ => {
            let skipped = sample.lines[..titles].last().map_or(from, |line| line.through);
            Layout::table(plan, sample.separator, Vec::new(), skipped)
        }
    }
}

fn with_header(plan: &Plan, separator: Separator, line: &Line) -> Result<Layout, Problem> {
    let mut layout = Layout::table(plan, separator, line.record.texts().map(String::from).collect(), line.through)?;
    if line.record.has_int() {
        let doubt = Problem::new("this does not read as a row, so it was taken for the header");
        layout.warnings.push(doubt.on_line(line.record.line + 1));
    }
    Ok(layout)
}

impl Fit {
    fn new(plan: &Plan, sample: &Sample) -> Result<Self, Problem> {
        let layout = Layout::table(plan, sample.separator, Vec::new(), Extent::default())?;
        let mut texts = TextCache::default();
        let mut reader = RowReader::new(plan, &layout, Convention::all(plan), &mut texts);
        let reads = sample.lines.iter().map(|line| reader.is_well_formed(&line.record)).collect();
        let widths = || sample.lines.iter().map(|line| line.record.width());
        let counted = widths().map(|width| (widths().filter(|&other| other == width).count(), width));
        let (regular, width) = counted.max().unwrap_or_default();
        Ok(Self { reads, width, regular })
    }

    /// The smallest is the best.
    fn rank(&self, plan: &Plan, sample: &Sample) -> impl Ord + use<> {
        let splits = self.width >= plan.widest_position().max(2);
        // Lines of uneven words, of which only the first cell is wanted, are a list of texts.
        let is_list = plan.widest_position() == 1 && self.regular < self.reads.len();
        let preference = match sample.separator {
            Separator::Byte(_) if splits => 0,
            Separator::Spaces if splits && !is_list => 1,
            Separator::None if plan.widest_position() <= 1 => 2,
            _ => 3,
        };
        let rows = self.reads.iter().filter(|&&reads| reads).count();
        let mostly_reads = 2 * rows >= self.reads.len() && (self.width > 1 || plan.widest_position() <= 1);
        // A comma is the likeliest of them to be part of a cell.
        let is_comma = sample.separator == Separator::Byte(b',');
        (!mostly_reads, preference, Reverse(rows), Reverse(self.regular), Reverse(self.width), is_comma)
    }
}
