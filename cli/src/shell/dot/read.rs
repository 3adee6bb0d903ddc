//! `.read`: a script in a file.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor};
use std::path::Path;

use whilom_query::limits::MAX_SOURCE_BYTES;

use super::{Command, Takes};
use crate::failure::{Failure, Result};
use crate::shell::{Shell, script};

/// A file that reads itself must end in an error, and not exhaust the stack.
const MAX_DEPTH: usize = 16;

pub const READ: Command = Command {
    name: "read",
    argument: "FILE",
    summary: "run a file of queries, statements and commands",
    details: "It stops at the first error. For a program's file, with facts, write `include \"FILE\";`.",
    takes: Takes::Path,
    run,
};

fn run(shell: &mut Shell, path: &str) -> Result {
    let path = super::unquoted(path);
    if shell.reading == MAX_DEPTH {
        return Err(Failure::Refused(format!("cannot read {path}: `.read` is nested more than {MAX_DEPTH} deep")));
    }
    let script = open(Path::new(path)).map_err(|error| Failure::Refused(format!("cannot read {path}: {error}")))?;
    shell.reading += 1;
    let outcome = script::run(shell, path, script, true);
    shell.reading -= 1;
    outcome
}

/// A file is decoded as a program's is. A pipe, or a file too long for that, is decoded a line at a time.
fn open(path: &Path) -> std::result::Result<Box<dyn BufRead>, String> {
    if path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_SOURCE_BYTES as u64) {
        return Ok(Box::new(Cursor::new(whilom::internal::read_program(path)?)));
    }
    Ok(Box::new(BufReader::new(File::open(path).map_err(|error| error.to_string())?)))
}
