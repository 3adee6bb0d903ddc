//! Adds members and summaries up. The order in which they come makes no difference.

use std::borrow::Cow;

use multiversion::multiversion;
use smallvec::SmallVec;
use whilom_query::program::{Field, Shape};
use whilom_query::value::word::{from_float, to_float, to_int};
use whilom_query::value::{ExactSum, NONE, Word};

use super::summary::{Bounds, Counts, Summary, Value, listed, nobody, number};
use crate::table::bounds_of;

/// A pass for each of this many variants is faster than one that counts them all.
const FEW_VARIANTS: Word = 6;

pub(super) struct Tally<'f> {
    fields: &'f [Field],
    pub population: i64,
    sums: SmallVec<[Sum; 4]>,
}

enum Sum {
    Int(i128),
    Float(ExactSum),
    Bounds(Bounds, ExactSum),
    Shares(Counts),
}

impl Sum {
    fn new(field: &Field) -> Sum {
        match field.shape {
            Shape::Total if field.is_float => Sum::Float(ExactSum::default()),
            Shape::Total => Sum::Int(0),
            Shape::Bounds { .. } => Sum::Bounds(Bounds::empty(0.0), ExactSum::default()),
            Shape::Shares { variants, .. } => Sum::Shares(nobody(variants)),
        }
    }

    #[inline]
    fn add(&mut self, value: &Value) {
        match (self, value) {
            (Sum::Int(sum), Value::Int(int)) => *sum += int,
            (Sum::Float(sum), Value::Float(float)) => sum.add(*float),
            (Sum::Shares(sums), Value::Shares(counts, _)) => {
                sums.iter_mut().zip(counts).for_each(|(sum, it)| *sum += it)
            }
            (Sum::Bounds(all, sum), Value::Bounds(bounds)) => {
                all.include(bounds.low, bounds.high);
                (all.holders, all.mean) = (all.holders + bounds.holders, bounds.mean);
                all.drifts |= bounds.drifts && !bounds.is_empty();
                sum.add(bounds.mean * bounds.holders as f64);
            }
            _ => {}
        }
    }

    fn value(&self) -> Value {
        match self {
            Sum::Int(sum) => Value::Int(*sum),
            Sum::Float(sum) => Value::Float(sum.round()),
            Sum::Shares(counts) => Value::Shares(Counts::from_slice(counts), 0),
            Sum::Bounds(bounds, _) if bounds.holders == 0 => Value::Bounds(*bounds),
            Sum::Bounds(bounds, sum) => Value::Bounds(Bounds {
                mean: (sum.round() / bounds.holders as f64).max(bounds.low).min(bounds.high),
                ..*bounds
            }),
        }
    }
}

/// Adds up the values of one field.
pub(super) fn sum_of<'v>(field: &Field, values: impl Iterator<Item = &'v Value>) -> Value {
    let mut sum = Sum::new(field);
    values.for_each(|value| sum.add(value));
    sum.value()
}

impl<'f> Tally<'f> {
    pub fn new(fields: &'f [Field]) -> Tally<'f> {
        Tally { fields, population: 0, sums: listed(fields.iter().map(Sum::new)) }
    }

    pub fn of<'s>(fields: &'f [Field], summaries: impl IntoIterator<Item = &'s Summary>) -> Summary {
        let mut tally = Tally::new(fields);
        summaries.into_iter().for_each(|it| tally.add(it));
        tally.summary()
    }

    /// Adds a column of members' values to one field, leaving the population alone. This is the loop that runs over
    /// every awake member in every tick.
    pub fn add_column(&mut self, at: usize, words: &[Word]) {
        let (field, (low, high)) = (&self.fields[at], bounds_of(words));
        if low == NONE {
            return self.add_column(at, &Vec::from_iter(words.iter().copied().filter(|&word| word != NONE)));
        }
        match &mut self.sums[at] {
            _ if words.is_empty() => {}
            Sum::Int(sum) if low.unsigned_abs().max(high.unsigned_abs()) < (1 << 62) / words.len() as u64 => {
                *sum += i128::from(words.iter().sum::<Word>())
            }
            Sum::Int(sum) => *sum += words.iter().map(|&word| i128::from(to_int(word))).sum::<i128>(),
            Sum::Float(sum) => words.iter().for_each(|&word| sum.add(to_float(word))),
            Sum::Shares(counts) if high - low < FEW_VARIANTS => {
                (low..=high).for_each(|variant| counts[variant as usize] += count(words, variant))
            }
            Sum::Shares(counts) => words.iter().for_each(|&word| counts[word as usize] += 1),
            Sum::Bounds(bounds, sum) => {
                let (low, high) = (number(field, low), number(field, high));
                bounds.include(low, high);
                bounds.holders += words.len() as i64;
                let floats = || words.iter().map(|&word| from_float(number(field, word))).collect();
                let words = if field.is_float { Cow::Borrowed(words) } else { Cow::Owned(floats()) };
                sum_on_grids(&words, low.abs().max(high.abs())).into_iter().for_each(|part| sum.add(part));
            }
        }
    }

    /// Where nobody has a value, the mean is that of the summary which is added last.
    pub fn add(&mut self, summary: &Summary) {
        self.population = self.population.saturating_add(summary.population);
        self.sums.iter_mut().zip(&summary.values).for_each(|(sum, value)| sum.add(value));
    }

    /// How many of those who have been added have a value for a field that is not a total.
    pub fn holders(&self, at: usize) -> i64 {
        match &self.sums[at] {
            Sum::Bounds(bounds, _) => bounds.holders,
            Sum::Shares(counts) => counts.iter().sum(),
            _ => 0,
        }
    }

    pub fn summary(&self) -> Summary {
        Summary { population: self.population, values: listed(self.sums.iter().map(Sum::value)), ..Summary::default() }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn count(words: &[Word], wanted: Word) -> i64 {
    words.iter().map(|&word| i64::from(word == wanted)).sum()
}

/// The sum of some floats, none larger than `largest`, in two parts. Each float is rounded to a coarse grid, and what is
/// left to a fine one. Sums on a grid are exact, so they are free of order and go several at a time, and what the fine
/// grid loses is too small to show in a mean.
#[multiversion(targets("x86_64+avx2"))]
fn sum_on_grids(words: &[Word], largest: f64) -> [f64; 2] {
    const LANES: usize = 8;
    let (exponent, room) = (libm::frexp(largest).1.max(-900), words.len().ilog2() as i32 + 2);
    // Adding one of these and taking it away again rounds to its grid. They are for values scaled to under 1.
    let (scale, coarse) = (libm::ldexp(1.0, -exponent), libm::ldexp(1.5, room));
    let fine = libm::ldexp(coarse, room - 52);
    let split = |word: Word| {
        let value = to_float(word) * scale;
        let rough = (value + coarse) - coarse;
        (rough, (value - rough + fine) - fine)
    };
    let (pieces, rest) = words.as_chunks::<LANES>();
    let mut sums = [[0.0; LANES]; 2];
    let mut add = |lane: usize, (rough, left): (f64, f64)| {
        (sums[0][lane], sums[1][lane]) = (sums[0][lane] + rough, sums[1][lane] + left)
    };
    pieces.iter().for_each(|piece| (0..LANES).for_each(|lane| add(lane, split(piece[lane]))));
    rest.iter().for_each(|&word| add(0, split(word)));
    sums.map(|lanes| libm::ldexp(lanes.iter().sum(), exponent).clamp(f64::MIN, f64::MAX))
}

/// Whether two floats differ by no more than rounding makes them.
pub(super) fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-14 * a.abs().max(b.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_on_grids_is_the_exact_one_in_any_order() {
        let mut dice = fastrand::Rng::with_seed(1);
        for len in (1..400).step_by(7) {
            let size = libm::ldexp(1.0, dice.i32(-800..1_000));
            let mut words: Vec<Word> = (0..len).map(|_| from_float((dice.f64() - 0.3) * size)).collect();
            let (mut exact, [rough, left]) = (ExactSum::default(), sum_on_grids(&words, size));
            words.iter().for_each(|&word| exact.add(to_float(word)));
            assert!(is_near(rough + left, exact.round()), "{len} values");
            dice.shuffle(&mut words);
            assert_eq!(sum_on_grids(&words, size), [rough, left]);
        }
    }
}
