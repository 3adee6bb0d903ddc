//! Partial matches, grouped by the variables that one stage or `unless` shares with them.

use smallvec::SmallVec;
use whilom_query::value::Word;

use super::keyed::Keyed;
use crate::table::{ABSENT, Slot};

/// A group's number, which is used again once the group is empty.
pub(super) type Group = Slot;

/// Some of a node's partial matches, by some of their columns.
#[derive(Debug)]
pub(super) struct Groups {
    columns: Vec<usize>,
    keys: Keyed,
    members: Vec<SmallVec<[Slot; 4]>>,
    /// By slot: its group, or [`ABSENT`], and its place among the members.
    places: Vec<(Group, u32)>,
}

impl Groups {
    pub fn new(columns: Vec<usize>) -> Groups {
        Groups { keys: Keyed::new(columns.len(), columns.len()), columns, members: vec![], places: vec![] }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// Each group's key, in the group's slot.
    pub fn keys(&self) -> &Keyed {
        &self.keys
    }

    #[inline]
    pub fn members(&self, group: Group) -> &[Slot] {
        &self.members[group as usize]
    }

    /// The members that have this key.
    #[inline]
    pub fn find(&self, key: &[Word]) -> &[Slot] {
        self.keys.find(key).map_or(&[], |group| self.members(group))
    }

    /// Adds a partial match unless it is there. It gives the group if that is new.
    #[inline]
    pub fn add(&mut self, slot: Slot, row: &[Word]) -> Option<Group> {
        if self.places.len() <= slot as usize {
            self.places.resize(slot as usize + 1, (ABSENT, 0));
        } else if self.places[slot as usize].0 != ABSENT {
            return None;
        }
        let key: SmallVec<[Word; 8]> = self.columns.iter().map(|&column| row[column]).collect();
        let (group, is_new) = self.keys.insert(&key);
        if group as usize == self.members.len() {
            self.members.push(SmallVec::new());
        }
        let members = &mut self.members[group as usize];
        self.places[slot as usize] = (group, members.len() as u32);
        members.push(slot);
        is_new.then_some(group)
    }

    /// Removes a partial match if it is there. It gives the group if that is now gone.
    #[inline]
    pub fn remove(&mut self, slot: Slot) -> Option<Group> {
        let (group, place) = self.places.get(slot as usize).copied().filter(|&(group, _)| group != ABSENT)?;
        let members = &mut self.members[group as usize];
        members.swap_remove(place as usize);
        if let Some(&moved) = members.get(place as usize) {
            self.places[moved as usize].1 = place;
        }
        self.places[slot as usize].0 = ABSENT;
        members.is_empty().then(|| {
            *members = SmallVec::new();
            self.keys.remove(group);
            group
        })
    }
}
