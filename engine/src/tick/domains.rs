//! Where domains meet a tick: the calls that it makes to them, and how their edits become its changes.

use whilom_query::diagnostic::Diagnostic;
use whilom_query::program::{Action, Arg, Assignment, Cond, Head, Mark, Phase, Read, Rule, Shape, VarId};
use whilom_query::value::word::{to_float, to_int};
use whilom_query::value::{Base, NONE, TypeId, Word};

use super::heads::Solutions;
use super::{Books, Effect, Proposal, Rank, Transaction};
use crate::domains::{Domains, Edits, GENERATED, Node, Orders, found};
use crate::error::{Error, Warning};
use crate::exec::{Scene, Sight};
use crate::table::{ABSENT, Rows, Slot, bounds_of};

impl Books {
    /// The slots of the rows that this tick has updated, if all are in the state.
    pub fn updated_slots(&self, ty: TypeId) -> Option<&[Slot]> {
        self.types[ty.index()].draft.updated.as_deref()
    }
}

/// Whether a rule's body is sure to bind a variable to a child that has a row.
fn is_at_hand(rule: &Rule, var: VarId, transaction: &Transaction) -> bool {
    let binds = |cond: &Cond| match cond {
        Cond::Atom(atom) if matches!(atom.read, Read::State) && transaction.program.tree.child(atom.ty).is_some() => {
            matches!(atom.args[0], Arg::Bind(it) if it == var)
                || matches!(&atom.args[0], Arg::Is(it) if it.as_var() == Some(var))
        }
        _ => false,
    };
    rule.body.iter().any(binds) || rule.fresh.iter().any(|it| it.0 == var)
}

impl Transaction<'_> {
    fn with_domains(
        &mut self,
        work: impl FnOnce(&mut Domains, &Scene, &Books) -> Result<Edits, Error>,
    ) -> Result<(), Error> {
        let mut domains = std::mem::take(&mut self.books.domains);
        let edits = work(&mut domains, &self.scene(Sight::Pattern), self.books);
        for Node { ty, id } in domains.orphans.drain(..) {
            let end = Proposal {
                ty,
                effect: Effect::end_of(1),
                rank: Rank::DATA,
                rows: Rows::from_columns(vec![vec![id]], 1),
            };
            self.books.pending.add(self.moment.now + 1, end);
        }
        self.books.domains = domains;
        let Edits { rows, events } = edits?;
        events.iter().for_each(|(ty, rows)| _ = self.moment.changes.delta_mut(*ty).occurred.append(rows));
        rows.into_iter().for_each(|(ty, edits)| self.take_edits(ty, edits));
        Ok(())
    }

    /// Plans the tick and raises its `.update`s.
    pub fn open_domains(&mut self) -> Result<(), Error> {
        if self.program.tree.kin.is_empty() {
            return Ok(());
        }
        self.moment.history.sleepers.clear();
        self.with_domains(Domains::open)?;
        // The oldest takes the place of the others, and lasts as long as any.
        for (ty, mut alike) in std::mem::take(&mut self.books.domains.repeated) {
            let deadlines = &mut self.books.types[ty.index()].deadlines;
            let last = alike.iter().map(|&slot| deadlines.get(slot)).max().expect("there are several");
            deadlines.set(alike.swap_remove(0), last);
            self.end_slots(ty, alike);
        }
        for proposal in std::mem::take(&mut self.books.domains.found) {
            self.summon_named(&proposal)?;
            self.propose(proposal, NONE);
        }
        Ok(())
    }

    /// Wakes and stores children, once the rules are done.
    pub fn close_domains(&mut self) -> Result<(), Error> {
        if self.program.tree.kin.is_empty() {
            return Ok(());
        }
        self.with_domains(Domains::close)?;
        self.books.domains.follow(self.moment);
        Ok(())
    }

    pub(super) fn settle_summaries(&mut self, root: TypeId) -> Result<(), Error> {
        let (mut orders, mut is_touched) = (Orders::default(), false);
        for kin in self.program.tree.kin.iter().filter(|kin| kin.root == root) {
            is_touched |= self.moment.changes.delta(kin.ty).alters_state();
            for proposal in kin.domain.iter().flat_map(|it| std::mem::take(&mut self.draft(it.orders).proposals)) {
                orders.add(kin.ty, &proposal);
            }
        }
        if !is_touched && orders.is_empty() {
            return Ok(());
        }
        self.with_domains(|domains, scene, books| domains.settle(scene, books, root, orders))
    }

    /// Whether a type only carries the `set`s of summary fields to [`settle_summaries`](Self::settle_summaries).
    pub(super) fn holds_orders(&self, ty: TypeId) -> bool {
        self.program.tree.kin.iter().any(|kin| kin.domain.as_ref().is_some_and(|it| it.orders == ty))
    }

    /// Completes the hidden columns of domains and children that are proposed to start.
    pub(super) fn complete_kin(&self, ty: TypeId, rows: &mut Rows) {
        let Some(kin) = self.program.tree.get(ty) else { return };
        kin.child.iter().for_each(|child| rows.column_mut(child.mark).fill(Mark::Born.word(self.moment.now)));
        for (domain, at) in kin.domain.iter().flat_map(|it| (0..rows.len()).map(move |at| (it, at))).collect::<Vec<_>>()
        {
            let mut row = rows.row(at);
            found(domain, &mut row, self.moment.now);
            row.into_iter().enumerate().for_each(|(column, word)| rows.column_mut(column)[at] = word);
        }
    }

    /// Before a head takes effect, gives rows to the sleepers that it names, and tests it against the drift.
    pub(super) fn prepare_head(
        &mut self,
        rule: &Rule,
        head: &Head,
        rank: Rank,
        solutions: &Solutions,
    ) -> Result<(), Error> {
        let vars = match &head.action {
            Action::Occur(_) if head.after.is_none() => vec![],
            Action::End(named) => {
                named.iter().take(self.program.tree.child(head.ty).map_or(0, |_| 1)).flatten().copied().collect()
            }
            action => action.vars(),
        };
        for var in vars {
            if let Base::Ref { of, .. } = rule.vars[var.index()].ty.base
                && self.program.tree.child(of).is_some()
                && !is_at_hand(rule, var, self)
            {
                self.summon(of, solutions.column(var))?;
            }
        }
        if rule.phase == Phase::Always && !self.books.hasty.contains(&rank) {
            self.check_drift(rule, head, rank, solutions);
        }
        Ok(())
    }

    /// The same for loaded rows.
    pub fn summon_named(&mut self, proposal: &Proposal) -> Result<(), Error> {
        for (at, ty) in proposal.effect.types(self.def(proposal.ty)).into_iter().enumerate() {
            if let Base::Ref { of, .. } = ty.base
                && self.program.tree.child(of).is_some()
                && proposal.effect != Effect::Occur
            {
                self.summon(of, proposal.rows.column(at))?;
            }
        }
        Ok(())
    }

    fn summon(&mut self, ty: TypeId, ids: &[Word]) -> Result<(), Error> {
        let (mut slots, top) = (vec![], self.books.types[ty.index()].ids.top_ended);
        self.moment.state.table(ty).find(&[ids], ids.len(), &mut slots);
        let could_sleep = |&(&id, slot): &(&Word, Slot)| slot == ABSENT && id != NONE && (id <= top || id >= GENERATED);
        let mut absent: Vec<Node> = ids.iter().zip(slots).filter(could_sleep).map(|(&id, _)| Node { ty, id }).collect();
        if absent.is_empty() || self.is_set_up {
            return Ok(());
        }
        absent.sort_unstable();
        absent.dedup();
        self.with_domains(|_, scene, books| Domains::summon(scene, books, &absent))
    }

    /// Warns once of a rule without an event that moves a member faster than its domain's bounds would widen.
    fn check_drift(&mut self, rule: &Rule, head: &Head, rank: Rank, solutions: &Solutions) {
        let (tree, Action::Set { identity, column: at, how, value }) = (&self.program.tree, &head.action) else {
            return;
        };
        let Some(child) = tree.child(head.ty) else { return };
        let field = child.seats.iter().position(|&it| it == Some(*at)).zip(tree.domain(child.owner));
        let Some(field) = field.map(|(at, domain)| &domain.fields[at]) else { return };
        let reads_event =
            rule.body.iter().any(|it| matches!(it, Cond::Atom(atom) if matches!(atom.read, Read::Past(..))));
        let (Shape::Bounds { drift, .. }, false) = (field.shape, reads_event) else { return };
        let number = |word: Word| if field.is_float { to_float(word) } else { to_int(word) as f64 };
        let (values, table, mut slots) = (solutions.column(*value), self.moment.state.table(head.ty), vec![]);
        let fastest = if *how == Assignment::Replace {
            table.find(&[solutions.column(identity[0])], values.len(), &mut slots);
            let step = |(&word, slot): (&Word, Slot)| {
                Some(number(word) - number(*table.rows().column(*at).get(slot as usize)?))
            };
            values.iter().zip(slots).filter_map(step).map(f64::abs).fold(0.0, f64::max)
        } else if values.is_empty() {
            return;
        } else {
            let (least, greatest) = bounds_of(values);
            number(least).abs().max(number(greatest).abs())
        };
        let most = if field.is_float { drift * (1.0 + 1e-6) } else { drift.ceil() };
        if fastest > most {
            let (name, owner) = (&field.name, &self.def(child.owner).name);
            let message = format!(
                "a contract is broken: this rule moves `{name}` by {fastest} in a tick, faster than its drift in `{owner}`"
            );
            let warning = Diagnostic::warning(rule.span, message).note(format!("first in tick {}", self.moment.now));
            let help = "raise the `drift`, or the bounds of a sleeping domain will not hold what its members would do";
            self.books.warnings.push(Warning::placed(&self.program.sources, warning.help(help)));
            self.books.hasty.insert(rank);
        }
    }
}
