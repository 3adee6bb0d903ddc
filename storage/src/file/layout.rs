//! The few facts about redb's own format that we rely on. Tests pin each of them.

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

fn is_in_use(header: &[u8]) -> bool {
    header.get(FLAGS).is_some_and(|flags| flags & IN_USE != 0)
}

/// The length of a file that was closed cleanly: a page of header, then full regions and a last, partial one.
pub(super) fn closed_len(header: &[u8]) -> Option<u64> {
    let field = |at: usize| Some(u64::from(u32::from_le_bytes(*header.get(at..)?.first_chunk()?)));
    let (page, region_head, region, regions, last) = (field(12)?, field(16)?, field(20)?, field(24)?, field(28)?);
    let pages = regions.saturating_mul(region_head + region).saturating_add(1 + last);
    (!is_in_use(header)).then(|| pages.saturating_mul(page))
}

pub(super) fn is_unflushed(header: &[u8]) -> bool {
    header.get(FLAGS).is_some_and(|flags| flags & UNFLUSHED != 0)
}

pub(super) fn mark_flushed(header: &mut [u8]) {
    header[FLAGS] &= !UNFLUSHED;
}

/// Whether a page points to one of over 64 MiB, which redb would allocate before it found out that it is not there.
pub(super) fn has_oversized_child(page: &[u8]) -> bool {
    const LEAF: u8 = 1;
    const BRANCH: u8 = 2;
    let &[kind, _, low, high, ..] = page else { return false };
    let count = usize::from(u16::from_le_bytes([low, high]));
    // A page's number is 8 bytes, and the top 5 bits are the log of its size in pages.
    let is_oversized = |number: usize| page.get(number + 7).is_none_or(|top| top >> 3 > 14);
    match kind {
        // After 8 bytes of header come the children's checksums of 16 bytes, then their numbers.
        BRANCH => (0..=count).any(|child| is_oversized(8 + 16 * (count + 1) + 8 * child)),
        LEAF => table_definitions(page, count).any(|definition| is_oversized(definition + 10)),
        _ => false,
    }
}

/// Where each table's definition starts, if this is the leaf that lists a world's tables. Its root is 10 bytes in.
fn table_definitions(leaf: &[u8], count: usize) -> impl Iterator<Item = usize> {
    // After 4 bytes of header come the ends of the keys and of the values, then the keys. A value starts at the end before.
    let lists_tables = leaf.get(4 + 8 * count..).is_some_and(|keys| keys.starts_with(b"chroniclechronicle index"));
    let starts = if lists_tables { leaf[4 * count..8 * count].as_chunks().0 } else { &[] };
    starts.iter().map(|start| u32::from_le_bytes(*start) as usize)
}
