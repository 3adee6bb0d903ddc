//! `.save` and `.fork`: the world, or a branch of its past, in a new file.

use std::path::PathBuf;

use clap::Parser;

use super::{Command, Takes};
use crate::commands::fork::Changes;
use crate::failure::{Failure, Result};
use crate::output::messages;
use crate::progress::waiting;
use crate::shell::Shell;
use crate::worlds;

pub const SAVE: Command = Command {
    name: "save",
    argument: "FILE",
    summary: "keep a world that is not in a file in one, from now on",
    details: "Every later step is durable when it returns. With --force it replaces a file.

  .save village.whdb",
    takes: Takes::Path,
    run: save,
};

pub const FORK: Command = Command {
    name: "fork",
    argument: "FILE",
    summary: "make a new world with this history, through the tick that you are at",
    details: "It takes the flags of `whilom fork`. The shell stays in this world.

  .fork copy.whdb
  .fork plague.whdb --at 1830-06-01 --do \"end Person(7)\" --set RISK=0.5",
    takes: Takes::Path,
    run: fork,
};

#[derive(Parser)]
struct Saving {
    file: PathBuf,
    #[arg(long)]
    force: bool,
}

#[derive(Parser)]
struct Forking {
    file: PathBuf,
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    at: Option<String>,
    #[command(flatten)]
    changes: Changes,
}

/// Reads an argument as a system's shell and the command would.
fn parse<T: Parser>(name: &str, argument: &str) -> Result<T> {
    let refusal = |problem: &str| Failure::Refused(format!("{problem}\nhelp: `.help {name}` says more"));
    let words = shlex::split(argument).ok_or_else(|| refusal("a quote is not closed"))?;
    let matches = T::command().no_binary_name(true).disable_help_flag(true).try_get_matches_from(words);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        refusal(error.to_string().split("\n\n").next().unwrap_or_default().trim_start_matches("error: "))
    })
}

fn save(shell: &mut Shell, argument: &str) -> Result {
    let Saving { file, force } = parse("save", argument)?;
    worlds::refuse_existing(&file, force || shell.world.is_saved())?;
    waiting("saving", || shell.world.save(&file, force))?;
    messages::status(&format!("the world is now kept in {}", file.display()));
    Ok(())
}

fn fork(shell: &mut Shell, argument: &str) -> Result {
    let Forking { file, at, changes } = parse("fork", argument)?;
    let tick = worlds::tick_of(&mut shell.world, at.as_deref())?.unwrap_or(shell.tick());
    changes.fork(&mut shell.world, tick, &file)
}
