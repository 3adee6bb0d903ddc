//! `population` and `ages`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{TypeInfo, Value};

use super::Call;
use super::cells::cell;
use crate::failure::{Failure, Result};
use crate::survey::phrases::{is_event, round_step};
use crate::survey::population::{self, Ages, Curve};

/// The most bars of one side of a pyramid.
const BANDS: f64 = 24.0;
const MAX_SIDES: usize = 12;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    #[serde(rename = "type")]
    ty: String,
    column: Option<usize>,
}

impl Request {
    fn column<'t>(&self, ty: &'t TypeInfo) -> Result<Option<&'t str>> {
        let name = |at: usize| ty.columns.get(at).ok_or(Failure::Usage(format!("`{}` has no column {at}", ty.name)));
        Ok(self.column.map(name).transpose()?.map(|(name, _)| name.as_str()))
    }
}

pub fn curve(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    let since = fields.take("since", "a tick")?.unwrap_or(0).clamp(0, lens.tick);
    let request: Request = fields.read()?;
    let ty = lens.ty(&request.ty)?;
    if let Some((column, _)) = request.column.zip(request.column(&ty)?) {
        let means = population::means(&mut lens, &ty, column, since)?;
        return Ok(json!({ "points": means.iter().map(|(tick, mean)| json!([cell(tick), mean])).collect::<Json>() }));
    }
    let Curve { step, points } = population::curve(&mut lens, &ty, since)?;
    Ok(json!({ "points": points, "period": is_event(&ty).then_some(step) }))
}

pub fn ages(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    let request: Request = fields.read()?;
    let ty = lens.ty(&request.ty)?;
    let Ages { in_years, by, sides } = population::ages(&mut lens, &ty, request.column(&ty)?)?;
    if sides.len() > MAX_SIDES {
        return Err(Failure::Refused(format!("that column has {} values, and the limit is {MAX_SIDES}", sides.len())));
    }
    let least = (sides.iter().flat_map(|(_, ages)| ages).fold(0.0, |most, age| age.max(most)) + 1.0) / BANDS;
    let width = round_step(least.max(1.0));
    let side = |(value, ages): &(Value, Vec<f64>)| {
        let mut bands = BTreeMap::<usize, u64>::new();
        ages.iter().for_each(|age| *bands.entry((age / width) as usize).or_default() += 1);
        let all = 0..bands.keys().last().map_or(0, |last| last + 1);
        json!({ "value": cell(value), "counts": all.map(|band| bands.get(&band).copied().unwrap_or(0)).collect::<Json>() })
    };
    let unit = if in_years { "years" } else { "ticks" };
    Ok(json!({ "unit": unit, "width": width, "by": by, "sides": sides.iter().map(side).collect::<Json>() }))
}
