//! A story while it is still a row of words.

use std::cmp::Ordering;

use whilom_query::program::{BeatColumns, Cond, EventColumns, Node, Pattern, Program};
use whilom_query::value::{Base, NONE, Tick, Ty, Word};

/// A match or a partial match.
#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub tick: Tick,
    /// The head's columns, a witness, and for an open story its last tick.
    pub row: Vec<Word>,
    /// The greatest is listed first.
    pub score: f64,
}

/// One of a draft's events.
#[derive(Clone, Copy)]
pub(super) struct Happening<'a> {
    pub tick: Tick,
    pub beat: &'a BeatColumns,
    /// Which of the beat's alternatives it is.
    pub choice: usize,
    pub values: &'a [Word],
}

impl<'a> Happening<'a> {
    pub fn event(&self) -> &'a EventColumns {
        &self.beat.alternatives[self.choice]
    }
}

/// Whether a column of a pattern's head is the tick of a stage.
pub(super) fn is_stage_tick(pattern: &Pattern, column: usize) -> bool {
    let mut is_tick = false;
    for cond in pattern.stages.iter().flat_map(|stage| &stage.parts).flatten() {
        cond.walk(&mut |cond| {
            is_tick |= matches!(cond, Cond::Bind(var, value) if *var == pattern.outputs[column] && matches!(value.node, Node::Now));
        });
    }
    is_tick
}

/// Reads one pattern's drafts.
pub(super) struct Reader<'a> {
    pub program: &'a Program,
    pub pattern: &'a Pattern,
    /// The head's columns that say who is in a story: its references, or else all that are not a stage's tick.
    pub cast: Vec<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(program: &'a Program, pattern: &'a Pattern) -> Reader<'a> {
        let mut reader = Reader { program, pattern, cast: (0..pattern.outputs.len()).collect() };
        let is_reference = |&column: &usize| matches!(program.ty(pattern.ty).columns[column].ty.base, Base::Ref { .. });
        if reader.cast.iter().any(is_reference) {
            reader.cast.retain(is_reference);
        }
        reader.cast.retain(|&column| !is_stage_tick(pattern, column));
        reader
    }

    pub fn head<'d>(&self, draft: &'d Draft) -> &'d [Word] {
        &draft.row[..self.pattern.outputs.len()]
    }

    /// The type of a column of the head or the witness.
    pub fn ty(&self, column: usize) -> Ty {
        self.program.ty(self.pattern.record).columns[column].ty
    }

    /// The events that have happened, in the pattern's order.
    pub fn happenings<'d>(&self, draft: &'d Draft) -> impl Iterator<Item = Happening<'d>> + Clone + use<'a, 'd>
    where
        'a: 'd,
    {
        let witness = &draft.row[self.pattern.outputs.len()..];
        self.pattern.witness.beats.iter().filter(|beat| witness[beat.tick] != NONE).filter_map(|beat| {
            let choice = beat.choice.map_or(0, |column| witness[column] as usize);
            let values = &witness[beat.alternatives.get(choice)?.columns.clone()];
            Some(Happening { tick: witness[beat.tick], beat, choice, values })
        })
    }

    /// The ticks of its first and last events.
    pub fn span(&self, draft: &Draft) -> (Tick, Tick) {
        let ticks = self.happenings(draft).map(|it| it.tick);
        (ticks.clone().min().unwrap_or(draft.tick), ticks.max().unwrap_or(draft.tick))
    }

    /// The order in which stories are listed. No two are equal.
    pub fn order(&self, a: &Draft, b: &Draft) -> Ordering {
        let by_columns = || {
            let columns = self.program.ty(self.pattern.record).columns.iter().zip(a.row.iter().zip(&b.row));
            let mut orders = columns.map(|(column, (&a, &b))| self.program.vocabulary.compare(column.ty, a, b));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        };
        b.score.total_cmp(&a.score).then(a.tick.cmp(&b.tick)).then_with(by_columns)
    }
}
