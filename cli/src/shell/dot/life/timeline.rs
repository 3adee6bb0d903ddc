//! Draws a life: a line for each episode, with a bar that shows where in the life it falls.

use console::style;
use whilom::Value;

use crate::output::Legend;
use crate::output::text::{counted, harmless, wrapped};
use crate::shell::chart;
use crate::survey::episodes::Episode;
use crate::survey::subject::Subject;

/// More episodes of one kind than this are folded into a line. What lasts says more than what only occurs.
const MAX_EVENTS: usize = 12;
const MAX_LIFETIMES: usize = 30;
/// A view only repeats what other types say.
const MAX_DERIVED: usize = 3;

/// The ticks that the bars cover, and their width.
struct Scale {
    first: i64,
    last: i64,
    cells: usize,
}

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: i64,
    /// The ticks in a year, if the world has years.
    pub year: Option<f64>,
}

pub fn draw(legend: &Legend, clock: Clock, subject: &Subject, episodes: &[Episode], all: bool) -> String {
    let now = clock.now;
    let end = |episode: &Episode| if let Value::Int(end) = episode.end { end } else { now };
    let last = episodes.iter().filter(|it| !it.is_derived).map(|it| it.start).fold(end(&episodes[0]), i64::max);
    let first = episodes.iter().map(|episode| episode.start).fold(subject.start, i64::min);
    let scale = Scale { first, last, cells: (chart::width() / 4).clamp(8, 30) };
    let when = |tick: i64| legend.moment(tick).unwrap_or_else(|| format!("{tick:>0$}", now.to_string().len()));
    let mut kinds = std::collections::HashMap::<&str, Vec<&Episode>>::new();
    episodes[1..].iter().for_each(|episode| kinds.entry(&episode.kind).or_default().push(episode));
    let mut text = heading(legend, clock, subject);
    for (at, episode) in episodes.iter().enumerate() {
        let most = match episode.end {
            Value::None => MAX_EVENTS,
            _ if episode.is_derived => MAX_DERIVED,
            _ => MAX_LIFETIMES,
        };
        let folded = kinds.get(episode.kind.as_str()).filter(|alike| at > 0 && !all && alike.len() > most);
        let (shown, what, aside) = match (folded, &episode.end) {
            (Some(alike), _) if !std::ptr::eq(alike[0], episode) => continue,
            (Some(alike), _) => (&alike[..], episode.kind.clone(), counted(alike.len() as u64, "time", "times")),
            (None, until) => {
                let aside =
                    if let Value::Int(end) = until { format!("until {}", when(*end).trim()) } else { String::new() };
                (&[episode][..], episode.describe(|value| name(value, subject, legend, at == 0)), aside)
            }
        };
        let what = if episode.is_partnership { style(what).bold() } else { style(what) };
        let line = format!("{}  {}  {what}", style(when(episode.start)).dim(), scale.bar(shown, now));
        text += &if aside.is_empty() { line + "\n" } else { format!("{line}  {}\n", style(aside).dim()) };
    }
    text
}

/// The subject's own name would fill every line, so it is a dot in all but the first.
fn name(value: &Value, subject: &Subject, legend: &Legend, is_first: bool) -> String {
    if *value == subject.values[0] && !is_first { "·".into() } else { shown(value, legend) }
}

fn shown(value: &Value, legend: &Legend) -> String {
    if let Value::Float(float) = value { chart::label(*float) } else { legend.with_id(value) }
}

fn heading(legend: &Legend, Clock { now, year }: Clock, subject: &Subject) -> String {
    let (end, tense) = if let Value::Int(end) = subject.end { (end, "existed") } else { (now, "has existed") };
    let ticks = end.abs_diff(subject.start);
    let length = match year.map(|year| (ticks as f64 / year) as u64) {
        Some(years @ 1..) => counted(years, "year", "years"),
        _ => counted(ticks, "tick", "ticks"),
    };
    let reference = &subject.values[0];
    let (name, id) = (legend.by_name(reference), harmless(&reference.to_string()).into_owned());
    let key = format!("{} {id}", subject.ty.name);
    let title = if name == id { style(key).bold().to_string() } else { format!("{}, {key}", style(name).bold()) };
    let feature = |(at, ((name, _), value)): (usize, (&(String, String), &Value))| match value {
        Value::Int(tick)
            if subject.ty.look.born == Some(at)
                && let Some(date) = legend.date(*tick) =>
        {
            format!("{name} = {tick} ({date})")
        }
        _ => format!("{name} = {}", shown(value, legend)),
    };
    let features: Vec<String> =
        subject.ty.columns.iter().zip(&subject.values).enumerate().skip(1).map(feature).collect();
    format!("{title}, {tense} for {length}\n{}\n", wrapped("", &features.join(", "), "", ", "))
}

impl Scale {
    fn cell(&self, tick: i64) -> usize {
        let share = tick.saturating_sub(self.first) as f64 / self.last.abs_diff(self.first).max(1) as f64;
        ((share * self.cells as f64) as usize).min(self.cells - 1)
    }

    fn bar(&self, episodes: &[&Episode], now: i64) -> String {
        let mut cells = vec![style("┈").dim(); self.cells];
        for episode in episodes {
            let (mark, end) = match episode.end {
                Value::None => (style("●").yellow(), episode.start),
                Value::Int(end) => (style("━").cyan(), end),
                _ => (style("━").cyan(), now),
            };
            cells[self.cell(episode.start)..=self.cell(end.max(episode.start))].fill(mark);
        }
        cells.iter().map(ToString::to_string).collect()
    }
}
