//! Views as differential dataflows. Internal to Whilom, and not a stable API: use the `whilom` crate.
//!
//! A [`Group`] plans its views into a graph of plain data (`plan`), and a worker thread builds that graph as one
//! dataflow (`operators`). The engine pushes the [`Feed`]s that the plan asks for and takes back each view's changes.

mod bag;
mod faults;
mod feed;
mod group;
mod mailbox;
mod meter;
mod now;
mod operators;
mod pipeline;
mod plan;
mod reducer;
mod spread;
mod term;
mod time;
mod worker;

pub use feed::{Feed, Field, Shape};
pub use group::{Group, Limits, Output};
pub use time::Time;
pub use whilom_cluster::Failure;

/// Some of a row's words. It is the one row type of every dataflow, which keeps builds short.
type Row = smallvec::SmallVec<[whilom_query::value::Word; 3]>;

/// What every collection holds: a key and a value, either of which may be empty.
type Pair = (Row, Row);
