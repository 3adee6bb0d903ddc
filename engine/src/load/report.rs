//! What a load tells its user: how much it read, over which dates, and what it left out.

use whilom_query::program::{Program, TypeDef};
use whilom_query::value::{ESCHATON, Tick, TypeId, Vocabulary};

use super::Loaded;
use super::gather::FileRows;
use super::intervals::{Omitted, Sample};
use super::jobs::Job;
use super::remarks::Remark;
use crate::error::show_row;

pub(super) fn file(program: &Program, job: &Job, read: &FileRows, loaded: &mut Loaded) {
    let (ty, file) = (&program.ty(job.load.ty).name, job.name());
    let kept = read.rows.len() as u64;
    let share = if kept < read.records { format!("{kept} of ") } else { String::new() };
    let mut note = format!("{ty}: read {share}{} from {file}", count(read.records, "row"));
    if let Some(encoding) = read.guessed {
        note += &format!(" (as {})", encoding.name());
    }
    let ticks = || read.rows.ticks.iter().chain(&read.rows.ends).copied().filter(|&tick| tick != ESCHATON);
    if let (Some(first), Some(last), true) = (ticks().min(), ticks().max(), job.is_dated()) {
        note += &format!(", {} to {}", moment(&program.vocabulary, first), moment(&program.vocabulary, last));
    }
    loaded.notes.push(note);

    let mut warn = |warning: String| loaded.warnings.push(format!("{ty}: {warning}"));
    read.warnings.iter().for_each(|problem| warn(problem.clone().in_file(&file).message()));
    for remark in Remark::ALL {
        let (Some(first), n) = (read.remarks.first(remark), read.remarks.count(remark)) else { continue };
        let rows = match remark {
            Remark::Bad => format!("skipped {} of {file}", count(n, "bad row")),
            Remark::Short => format!("filled out {} of {file} with empty cells", count(n, "short row")),
            Remark::Wide => {
                format!("{file} has extra cells in {}, as from a separator outside quotes", count(n, "row"))
            }
            Remark::Near => format!("`when` passed over {} of {file} for punctuation alone", count(n, "row")),
            Remark::Header => format!("passed over {} of {file}", count(n, "line")),
            Remark::Marker => format!("kept {} of {file} as text that may stand for none", count(n, "cell")),
            Remark::Zeroed => format!("took 0 for {} of {file} with no value", count(n, "row")),
            Remark::Swallowing => format!("{file} has {} whose quotes may have swallowed rows", count(n, "cell")),
            // Several are more likely a name than a sum.
            Remark::Total if n > 1 => continue,
            Remark::Total => {
                warn(first.clone().in_file(&file).message());
                continue;
            }
        };
        warn(format!("{rows}; the first is {}", first.message()));
    }
    if read.records == 0 {
        warn(format!("{file} has no rows"));
    } else if read.rows.len() == 0 && read.remarks.count(Remark::Bad) == 0 {
        warn(format!("no row of {file} passes the load's `when`"));
    }
}

pub(super) fn intervals(program: &Program, ty: TypeId, omitted: &Omitted, loaded: &mut Loaded) {
    let mut warn = |sample: &Sample, verb: &str, noun: &str, why: &str| {
        let Some((_, row, start)) = &sample.first else { return };
        let (name, rows) = (&program.ty(ty).name, count(sample.count, noun));
        let (row, start) = (show_row(program, ty, row.iter().copied()), moment(&program.vocabulary, *start));
        loaded.warnings.push(format!("{name}: {verb} {rows} {why}; the first is {row} from {start}"));
    };
    warn(&omitted.empty, "left out", "empty interval", "with the end in the same tick as the start");
    warn(&omitted.reversed, "left out", "interval", "with the end before the start");
    warn(&omitted.overruled, "merged", "interval", "into an earlier one with other values, which are kept");
}

pub(super) fn duplicates(def: &TypeDef, duplicates: usize, loaded: &mut Loaded) {
    if duplicates > 0 {
        let advice = if def.is_event() { "; map a field to `#row` to keep them apart" } else { "" };
        let merged = count(duplicates as u64, "duplicate row");
        loaded.warnings.push(format!("{}: merged {merged} within a tick{advice}", def.name));
    }
}

pub(super) fn restarts(def: &TypeDef, repeated: usize, loaded: &mut Loaded) {
    if repeated > 0 {
        let rows = count(repeated as u64, "row");
        loaded.warnings.push(format!(
            "{}: passed over the values of {rows} with the id of an earlier one: an id starts only once",
            def.name
        ));
    }
}

/// A tick as its date, with the time of day if it has one.
pub(crate) fn moment(vocabulary: &Vocabulary, tick: Tick) -> String {
    match vocabulary.calendar.and_then(|calendar| calendar.moment(tick)) {
        Some(moment) if moment == moment.start_of_day() => moment.date().to_string(),
        Some(moment) => moment.to_string(),
        None => format!("tick {tick}"),
    }
}

fn count(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
