//! `family`: an existent's ancestors, siblings, descendants and partners, the dead included.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{TypeInfo, Value};

use super::cells::{Who, cell, reference};
use super::{Call, life};
use crate::failure::Result;
use crate::survey::phrases::{atom_with, is_event};
use crate::survey::{Lens, subject};

const MAX_RELATIVES: usize = 400;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    who: Who,
    generations: Option<u8>,
}

/// From each id to others.
type Links<'l> = HashMap<&'l str, Vec<&'l str>>;

pub fn tree(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    let Request { who, generations } = fields.read()?;
    let subject = life::subject(&mut lens, &who)?;
    let (descents, root) = (descents(&mut lens, &subject.ty)?, subject.values[0].to_string());
    let (mut up, mut down) = (Links::new(), Links::new());
    for (parent, child) in &descents {
        up.entry(child).or_default().push(parent);
        down.entry(parent).or_default().push(child);
    }
    let (mut kin, generations) = (BTreeSet::from([root.as_str()]), generations.unwrap_or(3));
    let parents = up.get(root.as_str()).cloned().unwrap_or_default();
    let is_whole = walk(&up, vec![&root], generations, &mut kin)
        & walk(&down, vec![&root], generations, &mut kin)
        & walk(&down, parents, 1, &mut kin);
    let couples = couples(&mut lens, &subject.ty, &kin)?;
    let ids: Vec<Value> = kin.iter().filter_map(|id| reference(&subject.ty, id)).collect();
    let mut people = vec![];
    for person in subject::with_ids(&mut lens, &subject.ty, &ids)? {
        let (id, mut object) = (person.values[0].to_string(), life::describe(&person));
        object["parents"] = json!(up.get(id.as_str()).unwrap_or(&vec![]));
        object["children"] = json!(down.get(id.as_str()).unwrap_or(&vec![]));
        object["partners"] = json!(couples.get(&id).unwrap_or(&vec![]));
        people.push(object);
    }
    Ok(json!({ "people": people, "complete": is_whole }))
}

/// Adds those within so many steps. It is false if the limit stopped it.
fn walk<'l>(links: &Links<'l>, mut from: Vec<&'l str>, steps: u8, kin: &mut BTreeSet<&'l str>) -> bool {
    for _ in 0..steps {
        let mut next = vec![];
        for &other in from.iter().filter_map(|id| links.get(id)).flatten() {
            if kin.len() >= MAX_RELATIVES {
                return false;
            }
            next.extend(kin.insert(other).then_some(other));
        }
        from = next;
    }
    true
}

/// Each parent and child that there has been. Types that last are preferred to events, and references to bare ids.
fn descents(lens: &mut Lens, of: &TypeInfo) -> Result<BTreeSet<(String, String)>> {
    let remoteness = |ty: &TypeInfo| {
        let held = ty.columns[ty.look.child.filter(|_| !ty.transient)?].1.trim_end_matches('?');
        match ty.kind {
            "existent" | "domain" if ty.look.child == Some(0) => (ty.name == of.name).then_some(0),
            _ if held == of.name => Some(u8::from(is_event(ty))),
            _ => (held == of.columns[0].1).then_some(2),
        }
    };
    let (types, mut descents) = (lens.world.types(), BTreeSet::new());
    let nearest = types.iter().filter_map(remoteness).min();
    for ty in types.iter().filter(|ty| nearest.is_some() && remoteness(ty) == nearest) {
        let time = if is_event(ty) { "at _" } else { "during (_, _)" };
        for (&parent, child) in ty.look.parents.iter().zip(std::iter::repeat(ty.look.child.unwrap_or(0))) {
            let atom = atom_with(ty, &[(parent, "_p"), (child, "_c")]);
            let answer = lens.ask(format!("{atom} {time}, p = _p, c = _c"))?;
            let known = answer.rows().filter(|row| !row.contains(&Value::None) && row[0] != row[1]);
            descents.extend(known.map(|row| (row[0].to_string(), row[1].to_string())));
        }
    }
    Ok(descents)
}

/// The partners of each of these, earliest first.
fn couples(lens: &mut Lens, of: &TypeInfo, kin: &BTreeSet<&str>) -> Result<BTreeMap<String, Vec<Json>>> {
    let mut couples = BTreeMap::<String, Vec<Json>>::new();
    for ty in lens.world.types().iter().filter(|ty| ty.look.partners && !ty.transient && ty.columns[0].1 == of.name) {
        for row in lens.ask(format!("{}(a, b) during (s, e) order by s", ty.name))?.rows() {
            let orders = if ty.symmetric { &[[0, 1]][..] } else { &[[0, 1], [1, 0]] };
            for &[own, other] in orders.iter().filter(|[own, _]| kin.contains(row[*own].to_string().as_str())) {
                let tie =
                    json!({ "who": cell(&row[other]), "type": ty.name, "start": cell(&row[2]), "end": cell(&row[3]) });
                couples.entry(row[own].to_string()).or_default().push(tie);
            }
        }
    }
    Ok(couples)
}
