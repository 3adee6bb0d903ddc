//! Bodies and their conditions.

use super::ast::*;
use super::parser::{Parsed, Parser, mistake};
use super::token::{Kind, RESERVED, is_capital};

impl Parser<'_> {
    pub(super) fn body(&mut self) -> Parsed<Body> {
        self.separated(Self::condition)
    }

    /// `{ body }`.
    pub(super) fn block(&mut self) -> Parsed<Body> {
        let start = self.span();
        let body = self.nested(|parser| parser.list(["{", "}"], Self::condition))?;
        if body.is_empty() {
            return mistake(self.since(start), "these braces hold no condition", "`{ true }` always holds");
        }
        Ok(body)
    }

    fn condition(&mut self) -> Parsed<Cond> {
        let start = self.span();
        let kind = if self.eat_word("not") {
            self.negation()?
        } else if self.is(Kind::OpenBrace) {
            self.chain()?
        } else if self.is_atom() {
            CondKind::Atom(self.atom()?)
        } else if self.is(Kind::Word) && self.ahead(1).kind == Kind::Equals {
            let name = self.small("a variable")?;
            self.bump();
            CondKind::Bind(name, self.expression()?)
        } else if self.is_inside() {
            self.inside()?
        } else if self.is_every() {
            self.bump();
            let period = self.period()?;
            self.mentions.push(Mention::Clock(period.clone()));
            CondKind::Every(period)
        } else {
            self.test()?
        };
        Ok(Cond { kind, span: self.since(start) })
    }

    /// `every` is a keyword only before a period.
    fn is_every(&self) -> bool {
        let next = self.ahead(1);
        self.text() == "every"
            && match next.kind {
                Kind::Number => true,
                Kind::Word => !RESERVED.contains(&self.text_ahead(1)),
                Kind::OpenParen => next.span.start > self.span().end,
                _ => false,
            }
    }

    fn negation(&mut self) -> Parsed<CondKind> {
        if self.is(Kind::OpenBrace) {
            return Ok(CondKind::Not(self.block()?));
        }
        if !self.is_atom() {
            let help = "put the condition in braces, or negate a value with `!`";
            return mistake(self.span(), "`not` must stand before an atom or `{ body }`", help);
        }
        Ok(CondKind::Not(vec![self.condition()?]))
    }

    fn chain(&mut self) -> Parsed<CondKind> {
        let mut branches = vec![self.block()?];
        let joint = self.text();
        if !matches!(joint, "or" | "else") {
            return self.expected("`or` or `else` after `{ body }`");
        }
        while self.eat_word(joint) {
            branches.push(self.block()?);
        }
        if matches!(self.text(), "or" | "else") {
            let help = "nest one in the other: `{ { a } or { b } } else { c }`";
            return mistake(self.span(), "one chain cannot have both `or` and `else`", help);
        }
        Ok(CondKind::Any { branches, first: joint == "else" })
    }

    pub(super) fn is_atom(&self) -> bool {
        let is_suffix = |at: &usize| self.ahead(*at).kind == Kind::Dot && self.ahead(at + 1).kind == Kind::Word;
        let suffixes = [1, 3].into_iter().take_while(is_suffix).count();
        is_capital(self.text()) && self.ahead(1 + 2 * suffixes).kind == Kind::OpenParen
    }

    pub(super) fn atom(&mut self) -> Parsed<Atom> {
        let name = self.capital("a type")?;
        self.mentions.push(Mention::Type(name.clone()));
        let mut suffixes = vec![];
        while self.eat(Kind::Dot) {
            suffixes.push(self.word("an event")?);
        }
        let args = self.arguments()?;
        let when = if self.eat_word("at") {
            When::At(Box::new(self.expression()?))
        } else if self.eat_word("during") {
            When::During(Box::new(self.two(Self::expression)?))
        } else {
            When::Present
        };
        Ok(Atom { name, suffixes, args, when })
    }

    /// `(a, b)`.
    pub(super) fn two<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<[T; 2]> {
        self.expect("(")?;
        let first = item(self)?;
        self.expect(",")?;
        let second = item(self)?;
        self.expect(")")?;
        Ok([first, second])
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Arg>> {
        self.list(["(", ")"], |parser| Ok(Arg { name: parser.argument_name()?, value: parser.value_or_bounds()? }))
    }

    /// A condition that begins with an expression.
    fn test(&mut self) -> Parsed<CondKind> {
        let expr = self.expression()?;
        if self.eat_word("in") {
            return Ok(CondKind::In(expr, self.domain()?));
        }
        Ok(match expr.kind {
            ExprKind::Aggregate(name, args, body) if CHOICES.contains(&&*name.text) => {
                CondKind::Choice(name, args, body)
            }
            _ => CondKind::Test(expr),
        })
    }

    fn domain(&mut self) -> Parsed<Domain> {
        if self.is(Kind::OpenBracket) {
            return Ok(Domain::List(self.list(["[", "]"], Self::expression)?));
        }
        let low = self.expression()?;
        let inclusive = self.eat(Kind::DotDotEquals);
        if inclusive || self.eat(Kind::DotDot) {
            let bounds = Box::new([low, self.expression()?]);
            return Ok(Domain::Range {
                bounds,
                inclusive,
                step: self.after_word("step", Self::expression)?.map(Box::new),
            });
        }
        match low.kind {
            ExprKind::Capital(text) => Ok(Domain::Enum(Name { text, span: low.span })),
            _ => mistake(low.span, "`in` needs a range, a list or an enum", "write `1..=5`, `[1, 2]` or `Tone`"),
        }
    }
}
