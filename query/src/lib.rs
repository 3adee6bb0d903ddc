//! The language: values, syntax, checks and plans. It never runs a world.
//!
//! Internal to Whilom: use the `whilom` crate.

pub mod diagnostic;
pub mod plan;
pub mod program;
pub mod source;
pub mod value;
