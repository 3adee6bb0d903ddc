//! How common things are in a history: the values of events, and the kinds and the fame of those who take part.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use whilom_query::program::{Change, Column, Kind};
use whilom_query::value::{Base, NONE, Ty, TypeId, Word};

use super::draft::is_stage_tick;
use super::stop_if_cancelled;
use crate::error::Error;
use crate::exec::Scene;

/// A column of ints with more values than this holds ids, and not kinds or amounts.
const MOST_VALUES: usize = 256;
/// A column of texts with more than this holds names.
const MOST_TEXTS: usize = 24;
/// A kind of existent has at least this many members, on average.
const LEAST_PER_KIND: u64 = 4;
/// Floats are counted by their sign, exponent and leading digits.
const FLOAT_DETAIL: u32 = 48;

/// How often each value occurs.
#[derive(Clone, Debug, Default)]
pub(super) struct Census {
    counts: BTreeMap<Word, u64>,
    total: u64,
    /// Each value's surprise, once all are counted, and whether it is nearer the greatest than the least.
    bits: HashMap<Word, (f64, bool)>,
}

/// Which values are surprising.
#[derive(Clone, Copy)]
pub(super) enum Rare {
    /// Those that few others equal.
    Kinds,
    /// Those that few others go beyond, at either end.
    Extremes,
    Least,
    Greatest,
}

pub(super) fn bits(count: u64, total: u64) -> f64 {
    libm::log2(total as f64 / count.max(1) as f64).max(0.0)
}

impl Census {
    pub fn add(&mut self, value: Word) {
        *self.counts.entry(value).or_default() += 1;
        self.total += 1;
    }

    pub fn close(&mut self, rare: Rare) {
        let mut below = 0;
        for (&value, &count) in &self.counts {
            let (at_most, at_least) = (below + count, self.total - below);
            let alike = match rare {
                _ if value == NONE => count,
                Rare::Kinds => count,
                Rare::Extremes => at_most.min(at_least),
                Rare::Least => at_most,
                Rare::Greatest => at_least,
            };
            self.bits.insert(value, (bits(alike, self.total), at_least < at_most));
            below += count;
        }
    }

    pub fn surprise(&self, value: Word) -> f64 {
        self.bits.get(&value).map_or(0.0, |it| it.0)
    }

    pub fn is_high(&self, value: Word) -> bool {
        self.bits.get(&value).is_some_and(|it| it.1)
    }
}

pub(super) fn counted_as(ty: Ty, value: Word) -> Word {
    if ty.base == Base::Float && value != NONE { value >> FLOAT_DETAIL } else { value }
}

fn is_name(column: &Column) -> bool {
    column.ty.base == Base::Text && (column.name.ends_with("name") || column.name == "given")
}

/// The history of one kind of event.
pub(super) struct Profile {
    pub total: u64,
    /// For each column, unless it holds names.
    pub columns: Vec<Option<Census>>,
}

impl Profile {
    pub fn read(scene: &Scene, ty: TypeId, change: Change) -> Result<Profile, Error> {
        let def = scene.program.ty(ty);
        let is_tick =
            |at| matches!(def.kind, Kind::Pattern(index) if is_stage_tick(&scene.program.patterns[index], at));
        let describes =
            |(at, it): (usize, &Column)| !(matches!(it.ty.base, Base::Ref { .. }) || is_name(it) || is_tick(at));
        let columns = def.columns.iter().enumerate().map(|it| describes(it).then(Census::default)).collect();
        let mut profile = Profile { total: 0, columns };
        scene.chronicle.each_stretch(scene.program, ty, change, 0..=scene.now, &mut |log| {
            profile.total += log.ticks.len() as u64;
            for (at, (column, census)) in def.columns.iter().zip(&mut profile.columns).enumerate() {
                census
                    .iter_mut()
                    .for_each(|it| log.rows.column(at).iter().for_each(|&word| it.add(counted_as(column.ty, word))));
                census.take_if(|it| match column.ty.base {
                    Base::Text => it.counts.len() > MOST_TEXTS,
                    Base::Int => it.counts.len() > MOST_VALUES,
                    _ => false,
                });
            }
            stop_if_cancelled(scene)
        })?;
        for (column, census) in def.columns.iter().zip(&mut profile.columns) {
            census.take_if(|it| {
                column.ty.base != Base::Float && it.counts.len() > 2 && it.counts.len() as u64 == it.total
            });
            let rare = if matches!(column.ty.base, Base::Int | Base::Float) { Rare::Extremes } else { Rare::Kinds };
            census.iter_mut().for_each(|it| it.close(rare));
        }
        Ok(profile)
    }
}

/// Something that is known of each member of an existent.
pub(super) struct Trait {
    /// The feature, or nothing for the number of events that name the member.
    pub column: Option<usize>,
    pub census: Census,
    /// By id.
    pub members: HashMap<Word, Word>,
}

/// The features that sort an existent's members into kinds, as each started, and their fame in some kinds of event.
pub(super) fn traits(scene: &Scene, ty: TypeId, events: &[(TypeId, Change)]) -> Result<Vec<Trait>, Error> {
    let (def, mut all) = (scene.program.ty(ty), vec![]);
    for (column, census) in Profile::read(scene, ty, Change::Start)?.columns.into_iter().enumerate() {
        let is_kind = matches!(def.columns[column].ty.base, Base::Enum(_) | Base::Bool | Base::Text);
        let census = census.filter(|it| is_kind && it.counts.len() as u64 * LEAST_PER_KIND <= it.total);
        all.extend(census.map(|census| Trait { column: Some(column), census, members: HashMap::new() }));
    }
    scene.chronicle.each_stretch(scene.program, ty, Change::Start, 0..=scene.now, &mut |log| {
        for Trait { column, members, .. } in &mut all {
            let values = column.iter().flat_map(|&column| log.rows.column(column));
            members.extend(log.rows.column(0).iter().copied().zip(values.copied()));
        }
        Ok(())
    })?;
    all.push(fame(scene, ty, events)?);
    Ok(all)
}

fn fame(scene: &Scene, existent: TypeId, events: &[(TypeId, Change)]) -> Result<Trait, Error> {
    let (mut members, mut census) = (HashMap::<Word, Word>::new(), Census::default());
    for &(ty, change) in events {
        let def = scene.program.ty(ty);
        let names = |&at: &usize| {
            matches!(def.columns[at].ty.base, Base::Ref { of, .. } if of == existent) && !(def.symmetric && at == 1)
        };
        let columns: Vec<usize> = (0..def.columns.len()).filter(names).collect();
        scene.chronicle.each_stretch_of(scene.program, ty, change, 0..=scene.now, &columns, &mut |log| {
            log.rows.columns(..).into_iter().flatten().for_each(|&id| *members.entry(id).or_default() += 1);
            stop_if_cancelled(scene)
        })?;
    }
    members.remove(&NONE);
    members.values().for_each(|&count| census.add(count));
    census.close(Rare::Greatest);
    Ok(Trait { column: None, census, members })
}
