//! Reads a type's history out of the chronicle in batches of whole ticks, so that it is never all in memory.
//!
//! A batch has the columns that a program sees, and then the times. It is sorted, so that no file depends on the order in which
//! the engine happened to hold a tick's rows.

use std::borrow::Cow;

use hashbrown::HashMap;
use whilom_query::plan::Layout;
use whilom_query::program::{Change, Kind};
use whilom_query::value::{ESCHATON, NONE, Tick, Ty, TypeId, Word};

use super::Stop;
use super::sheet::Part;
use crate::decay::{Anchor, Law};
use crate::error::Error;
use crate::exec::Scene;
use crate::history::{Tape, state_at};
use crate::table::{Columns, Rows, ranks, sorted};

/// A batch is closed at the end of the tick in which it reaches this many rows.
const BATCH_ROWS: usize = 1 << 20;

pub(super) type Take<'t> = &'t mut dyn FnMut(&Rows) -> Result<(), Stop>;

/// The history through a scene's tick.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a>(pub Scene<'a>, pub &'a Lives);

/// The lifetimes of domains' children, as `during` gives them. The chronicle has only their spells awake.
pub(crate) type Lives = HashMap<TypeId, Rows>;

impl Records<'_> {
    /// Whether a type's lifetimes, which have each row's last values, are not all that there is to say.
    pub(super) fn has_changes(self, ty: TypeId) -> Result<bool, Error> {
        let Scene { program, chronicle, now, .. } = self.0;
        let def = program.ty(ty);
        if matches!(def.kind, Kind::Affinity(_)) || def.identity() == def.shown() {
            return Ok(matches!(def.kind, Kind::Affinity(_)));
        }
        Ok(Tape::new(program, chronicle, &[(ty, Change::Update(0))], -1, now)?.next_tick(program, chronicle)?.is_some())
    }

    /// Hands over all of one part of a type's history, and counts its rows.
    pub(super) fn each(self, ty: TypeId, part: Part, take: Take) -> Result<u64, Stop> {
        let Scene { program, chronicle, now, .. } = self.0;
        if let Some(lives) = self.1.get(&ty).filter(|_| part == Part::Lifetimes) {
            return Batch::of_lives(self, ty, lives).hand_over(take);
        }
        let kinds: &[Change] = match part {
            Part::Events => &[Change::Occur],
            Part::Lifetimes => &[Change::End],
            Part::Changes => &[Change::Start, Change::Update(0)],
        };
        let tracks: Vec<_> = kinds.iter().map(|&change| (ty, change)).collect();
        let mut tape = Tape::new(program, chronicle, &tracks, -1, now)?;
        let (mut batch, mut count) = (Batch::new(self, ty, part), 0);
        while let Some(tick) = tape.next_tick(program, chronicle)? {
            if self.0.meter.is_cancelled() {
                return Err(Error::cancelled().into());
            }
            tape.play(tick, |_, _, columns, len| batch.add(columns, len, tick));
            if batch.len() >= BATCH_ROWS {
                count += batch.hand_over(take)?;
            }
        }
        if part == Part::Lifetimes {
            batch.add_open()?;
        }
        Ok(count + batch.hand_over(take)?)
    }

    /// The same for only the lifetimes that have not ended.
    pub(super) fn each_open(self, ty: TypeId, take: Take) -> Result<u64, Stop> {
        if let Some(lives) = self.1.get(&ty) {
            let open = lives.positions(|row| lives.column(lives.width() - 1)[row] == ESCHATON);
            return Batch::of_lives(self, ty, &lives.gather(&open)).hand_over(take);
        }
        let mut batch = Batch::new(self, ty, Part::Lifetimes);
        batch.add_open()?;
        batch.hand_over(take)
    }
}

struct Batch<'a> {
    scene: Scene<'a>,
    ty: TypeId,
    part: Part,
    layout: Layout,
    columns: Vec<Vec<Word>>,
}

impl<'a> Batch<'a> {
    fn new(Records(scene, _): Records<'a>, ty: TypeId, part: Part) -> Self {
        let def = scene.program.ty(ty);
        let layout = Layout { declared: def.shown(), ..Layout::of(def) };
        Self { scene, ty, part, layout, columns: vec![vec![]; layout.declared + part.times().len()] }
    }

    fn of_lives(records: Records<'a>, ty: TypeId, lives: &Rows) -> Self {
        let mut columns = lives.clone().into_columns();
        columns.last_mut().into_iter().flatten().filter(|end| **end == ESCHATON).for_each(|end| *end = NONE);
        Self { columns, ..Self::new(records, ty, Part::Lifetimes) }
    }

    fn len(&self) -> usize {
        self.columns[self.layout.declared].len()
    }

    /// Adds the changes of one tick. A lifetime is added at its end, which is `none` if it has not come.
    fn add(&mut self, from: &[&[Word]], len: usize, tick: Tick) {
        let Layout { identity, declared, stored, .. } = self.layout;
        let first = self.len();
        self.columns[..declared].iter_mut().zip(from).for_each(|(column, from)| column.extend_from_slice(from));
        self.columns.last_mut().expect("there is a column of times").resize(first + len, tick);
        if self.part != Part::Lifetimes {
            return;
        }
        self.columns[declared].extend_from_slice(from[stored]);
        if let Some(law) = Law::of(self.scene.program.ty(self.ty)) {
            let ([value, since, rate], last) =
                (self.layout.anchor().map(|at| from[at]), if tick == NONE { self.scene.now } else { tick - 1 });
            for (row, decayed) in self.columns[identity][first..].iter_mut().enumerate() {
                *decayed = law.value(Anchor { value: value[row], tick: since[row], rate: rate[row] }, last);
            }
        }
    }

    fn add_open(&mut self) -> Result<(), Error> {
        let table = state_at(self.scene.program, self.scene.chronicle, self.ty, self.scene.now)?;
        let rows = table.rows().gather(&table.slots());
        self.add(&rows.columns(..), rows.len(), NONE);
        Ok(())
    }

    /// Hands over the rows by time and then by identity, with each symmetric pair once, and starts again.
    fn hand_over(&mut self, take: Take) -> Result<u64, Stop> {
        let (program, Layout { identity, declared, .. }) = (self.scene.program, self.layout);
        let (def, vocabulary, columns) = (program.ty(self.ty), &program.vocabulary, &self.columns);
        let ty = |at: usize| def.columns[..declared].get(at).map_or(Ty::INT, |column| column.ty);
        let keys = std::iter::once(declared).chain(0..identity);
        let keys: Vec<Cow<[Word]>> = keys.map(|at| ranks(&columns[at], ty(at), vocabulary)).collect();
        let mut order = sorted(&keys.iter().map(|key| &**key).collect::<Columns>(), self.len());
        // A row that is set in the tick in which it starts is there twice, and the update was added last.
        order.dedup_by(|next, kept| {
            let is_same = keys.iter().all(|key| key[*next as usize] == key[*kept as usize]);
            if is_same {
                *kept = (*kept).max(*next);
            }
            is_same
        });
        if def.symmetric {
            order.retain(|&row| vocabulary.compare(ty(0), columns[0][row as usize], columns[1][row as usize]).is_le());
        }
        let rows = Rows::gathered(&columns.iter().map(Vec::as_slice).collect::<Columns>(), &order);
        drop(keys);
        self.columns.iter_mut().for_each(Vec::clear);
        if !rows.is_empty() {
            take(&rows)?;
        }
        Ok(rows.len() as u64)
    }
}
