//! Numbers the distinct words of a column, giving up as soon as there are too many.

pub(super) struct Dictionary {
    /// The distinct words, in the order met.
    pub words: Vec<i64>,
    /// For each row an index into `words`.
    pub codes: Vec<i64>,
}

impl Dictionary {
    pub fn build(rows: impl ExactSizeIterator<Item = i64>, limit: usize) -> Option<Dictionary> {
        const EMPTY: u32 = u32::MAX;
        // Open addressing at a quarter full: nearly every row takes one probe.
        let mut slots = vec![EMPTY; (limit.max(1) * 4).next_power_of_two()];
        let (mask, shift) = (slots.len() - 1, 64 - slots.len().ilog2());
        let (mut words, mut codes) = (Vec::new(), Vec::with_capacity(rows.len()));
        for word in rows {
            // Floats differ in their high bits, so fold those down before multiplying.
            let mut slot = (((word ^ word >> 32) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize;
            while slots[slot] != EMPTY && words[slots[slot] as usize] != word {
                slot = (slot + 1) & mask;
            }
            if slots[slot] == EMPTY {
                if words.len() == limit {
                    return None;
                }
                slots[slot] = words.len() as u32;
                words.push(word);
            }
            codes.push(i64::from(slots[slot]));
        }
        Some(Dictionary { words, codes })
    }
}
