//! The front end from outside: programs go in, and a checked program or errors come out.

mod cases;

use whilom_query::program::Program;
use whilom_query::source::Source;
use whilom_query::{Errors, compile, standard};

/// Checks a program whose includes are on the disk.
fn compile_as(name: &str, text: &str, sets: &[(String, String)]) -> Result<Program, Errors> {
    let read = |name: &str| match standard(name) {
        Some(text) => Ok(text.to_string()),
        None => std::fs::read_to_string(name).map_err(|error| error.to_string()),
    };
    compile(&[Source { name: name.into(), text: text.into() }], sets, &read, Default::default())
}
