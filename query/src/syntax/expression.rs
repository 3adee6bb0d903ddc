//! Expressions, by precedence climbing.

use super::ast::*;
use super::parser::{Parsed, Parser, mistake};
use super::token::{DECLARING, Kind, OPTIONS, RESERVED, is_capital, may_name_function};
use crate::source::Span;
use crate::value::scalar::Op;

const COMPARISON: u8 = 3;

/// An infix operator, and how tightly it binds.
fn infix(kind: Kind) -> Option<(Infix, u8)> {
    let (op, power) = match kind {
        Kind::BarBar => return Some((Infix::Or, 1)),
        Kind::AmpAmp => return Some((Infix::And, 2)),
        Kind::EqualsEquals => (Op::Eq, COMPARISON),
        Kind::BangEquals => (Op::Ne, COMPARISON),
        Kind::Less => (Op::Lt, COMPARISON),
        Kind::LessEquals => (Op::Le, COMPARISON),
        Kind::Greater => (Op::Gt, COMPARISON),
        Kind::GreaterEquals => (Op::Ge, COMPARISON),
        Kind::QuestionQuestion => return Some((Infix::Otherwise, 4)),
        Kind::Bar => (Op::BitOr, 5),
        Kind::Caret => (Op::BitXor, 6),
        Kind::Amp => (Op::BitAnd, 7),
        Kind::LessLess => (Op::Shl, 8),
        Kind::GreaterGreater => (Op::Shr, 8),
        Kind::Plus => (Op::Add, 9),
        Kind::Minus => (Op::Sub, 9),
        Kind::Star => (Op::Mul, 10),
        Kind::Slash => (Op::Div, 10),
        Kind::Percent => (Op::Rem, 10),
        _ => return None,
    };
    Some((Infix::Strict(op), power))
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|parser| parser.operators(0))
    }

    /// An expression in a place where a unit alone means one of it.
    pub(super) fn period(&mut self) -> Parsed<Expr> {
        let period = self.expression()?;
        if let Some(text) = period.as_variable() {
            self.mentions.push(Mention::Unit(Name { text: text.into(), span: period.span }));
        }
        Ok(period)
    }

    fn node(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// Operands joined by operators that bind more tightly than `floor`.
    fn operators(&mut self, floor: u8) -> Parsed<Expr> {
        let mut left = self.operand()?;
        while let Some((op, power)) = infix(self.ahead(0).kind).filter(|&(_, power)| power > floor) {
            self.bump();
            self.sink()?;
            let right = self.nested(|parser| parser.operators(power))?;
            left = self.node(left.span, ExprKind::Infix(op, Box::new([left, right])));
        }
        Ok(left)
    }

    pub(super) fn operand(&mut self) -> Parsed<Expr> {
        let start = self.span();
        if self.is(Kind::Minus) || self.is(Kind::Bang) {
            let op = if self.bump().kind == Kind::Minus { Op::Neg } else { Op::Not };
            let operand = self.nested(Self::operand)?;
            return Ok(self.node(start, ExprKind::Prefix(op, Box::new(operand))));
        }
        let kind = self.primary()?;
        let mut expr = self.node(start, kind);
        while self.eat(Kind::Dot) {
            self.sink()?;
            let field = self.word("a field")?;
            expr = self.node(start, ExprKind::Field(Box::new(expr), field));
            if self.eat(Kind::OpenBracket) {
                self.sink()?;
                let variant = self.expression()?;
                self.expect("]")?;
                expr = self.node(start, ExprKind::Index(Box::new([expr, variant])));
            }
        }
        Ok(expr)
    }

    fn primary(&mut self) -> Parsed<ExprKind> {
        match self.ahead(0).kind {
            Kind::Number => self.number(),
            Kind::Text => self.template(),
            Kind::Parameter => self.parameter(),
            Kind::OpenParen if self.ahead(1).kind != Kind::CloseParen => {
                Ok(ExprKind::Group(self.list(["(", ")"], Self::expression)?))
            }
            Kind::Word if is_capital(self.text()) => self.capital_value(),
            Kind::Word if may_name_function(self.text()) && self.ahead(1).kind == Kind::OpenParen => {
                self.variable_or_call()
            }
            Kind::Word if self.text() == "_" || RESERVED.contains(&self.text()) => self.keyword_value(),
            Kind::Word => self.variable_or_call(),
            _ => self.expected("a value"),
        }
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let digits = self.text().replace('_', "");
        let end = self.bump().span.end;
        let word = self.text();
        let is_next_statement =
            DECLARING.contains(&word) && self.source[end as usize..self.span().start as usize].contains('\n');
        if !self.is(Kind::Word)
            || is_capital(word)
            || RESERVED.contains(&word)
            || OPTIONS.contains(&word)
            || is_next_statement
            || word == "and"
            || self.is_pattern_word()
            || self.is_domain_word()
        {
            return Ok(ExprKind::Number(digits));
        }
        let unit = self.word("a unit")?;
        self.mentions.push(Mention::Unit(unit.clone()));
        Ok(ExprKind::Duration(digits, unit))
    }

    fn parameter(&mut self) -> Parsed<ExprKind> {
        let token = self.bump();
        let Name { text, span } = self.name_of(token);
        if !self.takes_parameters {
            let message = format!("`{text}` is a parameter, which only a query or an input can have");
            return mistake(span, message, "a program is given values through its constants");
        }
        Ok(ExprKind::Parameter(text))
    }

    fn capital_value(&mut self) -> Parsed<ExprKind> {
        let is_atom = self.is_atom();
        let name = self.word("a value")?;
        if is_atom {
            let message = format!("`{}(...)` is a condition, and has no value", name.text);
            return mistake(
                name.span,
                message,
                format!("write `not {0}(...)`, or `count {{ {0}(...) }} > 0`", name.text),
            );
        }
        if self.is(Kind::OpenBracket) {
            return Ok(ExprKind::Lookup(name, self.list(["[", "]"], Self::expression)?));
        }
        self.mentions.push(Mention::Value(name.clone()));
        Ok(ExprKind::Capital(name.text))
    }

    fn keyword_value(&mut self) -> Parsed<ExprKind> {
        let kind = match self.text() {
            "_" => ExprKind::Wildcard,
            "true" => ExprKind::Bool(true),
            "false" => ExprKind::Bool(false),
            "none" => ExprKind::None,
            "now" => ExprKind::Now,
            "eschaton" => ExprKind::Eschaton,
            "if" => return self.conditional(),
            "new" if self.ahead(1).kind == Kind::Word => {
                self.bump();
                return Ok(ExprKind::New(self.small("a variable")?));
            }
            word if matches!(self.ahead(1).kind, Kind::Comma | Kind::CloseParen) => {
                let message = format!("`{word}` is a keyword, and cannot name a variable");
                return mistake(self.span(), message, "choose another name");
            }
            _ => return self.expected("a value"),
        };
        self.bump();
        Ok(kind)
    }

    fn conditional(&mut self) -> Parsed<ExprKind> {
        self.bump();
        let test = self.expression()?;
        self.expect("then")?;
        let yes = self.expression()?;
        self.expect("else")?;
        Ok(ExprKind::If(Box::new([test, yes, self.expression()?])))
    }

    fn variable_or_call(&mut self) -> Parsed<ExprKind> {
        let name = self.word("a value")?;
        let args = self.is(Kind::OpenParen).then(|| self.list(["(", ")"], Self::call_argument)).transpose()?;
        if self.is(Kind::OpenBrace) && !self.before_block {
            return Ok(ExprKind::Aggregate(name, args.unwrap_or_default(), self.block()?));
        }
        let Some(args) = args else { return Ok(ExprKind::Variable(name.text)) };
        self.mentions.push(Mention::Function(name.clone()));
        Ok(ExprKind::Call(name, args))
    }

    fn call_argument(&mut self) -> Parsed<Expr> {
        let value = self.expression()?;
        Ok(match self.after_word("per", Self::period)? {
            Some(period) => self.node(value.span, ExprKind::Per(Box::new([value, period]))),
            None => value,
        })
    }
}
