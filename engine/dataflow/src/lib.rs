//! Views as differential dataflows. Internal to Whilom: use the `whilom` crate.
