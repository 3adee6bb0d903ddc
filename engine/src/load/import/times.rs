//! Which columns say when a row holds, by their names and values, and the calendar that suits them.

use jiff::Timestamp;
use jiff::civil::{DateTime, date};
use jiff::tz::Offset;
use whilom_query::program::TimeFormat;
use whilom_query::value::word::to_float;
use whilom_query::value::{ESCHATON, NONE, Word};

use super::sheet::{Column, Sheet, Sort};
use super::words;

const TICKS: &[&str] = &["tick", "step", "turn", "frame", "round", "timestep", "t", "time", "day"];
const MOMENTS: &[&str] = &["time", "timestamp", "ts", "date", "at", "when", "unix", "epoch", "created", "t"];
const STARTS: &[&str] = &[
    "start",
    "started",
    "begin",
    "began",
    "from",
    "since",
    "birth",
    "born",
    "dob",
    "birthday",
    "birthdate",
    "opened",
    "joined",
    "hired",
    "founded",
    "entered",
    "admitted",
    "admit",
    "admission",
    "hire",
    "arrived",
    "arrival",
    "onset",
    "in",
];
const ENDS: &[&str] = &[
    "end",
    "ended",
    "stop",
    "finish",
    "finished",
    "to",
    "until",
    "till",
    "death",
    "died",
    "dod",
    "closed",
    "left",
    "fired",
    "dissolved",
    "discharged",
    "discharge",
    "disch",
    "termination",
    "departed",
    "departure",
    "terminus",
    "out",
];
const VITAL: &[&str] = &["birth", "born", "dob", "birthday", "birthdate", "death", "died", "dod"];
/// The unix times of 1985 to 2100, among which few counts of anything else lie.
const RECENT: std::ops::Range<f64> = 4.7e8..4.1e9;

/// A column of times.
#[derive(Clone)]
pub(super) struct Clock {
    pub column: usize,
    pub format: TimeFormat,
}

/// When a file's rows hold.
#[derive(Clone, Default)]
pub(super) struct Times {
    /// The first that has a value counts.
    pub start: Vec<Clock>,
    pub end: Option<Clock>,
    /// Whether `start` is named as the beginning of something that lasts.
    pub lasts: bool,
}

impl Times {
    pub fn of(sheet: &Sheet) -> Times {
        let clock = |(column, it): (usize, &Column)| Some(Clock { column, format: format_of(it)? });
        let mut clocks: Vec<Clock> = sheet.columns.iter().enumerate().filter_map(clock).collect();
        let column = |clock: &Clock| &sheet.columns[clock.column];
        // Dates before numbers, and of those the fullest.
        clocks.sort_by_key(|it| {
            let gaps = column(it).words.iter().filter(|&&word| word == NONE).count();
            (matches!(it.format, TimeFormat::Year | TimeFormat::Ticks), gaps)
        });
        let is_ticks = |it: &Clock| it.format == TimeFormat::Ticks;
        let named = |words: &'static [&str]| clocks.iter().filter(move |it| is_named(column(it), words));
        let pairs = named(STARTS).flat_map(|start| named(ENDS).map(move |end| (start, end)));
        let pair = pairs
            .filter(|(start, end)| start.column != end.column && is_ticks(start) == is_ticks(end))
            // A birth goes with a death, and a hiring with a leaving.
            .min_by_key(|(start, end)| is_named(column(start), VITAL) != is_named(column(end), VITAL))
            .map(|(start, end)| if start.mostly_follows(end, sheet) { (end, start) } else { (start, end) });
        let start = pair.map(|it| it.0).or(named(STARTS).next());
        let unended = sheet.columns.iter().position(|it| it.is_empty() && it.sort == Sort::Text && it.is_called(ENDS));
        let unended = start.zip(unended).map(|(start, column)| Clock { column, format: start.format.clone() });
        let end = pair.map(|it| it.1.clone()).or(unended);
        // A log may also say when its subject was born.
        let moment = clocks.iter().find(|it| !is_named(column(it), STARTS) && !is_named(column(it), ENDS));
        let is_better = |it: &&Clock| {
            end.is_none() && (start.is_none() || column(it).is_called(MOMENTS) && it.format != TimeFormat::Year)
        };
        match (start, moment.filter(is_better)) {
            (Some(start), None) => {
                let is_other = |it: &&Clock| {
                    it.format == TimeFormat::Year && it.column != start.column && is_named(column(it), STARTS)
                };
                let year =
                    clocks.iter().find(is_other).filter(|_| !is_ticks(start) && column(start).words.contains(&NONE));
                Times { start: [start].into_iter().chain(year).cloned().collect(), end, lasts: true }
            }
            (_, moment) => Times { start: moment.into_iter().cloned().collect(), end: None, lasts: false },
        }
    }

    pub fn clocks(&self) -> impl Iterator<Item = &Clock> {
        self.start.iter().chain(&self.end)
    }

    /// A row's start, in whatever its column counts.
    pub fn start_of(&self, sheet: &Sheet, row: usize) -> Option<i64> {
        self.start.iter().find_map(|clock| clock.count(sheet, row))
    }
}

/// A column of dates may also run its words together, as `MPFROM` and `deathdate` do.
fn is_named(column: &Column, words: &[&str]) -> bool {
    let has = |word: &&str| column.name.ends_with(word) || word.len() > 3 && column.name.starts_with(word);
    column.is_called(words) || column.sort == Sort::Date && words.iter().filter(|&&word| word != "in").any(has)
}

/// What may be wrong with the times that a file is given.
pub(super) fn doubts(sheet: &Sheet) -> Option<String> {
    let name = |column: &Column| words::column(&column.source);
    let Some(start) = Times::of(sheet).start.into_iter().next() else {
        let is_timely = |column: &&Column| {
            column.is_called(&["date", "time", "timestamp", "month", "period"]) || column.is_called(VITAL)
        };
        let name = sheet.columns.iter().find(is_timely).filter(|_| sheet.rows > 0).map(name)?;
        return Some(format!("no column was taken for the time: if {name} is, add `at` to the load, with its format"));
    };
    let (column, month) = (&sheet.columns[start.column], sheet.columns.iter().find(|it| it.name == "month"));
    // These are the days of 1927 to 2064 in a spreadsheet.
    let are_days = || column.words.iter().all(|&word| word == NONE || (10_000..60_000).contains(&word));
    match (start.format, month) {
        (TimeFormat::Ticks, _) if !column.is_called(&["tick", "step", "frame"]) && are_days() => Some(format!(
            "column {} is taken as ticks: if it has a spreadsheet's day numbers, save them as dates",
            name(column)
        )),
        (TimeFormat::Year, Some(month)) => Some(format!(
            "a time comes from one column, so {} is only a field: for finer ticks, join it to {}",
            name(month),
            name(column)
        )),
        _ => None,
    }
}

fn number(sort: Sort, word: Word) -> Option<f64> {
    (word != NONE && word != ESCHATON).then(|| if sort == Sort::Float { to_float(word) } else { word as f64 })
}

fn format_of(column: &Column) -> Option<TimeFormat> {
    let values = || column.words.iter().filter_map(|&word| number(column.sort, word));
    let is_last = |words: &[&str]| column.name.rsplit('_').next().is_some_and(|last| words.contains(&last));
    let is_only = |words: &[&str]| words.contains(&&*column.name);
    let is_bound = column.is_called(STARTS) || column.is_called(ENDS);
    let is_timely = column.name.is_empty() || column.is_called(MOMENTS) || is_bound && !is_only(&["from", "to"]);
    let is_whole = column.sort == Sort::Int && values().all(|value| value >= 0.0);
    let is_recent = |units: i64| values().all(|value| RECENT.contains(&(value / units as f64)));
    let is_year = || values().all(|value| (1000.0..=2200.0).contains(&value));
    match column.sort {
        Sort::Date => Some(TimeFormat::Date),
        Sort::Bool | Sort::Text => None,
        _ if column.is_called(&["id"]) => None,
        _ if is_timely && let Some(&(_, units)) = TimeFormat::UNIX.iter().find(|it| is_recent(it.1)) => {
            Some(TimeFormat::Unix(units))
        }
        _ if !is_whole => None,
        _ if (column.is_called(&["year"]) || is_only(&["born", "died", "founded"])) && is_year() => {
            Some(TimeFormat::Year)
        }
        // `from` and `to` alone are more often the ends of an edge.
        _ if is_only(&["from", "to", "in", "out", "left"]) => None,
        _ if is_only(TICKS) || is_only(STARTS) || is_only(ENDS) || is_last(&["tick", "step"]) => {
            Some(TimeFormat::Ticks)
        }
        _ if is_bound && is_last(TICKS) => Some(TimeFormat::Ticks),
        _ => None,
    }
}

impl Clock {
    /// A row's seconds, year or tick.
    fn count(&self, sheet: &Sheet, row: usize) -> Option<i64> {
        let column = &sheet.columns[self.column];
        let per = if let TimeFormat::Unix(units) = self.format { units as f64 } else { 1.0 };
        number(column.sort, column.words[row]).map(|count| (count / per).floor() as i64)
    }

    /// As a flight's arrival follows its departure, though a guest's comes first.
    fn mostly_follows(&self, other: &Clock, sheet: &Sheet) -> bool {
        let orders = (0..sheet.rows).filter_map(|row| Some(self.count(sheet, row)?.cmp(&other.count(sheet, row)?)));
        self.format == other.format && orders.map(|order| order as i64).sum::<i64>() > 0
    }

    pub fn moments<'a>(&'a self, sheet: &'a Sheet) -> impl Iterator<Item = DateTime> + 'a {
        (0..sheet.rows).filter_map(|row| match (self.count(sheet, row)?, &self.format) {
            (_, TimeFormat::Ticks) => None,
            (year, TimeFormat::Year) => Some(date(year as i16, 1, 1).into()),
            (seconds, _) => Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds).ok()?)),
        })
    }
}

/// The longest tick that tells these moments apart, and the year or day that has the first of them.
pub(super) fn calendar(moments: impl Iterator<Item = DateTime>) -> Option<(&'static str, String)> {
    const UNITS: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];
    let fineness = |it: DateTime| {
        let parts = [it.month() - 1, it.day() - 1, it.hour(), it.minute(), it.second()];
        parts.iter().rposition(|&part| part != 0).map_or(0, |at| at + 1)
    };
    let (first, finest) = moments.map(|it| (it, fineness(it))).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let start = if finest > 2 { first } else { first.first_of_year() };
    Some((UNITS[finest], start.date().to_string()))
}
