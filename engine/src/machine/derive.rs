//! Keeps views and patterns current.
//!
//! Those that something reads within a tick are stepped in it, in layers: a layer's changes are known before the next
//! is fed. The other views lag. They are fed every tick and advanced many ticks at once, which costs far less.

use whilom_dataflow::Time;
use whilom_query::plan::Reads;
use whilom_query::program::{Change, Derivation, Kind, Program};
use whilom_query::value::{Tick, TypeId};

use super::feeds::{Views, take_output, take_rows};
use super::{Retold, Setting};
use crate::error::Error;
use crate::exec::{Cost, Meter, Sight};
use crate::patterns::{self, Matcher};
use crate::state::Moment;
use crate::table::Rows;

/// The lagging views are advanced once they are this many rows or ticks behind, which bounds their memory.
const MOST_ROWS_BEHIND: usize = 100_000;
const MOST_TICKS_BEHIND: Tick = 100_000;

#[derive(Default)]
pub(super) struct Derive {
    layers: Vec<Layer>,
    pub lagging: Option<Views>,
    /// The tick through which the lagging views are known, once the dataflows hold the world's state.
    caught_up: Option<Tick>,
    /// By pattern.
    matching: Vec<Cost>,
}

enum Layer {
    Views(Box<Views>),
    Pattern(usize, Box<Matcher>),
}

/// What a view or pattern reads.
pub(crate) fn reads(program: &Program, derivation: &Derivation) -> Reads {
    match derivation {
        Derivation::Pattern(index) => patterns::reads(program, &program.patterns[*index]),
        Derivation::Views { views, .. } => {
            let clauses = views
                .iter()
                .flat_map(|&ty| if let Kind::View(clauses) = &program.ty(ty).kind { &clauses[..] } else { &[] });
            Reads::of(program, clauses.flat_map(|clause| &clause.body))
        }
    }
}

/// The types that it fills, but for their faults.
pub(crate) fn products(program: &Program, derivation: &Derivation) -> Vec<TypeId> {
    match derivation {
        Derivation::Pattern(index) => {
            let pattern = &program.patterns[*index];
            vec![pattern.ty, pattern.partial, pattern.record]
        }
        Derivation::Views { views, .. } => views.clone(),
    }
}

impl Derive {
    /// `prompt` has the types that are read within a tick by other things than these derivations.
    pub fn new(
        moment: &Moment,
        derivations: &[&Derivation],
        mut prompt: Vec<TypeId>,
        mut retold: Retold,
        meter: &Meter,
    ) -> Derive {
        let program = &*moment.program;
        let is_prompt = |it: &Derivation, prompt: &[TypeId]| {
            matches!(it, Derivation::Pattern(_)) || products(program, it).iter().any(|ty| prompt.contains(ty))
        };
        for derivation in derivations.iter().rev() {
            let reads = reads(program, derivation);
            // A view's history is fed from outside its dataflow, so it must be known by then.
            if is_prompt(derivation, &prompt) { prompt.extend(reads.types()) } else { prompt.extend(reads.history) }
        }
        let (mut layers, mut group, mut lagging, mut patterns) = (vec![], vec![], vec![], vec![]);
        let mut close = |group: &mut Vec<TypeId>, patterns: &mut Vec<usize>| {
            layers.extend(
                (!group.is_empty()).then(|| Layer::Views(Box::new(Views::new(moment, &std::mem::take(group), meter)))),
            );
            for index in patterns.drain(..) {
                layers.push(Layer::Pattern(
                    index,
                    Box::new(retold.0.remove(&index).unwrap_or_else(|| Matcher::new(program, index))),
                ));
            }
        };
        for derivation in derivations {
            match derivation {
                Derivation::Pattern(index) => patterns.push(*index),
                Derivation::Views { views, .. } if !is_prompt(derivation, &prompt) => lagging.extend(views),
                Derivation::Views { views, .. } => {
                    let reads = reads(program, derivation);
                    let is_waiting = |ty| matches!(program.ty(ty).kind, Kind::Pattern(it) | Kind::Partial(it) if patterns.contains(&it));
                    if reads.history.iter().any(|ty| group.contains(ty)) || reads.types().any(is_waiting) {
                        close(&mut group, &mut patterns);
                    }
                    group.extend(views);
                }
            }
        }
        close(&mut group, &mut patterns);
        Derive {
            layers,
            lagging: (!lagging.is_empty()).then(|| Views::new(moment, &lagging, meter)),
            caught_up: None,
            matching: vec![Cost::default(); program.patterns.len()],
        }
    }

    pub fn matchers(&self) -> impl Iterator<Item = (usize, &Matcher)> {
        self.layers
            .iter()
            .filter_map(|layer| if let Layer::Pattern(index, it) = layer { Some((*index, &**it)) } else { None })
    }

    pub fn matchers_mut(&mut self) -> impl Iterator<Item = (usize, &mut Matcher)> {
        self.layers
            .iter_mut()
            .filter_map(|layer| if let Layer::Pattern(index, it) = layer { Some((*index, &mut **it)) } else { None })
    }

    pub fn into_matchers(self) -> impl Iterator<Item = (usize, Matcher)> {
        self.layers
            .into_iter()
            .filter_map(|layer| if let Layer::Pattern(index, it) = layer { Some((index, *it)) } else { None })
    }

    /// What each dataflow, view and pattern has cost.
    pub fn costs(&self, program: &Program) -> Vec<(Vec<TypeId>, Cost)> {
        let of_layer = |layer: &Layer| match layer {
            Layer::Views(views) => views.costs(),
            Layer::Pattern(index, _) => vec![(vec![program.patterns[*index].ty], self.matching[*index])],
        };
        self.layers.iter().flat_map(of_layer).chain(self.lagging.iter().flat_map(Views::costs)).collect()
    }

    /// Gives new dataflows the world as it stands. The state has their results already, unless a revision has changed
    /// what they mean.
    pub fn prime(&mut self, moment: &Moment, is_revised: bool, setting: &Setting) -> Result<(), Error> {
        if self.caught_up.is_none() {
            let prompt = self
                .layers
                .iter_mut()
                .filter_map(|layer| if let Layer::Views(views) = layer { Some(&mut **views) } else { None });
            for views in prompt.chain(&mut self.lagging) {
                views.push_everything(&moment.scene(Sight::Query, setting.chronicle, setting.meter))?;
                let results = views.advance(Time { tick: moment.now, step: 0 })?;
                if is_revised {
                    views.owe(moment, &results);
                }
            }
            self.caught_up = Some(moment.now);
        }
        Ok(())
    }

    /// The first tick in which a view that is stepped, or a pattern, may change by itself.
    pub fn next_due(&self, now: Tick) -> Option<Tick> {
        let due = |layer: &Layer| match layer {
            Layer::Views(views) => views.next_due(),
            Layer::Pattern(_, matcher) => matcher.next_due(now),
        };
        self.layers.iter().filter_map(due).min()
    }

    /// Adds the views' changes in one transaction of tick 0's set-up to the moment's.
    pub fn set_up(&mut self, moment: &mut Moment, time: Time) -> Result<(), Error> {
        self.layers.iter_mut().try_for_each(|it| {
            if let Layer::Views(views) = it { step_views(views, moment, time, true) } else { Ok(()) }
        })
    }

    /// Adds the changes of every layer to the moment's, none of which is in the state yet.
    pub fn step(&mut self, moment: &mut Moment, time: Time, setting: &Setting) -> Result<(), Error> {
        self.layers.iter_mut().try_for_each(|layer| match layer {
            Layer::Views(views) => step_views(views, moment, time, false),
            Layer::Pattern(index, matcher) => {
                let (began, visited) = (setting.meter.timing.then(std::time::Instant::now), setting.meter.visit(0));
                step_pattern(*index, matcher, moment, setting)?;
                let matches = moment.changes.delta(moment.program.patterns[*index].ty).occurred.len();
                self.matching[*index].add(began, (setting.meter.visit(0) - visited) as usize, matches);
                Ok(())
            }
        })
    }

    /// Starts the lagging views from a tick that has finished and in which they have no rows yet.
    pub fn start_lagging(
        &mut self,
        moment: &mut Moment,
        recorded_through: Tick,
        setting: &mut Setting,
    ) -> Result<(), Error> {
        if let Some(views) = &mut self.lagging {
            views.push_everything(&moment.scene(Sight::Query, setting.chronicle, setting.meter))?;
        }
        self.caught_up = Some(moment.now - 1);
        self.catch_up(moment, moment.now, recorded_through, setting)
    }

    /// Call it before the moment's changes are in the state.
    pub fn feed_lagging(&mut self, moment: &Moment) {
        self.lagging.iter_mut().for_each(|views| views.push_changes(moment, Time { tick: moment.now, step: 0 }, false));
    }

    pub fn lags_far(&self, now: Tick) -> bool {
        let is_far = |views: &Views| {
            views.pending() > MOST_ROWS_BEHIND || self.caught_up.is_some_and(|it| now - it > MOST_TICKS_BEHIND)
        };
        self.lagging.as_ref().is_some_and(is_far)
    }

    /// Brings the lagging views' state and history up to a tick, recording their changes after `recorded_through`.
    pub fn catch_up(
        &mut self,
        moment: &mut Moment,
        through: Tick,
        recorded_through: Tick,
        setting: &mut Setting,
    ) -> Result<(), Error> {
        let Some(views) = self.lagging.as_mut().filter(|_| self.caught_up.is_some_and(|tick| tick < through)) else {
            return Ok(());
        };
        let mut outputs = views.advance(Time { tick: through, step: 0 })?;
        self.caught_up = Some(through);
        outputs.sort_by_key(|output| (output.ty, output.time));
        for same in outputs.chunk_by(|a, b| (a.ty, a.time) == (b.ty, b.time)) {
            let (ty, tick) = (same[0].ty, same[0].time.tick);
            same.iter().for_each(|output| take_output(moment, output));
            moment.apply_and_compact(ty);
            moment.history.add(ty, tick, moment.changes.delta(ty));
            if tick > recorded_through {
                setting.chronicle.record(&moment.program, ty, tick, moment.changes.delta(ty));
            }
            if tick < moment.now {
                moment.changes.delta_mut(ty).clear();
            }
        }
        Ok(())
    }
}

fn step_views(views: &mut Views, moment: &mut Moment, time: Time, is_set_up: bool) -> Result<(), Error> {
    views.push_changes(moment, time, is_set_up);
    views.advance(time)?.iter().for_each(|output| take_output(moment, output));
    Ok(())
}

fn step_pattern(index: usize, matcher: &mut Matcher, moment: &mut Moment, setting: &Setting) -> Result<(), Error> {
    let found = matcher.step(&moment.scene(Sight::Pattern, setting.chronicle, setting.meter))?;
    let (pattern, now) = (&moment.program.patterns[index], moment.now);
    let (ty, partial, record) = (pattern.ty, pattern.partial, pattern.record);
    take_rows(moment, ty, Change::Occur, now, &found.matches);
    take_rows(moment, record, Change::Occur, now, &found.matches);
    take_rows(moment, partial, Change::End, now, &found.closed);
    take_rows(moment, partial, Change::Start, now, &found.opened);
    if let Some((fault, faults)) = found.fault.as_ref().zip(moment.program.ty(ty).faults) {
        let message = moment.program.vocabulary.texts.intern(fault);
        take_rows(moment, faults, Change::Start, now, &Rows::from_columns(vec![vec![message]], 1));
    }
    Ok(())
}
