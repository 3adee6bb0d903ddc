//! What may be typed at the cursor. The editor narrows the list by what has been typed of the word.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use whilom_query::syntax::token::{DECLARING, Kind, is_capital};

use super::index::{Declaration, Index, Token};
use super::{lookup, manual};
use crate::{keywords, layout};

/// The protocol's kinds of item.
#[derive(Clone, Copy)]
enum Sort {
    Function = 3,
    Field = 5,
    Variable = 6,
    Enum = 13,
    Keyword = 14,
    Variant = 20,
    Constant = 21,
    Type = 22,
    Event = 23,
}

/// By label. Of two with one label the first stays.
#[derive(Default)]
struct Offers(BTreeMap<String, Value>);

impl Offers {
    fn add(&mut self, label: &str, sort: Sort, detail: Option<&str>, help: Option<String>) {
        // Those that were added first suit the place best.
        let mut item = json!({ "label": label, "kind": sort as u8, "sortText": format!("{:05}", self.0.len()) });
        if let Some(detail) = detail {
            item["detail"] = detail.into();
        }
        if let Some(help) = help {
            item["documentation"] = json!({ "kind": "markdown", "value": help });
        }
        self.0.entry(label.into()).or_insert(item);
    }

    fn words<'w>(&mut self, words: impl IntoIterator<Item = &'w str>, sort: Sort) {
        words.into_iter().for_each(|word| self.add(word, sort, None, manual::find(word).map(String::from)));
    }

    fn members(&mut self, of: &Declaration, suffix: &str) {
        for member in &of.members {
            let sort = if of.keyword == "enum" { Sort::Variant } else { Sort::Field };
            self.add(&format!("{}{suffix}", member.name.text), sort, member.ty.or(Some(of.name.text)), None);
        }
    }

    fn declared(&mut self, index: &Index, is_wanted: impl Fn(&Declaration) -> bool) {
        for it in index.declarations.iter().filter(|it| is_wanted(it)) {
            let sort = match it.keyword {
                "const" | "unit" => Sort::Constant,
                "fn" | "def" => Sort::Function,
                "enum" => Sort::Enum,
                "event" | "pattern" => Sort::Event,
                _ => Sort::Type,
            };
            self.add(it.name.text, sort, Some(it.keyword), Some(lookup::describe(it)));
        }
    }
}

pub fn at(index: &Index, offset: usize) -> Value {
    let text = &index.own().text[..offset];
    let last = layout::lex(&text[text.rfind(['\n', '\r']).map_or(0, |end| end + 1)..]).last();
    if last.is_some_and(|(kind, ..)| matches!(kind, Kind::Comment | Kind::Invalid)) {
        return json!([]);
    }
    let statement = index.statement_at(offset);
    let is_typed = |it: &Token| it.range().end < offset || it.range().end == offset && it.kind != Kind::Word;
    let before = &statement[..statement.partition_point(is_typed)];
    let has_ended = before.len() == statement.len()
        && before.iter().map(Token::depth).sum::<i32>() <= 0
        && before
            .last()
            .is_none_or(|it| it.text == ";" || it.text == "}" && keywords::BLOCKS.contains(&before[0].text));

    let mut offers = Offers::default();
    match (before, index.open_atom(before)) {
        _ if has_ended || before.is_empty() => {
            offers.words(DECLARING.iter().copied().chain(["start", "end", "set"]), Sort::Keyword);
            offers.declared(index, |it| matches!(it.keyword, "event" | "existent" | "relation" | "table" | "affinity"));
        }
        ([.., _, dot], _) if dot.kind == Kind::Dot => after_dot(index, statement, before.len() - 2, &mut offers),
        ([.., colon], Some((atom, _))) if colon.kind == Kind::Colon && declares(index, atom, offset) => {
            offers.words(["int", "float", "text", "bool"], Sort::Keyword);
            offers.declared(index, |it| it.keyword == "enum" || it.has_features());
        }
        ([.., name, colon], Some((atom, _))) if colon.kind == Kind::Colon => {
            variants(index, atom.member(name.text).and_then(|it| it.ty), &mut offers);
            anywhere(index, statement, offset, &mut offers);
        }
        ([.., last], Some((atom, position))) if matches!(last.text, "(" | ",") && is_capital(atom.name.text) => {
            variants(index, atom.members.get(position).and_then(|it| it.ty), &mut offers);
            offers.members(atom, ":");
            anywhere(index, statement, offset, &mut offers);
        }
        _ => anywhere(index, statement, offset, &mut offers),
    }
    offers.0.into_values().collect()
}

fn declares(index: &Index, declaration: &Declaration, offset: usize) -> bool {
    declaration.source.name == index.own().name && index.statement_at(offset)[0].start == declaration.statement.start
}

fn variants(index: &Index, ty: Option<&str>, offers: &mut Offers) {
    ty.and_then(|ty| index.find(ty)).filter(|it| it.keyword == "enum").inspect(|it| offers.members(it, ""));
}

/// A type's events, an enum's variants, or a variable's features.
fn after_dot(index: &Index, statement: &[Token], owner: usize, offers: &mut Offers) {
    let word = statement[owner].text;
    match index.find(word).filter(|_| is_capital(word)) {
        Some(it) if it.keyword == "enum" => offers.members(it, ""),
        Some(it) => offers.words(events_of(it.keyword).iter().copied(), Sort::Event),
        None if statement[owner].kind == Kind::Number => {}
        None => {
            let ty = index.type_at(statement, owner);
            for it in index.declarations.iter().filter(|it| it.has_features() && ty.is_none_or(|ty| it.name.text == ty))
            {
                offers.members(it, "");
                offers.words(["start", "end"], Sort::Field);
            }
        }
    }
}

fn events_of(keyword: &str) -> &'static [&'static str] {
    match keyword {
        "pattern" => &["partial"],
        "view" => &["start", "end"],
        "relation" | "table" => &["start", "end", "expire"],
        "existent" | "affinity" => &["start", "end", "change", "expire"],
        "domain" => &["start", "end", "change", "expire", "update", "wake", "sleep", "status"],
        _ => &[],
    }
}

fn anywhere(index: &Index, statement: &[Token], offset: usize, offers: &mut Offers) {
    for (at, token) in statement.iter().enumerate().skip(1) {
        let is_called = statement.get(at + 1).is_some_and(|next| matches!(next.kind, Kind::OpenParen | Kind::Colon));
        let is_word = token.kind == Kind::Word && !is_capital(token.text) && !keywords::is_keyword(token.text);
        let is_being_typed = (token.start..=token.range().end).contains(&offset);
        if is_word && !is_called && !is_being_typed && statement[at - 1].kind != Kind::Dot && token.text != "_" {
            offers.add(token.text, Sort::Variable, None, None);
        }
    }
    offers.declared(index, |_| true);
    index.declarations.iter().filter(|it| it.keyword == "enum").for_each(|it| offers.members(it, ""));
    offers.words(keywords::all(), Sort::Keyword);
    offers.words(manual::functions(), Sort::Function);
}
