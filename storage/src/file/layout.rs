//! The few facts about redb's own format that we rely on. They are from its design document, and tests pin each.

use std::ops::Bound;

pub(super) const HEADER_LEN: u64 = 320;
const MAGIC: [u8; 9] = *b"redb\x1a\n\xa9\r\n";

/// The header's byte of flags.
const FLAGS: usize = MAGIC.len();
/// Set while a writer has the file open, and so after it is killed.
const IN_USE: u8 = 2;
/// Set while the newest commit is being synced. Readers then take the one before.
const UNFLUSHED: u8 = 8;

pub(super) type LockRange = (Bound<u64>, Bound<u64>);
/// Locked by the writer.
pub(super) const WRITER_LOCK: LockRange = lock_byte(0);
/// Locked by the writer once it has recovered the file.
pub(super) const CONSISTENT_LOCK: LockRange = lock_byte(4);

const fn lock_byte(number: u64) -> LockRange {
    (Bound::Included((1 << 62) + number), Bound::Included((1 << 62) + number))
}

/// One wrong byte is allowed, so that such a world is reported as damaged and not parsed as a program.
pub(super) fn resembles_magic(header: &[u8]) -> bool {
    header.iter().zip(MAGIC).filter(|&(&found, expected)| found == expected).count() >= MAGIC.len() - 1
}

pub(super) fn is_in_use(header: &[u8]) -> bool {
    header.get(FLAGS).is_some_and(|flags| flags & IN_USE != 0)
}

pub(super) fn is_unflushed(header: &[u8]) -> bool {
    header.get(FLAGS).is_some_and(|flags| flags & UNFLUSHED != 0)
}

pub(super) fn mark_flushed(header: &mut [u8]) {
    header[FLAGS] &= !UNFLUSHED;
}

/// Whether this is a branch page that claims a child of over 64 MiB, which redb would allocate before reading it.
pub(super) fn has_oversized_child(page: &[u8]) -> bool {
    const BRANCH: u8 = 2;
    const MAX_ORDER: u8 = 14;
    let &[BRANCH, _, low, high, ..] = page else { return false };
    let children = usize::from(u16::from_le_bytes([low, high])) + 1;
    // After 8 bytes of header come 16 of checksum for each child, then 8 of page number, whose top 5 bits are its order.
    let numbers = page.get(8 + 16 * children..8 + 24 * children);
    numbers.is_none_or(|numbers| numbers.chunks_exact(8).any(|number| number[7] >> 3 > MAX_ORDER))
}
