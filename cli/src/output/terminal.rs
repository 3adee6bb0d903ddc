//! What stdout and stderr are connected to.

use console::Term;

/// Colour goes only to a terminal, and nowhere if `NO_COLOR` is set.
pub fn choose_colours() {
    if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        console::set_colors_enabled(false);
        console::set_colors_enabled_stderr(false);
    }
}

/// Whether someone sees stderr as it is written.
pub fn is_watched() -> bool {
    Term::stderr().is_term()
}

/// The columns of the terminal that stdout is, if it is one.
pub fn width() -> Option<usize> {
    Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Its lines.
pub fn height() -> Option<usize> {
    Term::stdout().size_checked().map(|(lines, _)| lines.into())
}
