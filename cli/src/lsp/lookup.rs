//! What the name under the cursor stands for: hover, go to definition, and a file's outline.

use serde_json::{Value, json};
use whilom_query::syntax::token::{Kind, is_capital};

use super::index::{Declaration, Index, Member, Token};
use super::manual;
use super::place::Lines;
use super::workspace::{self, Workspace};

/// The most lines of a statement that a hover shows.
const SHOWN_LINES: usize = 24;

enum Meaning<'i, 'a> {
    /// A view or `def` may have several.
    Declared(Vec<&'i Declaration<'a>>),
    Member(Vec<(&'i Declaration<'a>, &'i Member<'a>)>),
    /// With the place at which its statement first has it, and its type.
    Variable(Token<'a>, Option<&'a str>),
    BuiltIn(&'static str),
    File,
}

fn meaning<'i, 'a>(index: &'i Index<'a>, offset: usize) -> Option<(Token<'a>, Meaning<'i, 'a>)> {
    let statement = index.statement_at(offset);
    let is_here =
        |it: &Token| matches!(it.kind, Kind::Word | Kind::Text) && (it.start..=it.range().end).contains(&offset);
    let at = statement.iter().position(is_here)?;
    let (token, next) = (statement[at], statement.get(at + 1).map(|it| it.kind));
    let before = at.checked_sub(1).map(|at| statement[at]);
    let members = |is_owner: &dyn Fn(&Declaration) -> bool| {
        let owners = index.declarations.iter().filter(|it| is_owner(it));
        let found: Vec<_> = owners.filter_map(|it| Some((it, it.member(token.text)?))).collect();
        (!found.is_empty()).then_some(Meaning::Member(found))
    };
    let built_in = || manual::find(token.text).map(Meaning::BuiltIn);
    let declared = || {
        let found: Vec<_> = index.declarations.iter().filter(|it| it.name.text == token.text).collect();
        (!found.is_empty()).then_some(Meaning::Declared(found))
    };
    let meaning = match before {
        _ if token.kind == Kind::Text => matches!(before?.text, "include" | "from").then_some(Meaning::File),
        Some(dot) if dot.kind == Kind::Dot && at >= 2 => {
            let owner =
                Some(statement[at - 2].text).filter(|it| is_capital(it)).or_else(|| index.type_at(statement, at - 2));
            members(&|it| owner.map_or(it.has_features(), |owner| it.name.text == owner)).or_else(built_in)
        }
        _ if next == Some(Kind::Colon) => {
            let (atom, _) = index.open_atom(&statement[..at])?;
            members(&|it| it.name.text == atom.name.text)
        }
        _ if is_capital(token.text) => declared().or_else(|| members(&|it| it.keyword == "enum")),
        _ if next == Some(Kind::OpenParen) => declared().or_else(built_in),
        Some(number) if number.kind == Kind::Number && index.type_at(statement, at).is_none() => {
            let is_unit = |it: &&Declaration| {
                it.keyword == "unit" && token.text.trim_end_matches('s') == it.name.text.trim_end_matches('s')
            };
            index.declarations.iter().find(is_unit).map(|unit| Meaning::Declared(vec![unit])).or_else(built_in)
        }
        _ => {
            let ty = index.type_at(statement, at);
            built_in().filter(|_| ty.is_none()).or_else(|| Some(Meaning::Variable(binding(statement, token)?, ty)))
        }
    };
    Some((token, meaning?))
}

/// Where a variable is first written as a parameter or in a body. A rule's heads come before that.
fn binding<'a>(statement: &[Token<'a>], variable: Token) -> Option<Token<'a>> {
    let has_parameters = matches!(statement[0].text, "fn" | "def" | "tell");
    let body = statement.iter().position(|it| it.text == "when" || statement[0].text == "pattern" && it.text == "{");
    let body = body.filter(|_| !has_parameters).unwrap_or(0);
    let is_variable = |&at: &usize| {
        let is_name = statement.get(at + 1).is_some_and(|next| next.kind == Kind::Colon) && statement[0].text != "fn";
        statement[at].text == variable.text && at > 0 && statement[at - 1].kind != Kind::Dot && !is_name
    };
    (body..statement.len()).chain(0..body).find(is_variable).map(|at| statement[at])
}

pub fn hover(index: &Index, offset: usize) -> Value {
    let Some((token, meaning)) = meaning(index, offset) else { return Value::Null };
    let text = match meaning {
        Meaning::Declared(all) => all.iter().take(4).map(|it| describe(it)).collect::<Vec<_>>().join("\n\n"),
        Meaning::Member(all) => {
            let line = |(owner, member): &(&Declaration, &Member)| {
                format!("{}.{}{}", owner.name.text, token.text, member.ty.map_or(String::new(), |ty| format!(": {ty}")))
            };
            fenced(&all.iter().map(line).collect::<Vec<_>>().join("\n"))
        }
        Meaning::Variable(_, Some(ty)) => fenced(&format!("{}: {ty}", token.text)),
        Meaning::BuiltIn(text) => text.into(),
        Meaning::Variable(_, None) | Meaning::File => return Value::Null,
    };
    json!({ "contents": { "kind": "markdown", "value": text }, "range": Lines::new(&index.own().text).range(token.range()) })
}

/// A statement as it is written, under the comment that stands above it and with the one after it.
pub fn describe(declaration: &Declaration) -> String {
    let (text, statement) = (&*declaration.source.text, &declaration.statement);
    let above = text[..statement.start].trim_end_matches([' ', '\t']).lines().rev();
    let mut lines: Vec<&str> = above.take_while(|line| line.trim_start().starts_with("//")).take(SHOWN_LINES).collect();
    lines.reverse();
    let after = text[statement.end..].lines().next().filter(|rest| rest.trim_start().starts_with("//")).unwrap_or("");
    lines.extend(text[statement.start..statement.end + after.len()].lines().take(SHOWN_LINES));
    fenced(&lines.join("\n"))
}

/// The fence is longer than any in the code, so that a user's text stays text.
fn fenced(code: &str) -> String {
    let fence = "`".repeat(3 + code.split(|it| it != '`').map(str::len).max().unwrap_or(0));
    format!("{fence}whilom\n{code}\n{fence}")
}

pub fn definition(workspace: &Workspace, index: &Index, offset: usize) -> Value {
    let places = match meaning(index, offset) {
        Some((_, Meaning::Declared(all))) => all.iter().map(|it| (it.source, it.name)).collect(),
        Some((_, Meaning::Member(all))) => all.iter().map(|(owner, member)| (owner.source, member.name)).collect(),
        Some((_, Meaning::Variable(first, _))) => vec![(index.own(), first)],
        Some((path, Meaning::File)) => {
            let uri = workspace.uri_of(&workspace::included(&index.own().name, path.text));
            return uri.map(|uri| json!({ "uri": uri, "range": Lines::new("").range(0..0) })).into_iter().collect();
        }
        Some((_, Meaning::BuiltIn(_))) | None => vec![],
    };
    let locations = places.into_iter().filter_map(|(source, token)| {
        Some(json!({ "uri": workspace.uri_of(&source.name)?, "range": Lines::new(&source.text).range(token.range()) }))
    });
    locations.collect()
}

pub fn outline(index: &Index) -> Value {
    let lines = Lines::new(&index.own().text);
    let symbols = index.declarations.iter().filter(|it| it.source.name == index.own().name).map(|it| {
        // The protocol's numbers for a constant, function, enum, event and struct.
        let kind = match it.keyword {
            "const" | "unit" => 14,
            "fn" | "def" => 12,
            "enum" => 10,
            "event" | "pattern" => 24,
            _ => 23,
        };
        let (range, name) = (lines.range(it.statement.clone()), lines.range(it.name.range()));
        json!({ "name": it.name.text, "detail": it.keyword, "kind": kind, "range": range, "selectionRange": name })
    });
    symbols.collect()
}
