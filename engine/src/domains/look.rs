//! Reconstructs sleepers for whoever reads them. Nothing here changes the world.

use std::sync::Arc;

use hashbrown::HashMap;
use parking_lot::Mutex;
use whilom_query::diagnostic::Diagnostic;
use whilom_query::plan::{Problem, Source};
use whilom_query::program::{Change, Mark};
use whilom_query::value::{ESCHATON, NONE, Tick, TypeId, Word};

use super::memory::{PAGE, Shelf, Sleeper};
use super::refine::{GENERATED, Owner};
use super::rest::{Books, Rest};
use super::{MOST_DEPTH, Node, Row, Site};
use crate::error::{Error, Trouble};
use crate::exec::{Scene, Sight, Solver};
use crate::history::{History, state_at};
use crate::state::State;
use crate::table::{ABSENT, Rows, Table};

/// The most domains that are opened in search of an id that has never been awake.
const MOST_SEARCHED: usize = 100_000;

/// The sleepers that have been reconstructed from one state, and the plans that make children.
#[derive(Debug, Default)]
pub(crate) struct Sleepers {
    seen: Mutex<Seen>,
    pub(super) shelf: Mutex<Shelf>,
    /// By statement. One is taken out while it runs, since it may read a sleeper itself.
    solvers: Mutex<HashMap<usize, Solver>>,
}

#[derive(Debug, Default)]
struct Seen {
    /// The tick and stamp of the state.
    of: (Tick, u64),
    /// The children in each domain's rest.
    broods: HashMap<Node, Arc<[Sleeper]>>,
    /// Each one's siblings, and its place among them.
    places: HashMap<Node, (Arc<[Sleeper]>, usize)>,
}

impl Sleepers {
    pub fn clear(&mut self) {
        *self.seen.get_mut() = Seen::default();
        *self.shelf.get_mut() = Shelf::default();
    }

    pub(super) fn refining(&self, scene: &Scene, statement: usize, inputs: &Rows) -> Result<Rows, Trouble> {
        let known = self.solvers.lock().remove(&statement);
        let mut solver = known.unwrap_or_else(|| {
            let it = &scene.program.tree.refinements[statement];
            Solver::new(scene.program, Problem { inputs: it.inputs.clone(), ..(&it.clause).into() })
        });
        let rows = solver.solve_from(scene, &inputs.columns(..), inputs.len());
        self.solvers.lock().insert(statement, solver);
        rows
    }
}

/// A child's row as a scene would have it if it were awake, and the tick by which it had been lost, or `eschaton`.
pub(crate) fn sleeper(scene: &Scene, ty: TypeId, id: Word) -> Result<Option<(Row, Tick)>, Error> {
    let (site, node) = (Site { scene, now: scene.state_tick() }, Node { ty, id });
    if let Some(found) = site.find(node)? {
        return Ok(Some((found.row, ESCHATON)));
    }
    let mark = site.child(ty).mark;
    Ok(site.last_seen(node)?.map(|(mut row, tick)| {
        row[mark] &= !Mark::MASK;
        (row, tick)
    }))
}

/// The rows of a type under each of some domains as of a tick, each followed by that domain and tick.
pub(crate) fn inside(scene: &Scene, [ty, of]: [TypeId; 2], domains: &[Word], ticks: &[Tick]) -> Result<Table, Error> {
    let mut asked: Vec<(Tick, Word)> = ticks.iter().copied().zip(domains.iter().copied()).collect();
    asked.retain(|&(tick, id)| id != NONE && (0..=scene.state_tick()).contains(&tick));
    asked.sort_unstable();
    asked.dedup();
    let mut rows = Rows::new(scene.program.ty(ty).columns.len() + 2);
    for same in asked.chunk_by(|a, b| a.0 == b.0) {
        let tick = same[0].0;
        let past = (tick < scene.state_tick()).then(|| recall(scene, ty, tick)).transpose()?;
        let history = History::default();
        let scene = &past.as_ref().map_or(*scene, |state| Scene {
            now: tick,
            sight: Sight::Query,
            state,
            history: &history,
            ..*scene
        });
        let site = Site { scene, now: tick };
        for &(_, id) in same {
            let Some(top) = site.find(Node { ty: of, id })? else { continue };
            site.descend(&top, ty, 0, &mut |row| {
                rows.push(row.iter().copied().chain([id, tick]));
                if rows.len() as u64 <= scene.meter.limits.rows {
                    return Ok(true);
                }
                let span = scene.program.ty(ty).span;
                Err(Trouble::from(scene.meter.limits.too_many_rows(span)).within(&scene.program.sources, span, None))
            })?;
        }
    }
    Ok(rows.into())
}

fn recall(scene: &Scene, ty: TypeId, tick: Tick) -> Result<State, Error> {
    let mut state = State::default();
    state.grow(scene.program);
    for needed in scene.program.tree.needed_for(ty) {
        *state.table_mut(needed) = state_at(scene.program, scene.chronicle, needed, tick)?;
    }
    Ok(state)
}

/// Takes a row, and says whether to go on.
type Visit<'v> = &'v mut dyn FnMut(&[Word]) -> Result<bool, Error>;

impl Site<'_> {
    fn with_seen<T>(&self, look: impl FnOnce(&mut Seen) -> T) -> T {
        let types = self.tree().kin.iter().flat_map(|kin| [Some(kin.ty), kin.domain.as_ref().map(|it| it.rest)]);
        let of = (self.now, types.flatten().map(|ty| self.scene.state.stamp(&[ty])).max().unwrap_or(0));
        let mut seen = self.scene.history.sleepers.seen.lock();
        if seen.of != of {
            *seen = Seen { of, ..Seen::default() };
        }
        look(&mut seen)
    }

    /// A row of the state, with the tick at which it came.
    fn stored_row(&self, ty: TypeId, id: Word) -> Option<Row> {
        let table = self.scene.state.table(ty);
        Some(table.slot_of(id)).filter(|&slot| slot != ABSENT).map(|slot| table.rows().row(slot as usize))
    }

    /// One that has a row, in the form of those that have none.
    fn resident(&self, Node { ty, id }: Node) -> Option<Sleeper> {
        let mut row = self.stored_row(ty, id)?;
        row.pop();
        let rest = |domain| {
            Some(Rest::read(domain, &self.stored_row(self.domain(ty).rest, id)?[Books::END..], self.now).into())
        };
        Some(Sleeper { ty, row, rest: self.tree().domain(ty).and_then(rest) })
    }

    fn recalled(&self, node: Node) -> Option<Sleeper> {
        self.with_seen(|seen| seen.places.get(&node).map(|(siblings, at)| siblings[*at].clone()))
    }

    /// Whoever exists, awake or not.
    pub fn find(&self, node: Node) -> Result<Option<Sleeper>, Error> {
        let known = self.resident(node).or_else(|| self.recalled(node));
        let (None, Some(child)) = (&known, self.tree().child(node.ty)) else { return Ok(known) };
        let owner = match self.scene.history.departure(self.scene, node.ty, node.id)?.map(|it| it.stored_in) {
            Some(Some(id)) => self.find(Node { ty: child.owner, id })?,
            None if node.id >= GENERATED => self.search(node)?,
            _ => None,
        };
        owner.map(|owner| self.brood(&owner)).transpose()?;
        Ok(self.recalled(node))
    }

    /// A child's row when it last left its table, and that tick.
    fn last_seen(&self, Node { ty, id }: Node) -> Result<Option<(Row, Tick)>, Error> {
        let (scene, ends) = (self.scene, Source::Log(ty, Change::End));
        let Some(departure) = scene.history.departure(scene, ty, id)? else { return Ok(None) };
        let log = scene.history.for_scan(scene, ends, Some(&[departure.tick]))?.expect("a log is history");
        let (rows, index) = (log.table().rows(), log.table().index(&[0]));
        let last = index.matches(&[&[id]], 1).map(|(_, slot)| slot as usize).max();
        Ok(last.map(|slot| (rows.row(slot)[..rows.width() - 2].into(), rows.column(rows.width() - 1)[slot])))
    }

    /// The owner of a child that has never been awake, whose id lies a little above the first of its owner's.
    fn search(&self, node: Node) -> Result<Option<Sleeper>, Error> {
        let (ty, mut found, mut left) = (self.child(node.ty).owner, None, MOST_SEARCHED);
        let statements: Vec<usize> =
            self.tree().refining(ty).filter(|it| it.1.kind == node.ty).map(|it| it.0).collect();
        let owns = |id: Word| {
            statements.iter().any(|&at| (0..1 << 32).contains(&(node.id - self.first_id(Node { ty, id }, at))))
        };
        let ids = |ty: TypeId| {
            let table = self.scene.state.table(ty);
            table.slots().into_iter().map(move |slot| Node { ty, id: table.rows().column(0)[slot as usize] })
        };
        let seen = self.with_seen(|seen| seen.places.keys().copied().find(|it| it.ty == ty && owns(it.id)));
        if let Some(owner) = ids(ty).find(|it| owns(it.id)).or(seen) {
            return self.find(owner);
        }
        let mut roots: Vec<Node> = self.tree().above(ty).into_iter().flat_map(ids).collect();
        roots.sort_by_cached_key(|&it| (it.ty, self.stable(it)));
        let is_root = |it: &Sleeper| self.tree().child(it.ty).is_none_or(|child| it.row[child.column] == NONE);
        for root in roots.into_iter().filter_map(|it| self.resident(it)).filter(is_root) {
            let goes_on = self.descend(&root, ty, 0, &mut |row| {
                (found, left) = (Some(row[0]).filter(|&id| owns(id)), left - 1);
                Ok(found.is_none() && left > 0)
            })?;
            if !goes_on {
                break;
            }
        }
        Ok(found.and_then(|id| self.recalled(Node { ty, id })))
    }

    /// The tick at which a domain that exists in the state, or sleeps, started.
    fn start_of(&self, domain: &Sleeper) -> Tick {
        match self.tree().child(domain.ty) {
            Some(child) => Mark::start(domain.row[child.mark]),
            None => self.stored_row(domain.ty, domain.row[0]).and_then(|mut row| row.pop()).unwrap_or(0),
        }
    }

    /// The children in a domain's rest.
    pub fn brood(&self, domain: &Sleeper) -> Result<Arc<[Sleeper]>, Error> {
        if let Some(known) = self.with_seen(|seen| seen.broods.get(&domain.node()).cloned()) {
            return Ok(known);
        }
        let (owner, mut all) = (Owner { ty: domain.ty, row: &domain.row, start: self.start_of(domain) }, vec![]);
        let mut rest = domain.rest.as_deref().cloned();
        let mut lost = 0;
        while let Some((more, under)) = rest.map(|it| self.unfold(owner, &it, &[])).transpose()?.flatten() {
            // A page on which all are lost takes as long as any other.
            lost += if more.is_empty() { PAGE } else { 0 };
            all.extend(more);
            self.allow(all.len() + lost, domain.ty)?;
            rest = Some(under);
        }
        let all = self.note_seen(all);
        self.with_seen(|seen| seen.broods.insert(domain.node(), all.clone()));
        Ok(all)
    }

    fn note_seen(&self, sleepers: Vec<Sleeper>) -> Arc<[Sleeper]> {
        let all: Arc<[Sleeper]> = sleepers.into();
        self.with_seen(|seen| {
            seen.places.extend(all.iter().enumerate().map(|(at, it)| (it.node(), (all.clone(), at))))
        });
        all
    }

    /// Up to so many of the children on top of a domain's rest, from a place that `lot` picks.
    pub fn sample(&self, node: Node, most: usize, lot: u64) -> Result<Arc<[Sleeper]>, Error> {
        let Some(domain @ Sleeper { rest: Some(rest), .. }) = &self.resident(node) else { return Ok([].into()) };
        let owner = Owner { ty: node.ty, row: &domain.row, start: self.start_of(domain) };
        let mut sleepers = self.unfold(owner, rest, &[])?.map_or_else(Vec::new, |it| it.0);
        let first = lot.checked_rem(sleepers.len() as u64).unwrap_or(0);
        sleepers.rotate_left(first as usize);
        sleepers.truncate(most);
        Ok(self.note_seen(sleepers))
    }

    /// Stops a reconstruction that is too large, or has been cancelled.
    pub fn allow(&self, rows: usize, ty: TypeId) -> Result<(), Error> {
        let (program, meter) = (self.scene.program, self.scene.meter);
        if rows as u64 > meter.limits.rows {
            let span = program.ty(ty).span;
            return Err(Trouble::from(meter.limits.too_many_rows(span)).within(&program.sources, span, None));
        }
        if meter.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Visits the rows of one type at any depth under a domain. It is false if the visitor has had enough.
    fn descend(&self, domain: &Sleeper, wanted: TypeId, depth: usize, visit: Visit) -> Result<bool, Error> {
        if depth == MOST_DEPTH {
            let def = self.scene.program.ty(domain.ty);
            let error = Diagnostic::error(def.span, format!("`{}` divides more than {MOST_DEPTH} times", def.name));
            let error = error.help("end its `refine` with a test, such as `when t.level < 8`");
            return Err(Trouble::from(error).within(&self.scene.program.sources, def.span, None));
        }
        let (above, mut residents) = (self.tree().above(wanted), vec![]);
        for &ty in self.domain(domain.ty).kinds.iter().filter(|&&it| it == wanted || above.contains(&it)) {
            let table = self.scene.state.table(ty);
            let index = table.index(&[self.child(ty).column]);
            let ids = index.matches(&[&domain.row[..1]], 1).map(|(_, slot)| table.rows().column(0)[slot as usize]);
            residents.extend(ids.filter_map(|id| self.resident(Node { ty, id })));
        }
        for child in residents.iter().chain(&*self.brood(domain)?) {
            if child.ty == wanted && !visit(&child.row)?
                || above.contains(&child.ty) && !self.descend(child, wanted, depth + 1, visit)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
