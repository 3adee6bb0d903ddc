//! What one process hands the others: words, with lists and texts packed among them.

use crate::Failure;

/// Words to send.
#[derive(Clone, Debug, Default)]
pub struct Parcel(pub(crate) Vec<i64>);

impl Parcel {
    /// Adds a word.
    pub fn word(&mut self, word: i64) {
        self.0.push(word);
    }

    /// Adds a list.
    pub fn words(&mut self, words: &[i64]) {
        self.word(words.len() as i64);
        self.0.extend_from_slice(words);
    }

    /// Adds a text.
    pub fn text(&mut self, text: &str) {
        self.word(text.len() as i64);
        let pack = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | i64::from(byte));
        self.0.extend(text.as_bytes().chunks(8).map(pack));
    }

    /// Reads it from the start.
    pub fn unpack(&self) -> Unpacker<'_> {
        Unpacker(&self.0)
    }
}

/// Takes things from a [`Parcel`] in the order in which they were added.
pub struct Unpacker<'a>(&'a [i64]);

impl<'a> Unpacker<'a> {
    /// Whether all has been taken.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes a word.
    pub fn word(&mut self) -> Result<i64, Failure> {
        Ok(self.take(1)?[0])
    }

    /// Takes a list.
    pub fn words(&mut self) -> Result<&'a [i64], Failure> {
        let len = self.word()? as usize;
        self.take(len)
    }

    /// Takes a text.
    pub fn text(&mut self) -> Result<String, Failure> {
        let len = self.word()? as usize;
        let bytes = self.take(len.div_ceil(8))?.iter().flat_map(|word| word.to_le_bytes()).take(len);
        String::from_utf8(bytes.collect()).map_err(|_| garbled())
    }

    fn take(&mut self, len: usize) -> Result<&'a [i64], Failure> {
        self.0.split_off(..len).ok_or_else(garbled)
    }
}

fn garbled() -> Failure {
    Failure("another process has sent a message that cannot be read".into())
}
