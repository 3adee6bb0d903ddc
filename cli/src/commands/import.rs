//! `whilom import`.

use std::fs;
use std::io::{self, Write};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use crate::failure::{Failure, Result};
use crate::flags::Global;
use crate::output::messages;
use crate::progress::waiting;
use crate::worlds;

/// Write a starter program that loads some data files, with the types and times that they seem to have
#[derive(clap::Args)]
pub struct Args {
    /// Tables, JSON Lines or Parquet
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The program's file [default: stdout]
    #[arg(long, value_name = "PROGRAM")]
    out: Option<PathBuf>,
    /// Let --out replace a file
    #[arg(long)]
    force: bool,
    /// The files' encoding, such as shift_jis [default: UTF-8, UTF-16 or Windows-1252]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

pub fn run(args: Args, _: &Global) -> Result {
    let folder = args.out.as_deref().and_then(Path::parent).filter(|folder| *folder != Path::new(""));
    let written = |file: &PathBuf| {
        let path = folder.and_then(|folder| from_folder(folder, file)).unwrap_or(file.clone());
        (file.clone(), path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
    };
    if let Some(out) = &args.out {
        if args
            .files
            .iter()
            .any(|file| file.canonicalize().is_ok_and(|file| out.canonicalize().is_ok_and(|out| out == file)))
        {
            return Err(Failure::Usage(format!("--out {} is one of the data files", out.display())));
        }
        worlds::refuse_existing(out, args.force)?;
        folder.map_or(Ok(()), fs::create_dir_all).map_err(|error| unwritable(out, &error))?;
    }
    let files: Vec<_> = args.files.iter().map(written).collect();
    let (program, guesses) = waiting("reading", || whilom::internal::import(&files, args.encoding.as_deref()))?;
    guesses.iter().for_each(messages::warning);
    let Some(out) = &args.out else { return Ok(io::stdout().write_all(program.as_bytes())?) };
    fs::write(out, program).map_err(|error| unwritable(out, &error))?;
    messages::status(&format!("wrote {0}; `whilom repl {0}` opens it", out.display()));
    Ok(())
}

fn unwritable(out: &Path, error: &io::Error) -> Failure {
    Failure::Refused(format!("cannot write {}: {error}", out.display()))
}

/// The way from a folder to a file that was named by a relative path.
fn from_folder(folder: &Path, file: &Path) -> Option<PathBuf> {
    let parent = Path::new(".").join(file.parent().filter(|_| file.is_relative())?);
    let (from, to) = (folder.canonicalize().ok()?, parent.canonicalize().ok()?.join(file.file_name()?));
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    Some(if shared == 0 { to.clone() } else { up.chain(to.components().skip(shared)).collect() })
}
