//! `domains` and `observe`: what is awake and why, and moving the one whom that depends on.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{Phrase, TypeInfo, Value};

use super::Call;
use super::cells::{Who, cell};
use super::map::{Spot, Window, bounds, thin};
use crate::failure::{Failure, Result};
use crate::survey::Lens;
use crate::survey::phrases::{STATUS, is_event, is_existent, row};
use crate::survey::places::{self, Place};

/// So many of a type are listed wherever they are, and if they are nowhere. Those that are awake come first.
const ALWAYS_LISTED: usize = 2000;

pub fn domains(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        window: Option<Window>,
    }
    let (Request { window }, types) = (fields.read()?, lens.world.types());
    let layers: Result<Json> =
        types.iter().filter(|ty| ty.kind == "domain").map(|ty| layer(&mut lens, ty, window)).collect();
    let observer = types.iter().find(|ty| ty.look.observer).map(|ty| observer(&mut lens, ty)).transpose()?;
    Ok(json!({ "layers": layers?, "observer": observer }))
}

/// The expressions for each summary field. One that has parts has a name for each.
fn summary_parts(lens: &Lens, ty: &TypeInfo) -> Vec<Vec<(String, String)>> {
    let enums = lens.world.enums();
    let parts = |(field, kind): &(String, &str)| match *kind {
        "bounds" => ["lo", "mean", "hi"].map(|part| (part.into(), format!("d.{field}.{part}"))).into(),
        "shares" => {
            let of = enums.iter().find(|(name, _)| ty.columns.contains(&(field.clone(), name.clone())));
            let values = of.map_or_else(|| vec!["false".into(), "true".into()], |(_, variants)| variants.clone());
            values.into_iter().map(|it| (it.clone(), format!("d.{field}[{it}]"))).collect()
        }
        _ => vec![(String::new(), format!("d.{field}"))],
    };
    ty.summary.iter().map(parts).collect()
}

fn layer(lens: &mut Lens, ty: &TypeInfo, window: Option<Window>) -> Result<Json> {
    let parts = summary_parts(lens, ty);
    let summary: String = parts.iter().flatten().enumerate().map(|(nth, it)| format!(", s{nth} = {}", it.1)).collect();
    let kind = ty.look.colour.filter(|&at| !ty.summary.iter().any(|it| it.0 == ty.columns[at].0));
    let kind = kind.map(|at| format!(", kind = d.{}", ty.columns[at].0)).unwrap_or_default();
    let (name, status) = (&ty.name, STATUS.join(", "));
    let query =
        format!(r#"{name}(d), {name}.status(d, {status}){summary}{kind} order by state == "asleep", attention desc"#);
    let (answer, places) = (lens.ask(&query)?, places::whereabouts(lens, ty)?);
    let place = |row: usize| places.get(&answer.value(row, 0).to_string()).copied();
    let mut states = BTreeMap::<String, usize>::new();
    (0..answer.len()).for_each(|row| *states.entry(answer.value(row, 1).to_string()).or_default() += 1);
    let mut spots: Vec<Spot> = (0..answer.len()).filter_map(|row| Some((row, place(row)?))).collect();
    let (bounds, grain) = (bounds(&spots), thin(&mut spots, window));
    let listed: BTreeSet<usize> = (0..answer.len().min(ALWAYS_LISTED)).chain(spots.iter().map(|spot| spot.0)).collect();
    let describe = |at: usize| {
        let mut cells = row(&answer, at).into_iter().map(|value| cell(&value));
        let mut object = json!({ "who": cells.next(), "place": place(at) });
        STATUS.iter().zip(&mut cells).for_each(|(name, cell)| object[name] = cell);
        let field = |parts: &Vec<(String, String)>| match &parts[..] {
            [(name, _)] if name.is_empty() => cells.next().unwrap_or_default(),
            _ => parts.iter().map(|(name, _)| name.clone()).zip(&mut cells).collect(),
        };
        object["summary"] = parts.iter().map(field).collect();
        object["kind"] = cells.next().into();
        object
    };
    let domains: Json = listed.into_iter().map(describe).collect();
    Ok(json!({ "type": name, "states": states, "bounds": bounds, "grain": grain, "domains": domains }))
}

fn observer(lens: &mut Lens, ty: &TypeInfo) -> Result<Json> {
    let places: Vec<Place> = if is_event(ty) { vec![] } else { places::whereabouts(lens, ty)?.into_values().collect() };
    Ok(json!({ "type": ty.name, "places": places }))
}

pub fn observe(mut call: Call) -> Result<Json> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        x: f64,
        y: f64,
        on: Option<Who>,
    }
    let Request { x, y, on } = call.fields.read()?;
    call.require_the_present()?;
    let lens = &mut call.lens;
    let ty = lens.world.types().into_iter().find(|ty| ty.look.observer).ok_or_else(|| {
        Failure::Refused("this world has no observer\nhelp: name one, as in `show Walker(observer);`".into())
    })?;
    let mut values = vec![];
    for (column, number) in places::position(&ty).into_iter().flatten().zip([x, y]) {
        let is_whole = ty.columns[column].1.starts_with("int");
        values.push((column, if is_whole { Value::Int(number.round() as i64) } else { Value::Float(number) }));
    }
    let stands_on =
        ty.look.on.or_else(|| places::references(lens, &ty).first().map(|it| it.0).filter(|_| values.is_empty()));
    if let Some(column) = stands_on {
        let ground = lens.ty(ty.columns[column].1.trim_end_matches('?'))?;
        let named = on.map(|who| who.resolve(lens)).transpose()?.filter(|(of, _)| of.name == ground.name);
        values.push((column, named.map_or_else(|| nearest(lens, &ground, [x, y]), |(_, who)| Ok(who))?));
    }
    if values.is_empty() {
        return Err(Failure::Refused(format!("`{}` has no `x` and `y`, and stands on nothing", ty.name)));
    }
    let text = input(lens, &ty, &values.iter().map(|it| it.0).collect::<Vec<_>>());
    lens.world.input(
        values.into_iter().fold(Phrase::new(text), |it, (column, value)| it.with(&format!("v{column}"), value)),
    )?;
    Ok(json!({ "tick": lens.tick + 1 }))
}

/// What sets these columns of the first of an existent. An event is raised, with the first of whatever else it names.
fn input(lens: &Lens, ty: &TypeInfo, columns: &[usize]) -> String {
    let first = |of: &str, variable: &str| format!("argmin({variable}.id) {{ {of}({variable}) }}");
    if is_existent(ty) {
        let heads: Vec<String> = columns.iter().map(|&at| format!("set p.{} = $v{at}", ty.columns[at].0)).collect();
        return format!("{} when {}", heads.join(", "), first(&ty.name, "p"));
    }
    let mut arguments: Vec<String> = columns.iter().map(|&at| format!("{}: $v{at}", ty.columns[at].0)).collect();
    let mut body = vec!["true".to_string()];
    for (at, other) in places::references(lens, ty).into_iter().filter(|(at, _)| !columns.contains(at)) {
        arguments.push(format!("{}: r{at}", ty.columns[at].0));
        body.push(first(&other.name, &format!("r{at}")));
    }
    format!("{}({}) when {}", ty.name, arguments.join(", "), body.join(", "))
}

/// The one that is closest to a point, and of those that cover it the smallest.
fn nearest(lens: &mut Lens, ty: &TypeInfo, point: [f64; 2]) -> Result<Value> {
    let remoteness = |&[x, y, size]: &Place| {
        let [across, down] = [(x, point[0]), (y, point[1])].map(|(low, at)| (low - at).max(at - low - size).max(0.0));
        (across.hypot(down), size)
    };
    let places = places::whereabouts(lens, ty)?;
    let best =
        places.iter().min_by(|a, b| remoteness(a.1).partial_cmp(&remoteness(b.1)).unwrap_or(std::cmp::Ordering::Equal));
    let found = best.and_then(|(id, _)| super::cells::reference(ty, id));
    found.ok_or_else(|| Failure::Refused(format!("no `{}` is on the map for the observer to stand on", ty.name)))
}
