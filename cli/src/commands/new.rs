//! `whilom new`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;

use crate::failure::{Failure, Result};
use crate::flags::Global;
use crate::output::messages;

/// Write a starter program, or one of the example worlds, into a folder
#[derive(clap::Args)]
pub struct Args {
    /// The folder, which is made if it is missing. No file in it is replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The example to write. Its main file is NAME.wh
    #[arg(long, value_name = "NAME", default_value = "starter", value_parser = names())]
    example: String,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(whilom_examples::ALL.iter().map(|example| example.name))
}

pub fn run(args: Args, _: &Global) -> Result {
    let example = whilom_examples::find(&args.example).expect("the parser takes only the names of examples");
    let files: Vec<_> = example.files.iter().map(|file| (args.folder.join(file.path), file.contents)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Failure::Refused(format!(
            "{} exists already, so nothing was written\nhelp: name another folder",
            path.display()
        )));
    }
    for (path, contents) in &files {
        create(path, contents)
            .map_err(|error| Failure::Refused(format!("cannot write {}: {error}", path.display())))?;
    }
    let main = args.folder.join(format!("{}.wh", example.name));
    messages::status(&format!("wrote {}; its first lines say how to run it", main.display()));
    Ok(())
}

fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?.write_all(contents)
}
