//! Aggregates, which fold a nested body's solutions as they come.

use whilom_query::plan::Step;
use whilom_query::program::{Fold, VarId};
use whilom_query::value::scalar::{self, Fault};
use whilom_query::value::word::{to_float, to_int};
use whilom_query::value::{Base, ESCHATON, ExactSum, NONE, Word};

use super::frame::Frame;
use super::nested::Origins;
use super::runner::{Halt, Outcome, Runner};
use crate::table::gather;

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

    fn result(&self, fold: Fold, is_float: bool) -> Result<Word, Fault> {
        if fold == Fold::Sum { self.sum(is_float) } else { self.mean(is_float) }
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

/// So many ints of under this size add up to a plain word, even with a batch more.
const SMALL: Word = 1 << 40;
const SMALL_TERMS: usize = 1 << 21;

/// Adds each term to its origin's sum. The running sum stays in a register, and no branch tells the origins apart.
#[inline]
fn add_by_origin(origins: &[Word], terms: impl Iterator<Item = Word>, sums: &mut [Word]) {
    let (mut current, mut sum) = (origins[0], sums[origins[0] as usize]);
    if current == origins[origins.len() - 1] {
        return sums[current as usize] += terms.take(origins.len()).sum::<Word>();
    }
    for (&origin, term) in origins.iter().zip(terms) {
        sum = (sum & -Word::from(origin == std::mem::replace(&mut current, origin))) + term;
        sums[origin as usize] = sum;
    }
}

/// Each origin's result, which is `none` for those with a fault. These ascend.
struct Results {
    words: Vec<Word>,
    faults: Vec<(u32, Fault)>,
}

impl Results {
    fn plain(words: Vec<Word>) -> Results {
        Results { words, faults: vec![] }
    }
}

impl FromIterator<Result<Word, Fault>> for Results {
    fn from_iter<I: IntoIterator<Item = Result<Word, Fault>>>(results: I) -> Results {
        let mut faults = vec![];
        let word =
            |(origin, result): (u32, Result<_, _>)| result.map_err(|it| faults.push((origin, it))).unwrap_or(NONE);
        Results { words: (0..).zip(results).map(word).collect(), faults }
    }
}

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
            (Fold::Sum | Fold::Avg, Some(value)) if self.type_of(value).base == Base::Float => {
                self.total_floats(origins, fold, value)?
            }
            (Fold::Sum | Fold::Avg, Some(value)) => self.total_ints(origins, fold, value)?,
            (Fold::Min | Fold::Max, Some(value)) => self.extreme(origins, fold, value)?,
            (Fold::CountDistinct | Fold::Median, Some(value)) => self.over_all_values(origins, fold, value, step)?,
        };
        let mut words = self.pool.empty_words();
        gather(&results.words, &origins.of_row, &mut words);
        for (row, origin) in origins.of_row.iter().enumerate().filter(|_| !results.faults.is_empty()) {
            if let Ok(at) = results.faults.binary_search_by_key(origin, |it| it.0) {
                self.fail(row, results.faults[at].1.clone(), step.span);
            }
        }
        frame.put(out, words, &mut self.pool);
        self.drop_faulty(step, Some(out), frame).map(|()| Outcome::InPlace)
    }

    fn count(&mut self, origins: &Origins<'a>) -> Result<Results, Halt> {
        let mut counts = vec![0; origins.len()];
        self.run_body(origins, &mut |_, inner| {
            add_by_origin(inner.column(origins.nested.origin), std::iter::repeat(1), &mut counts);
            Ok(())
        })?;
        Ok(Results::plain(counts))
    }

    /// A batch of small ints, which is nearly every one, is added with no checks.
    fn total_ints(&mut self, origins: &Origins<'a>, fold: Fold, value: VarId) -> Result<Results, Halt> {
        let (mut sums, mut counts) = (vec![0; origins.len()], vec![0; origins.len()]);
        let (mut totals, mut added) = (Vec::<Total>::new(), 0);
        let bank = |sums: &mut [Word], counts: &mut [Word], totals: &mut Vec<Total>| {
            totals.resize(sums.len(), Total::default());
            for (total, (sum, count)) in totals.iter_mut().zip(sums.iter_mut().zip(counts)) {
                total.ints += i128::from(std::mem::take(sum));
                total.terms += std::mem::take(count) as u64;
            }
        };
        self.run_body(origins, &mut |_, inner| {
            let (of, words) = (inner.column(origins.nested.origin), inner.column(value));
            if words.iter().fold(0, |bits, &word| bits | word.wrapping_add(SMALL)) as u64 >= 2 * SMALL as u64 {
                totals.resize(sums.len(), Total::default());
                let known = of.iter().zip(words).filter(|&(_, &word)| word != NONE);
                known.for_each(|(&origin, &word)| totals[origin as usize].add(word, false, false));
                return Ok(());
            }
            add_by_origin(of, words.iter().copied(), &mut sums);
            if fold == Fold::Avg {
                add_by_origin(of, std::iter::repeat(1), &mut counts);
            }
            added += words.len();
            if added > SMALL_TERMS {
                bank(&mut sums, &mut counts, &mut totals);
                added = 0;
            }
            Ok(())
        })?;
        if totals.is_empty() && fold == Fold::Sum {
            return Ok(Results::plain(sums));
        }
        bank(&mut sums, &mut counts, &mut totals);
        Ok(totals.iter().map(|total| total.result(fold, false)).collect())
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

    fn total_floats(&mut self, origins: &Origins<'a>, fold: Fold, value: VarId) -> Result<Results, Halt> {
        let totals = self.fold(origins, value, Total::default(), |total, word| total.add(word, true, false))?;
        Ok(totals.iter().map(|total| total.result(fold, true)).collect())
    }

    fn extreme(&mut self, origins: &Origins<'a>, fold: Fold, value: VarId) -> Result<Results, Halt> {
        let (ty, vocabulary) = (self.type_of(value), &self.scene.program.vocabulary);
        let extremes = self.fold(origins, value, NONE, |best, word| {
            if *best == NONE || vocabulary.compare(ty, word, *best).is_gt() == (fold == Fold::Max) {
                *best = word;
            }
        })?;
        Ok(Results::plain(extremes))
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
        Ok(results.into_iter().collect())
    }
}
