//! The rows of domains and children as they will be when the tick is over, and the engine's own edits to them.
//!
//! A row is read through three layers: the edits, the tick's changes so far, and the state. The edits join the changes
//! when the desk is cleared, so views, history and digests hear of them like any other.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use whilom_query::program::Mark;
use whilom_query::value::{NONE, TypeId, Word};

use super::refine::Owner;
use super::rest::{Books, Rest};
use super::sheet::{Edit, Sheet, USUAL_EDITS};
use super::{Node, Row, Site};
use crate::error::Error;
use crate::table::{ABSENT, Rows, Slot, gather};
use crate::tick;

pub(super) struct Desk<'a> {
    pub site: Site<'a>,
    pub books: &'a tick::Books,
    /// The domains whose summaries are out of date, deepest last.
    pub stale: BTreeMap<(usize, TypeId, u64), Node>,
    /// Why each domain that changes its state does so.
    pub reasons: HashMap<Node, Word>,
    /// The domains that had no members, and that a child has come to.
    pub refounded: HashSet<Node>,
    /// By kind, the children that are kept whichever domain asks, once one has.
    pub named: HashMap<TypeId, HashSet<Word>>,
    /// By type.
    sheets: Vec<Option<Box<Sheet<'a>>>>,
    pub events: Vec<(TypeId, Rows)>,
    found: Vec<Slot>,
    /// For the columns that a census gathers.
    pub columns: [Vec<Word>; 2],
}

/// What a desk leaves for the tick.
#[derive(Default)]
pub(crate) struct Edits {
    pub rows: Vec<(TypeId, Vec<Edit>)>,
    pub events: Vec<(TypeId, Rows)>,
}

/// A row, wherever it is.
#[derive(Clone, Copy)]
pub(super) enum View<'r> {
    Edited(&'r [Word]),
    /// These rows have one column more, which is not the row's own.
    Stored(&'r Rows, usize),
}

impl View<'_> {
    #[inline]
    pub fn get(self, column: usize) -> Word {
        match self {
            View::Edited(row) => row[column],
            View::Stored(rows, at) => rows.column(column)[at],
        }
    }

    #[inline]
    fn copied<const N: usize>(self) -> SmallVec<[Word; N]>
    where
        [Word; N]: smallvec::Array<Item = Word>,
    {
        match self {
            View::Edited(row) => SmallVec::from_slice(row),
            View::Stored(rows, at) => rows.leading(at, rows.width() - 1),
        }
    }
}

/// Where some children's rows are.
#[derive(Default)]
pub(super) struct Places {
    pub state: Vec<u32>,
    pub updated: Vec<u32>,
    pub others: Vec<Row>,
}

impl<'a> Desk<'a> {
    pub fn new(site: Site<'a>, books: &'a tick::Books) -> Desk<'a> {
        let (stale, reasons, refounded, named, events, found, columns) = Default::default();
        let sheets = site.scene.program.types.iter().map(|_| None).collect();
        Desk { site, books, stale, reasons, refounded, named, sheets, events, found, columns }
    }

    pub fn clear(self) -> Edits {
        let edited = |(ty, sheet): (TypeId, Option<Box<Sheet>>)| Some((ty, sheet?.edits)).filter(|it| !it.1.is_empty());
        let rows = self.site.scene.program.type_ids().zip(self.sheets).filter_map(edited).collect();
        Edits { rows, events: self.events }
    }

    #[inline]
    fn sheet(&mut self, ty: TypeId) -> &mut Sheet<'a> {
        self.sheets[ty.index()].get_or_insert_with(|| Sheet::new(self.site, self.books.updated_slots(ty), ty).into())
    }

    /// Where a row is in the state, the starts and the updates, and which of those has it as the tick does so far.
    fn locate(&mut self, ty: TypeId, id: Word) -> ([u32; 3], Option<(&'a Rows, usize)>) {
        let (table, delta) = (self.site.scene.state.table(ty), self.site.scene.changes.delta(ty));
        let (slot, sheet) = (table.slot_of(id), self.sheet(ty));
        let (started, updated) = (sheet.started.get(&id).copied().unwrap_or(ABSENT), sheet.update_of(slot, id));
        let layers = [(delta.updated.rows(), updated), (table.rows(), slot), (delta.started.rows(), started)];
        let found = layers.into_iter().find(|it| it.1 != ABSENT).filter(|_| !sheet.ended.contains(&id));
        ([slot, started, updated], found.map(|(rows, at)| (rows, at as usize)))
    }

    /// Reads a row without copying it.
    pub fn read<T>(&mut self, Node { ty, id }: Node, read: impl FnOnce(View) -> T) -> Option<T> {
        if let Some(edit) = self.sheet(ty).edit(id) {
            return (!edit.is_gone).then(|| read(View::Edited(&edit.row)));
        }
        self.locate(ty, id).1.map(|(rows, at)| read(View::Stored(rows, at)))
    }

    pub fn row(&mut self, node: Node) -> Option<Row> {
        self.read(node, |row| row.copied())
    }

    pub fn has_row(&mut self, node: Node) -> bool {
        self.read(node, |_| ()).is_some()
    }

    fn edit(&mut self, ty: TypeId, row: Row, is_gone: bool) {
        if let Some(edit) = self.sheet(ty).edit(row[0]) {
            (edit.row, edit.is_gone) = (row, is_gone);
            return;
        }
        let ([slot, started, updated], found) = self.locate(ty, row[0]);
        if is_gone || !found.is_some_and(|(rows, at)| is_same(&row, rows, at)) {
            self.sheet(ty).add(Edit { row, is_gone, slot, started, updated });
        }
    }

    /// Changes a row in place, but not its owner.
    pub fn amend(&mut self, Node { ty, id }: Node, amend: impl FnOnce(&mut [Word])) {
        if let Some(edit) = self.sheet(ty).edit(id) {
            return (!edit.is_gone).then_some(&mut edit.row[..]).map_or((), amend);
        }
        let ([slot, started, updated], Some((rows, at))) = self.locate(ty, id) else { return };
        let mut row = View::Stored(rows, at).copied();
        amend(&mut row);
        if !is_same(&row, rows, at) {
            self.sheet(ty).add(Edit { row, is_gone: false, slot, started, updated });
        }
    }

    /// Changes a row, but not its owner.
    pub fn put(&mut self, ty: TypeId, row: Row) {
        self.edit(ty, row, false);
    }

    /// Adds a row, or gives one another owner.
    pub fn place(&mut self, ty: TypeId, row: Row) {
        let (owner, id) = (row[self.site.child(ty).column], row[0]);
        self.sheet(ty).arrivals.entry(owner).or_default().push(id);
        self.edit(ty, row, false);
    }

    /// Takes a row out of its table, with the values that its end is to show.
    pub fn remove(&mut self, ty: TypeId, row: Row) {
        self.edit(ty, row, true);
    }

    /// Whether a row has come into its table in this tick, so that it cannot also leave.
    pub fn is_new(&mut self, Node { ty, id }: Node) -> bool {
        self.sheet(ty).started.contains_key(&id)
    }

    /// Whether a child was awake as this tick began, and has a `.change` in it.
    pub fn has_changed_awake(&mut self, Node { ty, id }: Node) -> bool {
        let (scene, ([slot, _, updated], _)) = (self.site.scene, self.locate(ty, id));
        let (awake, updates) = (self.site.child(ty).awake, scene.changes.delta(ty).updated.rows());
        scene.state.table(ty).rows().column(awake).get(slot as usize) == Some(&1)
            && updates.column(updates.width() - 1).get(updated as usize).is_some_and(|&mask| mask != 0)
    }

    pub fn has_ended(&mut self, Node { ty, id }: Node) -> bool {
        self.sheet(ty).ended.contains(&id)
    }

    pub fn raise(&mut self, ty: TypeId, row: impl IntoIterator<Item = Word>) {
        let at = self.events.iter().position(|it| it.0 == ty).unwrap_or_else(|| {
            self.events.push((ty, Rows::with_room(self.site.scene.program.ty(ty).columns.len(), USUAL_EDITS)));
            self.events.len() - 1
        });
        self.events[at].1.push(row);
    }

    /// How many times an event has occurred in this tick.
    pub fn occurrences(&self, ty: TypeId) -> Word {
        let own = self.events.iter().find(|it| it.0 == ty).map_or(0, |it| it.1.len());
        (self.site.scene.changes.delta(ty).occurred.len() + own) as Word
    }

    /// A domain's children of one kind. Most are found without a look at their ids.
    pub fn places(&mut self, owner: Word, kind: TypeId) -> Places {
        let (scene, column, mut places) = (self.site.scene, self.site.child(kind).column, Places::default());
        let (table, updates) = (scene.state.table(kind), scene.changes.delta(kind).updated.rows());
        let index = table.index(&[column]);
        index.find(&[&[owner]], 1, &mut self.found);
        let (slots, sheet, ids) = (index.members(self.found[0]), self.sheet(kind), table.rows().column(0));
        let mut elsewhere = sheet.arrivals.get(&owner).cloned().unwrap_or_default();
        let is_plain = !sheet.unsettled.contains(&owner) && elsewhere.is_empty();
        if is_plain && !sheet.has_moves && sheet.has_slots() {
            gather(&sheet.updated_slots, slots, &mut places.updated);
            if places.updated.contains(&ABSENT) {
                places.state.extend(slots.iter().zip(&places.updated).filter(|it| *it.1 == ABSENT).map(|it| it.0));
                places.updated.retain(|&at| at != ABSENT);
            }
            return places;
        }
        elsewhere.sort_unstable();
        let (arrived, owners) = (elsewhere.len(), updates.column(column));
        for &slot in slots {
            let id = ids[slot as usize];
            let is_special = || {
                sheet.edited.contains_key(&id)
                    || sheet.ended.contains(&id)
                    || elsewhere[..arrived].binary_search(&id).is_ok()
            };
            match sheet.update_of(slot, id) {
                _ if !is_plain && is_special() => elsewhere.push(id),
                ABSENT => places.state.push(slot),
                at if owners[at as usize] == owner => places.updated.push(at),
                _ => {}
            }
        }
        elsewhere.sort_unstable();
        elsewhere.dedup();
        places.others.reserve(elsewhere.len());
        places.others.extend(
            elsewhere.into_iter().filter_map(|id| self.row(Node { ty: kind, id })).filter(|row| row[column] == owner),
        );
        places
    }

    /// Replaces `words` with one column of those children.
    pub fn gather(&self, kind: TypeId, places: &Places, column: usize, words: &mut Vec<Word>) {
        words.clear();
        gather(self.site.scene.state.table(kind).rows().column(column), &places.state, words);
        gather(self.site.scene.changes.delta(kind).updated.rows().column(column), &places.updated, words);
        words.extend(places.others.iter().map(|row| row[column]));
    }

    /// Their rows, in the same order.
    pub fn views<'p>(&self, kind: TypeId, places: &'p Places) -> impl Iterator<Item = View<'p>> + use<'p, 'a>
    where
        'a: 'p,
    {
        let (state, updated) = (self.site.scene.state.table(kind), &self.site.scene.changes.delta(kind).updated);
        let stored = |rows: &'a Rows, which: &'p [u32]| which.iter().map(move |&at| View::Stored(rows, at as usize));
        let others = places.others.iter().map(|row| View::Edited(row));
        stored(state.rows(), &places.state).chain(stored(updated.rows(), &places.updated)).chain(others)
    }

    /// Something of each of a domain's children that are awake, or asleep, or all: by kind and then by id.
    fn of_children<T>(&mut self, node: Node, awake: Option<bool>, take: impl Fn(TypeId, View) -> T) -> Vec<T> {
        let mut all = vec![];
        for &kind in &self.site.domain(node.ty).kinds {
            let (places, column) = (self.places(node.id, kind), self.site.child(kind).awake);
            let is_wanted = |row: &View| awake.is_none_or(|awake| row.get(column) == Word::from(awake));
            let mut rows: Vec<View> = self.views(kind, &places).filter(is_wanted).collect();
            rows.sort_unstable_by_key(|row| row.get(0));
            all.extend(rows.into_iter().map(|row| take(kind, row)));
        }
        all
    }

    pub fn children(&mut self, node: Node, awake: Option<bool>) -> Vec<(TypeId, Row)> {
        self.of_children(node, awake, |ty, row| (ty, row.copied()))
    }

    pub fn child_nodes(&mut self, node: Node, awake: Option<bool>) -> Vec<Node> {
        self.of_children(node, awake, |ty, row| Node { ty, id: row.get(0) })
    }

    pub fn owner(&mut self, node: Node) -> Option<Node> {
        let child = self.site.tree().child(node.ty)?;
        Some(Node { ty: child.owner, id: self.read(node, |row| row.get(child.column))? }).filter(|it| it.id != NONE)
    }

    /// A root is always awake.
    pub fn is_awake(&mut self, node: Node) -> bool {
        self.site.tree().child(node.ty).is_none_or(|child| self.read(node, |row| row.get(child.awake)) == Some(1))
    }

    /// A domain with the tick at which it started.
    pub fn as_owner<'r>(&mut self, ty: TypeId, row: &'r [Word]) -> Owner<'r> {
        let (slot, table) = (self.locate(ty, row[0]).0[0], self.site.scene.state.table(ty));
        let start = match self.site.tree().child(ty) {
            Some(child) => Mark::start(row[child.mark]),
            None => table.rows().column(row.len()).get(slot as usize).copied().unwrap_or(self.site.now),
        };
        Owner { ty, row, start }
    }

    /// A domain's books and rest, if it exists.
    pub fn account(&mut self, Node { ty, id }: Node) -> Option<(Books, Rest)> {
        let domain = self.site.domain(ty);
        let row: SmallVec<[Word; 64]> = self.read(Node { ty: domain.rest, id }, |row| row.copied())?;
        Some((Books::read(&row), Rest::read(domain, &row[Books::END..], self.site.now)))
    }

    pub fn put_account(&mut self, node: Node, books: Books, rest: &Rest) -> Result<(), Error> {
        let (domain, mut row) = (self.site.domain(node.ty), Row::from_elem(node.id, Books::END));
        books.write(&mut row);
        self.site.written(node, rest.write(domain, &mut row, self.site.now))?;
        self.put(domain.rest, row);
        Ok(())
    }

    pub fn account_books(&mut self, Node { ty, id }: Node) -> Option<Books> {
        self.read(Node { ty: self.site.domain(ty).rest, id }, |row| {
            Books::read(&std::array::from_fn::<_, { Books::END }, _>(|at| row.get(at)))
        })
    }

    pub fn amend_books(&mut self, node: Node, amend: impl FnOnce(&mut Books)) {
        let (ty, Some(before)) = (self.site.domain(node.ty).rest, self.account_books(node)) else { return };
        let mut books = before;
        amend(&mut books);
        if books != before {
            self.amend(Node { ty, ..node }, |row| books.write(row));
        }
    }
}

fn is_same(row: &[Word], rows: &Rows, at: usize) -> bool {
    row.iter().enumerate().all(|(column, &word)| rows.column(column)[at] == word)
}
