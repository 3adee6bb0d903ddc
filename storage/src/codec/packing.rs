//! Bit packing against a frame of reference.
//!
//! Each group of 128 words has its own base and width, so an outlier widens only its group.

use super::bytes::{Cursor, Decoded, Malformed, write_signed};

pub(super) const GROUP: usize = 128;
/// Up to this width a word lies within one unaligned load of 8 bytes. Wider words take all 64 bits.
const MAX_NARROW: usize = 56;
/// Masking a position with this shows the compiler that it is inside a [`Buffer`].
const POSITION: usize = GROUP * 8 - 1;

type Buffer = [u8; GROUP * 8 + 8];

/// The least of some words, and the bits that the others need above it.
pub(super) fn frame(words: impl Iterator<Item = i64>) -> (i64, usize) {
    let (min, max) = words.fold((i64::MAX, i64::MIN), |(min, max), word| (min.min(word), max.max(word)));
    let width = (u64::BITS - max.abs_diff(min).leading_zeros()) as usize;
    (min, if width > MAX_NARROW { 64 } else { width })
}

pub(super) fn encode(words: &[i64], out: &mut Vec<u8>) {
    let mut buffer: Buffer = [0; _];
    let mut previous = 0;
    for group in words.chunks(GROUP) {
        let (base, width) = frame(group.iter().copied());
        write_signed(out, base.wrapping_sub(previous));
        out.push(width as u8);
        previous = base;
        if width == 64 {
            out.extend(group.iter().flat_map(|word| word.wrapping_sub(base).to_le_bytes()));
        } else if width > 0 {
            pack(group, base, width, &mut buffer);
            out.extend_from_slice(&buffer[..(group.len() * width).div_ceil(8)]);
        }
    }
}

/// Stores all pending bits after every word, so that the loop has no branch.
fn pack(group: &[i64], base: i64, width: usize, buffer: &mut Buffer) {
    let (mut pending, mut filled, mut position) = (0u64, 0, 0);
    for word in group {
        pending |= (word.wrapping_sub(base) as u64) << filled;
        filled += width;
        buffer[position & POSITION..][..8].copy_from_slice(&pending.to_le_bytes());
        position += filled / 8;
        pending >>= filled & !7;
        filled &= 7;
    }
}

pub(super) fn decode(cursor: &mut Cursor, len: usize) -> Decoded<Vec<i64>> {
    let mut words = Vec::with_capacity(len);
    let mut buffer: Buffer = [0; _];
    let mut base = 0i64;
    while words.len() < len {
        let count = GROUP.min(len - words.len());
        base = base.wrapping_add(cursor.signed()?);
        let width = usize::from(cursor.byte()?);
        if width > MAX_NARROW && width != 64 {
            return Err(Malformed);
        }
        let packed = cursor.take((count * width).div_ceil(8))?;
        buffer[..packed.len()].copy_from_slice(packed);
        unpack(&buffer, base, width, count, &mut words);
    }
    Ok(words)
}

/// Each word is one load, shift and mask, and depends on no other.
fn unpack(buffer: &Buffer, base: i64, width: usize, count: usize, words: &mut Vec<i64>) {
    let mask = u64::MAX.unbounded_shr(64 - width as u32);
    words.extend((0..count).map(|row| {
        let bit = row * width;
        let mut loaded = [0; 8];
        loaded.copy_from_slice(&buffer[(bit / 8) & POSITION..][..8]);
        base.wrapping_add((u64::from_le_bytes(loaded) >> (bit % 8) & mask) as i64)
    }));
}
