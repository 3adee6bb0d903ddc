//! The parser's place in the tokens, its errors, and how it recovers from them.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::ast::{File, Mention, Name, Phrase, Statement, StatementKind};
use super::token::{DECLARING, Kind, RESERVED, Token, is_capital, tokens};
use crate::diagnostic::Diagnostic;
use crate::limits::{MAX_DEPTH, MAX_ERRORS};
use crate::source::Span;

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(super) struct Parser<'s> {
    pub source: &'s str,
    /// Without comments. The last is [`Kind::End`].
    pub tokens: Vec<Token>,
    pub at: usize,
    comments: Vec<Span>,
    pub mentions: Vec<Mention>,
    /// How many levels of the tree are above this place.
    depth: usize,
    /// The level of the deepest leaf of what is being parsed.
    deepest: usize,
    /// In a pattern's first line, where `{` does not open an aggregate.
    pub before_block: bool,
    /// In a query or input, where `$name` may stand.
    pub takes_parameters: bool,
}

pub(super) fn mistake<T>(span: Span, message: impl Into<String>, help: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Diagnostic::error(span, message).help(help)))
}

impl<'s> Parser<'s> {
    pub fn new(file: u32, source: &'s str) -> Self {
        let mut tokens = tokens(source, Span { file, start: 0, end: source.len() as u32 });
        let comments = tokens.extract_if(.., |token| token.kind == Kind::Comment).map(|token| token.span).collect();
        let (before_block, takes_parameters) = (false, false);
        Parser {
            source,
            tokens,
            at: 0,
            comments,
            mentions: vec![],
            depth: 0,
            deepest: 0,
            before_block,
            takes_parameters,
        }
    }

    pub fn file(mut self) -> (File, Vec<Diagnostic>) {
        let (mut statements, mut errors) = (vec![], vec![]);
        while !self.is(Kind::End) && errors.len() < MAX_ERRORS {
            if !self.eat(Kind::Semicolon) {
                statements.push(self.recovering_statement(&mut errors));
            }
        }
        (File { statements, comments: self.comments }, errors)
    }

    /// Parses the whole source as one thing.
    pub fn phrase<T>(mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Phrase<T>> {
        let first = self.at;
        let whole = self.span().to(self.ahead(self.tokens.len()).span);
        let parsed = parse(&mut self).map(|kind| self.finish(first, kind)).and_then(|phrase| {
            self.eat(Kind::Semicolon);
            if self.is(Kind::End) { Ok(phrase) } else { self.expected("`,` or nothing more") }
        });
        parsed.map_err(|error| Box::new(error.in_statement(whole)))
    }

    fn finish<T>(&mut self, first: usize, kind: T) -> Phrase<T> {
        let texts = self.tokens[first..self.at].iter().map(|token| &self.source.as_bytes()[token.span.range()]);
        let fingerprint = texts.fold(0, |hash, text| xxh3_64_with_seed(text, hash));
        let span = self.since(self.tokens[first].span);
        Phrase { kind, span, fingerprint, mentions: std::mem::take(&mut self.mentions) }
    }

    fn recovering_statement(&mut self, errors: &mut Vec<Diagnostic>) -> Statement {
        let first = self.at;
        (self.depth, self.deepest, self.before_block) = (0, 0, false);
        let (kind, error) = match self.statement() {
            Ok(kind @ (StatementKind::Enum(..) | StatementKind::Pattern(_))) => (kind, None),
            Ok(kind @ StatementKind::Type(_)) if self.tokens[self.at - 1].kind == Kind::CloseBrace => (kind, None),
            Ok(kind) if self.eat(Kind::Semicolon) => (kind, None),
            Ok(kind) if self.is(Kind::End) || self.begins_statement(first) => {
                let missing = Diagnostic::error(self.since_end(), "this statement does not end with `;`");
                (kind, Some(missing.help("add `;`")))
            }
            Ok(_) => self.recover(first, *self.unexpected("`,` or `;`")),
            Err(error) => self.recover(first, *error),
        };
        let statement = self.finish(first, kind);
        errors.extend(error.map(|error| error.in_statement(statement.span)));
        statement
    }

    /// Passes over the rest of the statement that began at `first`.
    fn recover(&mut self, first: usize, error: Diagnostic) -> (StatementKind, Option<Diagnostic>) {
        let stopped = std::mem::replace(&mut self.at, first);
        let (keyword, mut braces) = (self.text(), 0);
        let mut is_block = matches!(keyword, "pattern" | "enum");
        while !self.is(Kind::End) && (self.at == first || self.at < stopped || !self.begins_statement(first)) {
            let kind = self.bump().kind;
            braces += i32::from(kind == Kind::OpenBrace) - i32::from(kind == Kind::CloseBrace);
            is_block |= keyword == "domain" && braces > 0;
            let closes = if is_block { kind == Kind::CloseBrace && braces <= 0 } else { kind == Kind::Semicolon };
            if closes && self.at > stopped {
                break;
            }
        }
        let words = self.tokens[first..self.at].iter().filter(|token| token.kind == Kind::Word).skip(1);
        let declared = match keyword {
            "enum" => usize::MAX,
            "transient" | "extern" => 2,
            "load" | "never" | "initially" | "tell" | "show" | "refine" | "budget" | "attend" | "wake" | "keep" => 0,
            _ => usize::from(!is_capital(keyword) && !RESERVED.contains(&keyword)),
        };
        let calendar = (keyword == "calendar").then(|| self.name_of(self.tokens[first]));
        let names = words.take(declared).map(|&token| self.name_of(token)).chain(calendar).collect();
        self.mentions.clear();
        (StatementKind::Broken(names), Some(error))
    }

    /// Whether this token looks like the start of the statement after the one that began at `first`.
    fn begins_statement(&self, first: usize) -> bool {
        let indent = |token: Token| {
            let before = &self.source[..token.span.start as usize];
            let line = before.trim_end_matches([' ', '\t']);
            line.ends_with('\n').then_some(before.len() - line.len())
        };
        let word = self.text();
        let could = is_capital(word) || DECLARING.contains(&word) || matches!(word, "start" | "end" | "set");
        could && indent(self.ahead(0)).is_some_and(|here| here <= indent(self.tokens[first]).unwrap_or(0))
    }

    pub fn ahead(&self, count: usize) -> Token {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    pub fn text_ahead(&self, count: usize) -> &'s str {
        &self.source[self.ahead(count).span.range()]
    }

    pub fn text(&self) -> &'s str {
        self.text_ahead(0)
    }

    pub fn span(&self) -> Span {
        self.ahead(0).span
    }

    /// From `start` through the last token that was taken.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    fn since_end(&self) -> Span {
        let last = self.tokens[self.at.saturating_sub(1)].span;
        Span { start: last.end, ..last }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.ahead(0).kind == kind
    }

    pub fn bump(&mut self) -> Token {
        let token = self.ahead(0);
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        self.is(kind) && self.bump().kind == kind
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.text() == word && self.eat(Kind::Word)
    }

    /// Takes a symbol or keyword.
    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.text() != text {
            return self.expected(&format!("`{text}`"));
        }
        self.bump();
        Ok(())
    }

    /// Parses what follows `word`, if that stands here.
    pub fn after_word<T>(&mut self, word: &str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat_word(word).then(|| parse(self)).transpose()
    }

    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        Err(self.unexpected(what))
    }

    fn unexpected(&self, what: &str) -> Box<Diagnostic> {
        let found = self.text();
        let message = match self.ahead(0).kind {
            Kind::End => format!("expected {what}, but nothing follows"),
            Kind::Invalid if found.starts_with('"') => "this text has no closing `\"` on its line".into(),
            Kind::Invalid if "“”„‘’«»".contains(found) => format!("`{found}` is a curly quote"),
            Kind::Invalid => format!("the character `{}` has no meaning here", found.escape_debug()),
            Kind::Text => format!("expected {what}, found a text"),
            _ => format!("expected {what}, found `{found}`"),
        };
        let before = self.at.checked_sub(1).map_or("", |at| &self.source[self.tokens[at].span.range()]);
        let is_name = what.starts_with("`,`") && [before, found].iter().all(|it| it.starts_with(char::is_uppercase));
        let help = advice(found).or(is_name.then_some("put a comma between two values, and quotes around a text"));
        Box::new(Diagnostic { help: help.map(String::from), ..Diagnostic::error(self.span(), message) })
    }

    pub fn name_of(&self, token: Token) -> Name {
        Name { text: self.source[token.span.range()].into(), span: token.span }
    }

    /// Any word.
    pub fn word(&mut self, what: &str) -> Parsed<Name> {
        if !self.is(Kind::Word) {
            return self.expected(what);
        }
        let token = self.bump();
        Ok(self.name_of(token))
    }

    /// The name of a type, variant or constant.
    pub fn capital(&mut self, what: &str) -> Parsed<Name> {
        let name = self.word(what)?;
        if is_capital(&name.text) {
            return Ok(name);
        }
        let mut letters = name.text.chars();
        let capital: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
        let help = if is_capital(&capital) { format!("write `{capital}`") } else { "put one in front".into() };
        mistake(name.span, format!("`{}` cannot name {what}, which starts with a capital letter", name.text), help)
    }

    /// The name of a variable, function or unit.
    pub fn small(&mut self, what: &str) -> Parsed<Name> {
        let name = self.word(what)?;
        let Name { text, span } = &name;
        if is_capital(text) {
            let message = format!("`{text}` cannot name {what}, which does not start with a capital letter");
            return mistake(*span, message, format!("write `{}`", text.to_lowercase()));
        }
        if text == "_" || RESERVED.contains(&&**text) {
            return mistake(*span, format!("`{text}` is a keyword, and cannot name {what}"), "choose another name");
        }
        Ok(name)
    }

    /// Items between brackets, with commas between them and perhaps one after.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = vec![];
        while self.text() != close {
            items.push(item(self)?);
            if !self.eat(Kind::Comma) && self.text() != close {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        self.bump();
        items.shrink_to_fit();
        Ok(items)
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Kind::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses one level further down the tree.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let around = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += 1;
        self.sink()?;
        let parsed = parse(self)?;
        self.depth -= 1;
        self.deepest = self.deepest.max(around);
        Ok(parsed)
    }

    /// Notes that what has been parsed at this level has become the operand of something more.
    pub fn sink(&mut self) -> Parsed<()> {
        self.deepest += 1;
        if self.deepest > MAX_DEPTH {
            let message = format!("this is nested too deeply: the limit is {MAX_DEPTH} levels");
            return mistake(self.span(), message, "bind parts of it to variables, or put its cases in a table");
        }
        Ok(())
    }
}

/// What someone who wrote this token in the wrong place most likely wants.
fn advice(found: &str) -> Option<&'static str> {
    Some(match found {
        "“" | "”" | "„" | "‘" | "’" | "«" | "»" | "'" | "`" => {
            "a text stands between straight double quotes: \"like this\""
        }
        "=" => "`==` compares, and `x = value` binds a new variable",
        "and" | "AND" => "conditions are joined with `,`",
        "or" => "each branch needs braces, as in `{ A(x) } or { B(x) }`; between values write `||`",
        "in" => "`in` makes a whole condition, as in `x in 1..=5`",
        "not" => "`not` stands before an atom or `{ body }`; before a value write `!`",
        "if" | "where" => "a rule's conditions follow `when`",
        "per" => "`per` belongs in `chance(p per month)` and `decay 1 per month`",
        "#" | "/" | "*" => "a comment starts with `//`",
        "ticks" | "seconds" | "minutes" | "hours" | "days" | "weeks" | "months" | "years" => {
            "a unit follows a plain number; otherwise multiply, as in `n * 1 day`"
        }
        _ if found.starts_with('"') && !found[1..].ends_with('"') => "close it, and write a line break as `\\n`",
        _ => return None,
    })
}
