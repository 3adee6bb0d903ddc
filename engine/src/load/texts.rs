//! The texts that one thread has met, so that threads seldom meet at the interner's lock.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use whilom_query::value::{Texts, Word};

/// Past this the cache starts again: texts that never repeat would only be held twice.
const MAX_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct TextCache {
    hasher: DefaultHashBuilder,
    /// Places in `bytes`, with their words.
    known: HashTable<(u32, u32, Word)>,
    bytes: Vec<u8>,
}

impl TextCache {
    #[inline]
    pub fn intern(&mut self, text: &str, texts: &Texts) -> Word {
        let Self { hasher, known, bytes } = self;
        let hash = hasher.hash_one(text.as_bytes());
        let found = known.find(hash, |&(start, end, _)| bytes[start as usize..end as usize] == *text.as_bytes());
        if let Some(&(.., word)) = found {
            return word;
        }
        if bytes.len() > MAX_BYTES {
            known.clear();
            bytes.clear();
        }
        let entry = (bytes.len() as u32, (bytes.len() + text.len()) as u32, texts.intern(text));
        bytes.extend_from_slice(text.as_bytes());
        known.insert_unique(hash, entry, |&(start, end, _)| hasher.hash_one(&bytes[start as usize..end as usize]));
        entry.2
    }
}
