//! The example worlds, embedded so that the `whilom` command can write them out. This crate is internal.

/// An example world.
#[derive(Clone, Copy, Debug)]
pub struct Example {
    /// Its main file is this with `.wh`.
    pub name: &'static str,
    /// What it shows, in a line.
    pub summary: &'static str,
    /// Each file's path and text, the main one first.
    pub files: &'static [(&'static str, &'static str)],
}

/// Every example, the simplest first.
pub const EXAMPLES: &[Example] = &[Example {
    name: "village",
    summary: "births, deaths, friendships and the stories that they make",
    files: &[("village.wh", include_str!("../village.wh"))],
}];
