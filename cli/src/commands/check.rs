//! `whilom check`.

use std::path::PathBuf;

use crate::failure::{Failure, Result};
use crate::flags::{Global, Setup};
use crate::output::messages;
use crate::output::text::counted;

/// Report every error in a program that can be found without running it
#[derive(clap::Args)]
pub struct Args {
    /// The program's main file
    program: PathBuf,
    #[command(flatten)]
    setup: Setup,
}

pub fn run(args: Args, global: &Global) -> Result {
    let name = args.program.display();
    if whilom::is_world(&args.program)? {
        return Err(Failure::Refused(format!("{name} is a world, and `check` takes a program")));
    }
    let warnings = whilom::check(&args.program, &args.setup.apply(global.options()))?;
    warnings.iter().for_each(messages::warning);
    messages::status(&format!("{name}: no errors, {}", counted(warnings.len() as u64, "warning", "warnings")));
    Ok(())
}
