//! What a program declares, read from its tokens.

use std::ops::Range;

use whilom_query::source::Source;
use whilom_query::syntax::token::{DECLARING, Kind, is_capital};

use super::workspace::Files;
use crate::keywords::BLOCKS;
use crate::layout;

/// The words after which a statement declares a name.
const NAMING: &[&str] = &[
    "const", "fn", "unit", "enum", "event", "existent", "relation", "table", "affinity", "def", "view", "pattern",
    "domain",
];

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    /// 1 for an opening bracket, and -1 for a closing one.
    pub fn depth(&self) -> i32 {
        match self.kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => 1,
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace => -1,
            _ => 0,
        }
    }
}

/// A column, parameter or variant.
pub struct Member<'a> {
    pub name: Token<'a>,
    pub ty: Option<&'a str>,
}

pub struct Declaration<'a> {
    pub source: &'a Source,
    pub keyword: &'a str,
    pub name: Token<'a>,
    pub members: Vec<Member<'a>>,
    pub statement: Range<usize>,
}

impl<'a> Declaration<'a> {
    pub fn member(&self, name: &str) -> Option<&Member<'a>> {
        self.members.iter().find(|member| member.name.text == name)
    }

    /// Whether a reference can be to it.
    pub fn has_features(&self) -> bool {
        matches!(self.keyword, "existent" | "domain")
    }
}

pub struct Index<'a> {
    files: &'a Files,
    pub declarations: Vec<Declaration<'a>>,
    /// Those of the file that was asked about, without comments.
    statements: Vec<Vec<Token<'a>>>,
}

impl<'a> Index<'a> {
    pub fn new(files: &'a Files) -> Self {
        let mut index = Index { files, declarations: vec![], statements: vec![] };
        for (at, source) in files.sources.iter().enumerate() {
            let all = statements(&source.text);
            index.declarations.extend(all.iter().filter_map(|statement| declaration(source, statement)));
            if at == files.own {
                index.statements = all;
            }
        }
        index
    }

    pub fn own(&self) -> &'a Source {
        &self.files.sources[self.files.own]
    }

    pub fn find(&self, name: &str) -> Option<&Declaration<'a>> {
        self.declarations.iter().find(|it| it.name.text == name)
    }

    /// The last statement that starts by an offset.
    pub fn statement_at(&self, offset: usize) -> &[Token<'a>] {
        self.statements.iter().rfind(|tokens| tokens[0].start <= offset).map_or(&[], |tokens| tokens)
    }

    /// The type or function whose arguments are open after some tokens, and the position of the last of them.
    pub fn open_atom(&self, before: &[Token]) -> Option<(&Declaration<'a>, usize)> {
        let (mut depth, mut position) = (0, 0);
        let open = before.iter().rposition(|token| {
            depth += token.depth();
            position += usize::from(depth == 0 && token.kind == Kind::Comma);
            depth > 0
        })?;
        match &before[..=open] {
            [.., bracket] if bracket.kind == Kind::OpenBrace => None,
            [.., name, dot, _, _] if dot.kind == Kind::Dot => Some((self.find(name.text)?, position)),
            [.., name, _] => Some((self.find(name.text)?, position)),
            _ => None,
        }
    }

    /// The type of the variable, or of the feature after a dot, that is the token `at` of a statement, as far as the
    /// atom that binds it shows.
    pub fn type_at(&self, statement: &[Token<'a>], at: usize) -> Option<&'a str> {
        let dots = statement[..at].rchunks_exact(2).take_while(|two| two[1].kind == Kind::Dot).count();
        let variable = statement[at - 2 * dots].text;
        let bound = (1..statement.len()).filter(|&at| statement[at].text == variable).take(16).find_map(|at| {
            let (atom, position) = self.open_atom(&statement[..at])?;
            let column = match statement[at - 1].kind {
                _ if statement.get(at + 1).is_some_and(|next| next.kind != Kind::Comma && next.depth() >= 0) => None,
                Kind::Colon => atom.member(statement[at.checked_sub(2)?].text),
                Kind::Comma | Kind::OpenParen | Kind::OpenBracket => atom.members.get(position),
                _ => None,
            }?;
            if atom.has_features() && column.name.text == "id" { Some(atom.name.text) } else { column.ty }
        })?;
        (0..dots).rev().try_fold(bound, |ty, back| self.find(ty)?.member(statement[at - 2 * back].text)?.ty)
    }
}

/// A statement that is being typed has no end yet, so a declaration at the start of a line begins another.
fn statements(text: &str) -> Vec<Vec<Token<'_>>> {
    let (mut all, mut depth, mut has_ended) = (Vec::<Vec<Token>>::new(), 0, true);
    for (kind, start, word) in layout::lex(text).filter(|token| token.0 != Kind::Comment) {
        if has_ended || DECLARING.contains(&word) && word != "tell" && text[..start].ends_with(['\n', '\r']) {
            all.push(vec![]);
            depth = 0;
        }
        let (token, statement) = (Token { kind, start, text: word }, all.last_mut().expect("one was begun"));
        statement.push(token);
        depth += token.depth();
        has_ended = match BLOCKS.contains(&statement[0].text) {
            true => depth <= 0 && matches!(kind, Kind::Semicolon | Kind::CloseBrace),
            false => kind == Kind::Semicolon,
        };
    }
    all
}

fn declaration<'a>(source: &'a Source, tokens: &[Token<'a>]) -> Option<Declaration<'a>> {
    let statement = tokens[0].start..tokens.last()?.range().end;
    let modifiers = usize::from(matches!(tokens[0].text, "transient" | "extern"));
    let [keyword, name, rest @ ..] = &tokens[modifiers..] else { return None };
    if !NAMING.contains(&keyword.text) || name.kind != Kind::Word {
        return None;
    }
    let (mut members, mut depth) = (vec![], 0);
    for (at, token) in rest.iter().enumerate() {
        depth += token.depth();
        // A domain declares more after its columns, in a block.
        if depth == 0 && keyword.text != "domain" {
            break;
        }
        let ty = rest.get(at + 2).filter(|_| rest[at + 1].kind == Kind::Colon).map(|ty| ty.text);
        let is_member = depth == 1
            && token.kind == Kind::Word
            && match rest[at - 1].text {
                "(" | "," => ty.is_some() || keyword.text != "domain",
                "{" => is_capital(token.text),
                before => matches!(before, "population" | "total" | "bounds" | "shares"),
            };
        members.extend(is_member.then_some(Member { name: *token, ty }));
    }
    Some(Declaration { source, keyword: keyword.text, name: *name, members, statement })
}
