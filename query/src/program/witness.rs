//! Witnesses: the tick and the event of each stage of a match, as a row of words.

use super::{Body, Change, Cond, Kind, Program, Read, Stage};
use crate::value::{Ty, TypeId, Vocabulary, Word};

/// The columns of a pattern's witnesses.
#[derive(Clone, Debug, Default)]
pub struct Witness {
    /// One for each part and repetition of each stage, in order.
    pub beats: Vec<BeatColumns>,
    /// Each column's type.
    pub types: Vec<Ty>,
}

/// Where one event of a match is. All of its columns are `none` until it has happened.
#[derive(Clone, Debug)]
pub struct BeatColumns {
    /// The index of its stage.
    pub stage: usize,
    /// The index of its part in that stage.
    pub part: usize,
    /// The column of its tick, which is its first.
    pub tick: usize,
    /// The column that tells which alternative it was, if there are several.
    pub choice: Option<usize>,
    /// The events that it may be.
    pub alternatives: Vec<EventColumns>,
    /// The column after its last.
    pub end: usize,
}

/// Where the row of one kind of event is.
#[derive(Clone, Debug)]
pub struct EventColumns {
    /// The event's type.
    pub ty: TypeId,
    /// Which of the type's events, without an update's mask.
    pub change: Change,
    /// They hold the type's leading columns.
    pub columns: std::ops::Range<usize>,
}

/// A body as bodies that each begin with one event, if it begins with an `or` of such. Otherwise itself.
pub fn alternatives(body: &[Cond]) -> Vec<Body> {
    if let [Cond::Any { branches, first: false, .. }, rest @ ..] = body {
        let split: Vec<Body> = branches.iter().flat_map(|branch| alternatives(branch)).collect();
        if split.iter().all(|branch| event_of(branch).is_some()) {
            return split.into_iter().map(|branch| [&branch, rest].concat()).collect();
        }
    }
    vec![body.to_vec()]
}

/// The event that is a body's first atom.
fn event_of(body: &[Cond]) -> Option<(TypeId, Change)> {
    let atom = body.iter().find_map(|cond| if let Cond::Atom(atom) = cond { Some(atom) } else { None })?;
    if let Read::Event(change) = atom.read { Some((atom.ty, change)) } else { None }
}

impl Witness {
    pub(crate) fn of(program: &Program, stages: &[Stage]) -> Witness {
        let mut witness = Witness::default();
        for (index, stage) in stages.iter().enumerate() {
            for (part, body) in stage.parts.iter().enumerate() {
                (0..stage.times).for_each(|_| witness.add_beat(program, index, part, body));
            }
        }
        witness
    }

    fn add_beat(&mut self, program: &Program, stage: usize, part: usize, body: &[Cond]) {
        let (bodies, tick) = (alternatives(body), self.types.len());
        let choice = (bodies.len() > 1).then_some(tick + 1);
        self.types.resize(choice.unwrap_or(tick) + 1, Ty::INT.or_none());
        let alternatives = bodies.iter().map(|body| {
            let (ty, change) = event_of(body).expect("a stage begins with an event");
            let (def, start) = (program.ty(ty), self.types.len());
            let is_keys_only = matches!(def.kind, Kind::Affinity(_)) && change.kind() != Change::Update(0);
            let width = if is_keys_only { def.identity() } else { def.columns.len() };
            self.types.extend(def.columns[..width].iter().map(|column| column.ty.or_none()));
            EventColumns { ty, change: change.kind(), columns: start..start + width }
        });
        let alternatives = alternatives.collect();
        self.beats.push(BeatColumns { stage, part, tick, choice, alternatives, end: self.types.len() });
    }

    /// Whether `offered` is smaller than `kept`. Both are the leading columns of a witness.
    #[inline]
    pub fn precedes(&self, offered: impl Iterator<Item = Word>, kept: &[Word], vocabulary: &Vocabulary) -> bool {
        let difference = offered.zip(kept).zip(&self.types).find(|((offered, kept), _)| offered != *kept);
        difference.is_some_and(|((offered, &kept), &ty)| vocabulary.compare(ty, offered, kept).is_lt())
    }

    /// Replaces `kept` with `offered` if that is smaller.
    #[inline]
    pub fn keep_smaller(&self, kept: &mut [Word], offered: &[Word], vocabulary: &Vocabulary) {
        if self.precedes(offered.iter().copied(), kept, vocabulary) {
            kept.copy_from_slice(offered);
        }
    }
}
