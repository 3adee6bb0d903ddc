//! Finds the separator and the header together: the line that has the most of the wanted names. Whatever stands above
//! it is a title or a comment.

use std::cmp::Reverse;

use whilom_query::program::FileColumn;

use super::{Layout, Line, SEPARATORS, Sample};
use crate::load::names::likeness;
use crate::load::plan::Plan;
use crate::load::problem::Problem;
use crate::load::table::Separator;

/// Nothing if no line has any of the names.
pub(super) fn find(plan: &Plan, samples: &[Sample]) -> Result<Option<Layout>, Problem> {
    // Where positions are read there may be no header, and a row far down that holds a field's name is not one.
    let depth = if plan.widest_position() > 0 && !needs_names(plan) { 1 } else { usize::MAX };
    let lines = samples.iter().flat_map(|sample| sample.lines.iter().take(depth).map(move |line| (sample, line)));
    let best = lines
        .filter(|&(sample, line)| samples.len() == 1 || may_be_split(sample.separator, line))
        .map(|(sample, line)| (names_in(plan, line), sample, line))
        .filter(|&(names, ..)| names > 0)
        .min_by_key(|&(names, sample, line)| {
            let width = line.record.width();
            (Reverse(names), sample.separator == Separator::Spaces, width == 1, line.record.line, Reverse(width))
        });
    let Some((_, sample, line)) = best else { return Ok(None) };
    // A header of one name has no separator, so a comma in a row is part of its cell.
    let separator = if line.record.width() == 1 { Separator::None } else { sample.separator };
    let next = sample.lines.iter().find(|next| next.record.line > line.record.line);
    let last = next.filter(|next| next.is_ruler()).unwrap_or(line);
    let mut layout = Layout::table(plan, separator, header(line, separator), last.through)?;
    layout.warnings.extend(row_above(sample, line));
    Ok(Some(layout))
}

/// A line above the header that is too full to be a title.
fn row_above(sample: &Sample, header: &Line) -> Option<Problem> {
    let filled = |line: &Line| line.record.texts().filter(|text| !text.is_empty()).count();
    let mut above = sample.lines.iter().take_while(|line| line.record.line < header.record.line);
    let row = above.find(|line| !line.is_comment() && filled(line) >= filled(header))?;
    let cause = format!("this stands above the header, which is line {}, and was left out", header.record.line + 1);
    Some(Problem::new(cause).on_line(row.record.line + 1))
}

/// Whether some field can only be had from a header.
pub(super) fn needs_names(plan: &Plan) -> bool {
    let is_named = |source: usize| matches!(plan.sources[source].column, FileColumn::Named(_));
    plan.all_fields().any(|field| (field.mapped || field.default.is_none()) && field.sources.clone().all(is_named))
}

fn may_be_split(separator: Separator, line: &Line) -> bool {
    let has_other = || line.record.texts().any(|text| text.bytes().any(|byte| SEPARATORS.contains(&byte)));
    line.record.flaw.is_none() && (separator != Separator::Spaces || !has_other())
}

fn names_in(plan: &Plan, line: &Line) -> usize {
    plan.names().filter(|name| line.record.texts().any(|text| likeness(name, text).is_some())).count()
}

fn header(line: &Line, separator: Separator) -> Vec<String> {
    // In `# from to` the mark stands over no column.
    let is_marked = separator == Separator::Spaces && matches!(line.record.get(0).0, "#" | "%");
    line.record.texts().skip(is_marked.into()).map(String::from).collect()
}
