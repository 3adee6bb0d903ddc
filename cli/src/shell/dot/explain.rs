//! `.explain` and `.profile`: how work is done, and what it costs.

use whilom::Value;

use super::{Command, Takes};
use crate::failure::Result;
use crate::output::text::harmless_lines;
use crate::output::{Format, Rows, Sheet};
use crate::shell::Shell;

/// The column of a profile that counts a statement's runs.
const RUNS: usize = 3;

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
    details: "It covers the ticks that were run in this shell. A table leaves out the rules that have not run.",
    takes: Takes::Word(&[]),
    run: profile,
};

fn explain(shell: &mut Shell, query: &str) -> Result {
    let plan = shell.world.explain(query)?;
    shell.printer.text(&harmless_lines(&plan))
}

fn profile(shell: &mut Shell, _: &str) -> Result {
    let costs = shell.world.profile();
    if shell.printer.format != Format::Table {
        return shell.printer.rows(&costs, None);
    }
    // A table cuts a text at its end, which is where a place has its file and line.
    let mut sheet = Sheet::new(&Rows::names(&costs));
    for mut row in costs.rows().filter(|row| row[RUNS] != Value::Int(0)) {
        row[0] = Value::Text(row[0].to_string().rsplit(['/', '\\']).next().unwrap_or_default().into());
        sheet.push(row);
    }
    shell.printer.rows(&sheet, None)
}
