//! The world file. Internal to Whilom, and not a stable API: use the `whilom` crate.
//!
//! A [`Store`] keeps a world's ledger, chronicle and snapshots in one redb file. It knows ticks and typed columns, and
//! nothing of the language. A [`Batch`] goes in and is committed whole; a [`Reading`] sees one commit.
//!
//! On the way down, `queue` hands a batch to `commit`, where `codec` turns its columns into bytes. `log` packs those into
//! pieces that fill redb's pages, `records` says where they lie, and `tables` checksums every value. `reading` and
//! `segments` go the other way. `docs/file-format.md` gives the bytes and `docs/durability.md` the guarantees.

mod codec;
mod commit;
mod compaction;
mod error;
mod file;
pub mod gauge;
mod guard;
mod log;
mod model;
mod queue;
mod reading;
mod records;
mod segments;
mod store;
mod tables;
mod verify;

#[doc(hidden)]
pub use codec::decode_unchecked;
pub use error::{Error, Section};
pub use file::is_world;
pub use guard::catch_panic;
pub use model::{Batch, Block, Column, Entry, Head, Part, Segment, Snapshot, Stream, StreamInfo, Tick};
pub use reading::Reading;
pub use segments::Segments;
pub use store::Store;

/// The version of the file format that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;
