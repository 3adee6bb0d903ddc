//! What a line that was typed into the shell is, told from its tokens alone.

use super::ast::{Head, HeadKind, Rule, StatementKind, TypeKeyword};
use super::token::{DECLARING, Kind, RESERVED, Token, tokens};
use crate::limits::MAX_SOURCE_BYTES;
use crate::source::Span;

/// What has been typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// Only spaces and comments.
    Empty,
    /// The start of something: a bracket is open, an operator lacks its operand, or a statement lacks its `;`.
    Incomplete,
    /// A query. A lone atom is one, with or without `;`, though it may also read as a [fact](fact_of).
    Query,
    /// A definition, declaration or rule.
    Statement,
    /// `do ...`.
    Input,
}

/// Tells what a text is meant to be. It may still have errors.
pub fn classify(text: &str) -> Line {
    if text.len() > MAX_SOURCE_BYTES {
        return Line::Query;
    }
    let mut all = tokens(text, Span { file: 0, start: 0, end: text.len() as u32 });
    all.retain(|token| !matches!(token.kind, Kind::Comment | Kind::End));
    let (Some(first), Some(last)) = (all.first(), all.last()) else { return Line::Empty };
    let text_of = |token: &Token| &text[token.span.range()];
    let keyword = text_of(first);
    // These words may also name a variable, which an operator or `in` would follow.
    let is_value = |next: &Token| matches!(next.kind, Kind::Word | Kind::Text | Kind::Number);
    let leads = all.get(1).is_some_and(|next| is_value(next) && text_of(next) != "in");
    let has_when = all
        .windows(3)
        .any(|three| text_of(&three[1]) == "when" && three[0].kind != Kind::Dot && three[2].kind != Kind::Colon);
    let line = match keyword {
        "do" if leads => Line::Input,
        "start" | "end" | "set" => Line::Statement,
        _ if has_when || leads && DECLARING.contains(&keyword) => Line::Statement,
        _ => Line::Query,
    };
    let has_braces = all.iter().any(|token| token.kind == Kind::OpenBrace);
    let is_block =
        line == Line::Statement && (matches!(keyword, "pattern" | "enum") || keyword == "domain" && has_braces);
    let open: i32 = all.iter().map(|token| bracket(token.kind)).sum();
    let is_field = all.len() > 1 && all[all.len() - 2].kind == Kind::Dot;
    let unfinished = match last.kind {
        _ if open < 0 || all.iter().any(|token| token.kind == Kind::Invalid) => false,
        Kind::Semicolon => is_block && open > 0,
        Kind::CloseBrace if is_block => open > 0,
        _ if open > 0 || line == Line::Statement => true,
        Kind::Word => !is_field && needs_more(text_of(last)),
        Kind::Number | Kind::Text | Kind::Parameter | Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => false,
        _ => true,
    };
    if unfinished { Line::Incomplete } else { line }
}

/// The type of the fact that a text states, if it is one atom without variables and ends with `;`.
pub fn fact_of(text: &str) -> Option<String> {
    let StatementKind::Rule(Rule { heads, body: None, initially: false }) = only_statement(text)? else { return None };
    let [Head { kind: HeadKind::Bare(name, args), .. }] = &heads[..] else { return None };
    args.iter().all(|arg| !arg.value.is_wildcard() && !arg.value.uses(&|_| true)).then(|| name.text.clone())
}

/// The type that a text declares, if it is one that can have facts.
pub fn declared_by(text: &str) -> Option<String> {
    let StatementKind::Type(declaration) = only_statement(text)? else { return None };
    (declaration.keyword != TypeKeyword::Event).then_some(declaration.name.text)
}

fn only_statement(text: &str) -> Option<StatementKind> {
    let (mut file, errors) = (text.len() <= MAX_SOURCE_BYTES).then(|| super::parse(0, text))?;
    file.statements.pop().filter(|_| errors.is_empty() && file.statements.is_empty()).map(|statement| statement.kind)
}

fn bracket(kind: Kind) -> i32 {
    match kind {
        Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
        Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => -1,
        _ => 0,
    }
}

fn needs_more(word: &str) -> bool {
    RESERVED.contains(&word) && !matches!(word, "now" | "none" | "true" | "false" | "eschaton")
}
