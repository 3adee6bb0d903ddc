//! Scripts, from a pipe or a file. A script stops at its first error, since what follows may change the world.

use std::collections::VecDeque;
use std::io::{BufRead, Read};

use whilom::internal::{decode_text, unicode_stream};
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
pub fn run(shell: &mut Shell, name: &str, input: impl BufRead, look_ahead: bool) -> Result {
    let unreadable = |cause: String| Failure::Refused(format!("cannot read {name}: {cause}"));
    let input = interrupt::while_idle(|| unicode_stream(input)).map_err(|error| unreadable(error.to_string()))?;
    let (mut lines, mut pending) = (Lines { input, waiting: VecDeque::new() }, String::new());
    while let Some(line) = lines.next().map_err(unreadable)? {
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

/// The lines of a script, however it was saved.
struct Lines<R> {
    input: R,
    /// Those that came together, because they end in a carriage return.
    waiting: VecDeque<String>,
}

impl<R: BufRead> Lines<R> {
    fn next(&mut self) -> std::result::Result<Option<String>, String> {
        if self.waiting.is_empty() {
            let (mut input, mut bytes) = (self.input.by_ref().take(MAX_SOURCE_BYTES as u64 + 1), vec![]);
            interrupt::while_idle(|| input.read_until(b'\n', &mut bytes)).map_err(|error| error.to_string())?;
            let text = decode_text(&bytes)?.replace("\r\n", "\n").replace('\r', "\n");
            self.waiting.extend(text.split_inclusive('\n').map(String::from));
        }
        Ok(self.waiting.pop_front())
    }
}
