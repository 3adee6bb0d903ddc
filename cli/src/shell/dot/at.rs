//! `.at`: looking at the past.

use super::{Command, Takes};
use crate::failure::{Failure, Result};
use crate::shell::Shell;
use crate::worlds::moment;

pub const AT: Command = Command {
    name: "at",
    argument: "[T]",
    summary: "look at the world as of a tick or date; `.at now` returns",
    details: "Queries, charts and stories then see T as the last tick. A plain number is a tick and not a year,
and a date is its day's first tick. A sign moves from where you are.

  .at 1830-06-01
  .at +1
  .at -2 years
  .at now",
    takes: Takes::Word(&["now"]),
    run,
};

fn run(shell: &mut Shell, argument: &str) -> Result {
    let (here, world, argument) = (shell.tick(), &mut shell.world, super::unquoted(argument));
    let now = world.now();
    let mut parse = |text: &str| world.parse_tick(text.trim()).map_err(|error| Failure::bad_argument(".at", &error));
    let tick = match argument.split_at_checked(1) {
        _ if matches!(argument, "" | "now") => now,
        Some(("+", ahead)) => here.saturating_add(parse(ahead)?),
        Some(("-", back)) => here.saturating_sub(parse(back)?),
        _ => parse(argument)?,
    };
    if !(0..=world.now()).contains(&tick) {
        let (asked, first, last) = (moment(world, tick), moment(world, 0), moment(world, world.now()));
        let mut message = format!("{asked} is not in this history, which runs from {first} to {last}");
        let new_year = format!("{argument}-01-01");
        if argument.len() == 4 && world.parse_tick(&new_year).is_ok_and(|tick| (0..=now).contains(&tick)) {
            message += &format!("; for that year, write {new_year}");
        }
        return Err(Failure::Refused(message));
    }
    shell.at = Some(tick).filter(|&tick| tick < world.now());
    Ok(())
}
