//! `show` statements.

use super::ast::*;
use super::parser::{Parsed, Parser};
use super::token::{Kind, is_capital};

impl Parser<'_> {
    /// What follows `show`.
    pub(super) fn show(&mut self) -> Parsed<Show> {
        Ok(Show { name: self.capital("a type")?, entries: self.list(["(", ")"], Self::show_entry)? })
    }

    fn show_entry(&mut self) -> Parsed<(Name, Vec<Name>)> {
        let key = self.word("a role such as `label`, or a variant")?;
        let column = |parser: &mut Self| parser.word("a column's name");
        let values = match self.eat(Kind::Colon) {
            false => vec![],
            true if is_capital(&key.text) => vec![self.plain_text("a colour such as \"#3a7ca5\"")?],
            true if self.is(Kind::OpenBracket) => self.list(["[", "]"], column)?,
            true => vec![column(self)?],
        };
        Ok((key, values))
    }
}
