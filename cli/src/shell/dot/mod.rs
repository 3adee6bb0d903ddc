//! The dot commands. Each is a [`Command`] in a file of its kind, and a line in [`COMMANDS`].

mod at;
mod domains;
mod explain;
mod help;
mod life;
mod map;
mod plot;
mod population;
mod read;
mod save;
mod settings;
mod sift;
mod step;
mod types;
mod watch;
mod why;

use super::Shell;
use crate::failure::{Failure, Result};
use crate::survey::phrases::unquoted;

/// In the order of `.help`.
pub const COMMANDS: &[Command] = &[
    step::STEP,
    step::UNTIL,
    at::AT,
    types::TYPES,
    types::DESCRIBE,
    life::LIFE,
    population::POPULATION,
    plot::PLOT,
    map::MAP,
    domains::DOMAINS,
    sift::SIFT,
    why::WHY,
    watch::WATCH,
    watch::DROP,
    explain::EXPLAIN,
    explain::PROFILE,
    save::SAVE,
    save::FORK,
    read::READ,
    settings::FORMAT,
    settings::TIMER,
    help::HELP,
    help::QUIT,
];

pub struct Command {
    /// Without the dot.
    pub name: &'static str,
    /// How its argument is written: in brackets if it may be left out, and empty if there is none.
    pub argument: &'static str,
    /// One line for `.help`.
    pub summary: &'static str,
    /// What `.help NAME` adds.
    pub details: &'static str,
    pub takes: Takes,
    /// Is given the rest of the line, trimmed.
    pub run: fn(&mut Shell, &str) -> Result,
}

/// What Tab offers in a command's argument.
#[derive(Clone, Copy)]
pub enum Takes {
    Query,
    Type,
    Path,
    Command,
    Word(&'static [&'static str]),
}

impl Command {
    pub fn usage(&self) -> String {
        format!(".{} {}", self.name, self.argument).trim_end().into()
    }
}

pub fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == if name == "exit" { "quit" } else { name })
}

/// The command of that name, or an error that suggests one.
fn named(name: &str) -> Result<&'static Command> {
    find(name).ok_or_else(|| {
        let help = match nearest(name, COMMANDS.iter().map(|command| command.name)) {
            Some(near) => format!("did you mean `.{near}`?"),
            None => "`.help` lists them".into(),
        };
        Failure::Refused(format!("there is no command `.{name}`\nhelp: {help}"))
    })
}

/// Runs a line that begins with a dot.
pub fn run(shell: &mut Shell, line: &str) -> Result {
    let line = line[1..].trim_end_matches(';');
    let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (command, argument) = (named(name)?, argument.trim());
    if !command.argument.starts_with('[') && argument.is_empty() != command.argument.is_empty() {
        return Err(Failure::Refused(format!("write `{}`\nhelp: `.help {name}` says more", command.usage())));
    }
    (command.run)(shell, argument).map_err(|failure| match failure {
        // The call of the shell itself was right.
        Failure::Usage(text) => Failure::Refused(text),
        other => other,
    })
}

/// The known name that a mistyped one is most like, if any is near.
fn nearest<'n>(typed: &str, known: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    let distance = |name: &str| strsim::damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase());
    known.filter(|name| typed.len() <= 2 * name.len() && distance(name) <= 2).min_by_key(|name| distance(name))
}
