//! Small facts about what was typed, from its tokens, and pieces of the queries that the shell and the viewer write.

use whilom::{Answer, TypeInfo, Value, World};
use whilom_query::source::Span;
use whilom_query::syntax::token::{self, Kind, Token};

/// Every token of a text, comments included.
pub fn tokens(text: &str) -> Vec<Token> {
    let mut all = token::tokens(text, Span { file: 0, start: 0, end: u32::try_from(text.len()).unwrap_or(0) });
    all.retain(|token| token.kind != Kind::End);
    all
}

/// The events that every lasting type has, after a dot.
pub const EVENTS: &[&str] = &["start", "end", "change", "expire"];

/// The columns of `.status` that follow the domain.
pub const STATUS: [&str; 11] = [
    "state",
    "since",
    "why",
    "attention",
    "visibility",
    "gameplay",
    "narrative",
    "uncertainty",
    "importance",
    "cost",
    "spent",
];

pub fn is_event(ty: &TypeInfo) -> bool {
    matches!(ty.kind, "event" | "pattern")
}

pub fn is_existent(ty: &TypeInfo) -> bool {
    matches!(ty.kind, "existent" | "domain")
}

/// Whether a query asks what happens in a tick, and not what lasts: it reads an event with no `at` after it.
pub fn asks_for_events(query: &str, world: &World) -> bool {
    let words: Vec<&str> = tokens(query).iter().map(|token| &query[token.span.range()]).collect();
    let events: Vec<String> = world.types().into_iter().filter(is_event).map(|ty| ty.name).collect();
    let names_an_event = |word: &str| EVENTS.contains(&word) || events.iter().any(|event| event == word);
    (1..words.len()).filter(|&open| words[open] == "(" && names_an_event(words[open - 1])).any(|open| {
        let mut depth = 0;
        let close = words[open..].iter().position(|&word| {
            depth += i32::from(word == "(") - i32::from(word == ")");
            depth == 0
        });
        close.is_some_and(|close| words.get(open + close + 1) != Some(&"at"))
    })
}

/// Whether a query had a solution. One without columns always has a row, which says so.
pub fn holds(answer: &Answer) -> bool {
    match answer.columns() {
        [only] if only.name() == "holds" && answer.len() == 1 => answer.value(0, 0) != Value::Bool(false),
        _ => !answer.is_empty(),
    }
}

pub fn row(answer: &Answer, row: usize) -> Vec<Value> {
    (0..answer.columns().len()).map(|column| answer.value(row, column)).collect()
}

/// An id as a query would write it.
pub fn literal(id: &Value) -> String {
    match id {
        Value::Ref { id, .. } => literal(id),
        Value::Text(text) => {
            let escapes = [("\\", "\\\\"), ("\"", "\\\""), ("\n", "\\n"), ("{", "{{"), ("}", "}}")];
            format!("\"{}\"", escapes.iter().fold(text.to_string(), |text, (from, to)| text.replace(from, to)))
        }
        _ => id.to_string(),
    }
}

/// An atom that matches every row of a type, and binds nothing.
pub fn any_row(ty: &TypeInfo) -> String {
    format!("{}()", ty.name)
}

/// An atom that binds `c0`, `c1` and so on to the first columns of a type.
pub fn atom(ty: &TypeInfo, columns: usize) -> String {
    format!("{}({})", ty.name, (0..columns).map(|at| format!("c{at}")).collect::<Vec<_>>().join(", "))
}

/// An atom with these arguments in these columns, and `_` in the rest.
pub fn atom_with(ty: &TypeInfo, arguments: &[(usize, &str)]) -> String {
    let argument = |column| arguments.iter().find(|it| it.0 == column).map_or("_", |it| it.1);
    format!("{}({})", ty.name, (0..ty.columns.len()).map(argument).collect::<Vec<_>>().join(", "))
}

/// A row as `why` takes it. `event` is empty, or one such as `.start`. An existent or affinity is known by its keys.
pub fn fact(ty: &TypeInfo, event: &str, row: &[Value]) -> String {
    let keys = match ty.kind {
        "existent" | "domain" => 1,
        "affinity" => ty.columns.len() - 1,
        _ => ty.columns.len(),
    };
    let keys = row.iter().take(keys).map(literal).collect::<Vec<_>>().join(", ");
    if ty.kind == "affinity" && event.is_empty() {
        format!("{}[{keys}]", ty.name)
    } else {
        format!("{}{event}({keys})", ty.name)
    }
}

/// The columns of a type that refer to an existent. A symmetric row shows in both orders, so its second is left out.
pub fn columns_naming(ty: &TypeInfo, existent: &str) -> Vec<usize> {
    let names_it = |&column: &usize| ty.columns[column].1.trim_end_matches('?') == existent;
    (0..ty.columns.len()).filter(names_it).filter(|&column| !(ty.symmetric && column == 1)).collect()
}

pub fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(int) => Some(int as f64),
        Value::Float(float) => Some(float),
        _ => None,
    }
}

/// The least of 1, 2, 5, 10, 20 and so on that is no less than a positive number.
pub fn round_step(least: f64) -> f64 {
    let decade = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].map(|it| it * decade).into_iter().find(|&it| it >= least).unwrap_or(10.0 * decade)
}

/// How many ticks make a year, in a world that has years.
pub fn year(world: &mut World) -> Option<f64> {
    world.parse_count("1000 years").ok().map(|ticks| ticks as f64 / 1000.0)
}

/// A path or name without the quotes that it may have been given.
pub fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}
