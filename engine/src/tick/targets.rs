//! The rows that a tick's `set`s are about, and the exact sums of their additions.

use whilom_query::program::Assignment;
use whilom_query::value::scalar::{self, Fault};
use whilom_query::value::word::{from_float, to_float, to_int};
use whilom_query::value::{ESCHATON, NONE, Word};

use super::{Effect, Proposal};
use crate::exec::Total;
use crate::table::{ABSENT, RowSet, Rows, Slot, Table};

/// The rows that a type's proposals are about, each once.
pub(super) struct Targets {
    pub identities: Rows,
    /// Each one's slot in the state, or [`ABSENT`].
    pub slots: Vec<Slot>,
    /// Whether it exists as of this tick, or may start to. The rest are left alone.
    pub valid: Vec<bool>,
    /// Each proposal, with the target of each of its rows.
    pub proposals: Vec<(Proposal, Vec<u32>)>,
}

impl Targets {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn sets(&self, column: usize) -> impl Iterator<Item = (&Proposal, Assignment, &[u32], &[Word])> {
        self.proposals.iter().filter_map(move |(proposal, targets)| match proposal.effect {
            Effect::Set { column: it, how } if it == column => {
                Some((proposal, how, &targets[..], proposal.rows.column(proposal.rows.width() - 1)))
            }
            _ => None,
        })
    }

    pub fn are_set(&self, column: usize) -> Vec<bool> {
        let mut is_set = vec![false; self.len()];
        self.sets(column).flat_map(|(_, _, rows, _)| rows).for_each(|&at| is_set[at as usize] = true);
        is_set
    }

    /// Visits each addition: its target, its word, and whether it subtracts.
    #[inline]
    fn each_addition(&self, column: usize, mut visit: impl FnMut(usize, Word, bool)) {
        for (_, how, rows, words) in self.sets(column).filter(|&(_, how, ..)| how != Assignment::Replace) {
            rows.iter().zip(words).for_each(|(&at, &word)| visit(at as usize, word, how == Assignment::Subtract));
        }
    }
}

/// The targets' identities and slots, and the target of each row of each proposal.
type Numbered = (Rows, Vec<Slot>, Vec<Vec<u32>>);

pub(super) fn numbered_by_key(table: &Table, proposals: &[Proposal]) -> Numbered {
    let width = table.key_width().expect("the state is keyed");
    let mut set = RowSet::new(width, width);
    let numbers = proposals.iter().map(|it| set.add(&it.rows)).collect();
    let slots = table.locate_in_parallel(set.rows());
    (set.into_rows(), slots, numbers)
}

/// Where a good part of a table is set, and no row that it lacks, its slots tell the targets apart without a map.
pub(super) fn numbered_by_slot(table: &Table, proposals: &[Proposal]) -> Option<Numbered> {
    if 16 * proposals.iter().map(|it| it.rows.len()).sum::<usize>() < table.rows().len() {
        return None;
    }
    let (mut target_of, mut slots, mut numbers) = (vec![ABSENT; table.rows().len()], vec![], vec![]);
    for proposal in proposals {
        let mut found = Some(table.locate_in_parallel(&proposal.rows)).filter(|it| !it.contains(&ABSENT))?;
        slots.reserve(found.len());
        for slot in &mut found {
            let target = &mut target_of[*slot as usize];
            if *target == ABSENT {
                *target = slots.len() as u32;
                slots.push(*slot);
            }
            *slot = *target;
        }
        numbers.push(found);
    }
    Some((Rows::gathered(&table.rows().columns(..1), &slots), slots, numbers))
}

/// Adds to each value that is not `none`, and gives the targets for which that fails.
pub(super) fn add_ints(targets: &Targets, column: usize, values: &mut [Word]) -> Vec<(usize, Fault)> {
    let is_small =
        |words: &[Word]| words.iter().fold(0, |bits, word| bits | word.wrapping_add(1 << 31)) as u64 >> 32 == 0;
    let additions = || targets.sets(column).filter(|&(_, how, ..)| how != Assignment::Replace).map(|it| it.3);
    if is_small(values) && additions().all(is_small) && additions().map(<[Word]>::len).sum::<usize>() < 1 << 30 {
        targets.each_addition(column, |at, word, subtracts| values[at] += if subtracts { -word } else { word });
        return vec![];
    }
    let (mut sums, mut faults) = (vec![0i128; values.len()], vec![]);
    targets.each_addition(column, |at, word, subtracts| {
        if word == ESCHATON || values[at] == ESCHATON {
            faults.push((at, Fault::eschaton()));
        }
        sums[at] += if subtracts { -i128::from(to_int(word)) } else { to_int(word).into() };
    });
    for (at, (value, sum)) in
        values.iter_mut().zip(sums).enumerate().filter(|(_, (value, _))| !matches!(**value, NONE | ESCHATON))
    {
        match scalar::int_word((sum + i128::from(to_int(*value))).try_into().ok()) {
            Ok(word) => *value = word,
            Err(fault) => faults.push((at, fault)),
        }
    }
    faults
}

pub(super) fn add_floats(targets: &Targets, column: usize, values: &mut [Word]) -> Vec<(usize, Fault)> {
    if add_in_two_floats(targets, column, values) {
        return vec![];
    }
    let (mut totals, mut faults) = (vec![Total::default(); values.len()], vec![]);
    targets.each_addition(column, |at, word, subtracts| totals[at].add(word, true, subtracts));
    for (at, (value, total)) in values.iter_mut().zip(&mut totals).enumerate().filter(|(_, (value, _))| **value != NONE)
    {
        total.add(*value, true, false);
        match total.sum(true) {
            Ok(word) => *value = word,
            Err(fault) => faults.push((at, fault)),
        }
    }
    faults
}

/// The sum of two floats, and what rounding it has lost.
#[inline]
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// A few terms of like size have an exact sum in two floats. If any sum has not, or is `none`, it changes nothing.
fn add_in_two_floats(targets: &Targets, column: usize, values: &mut [Word]) -> bool {
    let (mut sums, mut is_exact) = (Vec::from_iter(values.iter().map(|&word| (to_float(word), 0.0))), true);
    targets.each_addition(column, |at, word, subtracts| {
        let (high, lost) = two_sum(sums[at].0, if subtracts { -to_float(word) } else { to_float(word) });
        let (low, lost) = two_sum(sums[at].1, lost);
        (sums[at], is_exact) = ((high, low), is_exact & (lost == 0.0));
    });
    if !is_exact || !sums.iter().all(|(high, low)| (high + low).is_finite()) {
        return false;
    }
    values.iter_mut().zip(sums).for_each(|(word, (high, low))| *word = from_float(high + low));
    true
}
