//! Everything in a history that names one existent.

use std::collections::HashMap;

use whilom::{Beat, TypeInfo, Value};

use super::Lens;
use super::phrases::{atom, columns_naming, is_event, row};
use super::subject::Subject;
use crate::failure::Result;

pub struct Episode {
    /// The type, or `Person.mood` for a change of that feature.
    pub kind: String,
    pub start: i64,
    /// A tick or `eschaton` for what lasts, and `none` for what only occurs.
    pub end: Value,
    pub what: What,
    /// Whether it is a row of a view.
    pub is_derived: bool,
    pub is_partnership: bool,
}

pub enum What {
    Row(Vec<Value>),
    /// Another existent, which has the subject as this feature.
    Other {
        who: Value,
        feature: String,
    },
    Change {
        feature: String,
        value: Value,
    },
}

impl Episode {
    fn new(kind: String, start: i64, end: Value, what: What) -> Self {
        Self { kind, start, end, what, is_derived: false, is_partnership: false }
    }

    pub fn describe(&self, show: impl Fn(&Value) -> String) -> String {
        match &self.what {
            What::Row(values) => format!("{}({})", self.kind, values.iter().map(show).collect::<Vec<_>>().join(", ")),
            What::Other { who, feature } => format!("{feature} of {}({})", self.kind, show(who)),
            What::Change { feature, value } => format!("{feature} = {}", show(value)),
        }
    }
}

/// The subject's own lifetime, and then the rest by time.
pub fn gather(lens: &mut Lens, subject: &Subject) -> Result<Vec<Episode>> {
    let what = What::Row(subject.values[..1].to_vec());
    let mut episodes = vec![Episode::new(subject.ty.name.clone(), subject.start, subject.end.clone(), what)];
    for ty in lens.world.types() {
        episodes.extend(of_type(lens, subject, &ty)?);
    }
    episodes[1..].sort_by_key(|episode| episode.start);
    Ok(episodes)
}

/// The rows of one type that name the subject and, for its own type, the changes to its features. Affinities have
/// none: they hold amounts, not episodes.
pub fn of_type(lens: &mut Lens, subject: &Subject, ty: &TypeInfo) -> Result<Vec<Episode>> {
    let mut episodes = vec![];
    if ty.transient || ty.kind == "affinity" {
        return Ok(episodes);
    }
    if ty.name == subject.ty.name {
        for (feature, _) in &ty.columns[1..] {
            changes(lens, subject, feature, &mut episodes)?;
        }
    }
    let columns = columns_naming(ty, &subject.ty.name);
    for done in 0..columns.len() {
        rows(lens, subject, ty, &columns[..=done], &mut episodes)?;
    }
    Ok(episodes)
}

fn changes(lens: &mut Lens, subject: &Subject, feature: &str, episodes: &mut Vec<Episode>) -> Result {
    let name = &subject.ty.name;
    let answer = lens.ask_about(&subject.values[0], format!("{name}.change($who, {feature}: value) at t"))?;
    for at in 0..answer.len() {
        if let Value::Int(start) = answer.value(at, 1) {
            let what = What::Change { feature: feature.into(), value: answer.value(at, 0) };
            episodes.push(Episode::new(format!("{name}.{feature}"), start, Value::None, what));
        }
    }
    Ok(())
}

/// The rows that name the subject in the last of `columns`, and in none of the others, which were asked before.
fn rows(lens: &mut Lens, subject: &Subject, ty: &TypeInfo, columns: &[usize], episodes: &mut Vec<Episode>) -> Result {
    let Some((column, earlier)) = columns.split_last() else { return Ok(()) };
    let width = ty.columns.len();
    let time = if is_event(ty) { "at s" } else { "during (s, e)" };
    let unseen: String = earlier.iter().map(|earlier| format!(", c{earlier} != $who")).collect();
    let answer =
        lens.ask_about(&subject.values[0], format!("{} {time}, c{column} == $who{unseen}", atom(ty, width)))?;
    for at in 0..answer.len() {
        let mut values = row(&answer, at);
        let times = values.split_off(width);
        let what = match ty.kind {
            "existent" | "domain" => What::Other { who: values.remove(0), feature: ty.columns[*column].0.clone() },
            _ => What::Row(values),
        };
        if let Value::Int(start) = times[0] {
            episodes.push(Episode {
                kind: ty.name.clone(),
                start,
                end: times.get(1).cloned().unwrap_or(Value::None),
                what,
                is_derived: ty.kind == "view",
                is_partnership: ty.look.partners,
            });
        }
    }
    Ok(())
}

/// At most so many of a life's events, in order. The commonest kinds are left out first.
pub fn rarest(beats: &[Beat], limit: usize) -> Vec<&Beat> {
    let mut counts = HashMap::<&str, usize>::new();
    beats.iter().for_each(|it| *counts.entry(it.event()).or_default() += 1);
    let mut kept: Vec<(usize, &Beat)> = beats.iter().enumerate().collect();
    kept.sort_by_cached_key(|&(_, it)| (counts[it.event()], it.event()));
    let cut = kept.get(limit).map(|(_, it)| it.event()).filter(|&event| event != kept[0].1.event());
    kept.truncate(limit);
    kept.retain(|(_, it)| Some(it.event()) != cut);
    kept.sort_by_key(|&(at, _)| at);
    kept.into_iter().map(|(_, it)| it).collect()
}
