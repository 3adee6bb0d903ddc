//! `.step` and `.until`: running the world on.

use whilom::Answer;

use super::{Command, Takes};
use crate::failure::{Failure, Result};
use crate::output::messages;
use crate::output::text::counted;
use crate::progress::Progress;
use crate::shell::Shell;
use crate::shell::phrases::{asks_for_events, holds};
use crate::{interrupt, worlds};

/// So that a script whose query never holds does end.
const MAX_UNTIL: u64 = 1_000_000;

pub const STEP: Command = Command {
    name: "step",
    argument: "[N]",
    summary: "run one tick, N ticks, a duration, or up to a date",
    details: "It always runs on from the present. Ctrl-C stops it after a whole tick.

  .step 100
  .step 5 years
  .step 1850-01-01",
    takes: Takes::Word(&["ticks", "hours", "days", "weeks", "months", "years"]),
    run: step,
};

pub const UNTIL: Command = Command {
    name: "until",
    argument: "QUERY",
    summary: "run until a query has a solution, and show it",
    details: "A query about events runs at least one tick, so repeating it finds the next.
It gives up after a million ticks.

  .until Person.end(p)
  .until count { Person(_) } >= 100",
    takes: Takes::Query,
    run: until,
};

fn step(shell: &mut Shell, count: &str) -> Result {
    let last =
        worlds::tick_after(&mut shell.world, if count.is_empty() { "1" } else { super::unquoted(count) }, ".step")?;
    running(shell, |shell| {
        if shell.watches.all.is_empty() {
            return worlds::run_to(&mut shell.world, last);
        }
        let ticks = last.abs_diff(shell.world.now());
        let progress = Progress::new(Some(ticks), "ticks");
        (1..=ticks).try_for_each(|done| one_tick(shell).map(|()| progress.set(done)))
    })
}

fn until(shell: &mut Shell, query: &str) -> Result {
    let answer = running(shell, |shell| run_until(shell, query))?;
    shell.show(&answer)
}

fn run_until(shell: &mut Shell, query: &str) -> Result<Answer> {
    let answer = shell.ask(query)?;
    if holds(&answer) && !asks_for_events(query, &shell.world) {
        return Ok(answer);
    }
    let progress = Progress::new(None, "ticks");
    for done in 1..=MAX_UNTIL {
        one_tick(shell)?;
        let answer = shell.world.query(query)?;
        if holds(&answer) {
            return Ok(answer);
        }
        progress.set(done);
    }
    Err(Failure::Refused(format!("the query had no solution in {}", counted(MAX_UNTIL, "tick", "ticks"))))
}

fn one_tick(shell: &mut Shell) -> Result {
    interrupt::check()?;
    shell.world.step(1)?;
    shell.watches.update(&mut shell.world, &mut shell.printer)
}

/// Returns to the present, runs, and shows what the watches saw, however the run ends.
fn running<T>(shell: &mut Shell, run: impl FnOnce(&mut Shell) -> Result<T>) -> Result<T> {
    if shell.at.take().is_some() {
        messages::status("back in the present");
    }
    let outcome = run(shell);
    interrupt::reset();
    shell.watches.print(&mut shell.world, &mut shell.printer)?;
    outcome
}
