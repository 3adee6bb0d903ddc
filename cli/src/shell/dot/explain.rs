//! `.explain` and `.profile`: how work is done, and what it costs.

use super::{Command, Takes};
use crate::failure::Result;
use crate::output::text::harmless_lines;
use crate::shell::Shell;

pub const EXPLAIN: Command = Command {
    name: "explain",
    argument: "QUERY",
    summary: "show a query's plan without running it",
    details: "The steps stand in the order in which they would run.",
    takes: Takes::Query,
    run: explain,
};

pub const PROFILE: Command = Command {
    name: "profile",
    argument: "",
    summary: "show the time that each rule has taken",
    details: "It covers the ticks that were run in this shell.",
    takes: Takes::Word(&[]),
    run: profile,
};

fn explain(shell: &mut Shell, query: &str) -> Result {
    let plan = shell.world.explain(query)?;
    shell.printer.text(&harmless_lines(&plan))
}

fn profile(shell: &mut Shell, _: &str) -> Result {
    shell.printer.rows(&shell.world.profile(), None)
}
