//! A column at a glance: a histogram of numbers, or the commonest of other values.

use std::collections::HashMap;

use serde_json::{Value as Json, json};
use whilom::Value;

use super::keys::Identity;
use crate::serve::api::cells::cell;
use crate::survey::phrases::number;

const BINS: f64 = 24.0;
const COMMONEST: usize = 12;

/// Adds to the object of a column.
pub fn describe(values: impl Iterator<Item = Value>, column: &mut Json) {
    let (mut numbers, mut are_whole, mut others) = (vec![], true, HashMap::new());
    for value in values {
        are_whole &= !matches!(value, Value::Float(_));
        match number(&value) {
            Some(number) => numbers.push(number),
            None => others.entry(Identity::of(&value)).or_insert((value, 0u64)).1 += 1,
        }
    }
    if !numbers.is_empty() {
        column["histogram"] = histogram(&numbers, are_whole);
    }
    let mut others: Vec<_> = others.into_iter().collect();
    others.sort_unstable_by(|a, b| b.1.1.cmp(&a.1.1).then_with(|| a.0.cmp(&b.0)));
    column["distinct"] = others.len().into();
    column["commonest"] =
        others.iter().take(COMMONEST).map(|(_, (value, count))| json!([cell(value), count])).collect();
}

fn histogram(numbers: &[f64], are_whole: bool) -> Json {
    let (min, max) = numbers.iter().fold((f64::MAX, f64::MIN), |(min, max), &it| (min.min(it), max.max(it)));
    let least = (max / BINS - min / BINS).max(if are_whole || min == max { 1.0 } else { f64::MIN_POSITIVE });
    let decade = 10f64.powf(least.log10().floor());
    let width = [1.0, 2.0, 5.0].map(|it| it * decade).into_iter().find(|&it| it >= least).unwrap_or(10.0 * decade);
    let first = (min / width).floor();
    let bin = |number: f64| (((number / width).floor() - first) as usize).min(BINS as usize + 1);
    let mut counts = vec![0u64; bin(max) + 1];
    numbers.iter().for_each(|&number| counts[bin(number)] += 1);
    let mean: f64 = numbers.iter().map(|it| it / numbers.len() as f64).sum();
    json!({ "min": min, "max": max, "mean": mean, "from": first * width, "width": width, "counts": counts })
}
