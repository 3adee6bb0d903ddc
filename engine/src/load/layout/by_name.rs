//! Finds the separator and the header together: the line that has the most of the wanted names. Whatever stands above
//! it is a title or a comment.

use std::cmp::Reverse;

use super::{Layout, Line, SEPARATORS, Sample};
use crate::load::names::likeness;
use crate::load::plan::Plan;
use crate::load::problem::Problem;
use crate::load::table::Separator;

/// Nothing if no line has any of the names.
pub(super) fn find(plan: &Plan, samples: &[Sample]) -> Result<Option<Layout>, Problem> {
    // Where positions are read there may be no header, and a row far down that holds a field's name is not one.
    let depth = if plan.widest_position() > 0 && !needs_names(plan) { 1 } else { usize::MAX };
    let lines = samples.iter().flat_map(|sample| sample.lines.iter().take(depth).map(|line| (sample.separator, line)));
    let best = lines
        .filter(|&(separator, line)| samples.len() == 1 || may_be_split(separator, line))
        .map(|(separator, line)| (names_in(plan, line), separator, line))
        .filter(|&(names, ..)| names > 0)
        .min_by_key(|&(names, separator, line)| {
            let is_whole = line.record.width() == 1;
            (Reverse(names), separator == Separator::Spaces, is_whole, line.record.line, Reverse(line.record.width()))
        });
    let Some((_, separator, line)) = best else { return Ok(None) };
    // A header of one name has no separator, so a comma in a row is part of its cell.
    let separator = if line.record.width() == 1 { Separator::None } else { separator };
    Layout::table(plan, separator, header(line, separator), line.through).map(Some)
}

/// Whether some field can only be had from a header.
pub(super) fn needs_names(plan: &Plan) -> bool {
    let is_named = |source: usize| matches!(plan.sources[source].column, whilom_query::program::FileColumn::Named(_));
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
