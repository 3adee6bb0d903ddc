//! Whether a space stands between two tokens of one line.

use whilom_query::syntax::token::{Kind, RESERVED, is_capital, may_name_function};

use super::{Item, Line, lex};
use crate::keywords;

/// What a token is to the one after it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It ends a value, so `-` after it subtracts and `(` after it calls.
    Value,
    /// A word that is a keyword in some places and a name in others. The author's spacing tells which.
    Either,
    /// It holds on to what follows: a sign, an opening bracket, a dot.
    Tight,
    Loose,
}

pub(super) fn decide(lines: &mut [Line]) {
    let mut before: Option<(Item, Role)> = None;
    for line in lines {
        for at in 0..line.items.len() {
            let item = line.items[at];
            if item.kind == Kind::Comment {
                continue;
            }
            let role = before.map_or(Role::Loose, |(_, role)| role);
            let holds_next = line.items.get(at + 1).is_some_and(|next| next.gap == 0);
            let is_sign = item.kind == Kind::Minus
                && (role == Role::Either && item.gap > 0 && holds_next || matches!(role, Role::Tight | Role::Loose));
            if let Some((last, _)) = before {
                line.items[at].spaced = is_spaced(last, role, item) || item.gap > 0 && would_join(last, item);
            }
            let is_field = before.is_some_and(|(last, _)| last.kind == Kind::Dot);
            before = Some((item, if is_sign { Role::Tight } else { role_of(item, role, is_field) }));
        }
    }
}

fn role_of(item: Item, before: Role, is_field: bool) -> Role {
    use Kind::*;
    match item.kind {
        Word if is_field || is_capital(item.text) || keywords::VALUES.contains(&item.text) => Role::Value,
        Word if RESERVED.contains(&item.text) && (before == Role::Value || !may_name_function(item.text)) => {
            Role::Loose
        }
        Word if keywords::is_keyword(item.text) => Role::Either,
        Word | Number | Text | CloseParen | CloseBracket | CloseBrace => Role::Value,
        OpenParen | OpenBracket | Dot | DotDot | DotDotEquals | Hash | Bang => Role::Tight,
        _ => Role::Loose,
    }
}

fn is_spaced(last: Item, role: Role, item: Item) -> bool {
    use Kind::*;
    match (item.kind, role) {
        (Comma | Semicolon | Colon | Question | Dot | DotDot | DotDotEquals | CloseParen | CloseBracket, _) => false,
        (_, Role::Tight) => false,
        (CloseBrace, _) => last.kind != OpenBrace,
        (OpenParen | OpenBracket, Role::Either) => item.gap > 0,
        (OpenParen | OpenBracket, Role::Value) => !matches!(last.kind, Word | Text | CloseBracket),
        _ => true,
    }
}

fn would_join(last: Item, item: Item) -> bool {
    // `1 . 5` and `. .` are the kind.
    last.kind == Kind::Dot && item.kind == Kind::Number
        || !lex(&[last.text, item.text].concat()).map(|(.., text)| text).eq([last.text, item.text])
}
