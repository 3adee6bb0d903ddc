//! A column at a glance: a histogram of numbers, or the commonest of other values.

use serde_json::{Value as Json, json};
use whilom::{Answer, Value};

use super::keys::compare;
use crate::serve::api::cells::cell;
use crate::survey::phrases::{number, round_step};

const BINS: f64 = 24.0;
const COMMONEST: usize = 12;

/// Adds to the object of a column what it holds in these rows.
pub fn describe(answer: &Answer, at: usize, rows: &[u32], column: &mut Json) {
    let (values, positions) = answer.distinct(at);
    let mut counts = vec![0u64; values.len()];
    rows.iter().for_each(|&row| counts[positions[row as usize] as usize] += 1);
    let (mut numbers, mut are_whole, mut others) = (vec![], true, vec![]);
    for (value, count) in values.iter().zip(counts).filter(|it| it.1 > 0) {
        are_whole &= !matches!(value, Value::Float(_));
        match number(value) {
            Some(number) => numbers.push((number, count)),
            None => others.push((value, count)),
        }
    }
    if !numbers.is_empty() {
        column["histogram"] = histogram(&numbers, are_whole);
    }
    others.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| compare(a.0, b.0)));
    column["distinct"] = others.len().into();
    column["commonest"] = others.iter().take(COMMONEST).map(|(value, count)| json!([cell(value), count])).collect();
}

/// Each number comes with its count.
fn histogram(numbers: &[(f64, u64)], are_whole: bool) -> Json {
    let (min, max) = numbers.iter().fold((f64::MAX, f64::MIN), |(min, max), &(it, _)| (min.min(it), max.max(it)));
    let least = (max / BINS - min / BINS).max(if are_whole || min == max { 1.0 } else { f64::MIN_POSITIVE });
    let width = round_step(least);
    let first = (min / width).floor();
    let bin = |number: f64| (((number / width).floor() - first) as usize).min(BINS as usize + 1);
    let mut counts = vec![0u64; bin(max) + 1];
    numbers.iter().for_each(|&(number, count)| counts[bin(number)] += count);
    let total = counts.iter().sum::<u64>() as f64;
    let mean: f64 = numbers.iter().map(|&(number, count)| number / total * count as f64).sum();
    json!({ "min": min, "max": max, "mean": mean, "from": first * width, "width": width, "counts": counts })
}
