//! `whilom lsp`.

use crate::failure::{Failure, Result};
use crate::flags::Global;

/// Serve an editor, by the Language Server Protocol on stdin and stdout
#[derive(clap::Args)]
pub struct Args {
    /// Changes nothing. Some editors pass it
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args, _: &Global) -> Result {
    crate::lsp::serve().map_err(|error| Failure::Refused(format!("the language server stopped: {error}")))
}
