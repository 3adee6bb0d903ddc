//! The example worlds that ship with the command. Internal to Whilom, and not a stable API: use the `whilom` crate.

/// A program and the files that go with it.
#[derive(Debug)]
pub struct Example {
    /// Its main file is this with `.wh`.
    pub name: &'static str,
    /// All of its files.
    pub files: &'static [File],
}

/// One file of an [`Example`].
#[derive(Debug)]
pub struct File {
    /// Where it lies in the example's folder, with `/` between the parts.
    pub path: &'static str,
    /// Its bytes.
    pub contents: &'static [u8],
}

/// Every example, in the order of their names.
pub const ALL: &[Example] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// The example of this name.
pub fn find(name: &str) -> Option<&'static Example> {
    ALL.iter().find(|example| example.name == name)
}
