//! `.format` and `.timer`.

use clap::ValueEnum;

use super::{Command, Takes};
use crate::failure::{Failure, Result};
use crate::output::Format;
use crate::shell::Shell;

pub const FORMAT: Command = Command {
    name: "format",
    argument: "[table|csv|json]",
    summary: "choose how rows are printed",
    details: "Alone, it prints the format in use. In csv and json, charts give their rows.",
    takes: Takes::Word(&["table", "csv", "json"]),
    run: format,
};

pub const TIMER: Command = Command {
    name: "timer",
    argument: "[on|off]",
    summary: "show how long each entry takes",
    details: "Alone, it switches between the two. Times go to stderr.",
    takes: Takes::Word(&["on", "off"]),
    run: timer,
};

fn format(shell: &mut Shell, name: &str) -> Result {
    if name.is_empty() {
        return shell.printer.text(&format!("{:?}\n", shell.printer.format).to_lowercase());
    }
    let unknown = |_| Failure::Refused(format!("there is no format `{name}`\nhelp: write table, csv or json"));
    shell.printer.format = Format::from_str(name, true).map_err(unknown)?;
    Ok(())
}

fn timer(shell: &mut Shell, setting: &str) -> Result {
    shell.timer = match setting {
        "" => !shell.timer,
        "on" => true,
        "off" => false,
        _ => return Err(Failure::Refused("write `.timer on` or `.timer off`".into())),
    };
    Ok(())
}
