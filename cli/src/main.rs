//! The `whilom` command.

fn main() {}
