//! The errors and warnings of the programs that are open.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use whilom_query::diagnostic::{Diagnostic, Severity};
use whilom_query::source::{Source, Sources};

use super::place::Lines;
use super::workspace::Workspace;

/// By URI, with an entry for each open file.
pub fn of(workspace: &Workspace) -> BTreeMap<String, Vec<Value>> {
    let mut found: BTreeMap<_, Vec<Value>> = workspace.open_uris().map(|uri| (uri.to_string(), vec![])).collect();
    let mut checked = BTreeSet::new();
    let mains = workspace.open_uris().filter_map(|uri| workspace.program_of(uri)?.sources.into_iter().next());
    for main in mains.filter(|main| checked.insert(main.name.clone())) {
        let (sources, diagnostics) = check(workspace, main);
        for diagnostic in diagnostics {
            // A mistake inside the standard library is shown at the statement that uses it.
            let mut spans = std::iter::once(diagnostic.span).chain(diagnostic.statement);
            if let Some((uri, span)) = spans.find_map(|span| Some((workspace.uri_of(&sources.of(span).name)?, span))) {
                let shown = show(&diagnostic, Lines::new(&sources.of(span).text).range(span.range()));
                let all = found.entry(uri).or_default();
                all.extend((!all.contains(&shown)).then_some(shown));
            }
        }
    }
    found
}

fn check(workspace: &Workspace, main: Source) -> (Sources, Vec<Diagnostic>) {
    let read = |name: &str| workspace.read(name).map(|text| text.to_string());
    match whilom_query::compile(&[main], &[], &read, Default::default()) {
        Ok(program) => (program.sources, program.warnings),
        Err(errors) => (errors.sources, errors.diagnostics),
    }
}

fn show(diagnostic: &Diagnostic, range: Value) -> Value {
    let notes = diagnostic.notes.iter().map(|note| format!("\nnote: {note}"));
    let more: String = notes.chain(diagnostic.help.iter().map(|help| format!("\nhelp: {help}"))).collect();
    json!({
        "range": range,
        "severity": if diagnostic.severity == Severity::Error { 1 } else { 2 },
        "source": "whilom",
        "message": diagnostic.message.clone() + &more,
    })
}
