//! The rows of domains and children as they will be when the tick is over, and the engine's own edits to them.
//!
//! A row is read through three layers: the edits, the tick's changes so far, and the state. The edits join the changes
//! when the desk is cleared, so views, history and digests hear of them like any other.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use whilom_query::program::Mark;
use whilom_query::value::{NONE, TypeId, Word};

use super::refine::Owner;
use super::rest::{Books, Rest};
use super::{Node, Row, Site};
use crate::error::Error;
use crate::table::{ABSENT, Rows, Slot};
use crate::tick;

pub(super) struct Desk<'a> {
    pub site: Site<'a>,
    pub books: &'a tick::Books,
    /// The domains whose summaries are out of date, deepest last.
    pub stale: BTreeMap<(usize, TypeId, u64), Node>,
    /// Why each domain that changes its state does so.
    pub reasons: HashMap<Node, Word>,
    sheets: HashMap<TypeId, Sheet>,
    pub events: Vec<(TypeId, Rows)>,
    found: Vec<Slot>,
}

/// What the engine has made of a row.
pub(crate) struct Edit {
    pub row: Row,
    pub is_gone: bool,
    /// Where the row is in the state, among the tick's starts and among its updates, or [`ABSENT`].
    pub slot: Slot,
    pub started: u32,
    pub updated: u32,
}

/// What a desk leaves for the tick.
#[derive(Default)]
pub(crate) struct Edits {
    pub rows: Vec<(TypeId, Vec<Edit>)>,
    pub events: Vec<(TypeId, Rows)>,
}

/// One type's changes in this tick, by id.
#[derive(Default)]
struct Sheet {
    edits: HashMap<Word, Edit>,
    started: HashMap<Word, u32>,
    ended: HashSet<Word>,
    /// The position of each row's update: by slot if most rows have one, and otherwise by id.
    updated_slots: Vec<u32>,
    updated: HashMap<Word, u32>,
    /// By owner, the children that the state does not have under it.
    arrivals: HashMap<Word, Vec<Word>>,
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
        let (stale, reasons, sheets, events, found) = Default::default();
        Desk { site, books, stale, reasons, sheets, events, found }
    }

    pub fn clear(self) -> Edits {
        let sorted = |(ty, sheet): (TypeId, Sheet)| {
            let mut edits: Vec<Edit> = sheet.edits.into_values().collect();
            edits.sort_unstable_by_key(|it| it.row[0]);
            (ty, edits)
        };
        let mut rows: Vec<_> = self.sheets.into_iter().filter(|it| !it.1.edits.is_empty()).map(sorted).collect();
        rows.sort_unstable_by_key(|it| it.0);
        Edits { rows, events: self.events }
    }

    fn sheet(&mut self, ty: TypeId) -> &mut Sheet {
        self.sheets.entry(ty).or_insert_with(|| Sheet::new(self.site, self.books.updated_slots(ty), ty))
    }

    /// Where a row is in the state, the starts and the updates, and which of those has it as the tick does so far.
    fn locate(&mut self, ty: TypeId, id: Word) -> ([u32; 3], Option<(&'a Rows, usize)>) {
        let (table, delta) = (self.site.scene.state.table(ty), self.site.scene.changes.delta(ty));
        table.find(&[&[id]], 1, &mut self.found);
        let (slot, sheet) = (self.found[0], self.sheet(ty));
        let (started, updated) = (sheet.started.get(&id).copied().unwrap_or(ABSENT), sheet.update_of(slot, id));
        let layers = [(delta.updated.rows(), updated), (table.rows(), slot), (delta.started.rows(), started)];
        let found = layers.into_iter().find(|it| it.1 != ABSENT).filter(|_| !sheet.ended.contains(&id));
        ([slot, started, updated], found.map(|(rows, at)| (rows, at as usize)))
    }

    /// Reads a row without copying it.
    pub fn read<T>(&mut self, Node { ty, id }: Node, read: impl FnOnce(&dyn Fn(usize) -> Word) -> T) -> Option<T> {
        if let Some(edit) = self.sheet(ty).edits.get(&id) {
            return (!edit.is_gone).then(|| read(&|column| edit.row[column]));
        }
        self.locate(ty, id).1.map(|(rows, at)| read(&|column| rows.column(column)[at]))
    }

    pub fn row(&mut self, Node { ty, id }: Node) -> Option<Row> {
        if let Some(edit) = self.sheet(ty).edits.get(&id) {
            return (!edit.is_gone).then(|| edit.row.clone());
        }
        self.locate(ty, id).1.map(|(rows, at)| (0..rows.width() - 1).map(|column| rows.column(column)[at]).collect())
    }

    fn edit(&mut self, ty: TypeId, row: Row, is_gone: bool) {
        let id = row[0];
        if let Some(edit) = self.sheet(ty).edits.get_mut(&id) {
            (edit.row, edit.is_gone) = (row, is_gone);
            return;
        }
        let ([slot, started, updated], found) = self.locate(ty, id);
        let is_same = |(rows, at): (&Rows, usize)| (0..row.len()).all(|column| rows.column(column)[at] == row[column]);
        if is_gone || !found.is_some_and(is_same) {
            self.sheet(ty).edits.insert(id, Edit { row, is_gone, slot, started, updated });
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

    pub fn has_ended(&mut self, Node { ty, id }: Node) -> bool {
        self.sheet(ty).ended.contains(&id)
    }

    pub fn raise(&mut self, ty: TypeId, row: impl IntoIterator<Item = Word>) {
        let at = self.events.iter().position(|it| it.0 == ty).unwrap_or_else(|| {
            self.events.push((ty, Rows::new(self.site.scene.program.ty(ty).columns.len())));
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
        let (index, mut groups) = (table.index(&[column]), vec![]);
        index.find(&[&[owner]], 1, &mut groups);
        let (sheet, ids) = (self.sheet(kind), table.rows().column(0));
        let mut elsewhere = sheet.arrivals.get(&owner).cloned().unwrap_or_default();
        let (is_plain, owners) =
            (sheet.edits.is_empty() && sheet.ended.is_empty() && elsewhere.is_empty(), updates.column(column));
        elsewhere.sort_unstable();
        let arrived = elsewhere.len();
        for &slot in index.members(groups[0]) {
            let id = ids[slot as usize];
            let is_special = || {
                sheet.edits.contains_key(&id)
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
        places.others = elsewhere.into_iter().filter_map(|id| self.row(Node { ty: kind, id })).collect();
        places.others.retain(|row| row[column] == owner);
        places
    }

    /// Replaces `words` with one column of those children.
    pub fn gather(&self, kind: TypeId, places: &Places, column: usize, words: &mut Vec<Word>) {
        words.clear();
        crate::table::gather(self.site.scene.state.table(kind).rows().column(column), &places.state, words);
        crate::table::gather(self.site.scene.changes.delta(kind).updated.rows().column(column), &places.updated, words);
        words.extend(places.others.iter().map(|row| row[column]));
    }

    /// Visits their rows, in the same order.
    pub fn each_at(&self, kind: TypeId, places: &Places, mut visit: impl FnMut(&dyn Fn(usize) -> Word)) {
        let (state, updated) = (self.site.scene.state.table(kind), &self.site.scene.changes.delta(kind).updated);
        for (rows, which) in [(state.rows(), &places.state), (updated.rows(), &places.updated)] {
            which.iter().for_each(|&at| visit(&|column| rows.column(column)[at as usize]));
        }
        places.others.iter().for_each(|row| visit(&|column| row[column]));
    }

    /// Their whole rows, in the same order.
    fn rows_at(&self, kind: TypeId, Places { state, updated, others }: Places) -> Vec<Row> {
        let (scene, width) = (self.site.scene, self.site.scene.program.ty(kind).columns.len());
        let layers = [(scene.state.table(kind).rows(), state), (scene.changes.delta(kind).updated.rows(), updated)];
        let row = |rows: &Rows, at: u32| (0..width).map(|column| rows.column(column)[at as usize]).collect();
        layers
            .into_iter()
            .flat_map(|(rows, which)| which.into_iter().map(move |at| row(rows, at)))
            .chain(others)
            .collect()
    }

    /// The rows of a domain's children, by kind and then by id.
    pub fn children(&mut self, node: Node) -> Vec<(TypeId, Row)> {
        let mut all = vec![];
        for &kind in &self.site.domain(node.ty).kinds {
            let places = self.places(node.id, kind);
            let mut rows = self.rows_at(kind, places);
            rows.sort_unstable_by_key(|row| row[0]);
            all.extend(rows.into_iter().map(|row| (kind, row)));
        }
        all
    }

    pub fn owner(&mut self, node: Node) -> Option<Node> {
        let child = self.site.tree().child(node.ty)?;
        Some(Node { ty: child.owner, id: self.read(node, |row| row(child.column))? }).filter(|it| it.id != NONE)
    }

    /// A root is always awake.
    pub fn is_awake(&mut self, node: Node) -> bool {
        self.site.tree().child(node.ty).is_none_or(|child| self.read(node, |row| row(child.awake)) == Some(1))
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
        let row = self.row(Node { ty: domain.rest, id })?;
        Some((Books::read(&row), Rest::read(domain, &row[Books::END..], self.site.now)))
    }

    pub fn put_account(&mut self, node: Node, books: Books, rest: &Rest) -> Result<(), Error> {
        let (domain, mut row) = (self.site.domain(node.ty), vec![node.id; Books::END]);
        books.write(&mut row);
        self.site.written(node, rest.write(domain, &mut row, self.site.now))?;
        self.put(domain.rest, row);
        Ok(())
    }

    pub fn account_books(&mut self, Node { ty, id }: Node) -> Option<Books> {
        self.read(Node { ty: self.site.domain(ty).rest, id }, |row| {
            Books::read(&std::array::from_fn::<_, { Books::END }, _>(row))
        })
    }

    pub fn amend_books(&mut self, node: Node, amend: impl FnOnce(&mut Books)) {
        let (ty, Some(before)) = (self.site.domain(node.ty).rest, self.account_books(node)) else { return };
        let mut books = before;
        amend(&mut books);
        if let Some(mut row) = (books != before).then(|| self.row(Node { ty, ..node })).flatten() {
            books.write(&mut row);
            self.put(ty, row);
        }
    }
}

impl Sheet {
    fn new(site: Site, slots: Option<&[Slot]>, ty: TypeId) -> Sheet {
        let (table, delta, mut sheet) = (site.scene.state.table(ty), site.scene.changes.delta(ty), Sheet::default());
        let (started, updated) = (delta.started.rows(), delta.updated.rows());
        sheet.started.extend(started.column(0).iter().copied().zip(0..).skip(delta.set_up));
        sheet.ended.extend(delta.ended.rows().column(0));
        match slots.filter(|slots| slots.len() == updated.len() && 16 * slots.len() > table.rows().len()) {
            Some(slots) => {
                sheet.updated_slots.resize(table.rows().len(), ABSENT);
                slots.iter().zip(0..).for_each(|(&slot, at)| sheet.updated_slots[slot as usize] = at);
            }
            None => sheet.updated.extend(updated.column(0).iter().copied().zip(0..)),
        }
        if let Some(child) = site.tree().child(ty) {
            let (masks, is_new) =
                (updated.column(updated.width() - 1), |id| !sheet.started.is_empty() && sheet.started.contains_key(id));
            let moved =
                (0..updated.len()).filter(|&at| masks[at] >> child.column & 1 == 1 || is_new(&updated.column(0)[at]));
            for (rows, at) in (delta.set_up..started.len()).map(|at| (started, at)).chain(moved.map(|at| (updated, at)))
            {
                sheet.arrivals.entry(rows.column(child.column)[at]).or_default().push(rows.column(0)[at]);
            }
        }
        sheet
    }

    #[inline]
    fn update_of(&self, slot: Slot, id: Word) -> u32 {
        let by_id = || if self.updated.is_empty() { ABSENT } else { self.updated.get(&id).copied().unwrap_or(ABSENT) };
        self.updated_slots.get(slot as usize).copied().unwrap_or_else(by_id)
    }
}
