//! Writes a line, and breaks it if it is too long. The next pass corrects the indents of the pieces.

use whilom_query::syntax::token::Kind;

use super::{Item, TAB};
use crate::output::text::width;

const WIDTH: usize = 120;
/// A break that leaves less than this on the line is taken only if there is no other.
const LEAST: usize = 30;

pub(super) fn write(mut items: &[Item], out: &mut String) {
    let own = items[0].column;
    let (mut indent, mut margin) = (own, own);
    while !items.is_empty() {
        let piece;
        (piece, items) = items.split_at(first_break(items, WIDTH.saturating_sub(margin)).unwrap_or(items.len()));
        for (at, item) in piece.iter().enumerate() {
            out.extend(std::iter::repeat_n(' ', if at == 0 { indent } else { item.gap }));
            out.push_str(item.text);
        }
        out.push('\n');
        let ends_statement = piece.last().is_some_and(|last| last.kind == Kind::Semicolon);
        (indent, margin) = if ends_statement { (own, own) } else { (own.max(TAB), own + TAB) };
    }
}

/// Where the next line starts, if the code does not fit. A comment may run on.
fn first_break(items: &[Item], room: usize) -> Option<usize> {
    let end = |item: &Item| item.column + width(item.text) - items[0].column;
    let over = items.iter().position(|item| item.kind != Kind::Comment && end(item) > room)?;
    let (mut depth, mut best) = (0, None);
    for (at, pair) in (1..).zip(items.windows(2)) {
        depth += match pair[0].kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => -1,
            _ => 0,
        };
        if at > over && best.is_some() {
            break;
        }
        if let Some(cost) = cost(&pair[0], &pair[1]) {
            let this = (end(&pair[0]) < LEAST, depth, cost, std::cmp::Reverse(at));
            best = Some(best.map_or(this, |best| this.min(best)));
        }
    }
    best.map(|(.., at)| at.0)
}

/// How bad a break between two tokens is, if one may go there.
fn cost(before: &Item, after: &Item) -> Option<u8> {
    match (before.kind, after.text) {
        _ if after.gap == 0 || matches!(after.kind, Kind::Comment | Kind::CloseBrace) => None,
        (Kind::Semicolon, _) => Some(0),
        (_, "when") => Some(1),
        (Kind::Comma, _) => Some(2),
        (_, "or" | "and" | "else" | "tell" | "||" | "&&") => Some(3),
        (_, "+" | "??" | "then" | "from" | "during" | "remember" | "of") => Some(4),
        _ => None,
    }
}
