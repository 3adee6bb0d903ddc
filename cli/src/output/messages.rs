//! Errors, warnings and notes, on stderr.

use std::io::Write;

use console::style;
use whilom::Warning;

use super::terminal;
use super::text::{harmless_lines, is_obeyed};

fn emit(text: &str) {
    // There is nowhere left to report that stderr is closed.
    let _ = writeln!(std::io::stderr().lock(), "{}", text.trim_end());
}

pub fn plain(text: &str) {
    emit(&harmless_lines(text));
}

pub fn error(text: &str) {
    emit(&format!("{}: {}", style("error").for_stderr().red().bright().bold(), harmless_lines(text)));
}

pub fn note(text: &str) {
    emit(&format!("{}: {}", style("note").for_stderr().bold(), harmless_lines(text)));
}

pub fn warning(warning: &Warning) {
    rendered(|colour| warning.render(colour));
}

/// Says how things went, to a person. Scripts get silence for success.
pub fn status(text: &str) {
    if terminal::is_watched() {
        emit(&style(harmless_lines(text).trim_end()).for_stderr().dim().to_string());
    }
}

/// Shows one of the library's reports. It loses its colour if it quotes something that a terminal would obey.
pub fn rendered(render: impl Fn(bool) -> String) {
    let uncoloured = render(false);
    let is_harmless = !uncoloured.contains(|character| character != '\n' && is_obeyed(character));
    if is_harmless && console::colors_enabled_stderr() { emit(&render(true)) } else { plain(&uncoloured) }
}
