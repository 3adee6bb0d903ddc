//! A set of ids, which takes a bit for each of the small ones.

use hashbrown::HashSet;
use whilom_query::value::Word;

/// The ids under this take 32 MB at most.
const SMALL: u64 = 1 << 28;

#[derive(Default)]
pub(super) struct IdSet {
    bits: Vec<u64>,
    others: HashSet<Word>,
}

impl IdSet {
    pub fn extend(&mut self, ids: &[Word]) {
        for &id in ids {
            match self.bits.get_mut(id as usize / 64) {
                Some(cell) => *cell |= 1 << (id & 63),
                None => self.insert_beyond(id),
            }
        }
    }

    #[cold]
    fn insert_beyond(&mut self, id: Word) {
        if id as u64 >= SMALL {
            self.others.insert(id);
        } else {
            self.bits.resize((id as usize / 64 + 1).next_power_of_two(), 0);
            self.extend(&[id]);
        }
    }

    /// The positions of the ids that it does not have.
    pub fn positions_without(&self, ids: &[Word]) -> Vec<u32> {
        let (mut positions, mut kept) = (vec![0; ids.len()], 0);
        for (at, &id) in (0..).zip(ids) {
            positions[kept] = at;
            kept += match self.bits.get(id as usize / 64) {
                Some(cell) => !(cell >> (id & 63)) as usize & 1,
                None => usize::from(!self.others.contains(&id)),
            };
        }
        positions.truncate(kept);
        positions
    }
}
