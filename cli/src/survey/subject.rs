//! Finds whom the user means, among all who ever existed.

use whilom::{Phrase, TypeInfo, Value};

use super::Lens;
use super::phrases::{atom, columns_naming, is_existent, row, unquoted};
use crate::failure::{Failure, Result};
use crate::output::Legend;

/// How many of those who match an error lists.
const LISTED: usize = 8;

pub struct Subject {
    pub ty: TypeInfo,
    /// The reference, and then the latest features.
    pub values: Vec<Value>,
    pub start: i64,
    /// A tick, or `eschaton`.
    pub end: Value,
}

/// How well a subject matches, the best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Id,
    Name,
    WordsOfName,
    PartOfName,
}

impl Subject {
    /// From a row of [`everyone`].
    fn of(ty: &TypeInfo, mut values: Vec<Value>) -> Option<Self> {
        let (Some(end), Some(Value::Int(start))) = (values.pop(), values.pop()) else { return None };
        Some(Self { ty: ty.clone(), values, start, end })
    }
}

fn everyone(ty: &TypeInfo) -> String {
    format!("{} during (s, e)", atom(ty, ty.columns.len()))
}

/// Those of a type that have one of these ids.
pub fn with_ids(lens: &mut Lens, ty: &TypeInfo, ids: &[Value]) -> Result<Vec<Subject>> {
    let mut found = vec![];
    for some in ids.chunks(50) {
        let list = (0..some.len()).map(|nth| format!("$id{nth}")).collect::<Vec<_>>().join(", ");
        let query = Phrase::new(format!("_who in [{list}], {}, c0 == _who", everyone(ty)));
        let answer =
            lens.ask(some.iter().enumerate().fold(query, |it, (nth, id)| it.with(&format!("id{nth}"), id.clone())))?;
        found.extend(answer.rows().filter_map(|values| Subject::of(ty, values)));
    }
    Ok(found)
}

/// All whose id or name fits, the best first.
fn alike(lens: &mut Lens, types: Vec<TypeInfo>, wanted: &str) -> Result<Vec<(Likeness, Subject)>> {
    let mut found = Vec::new();
    for ty in types {
        let all = lens.ask(everyone(&ty))?;
        let references: Vec<Value> = (0..all.len()).map(|at| all.value(at, 0)).collect();
        let (names, now) = (lens.world.labels(&references, lens.tick), lens.world.now());
        // Someone who has been looked up in the present can be followed into the past by the same name.
        let latest = if lens.tick < now { lens.world.labels(&references, now) } else { vec![None; names.len()] };
        for (at, names) in names.into_iter().zip(latest).enumerate() {
            let best = [names.0, names.1].into_iter().filter_map(|name| likeness(&references[at], name, wanted)).min();
            found.extend(best.and_then(|it| Some((it, Subject::of(&ty, row(&all, at))?))));
        }
    }
    found.sort_by_key(|(likeness, _)| *likeness);
    Ok(found)
}

/// All who may be meant, the likeliest first.
pub fn search(lens: &mut Lens, who: &str) -> Result<Vec<Subject>> {
    let (types, wanted) = narrow(lens.world.types(), who);
    Ok(alike(lens, types, wanted)?.into_iter().map(|(_, subject)| subject).collect())
}

/// The one who is meant.
pub fn find(lens: &mut Lens, who: &str) -> Result<Subject> {
    let (types, wanted) = narrow(lens.world.types(), who);
    find_among(lens, types, wanted, true)
}

/// The one of these types who has an id, a name or, if that will do, part of one.
pub fn find_among(lens: &mut Lens, types: Vec<TypeInfo>, wanted: &str, part_will_do: bool) -> Result<Subject> {
    let all = alike(lens, types, wanted)?;
    let best = all.first().map(|(likeness, _)| *likeness).filter(|&it| part_will_do || it <= Likeness::Name);
    let mut found: Vec<Subject> = all.into_iter().filter(|it| Some(it.0) == best).map(|it| it.1).collect();
    // An id that several types use means the chief of them.
    if best == Some(Likeness::Id) {
        found.truncate(1);
    }
    match found.len() {
        0 => Err(Failure::Refused(format!("nobody and nothing has the id or name `{wanted}` as of this tick"))),
        1 => Ok(found.remove(0)),
        _ => Err(ambiguous(&Legend::of(lens.world, Some(lens.tick)), wanted, &found)),
    }
}

/// The existents whose history is kept, with those that the most types name first.
pub fn existents(types: &[TypeInfo]) -> Vec<TypeInfo> {
    let mut existents: Vec<TypeInfo> = types.iter().filter(|ty| is_existent(ty) && !ty.transient).cloned().collect();
    let weight = |it: &TypeInfo| types.iter().filter(|ty| !columns_naming(ty, &it.name).is_empty()).count();
    existents.sort_by_cached_key(|it| std::cmp::Reverse(weight(it)));
    existents
}

/// The types to look in and the rest of the text, for `7`, `Person 7` and `Person(7)` alike.
fn narrow(types: Vec<TypeInfo>, who: &str) -> (Vec<TypeInfo>, &str) {
    let mut types = existents(&types);
    match who.split_once([' ', '(']) {
        Some((name, rest)) if types.iter().any(|ty| ty.name == name) => {
            types.retain(|ty| ty.name == name);
            let rest = if who[name.len()..].starts_with('(') { rest.trim_end_matches(')') } else { rest };
            (types, unquoted(rest.trim()))
        }
        _ => (types, unquoted(who)),
    }
}

fn likeness(reference: &Value, name: Option<String>, wanted: &str) -> Option<Likeness> {
    if reference.to_string() == wanted {
        return Some(Likeness::Id);
    }
    let (name, wanted) = (name?.to_lowercase(), wanted.to_lowercase());
    if name == wanted {
        return Some(Likeness::Name);
    }
    words(&wanted).all(|word| name.contains(word)).then(|| {
        let is_whole = words(&name).count() == words(&wanted).count() && words(&name).all(|it| wanted.contains(it));
        if is_whole { Likeness::WordsOfName } else { Likeness::PartOfName }
    })
}

/// They may come in any order, since data often has `Hughes, Billy`.
fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split([' ', ',']).filter(|word| !word.is_empty())
}

fn ambiguous(legend: &Legend, wanted: &str, found: &[Subject]) -> Failure {
    let when = |tick: i64| legend.date(tick).unwrap_or_else(|| format!("tick {tick}"));
    let line = |Subject { ty, values, start, end }: &Subject| {
        let until = if let Value::Int(end) = end { format!(" to {}", when(*end)) } else { String::new() };
        format!("\n  {} {}: {}, from {}{until}", ty.name, values[0], legend.by_name(&values[0]), when(*start))
    };
    let listed: String = found.iter().take(LISTED).map(line).collect();
    Failure::Refused(format!("`{wanted}` fits {} lives\nhelp: give the id of one:{listed}", found.len()))
}
