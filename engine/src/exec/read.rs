//! Expressions that read the state: features, lookups and decaying values.

use whilom_query::diagnostic::Diagnostic;
use whilom_query::plan::Source;
use whilom_query::program::{Change, Expr, Feature, Phase, RuleId, VarId};
use whilom_query::source::Span;
use whilom_query::value::scalar::Fault;
use whilom_query::value::{ESCHATON, NONE, Tick, TypeId, Word};

use super::Sight;
use super::eval::{Operands, Values};
use super::frame::Frame;
use super::runner::{Flow, Runner};
use crate::decay::{Anchor, Law};
use crate::error::Error;
use crate::table::{ABSENT, Columns, Slot, gather_or};

impl Runner<'_> {
    pub fn feature<'f>(
        &mut self,
        ty: TypeId,
        feature: Feature,
        of: &Expr,
        whole: &Expr,
        frame: &'f Frame,
    ) -> Values<'f> {
        let ids = self.eval(of, frame);
        let (ids, table) = (self.spelled_out(ids, frame.len), self.scene.state.table(ty));
        let (mut slots, mut out) = (self.pool.positions(), self.pool.empty_words());
        table.find(&[ids.words()], frame.len, &mut slots);
        match self.column_of(ty, feature) {
            Some(column) => gather_or(table.rows().column(column), &slots, NONE, &mut out),
            None => out.extend(slots.iter().map(|&slot| if slot == ABSENT { NONE } else { ESCHATON })),
        }
        if slots.iter().fold(false, |any, &slot| any | (slot == ABSENT)) {
            let rows: Vec<usize> = (0..frame.len).filter(|&row| slots[row] == ABSENT && ids.at(row) != NONE).collect();
            if let Err(error) = self.feature_of_absent(ty, feature, rows, ids.words(), whole, &mut out) {
                self.fail_all(Fault::new(error.to_string()), whole, frame);
            }
        }
        self.pool.give_positions(slots);
        self.recycle([ids]);
        Values::Owned(out)
    }

    /// Where a feature is in a row that has not ended, unless it is the end.
    fn column_of(&self, ty: TypeId, feature: Feature) -> Option<usize> {
        match feature {
            Feature::Column(column) => Some(column),
            Feature::Start => Some(self.scene.state.layout(ty).stored),
            Feature::End => None,
        }
    }

    /// Reads the existents that are starting in this tick, then the children that sleep, and then those that have ended.
    #[cold]
    fn feature_of_absent(
        &mut self,
        ty: TypeId,
        feature: Feature,
        mut rows: Vec<usize>,
        ids: &[Word],
        whole: &Expr,
        out: &mut [Word],
    ) -> Result<(), Error> {
        let (scene, column, width) = (self.scene, self.column_of(ty, feature), self.scene.state.layout(ty).width);
        let ids_of = |rows: &[usize]| rows.iter().map(|&row| ids[row]).collect::<Vec<Word>>();
        let (starting, mut found) = (scene.changes.starting(ty), vec![false; ids.len()]);
        if !starting.is_empty() {
            for (nth, slot) in starting.index(&[0]).matches(&[&ids_of(&rows)], rows.len()) {
                if self.knows_of(starting.rows().column(width)[slot as usize]) {
                    out[rows[nth]] = column.map_or(ESCHATON, |column| starting.rows().column(column)[slot as usize]);
                    found[rows[nth]] = true;
                }
            }
            rows.retain(|&row| !found[row]);
        }
        if let Some(child) = scene.program.tree.child(ty) {
            for &row in &rows {
                if let Some((features, end)) = crate::domains::sleeper(scene, ty, ids[row])? {
                    let start = whilom_query::program::Mark::start(features[child.mark]);
                    (out[row], found[row]) =
                        (column.map_or(end, |at| features.get(at).copied().unwrap_or(start)), true);
                }
            }
            rows.retain(|&row| !found[row]);
        }
        if rows.is_empty() {
            return Ok(());
        }
        let ended = scene.history.for_scan(scene, Source::Log(ty, Change::End), None)?.expect("a log is history");
        for (nth, slot) in ended.table().index(&[0]).matches(&[&ids_of(&rows)], rows.len()) {
            out[rows[nth]] = ended.table().rows().column(column.unwrap_or(width))[slot as usize];
            found[rows[nth]] = true;
        }
        let def = scene.program.ty(ty);
        let name = column.map_or("end", |column| def.columns.get(column).map_or("start", |it| &it.name));
        for row in rows.into_iter().filter(|&row| !found[row]) {
            let id = scene.program.vocabulary.quote(def.columns[0].ty, ids[row]);
            let message = format!("cannot read `{name}` of {} {id}, which has never started", def.name);
            let help = Some("test that it exists first, or read it in a rule that its `.start` triggers");
            self.fail(row, Fault { message, help }, whole.span);
        }
        Ok(())
    }

    /// Whether the reader may know of a start that was proposed by this rule, or from outside the tick's rules.
    fn knows_of(&self, proposer: Word) -> bool {
        match self.scene.sight {
            Sight::Rule(rule) if proposer != NONE => {
                rule.phase != Phase::Input && rule.depends_on.binary_search(&RuleId(proposer as u32)).is_ok()
            }
            _ => true,
        }
    }

    pub fn lookup<'f>(&mut self, ty: TypeId, keys: &[Expr], column: usize, frame: &'f Frame) -> Values<'f> {
        let may_lack_key = keys.iter().any(|key| key.ty.optional);
        let keys = self.eval_all(keys, frame);
        let is_one = keys.iter().all(|key| matches!(key, Values::One(_)));
        let len = if is_one { 1 } else { frame.len };
        let keys: Operands = keys.into_iter().map(|key| self.spelled_out(key, len)).collect();
        let words: Columns = keys.iter().map(Values::words).collect();
        let (def, table, mut slots) = (self.scene.program.ty(ty), self.scene.state.table(ty), self.pool.positions());
        match def.key() {
            None => table.find(&words, len, &mut slots),
            Some(key) => {
                let index = table.index(key);
                let mut groups = self.pool.positions();
                index.find(&words, len, &mut groups);
                index.firsts(&groups, &mut slots);
                self.pool.give_positions(groups);
            }
        }
        let mut out = self.pool.empty_words();
        self.values_at(ty, column, &slots, &mut out);
        if may_lack_key && words.iter().any(|key| key.iter().fold(0, |bits, &word| bits | word) < 0) {
            let is_unkeyed = |&row: &usize| slots[row] == ABSENT && words.iter().any(|key| key[row] == NONE);
            (0..len).filter(is_unkeyed).for_each(|row| out[row] = NONE);
        }
        drop(words);
        self.pool.give_positions(slots);
        self.recycle(keys);
        if !is_one {
            return Values::Owned(out);
        }
        let one = out[0];
        self.pool.give(out);
        Values::One(one)
    }

    /// A column as of the state's tick, with its default for a row that is absent.
    fn values_at(&self, ty: TypeId, column: usize, slots: &[Slot], out: &mut Vec<Word>) {
        let (def, rows) = (self.scene.program.ty(ty), self.scene.state.table(ty).rows());
        let (default, stored) = (def.columns[column].default.unwrap_or(NONE), rows.column(column));
        let Some(law) = Law::of(def) else { return gather_or(stored, slots, default, out) };
        let ([_, ticks, rates], tick) =
            (self.scene.state.layout(ty).anchor().map(|at| rows.column(at)), self.scene.state_tick());
        out.extend(slots.iter().map(|&slot| match slot as usize {
            at if at < stored.len() => law.value(Anchor { value: stored[at], tick: ticks[at], rate: rates[at] }, tick),
            _ => default,
        }));
    }

    pub fn decay(&mut self, ty: TypeId, out: VarId, anchor: [VarId; 3], as_of: Option<VarId>, frame: &mut Frame) {
        let law = Law::of(self.scene.program.ty(ty)).expect("the type decays");
        let ([values, ticks, rates], mut words) = (anchor.map(|var| frame.column(var)), self.pool.empty_words());
        let tick = |row: usize| as_of.map_or(self.scene.state_tick(), |var| frame.column(var)[row]);
        words.extend(
            (0..frame.len)
                .map(|row| law.value(Anchor { value: values[row], tick: ticks[row], rate: rates[row] }, tick(row))),
        );
        frame.put(out, words, &mut self.pool);
    }

    /// Fails if a view or pattern has an error as of a tick that is read. `ticks` are those asked of its history.
    pub fn check_readable(&self, source: Source, ticks: Option<&[Tick]>, span: Span) -> Flow {
        let scene = self.scene;
        let Some((def, faults)) = source.ty().map(|ty| scene.program.ty(ty)).and_then(|def| Some((def, def.faults?)))
        else {
            return Ok(());
        };
        let past = match source {
            Source::State(_) | Source::Event(..) | Source::Fresh(..) => None,
            _ => scene.history.for_scan(scene, Source::Lifetimes(faults), None)?,
        };
        let table = past.as_deref().map_or(scene.state.table(faults), |past| past.table());
        if table.is_empty() {
            return Ok(());
        }
        let (rows, texts) = (table.rows(), &scene.program.vocabulary.texts);
        let holds = |&slot: &usize| {
            let during =
                |tick: &Tick| *tick <= scene.finished() && (rows.column(1)[slot]..rows.column(2)[slot]).contains(tick);
            ticks.is_none_or(|ticks| ticks.iter().any(during))
        };
        let faulty = table.slots().into_iter().map(|slot| slot as usize).filter(holds);
        let Some((since, message)) = faulty.map(|slot| (rows.column(1)[slot], texts.get(rows.column(0)[slot]))).min()
        else {
            return Ok(());
        };
        let report =
            Diagnostic::error(span, format!("`{}` cannot be read: it has had an error since tick {since}", def.name));
        Err(report.note(&*message).into())
    }
}
