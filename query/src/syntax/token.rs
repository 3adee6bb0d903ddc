//! The lexer. Keywords are ordinary words, which the parser knows by their place.

use logos::{Lexer, Logos};

use crate::source::Span;

/// The words that cannot name a variable.
pub const RESERVED: &[&str] = &[
    "when", "not", "or", "in", "at", "during", "for", "after", "within", "per", "step", "if", "then", "else", "new",
    "now", "none", "true", "false", "eschaton", "start", "end", "set", "unless", "until", "order", "limit",
];

/// Whether a reserved word may still name a function, since no value or condition begins with it or follows it.
pub fn may_name_function(word: &str) -> bool {
    matches!(
        word,
        "step" | "order" | "limit" | "start" | "end" | "set" | "after" | "within" | "during" | "until" | "per"
    )
}

/// The words that begin a statement other than a rule or fact.
pub const DECLARING: &[&str] = &[
    "include",
    "const",
    "fn",
    "extern",
    "unit",
    "calendar",
    "enum",
    "transient",
    "event",
    "existent",
    "relation",
    "table",
    "affinity",
    "def",
    "view",
    "pattern",
    "load",
    "never",
    "tell",
    "show",
    "initially",
    "domain",
    "refine",
    "budget",
    "attend",
    "wake",
    "keep",
];

/// The words that may follow a number without being its unit.
pub const OPTIONS: &[&str] = &["symmetric", "exclusive", "key", "range", "decay", "half_life", "toward", "desc", "asc"];

/// The kinds of token.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0c]+")]
#[rustfmt::skip]
#[allow(missing_docs, reason = "each is the symbol of that name")]
pub enum Kind {
    #[token("//", comment)] Comment,
    #[regex(r"[A-Za-z_]|[^\x00-\x7F]", word)] Word,
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9]+)?")] Number,
    #[token("\"", text)] Text,
    #[token("$", parameter)] Parameter,
    #[token("(")] OpenParen,
    #[token(")")] CloseParen,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    #[token("..")] DotDot,
    #[token("..=")] DotDotEquals,
    #[token("#")] Hash,
    #[token("?")] Question,
    #[token("??")] QuestionQuestion,
    #[token("=")] Equals,
    #[token("+=")] PlusEquals,
    #[token("-=")] MinusEquals,
    #[token("==")] EqualsEquals,
    #[token("!=")] BangEquals,
    #[token("<")] Less,
    #[token("<=")] LessEquals,
    #[token(">")] Greater,
    #[token(">=")] GreaterEquals,
    #[token("<<")] LessLess,
    #[token(">>")] GreaterGreater,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("!")] Bang,
    #[token("&")] Amp,
    #[token("&&")] AmpAmp,
    #[token("|")] Bar,
    #[token("||")] BarBar,
    #[token("^")] Caret,
    /// A character that the language does not use, or a text that is not closed.
    Invalid,
    /// After the last token.
    End,
}

/// A token.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// What it is.
    pub kind: Kind,
    /// Where it is.
    pub span: Span,
}

/// The tokens of a stretch of `source`, comments included, and then [`Kind::End`] just after the last that is not one.
pub fn tokens(source: &str, stretch: Span) -> Vec<Token> {
    let span = |start, end| Span { start: stretch.start + start as u32, end: stretch.start + end as u32, ..stretch };
    let text = &source[stretch.range()];
    let mut all: Vec<Token> = Kind::lexer(text)
        .spanned()
        .filter(|(_, at)| !text.get(at.clone()).is_some_and(|token| token.chars().all(is_space)))
        .map(|(kind, at)| Token {
            kind: kind.unwrap_or(Kind::Invalid),
            span: span(text.floor_char_boundary(at.start), text.ceil_char_boundary(at.end)),
        })
        .collect();
    let end = all.iter().rfind(|token| token.kind != Kind::Comment).map_or(stretch.start, |token| token.span.end);
    all.push(Token { kind: Kind::End, span: Span { start: end, end, ..stretch } });
    all
}

/// Whether a word names a type, variant or constant. In a script without case it never does.
pub fn is_capital(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// A byte order mark counts as a space.
fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find(['\r', '\n']).unwrap_or(rest.len()));
}

fn word(lexer: &mut Lexer<Kind>) -> bool {
    let is_word = lexer.slice().starts_with(|first| first == '_' || unicode_ident::is_xid_start(first));
    if is_word {
        let rest = lexer.remainder();
        lexer.bump(rest.find(|next| !unicode_ident::is_xid_continue(next)).unwrap_or(rest.len()));
    }
    is_word
}

fn parameter(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    let bytes = rest.find(|next| !unicode_ident::is_xid_continue(next)).unwrap_or(rest.len());
    lexer.bump(bytes);
    bytes > 0
}

/// A text ends on its line, so that a missing quote spoils no more than that.
fn text(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    let mut escaped = false;
    let stop = rest.bytes().position(|byte| {
        let stops = byte == b'\n' || byte == b'\r' || byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        stops
    });
    let stop = stop.unwrap_or(rest.len());
    let closed = rest[stop..].starts_with('"');
    lexer.bump(stop + usize::from(closed));
    closed
}
