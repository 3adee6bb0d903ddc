//! `.why`: the reasons for a fact.

use super::{Command, Takes};
use crate::commands::why::{DEPTH, print};
use crate::failure::{Failure, Result};
use crate::output::messages;
use crate::shell::Shell;
use crate::survey::facts;

pub const WHY: Command = Command {
    name: "why",
    argument: "FACT",
    summary: "explain why a fact holds, why it ended, or why it never did",
    details: "It shows the rule behind the fact and what that rule read, or else the condition at which each
rule for it failed. A line that ends in [+] is a fact that can be asked about in turn, and
`--depth N` opens N levels of them. `.start` and `.end` ask why something last began or ended.
A name will do for an id.

  .why Married(3, _)
  .why Married.end(Ada Finch, 7)
  .why Talk(1, 2) at 40
  .why Charge[1, 2] --depth 4",
    takes: Takes::Query,
    run,
};

fn run(shell: &mut Shell, words: &str) -> Result {
    // What follows the fact has no closing bracket, so a text in the fact cannot be taken for the flag.
    let (fact, depth) = match words.rsplit_once("--depth").filter(|(_, depth)| !depth.contains([')', ']'])) {
        Some((fact, depth)) => {
            (fact, depth.trim_start_matches('=').trim().parse().ok().filter(|it| (1..=100).contains(it)))
        }
        None => (words, Some(DEPTH)),
    };
    let depth = depth.ok_or_else(|| Failure::Refused("`--depth` takes a number from 1 to 100".into()))?;
    let fact = facts::spelled_out(&mut shell.world, shell.at, fact, "_")?;
    print(&mut shell.world, &fact, shell.at, depth, &mut shell.printer)?;
    if shell.at.is_some() {
        messages::status("nothing after the tick that you are at is seen: `.at now` returns to the present");
    }
    Ok(())
}
