//! Adds members and summaries up. The order in which they come makes no difference.

use smallvec::SmallVec;
use whilom_query::program::{Field, Shape};
use whilom_query::value::word::{to_float, to_int};
use whilom_query::value::{ExactSum, NONE, Word};

use super::summary::{Bounds, Counts, Summary, Value, nobody, number};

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

impl<'f> Tally<'f> {
    pub fn new(fields: &'f [Field]) -> Tally<'f> {
        let sum = |field: &Field| match field.shape {
            Shape::Total if field.is_float => Sum::Float(ExactSum::default()),
            Shape::Total => Sum::Int(0),
            Shape::Bounds { .. } => Sum::Bounds(Bounds::empty(0.0), ExactSum::default()),
            Shape::Shares { variants, .. } => Sum::Shares(nobody(variants)),
        };
        Tally { fields, population: 0, sums: fields.iter().map(sum).collect() }
    }

    pub fn of<'s>(fields: &'f [Field], summaries: impl IntoIterator<Item = &'s Summary>) -> Summary {
        let mut tally = Tally::new(fields);
        summaries.into_iter().for_each(|it| tally.add(it));
        tally.summary()
    }

    /// Adds a column of members' values to one field, leaving the population alone. This is the loop that runs over
    /// every awake member in every tick.
    pub fn add_column(&mut self, at: usize, words: &[Word]) {
        let (field, present) = (&self.fields[at], words.iter().copied().filter(|&word| word != NONE));
        match &mut self.sums[at] {
            Sum::Int(sum) => *sum += present.map(|word| i128::from(to_int(word))).sum::<i128>(),
            Sum::Float(sum) => present.for_each(|word| sum.add(to_float(word))),
            Sum::Shares(counts) => present.for_each(|word| counts[word as usize] += 1),
            Sum::Bounds(bounds, sum) => {
                let ends =
                    |(low, high, count): (Word, Word, i64), word: Word| (low.min(word), high.max(word), count + 1);
                let (low, high, count @ 1..) = present.clone().fold((Word::MAX, Word::MIN, 0), ends) else { return };
                let (low, high) = (number(field, low), number(field, high));
                bounds.include(low, high);
                bounds.holders += count;
                add_in_fixed_point(sum, present.map(|word| number(field, word)), low.abs().max(high.abs()));
            }
        }
    }

    /// Where nobody has a value, the mean is that of the summary which is added last.
    pub fn add(&mut self, summary: &Summary) {
        self.population = self.population.saturating_add(summary.population);
        for pair in self.sums.iter_mut().zip(&summary.values) {
            match pair {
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
    }

    pub fn summary(&self) -> Summary {
        let value = |sum: &Sum| match sum {
            Sum::Int(sum) => Value::Int(*sum),
            Sum::Float(sum) => Value::Float(sum.round()),
            Sum::Shares(counts) => Value::Shares(counts.clone(), 0),
            Sum::Bounds(bounds, _) if bounds.holders == 0 => Value::Bounds(*bounds),
            Sum::Bounds(bounds, sum) => Value::Bounds(Bounds {
                mean: (sum.round() / bounds.holders as f64).max(bounds.low).min(bounds.high),
                ..*bounds
            }),
        };
        Summary { population: self.population, values: self.sums.iter().map(value).collect(), ..Summary::default() }
    }
}

/// Adds values up as 62-bit fractions of the largest. That is as free of order as an exact sum and several times faster,
/// and what it loses is too small to show in a mean.
fn add_in_fixed_point(sum: &mut ExactSum, values: impl Iterator<Item = f64>, largest: f64) {
    let exponent = libm::frexp(largest).1.max(-900);
    let (scale, unit) = (libm::ldexp(1.0, 62 - exponent), libm::ldexp(1.0, exponent - 62));
    let total: i128 = values.map(|value| i128::from((value * scale) as i64)).sum();
    let rough = total as f64;
    sum.add((rough * unit).clamp(f64::MIN, f64::MAX));
    sum.add((total - rough as i128) as f64 * unit);
}

/// Whether two floats differ by no more than rounding makes them.
pub(super) fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-14 * a.abs().max(b.abs())
}
