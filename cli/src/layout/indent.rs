//! How far each line is indented.

use whilom_query::syntax::token::{Kind, is_capital};

use super::{Item, Line, REACH, TAB};
use crate::keywords::BLOCKS;

/// Where the tokens so far have left off.
#[derive(Default)]
struct Place<'a> {
    /// The indent of the line of each bracket that is open.
    open: Vec<usize>,
    /// The first word of the statement, if one has begun.
    keyword: Option<&'a str>,
    /// The indent of the statement, or of the entry of its block, if one has begun.
    entry: Option<usize>,
    in_block: bool,
    /// Whether a rule's next head is due.
    among_heads: bool,
    has_body: bool,
}

pub(super) fn decide(lines: &mut [Line]) {
    let mut place = Place::default();
    for at in 0..lines.len() {
        let indent = place.indent(&lines[..at], &lines[at]);
        lines[at].indent = indent;
        lines[at].items.iter().filter(|item| item.kind != Kind::Comment).for_each(|item| place.pass(item, indent));
    }
}

impl<'a> Place<'a> {
    fn pass(&mut self, item: &Item<'a>, indent: usize) {
        let keyword = *self.keyword.get_or_insert(item.text);
        self.entry.get_or_insert(if self.in_block { TAB } else { indent });
        self.has_body |= item.text == "when";
        let is_rule = is_capital(keyword) || matches!(keyword, "start" | "end" | "set");
        self.among_heads = item.kind == Kind::Comma && self.open.is_empty() && is_rule && !self.has_body;
        match (item.kind, self.open.len()) {
            (Kind::OpenBrace, 0) if BLOCKS.contains(&keyword) => {
                self.open.push(0);
                (self.in_block, self.entry) = (true, None);
            }
            (Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace, _) => self.open.push(indent),
            (Kind::CloseBrace, 1) if self.in_block => *self = Place::default(),
            (Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace, _) => _ = self.open.pop(),
            (Kind::Semicolon, 0) => *self = Place::default(),
            (Kind::Semicolon, 1) if self.in_block => self.entry = None,
            (Kind::Comma, 1) if keyword == "enum" => self.entry = None,
            _ => {}
        }
    }

    fn indent(&self, above: &[Line], line: &Line) -> usize {
        let (first, last) = (line.items[0], above.last().filter(|_| !line.follows_blank));
        // A comment may go on under one that ends a line.
        if let Some(last) = last.filter(|_| line.is_comment())
            && let Some(comment) = last.items.last().filter(|it| it.kind == Kind::Comment && it.column == first.column)
        {
            return comment.column + last.indent - last.items[0].column;
        }
        let Some(entry) = self.entry else {
            return match first.kind {
                Kind::CloseBrace => 0,
                _ if self.in_block => TAB,
                _ if first.column % TAB == 0 && last.is_some_and(|last| is_in_tree(last, line)) => first.column,
                _ => 0,
            };
        };
        if matches!(first.kind, Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace) {
            return self.open.last().copied().unwrap_or(entry);
        }
        if first.kind == Kind::OpenBrace && self.open.is_empty() && self.keyword.is_some_and(|it| BLOCKS.contains(&it))
        {
            return 0;
        }
        let usual = self.open.last().map_or(entry, |&opened| opened.max(entry)) + TAB;
        let mut near = above.iter().rev().filter(|other| !other.is_comment()).take(REACH);
        let is_under = |other: &Line| other.indent == other.items[0].column && other.item_at(first.column).is_some();
        let is_kept = match first.column {
            column if column <= entry => column == entry && self.among_heads,
            column => column >= entry + TAB || near.any(is_under),
        };
        if is_kept { first.column } else { usual }
    }
}

/// Whether both lines are facts of one type, which may be indented to show a tree.
fn is_in_tree(above: &Line, line: &Line) -> bool {
    let is_fact = |line: &Line| {
        let ends = line.items.iter().rfind(|it| it.kind != Kind::Comment).is_some_and(|it| it.kind == Kind::Semicolon);
        ends && is_capital(line.items[0].text) && line.items.iter().all(|item| item.text != "when")
    };
    above.items[0].text == line.items[0].text && is_fact(above) && is_fact(line)
}
