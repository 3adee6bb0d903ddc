//! Picks the encoding for some words, from one pass over them and a few samples.
//!
//! Only the size depends on the choice, so it may change without a new format.

use std::ops::Range;

use super::dictionary::Dictionary;
use super::packing::{GROUP, frame};
use super::words::MAX_DEPTH;
use crate::Tick;

/// Fewer words than this are simply packed.
const FEW: usize = 8;
const MAX_DICTIONARY: usize = 4096;

/// What one pass tells of some words.
pub(super) struct Survey {
    pub min: i64,
    pub max: i64,
    runs: usize,
}

impl Survey {
    pub fn of(words: &[i64]) -> Survey {
        let first = words.first().copied().unwrap_or(0);
        let mut survey = Survey { min: first, max: first, runs: 1 };
        let mut previous = first;
        for group in words.chunks(GROUP) {
            // Constant columns and long runs are common, and this test is one that the compiler vectorises.
            if group[0] == previous && group.iter().fold(0, |bits, word| bits | (word ^ previous)) == 0 {
                continue;
            }
            for &word in group {
                survey.min = survey.min.min(word);
                survey.max = survey.max.max(word);
                survey.runs += usize::from(word != previous);
                previous = word;
            }
        }
        survey
    }
}

pub(super) enum Choice<'t> {
    Constant,
    Packed,
    Runs,
    Deltas,
    Dictionary(Dictionary),
    TickOffsets(&'t [Tick]),
    Sentinels,
    Shifted(u32),
}

pub(super) fn choose<'t>(words: &[i64], survey: &Survey, ticks: Option<&'t [Tick]>, depth: usize) -> Choice<'t> {
    if survey.min == survey.max {
        return Choice::Constant;
    }
    if depth == MAX_DEPTH {
        return Choice::Packed;
    }
    if depth == 0 && (survey.min == i64::MIN || survey.max == i64::MAX) {
        return Choice::Sentinels;
    }
    if words.len() < FEW {
        return Choice::Packed;
    }
    let (choice, bits) = cheapest(words, survey, ticks);
    if bits > 4.0
        && let Some(dictionary) = try_dictionary(words, bits)
    {
        return Choice::Dictionary(dictionary);
    }
    match common_zeros(words) {
        zeros @ 2.. if matches!(choice, Choice::Packed) => Choice::Shifted(zeros),
        _ => choice,
    }
}

/// The arithmetic encoding that takes the fewest bits for each word, and that number. Each is charged a little for the
/// pass that it adds.
fn cheapest<'t>(words: &[i64], survey: &Survey, ticks: Option<&'t [Tick]>) -> (Choice<'t>, f32) {
    let packed = sampled_width(words.len(), |rows| frame(words[rows].iter().copied()).1);
    let deltas = sampled_width(words.len(), |rows| frame(words[rows].windows(2).map(|w| w[1].wrapping_sub(w[0]))).1);
    let run_length = words.len() as f32 / survey.runs as f32;
    // A sample may lie within one run, so the width of a run's word is taken from the whole column.
    let run_bits = frame([survey.min, survey.max].into_iter()).1 as f32 + run_length.log2() + 2.0;
    let offsets = ticks.map(|ticks| {
        let width = |rows: Range<usize>| frame(rows.map(|row| words[row].wrapping_sub(ticks[row]))).1;
        let follows = words[0].wrapping_sub(ticks[0]) == words[words.len() - 1].wrapping_sub(ticks[ticks.len() - 1]);
        let bits = sampled_width(words.len(), width);
        (Choice::TickOffsets(ticks), if follows && bits == 0.0 { -1.0 } else { bits + 0.5 })
    });
    // Packing pays for each group's base and width too.
    let candidates =
        [(Choice::Packed, packed + 0.2), (Choice::Deltas, deltas + 0.5), (Choice::Runs, run_bits / run_length)];
    candidates.into_iter().chain(offsets).min_by(|a, b| a.1.total_cmp(&b.1)).expect("there are candidates")
}

/// The mean of `width` over a few groups of rows, spread over `0..len`.
fn sampled_width(len: usize, width: impl Fn(Range<usize>) -> usize) -> f32 {
    let size = len.min(GROUP);
    let samples = if len <= GROUP { 1 } else { (len / (16 * GROUP)).clamp(2, 12) };
    // Steps of the golden ratio do not fall in with a period in the data.
    let starts = (1..=samples).map(|sample| ((sample as f32 * 0.618_034).fract() * (len - size) as f32) as usize);
    starts.map(|start| width(start..start + size)).sum::<usize>() as f32 / samples as f32
}

/// A dictionary, if its codes would be much narrower than `bits`.
fn try_dictionary(words: &[i64], bits: f32) -> Option<Dictionary> {
    let limit = MAX_DICTIONARY.min(words.len() / 4).min((bits - 3.0).exp2() as usize);
    Dictionary::build(words.iter().copied(), limit)
}

/// How many low bits are zero in every word, as they are in floats with short fractions.
fn common_zeros(words: &[i64]) -> u32 {
    words.iter().try_fold(0, |bits, word| (word & 3 == 0).then_some(bits | word)).map_or(0, i64::trailing_zeros)
}
