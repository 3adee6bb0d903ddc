//! A fact as people write it, with names where `why` wants ids.

use whilom::{TypeInfo, Value, World};

use super::phrases::{is_existent, literal, tokens, unquoted};
use super::{Lens, subject};
use crate::failure::Result;

/// The fact as [`World::why`] takes it, with names as of a tick or of now. `at` follows it unless it has its own.
pub fn spelled_out(world: &mut World, tick: Option<i64>, fact: &str, at: &str) -> Result<String> {
    let (fact, lens) = (fact.trim().trim_end_matches(';'), &mut Lens { tick: tick.unwrap_or(world.now()), world });
    // Whatever is not a fact is left for `why` to refuse.
    let Some(cuts) = cuts(fact) else { return Ok(fact.into()) };
    let Ok(ty) = lens.ty(fact[..cuts[0]].split('.').next().unwrap_or("").trim()) else { return Ok(fact.into()) };
    let (mut text, mut place) = (String::from(&fact[..=cuts[0]]), 0);
    for pair in cuts.windows(2) {
        let argument = &fact[pair[0] + 1..pair[1]];
        let named = |(name, value): (&str, _)| Some((ty.columns.iter().position(|it| it.0 == name.trim())?, value));
        let (column, value) = argument.split_once(':').and_then(named).unwrap_or((place, argument));
        let id = referent(lens, &ty, column).map(|of| id(lens, &of, value.trim())).transpose()?.flatten();
        text.extend([
            &argument[..argument.len() - value.len()],
            id.as_deref().unwrap_or(value),
            &fact[pair[1]..=pair[1]],
        ]);
        place += 1;
    }
    Ok(match &fact[cuts[cuts.len() - 1] + 1..] {
        "" => format!("{text} at {at}"),
        rest => text + rest,
    })
}

/// Where the first bracket is, each comma between its arguments, and its match.
fn cuts(fact: &str) -> Option<Vec<usize>> {
    let (mut cuts, mut depth) = (vec![], 0);
    for token in tokens(fact) {
        let word = &fact[token.span.range()];
        depth += i32::from(matches!(word, "(" | "[")) - i32::from(matches!(word, ")" | "]"));
        match (word, depth) {
            ("(" | "[" | ",", 1) => cuts.push(token.span.range().start),
            (")" | "]", 0) if !cuts.is_empty() => return Some([cuts, vec![token.span.range().start]].concat()),
            _ => {}
        }
    }
    None
}

/// The existent that a column names, if it has a past in which to look for one.
fn referent(lens: &Lens, ty: &TypeInfo, column: usize) -> Option<TypeInfo> {
    let name = if column == 0 && is_existent(ty) { &ty.name } else { ty.columns.get(column)?.1.trim_end_matches('?') };
    lens.ty(name).ok().filter(|it| !it.transient)
}

/// The id that an argument stands for, unless the language can read it as it is.
fn id(lens: &mut Lens, of: &TypeInfo, written: &str) -> Result<Option<String>> {
    let (has_texts, is_quoted) = (of.columns[0].1 == "text", written != unquoted(written));
    let is_variable = tokens(written).len() == 1 && written.starts_with(|it: char| it.is_lowercase() || it == '_');
    let value = lens.world.query(format!("value = {written}")).ok().and_then(|it| it.rows().next()?.pop());
    if written.is_empty() || is_variable || value.is_some() && !is_quoted {
        return Ok(None);
    }
    let name = if let Some(Value::Text(text)) = &value { text } else { beside_a_name(written).unwrap_or(written) };
    let find = |lens: &mut Lens| subject::find_among(lens, vec![of.clone()], name, !(has_texts && is_quoted));
    // One may ask why someone does not exist yet.
    let later = |failure, lens: &mut Lens| match lens.world.now() {
        now if now > lens.tick => find(&mut Lens { tick: now, world: lens.world }).map_err(|_| failure),
        _ => Err(failure),
    };
    match find(lens).or_else(|failure| later(failure, lens)) {
        Ok(found) => Ok(Some(literal(&found.values[0]))),
        // One may ask why there is none with an id.
        Err(_) if has_texts && is_quoted => Ok(None),
        Err(failure) => Err(failure),
    }
}

/// The id in `Ada (7)`, as explanations and lives have it, or in `7 Ada`, as tables do.
fn beside_a_name(written: &str) -> Option<&str> {
    let after = written.strip_suffix(')').and_then(|it| it.rsplit_once(" (")).map(|it| unquoted(it.1));
    after.or(written.split_once(' ').map(|it| it.0).filter(|id| id.parse::<i64>().is_ok()))
}
