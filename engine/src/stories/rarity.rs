//! How unlikely a story is in its own history, in bits: a term of `n` is something that comes once in `2^n` times.
//!
//! A reader tires of one surprise, so a term counts for less once a listed story has had it.

use hashbrown::HashMap;
use whilom_query::program::{Change, EventColumns, Program};
use whilom_query::value::{Base, TickLength, TypeId, Word};

use super::census::{Census, Profile, Rare, Trait, bits, counted_as, traits};
use super::draft::{Draft, Happening, Reader};
use super::event_name;
use crate::error::Error;
use crate::exec::Scene;

/// How often a term can be halved. Scores then settle, so that a long ranking need not keep working them out again.
const MOST_HALVINGS: u8 = 3;

/// What a term is about. It is put into words only for the stories that are listed.
#[derive(Clone, Copy)]
enum Oddity<'a> {
    /// Which alternative it was.
    Event(&'a EventColumns),
    Column(&'a EventColumns, usize, Word),
    /// A column of the head, and a feature of whom it names.
    Kind(usize, TypeId, usize, Word),
    /// A column of the head, and the number of events of whom it names.
    Fame(usize, Word),
    Pace(i64),
}

/// What makes the terms of two stories the same surprise.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Theme {
    Event(TypeId, Change),
    Value(TypeId, usize, Word),
    Member(TypeId, Word),
    /// Whether it was slow.
    Pace(bool),
}

/// What all of a pattern's stories are like.
#[derive(Default)]
pub(super) struct Overview {
    paces: Census,
    first: Option<Vec<Word>>,
    /// For each column of a draft, whether any two differ in it. It is empty until there are two.
    varies: Vec<bool>,
}

impl Overview {
    pub fn add(&mut self, reader: &Reader, draft: &Draft) {
        let (start, end) = reader.span(draft);
        self.paces.add(end - start);
        let Some(first) = &self.first else { return self.first = Some(draft.row.clone()) };
        self.varies.resize(first.len(), false);
        self.varies.iter_mut().zip(first.iter().zip(&draft.row)).for_each(|(varies, (a, b))| *varies |= a != b);
    }
}

/// Scores one pattern's stories.
pub(super) struct Rarity<'a> {
    reader: &'a Reader<'a>,
    events: HashMap<(TypeId, Change), Profile>,
    traits: HashMap<TypeId, Vec<Trait>>,
    overview: Overview,
    halvings: HashMap<Theme, u8>,
}

impl<'a> Rarity<'a> {
    pub fn new(reader: &'a Reader<'a>, scene: &Scene, mut overview: Overview) -> Result<Rarity<'a>, Error> {
        // The slowest stories that a `within` allows are slow only because it stops there.
        overview.paces.close(if reader.pattern.within.is_some() { Rare::Least } else { Rare::Extremes });
        let (events, known, halvings) = Default::default();
        let mut rarity = Rarity { reader, events, traits: known, overview, halvings };
        for event in reader.pattern.witness.beats.iter().flat_map(|beat| &beat.alternatives) {
            if !rarity.events.contains_key(&(event.ty, event.change)) {
                rarity.events.insert((event.ty, event.change), Profile::read(scene, event.ty, event.change)?);
            }
        }
        let events: Vec<_> = rarity.events.keys().copied().collect();
        for &column in &reader.cast {
            if let Base::Ref { of, .. } = reader.ty(column).base
                && !rarity.traits.contains_key(&of)
            {
                rarity.traits.insert(of, traits(scene, of, &events)?);
            }
        }
        Ok(rarity)
    }

    /// It never rises.
    pub fn score(&self, draft: &Draft) -> f64 {
        let mut score = 0.0;
        self.each_term(draft, &mut |_, theme, bits| score += self.worth(theme, bits));
        score
    }

    fn worth(&self, theme: Theme, bits: f64) -> f64 {
        bits / f64::from(1 << self.halvings.get(&theme).copied().unwrap_or(0))
    }

    /// The terms of a story that is being listed, in words and without those that are 0. They count for less afterwards.
    pub fn list(&mut self, draft: &Draft) -> Vec<(String, f64)> {
        let (mut terms, mut themes) = (Vec::<(String, f64)>::new(), vec![]);
        self.each_term(draft, &mut |oddity, theme, bits| {
            let (label, worth) = (self.describe(oddity), self.worth(theme, bits));
            themes.extend((!themes.contains(&theme)).then_some(theme));
            match terms.iter_mut().find(|(known, _)| *known == label) {
                Some((_, sum)) => *sum += worth,
                None => terms.extend((worth > 0.0).then_some((label, worth))),
            }
        });
        for theme in themes {
            let halvings = self.halvings.entry(theme).or_default();
            *halvings = MOST_HALVINGS.min(*halvings + 1);
        }
        terms
    }

    fn each_term<'d>(&self, draft: &'d Draft, visit: &mut impl FnMut(Oddity<'d>, Theme, f64))
    where
        'a: 'd,
    {
        self.reader.happenings(draft).for_each(|happening| self.each_term_of(happening, visit));
        for &at in &self.reader.cast {
            let Base::Ref { of, .. } = self.reader.ty(at).base else { continue };
            for Trait { column, census, members } in &self.traits[&of] {
                let Some(&value) = members.get(&draft.row[at]) else { continue };
                match *column {
                    Some(it) => {
                        visit(Oddity::Kind(at, of, it, value), Theme::Value(of, it, value), census.surprise(value))
                    }
                    // Those in a story are likely to be the busy ones, so fame would drown the rest at its full weight.
                    None => {
                        visit(Oddity::Fame(at, value), Theme::Member(of, draft.row[at]), census.surprise(value) / 2.0)
                    }
                }
            }
        }
        let ((start, end), paces) = (self.reader.span(draft), &self.overview.paces);
        visit(Oddity::Pace(end - start), Theme::Pace(paces.is_high(end - start)), paces.surprise(end - start));
    }

    fn each_term_of<'d>(&self, happening: Happening<'d>, visit: &mut impl FnMut(Oddity<'d>, Theme, f64)) {
        let profile = |event: &EventColumns| &self.events[&(event.ty, event.change)];
        let event = happening.event();
        let is_other = |other: &&EventColumns| (other.ty, other.change) != (event.ty, event.change);
        let others: u64 = happening.beat.alternatives.iter().filter(is_other).map(|it| profile(it).total).sum();
        let own = profile(event);
        if others > 0 && own.total > 0 {
            visit(Oddity::Event(event), Theme::Event(event.ty, event.change), bits(own.total, own.total + others));
        }
        let columns = self.reader.program.ty(event.ty).columns.iter().zip(&own.columns);
        let start = self.reader.pattern.outputs.len() + event.columns.start;
        for (at, (&value, (column, census))) in happening.values.iter().zip(columns).enumerate() {
            // What every story has tells none from another.
            let Some(census) = census.as_ref().filter(|_| self.overview.varies.get(start + at) != Some(&false)) else {
                continue;
            };
            let counted = counted_as(column.ty, value);
            visit(Oddity::Column(event, at, value), Theme::Value(event.ty, at, counted), census.surprise(counted));
        }
    }

    fn describe(&self, oddity: Oddity) -> String {
        let program = self.reader.program;
        let valued = |ty: TypeId, column: usize, value: Word| {
            let column = &program.ty(ty).columns[column];
            format!("{} {}", column.name, program.vocabulary.quote(column.ty, value))
        };
        let role = |at: usize| &program.ty(self.reader.pattern.ty).columns[at].name;
        match oddity {
            Oddity::Event(event) => event_name(program, event.ty, event.change),
            Oddity::Column(event, column, value) => {
                format!("{} with {}", event_name(program, event.ty, event.change), valued(event.ty, column, value))
            }
            Oddity::Kind(at, of, column, value) => format!("{} with {}", role(at), valued(of, column, value)),
            Oddity::Fame(at, events) => format!("{} in {events} events", role(at)),
            Oddity::Pace(ticks) => format!("taking {}", duration(program, ticks)),
        }
    }
}

/// A number of ticks, in the largest of a few units of which it has at least two.
fn duration(program: &Program, ticks: i64) -> String {
    const DAY: f64 = 86_400.0;
    let seconds = program.vocabulary.calendar.map_or(0.0, |calendar| match calendar.length {
        TickLength::Nanoseconds(each) => ticks as f64 * each as f64 / 1e9,
        TickLength::Months(each) => ticks as f64 * each as f64 * 30.44 * DAY,
    });
    let units = [("years", 365.2425 * DAY), ("days", DAY), ("hours", 3_600.0), ("minutes", 60.0)];
    match units.into_iter().find(|&(_, length)| seconds >= 2.0 * length) {
        Some((unit, length)) => format!("{:.0} {unit}", seconds / length),
        None if ticks == 1 => "1 tick".into(),
        None => format!("{ticks} ticks"),
    }
}
