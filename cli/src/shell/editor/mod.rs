//! The line editor: history, multi-line input, completion and highlighting.

mod complete;
mod highlight;

use std::borrow::Cow;
use std::path::PathBuf;

use complete::Names;
use rustyline::completion::{Completer, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{ColorMode, CompletionType, Config, Context, Helper, Result};
use whilom::World;

use super::entries;

const HISTORY_ENTRIES: usize = 2000;

pub struct Editor {
    lines: rustyline::Editor<Assistant, FileHistory>,
    history: Option<PathBuf>,
}

impl Editor {
    pub fn new() -> Result<Self> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .completion_show_all_if_ambiguous(true)
            .color_mode(if console::colors_enabled() { ColorMode::Enabled } else { ColorMode::Disabled })
            .max_history_size(HISTORY_ENTRIES)?
            .build();
        let mut lines = rustyline::Editor::with_config(config)?;
        let history = history_file();
        if let Some(file) = &history {
            // There is none on a first visit, and the shell works without.
            let _ = lines.load_history(file);
        }
        Ok(Self { lines, history })
    }

    /// Takes the names to complete from a world as it now is.
    pub fn learn(&mut self, world: &World) {
        self.lines.set_helper(Some(Assistant { names: Names::of(world) }));
    }

    /// Reads a whole entry, and remembers it.
    pub fn read(&mut self, prompt: &(String, String)) -> Result<String> {
        let text = self.lines.readline(prompt)?;
        if self.lines.add_history_entry(text.trim_end())?
            && let Some(file) = &self.history
        {
            // A home that cannot be written to costs only the history.
            let _ = self.lines.append_history(file);
        }
        Ok(text)
    }

    /// Reads the answer to a question.
    pub fn ask(&mut self, question: &str) -> Result<String> {
        self.lines.set_helper(None);
        self.lines.readline(question)
    }
}

/// `$WHILOM_HISTORY`, where empty means none, or a file in the user's home.
fn history_file() -> Option<PathBuf> {
    match std::env::var_os("WHILOM_HISTORY") {
        Some(file) => (!file.is_empty()).then(|| file.into()),
        None => std::env::home_dir().map(|home| home.join(".whilom_history")),
    }
}

struct Assistant {
    names: Names,
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> Result<(usize, Vec<Pair>)> {
        self.names.complete(&line[..cursor])
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        highlight::highlight(line).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Validator for Assistant {
    /// An empty line ends an entry, finished or not, so that nobody is trapped in one.
    fn validate(&self, context: &mut ValidationContext) -> Result<ValidationResult> {
        let text = context.input();
        let goes_on = entries::is_unfinished(text) && !text.trim_end_matches(' ').ends_with('\n');
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}
