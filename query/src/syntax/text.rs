//! Text literals: escapes, and the expressions between braces.

use super::ast::{Expr, ExprKind, Name};
use super::parser::{Parsed, Parser, mistake};
use super::token::{Kind, tokens};
use crate::source::Span;

const BRACE_HELP: &str = "insert a value with `{x}`, and write a brace itself as `{{` or `}}`";

impl Parser<'_> {
    /// A text into which nothing is inserted, such as a file's name.
    pub(super) fn plain_text(&mut self, what: &str) -> Parsed<Name> {
        let span = self.span();
        if !self.is(Kind::Text) {
            return self.expected(what);
        }
        match self.template()? {
            ExprKind::Text(text) => Ok(Name { text, span }),
            _ => mistake(span, "no value can be inserted into this text", "write a brace as `{{` or `}}`"),
        }
    }

    pub(super) fn template(&mut self) -> Parsed<ExprKind> {
        let span = self.bump().span;
        let (mut pieces, mut literal) = (vec![], String::new());
        let mut rest = &self.source[span.start as usize + 1..span.end as usize - 1];
        while let Some(first) = rest.chars().next() {
            let start = span.end - 1 - rest.len() as u32;
            let second = rest[first.len_utf8()..].chars().next();
            let here = |bytes: usize| Span { start, end: start + bytes as u32, ..span };
            let (character, bytes) = match (first, second) {
                ('\\', Some('n')) => ('\n', 2),
                ('\\', Some('t')) => ('\t', 2),
                ('\\', Some(same @ ('"' | '\\'))) | ('{', Some(same @ '{')) | ('}', Some(same @ '}')) => (same, 2),
                ('\\', _) => {
                    let escape = here(1 + second.map_or(0, char::len_utf8));
                    let message = format!("`{}` is not an escape", &self.source[escape.range()]);
                    return mistake(escape, message, r#"the escapes are `\n`, `\t`, `\"` and `\\`"#);
                }
                ('}', _) => return mistake(here(1), "this `}` closes nothing", BRACE_HELP),
                ('{', _) => {
                    let Some(close) = rest.find('}') else {
                        return mistake(here(1), "this `{` is not closed", BRACE_HELP);
                    };
                    pieces.extend(take_literal(&mut literal, span));
                    pieces.push(self.inserted(Span { start: start + 1, ..here(close) })?);
                    rest = &rest[close + 1..];
                    continue;
                }
                _ => (first, first.len_utf8()),
            };
            literal.push(character);
            rest = &rest[bytes..];
        }
        if pieces.is_empty() {
            return Ok(ExprKind::Text(literal));
        }
        pieces.extend(take_literal(&mut literal, span));
        Ok(ExprKind::Template(pieces))
    }

    /// Parses a stretch inside a text with tokens of its own.
    fn inserted(&mut self, stretch: Span) -> Parsed<Expr> {
        let outer = (std::mem::replace(&mut self.tokens, tokens(self.source, stretch)), std::mem::take(&mut self.at));
        let parsed =
            self.expression().and_then(|expr| if self.is(Kind::End) { Ok(expr) } else { self.expected("`}`") });
        (self.tokens, self.at) = outer;
        parsed.map_err(|error| Box::new(error.help(BRACE_HELP)))
    }
}

fn take_literal(literal: &mut String, span: Span) -> Option<Expr> {
    (!literal.is_empty()).then(|| Expr { kind: ExprKind::Text(std::mem::take(literal)), span })
}
