//! `.map`: whatever has an `x` and a `y`, as tiles.

use whilom::{Answer, TypeInfo};

use super::{Command, Takes, types};
use crate::failure::{Failure, Result};
use crate::output::{Format, Legend};
use crate::shell::Shell;
use crate::shell::chart::{self, Tile};
use crate::survey::phrases::number;
use crate::survey::places;

const FEW_LAYERS: usize = 5;

pub const MAP: Command = Command {
    name: "map",
    argument: "[TYPE|QUERY]",
    summary: "draw whatever has columns named x and y",
    details: "Alone, it draws every such type, the rarest on top, marked by its first enum column.
A query is marked by its last column other than x and y: a letter for each kind, or a shade for a number.

  .map
  .map Place
  .map Place(p, x: x, y: y), n = count { Home(_, p) }",
    takes: Takes::Query,
    run,
};

fn run(shell: &mut Shell, argument: &str) -> Result {
    let mut layers = Vec::new();
    for (name, query) in queries(shell, argument)? {
        let answer = shell.ask(&query)?;
        match shell.printer.format {
            Format::Table => layers.push(tiles(&Legend::of(&mut shell.world, shell.at), &name, &answer)?),
            _ => shell.show(&answer)?,
        }
    }
    if layers.is_empty() {
        return Ok(());
    }
    layers.sort_by_key(|layer| std::cmp::Reverse(layer.len()));
    shell.printer.text(&chart::map(&layers.into_iter().flatten().collect::<Vec<_>>()))
}

/// Each layer's name and query.
fn queries(shell: &mut Shell, argument: &str) -> Result<Vec<(String, String)>> {
    if argument.contains(|character: char| !character.is_alphanumeric() && character != '_') {
        return Ok(vec![("row".into(), argument.into())]);
    }
    let types = match argument {
        "" => usual(places::layers(&shell.lens())),
        name => vec![types::named(&shell.world, name)?],
    };
    let queries: Vec<_> = types.iter().filter_map(|ty| Some((ty.name.clone(), places::tiles(ty)?))).collect();
    if queries.is_empty() {
        let which = if argument.is_empty() { "no type has".into() } else { format!("`{argument}` does not have") };
        return Err(Failure::Refused(format!("{which} columns named x and y\nhelp: give a query that binds x and y")));
    }
    Ok(queries)
}

/// A cell shows one thing. So where many types stand on a ground of squares, only it and the observer are drawn.
fn usual(mut layers: Vec<TypeInfo>) -> Vec<TypeInfo> {
    if layers.len() > FEW_LAYERS && layers.iter().any(|ty| ty.look.size.is_some()) {
        layers.retain(|ty| ty.look.size.is_some() || ty.look.observer);
    }
    layers
}

fn tiles(legend: &Legend, name: &str, answer: &Answer) -> Result<Vec<Tile>> {
    let axis = |axis: &str| answer.columns().iter().position(|column| column.name() == axis);
    let (Some(x), Some(y)) = (axis("x"), axis("y")) else {
        return Err(Failure::Refused("a map needs a query with columns named x and y".into()));
    };
    let mark = (0..answer.columns().len()).rfind(|column| ![x, y].contains(column));
    let tile = |row| {
        let value = mark.map(|column| answer.value(row, column));
        let kind = value.as_ref().map_or(name.into(), |value| legend.by_name(value));
        let amount = value.as_ref().and_then(number);
        Some(Tile { x: number(&answer.value(row, x))?, y: number(&answer.value(row, y))?, kind, amount })
    };
    Ok((0..answer.len()).filter_map(tile).collect())
}
