//! Declarations of temporal types.

use super::ast::*;
use super::parser::{Parsed, Parser, mistake};
use super::token::{DECLARING, Kind, is_capital};
use crate::suggest::did_you_mean;
use crate::value::scalar::Op;

impl Parser<'_> {
    pub(super) fn declaration(&mut self) -> Parsed<StatementKind> {
        let transient = self.eat_word("transient");
        let keyword = match self.text() {
            "event" => TypeKeyword::Event,
            "existent" | "domain" => TypeKeyword::Existent,
            "relation" => TypeKeyword::Relation,
            "table" => TypeKeyword::Table,
            "affinity" => TypeKeyword::Affinity,
            _ => return self.expected("`event`, `existent`, `relation`, `table` or `affinity`"),
        };
        let is_domain = self.text() == "domain";
        self.bump();
        let name = self.capital("a type")?;
        if keyword == TypeKeyword::Relation && self.eat(Kind::Equals) {
            let affinity = self.capital("an affinity")?;
            let (start, end) = (self.threshold("start")?, self.threshold("end")?);
            return Ok(StatementKind::Follower(Box::new(Follower { transient, name, affinity, start, end })));
        }
        let columns = self.list(["(", ")"], Self::column)?;
        let (options, summary) = (vec![], vec![]);
        let mut declaration = Declaration { transient, keyword, name, columns, options, is_domain, summary };
        self.options(&mut declaration)?;
        if is_domain && self.is(Kind::OpenBrace) {
            self.domain_block(&mut declaration)?;
            if self.text() == "in" || self.text_ahead(1) == "above" {
                self.options(&mut declaration)?;
            }
        }
        Ok(StatementKind::Type(declaration))
    }

    fn options(&mut self, declaration: &mut Declaration) -> Parsed<()> {
        while self.is(Kind::Word) && (!self.could_begin_statement() || self.text_ahead(1) == "above") {
            let word = self.word("an option")?;
            let around = std::mem::replace(&mut self.before_block, declaration.is_domain);
            declaration.options.push((word.clone(), self.option(&word)?));
            self.before_block = around;
        }
        Ok(())
    }

    fn could_begin_statement(&self) -> bool {
        let word = self.text();
        is_capital(word) || DECLARING.contains(&word) || matches!(word, "start" | "end" | "set")
    }

    fn threshold(&mut self, word: &str) -> Parsed<(Op, Expr)> {
        self.expect(word)?;
        let op = match self.ahead(0).kind {
            Kind::Less => Op::Lt,
            Kind::LessEquals => Op::Le,
            Kind::Greater => Op::Gt,
            Kind::GreaterEquals => Op::Ge,
            _ => return self.expected("`<`, `<=`, `>` or `>=`"),
        };
        self.bump();
        Ok((op, self.expression()?))
    }

    pub(super) fn column(&mut self) -> Parsed<Column> {
        let name = self.word("a column's name")?;
        if !self.eat(Kind::Colon) {
            let message = format!("the column `{}` needs a name and a type", name.text);
            return mistake(name.span, message, "write both, as in `who: Person` or `amount: int`");
        }
        let ty = self.word("a type")?;
        let optional = self.eat(Kind::Question);
        let default = self.eat(Kind::Equals).then(|| self.expression()).transpose()?;
        Ok(Column { name, ty, optional, default, range: self.after_word("range", Self::bounds)? })
    }

    fn bounds(&mut self) -> Parsed<[Expr; 2]> {
        let low = self.expression()?;
        self.expect("..=")?;
        Ok([low, self.expression()?])
    }

    fn option(&mut self, word: &Name) -> Parsed<TypeOption> {
        Ok(match &*word.text {
            "symmetric" => TypeOption::Symmetric,
            "exclusive" => TypeOption::Exclusive,
            "key" => TypeOption::Key(self.list(["(", ")"], |parser| parser.word("a column's name"))?),
            "in" => TypeOption::In(self.word("the column that names its owner")?),
            "remember" => TypeOption::Remember(self.list(["(", ")"], |parser| parser.word("a feature's name"))?),
            "wake" => self.thresholds()?,
            "range" => TypeOption::Range(self.bounds()?),
            "decay" | "half_life" => {
                let rate = (word.text == "decay").then(|| self.expression()).transpose()?;
                if rate.is_some() {
                    self.expect("per")?;
                }
                TypeOption::Decay { rate, period: self.period()?, toward: self.after_word("toward", Self::expression)? }
            }
            "toward" => return mistake(word.span, "`toward` is out of place", "put it after `decay` or `half_life`"),
            other => {
                let options = ["symmetric", "exclusive", "key", "range", "decay", "half_life", "in", "remember"];
                let help = did_you_mean(other, options).unwrap_or(format!("the options are {}", options.join(", ")));
                return mistake(word.span, format!("there is no option `{other}`"), help);
            }
        })
    }
}
