//! Domains from outside: each promise under a random observer, and what the examples that use them do.
//!
//! The random tests are seeded, and `WHILOM_LONG=1` tries more.

mod agreement;
mod channels;
mod country;
mod crowds;
mod packets;
mod promises;
mod range;
#[allow(dead_code, reason = "other targets use the rest of it")]
#[path = "../sandbox.rs"]
mod sandbox;
mod scenes;
mod shell;
mod species;

use std::path::{Path, PathBuf};

use whilom::{Options, Value, World};

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..if std::env::var_os("WHILOM_LONG").is_some() { 25 * quick } else { quick }
}

fn example(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples").join(path)
}

fn int(value: &Value) -> i64 {
    match value {
        Value::Int(int) => *int,
        Value::Ref { id, .. } => int(id),
        other => panic!("{other:?} is not an int"),
    }
}

fn float(value: &Value) -> f64 {
    if let Value::Float(float) = value { *float } else { int(value) as f64 }
}

/// A world, with calls that fail the test and say where.
struct Game(World);

#[track_caller]
fn sure<T>(result: Result<T, whilom::Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

impl Game {
    #[track_caller]
    fn of(program: &str, options: Options) -> Game {
        Game(sure(World::from_text(program, &options)))
    }

    /// The planet at its smallest.
    fn zyphos_with(options: Options) -> Game {
        Game(sure(World::from_file(example("zyphos/zyphos.wh"), &options.set("SIDE", "2"))))
    }

    /// The same, with the observer at a landmark.
    fn zyphos_at(landmark: &str) -> Game {
        let mut game = Game::zyphos_with(Options::default().threads(1));
        game.play(&format!("Visit({landmark})"), 5);
        game
    }

    #[track_caller]
    fn step(&mut self, ticks: i64) -> &mut Game {
        sure(self.0.step(ticks));
        self
    }

    #[track_caller]
    fn wait(&mut self, duration: &str) -> &mut Game {
        let ticks = sure(self.0.parse_count(duration));
        self.step(ticks)
    }

    /// Gives an input, and runs so many ticks.
    #[track_caller]
    fn play(&mut self, input: &str, ticks: i64) -> &mut Game {
        sure(self.0.input(format!("{input};").as_str()));
        self.step(ticks)
    }

    #[track_caller]
    fn rows(&mut self, query: &str) -> Vec<Vec<Value>> {
        sure(self.0.query(query)).rows().collect()
    }

    #[track_caller]
    fn value(&mut self, expression: &str) -> Value {
        self.rows(&format!("value = {expression}")).remove(0).remove(0)
    }

    #[track_caller]
    fn int(&mut self, expression: &str) -> i64 {
        int(&self.value(expression))
    }

    #[track_caller]
    fn float(&mut self, expression: &str) -> f64 {
        float(&self.value(expression))
    }

    /// Asserts that each line has a solution.
    #[track_caller]
    fn holds(&mut self, claims: &str) -> &mut Game {
        for claim in claims.lines().map(str::trim).filter(|line| !line.is_empty()) {
            assert!(self.int(&format!("count {{ {claim} }}")) > 0, "at tick {}: {claim}", self.0.now());
        }
        self
    }

    #[track_caller]
    fn digest(&mut self) -> u64 {
        sure(self.0.info()).digest
    }
}
