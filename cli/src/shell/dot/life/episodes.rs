//! Everything in a history that names one existent.

use whilom::{TypeInfo, Value};

use super::subject::Subject;
use crate::failure::Result;
use crate::shell::Shell;
use crate::shell::phrases::{atom, is_event, literal, row};

pub struct Episode {
    /// The type, or `Person.mood` for a change of that feature.
    pub kind: String,
    pub start: i64,
    /// A tick or `eschaton` for what lasts, and `none` for what only occurs.
    pub end: Value,
    what: What,
}

enum What {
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
    pub fn describe(&self, show: impl Fn(&Value) -> String) -> String {
        match &self.what {
            What::Row(values) => format!("{}({})", self.kind, values.iter().map(show).collect::<Vec<_>>().join(", ")),
            What::Other { who, feature } => format!("{feature} of {}({})", self.kind, show(who)),
            What::Change { feature, value } => format!("{feature} = {}", show(value)),
        }
    }
}

/// The subject's own lifetime, and then the rest by time. Affinities are left out: they hold amounts, not episodes.
pub fn gather(shell: &mut Shell, subject: &Subject) -> Result<Vec<Episode>> {
    let what = What::Row(subject.values[..1].to_vec());
    let mut episodes =
        vec![Episode { kind: subject.ty.name.clone(), start: subject.start, end: subject.end.clone(), what }];
    for (feature, _) in &subject.ty.columns[1..] {
        changes(shell, subject, feature, &mut episodes)?;
    }
    for ty in shell.world.types().iter().filter(|ty| !ty.transient && ty.kind != "affinity") {
        let names_such = |&column: &usize| ty.columns[column].1.trim_end_matches('?') == subject.ty.name;
        // A symmetric row shows in both orders.
        let repeats = |column: usize| ty.symmetric && column == 1;
        let columns: Vec<usize> = (0..ty.columns.len()).filter(names_such).filter(|&at| !repeats(at)).collect();
        for done in 0..columns.len() {
            rows(shell, subject, ty, &columns[..=done], &mut episodes)?;
        }
    }
    episodes[1..].sort_by_key(|episode| episode.start);
    Ok(episodes)
}

fn changes(shell: &mut Shell, subject: &Subject, feature: &str, episodes: &mut Vec<Episode>) -> Result {
    let (name, id) = (&subject.ty.name, literal(&subject.values[0]));
    let answer = shell.ask(&format!("{name}.change({id}, {feature}: value) at t"))?;
    for at in 0..answer.len() {
        if let Value::Int(start) = answer.value(at, 1) {
            let what = What::Change { feature: feature.into(), value: answer.value(at, 0) };
            episodes.push(Episode { kind: format!("{name}.{feature}"), start, end: Value::None, what });
        }
    }
    Ok(())
}

/// The rows that name the subject in the last of `columns`, and in none of the others, which were asked before.
fn rows(shell: &mut Shell, subject: &Subject, ty: &TypeInfo, columns: &[usize], episodes: &mut Vec<Episode>) -> Result {
    let Some((column, earlier)) = columns.split_last() else { return Ok(()) };
    let (width, id) = (ty.columns.len(), literal(&subject.values[0]));
    let time = if is_event(ty) { "at s" } else { "during (s, e)" };
    let unseen: String = earlier.iter().map(|earlier| format!(", c{earlier} != {id}")).collect();
    let answer = shell.ask(&format!("{} {time}, c{column} == {id}{unseen}", atom(ty, width)))?;
    for at in 0..answer.len() {
        let mut values = row(&answer, at);
        let times = values.split_off(width);
        let what = match ty.kind {
            "existent" => What::Other { who: values.remove(0), feature: ty.columns[*column].0.clone() },
            _ => What::Row(values),
        };
        if let Value::Int(start) = times[0] {
            episodes.push(Episode {
                kind: ty.name.clone(),
                start,
                end: times.get(1).cloned().unwrap_or(Value::None),
                what,
            });
        }
    }
    Ok(())
}
