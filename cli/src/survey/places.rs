//! Which types are on the map, and where things are.

use std::collections::BTreeMap;

use whilom::{Answer, TypeInfo};

use super::Lens;
use super::phrases::{atom, atom_with, is_existent, number};
use crate::failure::Result;

/// `x`, `y` and the side of a square, which is 0 for a point.
pub type Place = [f64; 3];

/// The columns of a type's `x` and `y`.
pub fn position(ty: &TypeInfo) -> Option<[usize; 2]> {
    Some([ty.look.x?, ty.look.y?])
}

/// The types that have a position as of the lens's tick.
pub fn layers(lens: &Lens) -> Vec<TypeInfo> {
    lens.world.types().into_iter().filter(|ty| position(ty).is_some() && lens.sees(ty)).collect()
}

/// A query for the `x` and `y` of a type's rows and, if anything colours them, their `kind`.
pub fn tiles(ty: &TypeInfo) -> Option<String> {
    let [x, y] = position(ty)?;
    let kind = ty.look.colour.filter(|at| ![x, y].contains(at)).map(|at| (at, "kind"));
    Some(atom_with(ty, &[(x, "x"), (y, "y")].into_iter().chain(kind).collect::<Vec<_>>()))
}

/// The columns of a type that refer to another existent, each with that type. The one that it stands `on` is first.
pub fn references(lens: &Lens, ty: &TypeInfo) -> Vec<(usize, TypeInfo)> {
    let other = |at: usize| lens.ty(ty.columns[at].1.trim_end_matches('?')).ok().filter(|it| it.name != ty.name);
    let mut all: Vec<_> = (0..ty.columns.len()).filter_map(|at| Some((at, other(at).filter(is_existent)?))).collect();
    all.sort_by_key(|(at, _)| ty.look.on != Some(*at));
    all
}

/// Where each of an existent is, by its id: at its own position, or else at that of a type whose rows begin with it,
/// or else where the first thing that it refers to is.
pub fn whereabouts(lens: &mut Lens, ty: &TypeInfo) -> Result<BTreeMap<String, Place>> {
    locate(lens, ty, &mut vec![])
}

/// `tried` keeps a circle of references from going round.
fn locate(lens: &mut Lens, ty: &TypeInfo, tried: &mut Vec<String>) -> Result<BTreeMap<String, Place>> {
    let mut layers = layers(lens);
    layers.sort_by_key(|layer| layer.name != ty.name);
    if let Some(layer) = layers.iter().find(|layer| layer.name == ty.name || layer.columns[0].1 == ty.name) {
        return positions(lens, layer);
    }
    tried.push(ty.name.clone());
    for (column, other) in references(lens, ty) {
        let places =
            if tried.contains(&other.name) || !lens.sees(ty) { continue } else { locate(lens, &other, tried)? };
        if !places.is_empty() {
            let answer = lens.ask(atom_with(ty, &[(0, "it"), (column, "on")]))?;
            return Ok(answer
                .rows()
                .filter_map(|it| Some((it[0].to_string(), *places.get(&it[1].to_string())?)))
                .collect());
        }
    }
    Ok(BTreeMap::new())
}

/// The place in each row of a type, by its first column.
fn positions(lens: &mut Lens, ty: &TypeInfo) -> Result<BTreeMap<String, Place>> {
    let answer = lens.ask(atom(ty, ty.columns.len()))?;
    Ok((0..answer.len()).filter_map(|row| Some((answer.value(row, 0).to_string(), place(ty, &answer, row)?))).collect())
}

/// The place of a row of an answer that has all of a type's columns.
pub fn place(ty: &TypeInfo, answer: &Answer, row: usize) -> Option<Place> {
    let read = |column: Option<usize>| number(&answer.value(row, column?));
    Some([read(ty.look.x)?, read(ty.look.y)?, read(ty.look.size).unwrap_or(0.0)])
}
