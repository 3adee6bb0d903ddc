//! Lays a program out, by changing only the space between its tokens. Neither meaning nor draws depend on that.
//!
//! Its author's line breaks and columns are kept. What is set is the `spacing` within a line and the `indent` of each,
//! and a line that is too long gets a `wrap`. It reads tokens and not the tree, so new syntax needs nothing here.

mod indent;
mod spacing;
mod wrap;

use whilom_query::source::Span;
use whilom_query::syntax::token::{Kind, tokens};

use crate::output::text::width;

const TAB: usize = 4;
/// How many lines above and below are looked at for a column.
const REACH: usize = 4;
/// Moving one line can undo another's column. Real programs settle in two or three passes.
const MAX_PASSES: usize = 32;

/// A token.
#[derive(Clone, Copy)]
struct Item<'a> {
    kind: Kind,
    text: &'a str,
    /// Where it stood, and the spaces before it there.
    column: usize,
    gap: usize,
    /// Whether it is to have a space before it.
    spaced: bool,
}

struct Line<'a> {
    /// Never empty.
    items: Vec<Item<'a>>,
    follows_blank: bool,
    indent: usize,
}

impl Line<'_> {
    fn is_comment(&self) -> bool {
        self.items[0].kind == Kind::Comment
    }

    /// The item that stood in a column with a space before it.
    fn item_at(&self, column: usize) -> Option<usize> {
        self.items.binary_search_by_key(&column, |item| item.column).ok().filter(|&at| self.items[at].gap > 0)
    }
}

/// The text must have no syntax errors. Its byte-order mark and its kind of line end stay.
pub fn format(source: &str) -> String {
    let (mark, body) = source.split_at(source.len() - source.trim_start_matches('\u{feff}').len());
    let mut text = body.replace("\r\n", "\n").replace('\r', "\n");
    for _ in 0..MAX_PASSES {
        let next = pass(&text);
        if std::mem::replace(&mut text, next) == text {
            break;
        }
    }
    let uses_crlf = body.find('\n').is_some_and(|end| body[..end].ends_with('\r'));
    let text = mark.to_string() + &if uses_crlf { text.replace('\n', "\r\n") } else { text };
    assert!(words(&text).eq(words(source)), "laying out a program changes none of its tokens");
    text
}

/// The tokens of a text, comments included.
pub fn lex(text: &str) -> impl Iterator<Item = (Kind, usize, &str)> {
    let all = tokens(text, Span { file: 0, start: 0, end: text.len() as u32 }).into_iter();
    all.filter(|token| token.kind != Kind::End)
        .map(|it| (it.kind, it.span.start as usize, text[it.span.range()].trim_end()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    lex(text).map(|(.., word)| word)
}

fn pass(text: &str) -> String {
    let mut lines = read(text);
    spacing::decide(&mut lines);
    indent::decide(&mut lines);
    let mut out = String::with_capacity(text.len());
    let mut placed: Vec<Vec<Item>> = (0..lines.len()).map(|at| place(&lines, at)).collect();
    align_comments(&lines, &mut placed);
    for (at, items) in placed.iter().enumerate() {
        out.push_str(if lines[at].follows_blank && at > 0 { "\n" } else { "" });
        wrap::write(items, &mut out);
    }
    out
}

/// Comments that ended a run of lines in one column stay in one, though the code before some of them has grown.
fn align_comments(lines: &[Line], mut placed: &mut [Vec<Item>]) {
    let column = |line: &Line| line.items.last().filter(|it| it.kind == Kind::Comment).map(|it| it.column);
    for run in lines.chunk_by(|a, b| !b.follows_blank && column(a).is_some() && column(a) == column(b)) {
        let own = placed.split_off_mut(..run.len()).expect("every line was placed");
        let comments = own.iter_mut().skip_while(|items| items.len() == 1).filter_map(|items| items.last_mut());
        let mut comments: Vec<&mut Item> = comments.collect();
        let furthest = comments.iter().map(|it| it.column).max().unwrap_or(0);
        comments.iter_mut().for_each(|it| (it.gap, it.column) = (it.gap + furthest - it.column, furthest));
    }
}

fn read(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut done, mut column) = (Vec::<Line>::new(), 0, 0);
    for (kind, start, word) in lex(text) {
        let between = &text[done..start];
        let (breaks, space) = (between.matches('\n').count(), between.rsplit('\n').next().unwrap_or(""));
        if breaks > 0 || lines.is_empty() {
            lines.push(Line { items: vec![], follows_blank: breaks > 1, indent: 0 });
            column = 0;
        }
        let reached =
            space.chars().fold(column, |column, it| if it == '\t' { column / TAB * TAB + TAB } else { column + 1 });
        let line = lines.last_mut().expect("one was begun");
        line.items.push(Item { kind, text: word, column: reached, gap: reached - column, spaced: true });
        (done, column) = (start + word.len(), reached + width(word));
    }
    lines
}

/// A line's items in their new columns.
fn place<'a>(lines: &[Line<'a>], at: usize) -> Vec<Item<'a>> {
    let (line, mut end) = (&lines[at], 0);
    let placed = line.items.iter().enumerate().map(|(index, item)| {
        let kept = (item.column + line.indent) - line.items[0].column;
        let column = match item.spaced {
            _ if index == 0 => line.indent,
            true if item.gap > 1 && (is_apart(&line.items, index) || is_in_column(lines, at, index)) => {
                kept.max(end + 1)
            }
            spaced => end + usize::from(spaced),
        };
        let gap = column - std::mem::replace(&mut end, column + width(item.text));
        Item { column, gap, ..*item }
    });
    placed.collect()
}

/// Whether an item begins a comment, or another statement on its line.
fn is_apart(items: &[Item], index: usize) -> bool {
    items[index].kind == Kind::Comment || items[index - 1].kind == Kind::Semicolon && items[index].kind == Kind::Word
}

/// Whether an item was put under or over its like, or is a number that ends where another does.
fn is_in_column(lines: &[Line], at: usize, index: usize) -> bool {
    let items = &lines[at].items;
    let above = (0..at).rev().take_while(|&line| !lines[line + 1].follows_blank);
    let below = (at + 1..lines.len()).take_while(|&line| !lines[line].follows_blank);
    let number = items[index..].iter().take(2).find(|it| it.kind != Kind::Minus).filter(|it| it.kind == Kind::Number);
    above.take(REACH).chain(below.take(REACH)).map(|line| &lines[line]).any(|other| {
        let is_like = |there: usize| {
            let follows_like = there > 0 && other.items[there - 1].kind == items[index - 1].kind;
            follows_like || other.items[there].text == items[index].text || there > 0 && other.items[there].gap > 1
        };
        let ends_like = |number: &Item| {
            let end = number.column + number.text.len();
            let last = other.items[..other.items.partition_point(|it| it.column < end)].last();
            last.is_some_and(|it| it.kind == Kind::Number && it.column + it.text.len() == end)
        };
        other.item_at(items[index].column).is_some_and(is_like) || number.is_some_and(ends_like)
    })
}
