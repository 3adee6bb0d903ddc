//! Runs the cases and the examples in the docs, as one test for each file. `tests/README.md` has their formats.

mod case;
mod fences;
mod modes;
#[path = "../sandbox.rs"]
mod sandbox;
mod transcript;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// Why a case or an example failed.
type Verdict = Result<(), String>;

fn main() -> ExitCode {
    let cases = files(&repository().join("tests/cases"), "wh");
    assert!(!cases.is_empty(), "there is no case to run");
    let pages = files(&repository().join("docs"), "md").into_iter().chain([repository().join("README.md")]);
    let cases = cases.into_iter().map(|path| trial("cases", path, modes::run_in_every_mode));
    let pages = pages.map(|path| trial("docs", path, fences::run_page));
    libtest_mimic::run(&Arguments::from_args(), cases.chain(pages).collect()).exit_code()
}

/// The root of the repository.
fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn trial(group: &str, path: PathBuf, run: fn(&Path) -> Verdict) -> Trial {
    Trial::test(format!("{group}/{}", path.file_stem().unwrap().display()), move || Ok(run(&path)?))
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = all.filter(|path| path.extension().is_some_and(|its| its == extension)).collect();
    paths.sort();
    paths
}
