//! `whilom completions`.

use std::io::{self, Write};

use clap::CommandFactory;
use clap_complete::Shell;

use crate::failure::Result;
use crate::flags::Global;

/// Print the script with which a shell completes commands and flags
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args, _: &Global) -> Result {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = vec![];
    clap_complete::generate(args.shell, &mut crate::Call::command(), "whilom", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
