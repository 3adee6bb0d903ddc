//! A list for each small number, all in one array.

/// Each list keeps the order in which its items were given.
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// Groups items by their keys.
    pub fn new(pairs: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let keys = pairs.clone().map(|(key, _)| key as usize + 1).max().unwrap_or(0);
        let mut starts = vec![0; keys + 1];
        pairs.clone().for_each(|(key, _)| starts[key as usize + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let (mut items, mut next) = (vec![T::default(); starts[keys] as usize], starts.clone());
        for (key, item) in pairs {
            items[next[key as usize] as usize] = item;
            next[key as usize] += 1;
        }
        Lists { starts, items }
    }

    /// Every item, in the order of the keys.
    pub fn all(&self) -> &[T] {
        &self.items
    }

    /// A key's items.
    #[inline]
    pub fn of(&self, key: u32) -> &[T] {
        match self.starts.get(key as usize..key as usize + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
