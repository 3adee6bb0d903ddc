//! Runs Whilom beside its peers, checks that both did the same work, and prints the ratios as a Markdown table.
//!
//! It fails when a program does or when answers differ. A missed target is only reported.

mod data;
mod job;
mod report;
mod rows;
mod setup;
mod shell;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use crate::report::Table;
use crate::rows::{ROWS, Row};
use crate::setup::Setup;

#[derive(Default)]
struct Arguments {
    rows: Vec<&'static Row>,
    quick: bool,
    otc: Option<PathBuf>,
}

fn usage() -> String {
    let names: Vec<_> = ROWS.iter().map(|row| row.name).collect();
    format!("usage: bench/run [ROW..] [--quick] [--otc FILE]\nrows: {}", names.join(" "))
}

fn parse(mut words: impl Iterator<Item = String>) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    while let Some(word) = words.next() {
        match (word.as_str(), ROWS.iter().find(|row| row.name == word)) {
            (_, Some(row)) => arguments.rows.push(row),
            ("--quick", _) => arguments.quick = true,
            ("--otc", _) => {
                let file = words.next().context("--otc needs a file")?;
                arguments.otc = Some(std::fs::canonicalize(&file).with_context(|| format!("cannot read {file}"))?);
            }
            _ => bail!("there is no row or flag `{word}`"),
        }
    }
    if arguments.rows.is_empty() {
        arguments.rows = ROWS.iter().filter(|row| row.name != "otc" || arguments.otc.is_some()).collect();
    }
    Ok(arguments)
}

/// Whether every row ran. One that fails does not stop the others.
fn run(arguments: Arguments) -> Result<bool> {
    let (setup, mut table, mut all_ran) = (Setup::new(arguments.quick, arguments.otc)?, Table::default(), true);
    for row in arguments.rows {
        eprintln!("# {}", row.name);
        match (row.run)(&setup) {
            Ok(lines) => table.add(row.name, lines),
            Err(error) => {
                eprintln!("error in {}: {error:#}", row.name);
                all_ran = false;
            }
        }
    }
    print!("{}", table.markdown(!setup.quick));
    Ok(all_ran)
}

fn main() -> ExitCode {
    if std::env::args().any(|word| word == "--help" || word == "-h") {
        println!("{}", usage());
        return ExitCode::SUCCESS;
    }
    match parse(std::env::args().skip(1)).map(run) {
        Ok(Ok(true)) => return ExitCode::SUCCESS,
        Ok(Ok(false)) => {}
        Ok(Err(error)) => eprintln!("error: {error:#}"),
        Err(error) => {
            eprintln!("error: {error:#}\n{}", usage());
            return ExitCode::from(2);
        }
    }
    ExitCode::FAILURE
}
