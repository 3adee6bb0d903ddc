//! Every case and its queries are accepted, or refused in the words that the case expects.

use std::path::Path;

use crate::{compile_as, sound};

/// Each case's path and text, in order.
pub fn all() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "wh"));
    let mut cases: Vec<_> =
        paths.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect();
    cases.sort();
    cases
}

pub fn marked<'t>(text: &'t str, mark: &'t str) -> impl Iterator<Item = &'t str> {
    text.lines().filter_map(move |line| line.strip_prefix(mark))
}

/// The errors of a case's program, or of its first query that has any.
fn refusal(path: &str, text: &str) -> Option<String> {
    let sets = marked(text, "//! set ").filter_map(|set| set.split_once('='));
    let sets: Vec<_> = sets.map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let errors = match compile_as(path, text, &sets) {
        Ok(program) => marked(text, "//? ")
            .find_map(|query| program.query(query).inspect(|query| sound::query(&program, query)).err())?,
        Err(errors) => errors,
    };
    Some(errors.to_string().replace(path, ""))
}

#[test]
fn cases_are_refused_only_in_the_expected_words() {
    let mut wrong = vec![];
    for (path, text) in all() {
        let Some(message) = refusal(&path, &text) else { continue };
        let words = marked(&text, "//! error").next();
        if !words.is_some_and(|words| words.split_whitespace().all(|word| message.contains(word))) {
            wrong.push(format!("{path}\n{message}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn the_examples_of_the_reference_are_accepted() {
    let fences = include_str!("../../../docs/language.md").split("```whilom\n").skip(1);
    let examples: Vec<&str> = fences.filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() > 10);
    for example in examples {
        assert_eq!(refusal("example.wh", example), None);
    }
}
