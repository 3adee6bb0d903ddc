//! Statements: definitions, rules and queries.

use super::ast::*;
use super::parser::{Parsed, Parser, mistake};
use super::token::{DECLARING, Kind, is_capital};
use crate::program::Assignment;
use crate::suggest::did_you_mean;

impl Parser<'_> {
    /// A statement, without its `;`.
    pub(super) fn statement(&mut self) -> Parsed<StatementKind> {
        let (keyword, span) = (self.text(), self.span());
        match keyword {
            "budget" => return self.budget(),
            "start" | "end" | "set" | "attend" | "wake" | "keep" => return Ok(StatementKind::Rule(self.rule(false)?)),
            "transient" | "event" | "existent" | "relation" | "table" | "affinity" | "domain" => {
                return self.declaration();
            }
            _ if is_capital(keyword) => return Ok(StatementKind::Rule(self.rule(false)?)),
            _ => self.word("a statement")?,
        };
        Ok(match keyword {
            "include" => StatementKind::Include(self.plain_text("a file's name in quotes")?),
            "const" => StatementKind::Const(self.capital("a constant")?, self.assigned()?),
            "unit" => StatementKind::Unit(self.small("a unit")?, self.expect("=").and_then(|()| self.period())?),
            "calendar" => self.calendar()?,
            "enum" => StatementKind::Enum(self.capital("an enum")?, self.list(["{", "}"], |p| p.capital("a variant"))?),
            "fn" => {
                let name = self.function_name()?;
                StatementKind::Fn(self.definition(name, Self::assigned)?)
            }
            "extern" => StatementKind::Extern(Box::new(self.external()?)),
            "def" => StatementKind::Def(self.clause("a `def`")?),
            "view" => StatementKind::View(self.clause("a view")?),
            "pattern" => {
                let name = self.capital("a pattern")?;
                StatementKind::Pattern(Box::new(self.definition(name, Self::pattern)?))
            }
            "tell" => StatementKind::Tell(Box::new(self.tell()?)),
            "show" => StatementKind::Show(self.show()?),
            "load" => StatementKind::Load(Box::new(self.load()?)),
            "refine" => StatementKind::Refine(Box::new(self.refinement()?)),
            "never" => StatementKind::Never(Box::new(self.sentence()?), self.when()?),
            "initially" => StatementKind::Rule(self.rule(true)?),
            _ => {
                let help = did_you_mean(keyword, DECLARING.iter().copied().chain(["start", "end", "set"]));
                let usual = || "a rule is `heads when conditions;`, and types start with a capital letter".into();
                return mistake(span, format!("no statement begins with `{keyword}`"), help.unwrap_or_else(usual));
            }
        })
    }

    fn function_name(&mut self) -> Parsed<Name> {
        if super::token::may_name_function(self.text()) { self.word("a function") } else { self.small("a function") }
    }

    fn external(&mut self) -> Parsed<Extern> {
        self.expect("fn")?;
        let (name, parameters) = (self.function_name()?, self.list(["(", ")"], Self::column)?);
        if !self.eat(Kind::Colon) {
            let message = format!("`{}` needs the type of its result", name.text);
            return mistake(
                self.span(),
                message,
                "write it after a colon, as in `extern fn sees(a: int, b: int): bool;`",
            );
        }
        Ok(Extern { name, parameters, result: self.word("a type")?, optional: self.eat(Kind::Question) })
    }

    /// With nothing more to it than its units, `budget` declares. Otherwise it is a rule's head.
    fn budget(&mut self) -> Parsed<StatementKind> {
        let rule = self.rule(false)?;
        Ok(match (&rule.heads[..], &rule.body) {
            ([Head { kind: HeadKind::Budget(units), lasts: None, after: None, .. }], None) => {
                StatementKind::Budget((**units).clone())
            }
            _ => StatementKind::Rule(rule),
        })
    }

    fn assigned(&mut self) -> Parsed<Expr> {
        self.expect("=")?;
        self.expression()
    }

    fn when(&mut self) -> Parsed<Body> {
        self.expect("when")?;
        self.body()
    }

    fn calendar(&mut self) -> Parsed<StatementKind> {
        self.expect("tick")?;
        let tick = self.assigned()?;
        self.expect(",")?;
        self.expect("start")?;
        Ok(StatementKind::Calendar { tick, start: self.assigned()? })
    }

    fn clause(&mut self, what: &str) -> Parsed<Definition<Body>> {
        let name = self.capital(what)?;
        self.definition(name, Self::when)
    }

    fn definition<T>(&mut self, name: Name, body: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Definition<T>> {
        let parameters = self.list(["(", ")"], |parser| {
            parser.small("a variable").map_err(|mut error| {
                error.help =
                    Some(format!("the head of `{}` lists variables, to which its body gives values", name.text));
                error
            })
        })?;
        Ok(Definition { name, parameters, body: body(self)? })
    }

    /// Each word may stand once, in either order, with an expression after it.
    pub(super) fn two_options(&mut self, [one, other]: [&str; 2]) -> Parsed<[Option<Expr>; 2]> {
        let early = self.after_word(one, Self::expression)?;
        let second = self.after_word(other, Self::expression)?;
        Ok([if early.is_some() { early } else { self.after_word(one, Self::expression)? }, second])
    }

    pub(super) fn rule(&mut self, initially: bool) -> Parsed<Rule> {
        let heads = self.separated(Self::head)?;
        Ok(Rule { initially, heads, body: self.after_word("when", Self::body)? })
    }

    fn head(&mut self) -> Parsed<Head> {
        let start = self.span();
        let kind = if self.eat_word("start") {
            HeadKind::Start(self.capital("a type")?, self.arguments()?)
        } else if self.eat_word("end") {
            HeadKind::End(self.capital("a type")?, self.arguments()?)
        } else if self.eat_word("set") {
            HeadKind::Set(Box::new(self.operand()?), self.assignment()?, Box::new(self.value_or_bounds()?))
        } else if let Some(kind) = self.scheduler_head()? {
            kind
        } else if !is_capital(self.text()) {
            return self.expected("an event, `start`, `end` or `set`");
        } else if let (".", verb @ ("start" | "end" | "wake")) = (self.text_ahead(1), self.text_ahead(2)) {
            let name = self.text();
            return mistake(
                start,
                format!("a rule cannot raise `{name}.{verb}`"),
                if verb == "wake" { "write `wake d`".into() } else { format!("write `{verb} {name}(...)`") },
            );
        } else {
            HeadKind::Bare(self.capital("a type")?, self.arguments()?)
        };
        let [lasts, after] = self.two_options(["for", "after"])?.map(|delay| delay.map(Box::new));
        Ok(Head { kind, lasts, after, span: self.since(start) })
    }

    fn assignment(&mut self) -> Parsed<Assignment> {
        let how = match self.ahead(0).kind {
            Kind::Equals => Assignment::Replace,
            Kind::PlusEquals => Assignment::Add,
            Kind::MinusEquals => Assignment::Subtract,
            _ => return mistake(self.span(), "expected `=`, `+=` or `-=`", "write `set p.mood = p.mood * 2`"),
        };
        self.bump();
        Ok(how)
    }

    pub(super) fn query(&mut self) -> Parsed<Query> {
        let body = self.body()?;
        let order = self.after_word("order", |parser| {
            parser.expect("by")?;
            parser.separated(|parser| Ok((parser.expression()?, !parser.eat_word("asc") && parser.eat_word("desc"))))
        })?;
        Ok(Query { body, order: order.unwrap_or_default(), limit: self.after_word("limit", Self::expression)? })
    }
}
