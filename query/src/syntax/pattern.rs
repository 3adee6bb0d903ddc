//! Patterns, and the `tell` statements that put their events into words.

use super::ast::*;
use super::parser::{Parsed, Parser, mistake};
use super::token::{Kind, is_capital};

impl Parser<'_> {
    /// All that follows a pattern's head.
    pub(super) fn pattern(&mut self) -> Parsed<Pattern> {
        let mut pattern = Pattern::default();
        self.before_block = true;
        while self.pattern_option(&mut pattern)? {}
        self.before_block = false;
        if !self.eat(Kind::OpenBrace) {
            return self.expected("`{`");
        }
        loop {
            self.pattern_line(&mut pattern)?;
            if !self.eat(Kind::Semicolon) && !self.is(Kind::CloseBrace) {
                return self.expected("`,` or `;`");
            }
            if self.eat(Kind::CloseBrace) {
                return Ok(pattern);
            }
        }
    }

    /// Takes one of the options before a pattern's `{`, if one stands here.
    fn pattern_option(&mut self, pattern: &mut Pattern) -> Parsed<bool> {
        if pattern.within.is_none() && self.eat_word("within") {
            pattern.within = Some(self.expression()?);
        } else if pattern.once.is_empty() && self.eat_word("once") {
            self.expect("per")?;
            pattern.once = self.separated(|parser| parser.small("a variable"))?;
        } else if !pattern.while_alive && self.eat_word("while") {
            self.expect("alive")?;
            pattern.while_alive = true;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Whether this word is one of a pattern's, where it could be taken for a number's unit.
    pub(super) fn is_pattern_word(&self) -> bool {
        match self.text() {
            "once" => self.before_block && self.text_ahead(1) == "per",
            "while" => self.before_block && self.text_ahead(1) == "alive",
            word => word == "tell" && self.ahead(1).kind == Kind::Text,
        }
    }

    fn pattern_line(&mut self, pattern: &mut Pattern) -> Parsed<()> {
        let (word, span, opens) = (self.text(), self.span(), pattern.steps.is_empty());
        if opens && matches!(word, "then" | "unless" | "score" | "tell") {
            return mistake(span, format!("a pattern cannot begin with `{word}`"), "begin with an event");
        }
        let slot = match word {
            "score" => &mut pattern.score,
            "tell" => &mut pattern.headline,
            _ => return self.step(opens).map(|step| pattern.steps.push(step)),
        };
        if slot.is_some() {
            return mistake(span, format!("this pattern has two `{word}` lines"), "keep one of them");
        }
        self.bump();
        *slot = Some(self.aside(if word == "tell" { Self::sentence } else { Self::expression })?);
        Ok(())
    }

    fn step(&mut self, opens: bool) -> Parsed<Step> {
        let start = self.span();
        if self.eat_word("unless") {
            let body = self.body()?;
            let until = self.after_word("until", |parser| parser.small("a variable"))?;
            return Ok(Step { kind: StepKind::Unless { body, until }, span: self.since(start) });
        }
        if !opens && !self.eat_word("then") {
            return self.expected("`then`, `unless` or `}`");
        }
        let first = !opens && self.eat_word("first");
        let times = self.after_word("at", Self::repetitions)?;
        let parts = if self.has_parts() { self.parts()? } else { vec![self.body()?] };
        let [after, within] = self.two_options(["after", "within"])?;
        let span = self.since(start);
        let tell = self.after_word("tell", |parser| parser.aside(Self::sentence))?;
        Ok(Step { kind: StepKind::Stage(Box::new(Stage { first, times, parts, after, within, tell })), span })
    }

    /// The rest of `at least 3 times`.
    fn repetitions(&mut self) -> Parsed<Expr> {
        self.expect("least")?;
        let Name { text, span } = self.name_of(self.ahead(0));
        let kind = if self.is(Kind::Number) {
            ExprKind::Number(text.replace('_', ""))
        } else if is_capital(&text) {
            self.mentions.push(Mention::Value(Name { text: text.clone(), span }));
            ExprKind::Capital(text)
        } else {
            return self.expected("a number or a constant");
        };
        self.bump();
        self.expect("times")?;
        Ok(Expr { kind, span })
    }

    /// Whether `{ ... } and` stands here.
    fn has_parts(&self) -> bool {
        let mut depth = 0;
        let close = self.tokens[self.at..].iter().position(|token| {
            depth += i32::from(token.kind == Kind::OpenBrace) - i32::from(token.kind == Kind::CloseBrace);
            depth <= 0
        });
        self.is(Kind::OpenBrace) && close.is_some_and(|at| self.text_ahead(at + 1) == "and")
    }

    fn parts(&mut self) -> Parsed<Vec<Body>> {
        let mut parts = vec![self.block()?];
        while self.eat_word("and") {
            parts.push(self.block()?);
        }
        match self.text() {
            "," => mistake(self.span(), "no condition can follow the parts of a stage", "put it inside one of them"),
            "or" | "else" => {
                let help = "nest the alternatives in a part: `{ { A(x) } or { B(x) } } and { C(x) }`";
                mistake(self.span(), format!("one chain cannot have both `and` and `{}`", self.text()), help)
            }
            _ => Ok(parts),
        }
    }

    /// The rest of `tell Event(a, b) "..." when body`.
    pub(super) fn tell(&mut self) -> Parsed<Tell> {
        let start = self.span();
        if !self.is_atom() {
            return self.expected("an event, as in `tell Talk(a, b) \"{a} talked to {b}\"`");
        }
        let event = self.atom()?;
        let (event_span, sentence) = (self.since(start), self.sentence()?);
        Ok(Tell { event, event_span, sentence, body: self.after_word("when", Self::body)?.unwrap_or_default() })
    }

    pub(super) fn sentence(&mut self) -> Parsed<Expr> {
        let span = self.span();
        if !self.is(Kind::Text) {
            return self.expected("a text in quotes");
        }
        Ok(Expr { kind: self.template()?, span })
    }

    /// Parses what is computed only once a match is listed, and so may read anything, the pattern itself too.
    fn aside(&mut self, parse: fn(&mut Self) -> Parsed<Expr>) -> Parsed<Expr> {
        let before = self.mentions.len();
        let parsed = parse(self);
        self.mentions.truncate(before);
        parsed
    }
}
