//! Finds whom the user means, among all who ever existed.

use whilom::{TypeInfo, Value};

use crate::failure::{Failure, Result};
use crate::output::Legend;
use crate::shell::Shell;
use crate::shell::dot::unquoted;
use crate::shell::phrases::{atom, row};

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
    PartOfName,
}

pub fn find(shell: &mut Shell, who: &str) -> Result<Subject> {
    let (types, wanted) = narrow(shell.world.types(), who);
    let (mut best, mut found) = (Likeness::PartOfName, Vec::new());
    for ty in types {
        let everyone = shell.ask(&format!("{} during (s, e)", atom(&ty, ty.columns.len())))?;
        let references: Vec<Value> = (0..everyone.len()).map(|at| everyone.value(at, 0)).collect();
        for (at, name) in shell.world.labels(&references).into_iter().enumerate() {
            let Some(likeness) = likeness(&references[at], name, wanted) else { continue };
            if likeness < best {
                (best, found) = (likeness, Vec::new());
            }
            let mut values = row(&everyone, at);
            if let (true, Some(end), Some(Value::Int(start))) = (likeness == best, values.pop(), values.pop()) {
                found.push(Subject { ty: ty.clone(), values, start, end });
            }
        }
    }
    // An id that several types use means the one that was declared first.
    if best == Likeness::Id {
        found.truncate(1);
    }
    match found.len() {
        0 => Err(Failure::Refused(format!("nobody and nothing has the id or name `{wanted}` as of this tick"))),
        1 => Ok(found.remove(0)),
        _ => Err(ambiguous(&Legend::of(&mut shell.world), wanted, &found)),
    }
}

/// The types to look in and the rest of the text, for `7`, `Person 7` and `Person(7)` alike.
fn narrow(mut types: Vec<TypeInfo>, who: &str) -> (Vec<TypeInfo>, &str) {
    types.retain(|ty| ty.kind == "existent" && !ty.transient);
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
    if name == wanted { Some(Likeness::Name) } else { name.contains(&wanted).then_some(Likeness::PartOfName) }
}

fn ambiguous(legend: &Legend, wanted: &str, found: &[Subject]) -> Failure {
    let line =
        |one: &Subject| format!("\n  .life {} {}    {}", one.ty.name, one.values[0], legend.by_name(&one.values[0]));
    let listed: String = found.iter().take(LISTED).map(line).collect();
    Failure::Refused(format!("`{wanted}` fits {} lives\nhelp: choose by id, as in{listed}", found.len()))
}
