//! Writes a starter program for some data files.
//!
//! Each file's `columns` are found and then read, by the reader that a `load` uses, into a typed `sheet`. From its
//! `times` and ids comes a `draft` of its type, or of one for each kind of row in a log. The drafts are joined by
//! references and put into `words`, as a `program`.

mod columns;
mod draft;
mod lookalikes;
mod program;
mod sheet;
mod times;
mod words;

use std::path::{Path, PathBuf};

use self::draft::Draft;
use self::sheet::Sheet;
use self::words::Namer;
use crate::error::{Error, ErrorKind, Warning};

/// A program that loads these files, and what in it is a guess. Each file comes with the path by which the program is
/// to find it.
pub fn import(files: &[(PathBuf, String)], encoding: Option<&str>) -> Result<(String, Vec<Warning>), Error> {
    let read = |(path, written): &(PathBuf, String)| {
        Sheet::read(path, written, encoding).map_err(|mut problem| {
            if problem.help.as_ref().is_some_and(|help| help.contains("`encoding")) {
                problem.help = Some("save it as UTF-8, or name its encoding, as in `--encoding windows-1251`".into());
            }
            problem.help.take_if(|help| help.contains("`--load`"));
            Error::new(ErrorKind::Data, problem.in_file(&path.display().to_string()).render(&Default::default(), None))
        })
    };
    let sheets = files.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let paths: Vec<&Path> = files.iter().map(|(path, _)| &**path).collect();
    let mut namer = Namer::default();
    let named = sheets.iter().zip(words::type_names(&paths));
    let mut drafts: Vec<Draft> = named.flat_map(|(sheet, name)| Draft::all(sheet, &name, &mut namer)).collect();
    draft::join(&mut drafts);
    let guesses = sheets.iter().flat_map(|sheet| sheet.guesses.iter().map(|guess| format!("{}: {guess}", sheet.path)));
    let crowded = drafts.iter().filter(|draft| draft.surplus > 0);
    let guesses =
        guesses.chain(crowded.map(|it| format!("{} has no room for its last {} columns", it.name, it.surplus)));
    Ok((program::write(&drafts, &mut namer), guesses.map(Warning::new).collect()))
}
