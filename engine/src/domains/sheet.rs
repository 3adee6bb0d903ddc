//! One type's part of a desk: its edits, and the tick's changes to it by id.

use hashbrown::{HashMap, HashSet};
use whilom_query::value::{TypeId, Word};

use super::{Row, Site};
use crate::table::{ABSENT, Slot};

/// Room for this many spares most ticks the cost of growing.
pub(super) const USUAL_EDITS: usize = 48;

/// What the engine has made of a row.
pub(crate) struct Edit {
    pub row: Row,
    pub is_gone: bool,
    /// Where the row is in the state, among the tick's starts and among its updates, or [`ABSENT`].
    pub slot: Slot,
    pub started: u32,
    pub updated: u32,
}

#[derive(Default)]
pub(super) struct Sheet<'a> {
    pub edits: Vec<Edit>,
    /// The position of each row's edit.
    pub edited: HashMap<Word, u32>,
    pub started: HashMap<Word, u32>,
    pub ended: HashSet<Word>,
    /// The position of each row's update: by slot if most rows have one, and otherwise by id.
    pub updated_slots: Vec<u32>,
    updated: HashMap<Word, u32>,
    /// Of a child: by slot, its owner in the state.
    owners: &'a [Word],
    /// The owners under which the state has a child that is edited or has ended.
    pub unsettled: HashSet<Word>,
    /// By owner, the children that the state does not have under it.
    pub arrivals: HashMap<Word, Vec<Word>>,
    /// Whether any update gives a child another owner.
    pub has_moves: bool,
}

impl<'a> Sheet<'a> {
    /// `slots` are those of the updated rows, if they are known.
    pub fn new(site: Site<'a>, slots: Option<&[Slot]>, ty: TypeId) -> Sheet<'a> {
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
        let Some(child) = site.tree().child(ty) else { return sheet };
        sheet.owners = table.rows().column(child.column);
        if !delta.ended.is_empty() {
            table.locate(delta.ended.rows()).into_iter().for_each(|slot| sheet.unsettle(slot));
        }
        let (masks, ids) = (updated.column(updated.width() - 1), updated.column(0));
        sheet.has_moves = masks.iter().fold(0, |all, mask| all | mask) >> child.column & 1 == 1;
        let may_arrive = if sheet.has_moves || !sheet.started.is_empty() { updated.len() } else { 0 };
        let moved =
            (0..may_arrive).filter(|&at| masks[at] >> child.column & 1 == 1 || sheet.started.contains_key(&ids[at]));
        for (rows, at) in (delta.set_up..started.len()).map(|at| (started, at)).chain(moved.map(|at| (updated, at))) {
            sheet.arrivals.entry(rows.column(child.column)[at]).or_default().push(rows.column(0)[at]);
        }
        sheet
    }

    fn unsettle(&mut self, slot: Slot) {
        self.unsettled.extend(self.owners.get(slot as usize));
    }

    #[inline]
    pub fn edit(&mut self, id: Word) -> Option<&mut Edit> {
        self.edited.get(&id).map(|&at| &mut self.edits[at as usize])
    }

    /// The first edit of a row.
    pub fn add(&mut self, edit: Edit) {
        if self.edits.is_empty() {
            self.edits.reserve(USUAL_EDITS);
            self.edited.reserve(USUAL_EDITS);
        }
        self.unsettle(edit.slot);
        self.edited.insert(edit.row[0], self.edits.len() as u32);
        self.edits.push(edit);
    }

    pub fn has_slots(&self) -> bool {
        !self.updated_slots.is_empty()
    }

    #[inline]
    pub fn update_of(&self, slot: Slot, id: Word) -> u32 {
        let by_id = || if self.updated.is_empty() { ABSENT } else { self.updated.get(&id).copied().unwrap_or(ABSENT) };
        self.updated_slots.get(slot as usize).copied().unwrap_or_else(by_id)
    }
}
