//! Runs what the docs show being typed, and compares what it prints with what they show.

use crate::Verdict;
use crate::sandbox::Sandbox;

/// Commands after `$ `, each with its output.
pub fn run_commands(text: &str, sandbox: &Sandbox) -> Verdict {
    let (mut lines, mut code) = (text.lines().peekable(), None);
    while let Some(line) = lines.next() {
        let mut typed = line.strip_prefix("$ ").ok_or(format!("`{line}` follows no command"))?.to_string();
        while typed.ends_with('\\') {
            typed.extend(["\n", lines.next().unwrap_or("")]);
        }
        let (command, input) = match typed.strip_suffix("<<EOF") {
            Some(command) => {
                (command, lines.by_ref().take_while(|&line| line != "EOF").flat_map(|line| [line, "\n"]).collect())
            }
            None => (typed.as_str(), String::new()),
        };
        let shown: Vec<&str> = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ "))).collect();
        let words = shlex::split(command).ok_or(format!("cannot split `{command}`"))?;
        let printed = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["whilom", ref arguments @ ..] => {
                let outcome = sandbox.call(arguments, &input);
                let shows_failure = shown.iter().any(|line| line.starts_with("error"));
                code = outcome.code;
                if (code != Some(0)) != shows_failure && lines.peek() != Some(&"$ echo $?") {
                    return Err(format!("`{command}` exited with {code:?}\n{}", outcome.stderr));
                }
                // Warnings come before results, and an error after them.
                if code == Some(0) { outcome.stderr + &outcome.stdout } else { outcome.stdout + &outcome.stderr }
            }
            ["echo", "$?"] => code.map(|code| code.to_string()).unwrap_or_default(),
            ["cat", file] => std::fs::read_to_string(sandbox.path(file)).map_err(|error| format!("{file}: {error}"))?,
            _ => return Err(format!("`{command}` is not `whilom`, `cat` or `echo $?`: put it in an `sh` fence")),
        };
        compare(&shown, &printed).map_err(|why| format!("`{command}` {why}"))?;
    }
    Ok(())
}

/// Entries after the shell's prompt, each with its output. They are piped in as one script.
pub fn run_session(text: &str, arguments: &[&str], sandbox: &Sandbox) -> Verdict {
    let entry =
        |line| str::split_once(line, "> ").filter(|(prompt, _)| prompt.starts_with("whilom ")).map(|parts| parts.1);
    let script: String = text.lines().filter_map(entry).flat_map(|entry| [entry, "\n"]).collect();
    let outcome = sandbox.call(&[&["repl"], arguments].concat(), &script);
    if outcome.code != Some(0) {
        return Err(format!("the session failed\n{}", outcome.stderr));
    }
    // A script has empty lines between results where a session has prompts.
    let shown: Vec<&str> = text.lines().filter(|&line| entry(line).is_none() && !line.is_empty()).collect();
    compare(&shown, &outcome.stdout.replace("\n\n", "\n"))
}

fn compare(shown: &[&str], printed: &str) -> Verdict {
    let trimmed = |lines: Vec<&str>| lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n");
    let (shown, printed) = (trimmed(shown.to_vec()), trimmed(printed.lines().collect()));
    let (shown, printed): (Vec<&str>, Vec<&str>) =
        (shown.trim_end().lines().collect(), printed.trim_end().lines().collect());
    if lines_match(&shown, &printed) { Ok(()) } else { Err(format!("printed\n{}", printed.join("\n"))) }
}

fn lines_match(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([first, rest @ ..], _) if first.trim() == "..." => {
            (0..=printed.len()).any(|skip| lines_match(rest, &printed[skip..]))
        }
        ([first, rest @ ..], [line, others @ ..]) => line_matches(first, line) && lines_match(rest, others),
        _ => shown.is_empty() && printed.is_empty(),
    }
}

fn line_matches(shown: &str, printed: &str) -> bool {
    let Some((head, tail)) = shown.split_once("...") else { return shown == printed };
    let Some(rest) = printed.strip_prefix(head) else { return false };
    (0..=rest.len()).filter_map(|skip| rest.get(skip..)).any(|rest| line_matches(tail, rest))
}
