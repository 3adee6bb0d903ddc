//! The commands, one to a file. Each has an `Args`, whose comment is its help, and a `run`.

mod check;
mod diff;
pub mod fork;
mod info;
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
    Sweep => sweep,
    Pipe => pipe,
    New => new,
}
