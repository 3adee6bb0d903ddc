//! The smallest units of an encoded column: varints, and the frame that may compress it.

use std::borrow::Cow;

use crate::error::Fault;

/// The bytes are not an encoded column.
#[derive(Debug)]
pub(super) struct Malformed;

pub(super) type Decoded<T> = Result<T, Malformed>;

impl From<Malformed> for Fault {
    fn from(_: Malformed) -> Fault {
        Fault::Damaged("a column is malformed")
    }
}

pub(super) fn write_unsigned(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(super) fn write_signed(out: &mut Vec<u8>, value: i64) {
    write_unsigned(out, ((value << 1) ^ (value >> 63)) as u64);
}

pub(super) struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Cursor(bytes)
    }

    pub fn take(&mut self, len: usize) -> Decoded<&'a [u8]> {
        self.0.split_off(..len).ok_or(Malformed)
    }

    pub fn byte(&mut self) -> Decoded<u8> {
        self.0.split_off_first().copied().ok_or(Malformed)
    }

    pub fn unsigned(&mut self) -> Decoded<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Malformed)
    }

    pub fn signed(&mut self) -> Decoded<i64> {
        self.unsigned().map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
    }

    /// A count, which may size an allocation because it is at most `limit`.
    pub fn count(&mut self, limit: usize) -> Decoded<usize> {
        usize::try_from(self.unsigned()?).ok().filter(|&count| count <= limit).ok_or(Malformed)
    }

    pub fn finish(self) -> Decoded<()> {
        if self.0.is_empty() { Ok(()) } else { Err(Malformed) }
    }
}

/// Shorter content is not worth compressing.
const MIN_COMPRESSED: usize = 96;
/// No byte of lz4 stands for more than this many.
const MAX_EXPANSION: usize = 255;

/// Appends what `write` writes, compressed if that saves an eighth. Returns the length of the frame.
pub(super) fn write_frame(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) -> u64 {
    let start = out.len();
    out.push(0);
    write(out);
    let content = &out[start + 1..];
    let len = content.len();
    if len >= MIN_COMPRESSED {
        let compressed = lz4_flex::block::compress(content);
        if compressed.len() <= len - len / 8 {
            out.truncate(start);
            write_unsigned(out, len as u64);
            out.extend_from_slice(&compressed);
        }
    }
    (out.len() - start) as u64
}

pub(super) fn read_frame(frame: &[u8]) -> Decoded<Cow<'_, [u8]>> {
    let mut cursor = Cursor::new(frame);
    let len = cursor.count(frame.len().saturating_mul(MAX_EXPANSION))?;
    if len == 0 {
        return Ok(Cow::Borrowed(cursor.0));
    }
    let mut content = vec![0; len];
    match lz4_flex::block::decompress_into(cursor.0, &mut content) {
        Ok(written) if written == len => Ok(Cow::Owned(content)),
        _ => Err(Malformed),
    }
}
