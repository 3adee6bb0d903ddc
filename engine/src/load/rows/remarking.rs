//! What there is to say of a record: why it is bad, or what is odd about one that is not.

use super::{Bad, RowReader};
use crate::load::cell::is_marker;
use crate::load::plan::Field;
use crate::load::problem::{Problem, quote};
use crate::load::record::{Form, Record};
use crate::load::remarks::{Remark, Remarks};
use crate::load::table::Separator;
use crate::load::{filter, report};

impl RowReader<'_> {
    #[inline]
    pub(super) fn remark_on_loaded(
        &self,
        record: &Record,
        least_width: usize,
        optional_texts: &[usize],
        remarks: &mut Remarks,
    ) {
        let (line, width) = (record.line, record.width());
        if self.layout.separator.is_some() && is_total(record.get(0).0) {
            remarks.add(Remark::Total, line, || Problem::new("this looks like a row of totals, and was loaded"));
        }
        if width < least_width {
            remarks.add(Remark::Short, line, || Problem::new(format!("it has no cell #{least_width}")));
        }
        if let Some(usual) = self.layout.usual_width.filter(|&usual| width > usual) {
            remarks.add(Remark::Wide, line, || Problem::new(format!("it has {width}, and others have {usual}")));
        }
        if let Some(field) = self.zeroed {
            remarks.add(Remark::Zeroed, line, || {
                Problem::new("to leave such rows out, add a `when` that they fail").in_column(self.plan.label(field))
            });
        }
        // Many writers of tabs know nothing of quotes.
        if self.layout.separator == Some(Separator::Byte(b'\t')) && (0..width).any(|at| holds_rows(record.get(at))) {
            remarks.add(Remark::Swallowing, line, || {
                Problem::new("a quote that opens a cell runs on to the next quote, over tabs and line ends")
            });
        }
        for &source in optional_texts {
            if let (text, Form::Bare) = self.text(source, record)
                && is_marker(text)
            {
                remarks.add(Remark::Marker, line, || {
                    Problem::new(format!("add `missing {}` if it means no value, or else `missing []`", quote(text)))
                        .in_column(self.plan.sources[source].label())
                });
            }
        }
    }

    pub(super) fn remark_on_unwanted(&self, record: &Record, remarks: &mut Remarks) {
        let near_miss = self.plan.tests.iter().find_map(|(field, test)| {
            let text = self.text(field.sources.start, record).0;
            Some((field, text, filter::near_miss(test, text)?))
        });
        if let Some((field, text, value)) = near_miss {
            remarks.add(Remark::Near, record.line, || {
                Problem::new(format!("{} is nearly {}", quote(text), quote(value))).in_column(self.plan.label(field))
            });
        }
    }

    #[cold]
    pub(super) fn problem(&self, bad: Bad, record: &Record) -> Problem {
        let plan = self.plan;
        let written = |field: &Field| {
            let mut texts = field.sources.clone().map(|source| self.text(source, record).0);
            texts.rfind(|text| !text.is_empty()).map(quote)
        };
        match bad {
            Bad::Flawed => record.flaw.as_ref().expect("it was found flawed").problem(),
            Bad::TooWide => {
                let (width, header) = (record.filled_width(), self.layout.header.len());
                let lacks_a_name = width == header + 1 && self.layout.usual_width.is_none_or(|usual| usual == width);
                let help = match lacks_a_name && record.get(0).1 == Form::Text {
                    true => {
                        "if the first cells are R's names of rows, save it with `row.names = FALSE`; \
                             else name every column, and put a cell that holds the separator in quotes"
                    }
                    false => "name every column, and put a cell that holds the separator, such as `2,5`, in quotes",
                };
                Problem::new(format!("this row has {width} cells, and the header has {header}")).help(help)
            }
            Bad::Cell(at, fault) => {
                let source = &plan.sources[at];
                fault.problem(self.text(at, record).0, source.reading).in_column(source.label())
            }
            Bad::Empty(field) => {
                let what = written(field).map_or("there is no value".into(), |text| format!("{text} is no value"));
                let problem = match field.name {
                    Some(name) => Problem::new(format!("{what}, and `{name}` has no default"))
                        .help(format!("give `{name}` a default or an optional type, or skip such rows with `lenient`")),
                    None => Problem::new(format!("{what}, and the row needs a time")),
                };
                problem.in_column(plan.label(field))
            }
            Bad::Early(field, tick) => {
                let (text, start) = (written(field).unwrap_or_default(), report::moment(plan.vocabulary, 0));
                let (cause, remedy) = match plan.clock {
                    Some(_) => (format!("{text} is before tick 0, which is {start}"), "start the `calendar` earlier"),
                    None => (format!("tick {tick} is before tick 0"), "count the ticks from 0"),
                };
                let option =
                    if plan.end.is_some() { "cut such intervals with `clip`" } else { "skip such rows with `lenient`" };
                Problem::new(cause).in_column(plan.label(field)).help(format!("{remedy}, or {option}"))
            }
        }
    }
}

#[inline]
fn holds_rows((text, form): (&str, Form)) -> bool {
    form == Form::Text && text.split_once('\n').is_some_and(|(_, later)| later.contains('\t'))
}

#[inline]
pub(super) fn is_total(label: &str) -> bool {
    ["total", "totals", "grand total"].iter().any(|word| word.eq_ignore_ascii_case(label))
}
