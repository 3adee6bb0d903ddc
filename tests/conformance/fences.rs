//! Runs the fenced examples of a Markdown page, in order and in one folder.

use std::path::Path;

use crate::sandbox::Sandbox;
use crate::{Verdict, modes, repository, transcript};

struct Fence<'p> {
    line: usize,
    /// The words after the opening marks.
    info: Vec<&'p str>,
    text: String,
}

/// Reports every fence that fails, and not just the first.
pub fn run_page(path: &Path) -> Verdict {
    let sandbox = Sandbox::new();
    copy(&repository().join("examples"), "examples", &sandbox);
    let page = std::fs::read_to_string(path).unwrap();
    let failure =
        |fence: &Fence| run(fence, &sandbox).err().map(|why| format!("{}:{}: {why}", path.display(), fence.line));
    let failures: Vec<String> = fences(&page).iter().filter_map(failure).collect();
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n\n")) }
}

fn copy(folder: &Path, to: &str, sandbox: &Sandbox) {
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let to = format!("{to}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            copy(&entry.path(), &to, sandbox);
        } else {
            sandbox.write(&to, std::fs::read(entry.path()).unwrap());
        }
    }
}

fn fences(page: &str) -> Vec<Fence<'_>> {
    let (mut fences, mut lines) = (Vec::new(), page.lines().enumerate());
    while let Some((at, line)) = lines.next() {
        if let Some((indent, info)) = line.split_once("```").filter(|(indent, _)| indent.trim().is_empty()) {
            let inside = lines.by_ref().map(|(_, line)| line).take_while(|line| line.trim() != "```");
            let text = inside.flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect();
            fences.push(Fence { line: at + 1, info: info.split_whitespace().collect(), text });
        }
    }
    fences
}

fn run(fence: &Fence, sandbox: &Sandbox) -> Verdict {
    let file = fence.info.iter().find_map(|word| word.strip_prefix("file="));
    if let Some(file) = file {
        sandbox.write(file, &fence.text);
    }
    match fence.info[..] {
        _ if file.is_some() && fence.info.contains(&"fragment") => Ok(()),
        ["whilom", ..] => run_program(&fence.text, file.unwrap_or("example.wh"), sandbox),
        ["console", ..] => transcript::run_commands(&fence.text, sandbox),
        ["whilom-shell", ref arguments @ ..] => transcript::run_session(&fence.text, arguments, sandbox),
        _ => Ok(()),
    }
}

fn run_program(text: &str, name: &str, sandbox: &Sandbox) -> Verdict {
    sandbox.write(name, text);
    if text.lines().any(|line| line.starts_with("//?") || line.starts_with("//!")) {
        return modes::run_in_every_mode(&sandbox.path(name));
    }
    let outcome = sandbox.call(&["check", name], "");
    if outcome.code == Some(0) { Ok(()) } else { Err(outcome.stderr) }
}
