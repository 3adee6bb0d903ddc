//! All that the next tick needs, as named tables. Nothing in them depends on slots or interned words.

use std::sync::Arc;

use whilom_query::program::Program;
use whilom_query::value::{ESCHATON, NONE, Tick, Ty, TypeId, Word};
use whilom_storage::Snapshot;

use super::Machine;
use crate::error::Error;
use crate::exec::Meter;
use crate::history::{Chronicle, parts, to_block};
use crate::state::{KINDS, column_types};
use crate::table::{ABSENT, Rows};
use crate::tick::{Effect, Proposal, Rank};

type Part = (String, Rows, Vec<Ty>);

/// One row: how many of the ledger's records, and of the rules that run once, the snapshot has taken up.
const PROGRESS: &str = "progress";
/// A row for each type: the greatest id that it has used, and the greatest that has ended.
const IDS: &str = "ids";

fn deadline_types(program: &Program, ty: TypeId) -> Vec<Ty> {
    let def = program.ty(ty);
    def.columns[..def.identity()].iter().map(|column| column.ty).chain([Ty::INT]).collect()
}

fn pending_name(proposal: &Proposal) -> String {
    let [kind, a, b] = proposal.effect.encode();
    format!("pending {} {kind} {a} {b} {}", proposal.ty.0, proposal.rank.0)
}

fn pending_named(numbers: &str, program: &Program) -> Option<Proposal> {
    let numbers: Vec<Word> = numbers.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let [ty, kind, a, b, rank] = numbers[..] else { return None };
    let effect = Effect::decode([kind, a, b].map(|it| it as u64), program.types.get(ty as usize)?)?;
    Some(Proposal { ty: TypeId(ty as u32), effect, rank: Rank(rank), rows: Rows::default() })
}

fn pending_types(program: &Program, proposal: &Proposal) -> Vec<Ty> {
    [proposal.effect.types(program.ty(proposal.ty)), vec![Ty::INT]].concat()
}

impl Machine {
    /// The parts that the first `types` types need. The lagging views must have caught up.
    fn parts(&self, types: usize) -> impl Iterator<Item = Part> + '_ {
        let program = &*self.moment.program;
        let mut ids = Rows::new(2);
        self.books.types[..types].iter().for_each(|it| ids.push([it.ids.top, it.ids.top_ended]));
        let progress = Rows::from_columns(vec![vec![self.records_seen as Word], vec![self.rules_set_up as Word]], 1);
        let pending = self.books.pending.joined().into_iter().map(|proposal| {
            let types = pending_types(program, &proposal);
            (pending_name(&proposal), proposal.rows, types)
        });
        let matchers = self.derive.matchers().filter(move |&(index, _)| program.patterns[index].ty.index() < types);
        let patterns = matchers.flat_map(|(index, it)| {
            it.save(&program.vocabulary)
                .into_iter()
                .map(move |(name, rows, types)| (format!("pattern {index} {name}"), rows, types))
        });
        [(PROGRESS.into(), progress, vec![Ty::INT; 2]), (IDS.into(), ids, vec![Ty::INT; 2])]
            .into_iter()
            .chain(program.type_ids().take(types).flat_map(|ty| self.parts_of(ty)))
            .chain(pending)
            .chain(patterns)
    }

    fn parts_of(&self, ty: TypeId) -> Vec<Part> {
        let (program, table) = (&*self.moment.program, self.moment.state.table(ty));
        let (def, deadlines, mut all) = (program.ty(ty), &self.books.types[ty.index()].deadlines, vec![]);
        if !def.is_event() {
            all.push((parts::state(def), self.moment.state.rows(ty), column_types(def)));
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

    /// A snapshot of the first `types` types. The lagging views must have caught up.
    pub fn snapshot(&mut self, types: usize) -> Snapshot {
        self.work = 0;
        let texts = &self.moment.program.vocabulary.texts;
        Snapshot {
            tick: self.now(),
            parts: self.parts(types).map(|(name, rows, types)| (name, to_block(rows, &types, texts))).collect(),
        }
    }

    /// How many of the ledger's records a snapshot has taken up.
    pub fn records_in(chronicle: &Chronicle, tick: Tick) -> Result<usize, Error> {
        Ok(progress(chronicle, tick)?[0] as usize)
    }

    /// The machine as it was at a snapshot, without the loaded rows that were waiting.
    pub fn restore(
        program: Arc<Program>,
        seed: u64,
        tick: Tick,
        chronicle: &Chronicle,
        meter: &Meter,
    ) -> Result<Machine, Error> {
        let mut machine = Machine::new(program.clone(), seed, meter);
        let [records_seen, rules_set_up] = progress(chronicle, tick)?.map(|it| it as usize);
        (machine.moment.now, machine.records_seen, machine.rules_set_up) =
            (tick, records_seen, rules_set_up.min(program.rules.len()));
        let read = |name: &str, types: &[Ty]| chronicle.snapshot_rows(&program, tick, name, types);
        let ids =
            read(IDS, &[Ty::INT; 2])?.filter(|it| it.len() == program.types.len()).ok_or_else(|| lacks(IDS, tick))?;
        for ty in program.type_ids() {
            machine.moment.recall_state(ty, chronicle)?;
            machine.moment.recall_changes(ty, chronicle)?;
            let (books, state) = (&mut machine.books.types[ty.index()], &machine.moment.state);
            (books.ids.top, books.ids.top_ended) = (ids.column(0)[ty.index()], ids.column(1)[ty.index()]);
            books.watch(&program, state, ty, state.table(ty).slots(), tick);
            if let Some(rows) = read(&format!("deadlines {}", program.ty(ty).name), &deadline_types(&program, ty))? {
                let deadlines = state.table(ty).locate(&rows).into_iter().zip(rows.column(rows.width() - 1));
                deadlines
                    .filter(|&(slot, _)| slot != ABSENT)
                    .for_each(|(slot, &deadline)| books.deadlines.set(slot, deadline));
            }
        }
        for name in chronicle.store.read()?.snapshot_names(tick)? {
            let Some(numbers) = name.strip_prefix("pending ") else { continue };
            let proposal = pending_named(numbers, &program).ok_or_else(|| lacks(&name, tick))?;
            let rows = read(&name, &pending_types(&program, &proposal))?.ok_or_else(|| lacks(&name, tick))?;
            let last = rows.width() - 1;
            let ticks = rows.column(last).to_vec();
            machine.books.pending.add_each(&ticks, &proposal.with_rows(rows.narrowed(last)));
        }
        for (index, matcher) in machine.derive.matchers_mut() {
            for (name, types) in matcher.tables() {
                read(&format!("pattern {index} {name}"), &types)?
                    .into_iter()
                    .for_each(|rows| matcher.restore(&name, &rows));
            }
        }
        Ok(machine)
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
        self.parts(program.types.len()).for_each(|(_, rows, types)| mark(&rows, &types));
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

fn progress(chronicle: &Chronicle, tick: Tick) -> Result<[Word; 2], Error> {
    let rows = chronicle.snapshot_rows(&Program::default(), tick, PROGRESS, &[Ty::INT; 2])?;
    rows.filter(|it| it.len() == 1).map(|it| [it.column(0)[0], it.column(1)[0]]).ok_or_else(|| lacks(PROGRESS, tick))
}
