//! `load` statements. Their words are keywords only where they stand.

use super::ast::{Load, Time};
use super::parser::{Parsed, Parser, mistake};
use super::token::Kind;
use crate::program::{DateOrder, DecimalMark, FileColumn, LoadOptions, RowTest, TimeFormat};
use crate::suggest::nearest_or_all;

const OPTIONS: [&str; 10] =
    ["when", "lenient", "clip", "raw", "missing", "day_first", "month_first", "decimal", "separator", "encoding"];

impl Parser<'_> {
    pub(super) fn load(&mut self) -> Parsed<Load> {
        let ty = self.capital("a type")?;
        let field = |parser: &mut Self| {
            let name = parser.word("a field")?;
            parser.expect(":")?;
            Ok((name, parser.alternatives(Self::file_column)?))
        };
        let fields = if self.is(Kind::OpenParen) { self.list(["(", ")"], field)? } else { vec![] };
        self.expect("from")?;
        let path = self.plain_text("a file's name in quotes")?.text;
        let times = match self.after_word("during", |parser| parser.two(Self::times))? {
            Some(both) => both.into(),
            None => self.after_word("at", Self::times)?.into_iter().collect(),
        };
        let mut options = LoadOptions::default();
        while self.is(Kind::Word) && (OPTIONS.contains(&self.text()) || self.is_misspelt_option()) {
            self.load_option(&mut options)?;
        }
        Ok(Load { ty, fields, path, times, options })
    }

    /// One or more items with `??` between them.
    fn alternatives<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Kind::QuestionQuestion) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn file_column(&mut self) -> Parsed<FileColumn> {
        if !self.eat(Kind::Hash) {
            return self.column_path().map(FileColumn::Named);
        }
        let column = match self.text().parse() {
            Ok(position @ 1..) => FileColumn::Position(position),
            _ if self.text() == "row" => FileColumn::RowNumber,
            _ => return mistake(self.span(), "expected a position or `row` after `#`", "the first column is `#1`"),
        };
        self.bump();
        Ok(column)
    }

    /// A name, or a path such as `roles[0].id`, which becomes `roles.0.id`.
    fn column_path(&mut self) -> Parsed<String> {
        let mut steps = vec![self.name_in_file("a column of the file, by name or as `#1`")?];
        loop {
            if self.eat(Kind::Dot) {
                steps.push(self.name_in_file("a key")?);
            } else if self.eat(Kind::OpenBracket) {
                let Ok(position) = self.text().parse::<u32>() else { return self.expected("a position, from 0") };
                self.bump();
                self.expect("]")?;
                steps.push(position.to_string());
            } else {
                return Ok(steps.join("."));
            }
        }
    }

    fn name_in_file(&mut self, what: &str) -> Parsed<String> {
        Ok(if self.is(Kind::Text) { self.plain_text(what)? } else { self.word(what)? }.text)
    }

    fn times(&mut self) -> Parsed<Vec<Time>> {
        Ok(self.alternatives(Self::time)?.concat())
    }

    /// A column, or a format around one or several.
    fn time(&mut self) -> Parsed<Vec<Time>> {
        let start = self.span();
        if self.ahead(1).kind != Kind::OpenParen {
            return Ok(vec![Time { column: self.file_column()?, format: None, span: self.since(start) }]);
        }
        let name = self.word("a column of times")?.text;
        self.bump();
        let columns = self.alternatives(Self::file_column)?;
        let format = match &*name {
            _ if let Some(&(_, units)) = TimeFormat::UNIX.iter().find(|it| it.0 == name) => TimeFormat::Unix(units),
            "ticks" => TimeFormat::Ticks,
            "year" => TimeFormat::Year,
            "date" if self.eat(Kind::Comma) => TimeFormat::Pattern(self.plain_text("a format in quotes")?.text),
            "date" => TimeFormat::Date,
            _ => {
                let help = "write `unix(c)`, `unix_ms(c)`, `unix_us(c)`, `unix_ns(c)`, `ticks(c)`, `year(c)` or \
                            `date(c, \"%d/%m/%Y\")`";
                return mistake(start, format!("`{name}` is not a way to read a time"), help);
            }
        };
        self.expect(")")?;
        let span = self.since(start);
        Ok(columns.into_iter().map(|column| Time { column, format: Some(format.clone()), span }).collect())
    }

    /// A word on a new line more likely begins a statement, after a forgotten `;`.
    fn is_misspelt_option(&self) -> bool {
        !self.source[..self.span().start as usize].trim_end_matches([' ', '\t']).ends_with(['\n', '\r'])
    }

    fn load_option(&mut self, options: &mut LoadOptions) -> Parsed<()> {
        let word = self.word("an option")?;
        let (what, repeated) = match &*word.text {
            "when" => ("`when`", !std::mem::replace(&mut options.tests, self.separated(Self::row_test)?).is_empty()),
            "lenient" => ("`lenient`", std::mem::replace(&mut options.lenient, true)),
            "clip" => ("`clip`", std::mem::replace(&mut options.clip, true)),
            "raw" => ("`raw`", std::mem::replace(&mut options.raw, true)),
            "missing" => ("`missing`", options.missing.replace(self.cell_values()?).is_some()),
            "day_first" => ("the order of dates", options.dates.replace(DateOrder::DayFirst).is_some()),
            "month_first" => ("the order of dates", options.dates.replace(DateOrder::MonthFirst).is_some()),
            "decimal" => ("`decimal`", options.decimal.replace(self.decimal_mark()?).is_some()),
            "separator" => ("`separator`", options.separator.replace(self.cell_separator()?).is_some()),
            "encoding" => {
                let label = self.plain_text("an encoding's name in quotes")?.text;
                ("`encoding`", options.encoding.replace(label).is_some())
            }
            "at" | "during" => {
                let help = "a load has one `at` or `during`, straight after its file";
                return mistake(word.span, format!("`{}` cannot stand here", word.text), help);
            }
            other => {
                let help = nearest_or_all(other, "its options", OPTIONS.into_iter());
                return mistake(word.span, format!("`{other}` is not an option of `load`"), help);
            }
        };
        if repeated { mistake(word.span, format!("{what} is given twice"), "keep one") } else { Ok(()) }
    }

    fn decimal_mark(&mut self) -> Parsed<DecimalMark> {
        let mark = self.plain_text("a decimal mark in quotes")?;
        match &*mark.text {
            "." => Ok(DecimalMark::Point),
            "," => Ok(DecimalMark::Comma),
            _ => mistake(mark.span, "this is not a decimal mark", "write `decimal \".\"` or `decimal \",\"`"),
        }
    }

    fn cell_separator(&mut self) -> Parsed<u8> {
        let separator = self.plain_text("a separator in quotes")?;
        match *separator.text.as_bytes() {
            [byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
            _ => {
                let message = "a separator is one character of ASCII, and not a quote or a line break";
                mistake(separator.span, message, "a tab is `\"\\t\"`, and any run of spaces is `\" \"`")
            }
        }
    }

    fn row_test(&mut self) -> Parsed<RowTest> {
        let column = self.file_column()?;
        let negated = self.is(Kind::BangEquals);
        let values = if self.eat(Kind::EqualsEquals) || self.eat(Kind::BangEquals) {
            vec![self.cell_value()?]
        } else if self.eat_word("in") {
            self.list(["[", "]"], Self::cell_value)?
        } else {
            return self.expected("`==`, `!=` or `in`");
        };
        Ok(RowTest { column, values, negated })
    }

    /// One value, or a list of them.
    fn cell_values(&mut self) -> Parsed<Vec<String>> {
        if self.is(Kind::OpenBracket) { self.list(["[", "]"], Self::cell_value) } else { Ok(vec![self.cell_value()?]) }
    }

    fn cell_value(&mut self) -> Parsed<String> {
        let sign = if self.eat(Kind::Minus) { "-" } else { "" };
        if self.is(Kind::Number) {
            let digits = self.text().replace('_', "");
            self.bump();
            return Ok(format!("{sign}{digits}"));
        }
        if !sign.is_empty() {
            return self.expected("a number");
        }
        if matches!(self.text(), "true" | "false") {
            return Ok(self.word("a bool")?.text);
        }
        // A bare word would look like a constant or a column, and be neither.
        Ok(self.plain_text("a text in quotes, a number, `true` or `false`")?.text)
    }
}
