//! Whilom is a temporal database that can also run the world it records.
//!
//! A [`World`] is made from a program that declares events, lifetimes, relationships and the rules that change them.
//! It steps through ticks, keeps all of its history, and answers questions about any of it.
//!
//! ```
//! use whilom::{Options, Value, World};
//!
//! let program = "relation Lit(lamp: int);  start Lit(now) for 3 when now <= 5;";
//! let mut world = World::from_text(program, &Options::default())?;
//! world.step(10)?;
//! let answer = world.query("n = count { Lit(_) at 4 }")?;
//! assert_eq!(answer.value(0, 0), Value::Int(3));
//! # Ok::<(), whilom::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | make or open a world | [`World::from_file`], [`World::open`], [`Options`] |
//! | give inputs and ask, with parameters | [`World::input`], [`World::query`], [`Phrase`], [`Answer::deserialize`] |
//! | hear what changes | [`World::subscribe`] |
//! | answer an `extern fn` | [`Options::function`] |
//! | find stories and causes | [`World::sift`], [`World::why`] |
//! | branch the past | [`World::fork`], [`World::diff`] |
//! | read from another thread | [`World::reader`] |
//!
//! Where an example makes no world of its own, it uses [the one that `World` shows](World#the-world-of-the-examples).
//!
//! # Stability
//!
//! The items on these pages follow semantic versioning, and name no other crate's types but serde's traits. Items that
//! the pages hide, the other `whilom-*` crates, and the wording of messages may change in any release.

#[macro_use]
mod examples;

/// The Rust in the manual runs as doctests.
#[cfg(doctest)]
#[allow(rustdoc::invalid_codeblock_attributes, reason = "the other fences are for the conformance tests")]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/embedding.md")]
struct Manual;

mod answer;
mod crew;
mod decay;
mod domains;
mod error;
mod exec;
mod export;
mod hindsight;
mod history;
mod host;
mod ledger;
mod limits;
mod load;
mod machine;
mod options;
mod patterns;
mod state;
mod stories;
mod table;
mod tick;
mod why;
mod world;

pub use answer::{Answer, Column, Value};
pub use error::{Error, ErrorKind, Warning};
pub use export::{Export, ExportFormat};
pub use host::{Change, ChangeKind, Phrase, Subscription};
pub use options::Options;
pub use stories::{Beat, Hurdle, SiftOptions, Stories, Story};
pub use why::Reason;
pub use world::{
    Canceller, Cluster, Difference, Fork, Info, Mismatch, Reader, TypeInfo, TypeSize, World, check, is_world,
};

/// What the `whilom` command needs beyond the API. Like every hidden item, it may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use whilom_storage::gauge;

    pub use crate::load::{decode_text, import, unicode_stream};
    pub use crate::world::{read_program, rehearse};
}

/// Raised by every release that changes any result, so that a world can tell why a tick does not run again as recorded.
const SEMANTICS: u32 = 1;
