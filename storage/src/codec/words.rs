//! The encodings of a sequence of words. Most turn it into simpler sequences, which are encoded in turn.

use std::iter;

use super::bytes::{Cursor, Decoded, Malformed, write_signed, write_unsigned};
use super::choice::{Choice, Survey, choose};
use super::packing;
use crate::Tick;

/// How deep sequences nest.
pub(super) const MAX_DEPTH: usize = 4;

const CONSTANT: u8 = 0;
const PACKED: u8 = 1;
const RUNS: u8 = 2;
const DELTAS: u8 = 3;
const DICTIONARY: u8 = 4;
const TICK_OFFSETS: u8 = 5;
const SENTINELS: u8 = 6;
const SHIFTED: u8 = 7;

/// The classes of [`SENTINELS`].
const ORDINARY: i64 = 0;
const LEAST: i64 = 1;
const GREATEST: i64 = 2;

/// `ticks`, if given, has one tick for each word.
pub(super) fn encode(words: &[i64], ticks: Option<&[Tick]>, depth: usize, out: &mut Vec<u8>) {
    encode_surveyed(words, &Survey::of(words), ticks, depth, out);
}

pub(super) fn encode_surveyed(words: &[i64], survey: &Survey, ticks: Option<&[Tick]>, depth: usize, out: &mut Vec<u8>) {
    let inner = depth + 1;
    match choose(words, survey, ticks, depth) {
        Choice::Constant => {
            out.push(CONSTANT);
            write_signed(out, survey.min);
        }
        Choice::Packed => {
            out.push(PACKED);
            packing::encode(words, out);
        }
        Choice::Runs => {
            let (values, lengths): (Vec<_>, Vec<_>) =
                words.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as i64)).unzip();
            out.push(RUNS);
            write_unsigned(out, values.len() as u64);
            encode(&values, None, inner, out);
            encode(&lengths, None, inner, out);
        }
        Choice::Deltas => {
            out.push(DELTAS);
            write_signed(out, words[0]);
            encode(&differences(&words[1..], words), None, inner, out);
        }
        Choice::Dictionary(dictionary) => {
            out.push(DICTIONARY);
            write_unsigned(out, dictionary.words.len() as u64);
            encode(&dictionary.words, None, inner, out);
            encode(&dictionary.codes, None, inner, out);
        }
        Choice::TickOffsets(ticks) => {
            out.push(TICK_OFFSETS);
            encode(&differences(words, ticks), None, inner, out);
        }
        Choice::Sentinels => {
            let classes: Vec<_> = words.iter().map(|&word| class(word)).collect();
            let ticks = ticks.map(|ticks| ordinary(ticks, &classes));
            out.push(SENTINELS);
            encode(&classes, None, inner, out);
            encode(&ordinary(words, &classes), ticks.as_deref(), inner, out);
        }
        Choice::Shifted(zeros) => {
            out.extend([SHIFTED, zeros as u8]);
            encode(&words.iter().map(|word| word >> zeros).collect::<Vec<_>>(), None, inner, out);
        }
    }
}

fn differences(words: &[i64], bases: &[i64]) -> Vec<i64> {
    words.iter().zip(bases).map(|(word, base)| word.wrapping_sub(*base)).collect()
}

fn class(word: i64) -> i64 {
    match word {
        i64::MIN => LEAST,
        i64::MAX => GREATEST,
        _ => ORDINARY,
    }
}

/// The words of the ordinary rows. Every word is stored and only some are kept, so that the loop has no branch.
fn ordinary(words: &[i64], classes: &[i64]) -> Vec<i64> {
    let mut kept = vec![0; words.len()];
    let mut len = 0;
    for (&word, &class) in words.iter().zip(classes) {
        kept[len] = word;
        len += usize::from(class == ORDINARY);
    }
    kept.truncate(len);
    kept
}

/// Decodes exactly `len` words. `ticks`, if given, has one tick for each.
pub(super) fn decode(cursor: &mut Cursor, len: usize, ticks: Option<&[Tick]>, depth: usize) -> Decoded<Vec<i64>> {
    let inner = depth + 1;
    match cursor.byte()? {
        CONSTANT => Ok(vec![cursor.signed()?; len]),
        PACKED => packing::decode(cursor, len),
        _ if depth == MAX_DEPTH => Err(Malformed),
        RUNS => decode_runs(cursor, len, inner),
        DELTAS => decode_deltas(cursor, len, inner),
        DICTIONARY => decode_dictionary(cursor, len, inner),
        TICK_OFFSETS => {
            let mut words = decode(cursor, len, None, inner)?;
            words.iter_mut().zip(ticks.ok_or(Malformed)?).for_each(|(word, tick)| *word = word.wrapping_add(*tick));
            Ok(words)
        }
        SENTINELS => decode_sentinels(cursor, len, ticks, inner),
        SHIFTED => {
            let zeros = cursor.count(63)?;
            Ok(decode(cursor, len, None, inner)?.into_iter().map(|word| word << zeros).collect())
        }
        _ => Err(Malformed),
    }
}

fn decode_runs(cursor: &mut Cursor, len: usize, inner: usize) -> Decoded<Vec<i64>> {
    let runs = cursor.count(len)?;
    let values = decode(cursor, runs, None, inner)?;
    let lengths = decode(cursor, runs, None, inner)?;
    let mut words = Vec::with_capacity(len);
    for (value, length) in values.into_iter().zip(lengths) {
        if length as u64 > (len - words.len()) as u64 {
            return Err(Malformed);
        }
        words.extend(iter::repeat_n(value, length as usize));
    }
    if words.len() == len { Ok(words) } else { Err(Malformed) }
}

fn decode_deltas(cursor: &mut Cursor, len: usize, inner: usize) -> Decoded<Vec<i64>> {
    let mut word = cursor.signed()?;
    let deltas = decode(cursor, len.checked_sub(1).ok_or(Malformed)?, None, inner)?;
    let mut words = Vec::with_capacity(len);
    words.push(word);
    words.extend(deltas.into_iter().map(move |delta| {
        word = word.wrapping_add(delta);
        word
    }));
    Ok(words)
}

fn decode_dictionary(cursor: &mut Cursor, len: usize, inner: usize) -> Decoded<Vec<i64>> {
    let distinct = cursor.count(len)?;
    let dictionary = decode(cursor, distinct, None, inner)?;
    let mut words = decode(cursor, len, None, inner)?;
    for word in &mut words {
        *word = *usize::try_from(*word).ok().and_then(|code| dictionary.get(code)).ok_or(Malformed)?;
    }
    Ok(words)
}

fn decode_sentinels(cursor: &mut Cursor, len: usize, ticks: Option<&[Tick]>, inner: usize) -> Decoded<Vec<i64>> {
    let mut classes = decode(cursor, len, None, inner)?;
    if !classes.iter().all(|class| (ORDINARY..=GREATEST).contains(class)) {
        return Err(Malformed);
    }
    let count = classes.iter().filter(|&&class| class == ORDINARY).count();
    let ticks = ticks.map(|ticks| ordinary(ticks, &classes));
    let words = decode(cursor, count, ticks.as_deref(), inner)?;
    let mut next = 0;
    for slot in &mut classes {
        let class = *slot;
        *slot = [words.get(next).copied().unwrap_or(0), i64::MIN, i64::MAX][class as usize];
        next += usize::from(class == ORDINARY);
    }
    Ok(classes)
}
