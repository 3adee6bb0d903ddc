//! Colours a line as it is typed, by the language's own tokens.

use console::Style;
use whilom_query::syntax::token::{DECLARING, Kind, OPTIONS, RESERVED, is_capital};

use crate::shell::entries::is_command;
use crate::shell::phrases::tokens;

/// The words that are keywords in their place, beyond those that the lexer lists.
pub const KEYWORDS: &[&str] = &[
    "do", "by", "first", "from", "every", "count", "sum", "min", "max", "avg", "median", "argmax", "argmin", "pick",
    "pair", "assign",
];

pub fn highlight(line: &str) -> String {
    let command = line.find('.').filter(|_| is_command(line));
    let name_ends = command.map_or(0, |dot| line[dot..].find(char::is_whitespace).map_or(line.len(), |end| dot + end));
    let (name, rest) = line.split_at(name_ends);
    let mut coloured = if name.is_empty() { String::new() } else { Style::new().bold().apply_to(name).to_string() };
    let mut done = 0;
    for token in tokens(rest) {
        let range = token.span.range();
        if let Some(style) = style_of(token.kind, &rest[range.clone()]).filter(|_| range.start >= done) {
            coloured.extend([&rest[done..range.start], &style.apply_to(&rest[range.clone()]).to_string()]);
            done = range.end;
        }
    }
    coloured + &rest[done..]
}

fn style_of(kind: Kind, text: &str) -> Option<Style> {
    let is_keyword = [RESERVED, DECLARING, OPTIONS, KEYWORDS].iter().any(|words| words.contains(&text));
    Some(match kind {
        Kind::Comment => Style::new().dim(),
        Kind::Number | Kind::Text => Style::new().yellow(),
        Kind::Invalid if text.starts_with('"') => Style::new().yellow(),
        Kind::Word if is_capital(text) => Style::new().cyan(),
        Kind::Word if is_keyword => Style::new().magenta(),
        _ => return None,
    })
}
