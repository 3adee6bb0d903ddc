//! `whilom fmt`.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use whilom_query::limits::MAX_SOURCE_BYTES;
use whilom_query::source::{Source, Sources};

use crate::failure::{Failure, Result};
use crate::flags::Global;
use crate::output::text::harmless;
use crate::{layout, sources};

const MARK: &str = "\u{feff}";

/// Lay programs out in the usual way, in place. Only spaces and line breaks change
#[derive(clap::Args)]
pub struct Args {
    /// Programs, or folders to search for them; `-` reads stdin and writes stdout
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing: list the files that would change, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args, _: &Global) -> Result {
    let files =
        args.paths.iter().flat_map(|path| if path.is_dir() { sources::under(path) } else { vec![path.clone()] });
    let mut outcome = Ok(());
    for file in files {
        // One bad file does not keep the others from being done.
        match lay_out(&file, args.check) {
            Ok(true) if args.check => {
                writeln!(io::stdout(), "{}", harmless(&file.to_string_lossy()))?;
                outcome = Err(Failure::Differs);
            }
            Ok(_) => {}
            Err(Failure::ClosedPipe) => return outcome,
            Err(failure) => {
                failure.report();
                outcome = Err(Failure::Differs);
            }
        }
    }
    outcome
}

/// Whether the file was not laid out already.
fn lay_out(path: &Path, check: bool) -> Result<bool> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "<stdin>".into() } else { path.to_string_lossy() };
    let before = if is_stdin { read(io::stdin()) } else { read_file(path) };
    let before = before.map_err(|cause| Failure::Refused(format!("cannot read {name}: {cause}")))?;
    let (_, diagnostics) = whilom_query::syntax::parse(0, &before);
    if !diagnostics.is_empty() {
        let sources = Sources(vec![Source { name: name.into(), text: before.into() }]);
        return Err(Failure::World(whilom_query::Errors { sources, diagnostics }.into()));
    }
    let after = layout::format(&before);
    if is_stdin && !check {
        io::stdout().write_all(after.as_bytes())?;
    } else if after != before && !check {
        replace(path, &after).map_err(|error| Failure::Refused(format!("cannot write {name}: {error}")))?;
    }
    Ok(after != before)
}

/// The text, with the byte-order mark of UTF-8 if it had one. Another encoding becomes UTF-8.
fn read(input: impl Read) -> std::result::Result<String, String> {
    let mut bytes = vec![];
    input.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(format!("it is longer than {MAX_SOURCE_BYTES} bytes, which is the limit for a program's file"));
    }
    let mark = if bytes.starts_with(MARK.as_bytes()) { MARK } else { "" };
    Ok(mark.to_string() + &whilom::internal::decode_text(&bytes)?)
}

fn read_file(path: &Path) -> std::result::Result<String, String> {
    if whilom::is_world(path).unwrap_or(false) {
        return Err("it is a world, and `fmt` takes a program".into());
    }
    read(fs::File::open(path).map_err(|error| error.to_string())?)
}

/// A full disk must not cost the user the program, so the new text is whole before it takes the old one's place.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize()?;
    let (draft, permissions) =
        (path.with_added_extension(format!("{}.part", std::process::id())), path.metadata()?.permissions());
    if permissions.readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let written = fs::write(&draft, text).and_then(|()| fs::set_permissions(&draft, permissions));
    written.and_then(|()| fs::rename(&draft, &path)).inspect_err(|_| _ = fs::remove_file(&draft))
}
