//! Properties that hold of every program, tried on generated ones. Each is seeded; `WHILOM_LONG=1` tries more.

mod bodies;
mod dice;
mod history;
mod limits;
mod narrowing;
mod plans;
mod views;
mod worlds;

use whilom::{Options, World};

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..if std::env::var_os("WHILOM_LONG").is_some() { 25 * quick } else { quick }
}

fn start(program: &str, options: Options) -> World {
    World::from_text(program, &options).unwrap_or_else(|error| panic!("{error}\n\n{program}"))
}

fn rows_at(world: &mut World, query: &str, tick: i64) -> Vec<String> {
    let answer = world.query_at(query, tick).unwrap_or_else(|error| panic!("{error}"));
    answer.rows().map(|row| row.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")).collect()
}

fn rows(world: &mut World, query: &str) -> Vec<String> {
    rows_at(world, query, world.now())
}
