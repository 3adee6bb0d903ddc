//! Turns the names in files into the language's names and texts.

use std::path::Path;

use hashbrown::HashSet;
use whilom_query::program::FileColumn;
use whilom_query::source::Span;
use whilom_query::syntax::token::{Kind, is_capital, tokens};

/// Gives out names that differ from one another.
#[derive(Default)]
pub(super) struct Namer(HashSet<String>);

impl Namer {
    pub fn claim(&mut self, name: &str) -> String {
        let mut all = std::iter::once(name.to_string()).chain((2..).map(|count| format!("{name}{count}")));
        all.find(|name| self.0.insert(name.clone())).expect("some number is free")
    }
}

pub(super) fn is_word(text: &str) -> bool {
    let whole = Span { file: 0, start: 0, end: text.len() as u32 };
    matches!(tokens(text, whole)[..], [only, _] if only.kind == Kind::Word && only.span == whole)
}

/// `birthDate`, `Birth Date` and `BIRTH-DATE` become `birth_date`.
pub(super) fn snake(name: &str) -> String {
    let (mut words, mut last) = (String::new(), '_');
    let mut rest = name.chars().take(200).peekable();
    while let Some(character) = rest.next() {
        // `HTTPCode` is two words, and `IDs` one.
        let opens_word = !last.is_uppercase() || rest.peek().is_some_and(|&next| next.is_lowercase() && next != 's');
        let is_letter = character != '_' && is_word(&format!("a{character}"));
        if !words.is_empty() && is_letter && (last == '_' || character.is_uppercase() && opens_word) {
            words.push('_');
        }
        words.extend(character.to_lowercase().filter(|_| is_letter));
        last = if is_letter { character } else { '_' };
    }
    words
}

/// A name for a type or variant.
pub(super) fn capitalised(name: &str) -> String {
    let word = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let name: String = snake(name).split('_').map(word).collect();
    if is_capital(&name) && is_word(&name) { name } else { format!("Row{name}") }
}

/// A type's name for each file, without the words with which all of them begin.
pub(super) fn type_names(paths: &[&Path]) -> Vec<String> {
    let stem = |path: &&Path| snake(&path.file_prefix().unwrap_or_default().to_string_lossy());
    let mut stems: Vec<String> = paths.iter().map(stem).collect();
    while let [first, _, ..] = &stems[..]
        && let Some(shared) = first.find('_').map(|at| first[..=at].to_string())
        && stems.iter().all(|stem| stem.strip_prefix(&shared).is_some_and(|rest| rest.starts_with(char::is_alphabetic)))
    {
        stems.iter_mut().for_each(|stem| _ = stem.drain(..shared.len()));
    }
    stems.iter().map(|stem| capitalised(&singular(stem))).collect()
}

fn singular(noun: &str) -> String {
    const ENDINGS: [(&str, &str); 13] = [
        ("people", "person"),
        ("children", "child"),
        ("movies", "movie"),
        ("series", "series"),
        ("species", "species"),
        ("news", "news"),
        ("sses", "ss"),
        ("ches", "ch"),
        ("ies", "y"),
        ("ss", "ss"),
        ("us", "us"),
        ("is", "is"),
        ("s", ""),
    ];
    let changed = ENDINGS.iter().find_map(|(plural, one)| Some(noun.strip_suffix(plural)?.to_string() + one));
    changed.filter(|changed| changed.len() > 2).unwrap_or(noun.into())
}

/// A text as a program writes it.
pub(super) fn quoted(text: &str) -> String {
    let escapes = [("\\", "\\\\"), ("\"", "\\\""), ("\r", ""), ("\n", "\\n"), ("\t", "\\t"), ("{", "{{"), ("}", "}}")];
    format!("\"{}\"", escapes.iter().fold(text.to_string(), |text, (from, to)| text.replace(from, to)))
}

/// A file's column as a `load` names it.
pub(super) fn column(column: &FileColumn) -> String {
    let name = match column {
        FileColumn::Named(name) => name,
        FileColumn::Position(position) => return format!("#{position}"),
        FileColumn::RowNumber => return "#row".into(),
    };
    let step = |(at, step): (usize, &str)| match step.parse::<u32>() {
        Ok(position) if at > 0 && position.to_string() == step => Some(format!("[{step}]")),
        _ => is_word(step).then(|| format!("{}{step}", if at > 0 { "." } else { "" })),
    };
    name.split('.').enumerate().map(step).collect::<Option<String>>().unwrap_or_else(|| quoted(name))
}
