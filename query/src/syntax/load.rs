//! `load` statements.

use super::ast::{Load, Time};
use super::parser::{Parsed, Parser, mistake};
use super::token::Kind;
use crate::program::{FileColumn, TimeFormat};

impl Parser<'_> {
    pub(super) fn load(&mut self) -> Parsed<Load> {
        let ty = self.capital("a type")?;
        let field = |parser: &mut Self| {
            let name = parser.word("a field")?;
            parser.expect(":")?;
            Ok((name, parser.file_column()?))
        };
        let fields = if self.is(Kind::OpenParen) { self.list(["(", ")"], field)? } else { vec![] };
        self.expect("from")?;
        let path = self.plain_text("a file's name in quotes")?.text;
        let times = match self.after_word("during", |parser| parser.two(Self::time))? {
            Some(both) => both.into(),
            None => self.after_word("at", Self::time)?.into_iter().collect(),
        };
        Ok(Load { ty, fields, path, times, lenient: self.eat_word("lenient") })
    }

    fn file_column(&mut self) -> Parsed<FileColumn> {
        if self.is(Kind::Text) {
            return Ok(FileColumn::Named(self.plain_text("a column")?.text));
        }
        if !self.eat(Kind::Hash) {
            return Ok(FileColumn::Named(self.word("a column of the file, by name or as `#1`")?.text));
        }
        let column = match self.text().parse() {
            Ok(position @ 1..) => FileColumn::Position(position),
            _ if self.text() == "row" => FileColumn::RowNumber,
            _ => return mistake(self.span(), "expected a position or `row` after `#`", "the first column is `#1`"),
        };
        self.bump();
        Ok(column)
    }

    fn time(&mut self) -> Parsed<Time> {
        let start = self.span();
        if self.ahead(1).kind != Kind::OpenParen {
            return Ok(Time { column: self.file_column()?, format: None, span: self.since(start) });
        }
        let name = self.word("a column of times")?.text;
        self.bump();
        let column = self.file_column()?;
        let format = match &*name {
            "unix" => TimeFormat::Unix,
            "ticks" => TimeFormat::Ticks,
            "year" => TimeFormat::Year,
            "date" if self.eat(Kind::Comma) => TimeFormat::Pattern(self.plain_text("a format in quotes")?.text),
            "date" => TimeFormat::Date,
            _ => {
                let help = "write `unix(c)`, `ticks(c)`, `year(c)` or `date(c, \"%d/%m/%Y\")`";
                return mistake(start, format!("`{name}` is not a way to read a time"), help);
            }
        };
        self.expect(")")?;
        Ok(Time { column, format: Some(format), span: self.since(start) })
    }
}
