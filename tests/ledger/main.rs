//! Saved worlds through the library: going on, revisions, forks, replay, retention and readers.

#[allow(dead_code)]
#[path = "../properties/dice.rs"]
mod dice;
mod fixture;
mod forks;
mod readers;
mod reopening;
mod retention;
mod revisions;
#[allow(dead_code)]
#[path = "../properties/worlds.rs"]
mod worlds;

use std::path::{Path, PathBuf};

use whilom::{Error, Options, World};

/// The root of the repository.
fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The count for a quick run, or with `WHILOM_LONG` for a long one.
fn rounds(quick: u64, long: u64) -> u64 {
    if std::env::var_os("WHILOM_LONG").is_some() { long } else { quick }
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }
}

fn options() -> Options {
    Options::default().threads(1)
}

fn run(program: &str, ticks: i64) -> World {
    let mut world = World::from_text(program, &options()).unwrap();
    world.step(ticks).unwrap();
    world
}

fn open(path: &Path) -> World {
    World::open(path, &options()).unwrap()
}

fn digest(world: &mut World) -> u64 {
    world.info().unwrap().digest
}

/// An answer's rows, as `1 2, 3 4`.
fn ask_at(world: &mut World, query: &str, tick: i64) -> Result<String, Error> {
    let answer = world.query_at(query, tick)?;
    let line = |row: Vec<whilom::Value>| row.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    Ok(answer.rows().map(line).collect::<Vec<_>>().join(", "))
}

#[track_caller]
fn ask(world: &mut World, query: &str) -> String {
    ask_at(world, query, world.now()).unwrap()
}

/// Every type's rows or events as of a tick, or why they cannot be read.
fn contents(world: &mut World, tick: i64) -> Vec<String> {
    let mut queries = vec![];
    for ty in world.types().into_iter().filter(|ty| !ty.transient || tick == world.now()) {
        let columns = (0..ty.columns.len()).map(|at| format!("c{at}")).collect::<Vec<_>>().join(", ");
        queries.push(format!("{}({columns})", ty.name));
        if ty.kind == "pattern" {
            queries.push(format!("{}.partial(stage, {columns})", ty.name));
        }
    }
    queries.sort();
    queries.iter().map(|query| format!("{query}: {:?}", ask_at(world, query, tick).map_err(|it| it.kind()))).collect()
}

/// Replays a world, and compares what the two hold at every tick.
#[track_caller]
fn assert_replays(world: &mut World) {
    let mut again = world.replay(world.now(), &options(), &mut |_| {}).unwrap();
    for tick in 0..=world.now() {
        assert_eq!(contents(&mut again, tick), contents(world, tick), "in tick {tick}");
    }
    again.verify().unwrap();
    world.verify().unwrap();
}
