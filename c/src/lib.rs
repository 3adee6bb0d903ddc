//! The C interface, from which `include/whilom.h` is generated. Comments on public items are the header's.
#![allow(unsafe_code, reason = "it takes pointers from C")]
#![allow(clippy::missing_safety_doc, reason = "the header gives the one rule for all pointers")]

mod border;
mod changes;
mod options;
mod reading;
mod values;
mod world;
