//! Domains: their blocks, `refine`, `inside`, and the heads that the scheduler reads.

use super::ast::*;
use super::parser::{Parsed, Parser, mistake};
use super::token::{Kind, RESERVED, is_capital};
use crate::suggest::nearest_or_all;

const LINES: [&str; 6] = ["population", "total", "bounds", "shares", "cadence", "wake"];

impl Parser<'_> {
    /// Whether the word after a number goes on with a domain's syntax, and so is not a unit.
    pub(super) fn is_domain_word(&self) -> bool {
        let has_value = matches!(self.ahead(1).kind, Kind::Number | Kind::OpenParen) || is_capital(self.text_ahead(1));
        match self.text() {
            "sleep" => self.text_ahead(1) == "below",
            "remember" | "tolerate" | "drift" | "count" => has_value,
            _ => false,
        }
    }

    /// `{ population head; ... }`.
    pub(super) fn domain_block(&mut self, declaration: &mut Declaration) -> Parsed<()> {
        self.expect("{")?;
        while !self.eat(Kind::CloseBrace) {
            let word = self.word("a summary field or `}`")?;
            match &*word.text {
                "cadence" => declaration.options.push((word, TypeOption::Cadence(self.period()?))),
                "wake" => declaration.options.push((word, self.thresholds()?)),
                _ => declaration.summary.push(self.summary_field(&word)?),
            }
            if !self.eat(Kind::Semicolon) && !self.is(Kind::CloseBrace) {
                return self.expected("`;`");
            }
        }
        Ok(())
    }

    fn summary_field(&mut self, word: &Name) -> Parsed<SummaryField> {
        let (column, shape) = match &*word.text {
            "population" if self.ahead(1).kind == Kind::Colon => (self.column()?, Shape::Population),
            "population" => {
                let name = self.word("a name for the population")?;
                let ty = Name { text: "int".into(), span: name.span };
                (Column { name, ty, optional: false, default: None, range: None }, Shape::Population)
            }
            "total" => (self.column()?, Shape::Total),
            "shares" => (self.column()?, Shape::Shares),
            "bounds" => {
                let (column, early) = (self.column()?, self.after_word("tolerate", Self::expression)?);
                let drift = self.after_word("drift", |parser| {
                    let amount = parser.expression()?;
                    parser.expect("per")?;
                    Ok(Box::new([amount, parser.period()?]))
                })?;
                let tolerance = if early.is_some() { early } else { self.after_word("tolerate", Self::expression)? };
                (column, Shape::Bounds { drift, tolerance })
            }
            other => {
                let help = nearest_or_all(other, "its lines", LINES.into_iter());
                return mistake(word.span, format!("no line of a domain begins with `{other}`"), help);
            }
        };
        Ok(SummaryField { column, shape })
    }

    /// `above A sleep below B`, after `wake`.
    pub(super) fn thresholds(&mut self) -> Parsed<TypeOption> {
        self.expect("above")?;
        let above = self.expression()?;
        let below = self.after_word("sleep", |parser| parser.expect("below").and_then(|()| parser.expression()))?;
        Ok(TypeOption::Thresholds(above, below))
    }

    /// `Herd(h) into Band(goal: g) of 50 when ...`, after `refine`.
    pub(super) fn refinement(&mut self) -> Parsed<Refine> {
        let (owner, owner_args) = (self.capital("a domain")?, self.arguments()?);
        self.expect("into")?;
        let count = (!self.is_atom()).then(|| self.operand()).transpose()?;
        let (kind, args) = (self.capital("a type")?, self.arguments()?);
        let size = self.after_word("of", Self::expression)?;
        let body = self.after_word("when", Self::body)?.unwrap_or_default();
        Ok(Refine { owner, owner_args, count, kind, args, size, body })
    }

    /// `attend`, `wake`, `keep` or `budget`, if one stands here.
    pub(super) fn scheduler_head(&mut self) -> Parsed<Option<HeadKind>> {
        Ok(Some(if self.eat_word("attend") {
            let target = Box::new(self.attended()?);
            if !self.is(Kind::OpenParen) {
                let help = "write `attend d(visibility: 1.0)`, or `wake d` to wake it whatever its score";
                return mistake(self.span(), "`attend` needs the terms of its attention", help);
            }
            HeadKind::Attend(target, self.arguments()?)
        } else if self.eat_word("wake") {
            HeadKind::Wake(Box::new(self.expression()?), self.after_word("count", Self::expression)?.map(Box::new))
        } else if self.eat_word("keep") {
            HeadKind::Keep(Box::new(self.expression()?))
        } else if self.eat_word("budget") {
            HeadKind::Budget(Box::new(self.expression()?))
        } else {
            return Ok(None);
        }))
    }

    /// The target of `attend`, where parentheses after a name are not a call.
    fn attended(&mut self) -> Parsed<Expr> {
        if !self.is(Kind::Word) || is_capital(self.text()) || self.ahead(1).kind != Kind::OpenParen {
            return self.operand();
        }
        let Name { text, span } = self.small("a variable")?;
        Ok(Expr { kind: ExprKind::Variable(text), span })
    }

    /// `inside` is a keyword only before a value.
    pub(super) fn is_inside(&self) -> bool {
        self.text() == "inside"
            && match self.ahead(1).kind {
                Kind::Number | Kind::Text => true,
                Kind::Word => !RESERVED.contains(&self.text_ahead(1)),
                _ => false,
            }
    }

    /// `inside h { body }`.
    pub(super) fn inside(&mut self) -> Parsed<CondKind> {
        self.bump();
        let around = std::mem::replace(&mut self.before_block, true);
        let domain = self.expression();
        self.before_block = around;
        Ok(CondKind::Inside(domain?, self.block()?))
    }

    /// An expression, or the `lo..=hi` of a bound.
    pub(super) fn value_or_bounds(&mut self) -> Parsed<Expr> {
        let low = self.expression()?;
        if !self.eat(Kind::DotDotEquals) {
            return Ok(low);
        }
        let high = self.expression()?;
        Ok(Expr { span: low.span.to(high.span), kind: ExprKind::Bounds(Box::new([low, high])) })
    }

    /// The name before an argument's `:`, which for a share is like `motive[Flee]`.
    pub(super) fn argument_name(&mut self) -> Parsed<Option<Name>> {
        let rest = [Kind::OpenBracket, Kind::Word, Kind::CloseBracket, Kind::Colon];
        let is_share = (1..).zip(rest).all(|(at, kind)| self.ahead(at).kind == kind);
        if !is_share && self.ahead(1).kind != Kind::Colon {
            return Ok(None);
        }
        let mut name = self.word("a column's name")?;
        while !self.is(Kind::Colon) {
            name.text += self.text();
            name.span = name.span.to(self.bump().span);
        }
        self.bump();
        Ok(Some(name))
    }
}
