//! The interner. A text's word says nothing about its order, and is never stored.

use std::cmp::Ordering;
use std::sync::Arc;

use hashbrown::HashTable;
use parking_lot::RwLock;
use xxhash_rust::xxh3::xxh3_64;

use super::{NONE, Word};

/// Every text in use, each once.
#[derive(Debug, Default)]
pub struct Texts(RwLock<Entries>);

#[derive(Debug, Default)]
struct Entries {
    entries: Vec<Entry>,
    by_hash: HashTable<u32>,
    free: Vec<u32>,
}

#[derive(Debug)]
struct Entry {
    text: Arc<str>,
    hash: u64,
    pinned: bool,
}

impl Entries {
    fn find(&self, text: &str, hash: u64) -> Option<u32> {
        self.by_hash.find(hash, |&at| *self.entries[at as usize].text == *text).copied()
    }

    fn add(&mut self, text: &str, hash: u64) -> u32 {
        let entry = Entry { text: text.into(), hash, pinned: false };
        let at = self.free.pop().unwrap_or(self.entries.len() as u32);
        match self.entries.get_mut(at as usize) {
            Some(freed) => *freed = entry,
            None => self.entries.push(entry),
        }
        self.by_hash.insert_unique(hash, at, |&at| self.entries[at as usize].hash);
        at
    }
}

impl Texts {
    /// The word of a text. It lasts until a [`sweep`](Self::sweep) that does not mark it.
    pub fn intern(&self, text: &str) -> Word {
        let hash = xxh3_64(text.as_bytes());
        if let Some(at) = self.0.read().find(text, hash) {
            return at.into();
        }
        let mut all = self.0.write();
        all.find(text, hash).unwrap_or_else(|| all.add(text, hash)).into()
    }

    /// The word of a text that is never reclaimed: a literal, or one that a dataflow holds.
    pub fn intern_pinned(&self, text: &str) -> Word {
        let word = self.intern(text);
        self.pin([word]);
        word
    }

    /// Keeps these texts for good. `none` is passed over.
    pub fn pin(&self, words: impl IntoIterator<Item = Word>) {
        let mut all = self.0.write();
        words.into_iter().filter(|&word| word != NONE).for_each(|word| all.entries[word as usize].pinned = true);
    }

    /// The text of a word that is not `none`.
    pub fn get(&self, word: Word) -> Arc<str> {
        self.0.read().entries[word as usize].text.clone()
    }

    /// A hash of the text's bytes.
    pub fn hash(&self, word: Word) -> u64 {
        self.0.read().entries[word as usize].hash
    }

    /// Replaces each word but `none` with its text's hash.
    pub fn hash_in_place(&self, words: &mut [Word]) {
        let all = self.0.read();
        words
            .iter_mut()
            .filter(|word| **word != NONE)
            .for_each(|word| *word = all.entries[*word as usize].hash as Word);
    }

    /// By bytes, with `none` first.
    pub fn compare(&self, a: Word, b: Word) -> Ordering {
        if a == b || a == NONE || b == NONE {
            return a.cmp(&b);
        }
        let all = self.0.read();
        all.entries[a as usize].text.cmp(&all.entries[b as usize].text)
    }

    /// Whether a recursion that has made this text by some round would pass `budget` bytes, had each round made one.
    /// A text that grows in every round fills the memory long before the rounds run out.
    pub fn outgrows(&self, word: Word, round: u64, budget: u64) -> bool {
        const SHALLOW: u64 = 64;
        round > SHALLOW && word != NONE && round.saturating_mul(self.get(word).len() as u64) > budget
    }

    /// How many texts are held.
    pub fn count(&self) -> usize {
        self.0.read().by_hash.len()
    }

    /// Frees every text that is not pinned and for which `in_use` is false.
    pub fn sweep(&self, in_use: impl Fn(Word) -> bool) {
        let Entries { entries, by_hash, free } = &mut *self.0.write();
        let nothing: Arc<str> = "".into();
        by_hash.retain(|&mut at| {
            let entry = &mut entries[at as usize];
            let keep = entry.pinned || in_use(at.into());
            if !keep {
                entry.text = nothing.clone();
                free.push(at);
            }
            keep
        });
    }
}
