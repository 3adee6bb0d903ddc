//! What Tab offers: commands, paths, types, fields, variants and keywords, by where the cursor is.

use std::collections::BTreeSet;

use rustyline::completion::{FilenameCompleter, Pair};
use whilom::{TypeInfo, World};
use whilom_query::syntax::token::{DECLARING, Kind, RESERVED, is_capital};

use super::highlight::KEYWORDS;
use crate::shell::dot::{self, Takes};
use crate::shell::entries::is_command;
use crate::shell::phrases::{EVENTS, is_event, tokens};

/// The names that a world knows.
pub struct Names {
    types: Vec<TypeInfo>,
    /// Each enum with its variants.
    enums: Vec<(String, Vec<String>)>,
}

impl Names {
    pub fn of(world: &World) -> Self {
        Self { types: world.types(), enums: world.enums() }
    }

    /// Where the word that ends `typed` starts, and what it may become.
    pub fn complete(&self, typed: &str) -> rustyline::Result<(usize, Vec<Pair>)> {
        let before = typed.trim_end_matches(|character: char| character.is_alphanumeric() || character == '_');
        let word = &typed[before.len()..];
        let command = before.split_whitespace().next().filter(|_| is_command(typed));
        let takes = command.and_then(|name| dot::find(&name[1..])).map_or(Takes::Query, |command| command.takes);
        let candidates = match takes {
            _ if before.trim_start() == "." => dot::COMMANDS.iter().map(|command| command.name.into()).collect(),
            Takes::Path => return FilenameCompleter::new().complete_path(typed, typed.len()),
            Takes::Query if is_in_text(typed) => return FilenameCompleter::new().complete_path(typed, typed.len()),
            Takes::Query => self.in_query(before, word),
            Takes::Type => self.types.iter().map(|ty| ty.name.clone()).collect(),
            Takes::Command => dot::COMMANDS.iter().map(|command| command.name.into()).collect(),
            Takes::Word(words) => words.iter().map(|&word| word.into()).collect(),
        };
        let matching: BTreeSet<String> = candidates.into_iter().filter(|name| name.starts_with(word)).collect();
        let pair = |name: String| Pair { display: name.trim_end_matches([':', ' ']).into(), replacement: name };
        Ok((before.len(), matching.into_iter().map(pair).collect()))
    }

    fn in_query(&self, before: &str, word: &str) -> Vec<String> {
        let words: Vec<&str> = tokens(before).iter().map(|token| &before[token.span.range()]).collect();
        match (words.as_slice(), self.open_atom(&words)) {
            ([.., owner, "."], _) => self.members(owner, &words),
            ([.., field, ":"], Some(ty)) if let Some(variants) = self.variants_of(ty, field) => variants.to_vec(),
            ([.., "(" | ","], Some(ty)) if !is_capital(word) => {
                ty.columns.iter().map(|(name, _)| format!("{name}: ")).collect()
            }
            _ if word.is_empty() => self.types.iter().map(|ty| ty.name.clone()).collect(),
            _ => {
                let enums = self.enums.iter().flat_map(|(name, variants)| variants.iter().chain([name]));
                let declared = self.types.iter().map(|ty| &ty.name).chain(enums).map(String::as_str);
                let keywords = [RESERVED, DECLARING, KEYWORDS].into_iter().flatten().copied();
                declared.chain(keywords).chain(words).map(String::from).collect()
            }
        }
    }

    fn find(&self, name: &str) -> Option<&TypeInfo> {
        self.types.iter().find(|ty| ty.name == name)
    }

    fn variants(&self, name: &str) -> Option<&[String]> {
        self.enums.iter().find(|(known, _)| known == name).map(|(_, variants)| variants.as_slice())
    }

    fn variants_of(&self, ty: &TypeInfo, field: &str) -> Option<&[String]> {
        self.variants(ty.columns.iter().find(|(name, _)| name == field)?.1.trim_end_matches('?'))
    }

    /// The type whose arguments are being written after these words.
    fn open_atom(&self, words: &[&str]) -> Option<&TypeInfo> {
        let mut depth = 0;
        let open = words.iter().rposition(|&word| {
            depth += i32::from(word == ")") - i32::from(word == "(");
            depth < 0
        })?;
        match &words[..open] {
            [.., name, ".", _] | [.., name] => self.find(name),
            [] => None,
        }
    }

    /// What may follow `owner.`: a type's events, an enum's variants, or a variable's features.
    fn members(&self, owner: &str, words: &[&str]) -> Vec<String> {
        match (self.find(owner), self.variants(owner)) {
            (Some(ty), _) if ty.kind == "pattern" => vec!["partial".into()],
            (Some(ty), _) if is_event(ty) => Vec::new(),
            (Some(_), _) => EVENTS.iter().map(|&event| event.into()).collect(),
            (_, Some(variants)) => variants.to_vec(),
            _ => {
                // A variable that stands first in an existent's atom is one. Any other may be any existent.
                let bound =
                    words.windows(3).find(|three| three[1..] == ["(", owner]).and_then(|three| self.find(three[0]));
                let bound = bound.filter(|ty| matches!(ty.kind, "existent" | "domain"));
                let is_possible = |ty: &&TypeInfo| {
                    bound.map_or(matches!(ty.kind, "existent" | "domain"), |bound| bound.name == ty.name)
                };
                let features = self.types.iter().filter(is_possible).flat_map(|ty| &ty.columns);
                features.map(|(name, _)| name.clone()).chain(["start".into(), "end".into()]).collect()
            }
        }
    }
}

/// Whether a text is still open, as the path of a `load` or `include` is while it is typed.
fn is_in_text(typed: &str) -> bool {
    tokens(typed).last().is_some_and(|last| last.kind == Kind::Invalid && typed[last.span.range()].starts_with('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_of_the_cursor_decides_what_is_offered() {
        let program = "enum Mood { Glad, Grim } existent Person(id: int, mood: Mood, motto: text);
                       existent Place(id: int, moat: bool); event Greet(a: Person);";
        let names = Names::of(&World::from_text(program, &Default::default()).unwrap());
        for (typed, expected) in [
            ("n = count { Pe", "Person"),
            ("G", "Glad|Greet|Grim"),
            ("Person(p, mo", "mood: |motto: "),
            ("Person.start(p, mood: ", "Glad|Grim"),
            ("Person(p), p.mo", "mood|motto"),
            ("Greet(a), a.mo", "moat|mood|motto"),
            ("Person.e", "end|expire"),
            ("x = Mood.Gl", "Glad"),
            ("Person(somebody) dur", "during"),
            ("Person(somebody), x = some", "somebody"),
            (".de", "describe"),
            (".describe P", "Person|Place"),
            (".format j", "json"),
            (".plot Pl", "Place"),
            (".read Cargo.t", "Cargo.toml"),
        ] {
            let offered: Vec<String> =
                names.complete(typed).unwrap().1.into_iter().map(|pair| pair.replacement).collect();
            assert_eq!(offered.join("|"), expected, "after {typed:?}");
        }
    }
}
