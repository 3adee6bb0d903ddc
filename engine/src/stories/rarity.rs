//! How unlikely a story is in its own history, in bits: a term of `n` is something that comes once in `2^n` times.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use whilom_query::program::{Change, EventColumns, Kind};
use whilom_query::value::{Base, NONE, Ty, TypeId, Word};

use super::draft::{Draft, Happening, Reader, is_stage_tick};
use super::event_name;
use crate::error::Error;
use crate::exec::Scene;

/// A column with more values than this holds names, and not kinds or amounts.
const MOST_VALUES: usize = 256;
/// A kind of existent has at least this many members, on average.
const LEAST_PER_KIND: u64 = 4;
/// Floats are counted by their sign, exponent and leading digits.
const FLOAT_DETAIL: u32 = 48;

/// How often each value occurs.
#[derive(Clone, Debug, Default)]
pub(super) struct Census {
    counts: BTreeMap<Word, u64>,
    total: u64,
    /// Each value's surprise, once all are counted.
    bits: HashMap<Word, f64>,
}

fn bits(count: u64, total: u64) -> f64 {
    libm::log2(total as f64 / count.max(1) as f64).max(0.0)
}

impl Census {
    pub fn add(&mut self, value: Word) {
        *self.counts.entry(value).or_default() += 1;
        self.total += 1;
    }

    /// A kind is as surprising as it is rare. An amount is as surprising as those at least as extreme are rare.
    fn close(&mut self, is_amount: bool) {
        let mut below = 0;
        for (&value, &count) in &self.counts {
            let alike = if is_amount && value != NONE { (below + count).min(self.total - below) } else { count };
            self.bits.insert(value, bits(alike, self.total));
            below += count;
        }
    }

    fn surprise(&self, value: Word) -> f64 {
        self.bits.get(&value).copied().unwrap_or(0.0)
    }
}

fn counted_as(ty: Ty, value: Word) -> Word {
    if ty.base == Base::Float && value != NONE { value >> FLOAT_DETAIL } else { value }
}

/// The history of one kind of event.
struct Profile {
    total: u64,
    /// For each column, unless it holds names.
    columns: Vec<Option<Census>>,
}

impl Profile {
    fn read(scene: &Scene, ty: TypeId, change: Change) -> Result<Profile, Error> {
        let def = scene.program.ty(ty);
        let is_tick =
            |at| matches!(def.kind, Kind::Pattern(index) if is_stage_tick(&scene.program.patterns[index], at));
        let describes = |at: usize| !(matches!(def.columns[at].ty.base, Base::Ref { .. }) || is_tick(at));
        let mut profile = Profile {
            total: 0,
            columns: (0..def.columns.len()).map(|at| describes(at).then(Census::default)).collect(),
        };
        scene.chronicle.each_stretch(scene.program, ty, change, 0..=scene.now, &mut |log| {
            profile.total += log.ticks.len() as u64;
            for (at, (column, census)) in def.columns.iter().zip(&mut profile.columns).enumerate() {
                census
                    .iter_mut()
                    .for_each(|it| log.rows.column(at).iter().for_each(|&word| it.add(counted_as(column.ty, word))));
                census.take_if(|it| it.counts.len() > MOST_VALUES && column.ty.base != Base::Float);
            }
            super::stop_if_cancelled(scene)
        })?;
        for (column, census) in def.columns.iter().zip(&mut profile.columns) {
            census.take_if(|it| {
                column.ty.base != Base::Float && it.counts.len() > 2 && it.counts.len() as u64 == it.total
            });
            census.iter_mut().for_each(|it| it.close(matches!(column.ty.base, Base::Int | Base::Float)));
        }
        Ok(profile)
    }
}

/// One feature that sorts an existent's members into kinds.
struct Kinds {
    column: usize,
    census: Census,
    /// By id, the value that each started with.
    members: HashMap<Word, Word>,
}

fn kinds_of(scene: &Scene, ty: TypeId) -> Result<Vec<Kinds>, Error> {
    let (def, mut all) = (scene.program.ty(ty), vec![]);
    for (column, census) in Profile::read(scene, ty, Change::Start)?.columns.into_iter().enumerate() {
        let is_kind = matches!(def.columns[column].ty.base, Base::Enum(_) | Base::Bool | Base::Text);
        let census = census.filter(|it| is_kind && it.counts.len() as u64 * LEAST_PER_KIND <= it.total);
        all.extend(census.map(|census| Kinds { column, census, members: HashMap::new() }));
    }
    scene.chronicle.each_stretch(scene.program, ty, Change::Start, 0..=scene.now, &mut |log| {
        for kinds in &mut all {
            kinds.members.extend(log.rows.column(0).iter().copied().zip(log.rows.column(kinds.column).iter().copied()));
        }
        Ok(())
    })?;
    Ok(all)
}

/// What a term is about. It is put into words only for the stories that are listed.
#[derive(Clone, Copy)]
pub(super) enum Oddity<'a> {
    /// Which alternative it was.
    Event(&'a EventColumns),
    Column(&'a EventColumns, usize, Word),
    /// A column of the head, and a feature of whom it names.
    Kind(usize, TypeId, usize, Word),
    Pace(i64),
}

/// Scores one pattern's stories.
pub(super) struct Rarity<'a> {
    reader: &'a Reader<'a>,
    events: HashMap<(TypeId, Change), Profile>,
    kinds: HashMap<TypeId, Vec<Kinds>>,
    paces: Census,
}

impl<'a> Rarity<'a> {
    /// `paces` has how long each of the pattern's stories took.
    pub fn new(reader: &'a Reader<'a>, scene: &Scene, mut paces: Census) -> Result<Rarity<'a>, Error> {
        paces.close(true);
        let mut rarity = Rarity { reader, events: HashMap::new(), kinds: HashMap::new(), paces };
        for event in reader.pattern.witness.beats.iter().flat_map(|beat| &beat.alternatives) {
            if !rarity.events.contains_key(&(event.ty, event.change)) {
                rarity.events.insert((event.ty, event.change), Profile::read(scene, event.ty, event.change)?);
            }
        }
        for &column in &reader.cast {
            if let Base::Ref { of, .. } = reader.ty(column).base
                && !rarity.kinds.contains_key(&of)
            {
                rarity.kinds.insert(of, kinds_of(scene, of)?);
            }
        }
        Ok(rarity)
    }

    /// Visits each term of a story's score.
    pub fn each_term<'d>(&self, draft: &'d Draft, visit: &mut impl FnMut(Oddity<'d>, f64))
    where
        'a: 'd,
    {
        self.reader.happenings(draft).for_each(|happening| self.each_term_of(happening, visit));
        for &at in &self.reader.cast {
            let Base::Ref { of, .. } = self.reader.ty(at).base else { continue };
            for kinds in &self.kinds[&of] {
                if let Some(&value) = kinds.members.get(&draft.row[at]) {
                    visit(Oddity::Kind(at, of, kinds.column, value), kinds.census.surprise(value));
                }
            }
        }
        let (start, end) = self.reader.span(draft);
        visit(Oddity::Pace(end - start), self.paces.surprise(end - start));
    }

    fn each_term_of<'d>(&self, happening: Happening<'d>, visit: &mut impl FnMut(Oddity<'d>, f64)) {
        let profile = |event: &EventColumns| &self.events[&(event.ty, event.change)];
        let event = happening.event();
        let is_other = |other: &&EventColumns| (other.ty, other.change) != (event.ty, event.change);
        let others: u64 = happening.beat.alternatives.iter().filter(is_other).map(|it| profile(it).total).sum();
        if others > 0 && profile(event).total > 0 {
            visit(Oddity::Event(event), bits(profile(event).total, profile(event).total + others));
        }
        let columns = self.reader.program.ty(event.ty).columns.iter().zip(&profile(event).columns);
        for (at, (&value, (column, census))) in happening.values.iter().zip(columns).enumerate() {
            census
                .iter()
                .for_each(|it| visit(Oddity::Column(event, at, value), it.surprise(counted_as(column.ty, value))));
        }
    }

    /// A story's terms in words, without those that are 0.
    pub fn terms(&self, draft: &Draft) -> Vec<(String, f64)> {
        let mut terms: Vec<(String, f64)> = vec![];
        self.each_term(draft, &mut |oddity, bits| {
            let label = self.describe(oddity);
            match terms.iter_mut().find(|(known, _)| *known == label) {
                Some((_, sum)) => *sum += bits,
                None => terms.extend((bits > 0.0).then_some((label, bits))),
            }
        });
        terms
    }

    fn describe(&self, oddity: Oddity) -> String {
        let program = self.reader.program;
        let valued = |ty: TypeId, column: usize, value: Word| {
            let column = &program.ty(ty).columns[column];
            format!("{} {}", column.name, program.vocabulary.quote(column.ty, value))
        };
        match oddity {
            Oddity::Event(event) => event_name(program, event.ty, event.change),
            Oddity::Column(event, column, value) => {
                format!("{} with {}", event_name(program, event.ty, event.change), valued(event.ty, column, value))
            }
            Oddity::Kind(at, of, column, value) => {
                format!("{} with {}", program.ty(self.reader.pattern.ty).columns[at].name, valued(of, column, value))
            }
            Oddity::Pace(1) => "taking 1 tick".into(),
            Oddity::Pace(ticks) => format!("taking {ticks} ticks"),
        }
    }
}
