//! `search`, `life`, `episodes`, `told` and `ties`: one existent, and all that names it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{TypeInfo, Value};

use super::cells::{Who, cell, cells};
use super::stories::beat;
use super::{Call, limited};
use crate::failure::{Failure, Result};
use crate::survey::Lens;
use crate::survey::episodes::{self, Episode, What};
use crate::survey::phrases::{atom, columns_naming, fact, literal, number, row};
use crate::survey::subject::{self, Subject};

/// The parts into which a life is cut, to say how often something happened in each.
const PERIODS: usize = 120;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    who: Who,
    #[serde(rename = "type")]
    ty: Option<String>,
    limit: Option<usize>,
}

pub fn subject(lens: &mut Lens, who: &Who) -> Result<Subject> {
    let (ty, reference) = who.resolve(lens)?;
    let missing = format!("there has been no {} `{reference}` as of tick {}", ty.name, lens.tick);
    subject::with_ids(lens, &ty, &[reference])?.pop().ok_or(Failure::Refused(missing))
}

pub fn describe(subject: &Subject) -> Json {
    json!({ "who": cell(&subject.values[0]), "start": subject.start, "end": cell(&subject.end), "row": cells(&subject.values) })
}

pub fn search(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Search {
        text: String,
        limit: Option<usize>,
    }
    let Search { text, limit } = fields.read()?;
    let (limit, found) = (limited(limit, 20, 1000)?, subject::search(&mut lens, text.trim())?);
    Ok(json!({ "total": found.len(), "found": found.iter().take(limit).map(describe).collect::<Json>() }))
}

pub fn life(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    Ok(describe(&subject(&mut lens, &fields.read::<Request>()?.who)?))
}

pub fn episodes(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    let request: Request = fields.read()?;
    let (limit, subject) = (limited(request.limit, 200, 5000)?, subject(&mut lens, &request.who)?);
    let types = request.ty.map_or(Ok(lens.world.types()), |name| lens.ty(&name).map(|ty| vec![ty]))?;
    let last = if let Value::Int(end) = subject.end { end } else { lens.tick };
    let mut lanes = vec![];
    for ty in &types {
        let mut kinds = BTreeMap::<String, Vec<Episode>>::new();
        for episode in episodes::of_type(&mut lens, &subject, ty)? {
            kinds.entry(episode.kind.clone()).or_default().push(episode);
        }
        for (kind, mut alike) in kinds {
            alike.sort_by_key(|episode| episode.start);
            let mut periods = [0u64; PERIODS];
            for episode in &alike {
                let share = (episode.start - subject.start) as f64 / (last - subject.start).max(1) as f64;
                periods[((share * PERIODS as f64) as usize).min(PERIODS - 1)] += 1;
            }
            let listed: Json = alike.iter().take(limit).map(|it| episode(&subject, ty, it)).collect();
            lanes.push(json!({ "kind": kind, "total": alike.len(), "periods": &periods[..], "episodes": listed }));
        }
    }
    Ok(json!({ "lanes": lanes }))
}

fn episode(subject: &Subject, ty: &TypeInfo, episode: &Episode) -> Json {
    let (values, role, [begins, ends]) = match &episode.what {
        What::Row(values) if episode.end == Value::None => (cells(values), None, [Some(fact(ty, "", values)), None]),
        What::Row(values) => (cells(values), None, [".start", ".end"].map(|it| Some(fact(ty, it, values)))),
        What::Other { who, feature } => {
            let who = std::slice::from_ref(who);
            (cells(who), Some(feature), [".start", ".end"].map(|it| Some(fact(ty, it, who))))
        }
        What::Change { feature, value } => {
            let change = format!("{}.change({}, {feature}: _)", ty.name, literal(&subject.values[0]));
            (json!([cell(value)]), Some(feature), [Some(change), None])
        }
    };
    let ends = ends.filter(|_| matches!(episode.end, Value::Int(_)));
    json!({ "start": episode.start, "end": cell(&episode.end), "row": values, "feature": role, "begins": begins, "ends": ends })
}

pub fn told(Call { lens, mut fields, .. }: Call) -> Result<Json> {
    let request: Request = fields.read()?;
    let (limit, (_, who)) = (limited(request.limit, 200, 5000)?, request.who.resolve(&lens)?);
    let beats = lens.world.life(&who, lens.tick)?;
    Ok(
        json!({ "total": beats.len(), "events": episodes::rarest(&beats, limit).into_iter().map(beat).collect::<Json>() }),
    )
}

pub fn ties(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    let request: Request = fields.read()?;
    let (limit, (own, who)) = (limited(request.limit, 12, 1000)?, request.who.resolve(&lens)?);
    let naming = |lens: &mut Lens, ty: &TypeInfo, columns: &[usize]| {
        let tests: Vec<String> = columns.iter().map(|at| format!("c{at} == $who")).collect();
        lens.ask_about(&who, format!("{}, {}", atom(ty, ty.columns.len()), tests.join(" || ")))
    };
    let features = naming(&mut lens, &own, &[0])?.rows().next().map(|row| cells(&row));
    let mut ties = vec![];
    for ty in lens.world.types() {
        let columns = columns_naming(&ty, &own.name);
        if columns.is_empty() || ty.transient || !lens.sees(&ty) || request.ty.as_ref().is_some_and(|it| *it != ty.name)
        {
            continue;
        }
        let answer = naming(&mut lens, &ty, &columns)?;
        let mut order: Vec<usize> = (0..answer.len()).collect();
        if ty.kind == "affinity" {
            let size = |&at: &usize| number(&answer.value(at, ty.columns.len() - 1)).map_or(0.0, f64::abs);
            order.sort_by(|a, b| size(b).total_cmp(&size(a)));
        }
        let rows: Vec<_> = order.iter().take(limit).map(|&at| row(&answer, at)).collect();
        ties.extend((!answer.is_empty()).then(|| {
            json!({
                "type": ty.name,
                "total": answer.len(),
                "rows": rows.iter().map(|row| cells(row)).collect::<Json>(),
                "facts": rows.iter().map(|row| fact(&ty, "", row)).collect::<Json>(),
            })
        }));
    }
    Ok(json!({ "who": cell(&who), "row": features, "ties": ties }))
}
