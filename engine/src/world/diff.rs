//! Compares two worlds: where their histories part, and which rows differ. Types are matched by name.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use whilom_query::plan::Reads;
use whilom_query::program::{Change, Program, TypeDef};
use whilom_query::value::random::absorb;
use whilom_query::value::{Tick, TypeId};

use super::World;
use super::describe::keyword;
use crate::answer::Value;
use crate::decay::{Anchor, Law};
use crate::error::Error;
use crate::exec::{Scene, Sight};
use crate::state::KINDS;
use crate::table::{Rows, sorted_rows};

/// How two worlds differ.
#[doc = example!(
    r#"let mut other = world.fork(&Fork::at(4).input("Ask(2)"))?;"#,
    "other.step(1)?;",
    "assert_eq!(world.diff(&mut other, None)?.unwrap().first, 5);",
)]
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The first tick that is not the same in both. If one world only runs on further, it is the first that the other
    /// lacks, and there are no rows.
    pub first: i64,
    /// The changes that differ in that tick, and then the events and rows that differ in the last tick compared.
    pub rows: Vec<Mismatch>,
}

/// A change or row that only one of two worlds has.
#[doc = example!(
    r#"let mut other = world.fork(&Fork::at(4).input("Ask(2)"))?;"#,
    "other.step(1)?;",
    "let mismatch = &world.diff(&mut other, None)?.unwrap().rows[0];",
    r#"assert_eq!((mismatch.is_ours, &*mismatch.type_name, mismatch.verb), (false, "Ask", "occurs"));"#,
)]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its tick.
    pub tick: i64,
    /// Whether it is the world that [`World::diff`] was called on that has it.
    pub is_ours: bool,
    /// `occurs`, `starts`, `changes`, `ends` or `expires` in that tick, or `holds` as of it.
    pub verb: &'static str,
    /// Its type.
    pub type_name: String,
    /// Its columns.
    pub values: Vec<Value>,
}

/// For each of [`KINDS`].
const VERBS: [&str; KINDS.len()] = ["occurs", "starts", "changes", "ends", "expires"];

/// What is compared of a tick.
#[derive(Clone, Copy, PartialEq)]
enum Aspect {
    Changes,
    Events,
    State,
}

/// A row, with the text by which it is known in the other world.
type Found = (String, Mismatch);

impl World {
    /// How another world's history differs from this one's through a tick, or through the last tick of each.
    ///
    /// ```
    /// use whilom::{Fork, World};
    ///
    /// let mut world = World::from_text("relation Lit(lamp: int); start Lit(now) when true;", &Default::default())?;
    /// world.step(9)?;
    /// let mut other = world.fork(&Fork::at(4).input("end Lit(2)"))?;
    /// assert!(world.diff(&mut other, Some(4))?.is_none());
    /// other.step(5)?;
    /// let difference = world.diff(&mut other, None)?.unwrap();
    /// assert!(difference.rows.iter().map(|it| (it.tick, it.is_ours, it.verb)).eq([(5, false, "ends"), (9, true, "holds")]));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn diff(&mut self, other: &mut World, through: Option<i64>) -> Result<Option<Difference>, Error> {
        let last = through.unwrap_or(self.now().min(other.now()));
        self.refuse_unrecorded(last).and(other.refuse_unrecorded(last))?;
        let shared = shared_derivations(&self.program, &other.program);
        let caused = parting(&self.digests_through(last)?, &other.digests_through(last)?);
        let end = caused.map_or(last, |tick| tick - 1);
        let derived = parting(&self.derived_digests(&shared, end)?, &other.derived_digests(&shared, end)?);
        let Some(first) = derived.or(caused) else {
            let is_longer = through.is_none() && self.now() != other.now();
            return Ok(is_longer.then_some(Difference { first: last + 1, rows: vec![] }));
        };
        let mut compare = |tick, aspect| {
            Ok::<_, Error>(unshared(
                self.recorded_rows(tick, aspect, &shared)?,
                other.recorded_rows(tick, aspect, &shared)?,
            ))
        };
        let (mut rows, state) = (compare(first, Aspect::Changes)?, compare(last, Aspect::State)?);
        let events = if last > first { compare(last, Aspect::Events)? } else { vec![] };
        if rows.is_empty() {
            rows = unshared(self.transient_changes(first)?, other.transient_changes(first)?);
        }
        Ok(Some(Difference { first, rows: [rows, events, state].concat() }))
    }

    fn digests_through(&self, last: Tick) -> Result<Vec<(Tick, u64)>, Error> {
        let log = self.chronicle.digests(&self.program, 0..=last)?;
        Ok(log.ticks.iter().zip(log.rows.column(0)).map(|(&tick, &digest)| (tick, digest as u64)).collect())
    }

    /// Views and patterns are outside a tick's digest, so the like of one is made from their changes.
    fn derived_digests(&mut self, names: &[String], last: Tick) -> Result<Vec<(Tick, u64)>, Error> {
        self.on_pool(World::catch_up)?;
        let (program, mut sums) = (&*self.program, BTreeMap::<Tick, u64>::new());
        for (nth, ty) in (0..).zip(names.iter().filter_map(|name| program.find(name))) {
            for (kind, change) in (0..).zip(KINDS) {
                self.chronicle.each_stretch(program, ty, change, 0..=last, &mut |log| {
                    for (row, &tick) in log.ticks.iter().enumerate() {
                        let words = program.ty(ty).columns.iter().zip(log.rows.row(row));
                        let hash = words
                            .map(|(it, word)| program.vocabulary.stable(it.ty, word))
                            .fold(absorb(nth, kind), absorb);
                        let sum = sums.entry(tick).or_default();
                        *sum = sum.wrapping_add(hash);
                    }
                    Ok(())
                })?;
            }
        }
        Ok(sums.into_iter().collect())
    }

    /// Of the types that keep their history: the declared ones, and these views and patterns.
    fn recorded_rows(&mut self, tick: Tick, aspect: Aspect, derived: &[String]) -> Result<Vec<Found>, Error> {
        let is_compared = |def: &TypeDef| {
            !def.transient
                && (!def.is_derived() && super::describe::keyword(def).is_some() || derived.contains(&def.name))
        };
        let types: Vec<TypeId> = self.program.type_ids().filter(|&ty| is_compared(self.program.ty(ty))).collect();
        let reads = match aspect {
            Aspect::State => Reads { state: types.clone(), ..Reads::default() },
            _ => Reads { events: types.iter().map(|&ty| (ty, Change::Occur)).collect(), ..Reads::default() },
        };
        self.with_scene(tick, &reads, None, |scene| Ok(rows_in(scene, &types, aspect)))
    }

    /// The chronicle lacks these, so the tick is run again.
    fn transient_changes(&mut self, tick: Tick) -> Result<Vec<Found>, Error> {
        self.on_pool(|world| {
            let machine = world.restore(tick)?;
            let scene = machine.moment.scene(Sight::Query, &world.chronicle, &world.meter);
            let is_transient = |ty: &TypeId| scene.program.ty(*ty).transient && !scene.program.ty(*ty).is_derived();
            Ok(rows_in(&scene, &scene.program.type_ids().filter(is_transient).collect::<Vec<_>>(), Aspect::Changes))
        })
    }
}

/// The views and patterns that both programs have.
fn shared_derivations(ours: &Program, theirs: &Program) -> Vec<String> {
    let is_shared = |def: &&TypeDef| def.is_derived() && keyword(def).is_some() && theirs.find(&def.name).is_some();
    ours.types.iter().filter(is_shared).map(|def| def.name.clone()).collect()
}

/// The first tick that two lists of digests do not have alike.
fn parting(ours: &[(Tick, u64)], theirs: &[(Tick, u64)]) -> Option<Tick> {
    let same = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
    [ours, theirs].into_iter().filter_map(|digests| Some(digests.get(same)?.0)).min()
}

/// The rows that only one side has, with those of a type together.
fn unshared(ours: Vec<Found>, theirs: Vec<Found>) -> Vec<Mismatch> {
    let only = |these: &[Found], others: &[Found], is_ours| -> Vec<Mismatch> {
        let others: HashSet<&str> = others.iter().map(|(text, _)| &**text).collect();
        these
            .iter()
            .filter(|(text, _)| !others.contains(&**text))
            .map(|(_, row)| Mismatch { is_ours, ..row.clone() })
            .collect()
    };
    let mut rows = [only(&ours, &theirs, true), only(&theirs, &ours, false)].concat();
    rows.sort_by(|a, b| a.type_name.cmp(&b.type_name));
    rows
}

fn rows_in(scene: &Scene, types: &[TypeId], aspect: Aspect) -> Vec<Found> {
    let mut found = vec![];
    for &ty in types {
        if aspect == Aspect::State {
            found.extend(describe(scene, ty, "holds", &state_now(scene, ty)));
            continue;
        }
        for (change, verb) in
            KINDS.into_iter().zip(VERBS).filter(|it| aspect == Aspect::Changes || it.0 == Change::Occur)
        {
            found.extend(describe(scene, ty, verb, scene.changes.delta(ty).table(change).rows()));
        }
    }
    found
}

/// A type's rows, with values decayed to the scene's tick.
fn state_now(scene: &Scene, ty: TypeId) -> Rows {
    let mut rows = scene.state.rows(ty);
    if let Some(law) = Law::of(scene.program.ty(ty)) {
        let columns = scene.state.layout(ty).anchor();
        for row in 0..rows.len() {
            let [value, tick, rate] = columns.map(|at| rows.column(at)[row]);
            rows.column_mut(columns[0])[row] = law.value(Anchor { value, tick, rate }, scene.now);
        }
    }
    rows
}

/// Smallest first.
fn describe(scene: &Scene, ty: TypeId, verb: &'static str, rows: &Rows) -> Vec<Found> {
    let (program, def) = (scene.program, scene.program.ty(ty));
    let types: Vec<_> = def.columns[..def.shown()].iter().map(|column| column.ty).collect();
    let found = |row: u32| {
        let words = || types.iter().zip(rows.row(row as usize));
        let quoted: Vec<String> = words().map(|(&ty, word)| program.vocabulary.quote(ty, word)).collect();
        let values = words().map(|(&ty, word)| Value::of(program, ty, word)).collect();
        let mismatch = Mismatch { tick: scene.now, is_ours: true, verb, type_name: def.name.clone(), values };
        (format!("{} {verb} {}", def.name, quoted.join(", ")), mismatch)
    };
    sorted_rows(&rows.columns(..types.len()), &types, rows.len(), &program.vocabulary).into_iter().map(found).collect()
}
