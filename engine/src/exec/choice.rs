//! The choices that need all of an origin's solutions at once: the best `k`, `pair` and `assign`.

use std::borrow::Cow;
use std::ops::Range;

use whilom_query::plan::Step;
use whilom_query::program::{Chooser, VarId};
use whilom_query::value::{NONE, Ty, Vocabulary, Word};

use super::best::merit;
use super::frame::Frame;
use super::nested::Origins;
use super::runner::{Halt, Outcome, Runner, Sink};
use crate::table::{Columns, RowSet, Rows, ranks, sorted};

/// Keeps, in turn, each row whose two sides differ and are not yet taken, and takes them.
pub(crate) fn keep_disjoint_pairs(rows: &mut Vec<u32>, sides: [&[u32]; 2], taken: &mut [bool]) {
    rows.retain(|&row| {
        let [a, b] = sides.map(|side| side[row as usize] as usize);
        let is_free = a != b && !taken[a] && !taken[b];
        if is_free {
            (taken[a], taken[b]) = (true, true);
        }
        is_free
    });
}

/// One origin's solutions: the bindings, and then what the chooser reads from each.
pub(super) struct Candidates<'c> {
    pub bindings: &'c [&'c [Word]],
    pub terms: &'c [&'c [Word]],
    types: &'c [Ty],
    len: usize,
    vocabulary: &'c Vocabulary,
}

impl Candidates<'_> {
    /// The distinct bindings, by `first` and then smallest first.
    pub fn in_order(&self, first: Option<&[Word]>) -> Vec<u32> {
        let ranked: Vec<Cow<[Word]>> =
            self.bindings.iter().zip(self.types).map(|(it, &ty)| ranks(it, ty, self.vocabulary)).collect();
        let columns: Columns = first.into_iter().chain(ranked.iter().map(|column| &**column)).collect();
        let mut order = sorted(&columns, self.len);
        order.dedup_by(|a, b| self.bindings.iter().all(|column| column[*a as usize] == column[*b as usize]));
        order
    }

    /// The stretch of some bindings, which are smallest first, whose first variable has a value.
    pub fn beginning_with(&self, value: Word, order: &[u32]) -> Range<usize> {
        let compare =
            |row: &u32| self.vocabulary.compare(self.types[0].or_none(), self.bindings[0][*row as usize], value);
        order.partition_point(|row| compare(row).is_lt())..order.partition_point(|row| compare(row).is_le())
    }

    /// The distinct bindings that have a score, best first.
    fn by_score(&self, greatest: bool) -> Vec<u32> {
        let scores = ranks(self.terms[0], self.types[self.bindings.len()], self.vocabulary);
        let demerits: Vec<Word> = scores.iter().map(|&score| !merit(score, greatest)).collect();
        let mut order = self.in_order(Some(&demerits));
        order.retain(|&row| self.terms[0][row as usize] != NONE);
        order
    }

    /// The first `most` of them. Only those that might be among them are sorted.
    fn best(&self, greatest: bool, most: usize) -> Vec<u32> {
        if self.len > most.saturating_add(most / 2 + 8) {
            let scores = ranks(self.terms[0], self.types[self.bindings.len()], self.vocabulary);
            let mut demerits: Vec<Word> = scores.iter().map(|&score| !merit(score, greatest)).collect();
            let worst = *demerits.select_nth_unstable(most).1;
            let close: Vec<u32> =
                (0..self.len as u32).filter(|&row| !merit(scores[row as usize], greatest) <= worst).collect();
            let [bindings, terms] = [self.bindings, self.terms].map(|columns| Rows::gathered(columns, &close));
            let (bindings, terms) = (&bindings.columns(..), &terms.columns(..));
            let order = Candidates { bindings, terms, len: close.len(), ..*self }.by_score(greatest);
            // There are too few if a binding came several times.
            if order.len() >= most {
                return order[..most].iter().map(|&at| close[at as usize]).collect();
            }
        }
        let mut order = self.by_score(greatest);
        order.truncate(most);
        order
    }

    /// A number for each row that is the same where these columns are.
    fn number(&self, columns: &[&[Word]], set: &mut RowSet) -> Vec<u32> {
        let mut numbers = vec![];
        set.insert(columns, self.len, &mut numbers);
        numbers
    }

    fn pairs(&self) -> Vec<u32> {
        let mut values = RowSet::new(1, 1);
        let (left, right) = (self.number(&self.terms[1..2], &mut values), self.number(&self.terms[2..3], &mut values));
        let (mut taken, mut order) = (vec![false; values.len()], self.by_score(true));
        keep_disjoint_pairs(&mut order, [&left, &right], &mut taken);
        order
    }

    fn assignments(&self, is_sized: bool, guest_width: usize) -> Vec<u32> {
        let (room, size) = (self.terms[1], is_sized.then(|| self.terms[2]));
        let (guest, host) = self.terms[2 + usize::from(is_sized)..].split_at(guest_width);
        let (mut guests, mut hosts) = (RowSet::new(guest.len(), guest.len()), RowSet::new(host.len(), host.len()));
        let (guest, host) = (self.number(guest, &mut guests), self.number(host, &mut hosts));
        let (mut placed, mut filled) = (vec![false; guests.len()], vec![0 as Word; hosts.len()]);
        let mut order = self.by_score(true);
        order.retain(|&row| {
            let row = row as usize;
            let (guest, host, size) = (guest[row] as usize, host[row] as usize, size.map_or(1, |it| it[row]));
            let fits =
                !placed[guest] && size != NONE && room[row] != NONE && filled[host].saturating_add(size) <= room[row];
            if fits {
                (placed[guest], filled[host]) = (true, filled[host].saturating_add(size));
            }
            fits
        });
        order
    }
}

impl<'a> Runner<'a> {
    pub fn choose(
        &mut self,
        origins: &Origins<'a>,
        rule: &Chooser,
        binds: &[VarId],
        step: &Step,
        frame: &mut Frame,
        sink: &mut Sink<'_, 'a>,
    ) -> Result<Outcome, Halt> {
        let keep = match *rule {
            Chooser::Best { score, greatest, keep: None } if !self.type_of(score).is_interned() => {
                return self.best(origins, score, greatest, binds, step, frame);
            }
            Chooser::Pick { ref draw, .. } => return self.pick(origins, rule, draw, binds, step, frame),
            Chooser::Best { keep, .. } => keep.map(|var| frame.column(var)),
            _ => None,
        };
        // `k` is among the shared variables, so every row of an origin has the same.
        let mut most = vec![1; origins.len()];
        keep.into_iter()
            .flatten()
            .zip(&origins.of_row)
            .for_each(|(&k, &origin)| most[origin as usize] = k.max(0) as usize);
        let (mut chosen, mut chosen_by) = (Rows::new(binds.len()), vec![]);
        self.each_candidates(origins, rule, binds, step, &mut |origin, candidates| {
            let rows = match rule {
                Chooser::Best { greatest, .. } => candidates.best(*greatest, most[origin]),
                Chooser::Assign { guest, size, .. } => candidates.assignments(size.is_some(), guest.len()),
                _ => candidates.pairs(),
            };
            chosen.extend_at(candidates.bindings, &rows);
            chosen_by.resize(chosen.len(), origin as Word);
        })?;
        let len = chosen.len();
        let results = Rows::from_columns([chosen_by].into_iter().chain(chosen.into_columns()).collect(), len);
        self.join_back(origins, &results, binds, step, frame, sink)
    }

    pub fn each_candidates(
        &mut self,
        origins: &Origins<'a>,
        rule: &Chooser,
        binds: &[VarId],
        step: &Step,
        visit: &mut dyn FnMut(usize, &Candidates),
    ) -> Result<(), Halt> {
        let vars: Vec<VarId> = binds.iter().copied().chain(rule.inside()).collect();
        let types: Vec<Ty> = vars.iter().map(|&var| self.type_of(var)).collect();
        let vocabulary = &self.scene.program.vocabulary;
        self.each_group(origins, &vars, step, &mut |origin, columns, len| {
            let (bindings, terms) = columns.split_at(binds.len());
            visit(origin, &Candidates { bindings, terms, types: &types, len, vocabulary });
        })
    }
}
