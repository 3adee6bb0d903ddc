//! The world file. Internal to Whilom: use the `whilom` crate.
