//! Every view of `town.wh` equals its body evaluated from scratch, at every tick of random histories.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use whilom_dataflow::Group;
use whilom_query::program::Program;
use whilom_query::value::word::from_float;
use whilom_query::value::{NONE, Tick, TypeId, Word, random};

use crate::history::{History, Row, Tables};
use crate::{LIMITS, apply, at, compile, oracle, views_of};

const LAST: Tick = 24;

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: i64) -> Word {
        self.0 = random::absorb(self.0, 1);
        (self.0 % bound as u64) as Word
    }

    fn one_of(&mut self, words: &[Word]) -> Word {
        if words.is_empty() { NONE } else { words[self.below(words.len() as i64) as usize] }
    }

    /// Drops a row now and then, and adds a few in place of those with the same first `key` columns.
    fn churn(&mut self, rows: &mut BTreeSet<Row>, key: usize, mut new: impl FnMut(&mut Dice) -> Row) {
        rows.retain(|_| self.below(8) != 0);
        for _ in 0..self.below(4) {
            let row = new(self);
            rows.retain(|other| other[..key] != row[..key]);
            rows.insert(row);
        }
    }
}

/// The tick after `tables`. Some ticks change nothing.
fn next_tick(program: &Program, mut tables: Tables, tick: Tick, dice: &mut Dice) -> Tables {
    let ty = |name: &str| program.find(name).unwrap();
    tables.remove(&ty("Talk"));
    if dice.below(4) == 0 {
        return tables;
    }
    let names = ["pear", "fig", "quince", "apple"].map(|name| program.vocabulary.texts.intern_pinned(name));
    let people = tables.entry(ty("Person")).or_default();
    let ids = |people: &BTreeSet<Row>| people.iter().map(|person| person[0]).collect::<Vec<_>>();
    let earlier = ids(people);
    dice.churn(people, 1, |dice| {
        let id =
            if dice.below(3) == 0 && !earlier.is_empty() { dice.one_of(&earlier) } else { 2 * tick + dice.below(2) };
        let (coins, height) = (dice.one_of(&[NONE, 0, 3, 3, 14]), from_float(dice.below(30) as f64 / 10.0));
        let boss = if dice.below(40) == 0 { 999 } else { dice.one_of(&[&earlier[..], &[NONE]].concat()) };
        vec![id, dice.one_of(&names), dice.below(5), coins, height, boss]
    });
    let living = ids(people);
    let mut fill = |name: &str, key: usize, participants: usize, new: &dyn Fn(&mut Dice) -> Row| {
        let rows = tables.entry(ty(name)).or_default();
        dice.churn(rows, key, new);
        rows.retain(|row| row[..participants].iter().all(|id| living.contains(id)));
    };
    fill("Friend", 2, 2, &|dice| vec![dice.one_of(&living), dice.one_of(&living)]);
    fill("Talk", 2, 2, &|dice| vec![dice.one_of(&living), dice.one_of(&living)]);
    fill("Job", 1, 1, &|dice| vec![dice.one_of(&living), dice.below(3)]);
    fill("Charge", 2, 2, &|dice| vec![dice.one_of(&living), dice.one_of(&living), dice.below(4) - 1]);
    fill("Road", 2, 0, &|dice| vec![dice.below(6), dice.below(6)]);
    fill("Toll", 3, 0, &|dice| vec![dice.below(6), dice.below(6), dice.below(4)]);
    fill("Tag", 2, 0, &|dice| vec![dice.below(6), dice.one_of(&[&names[..], &[NONE]].concat())]);
    tables
}

/// Pushes what each feed gains and loses in a tick, or all that it holds if the tick is the first.
fn push(group: &mut Group, history: &History, tick: Tick, is_first: bool) {
    for (index, feed) in group.feeds().to_vec().iter().enumerate() {
        let mut diffs = BTreeMap::<Row, i64>::new();
        for (of, sign) in [(tick, 1), (tick - 1, -1)].into_iter().take(if is_first { 1 } else { 2 }) {
            history.feed(feed, of).into_iter().for_each(|(row, diff)| *diffs.entry(row).or_default() += sign * diff);
        }
        diffs.iter().for_each(|(row, &diff)| group.push(index, at(tick), diff, 1, row));
    }
}

/// Opens a group at the first of some ticks, and advances it through every `stride` of them. Gives the types that changed.
fn check(program: &Arc<Program>, seed: u64, ticks: RangeInclusive<Tick>, stride: usize) -> Vec<TypeId> {
    let mut history = History { program: program.clone(), ticks: vec![] };
    let mut dice = Dice(seed);
    for tick in 0..=LAST {
        history.ticks.push(next_tick(program, history.ticks.last().cloned().unwrap_or_default(), tick, &mut dice));
    }
    let views = views_of(program);
    let mut group = Group::new(program.clone(), &views, seed, LIMITS);
    let mut tables = Tables::new();
    for batch in ticks.clone().collect::<Vec<_>>().chunks(stride) {
        batch.iter().for_each(|&tick| push(&mut group, &history, tick, tick == *ticks.start()));
        // A first tick with no rows to push is known only if it is advanced to.
        let mut outputs = group.advance(at(batch[0])).unwrap();
        outputs.extend(group.advance(at(batch[batch.len() - 1])).unwrap());
        assert!(outputs.is_sorted_by_key(|output| output.time));
        for &tick in batch {
            outputs.iter().filter(|output| output.time == at(tick)).for_each(|output| apply(&mut tables, output));
            let (expected, faulty) = oracle::views(&history, tick, seed);
            for view in &views {
                let (def, empty) = (program.ty(*view), BTreeSet::new());
                let place = format!("{} at tick {tick} of seed {seed}", def.name);
                assert_eq!(tables.get(view).unwrap_or(&empty), &expected[view], "{place}");
                let has_faults = tables.get(&def.faults.unwrap()).is_some_and(|faults| !faults.is_empty());
                assert_eq!(has_faults, faulty.contains(view), "faults of {place}");
            }
        }
    }
    tables.into_keys().collect()
}

fn check_seeds(seeds: Range<u64>, ticks: RangeInclusive<Tick>, stride: usize) {
    let program = compile(include_str!("town.wh"));
    let changed: BTreeSet<_> = seeds.flat_map(|seed| check(&program, seed, ticks.clone(), stride)).collect();
    let faults =
        ["Ratio", "Keyed", "Inner", "Branch", "Climb"].map(|name| program.ty(program.find(name).unwrap()).faults);
    let untested =
        views_of(&program).into_iter().chain(faults.into_iter().flatten()).filter(|ty| !changed.contains(ty));
    assert_eq!(untested.map(|ty| &*program.ty(ty).name).collect::<Vec<_>>(), [""; 0], "these never had a row");
}

#[test]
fn stepped_every_tick() {
    check_seeds(0..6, 0..=LAST, 1);
}

#[test]
fn fed_many_ticks_at_once() {
    check_seeds(10..16, 0..=LAST, 9);
}

#[test]
fn opened_late() {
    check_seeds(20..26, 13..=LAST, 2);
}
