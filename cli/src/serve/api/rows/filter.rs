//! What is typed over a column: part of a text, a comparison such as `>= 5`, or a range such as `5..9`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use whilom::{Value, World};

use super::keys::{Keys, compare};
use crate::failure::{Failure, Result};

/// The longer signs first.
const SIGNS: &[(&str, &[Ordering])] = &[
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("!=", &[Less, Greater]),
    ("==", &[Equal]),
    ("=", &[Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
];

/// For each of a column's distinct values, whether it passes.
pub fn passing(world: &mut World, keys: &Keys, text: &str) -> Result<Vec<bool>> {
    let text = text.trim();
    let is_numeric =
        keys.distinct.iter().any(|(value, _)| matches!(value, Value::Int(_) | Value::Float(_) | Value::Eschaton));
    let signed = SIGNS.iter().find_map(|(sign, allowed)| Some((*allowed, text.strip_prefix(sign)?.trim())));
    let tests: Vec<(&[Ordering], &str)> = match (signed, text.split_once("..").filter(|_| is_numeric)) {
        _ if text.is_empty() => vec![],
        (Some(test), _) => vec![test],
        (None, Some((low, high))) => match high.strip_prefix('=') {
            Some(high) => vec![(&[Greater, Equal], low), (&[Less, Equal], high)],
            None => vec![(&[Greater, Equal], low), (&[Less], high)],
        },
        (None, None) if is_numeric => vec![(&[Equal], text)],
        (None, None) => return Ok(containing(keys, text)),
    };
    let mut passes = vec![true; keys.distinct.len()];
    for (allowed, written) in tests {
        let bound = if is_numeric { number(world, written.trim())? } else { Value::Text(written.into()) };
        for (passes, (value, label)) in passes.iter_mut().zip(&keys.distinct) {
            let order =
                if is_numeric { compare(value, &bound) } else { compare_texts(value, label.as_deref(), written) };
            // As in the language, `none` is neither less nor more than anything.
            let is_ordered = allowed.contains(&Less) != allowed.contains(&Greater);
            *passes &= allowed.contains(&order) && !(is_ordered && *value == Value::None);
        }
    }
    Ok(passes)
}

fn containing(keys: &Keys, part: &str) -> Vec<bool> {
    let part = part.to_lowercase();
    let has_it = |text: &str| text.to_lowercase().contains(&part);
    keys.distinct
        .iter()
        .map(|(value, label)| has_it(&value.to_string()) || label.as_deref().is_some_and(has_it))
        .collect()
}

/// A reference equals its label too, and an int id compares as a number.
fn compare_texts(value: &Value, label: Option<&str>, written: &str) -> Ordering {
    match (value, written.parse()) {
        _ if label == Some(written) => Equal,
        (Value::Ref { id, .. }, Ok(int)) if matches!(**id, Value::Int(_)) => compare(id, &Value::Int(int)),
        _ => value.to_string().as_str().cmp(written),
    }
}

fn number(world: &mut World, text: &str) -> Result<Value> {
    Ok(match (text, text.parse(), text.parse::<f64>()) {
        ("none", ..) => Value::None,
        ("eschaton", ..) => Value::Eschaton,
        (_, Ok(int), _) => Value::Int(int),
        (_, _, Ok(float)) if float.is_finite() => Value::Float(float),
        _ => Value::Int(world.parse_tick(text).map_err(|_| {
            Failure::Refused(format!("`{text}` is not a number or a date\nhelp: filter as in `5`, `>= 5` or `5..10`"))
        })?),
    })
}
