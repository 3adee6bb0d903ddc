//! Memory: pages of sleeping children. They are events in the chronicle, so they are forked and replayed with the rest
//! of history, and are on the disk until a rest points a reader to them.

use std::sync::Arc;

use hashbrown::HashMap;
use whilom_query::program::Change;
use whilom_query::value::{Tick, TypeId, Word};

use super::desk::Desk;
use super::rest::{Page, Rest};
use super::summary::{Summary, Value};
use super::tally::Tally;
use super::{Node, Row, Site};
use crate::error::Error;
use crate::table::{Rows, Table};

/// The most children that are made, stored or read together.
pub(super) const PAGE: usize = 256;
/// A shelf that holds more is emptied, unless it has only the few ticks that one large domain needs at once.
const SHELF_WORDS: usize = 1 << 23;

/// The pages that have been read, by type and tick. A tick's are decoded together, and asked for one at a time.
#[derive(Debug, Default)]
pub(super) struct Shelf {
    pages: HashMap<(TypeId, Tick), Arc<Table>>,
    words: usize,
}

/// A child that has no row in its table.
#[derive(Clone, Debug)]
pub(super) struct Sleeper {
    pub ty: TypeId,
    pub row: Row,
    /// If it is a domain. All of its children are in here.
    pub rest: Option<Box<Rest>>,
}

impl Sleeper {
    pub fn node(&self) -> Node {
        Node { ty: self.ty, id: self.row[0] }
    }
}

impl Site<'_> {
    /// A sleeper's summary, as its owner sees it.
    pub fn summary_of(&self, sleeper: &Sleeper) -> Summary {
        let child = self.child(sleeper.ty);
        let of_member = || Summary::of_member(&self.domain(child.owner).fields, &child.seats, &sleeper.row);
        sleeper.rest.as_ref().map_or_else(of_member, |rest| rest.summary.clone())
    }

    /// The children on a page, in order, and the rest under them. `written` has the pages that are not yet events.
    pub fn read_page(&self, ty: TypeId, page: Page, written: &[(TypeId, Rows)]) -> Result<(Vec<Sleeper>, Rest), Error> {
        let domain = self.domain(ty);
        let under = self.rows_on(domain.memory, page, written)?.pop();
        let under =
            under.ok_or_else(|| Error::inconsistent(format!("a page of memory from tick {} is missing", page.tick)))?;
        let mut placed = vec![];
        for &kind in &domain.kinds {
            let width = self.scene.program.ty(kind).columns.len();
            for row in self.rows_on(self.child(kind).stored, page, written)? {
                let rest = self.tree().domain(kind).map(|it| Rest::read(it, &row[2 + width..], self.now).into());
                placed.push((row[1], Sleeper { ty: kind, row: Row::from_slice(&row[2..2 + width]), rest }));
            }
        }
        placed.sort_by_cached_key(|&(place, _)| place);
        Ok((placed.into_iter().map(|(_, it)| it).collect(), Rest::read(domain, &under[2..], self.now)))
    }

    fn rows_on(&self, ty: TypeId, Page { tick, number }: Page, written: &[(TypeId, Rows)]) -> Result<Vec<Row>, Error> {
        let sifted = |rows: &Rows| -> Vec<Row> {
            rows.positions(|at| rows.column(0)[at] == number).into_iter().map(|at| rows.row(at as usize)).collect()
        };
        let on_page = |pages: &Table| match pages.len() {
            ..=PAGE => sifted(pages.rows()),
            _ => pages.index(&[0]).matches(&[&[number]], 1).map(|(_, slot)| pages.rows().row(slot as usize)).collect(),
        };
        if tick != self.scene.now || !self.scene.history.is_live {
            return Ok(on_page(&*self.pages_of(ty, tick)?));
        }
        let mut found = on_page(&self.scene.changes.delta(ty).occurred);
        found.extend(written.iter().filter(|(of, _)| *of == ty).flat_map(|(_, rows)| sifted(rows)));
        Ok(found)
    }

    /// The rows on all of a tick's pages.
    fn pages_of(&self, ty: TypeId, tick: Tick) -> Result<Arc<Table>, Error> {
        let shelf = &self.scene.history.sleepers.shelf;
        if let Some(pages) = shelf.lock().pages.get(&(ty, tick)) {
            return Ok(pages.clone());
        }
        let rows = self.scene.chronicle.read(self.scene.program, ty, Change::Occur, tick..=tick)?.rows;
        let mut shelf = shelf.lock();
        if shelf.words > SHELF_WORDS && shelf.pages.len() > 8 {
            *shelf = Shelf::default();
        }
        shelf.words += (rows.len() + 8) * rows.width();
        Ok(shelf.pages.entry((ty, tick)).or_insert(Arc::new(rows.into())).clone())
    }
}

impl Desk<'_> {
    /// Puts children on top of a rest, so that the first of them comes out first.
    pub fn store(&mut self, owner: Node, sleepers: &[Sleeper], mut rest: Rest) -> Result<Rest, Error> {
        let (site, domain) = (self.site, self.site.domain(owner.ty));
        for sleepers in sleepers.chunks(PAGE).rev() {
            let page = Page { tick: site.now, number: self.occurrences(domain.memory) };
            let mut header = Row::from_slice(&[page.number, owner.id]);
            site.written(owner, rest.write(domain, &mut header, site.now))?;
            self.raise(domain.memory, header);
            for (place, sleeper) in (0..).zip(sleepers) {
                let mut row = Row::from_slice(&[page.number, place]);
                row.extend_from_slice(&sleeper.row);
                if let Some(rest) = &sleeper.rest {
                    site.written(sleeper.node(), rest.write(site.domain(sleeper.ty), &mut row, site.now))?;
                }
                self.raise(site.child(sleeper.ty).stored, row);
            }
            let mut tally = Tally::new(&domain.fields);
            sleepers.iter().for_each(|it| tally.add(&site.summary_of(it)));
            tally.add(&rest.summary);
            rest = Rest {
                summary: tally.summary(),
                page: Some(page),
                stored: rest.stored + sleepers.len() as Word,
                ..rest
            };
        }
        Ok(rest)
    }

    /// The same for children who were read from a rest and were not needed. They are no better known than they were.
    pub fn put_back(&mut self, owner: Node, sleepers: &[Sleeper], under: Rest, was: &Rest) -> Result<Rest, Error> {
        let mut rest = self.store(owner, sleepers, under)?;
        for pair in rest.summary.values.iter_mut().zip(&was.summary.values) {
            if let (Value::Bounds(bounds), Value::Bounds(was)) = pair
                && !bounds.is_empty()
            {
                bounds.include(was.low, was.high);
            }
        }
        Ok(rest)
    }
}
