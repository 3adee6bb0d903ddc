//! All that the next tick needs, as named tables. Nothing in them depends on slots or interned words.

use whilom_query::program::{Kind, Program};
use whilom_query::value::{ESCHATON, NONE, Tick, Ty, TypeId, Word};
use whilom_storage::Snapshot;

use super::Machine;
use crate::error::Error;
use crate::history::{Chronicle, parts, to_block};
use crate::state::{KINDS, Moment, State, column_types};
use crate::table::{ABSENT, Rows};
use crate::tick::{Effect, Proposal, Rank};

type Part = (String, Rows, Vec<Ty>);

/// One row: how many of the ledger's records the snapshot has taken up.
const PROGRESS: &str = "progress";
/// Only if the program was revised after the snapshot's tick: the position of each rule that runs once in the next.
const REVISED: &str = "revised";

fn deadline_types(program: &Program, ty: TypeId) -> Vec<Ty> {
    let def = program.ty(ty);
    def.columns[..def.identity()].iter().map(|column| column.ty).chain([Ty::INT]).collect()
}

fn pending_name(program: &Program, proposal: &Proposal) -> String {
    let [kind, a, b] = proposal.effect.encode();
    format!("pending {} {kind} {a} {b} {}", program.ty(proposal.ty).name, proposal.rank.0)
}

fn pending_named(words: &str, program: &Program) -> Option<Proposal> {
    let (name, numbers) = words.split_once(' ')?;
    let numbers: Vec<Word> = numbers.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let ([kind, a, b, rank], ty) = (numbers.try_into().ok()?, program.find(name)?);
    let effect = Effect::decode([kind, a, b].map(|it: Word| it as u64), program.ty(ty))?;
    Some(Proposal { ty, effect, rank: Rank(rank), rows: Rows::default() })
}

fn pattern_name(program: &Program, pattern: usize, table: &str) -> String {
    format!("pattern {} {table}", program.ty(program.patterns[pattern].ty).name)
}

/// A part with one column of ints.
fn numbers(name: String, numbers: Vec<Word>) -> Part {
    let len = numbers.len();
    (name, Rows::from_columns(vec![numbers], len), vec![Ty::INT])
}

fn pending_types(program: &Program, proposal: &Proposal) -> Vec<Ty> {
    [proposal.effect.types(program.ty(proposal.ty)), vec![Ty::INT]].concat()
}

impl Machine {
    /// The parts that a program's types need beside their rows, if this machine's program adds to it. The lagging views must have caught up.
    fn parts(&self, of: &Program) -> impl Iterator<Item = Part> + '_ {
        let (program, types) = (&*self.moment.program, of.types.len());
        let pending = self.books.pending.joined().into_iter().map(|proposal| {
            let types = pending_types(program, &proposal);
            (pending_name(program, &proposal), proposal.rows, types)
        });
        let matchers = self.derive.matchers().filter(move |&(index, _)| program.patterns[index].ty.index() < types);
        let patterns = matchers.flat_map(move |(index, it)| {
            let tables = it.save(&program.vocabulary).into_iter();
            tables.map(move |(name, rows, types)| (pattern_name(program, index, &name), rows, types))
        });
        let late = self.revised.iter().map(|late| numbers(REVISED.into(), late.iter().map(|&at| at as Word).collect()));
        std::iter::once(numbers(PROGRESS.into(), vec![self.records_seen as Word]))
            .chain(late)
            .chain(program.type_ids().take(types).flat_map(|ty| self.parts_of(ty)))
            .chain(pending)
            .chain(patterns)
    }

    fn parts_of(&self, ty: TypeId) -> Vec<Part> {
        let (program, table) = (&*self.moment.program, self.moment.state.table(ty));
        let (def, deadlines, mut all) = (program.ty(ty), &self.books.types[ty.index()].deadlines, vec![]);
        if let Kind::Existent = def.kind {
            let ids = self.books.types[ty.index()].ids;
            all.push(numbers(format!("ids {}", def.name), vec![ids.top, ids.top_ended]));
        }
        if !deadlines.is_unused() {
            let slots: Vec<_> = table.slots().into_iter().filter(|&slot| deadlines.get(slot) != ESCHATON).collect();
            let mut rows = Rows::gathered(&table.rows().columns(..def.identity()), &slots);
            rows.push_column(slots.iter().map(|&slot| deadlines.get(slot)).collect());
            all.push((format!("deadlines {}", def.name), rows, deadline_types(program, ty)));
        }
        for change in KINDS.into_iter().filter(|_| def.transient) {
            let rows = self.moment.changes.delta(ty).table(change).rows();
            all.extend((!rows.is_empty()).then(|| (parts::changes(def, change), rows.clone(), column_types(def))));
        }
        all
    }

    /// A snapshot of the types that the ledger records. The lagging views must have caught up.
    pub fn snapshot(&mut self) -> Snapshot {
        self.work = 0;
        self.snapshot_by(|state, ty| state.rows(ty))
    }

    /// The same, for a machine that is done with: its rows are moved, so that they are not in memory twice.
    pub fn into_snapshot(mut self) -> Snapshot {
        self.snapshot_by(|state, ty| std::mem::take(state.table_mut(ty)).into_rows())
    }

    fn snapshot_by(&mut self, rows_of: impl Fn(&mut State, TypeId) -> Rows) -> Snapshot {
        let (program, mut all) = (&*self.recorded, self.parts(&self.recorded).collect::<Vec<_>>());
        for (ty, def) in program.type_ids().zip(&program.types).filter(|(_, def)| !def.is_event()) {
            all.push((parts::state(def), rows_of(&mut self.moment.state, ty), column_types(def)));
        }
        let store = |(name, rows, types): Part| (name, to_block(rows, &types, &program.vocabulary.texts));
        Snapshot { tick: self.now(), parts: all.into_iter().map(store).collect() }
    }

    /// How many of the ledger's records a snapshot has taken up.
    pub fn records_in(chronicle: &Chronicle, tick: Tick) -> Result<usize, Error> {
        let rows = chronicle.snapshot_rows(&Program::default(), tick, PROGRESS, &[Ty::INT])?;
        rows.and_then(|it| usize::try_from(*it.column(0).first()?).ok()).ok_or_else(|| lacks(PROGRESS, tick))
    }

    /// Makes a new machine as it was at a snapshot, without the loaded rows that were waiting.
    pub fn restore(&mut self, tick: Tick, chronicle: &Chronicle) -> Result<(), Error> {
        let program = self.moment.program.clone();
        let read = |name: &str, types: &[Ty]| chronicle.snapshot_rows(&program, tick, name, types);
        self.moment.now = tick;
        self.revised = read(REVISED, &[Ty::INT])?.map(|it| it.column(0).iter().map(|&at| at as usize).collect());
        if self.revised.iter().flatten().any(|&at| at >= program.rules.len()) {
            return Err(lacks(REVISED, tick));
        }
        program.type_ids().try_for_each(|ty| self.restore_type(ty, chronicle))?;
        for name in chronicle.store.read()?.snapshot_names(tick)? {
            let Some(words) = name.strip_prefix("pending ") else { continue };
            let proposal = pending_named(words, &program).ok_or_else(|| lacks(&name, tick))?;
            let rows = read(&name, &pending_types(&program, &proposal))?.ok_or_else(|| lacks(&name, tick))?;
            self.add_pending(proposal.with_rows(rows));
        }
        for (index, matcher) in self.derive.matchers_mut() {
            for (name, types) in matcher.tables() {
                let rows = read(&pattern_name(&program, index, &name), &types)?;
                rows.into_iter().for_each(|rows| matcher.restore(&name, &rows));
            }
        }
        Ok(())
    }

    fn restore_type(&mut self, ty: TypeId, chronicle: &Chronicle) -> Result<(), Error> {
        self.moment.recall_state(ty, chronicle)?;
        self.moment.recall_changes(ty, chronicle)?;
        let (Moment { program, state, now, .. }, books) = (&self.moment, &mut self.books.types[ty.index()]);
        let def = program.ty(ty);
        let read =
            |part: &str, types: &[Ty]| chronicle.snapshot_rows(program, *now, &format!("{part} {}", def.name), types);
        if let Kind::Existent = def.kind {
            let Some(&[top, top_ended]) = read("ids", &[Ty::INT])?.as_ref().map(|it| it.column(0)) else {
                return Err(lacks("ids", *now));
            };
            (books.ids.top, books.ids.top_ended) = (top, top_ended);
        }
        books.watch(program, state, ty, state.table(ty).slots(), *now);
        if let Some(rows) = read("deadlines", &deadline_types(program, ty))? {
            let deadlines = state.table(ty).locate(&rows).into_iter().zip(rows.column(rows.width() - 1));
            deadlines
                .filter(|&(slot, _)| slot != ABSENT)
                .for_each(|(slot, &deadline)| books.deadlines.set(slot, deadline));
        }
        Ok(())
    }

    /// Each of the proposal's rows is followed by its tick.
    pub(super) fn add_pending(&mut self, mut proposal: Proposal) {
        let last = proposal.rows.width() - 1;
        let ticks = proposal.rows.column(last).to_vec();
        proposal.rows = proposal.rows.narrowed(last);
        self.books.pending.add_each(&ticks, &proposal);
    }

    /// Frees the texts that nothing in the machine holds. The chronicle and the lagging views must hold none back.
    pub fn reclaim_texts(&mut self) {
        self.moment.history.clear();
        self.rules
            .iter_mut()
            .flatten()
            .map(|rule| &mut rule.body)
            .chain(&mut self.invariants)
            .for_each(|body| body.forget());
        let (program, mut used) = (&*self.moment.program, hashbrown::HashSet::<Word>::new());
        let mut mark = |rows: &Rows, types: &[Ty]| {
            let interned = types.iter().take(rows.width()).enumerate().filter(|(_, ty)| ty.is_interned());
            interned.for_each(|(at, _)| used.extend(rows.column(at).iter().copied().filter(|&word| word != NONE)));
        };
        self.parts(program).for_each(|(_, rows, types)| mark(&rows, &types));
        for (ty, types) in program.type_ids().map(|ty| (ty, column_types(program.ty(ty)))) {
            if types.iter().any(|it| it.is_interned()) {
                // A removed row's words stay in its slot, where they are only compared.
                mark(&self.moment.state.rows(ty), &types);
            }
        }
        self.loads.iter().for_each(|load| mark(&load.log.rows, &column_types(program.ty(load.ty))));
        for &ty in self.moment.changes.touched() {
            KINDS
                .into_iter()
                .for_each(|it| mark(self.moment.changes.delta(ty).table(it).rows(), &column_types(program.ty(ty))));
        }
        program.vocabulary.texts.sweep(|word| used.contains(&word));
    }
}

fn lacks(part: &str, tick: Tick) -> Error {
    Error::inconsistent(format!("the part `{part}` of its snapshot of tick {tick} cannot be read"))
}
