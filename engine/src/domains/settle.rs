//! Keeps summaries true: takes in the children that rules have started, ended, moved or changed, and adds them up.

use std::ops::Range;

use whilom_query::program::{Kin, Mark, Shape};
use whilom_query::value::word::{from_float, to_float};
use whilom_query::value::{NONE, TypeId, Word};

use super::desk::Desk;
use super::orders::Orders;
use super::rest::{Books, Rest};
use super::schedule::Step;
use super::summary::{Bounds, Summary, Value, number};
use super::tally::{Tally, is_near};
use super::{Domains, MOST_DEPTH, MOST_MEMBERS, Node, Row};
use crate::error::Error;
use crate::table::each_run;

/// A domain's children that have rows, added up.
struct Census<'f> {
    tally: Tally<'f>,
    awake: i64,
    resting: i64,
    awake_members: i64,
    /// By field, the least and greatest value of the members who are kept while they sleep.
    kept: Vec<Bounds>,
}

impl<'a> Desk<'a> {
    /// Settles one tree, once its types have settled what the rules did to them directly.
    pub fn settle(&mut self, root: TypeId, mut orders: Orders, domains: &mut Domains) -> Result<(), Error> {
        let kin = || self.site.tree().kin.iter().filter(move |kin| kin.root == root);
        let kin: Vec<&Kin> = kin().collect();
        kin.iter().try_for_each(|kin| self.found_domains(kin))?;
        kin.iter().try_for_each(|kin| self.take_in_children(kin, domains))?;
        orders.domains().for_each(|node| self.mark_stale(node));
        while let Some((_, node)) = self.stale.pop_last() {
            if self.refounded.remove(&node) {
                self.refound(node, domains)?;
            }
            if let Some(own) = orders.take(node) {
                self.carry_out(node, own, domains)?;
            }
            self.add_up(node)?;
        }
        Ok(())
    }

    pub fn refresh(&mut self) -> Result<(), Error> {
        while let Some((_, node)) = self.stale.pop_last() {
            self.add_up(node)?;
        }
        Ok(())
    }

    pub fn depth(&mut self, node: Node) -> usize {
        std::iter::successors(Some(node), |&it| self.owner(it)).take(4 * MOST_DEPTH).count()
    }

    pub fn mark_stale(&mut self, node: Node) {
        if node.id != NONE {
            let depth = self.depth(node);
            self.stale.insert((depth, node.ty, self.site.stable(node)), node);
        }
    }

    /// Opens the accounts of the domains that start, and closes those of the ones that end.
    fn found_domains(&mut self, kin: &Kin) -> Result<(), Error> {
        let (Some(domain), delta) = (&kin.domain, self.site.scene.changes.delta(kin.ty)) else { return Ok(()) };
        delta.ended.rows().column(0).iter().for_each(|&id| self.close_account(Node { ty: kin.ty, id }));
        for at in delta.set_up..delta.started.len() {
            let row = |column: usize| delta.started.rows().column(column)[at];
            let node = Node { ty: kin.ty, id: row(0) };
            if kin.child.as_ref().is_some_and(|child| !Mark::Born.is_in(row(child.mark))) {
                continue;
            }
            let summary = Summary::of_domain(domain, row, self.site.now);
            self.check_founding(node, &summary)?;
            let books = Books { sleepers: summary.population, ..self.new_books() };
            self.open_account(node, books, &Rest::new(summary), "it has not been woken")?;
        }
        Ok(())
    }

    fn check_founding(&self, node: Node, summary: &Summary) -> Result<(), Error> {
        let Summary { population, values, .. } = summary;
        if !(0..=MOST_MEMBERS).contains(population) {
            return Err(self.site.error(
                node,
                &format!("cannot start with a population of {population}"),
                "give it 0 to 10^15",
            ));
        }
        for (field, value) in self.site.domain(node.ty).fields.iter().zip(values) {
            let (what, help) = match value {
                Value::Bounds(it) if it.holders > 0 && it.is_empty() => {
                    ("an empty range for", "write the low end first")
                }
                Value::Shares(counts, _)
                    if counts.iter().any(|it| !(0..=*population).contains(it)) || value.holders() > *population =>
                {
                    ("shares that do not fit its population in", "give counts that add up to no more than it")
                }
                _ => continue,
            };
            return Err(self.site.error(node, &format!("cannot start with {what} `{}`", field.name), help));
        }
        Ok(())
    }

    pub fn new_books(&self) -> Books {
        Books { updated: self.site.now, sampled: self.site.now, ..Books::default() }
    }

    /// Marks the owners of the children that have changed, and finds a place for those that are new to theirs.
    fn take_in_children(&mut self, kin: &Kin, domains: &mut Domains) -> Result<(), Error> {
        let (Some(child), scene, ty) = (&kin.child, self.site.scene, kin.ty) else { return Ok(()) };
        let (delta, watched) = (scene.changes.delta(ty), scene.program.summarised(ty) as Word);
        let (started, updated) = (delta.started.rows(), delta.updated.rows());
        let (mut owners, mut arrivals) = (delta.ended.rows().column(child.column).to_vec(), vec![]);
        let masks = updated.column(updated.width() - 1);
        let any_changes =
            |rows: Range<usize>, wanted: Word| masks[rows].iter().fold(0, |all, it| all | it) & wanted != 0;
        each_run(updated.column(child.column), false, |owner, rows| {
            owners.extend(any_changes(rows, watched).then_some(owner))
        });
        if any_changes(0..masks.len(), 1 << child.column) {
            arrivals
                .extend(updated.column(0).iter().zip(masks).filter(|it| it.1 >> child.column & 1 == 1).map(|it| *it.0));
        }
        arrivals.extend(&started.column(0)[delta.set_up..]);
        arrivals.sort_unstable();
        arrivals.dedup();
        for id in arrivals {
            owners.extend(self.take_in(Node { ty, id }, domains)?);
        }
        owners.sort_unstable();
        owners.dedup();
        owners.into_iter().for_each(|id| self.mark_stale(Node { ty: child.owner, id }));
        Ok(())
    }

    /// Settles a child that has started or moved, and gives the owner that it had and the one that it has.
    fn take_in(&mut self, node: Node, domains: &mut Domains) -> Result<[Word; 2], Error> {
        let (child, Some(mut row)) = (self.site.child(node.ty), self.row(node)) else { return Ok([NONE; 2]) };
        let (was, mut owner) = (self.first_owner(node), Node { ty: child.owner, id: row[child.column] });
        if owner.id != NONE && self.row(owner).is_none() {
            // A move to nowhere is dropped, like any change whose participant does not exist.
            (row[child.column], owner.id) = (was, was);
            self.place(node.ty, row.clone());
            domains.orphans.extend((was != NONE && self.row(owner).is_none()).then_some(node));
        }
        if std::iter::successors(Some(owner), |&it| self.owner(it)).take(4 * MOST_DEPTH).any(|it| it == node) {
            return Err(self.site.error(
                node,
                "cannot be moved into itself",
                "test that the new owner is not under it",
            ));
        }
        // The owner may itself have just been moved under a sleeper, which its books do not show yet.
        let is_open = self.is_awake(owner)
            && (self.account_books(owner).is_some_and(|it| it.awake > 0)
                || domains.plan.step(owner).is_some_and(Step::awaits_children));
        if owner.id == NONE {
            self.rouse(node);
        } else if row[child.awake] == 1 && self.site.now > 0 && !(is_open && domains.plan.admit()) {
            self.lull(node, "its owner is asleep");
        }
        if !self.is_awake(node) {
            self.amend_books(owner, |books| books.needs_sweep = true);
        }
        self.note_refounding(owner);
        Ok([was, owner.id])
    }

    /// Notes a domain that a child has come to, and those above it, if they have had no members since an earlier tick.
    fn note_refounding(&mut self, domain: Node) {
        let mut next = Some(domain);
        while let Some(node) = next.filter(|_| self.site.now > 0) {
            let population = self.site.domain(node.ty).population;
            let is_empty = self.read(node, |row| row.get(population)) == Some(0) && !self.is_new(node);
            next = (is_empty && self.refounded.insert(node)).then(|| self.owner(node)).flatten();
        }
    }

    /// The owner that a child had before this tick's `set`s.
    fn first_owner(&self, Node { ty, id }: Node) -> Word {
        let (scene, column) = (self.site.scene, self.site.child(ty).column);
        let (table, started) = (scene.state.table(ty), &scene.changes.delta(ty).started);
        let as_started =
            || started.index(&[0]).matches(&[&[id]], 1).next().map(|it| started.rows().column(column)[it.1 as usize]);
        table.rows().column(column).get(table.slot_of(id) as usize).copied().or_else(as_started).unwrap_or(NONE)
    }

    fn census(&mut self, node: Node) -> Census<'a> {
        let (site, domain) = (self.site, self.site.domain(node.ty));
        let mut census =
            Census { tally: Tally::new(&domain.fields), awake: 0, resting: 0, awake_members: 0, kept: vec![] };
        let [mut awake, mut words] = std::mem::take(&mut self.columns);
        for &kind in &domain.kinds {
            let (child, places) = (site.child(kind), self.places(node.id, kind));
            self.gather(kind, &places, child.awake, &mut awake);
            let count: i64 = awake.iter().sum();
            (census.awake, census.resting) = (census.awake + count, census.resting + awake.len() as i64 - count);
            if let Some(below) = site.tree().domain(kind) {
                for row in self.views(kind, &places) {
                    census.tally.add(&Summary::of_domain(below, |at| row.get(at), site.now));
                    census.awake_members += row.get(child.awake) * row.get(below.population);
                }
                continue;
            }
            (census.tally.population, census.awake_members) =
                (census.tally.population + awake.len() as i64, census.awake_members + count);
            for (at, seat) in child.seats.iter().enumerate().filter_map(|(at, seat)| Some((at, (*seat)?))) {
                self.gather(kind, &places, seat, &mut words);
                census.tally.add_column(at, &words);
                if count < awake.len() as i64 && matches!(domain.fields[at].shape, Shape::Bounds { .. }) {
                    census.kept.resize(domain.fields.len(), Bounds::empty(0.0));
                    let asleep = words.iter().zip(&awake).filter(|&(&word, &awake)| awake == 0 && word != NONE);
                    asleep.map(|it| number(&domain.fields[at], *it.0)).for_each(|it| census.kept[at].include(it, it));
                }
            }
        }
        self.columns = [awake, words];
        census
    }

    /// Makes a domain's summary the sum of its children's and its rest, and marks its owner if that changes it.
    pub fn add_up(&mut self, node: Node) -> Result<(), Error> {
        let (site, domain) = (self.site, self.site.domain(node.ty));
        let (Some(before), Some((was, mut rest))) = (self.row(node), self.account(node)) else { return Ok(()) };
        let mut census = self.census(node);
        let (population, mut is_altered) = (census.tally.population.saturating_add(rest.summary.population), false);
        if population > MOST_MEMBERS {
            return Err(site.error(node, "has too many members: the limit is 10^15", "check what its rules add"));
        }
        for (at, value) in rest.summary.values.iter_mut().enumerate() {
            let (excess, kept) = (census.tally.holders(at) + value.holders() - population, census.kept.get(at));
            let was = value.clone();
            // The rest holds a field for the members who lack it, and must let go when they die.
            value.lose(excess.max(0));
            if let (Value::Bounds(bounds), Some(kept)) = (&mut *value, kept.filter(|it| !it.is_empty())) {
                bounds.include(kept.low, kept.high);
                bounds.drifts = true;
            }
            is_altered |= *value != was;
        }
        census.tally.add(&rest.summary);
        let mut row = Row::from_slice(&before);
        site.written(node, census.tally.summary().write_domain(domain, &mut row, site.now))?;
        keep_means(domain, &before, &mut row);
        let sleepers = if self.is_awake(node) { population - census.awake_members } else { 0 };
        let updated = if was.sleepers == 0 && sleepers > 0 { site.now } else { was.updated };
        let books = Books { sleepers, updated, awake: census.awake, resting: census.resting, ..was };
        let has_sleepers = census.resting > 0 || site.latent(node.ty, &row, &rest) > 0;
        if is_altered {
            self.put_account(node, books, &rest)?;
        } else if books != was {
            self.amend_books(node, |it| *it = books);
        }
        self.note_state(node, census.awake > 0, has_sleepers);
        if row != before {
            let owner = site.tree().child(node.ty).map(|child| Node { ty: child.owner, id: row[child.column] });
            self.put(node.ty, row);
            owner.into_iter().for_each(|owner| self.mark_stale(owner));
        }
        Ok(())
    }
}

/// A mean that has only been rounded in another way stays as it was.
fn keep_means(domain: &whilom_query::program::Domain, before: &Row, row: &mut Row) {
    for field in &domain.fields {
        if let Shape::Bounds { first, .. } = field.shape
            && is_near(to_float(before[field.column]), to_float(row[field.column]))
        {
            row[field.column] =
                from_float(to_float(before[field.column])).clamp(row[first], row[first + 1].max(row[first]));
        }
    }
}
