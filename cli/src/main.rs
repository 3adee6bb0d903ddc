//! The `whilom` command: arguments, the shell and printing. What a program means is decided in the library.

mod commands;
mod failure;
mod flags;
mod interrupt;
mod keywords;
mod layout;
mod lsp;
mod output;
mod pipe;
mod progress;
mod serve;
mod sharing;
mod shell;
mod sources;
mod survey;
mod worlds;

use std::process::ExitCode;

use clap::Parser;

/// A temporal database that can also run the world it records.
#[derive(Parser)]
#[command(name = "whilom", version, arg_required_else_help = true, after_help = EXAMPLES)]
struct Call {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    global: flags::Global,
}

const EXAMPLES: &str = r#"Examples:
  whilom run village.wh --ticks "50 years" --out village.whdb
  whilom query village.whdb "n = count { Person(_) }" --at 1830-06-01
  whilom sift village.whdb --limit 3
  whilom repl village.whdb"#;

fn main() -> ExitCode {
    keep_freed_memory();
    let call = Call::parse();
    output::terminal::choose_colours();
    interrupt::listen();
    match call.command.run(&call.global) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::from(failure.exit_code())
        }
    }
}

/// glibc hands memory back to the system in blocks as small as the largest that it has seen freed, so a tick would fault
/// in again what the last one used. Freeing one large block raises that bar, which saves a tenth of a large run.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_flags_clash() {
        super::Call::command().debug_assert();
    }
}
