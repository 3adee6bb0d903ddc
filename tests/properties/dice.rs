//! Seeded choices for the generators.

use whilom_query::value::random::{absorb, mix};

pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(mix(seed))
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0 = absorb(self.0, 1);
        (self.0 % count as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }
}
