//! Cuts what was typed into entries, and tells when more is to come.

use whilom_query::syntax::token::Kind;
use whilom_query::syntax::{Line, classify, declared_by, fact_of};

use super::phrases::tokens;

/// The statements that only read the world.
const READING: &[&str] = &["view", "pattern", "def", "fn"];

#[derive(Debug, PartialEq)]
pub enum Entry<'t> {
    /// A dot command, with its dot.
    Command(&'t str),
    Query(&'t str),
    Input(&'t str),
    /// Statements that follow one another go together, as they may refer to one another.
    Statements {
        text: String,
        change_the_world: bool,
    },
}

pub fn is_command(line: &str) -> bool {
    line.trim_start().strip_prefix('.').is_some_and(|name| !name.starts_with('.'))
}

/// Whether a text stops in the middle of something.
pub fn is_unfinished(text: &str) -> bool {
    pieces(text).last().is_some_and(|last| !is_command(last) && classify(last) == Line::Incomplete)
}

/// The entries of a text. An unfinished one is given as it is, so that the user hears what it lacks.
///
/// `declared` has the types that were declared since the last dot command. They have no rows to ask for yet, so an
/// atom of one is a fact where it can be.
pub fn split<'t>(text: &'t str, declared: &mut Vec<String>) -> Vec<Entry<'t>> {
    let mut entries = Vec::new();
    for piece in pieces(text) {
        let (line, ending) = match classify(piece) {
            Line::Incomplete => (classify(&format!("{piece}\n;")), "\n;"),
            line => (line, ""),
        };
        declared.extend(declared_by(piece));
        match line {
            _ if is_command(piece) => {
                declared.clear();
                entries.push(Entry::Command(piece));
            }
            Line::Query if fact_of(piece).is_some_and(|ty| declared.contains(&ty)) => {
                push_statement(&mut entries, piece.into());
            }
            Line::Empty => {}
            Line::Input => entries.push(Entry::Input(piece)),
            Line::Query => entries.push(Entry::Query(piece)),
            Line::Incomplete if !READING.contains(&first_word(piece)) => entries.push(Entry::Query(piece)),
            Line::Incomplete | Line::Statement => push_statement(&mut entries, format!("{piece}{ending}")),
        }
    }
    entries
}

fn push_statement(entries: &mut Vec<Entry>, statement: String) {
    let changes = !READING.contains(&first_word(&statement));
    match entries.last_mut() {
        Some(Entry::Statements { text, change_the_world }) => {
            text.extend(["\n", &statement]);
            *change_the_world |= changes;
        }
        _ => entries.push(Entry::Statements { text: statement, change_the_world: changes }),
    }
}

fn first_word(text: &str) -> &str {
    tokens(text).iter().find(|token| token.kind != Kind::Comment).map_or("", |token| &text[token.span.range()])
}

/// A dot command is one line. Anything else ends at a `;`, at the `}` of a block, or before a dot command.
fn pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        if is_command(line) {
            push_phrases(&text[start..at], &mut pieces);
            pieces.push(line.trim());
            start = at + line.len();
        }
        at += line.len();
    }
    push_phrases(&text[start..], &mut pieces);
    pieces
}

fn push_phrases<'t>(text: &'t str, pieces: &mut Vec<&'t str>) {
    let (mut start, mut braces) = (None, 0);
    for token in tokens(text).iter().filter(|token| token.kind != Kind::Comment) {
        let first = start.get_or_insert(token.span.range()).clone();
        braces += i32::from(token.kind == Kind::OpenBrace) - i32::from(token.kind == Kind::CloseBrace);
        let closes_a_block = token.kind == Kind::CloseBrace && matches!(&text[first.clone()], "pattern" | "enum");
        if braces <= 0 && (token.kind == Kind::Semicolon || closes_a_block) {
            pieces.extend(Some(&text[first.start..token.span.range().end]).filter(|&piece| piece != ";"));
            (start, braces) = (None, 0);
        }
    }
    pieces.extend(start.map(|first| text[first.start..].trim_end()));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_text_is_cut_into_its_entries() {
        let text = "view A(x) when B(x);\npattern P(x) { E(x); then F(x); }; A(x); do E(1);\n.step 2\ns = \";\" // ;";
        let statements = "view A(x) when B(x);\npattern P(x) { E(x); then F(x); }".into();
        let expected = [
            Entry::Statements { text: statements, change_the_world: false },
            Entry::Query("A(x);"),
            Entry::Input("do E(1);"),
            Entry::Command(".step 2"),
            Entry::Query("s = \";\" // ;"),
        ];
        assert_eq!(split(text, &mut vec![]), expected);
    }

    #[test]
    fn an_atom_is_a_fact_only_of_a_type_that_was_just_declared() {
        let expected = [
            Entry::Statements { text: "table T(n: int);\nT(1);".into(), change_the_world: true },
            Entry::Query("T(n);"),
            Entry::Query("Old(1);"),
            Entry::Command(".step"),
            Entry::Query("T(1);"),
        ];
        assert_eq!(split("table T(n: int); T(1); T(n); Old(1);\n.step\nT(1);", &mut vec![]), expected);
    }

    #[test]
    fn only_the_last_entry_can_be_unfinished() {
        assert!(is_unfinished("A(x); n = count {"));
        assert!(is_unfinished("pattern P(x) { E(x);"));
        assert!(!is_unfinished("view A(x) when B(x); A(x)"));
        assert!(!is_unfinished("view A(x) when B(x)\n.step"));
    }
}
