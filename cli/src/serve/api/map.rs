//! `map`: whatever has a position, thinned to what a screen can show.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value as Json, json};
use whilom::{TypeInfo, Value};

use super::Call;
use super::cells::cells;
use crate::failure::Result;
use crate::survey::phrases::{atom, atom_with, columns_naming, is_existent, number, row};
use crate::survey::{Lens, places};

/// More rows than the square of this are thinned to one in each cell of a grid that is this wide.
const GRID: usize = 160;

/// The least `x` and `y`, and then the greatest.
pub type Window = [f64; 4];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    window: Option<Window>,
}

/// A row's number and place.
pub type Spot = (usize, places::Place);

pub fn map(Call { mut lens, mut fields, .. }: Call) -> Result<Json> {
    let Request { window } = fields.read()?;
    let layers: Result<Json> = places::layers(&lens).iter().map(|ty| layer(&mut lens, ty, window)).collect();
    Ok(json!({ "layers": layers? }))
}

fn layer(lens: &mut Lens, ty: &TypeInfo, window: Option<Window>) -> Result<Json> {
    let answer = lens.ask(atom(ty, ty.columns.len()))?;
    let mut spots: Vec<Spot> =
        (0..answer.len()).filter_map(|row| Some((row, places::place(ty, &answer, row)?))).collect();
    let (total, bounds) = (spots.len(), bounds(&spots));
    let grain = thin(&mut spots, window);
    let rows: Vec<Vec<Value>> = spots.iter().map(|&(at, _)| row(&answer, at)).collect();
    Ok(json!({
        "type": ty.name,
        "total": total,
        "bounds": bounds,
        "grain": grain,
        "crowds": crowds(lens, ty, &rows)?,
        "rows": rows.iter().map(|row| cells(row)).collect::<Json>(),
    }))
}

pub fn bounds(spots: &[Spot]) -> Option<Window> {
    let each = spots.iter().map(|&(_, [x, y, size])| [x, y, x + size, y + size]);
    each.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

/// Keeps what a window shows. If that is too much, it keeps the first in each cell, and gives the side of a cell.
pub fn thin(spots: &mut Vec<Spot>, window: Option<Window>) -> Option<f64> {
    if let Some([left, top, right, bottom]) = window {
        spots.retain(|&(_, [x, y, size])| x + size >= left && x <= right && y + size >= top && y <= bottom);
    }
    let [left, top, right, bottom] = bounds(spots).filter(|_| spots.len() > GRID * GRID)?;
    let (grain, mut taken) = ((right - left).max(bottom - top) / (GRID - 1) as f64, HashSet::new());
    // A cell of a whole number of tiles leaves no seams.
    let grain = if grain > 1.0 { grain.ceil() } else { grain };
    spots.retain(|&(_, [x, y, _])| taken.insert([((x - left) / grain) as u32, ((y - top) / grain) as u32]));
    Some(grain)
}

/// For each type that puts something with no position at one of these, how many it puts at each.
fn crowds(lens: &mut Lens, host: &TypeInfo, rows: &[Vec<Value>]) -> Result<Json> {
    let types = lens.world.types();
    let is_loose = |ty: &TypeInfo| is_existent(ty) && places::position(ty).is_none();
    let names_one = |ty: &TypeInfo| types.iter().any(|it| is_loose(it) && !columns_naming(ty, &it.name).is_empty());
    let mut crowds = vec![];
    for ty in
        types.iter().filter(|ty| is_loose(ty) || matches!(ty.kind, "relation" | "table" | "view") && names_one(ty))
    {
        let columns = columns_naming(ty, &host.name);
        let column = columns.iter().find(|&&at| ty.look.on.is_none_or(|on| on == at));
        let Some(&column) = column.filter(|_| lens.sees(ty)) else { continue };
        let atom = atom_with(ty, &[(column, "host")]);
        let answer = lens.ask(format!("{atom}, n = count {{ {atom} }}"))?;
        let counts: HashMap<String, f64> =
            answer.rows().filter_map(|it| Some((it[0].to_string(), number(&it[1])?))).collect();
        let counts: Json = rows.iter().map(|row| counts.get(&row[0].to_string()).map_or(0, |&it| it as u64)).collect();
        crowds.push(json!({ "type": ty.name, "counts": counts }));
    }
    Ok(crowds.into())
}
