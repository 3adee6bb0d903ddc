//! `.sift`: the stories so far.

use clap::Parser;

use super::{Command, Takes};
use crate::commands::sift::Wanted;
use crate::failure::{Failure, Result};
use crate::shell::Shell;

pub const SIFT: Command = Command {
    name: "sift",
    argument: "[PATTERN]..",
    summary: "list the stories that patterns have found",
    details: "Without a name it sifts for every pattern. `--partial` lists the stories that have begun
and may yet be completed, `--rank` puts the best first, `--about WHO` keeps one
name's, and `--limit N` keeps N of each.

  .sift Rebound --limit 3",
    takes: Takes::Type,
    run,
};

#[derive(Parser)]
#[command(name = ".sift", no_binary_name = true, disable_help_flag = true)]
struct Words {
    #[command(flatten)]
    wanted: Wanted,
}

fn run(shell: &mut Shell, words: &str) -> Result {
    let Words { wanted } =
        Words::try_parse_from(shlex::split(words).ok_or(Failure::Refused("a quote is not closed".into()))?)
            .map_err(|error| Failure::Refused(error.to_string().trim_start_matches("error: ").into()))?;
    wanted.print(&mut shell.world, shell.at, &mut shell.printer)
}
