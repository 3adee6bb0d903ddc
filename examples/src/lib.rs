//! The example worlds that ship with Whilom.
