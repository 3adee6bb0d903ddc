//! How a world is made or opened.

use std::path::PathBuf;

use serde::de::DeserializeOwned;

use crate::Value;
use crate::host::{Functions, Row};
use crate::limits::Limits;

/// The settings of a [`World`](crate::World).
///
/// ```
/// let options = whilom::Options::default().seed(7).threads(1).set("PEOPLE", "500");
/// let mut world = whilom::World::from_text("const PEOPLE = 10;", &options)?;
/// assert_eq!(world.query("n = PEOPLE")?.value(0, 0), whilom::Value::Int(500));
/// # Ok::<(), whilom::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) seed: Option<u64>,
    pub(crate) threads: Option<usize>,
    pub(crate) sets: Vec<(String, String)>,
    pub(crate) loads: Vec<(String, PathBuf)>,
    pub(crate) max_rows: Option<u64>,
    pub(crate) max_rounds: Option<u64>,
    pub(crate) out: Option<PathBuf>,
    pub(crate) replace: bool,
    pub(crate) profile: bool,
    pub(crate) read_only: bool,
    pub(crate) literal_plans: bool,
    pub(crate) functions: Functions,
}

impl Options {
    /// The seed of every draw. It is 0 unless it is given.
    #[doc = example!(
        "let mut world = World::from_text(PROGRAM, &Options::default().seed(7))?;",
        "assert_eq!(world.info()?.seed, 7);",
    )]
    pub fn seed(self, seed: u64) -> Options {
        Options { seed: Some(seed), ..self }
    }

    /// How many threads rules run on: all cores unless it is given. It never changes a result.
    #[doc = example!(
        "let mut alone = world.replay(5, &Options::default().threads(1), &mut |_| {})?;",
        "assert_eq!(alone.info()?.digest, world.info()?.digest);",
    )]
    pub fn threads(self, threads: usize) -> Options {
        Options { threads: Some(threads), ..self }
    }

    /// Overrides a constant with an expression of its type. A text needs no quotes.
    #[doc = example!(
        r#"let mut world = World::from_text(PROGRAM, &Options::default().set("DELAY", "2 weeks"))?;"#,
        r#"assert_eq!(world.query("n = DELAY")?.one::<i64>()?, 14);"#,
    )]
    pub fn set(mut self, name: impl Into<String>, value: impl Into<String>) -> Options {
        self.sets.push((name.into(), value.into()));
        self
    }

    /// Swaps the file of a type's `load`, or adds one. For a saved world it appends rows that are later than `now`.
    #[doc = example!(files:
        r#"std::fs::write(folder.join("asks.csv"), "who,day\n2,1900-02-01")?;"#,
        r#"let program = format!("{PROGRAM} load Ask from \"other.csv\" at day;");"#,
        r#"let options = Options::default().load("Ask", folder.join("asks.csv"));"#,
        "assert_eq!(World::from_text(&program, &options)?.last_loaded_tick(), Some(31));",
    )]
    pub fn load(mut self, type_name: impl Into<String>, path: impl Into<PathBuf>) -> Options {
        self.loads.push((type_name.into(), path.into()));
        self
    }

    /// Supplies an `extern fn`. Its arguments are read as a row is by [`Answer::deserialize`](crate::Answer::deserialize):
    /// into a tuple, a `Vec<Value>`, or the type of the only one. An error or a panic fails the tick.
    ///
    /// It is called on the thread that steps the world, at most once in a tick for the same arguments. Its answers are
    /// recorded, so a replay, a fork's past and an explanation never call it.
    ///
    /// ```
    /// let program = "extern fn gap(a: int, b: int): int; event Far(n: int); Far(gap(now, 10)) when true;";
    /// let options = whilom::Options::default().function("gap", |(a, b): (i64, i64)| Ok((a - b).abs()));
    /// let mut world = whilom::World::from_text(program, &options)?;
    /// world.step(3)?;
    /// let mut alone = world.replay(3, &Default::default(), &mut |_| {})?;
    /// assert_eq!(alone.query("Far(n)")?.one::<i64>()?, 7);
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn function<A: DeserializeOwned, R: Into<Value>>(
        mut self,
        name: impl Into<String>,
        function: impl Fn(A) -> Result<R, Box<dyn std::error::Error>> + Send + Sync + 'static,
    ) -> Options {
        let untyped = move |values: &[Value]| {
            let arguments = Row { names: &[], values }.read().map_err(|cause| format!("the call {cause}"))?;
            function(arguments).map(Into::into).map_err(|error| error.to_string())
        };
        self.functions.add(name.into(), std::sync::Arc::new(untyped));
        self
    }

    /// The most rows that one tick or query may make.
    #[doc = example!(
        "let mut world = World::from_text(PROGRAM, &Options::default().max_rows(1000))?;",
        r#"assert!(world.query("n in 0..5000").is_err());"#,
    )]
    pub fn max_rows(self, rows: u64) -> Options {
        Options { max_rows: Some(rows), ..self }
    }

    /// The most rounds that a fixed point may take.
    #[doc = example!(
        r#"let endless = "event Count(n: int); Count(0) when true; Count(n + 1) when Count(n);";"#,
        "assert!(World::from_text(endless, &Options::default().max_rounds(10))?.step(1).is_err());",
    )]
    pub fn max_rounds(self, rounds: u64) -> Options {
        Options { max_rounds: Some(rounds), ..self }
    }

    /// The file in which a new world is kept. Without one, nothing outlasts the [`World`](crate::World).
    #[doc = example!(files:
        r#"World::from_text(PROGRAM, &Options::default().out(folder.join("new.whdb")))?.step(9)?;"#,
        r#"assert_eq!(World::open(folder.join("new.whdb"), &Options::default())?.now(), 9);"#,
    )]
    pub fn out(self, path: impl Into<PathBuf>) -> Options {
        Options { out: Some(path.into()), ..self }
    }

    /// Whether that file may replace one that exists.
    #[doc = example!(files:
        r#"let options = Options::default().out(folder.join("asks.whdb"));"#,
        "assert!(World::from_text(PROGRAM, &options).is_err());",
        "World::from_text(PROGRAM, &options.replace(true))?;",
    )]
    pub fn replace(self, replace: bool) -> Options {
        Options { replace, ..self }
    }

    /// Whether a saved world refuses every change. Views, patterns and other definitions can still be added.
    #[doc = example!(files:
        r#"assert!(World::open(folder.join("asks.whdb"), &Options::default().read_only(true))?.step(1).is_err());"#,
    )]
    pub fn read_only(self, read_only: bool) -> Options {
        Options { read_only, ..self }
    }

    /// Whether each rule is timed, for [`World::profile`](crate::World::profile).
    #[doc = example!(
        "let mut world = World::from_text(PROGRAM, &Options::default().profile(true))?;",
        "world.step(100)?;",
        "assert_ne!(world.profile().value(0, 2), Value::Float(0.0));",
    )]
    pub fn profile(self, profile: bool) -> Options {
        Options { profile, ..self }
    }

    /// While a call lasts, asks now and then on its thread whether to cancel it. Python sees Ctrl-C only so.
    #[doc(hidden)]
    pub fn poll(mut self, should_cancel: fn() -> bool) -> Options {
        self.functions.poll = Some(should_cancel);
        self
    }

    /// Runs every body as it is written, so that tests can compare the planner with it.
    #[doc(hidden)]
    pub fn literal_plans(self) -> Options {
        Options { literal_plans: true, ..self }
    }

    /// These limits, with those that are given here in their place.
    pub(crate) fn limits(&self, standing: Limits) -> Limits {
        Limits { rows: self.max_rows.unwrap_or(standing.rows), rounds: self.max_rounds.unwrap_or(standing.rounds) }
    }
}
