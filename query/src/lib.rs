//! The language: values, syntax, checks and plans. It never runs a world.
//!
//! Internal to Whilom, and not a stable API: use the `whilom` crate.

mod check;
pub mod diagnostic;
pub mod limits;
pub mod plan;
pub mod program;
pub mod source;
pub mod suggest;
pub mod syntax;
pub mod value;

pub use check::{Errors, compile, standard};
