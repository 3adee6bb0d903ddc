//! The conversation with a person at a terminal. No error and no Ctrl-C ends it.

use console::style;
use rustyline::error::ReadlineError;

use super::Shell;
use super::editor::Editor;
use crate::failure::{Failure, Result};
use crate::output::messages;
use crate::output::text::counted;
use crate::{interrupt, worlds};

pub fn converse(shell: &mut Shell) -> Result {
    interrupt::never_exit();
    shell.printer.paging = true;
    let mut editor = Editor::new().map_err(cannot_read)?;
    greet(shell);
    loop {
        editor.learn(&shell.world);
        match editor.read(&prompt(shell)) {
            Ok(text) => obey(shell, &text),
            Err(ReadlineError::Interrupted) => {}
            Err(ReadlineError::Eof) => shell.leaving = true,
            Err(error) => return Err(cannot_read(error)),
        }
        if std::mem::take(&mut shell.leaving) && may_leave(shell, &mut editor) {
            return Ok(());
        }
    }
}

fn cannot_read(error: ReadlineError) -> Failure {
    Failure::Refused(format!("cannot read from the terminal: {error}"))
}

fn greet(shell: &Shell) {
    let kept = if shell.world.is_saved() { "Each step is saved." } else { "Nothing is kept until it is saved." };
    let moment = worlds::moment(&shell.world, shell.world.now());
    messages::status(&format!("Whilom {}, at {moment}. {kept}\nType .help to begin.", env!("CARGO_PKG_VERSION")));
}

/// The tick that queries see, plain and in colour: `whilom 365 1901-01-01> `.
fn prompt(shell: &Shell) -> (String, String) {
    let date = shell.world.date(shell.tick()).map(|date| format!(" {date}")).unwrap_or_default();
    let plain = format!("whilom {}{date}{}> ", shell.tick(), if shell.at.is_some() { " (past)" } else { "" });
    let coloured = if shell.at.is_some() { style(&plain).yellow() } else { style(&plain).green() }.to_string();
    (plain, coloured)
}

fn obey(shell: &mut Shell, text: &str) {
    interrupt::reset();
    shell.printer.start_afresh();
    if let Err(failure) = shell.execute(text) {
        failure.report();
    }
    interrupt::reset();
}

fn may_leave(shell: &Shell, editor: &mut Editor) -> bool {
    if shell.world.is_saved() || shell.world.now() == 0 {
        return true;
    }
    let ticks = counted(shell.world.now().unsigned_abs(), "tick is", "ticks are");
    match editor.ask(&format!("{ticks} not saved. Leave anyway? [y/N] ")) {
        Ok(answer) => matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
        Err(ReadlineError::Interrupted) => false,
        // A second Ctrl-D, or a terminal that has gone.
        Err(_) => true,
    }
}
