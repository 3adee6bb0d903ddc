//! Scripts, from a pipe or a file. A script stops at its first error, since what follows may change the world.

use std::io::{BufRead, Read};

use whilom_query::limits::MAX_SOURCE_BYTES;

use super::{Shell, entries};
use crate::failure::{Failure, Result};
use crate::interrupt;

/// A line that begins with one of these words carries on the one before.
const CONTINUING: &[&str] = &["when", "order", "limit", "or", "else", "at", "during", "for", "after"];

/// An unfinished entry is read again at each line, so a bracket that is never closed must not take in a long script.
const MAX_LINES: usize = 2000;

pub fn run_pipe(shell: &mut Shell) -> Result {
    run(shell, "the script", std::io::stdin().lock(), false)
}

/// Runs each entry once it is whole. Waiting to see whether the next line carries it on would stall a program that
/// feeds a pipe line by line, so only a file is read with `look_ahead`.
pub fn run(shell: &mut Shell, name: &str, mut input: impl BufRead, look_ahead: bool) -> Result {
    let mut pending = String::new();
    while let Some(line) = next_line(&mut input, name)? {
        if look_ahead && !continues(&line) && !entries::is_unfinished(&pending) {
            execute(shell, &mut pending)?;
        }
        pending.push_str(&line);
        if pending.len() > MAX_SOURCE_BYTES || pending.lines().count() > MAX_LINES {
            let limits = format!("{MAX_LINES} lines or {MAX_SOURCE_BYTES} bytes");
            return Err(Failure::Refused(format!(
                "{name} has an entry of more than {limits}\nhelp: is a bracket open?"
            )));
        }
        if !look_ahead && !entries::is_unfinished(&pending) {
            execute(shell, &mut pending)?;
        }
        if shell.leaving {
            return Ok(());
        }
    }
    execute(shell, &mut pending)
}

fn execute(shell: &mut Shell, pending: &mut String) -> Result {
    interrupt::check()?;
    shell.execute(&std::mem::take(pending))
}

fn continues(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|word| word.starts_with(',') || CONTINUING.contains(&word))
}

fn next_line(input: &mut impl BufRead, name: &str) -> Result<Option<String>> {
    let mut line = String::new();
    match interrupt::while_idle(|| input.take(MAX_SOURCE_BYTES as u64 + 1).read_line(&mut line)) {
        Ok(0) => Ok(None),
        Ok(_) => Ok(Some(line.trim_start_matches('\u{feff}').into())),
        Err(error) => Err(Failure::Refused(format!("cannot read {name}: {error}"))),
    }
}
