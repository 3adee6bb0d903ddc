//! Tells which children are kept: those that a row, a timer or a `keep` rule names.

use hashbrown::HashSet;
use hashbrown::hash_map::Entry;
use whilom_query::plan::Problem;
use whilom_query::program::{Clause, Cond, Kind, Program};
use whilom_query::value::{Base, ESCHATON, NONE, TypeId, Word};

use super::desk::Desk;
use super::{Domains, Node};
use crate::error::Error;
use crate::exec::{Scene, Solver};
use crate::table::{Rows, Table};

/// The columns, each with its type and the child that it refers to, whose rows keep what they name.
pub(super) fn naming_columns(program: &Program) -> Vec<(TypeId, usize, TypeId)> {
    let mut all = vec![];
    for (ty, def) in program.type_ids().zip(&program.types).filter(|(_, def)| !def.is_event() && !def.is_derived()) {
        let owner = program.tree.child(ty).map(|it| it.column);
        for (at, column) in def.columns.iter().enumerate().skip(usize::from(matches!(def.kind, Kind::Existent))) {
            if let Base::Ref { of, .. } = column.ty.base
                && program.tree.child(of).is_some()
                && owner != Some(at)
            {
                all.push((ty, at, of));
            }
        }
    }
    all
}

/// Whether an atom binds the member of a `keep` rule, which can then be joined with those that are asked about.
fn is_matched(clause: &Clause) -> bool {
    clause.body.iter().any(|cond| matches!(cond, Cond::Atom(_)) && cond.binds().contains(&clause.outputs[0]))
}

pub(super) fn keeper(program: &Program, clause: &Clause) -> Solver {
    Solver::new(program, Problem { given: is_matched(clause).then(|| clause.outputs.clone()), ..clause.into() })
}

/// The children of one kind that `keep` rules give: those that can be joined with `asked`, or without it the others.
fn kept_by_rules(
    scene: &Scene,
    kind: TypeId,
    asked: Option<&Table>,
    domains: &mut Domains,
) -> Result<Vec<Word>, Error> {
    let mut ids = vec![];
    for ((of, clause), solver) in scene.program.tree.keeps.iter().zip(&mut domains.keepers) {
        if *of == kind && is_matched(clause) == asked.is_some() {
            let rows = solver.solve(&Scene { given: asked, ..*scene });
            let rows = rows.map_err(|trouble| trouble.within(&scene.program.sources, clause.span, Some(scene.now)))?;
            ids.extend(rows.column(0));
        }
    }
    Ok(ids)
}

impl Desk<'_> {
    /// Whether each of these children is kept. Those of one kind stand together.
    pub fn kept(&mut self, children: &[Node], domains: &mut Domains) -> Result<Vec<bool>, Error> {
        let mut kept = Vec::with_capacity(children.len());
        for same in children.chunk_by(|a, b| a.ty == b.ty) {
            kept.extend(self.kept_of_kind(same[0].ty, same.iter().map(|it| it.id).collect(), domains)?);
        }
        Ok(kept)
    }

    fn kept_of_kind(&mut self, kind: TypeId, ids: Vec<Word>, domains: &mut Domains) -> Result<Vec<bool>, Error> {
        let (scene, len) = (self.site.scene, ids.len());
        let (asked, mut kept) = (Table::from(Rows::from_columns(vec![ids], len)), vec![false; len]);
        let (ids, mut groups) = (asked.rows().column(0), vec![]);
        for &(ty, column, _) in domains.naming.iter().filter(|it| it.2 == kind) {
            let delta = scene.changes.delta(ty);
            for table in [scene.state.table(ty), &delta.started, &delta.updated].into_iter().filter(|it| !it.is_empty())
            {
                let index = table.index(&[column]);
                index.find(&[ids], len, &mut groups);
                kept.iter_mut().zip(&groups).for_each(|(kept, &group)| *kept |= !index.members(group).is_empty());
            }
        }
        let deadlines = &self.books.types[kind.index()].deadlines;
        if !deadlines.is_unused() {
            scene.state.table(kind).find(&[ids], len, &mut groups);
            kept.iter_mut().zip(&groups).for_each(|(kept, &slot)| *kept |= deadlines.get(slot) != ESCHATON);
        }
        let named = self.named(kind, domains)?;
        kept.iter_mut().zip(ids).for_each(|(kept, id)| *kept |= named.contains(id));
        let given = kept_by_rules(scene, kind, Some(&asked), domains)?;
        if !given.is_empty() {
            asked.index(&[0]).matches(&[&given], given.len()).for_each(|(_, at)| kept[at as usize] = true);
        }
        Ok(kept)
    }

    /// The children that delayed heads and the other `keep` rules name. It is worked out once for all domains.
    fn named(&mut self, kind: TypeId, domains: &mut Domains) -> Result<&HashSet<Word>, Error> {
        let scene = self.site.scene;
        let entry = match self.named.entry(kind) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(entry) => entry,
        };
        let mut ids = HashSet::from_iter(kept_by_rules(scene, kind, None, domains)?);
        for proposal in self.books.pending.iter() {
            let types = proposal.effect.types(scene.program.ty(proposal.ty));
            let naming = (0..types.len()).filter(|&at| matches!(types[at].base, Base::Ref { of, .. } if of == kind));
            naming.for_each(|at| ids.extend(proposal.rows.column(at)));
        }
        Ok(entry.insert(ids))
    }

    /// Has the owners of the sleepers that an ending row names swept in the next tick, when it may have been the last.
    pub fn release(&mut self, domains: &Domains) {
        for &(ty, column, of) in &domains.naming {
            for &id in self.site.scene.changes.delta(ty).ended.rows().column(column).iter().filter(|&&id| id != NONE) {
                let node = Node { ty: of, id };
                if let Some(owner) = (!self.is_awake(node)).then(|| self.owner(node)).flatten() {
                    self.amend_books(owner, |books| books.needs_sweep = true);
                }
            }
        }
    }
}
