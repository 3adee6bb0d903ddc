//! Puts rows into words, each as a query at its own tick would.
//!
//! The rows are taken in the order of their ticks, and one moment is played forward through them.

use std::sync::Arc;

use hashbrown::HashMap;
use whilom_query::plan::Reads;
use whilom_query::program::{Change, Formula, Kind, Program};
use whilom_query::value::{Base, Tick, TypeId, Word};

use super::formula::Evaluator;
use super::{Labeller, Outlook, stop_if_cancelled};
use crate::answer::Value;
use crate::error::{Error, ErrorKind};
use crate::exec::{Scene, Sight};
use crate::history::{Tape, stride};
use crate::state::{KINDS, Moment};
use crate::table::Rows;

/// Something to be told.
pub(super) struct Cue<'a> {
    pub tick: Tick,
    /// Each formula is given its leading words.
    pub row: Vec<Word>,
    /// The first that applies gives the sentence.
    pub formulas: Vec<&'a Formula>,
}

struct Teller<'a> {
    /// The end of history.
    present: &'a Scene<'a>,
    program: &'a Arc<Program>,
    label: Labeller,
    /// All that the formulas read, and the existents that they may name.
    types: Vec<TypeId>,
    evaluators: Vec<(&'a Formula, Evaluator)>,
    /// The names that those who change in this tick had before it. A bride is wed under her old name.
    former_names: HashMap<String, String>,
}

/// The sentence of each cue to which a formula applies.
pub(super) fn tell<'a>(
    Outlook { scene: present, program, label }: Outlook<'a>,
    cues: &[Cue<'a>],
) -> Result<Vec<Option<String>>, Error> {
    let mut evaluators = Vec::<(&Formula, Evaluator)>::new();
    for &formula in cues.iter().flat_map(|cue| &cue.formulas) {
        if !evaluators.iter().any(|(known, _)| std::ptr::eq(*known, formula)) {
            evaluators.push((formula, Evaluator::new(program, formula)));
        }
    }
    let mut types: Vec<TypeId> = evaluators.iter().flat_map(|(formula, _)| needed_by(program, formula)).collect();
    types.sort_unstable();
    types.dedup();
    let mut order: Vec<usize> = (0..cues.len()).filter(|&at| !cues[at].formulas.is_empty()).collect();
    order.sort_by_key(|&at| cues[at].tick);
    // Over a gap with very many changes, a snapshot is the shorter way.
    let gap = stride(program, present.chronicle, &types)?;
    let mut teller = Teller { present, program, label, types, evaluators, former_names: HashMap::new() };
    let mut sentences = vec![None; cues.len()];
    for run in order.chunk_by(|&a, &b| cues[b].tick - cues[a].tick <= gap) {
        teller.play(cues, run, &mut sentences)?;
    }
    Ok(sentences)
}

fn needed_by(program: &Program, formula: &Formula) -> Vec<TypeId> {
    let named = formula.clause.outputs.iter().filter_map(|var| match formula.clause.vars[var.index()].ty.base {
        Base::Ref { of, .. } if program.ty(of).columns.iter().any(|it| it.ty.base == Base::Text) => Some(of),
        _ => None,
    });
    let reads = Reads::of(program, &formula.clause.body);
    reads.types().flat_map(|ty| [Some(ty), program.ty(ty).faults]).flatten().chain(named).collect()
}

fn key_of(reference: &Value) -> Option<String> {
    if let Value::Ref { of, id } = reference { Some(format!("{of} {id}")) } else { None }
}

impl<'a> Teller<'a> {
    /// Tells some cues, whose ticks ascend.
    fn play(&mut self, cues: &[Cue<'a>], run: &[usize], sentences: &mut [Option<String>]) -> Result<(), Error> {
        let Scene { program, chronicle, meter, seed, .. } = *self.present;
        let (before, last) = (cues[run[0]].tick - 1, cues[run[run.len() - 1]].tick);
        let (mut moment, mut tracks) = (Moment::new(self.program.clone(), seed, before), vec![]);
        for &ty in &self.types {
            let def = program.ty(ty);
            if def.transient {
                // It has no past, so its present must do.
                moment.state.table_mut(ty).append(&self.present.state.rows(ty));
            } else {
                moment.recall_state(ty, chronicle)?;
                tracks
                    .extend(KINDS.into_iter().filter(|&it| (it == Change::Occur) == def.is_event()).map(|it| (ty, it)));
            }
        }
        let mut tape = Tape::new(program, chronicle, &tracks, before, last)?;
        for same in run.chunk_by(|&a, &b| cues[a].tick == cues[b].tick) {
            let tick = cues[same[0]].tick;
            while moment.now < tick {
                stop_if_cancelled(self.present)?;
                let next = tape.next_tick(program, chronicle)?.map_or(tick, |next| next.min(tick));
                moment.changes.clear();
                tape.play(next, |ty, change, columns, len| moment.take_recorded(ty, change, columns, len));
                if next == tick {
                    self.note_names(&moment.scene(Sight::Query, chronicle, meter));
                }
                moment.now = next;
                for ty in moment.changes.touched().to_vec() {
                    moment.apply_and_compact(ty);
                    moment.history.add(ty, next, moment.changes.delta(ty));
                }
            }
            self.tell_tick(&moment.scene(Sight::Query, chronicle, meter), cues, same, sentences)?;
        }
        Ok(())
    }

    /// The scene has the state before a tick, and that tick's changes.
    fn note_names(&mut self, scene: &Scene) {
        self.former_names.clear();
        for &ty in self.types.iter().filter(|&&ty| matches!(scene.program.ty(ty).kind, Kind::Existent)) {
            let (columns, updated) = (&scene.program.ty(ty).columns, scene.changes.delta(ty).updated.rows());
            let texts =
                (0..columns.len()).filter(|&at| columns[at].ty.base == Base::Text).fold(0, |all, at| all | 1 << at);
            let masks = updated.column(scene.state.layout(ty).stored);
            for (&id, _) in updated.column(0).iter().zip(masks).filter(|&(_, mask)| mask & texts != 0) {
                let who = Value::of(scene.program, columns[0].ty, id);
                self.former_names.extend(key_of(&who).zip((self.label)(scene, &who)));
            }
        }
    }

    fn tell_tick(
        &mut self,
        scene: &Scene,
        cues: &[Cue],
        due: &[usize],
        out: &mut [Option<String>],
    ) -> Result<(), Error> {
        for choice in 0..due.iter().map(|&at| cues[at].formulas.len()).max().unwrap_or(0) {
            for nth in 0..self.evaluators.len() {
                let formula = self.evaluators[nth].0;
                let is_next = |&at: &usize| cues[at].formulas.get(choice).is_some_and(|it| std::ptr::eq(*it, formula));
                let told: Vec<usize> = due.iter().copied().filter(is_next).filter(|&at| out[at].is_none()).collect();
                if told.is_empty() {
                    continue;
                }
                let mut rows = Rows::new(formula.inputs.len());
                told.iter().for_each(|&at| rows.push(cues[at].row.iter().copied()));
                let sentences = match self.sentences(scene, nth, &rows) {
                    // A stage's words may ask about someone whom only a later stage brings into the world.
                    Err(error) if error.kind() == ErrorKind::Run => self.sentences(self.present, nth, &rows)?,
                    sentences => sentences?,
                };
                told.into_iter().zip(sentences).for_each(|(at, sentence)| out[at] = sentence);
            }
        }
        Ok(())
    }

    /// For each row, the smallest sentence that it gives. A reference goes by its name.
    fn sentences(&mut self, scene: &Scene, nth: usize, rows: &Rows) -> Result<Vec<Option<String>>, Error> {
        let Teller { present, label, evaluators, former_names, .. } = self;
        let ((Formula { clause, .. }, evaluator), mut sentences) = (&mut evaluators[nth], vec![None; rows.len()]);
        let word = |value: Value| {
            let former = key_of(&value).and_then(|key| former_names.get(&key).cloned());
            let name = former.or_else(|| label(scene, &value)).or_else(|| label(present, &value));
            name.unwrap_or_else(|| value.to_string())
        };
        evaluator.run(scene, rows, |at, pieces| {
            let types = clause.outputs.iter().map(|var| clause.vars[var.index()].ty);
            let sentence: String = types.zip(pieces).map(|(ty, &it)| word(Value::of(scene.program, ty, it))).collect();
            sentences[at] = sentences[at].take().into_iter().chain([sentence]).min();
        })?;
        Ok(sentences)
    }
}
