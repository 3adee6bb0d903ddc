//! The commands, one to a file. Each has an `Args`, whose comment is its help, and a `run`.

mod check;
mod completions;
mod diff;
mod export;
mod fmt;
pub mod fork;
mod import;
mod info;
mod lsp;
mod man;
mod new;
mod pipe;
mod query;
mod repl;
mod replay;
mod run;
mod serve;
pub mod sift;
mod sweep;
mod verify;
pub mod why;

use crate::failure::Result;
use crate::flags::Global;

macro_rules! commands {
    ($($name:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($name($module::Args),)*
        }

        impl Command {
            pub fn run(self, global: &Global) -> Result {
                match self {
                    $(Self::$name(args) => $module::run(args, global),)*
                }
            }
        }
    };
}

// In the order of `whilom --help`.
commands! {
    Run => run,
    Query => query,
    Sift => sift,
    Why => why,
    Repl => repl,
    Serve => serve,
    Check => check,
    Info => info,
    Verify => verify,
    Replay => replay,
    Fork => fork,
    Diff => diff,
    Import => import,
    Export => export,
    Sweep => sweep,
    Pipe => pipe,
    New => new,
    Fmt => fmt,
    Lsp => lsp,
    Completions => completions,
    Man => man,
}
