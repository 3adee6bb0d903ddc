//! Aggregates, which fold a nested body's solutions as they come.

use whilom_query::plan::Step;
use whilom_query::program::{Fold, VarId};
use whilom_query::value::scalar::{self, Fault};
use whilom_query::value::word::{to_float, to_int};
use whilom_query::value::{Base, ESCHATON, ExactSum, NONE, Word};

use super::frame::Frame;
use super::nested::{Origins, each_origin};
use super::runner::{Halt, Outcome, Runner};

/// An exact sum of ints or of floats.
#[derive(Clone, Debug, Default)]
pub(crate) struct Total {
    ints: i128,
    floats: ExactSum,
    terms: u64,
    has_eschaton: bool,
}

impl Total {
    /// Adds or subtracts a word that is not `none`.
    #[inline]
    pub fn add(&mut self, word: Word, is_float: bool, negate: bool) {
        self.terms += 1;
        if is_float {
            self.floats.add(if negate { -to_float(word) } else { to_float(word) });
        } else {
            self.has_eschaton |= word == ESCHATON;
            self.ints += if negate { -i128::from(to_int(word)) } else { to_int(word).into() };
        }
    }

    /// The sum, rounded or checked for overflow.
    #[inline]
    pub fn sum(&self, is_float: bool) -> Result<Word, Fault> {
        match (is_float, self.has_eschaton) {
            (true, _) => scalar::float_word(self.floats.round()),
            (_, true) => Err(Fault::eschaton()),
            _ => scalar::int_word(self.ints.try_into().ok()),
        }
    }

    fn mean(&self, is_float: bool) -> Result<Word, Fault> {
        match (self.terms, self.has_eschaton) {
            (0, _) => Ok(NONE),
            (_, true) => Err(Fault::eschaton()),
            (terms, _) => {
                scalar::float_word(if is_float { self.floats.round() } else { self.ints as f64 } / terms as f64)
            }
        }
    }
}

fn median(words: &mut [Word], is_float: bool) -> Result<Word, Fault> {
    let (len, mut middle) = (words.len(), Total::default());
    if len > 0 {
        let (below, &mut upper, _) = words.select_nth_unstable(len / 2);
        middle.add(upper, is_float, false);
        below.iter().max().filter(|_| len % 2 == 0).into_iter().for_each(|&lower| middle.add(lower, is_float, false));
    }
    middle.mean(is_float)
}

type Results = Vec<Result<Word, Fault>>;

impl<'a> Runner<'a> {
    pub fn aggregate(
        &mut self,
        origins: &Origins<'a>,
        fold: Fold,
        value: Option<VarId>,
        out: VarId,
        step: &Step,
        frame: &mut Frame,
    ) -> Result<Outcome, Halt> {
        let results = match (fold, value) {
            (Fold::Count, _) | (_, None) => self.count(origins)?,
            (Fold::Sum, Some(value)) if self.type_of(value).base == Base::Int => self.sum_ints(origins, value)?,
            (Fold::Sum | Fold::Avg, Some(value)) => self.total(origins, fold, value)?,
            (Fold::Min | Fold::Max, Some(value)) => self.extreme(origins, fold, value)?,
            (Fold::CountDistinct | Fold::Median, Some(value)) => self.over_all_values(origins, fold, value, step)?,
        };
        let mut words = self.pool.empty_words();
        for (row, &origin) in origins.of_row.iter().enumerate() {
            let result = results[origin as usize].as_ref().map_err(|fault| self.fail(row, fault.clone(), step.span));
            words.push(result.copied().unwrap_or(NONE));
        }
        frame.put(out, words, &mut self.pool);
        self.drop_faulty(step, Some(out), frame).map(|()| Outcome::InPlace)
    }

    fn count(&mut self, origins: &Origins<'a>) -> Result<Results, Halt> {
        let mut counts = vec![0; origins.len()];
        self.run_body(origins, &mut |_, inner| {
            each_origin(inner.column(origins.nested.origin), |origin, rows| counts[origin] += rows.len() as Word);
            Ok(())
        })?;
        Ok(counts.into_iter().map(Ok).collect())
    }

    /// A batch of small ints, which is nearly every one, is added with no checks.
    fn sum_ints(&mut self, origins: &Origins<'a>, value: VarId) -> Result<Results, Halt> {
        let (mut sums, mut has_eschaton) = (vec![0i128; origins.len()], vec![false; origins.len()]);
        self.run_body(origins, &mut |_, inner| {
            let words = inner.column(value);
            let are_small = words.iter().fold(0, |bits, &word| bits | word.wrapping_add(1 << 40) >> 41) == 0;
            each_origin(inner.column(origins.nested.origin), |origin, rows| {
                if are_small {
                    return sums[origin] += i128::from(words[rows].iter().sum::<Word>());
                }
                has_eschaton[origin] |= words[rows.clone()].contains(&ESCHATON);
                sums[origin] += words[rows]
                    .iter()
                    .filter(|&&word| word != NONE)
                    .map(|&word| i128::from(to_int(word)))
                    .sum::<i128>();
            });
            Ok(())
        })?;
        let result = |(sum, has_eschaton): (i128, bool)| {
            if has_eschaton { Err(Fault::eschaton()) } else { scalar::int_word(sum.try_into().ok()) }
        };
        Ok(sums.into_iter().zip(has_eschaton).map(result).collect())
    }

    /// Folds each value that is not `none` into its origin's accumulator.
    fn fold<A: Clone>(
        &mut self,
        origins: &Origins<'a>,
        value: VarId,
        start: A,
        add: impl Fn(&mut A, Word),
    ) -> Result<Vec<A>, Halt> {
        let mut all = vec![start; origins.len()];
        self.run_body(origins, &mut |_, inner| {
            let solutions = inner.column(origins.nested.origin).iter().zip(inner.column(value));
            solutions
                .filter(|&(_, &word)| word != NONE)
                .for_each(|(&origin, &word)| add(&mut all[origin as usize], word));
            Ok(())
        })?;
        Ok(all)
    }

    fn total(&mut self, origins: &Origins<'a>, fold: Fold, value: VarId) -> Result<Results, Halt> {
        let is_float = self.type_of(value).base == Base::Float;
        let totals = self.fold(origins, value, Total::default(), |total, word| total.add(word, is_float, false))?;
        Ok(totals
            .iter()
            .map(|total| if fold == Fold::Sum { total.sum(is_float) } else { total.mean(is_float) })
            .collect())
    }

    fn extreme(&mut self, origins: &Origins<'a>, fold: Fold, value: VarId) -> Result<Results, Halt> {
        let (ty, vocabulary) = (self.type_of(value), &self.scene.program.vocabulary);
        let extremes = self.fold(origins, value, NONE, |best, word| {
            if *best == NONE || vocabulary.compare(ty, word, *best).is_gt() == (fold == Fold::Max) {
                *best = word;
            }
        })?;
        Ok(extremes.into_iter().map(Ok).collect())
    }

    fn over_all_values(
        &mut self,
        origins: &Origins<'a>,
        fold: Fold,
        value: VarId,
        step: &Step,
    ) -> Result<Results, Halt> {
        let is_float = self.type_of(value).base == Base::Float;
        let (mut results, mut words) = (vec![Ok(if fold == Fold::Median { NONE } else { 0 }); origins.len()], vec![]);
        self.each_group(origins, &[value], step, &mut |origin, columns, _| {
            words.clear();
            words.extend(columns[0].iter().filter(|&&word| word != NONE));
            results[origin] = if fold == Fold::Median {
                median(&mut words, is_float)
            } else {
                words.sort_unstable();
                Ok(words.chunk_by(|a, b| a == b).count() as Word)
            };
        })?;
        Ok(results)
    }
}
