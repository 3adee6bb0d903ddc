//! Branches a world's past.

use std::path::{Path, PathBuf};

use super::open::{refuse_to_replace, source_file, warnings_of};
use super::{Home, World};
use crate::Phrase;
use crate::error::Error;
use crate::ledger::{Ledger, NewFiles, Record, source_records};

/// Where a [`World::fork`] branches off, and what is different from the next tick on.
#[doc = example!(
    r#"let mut quicker = world.fork(&Fork::at(0).set("DELAY", "1"))?;"#,
    "quicker.step(5)?;",
    r#"assert_eq!(quicker.query("Tell(_) at t")?.one::<i64>()?, 2);"#,
)]
#[derive(Clone, Debug)]
#[must_use]
pub struct Fork {
    tick: i64,
    seed: Option<u64>,
    sets: Vec<(String, String)>,
    inputs: Vec<Phrase>,
    program: Option<PathBuf>,
    out: Option<PathBuf>,
    replace: bool,
}

impl Fork {
    /// With the same history through this tick.
    #[doc = example!("assert_eq!(world.fork(&Fork::at(2))?.now(), 2);")]
    pub fn at(tick: i64) -> Fork {
        Fork { tick, seed: None, sets: vec![], inputs: vec![], program: None, out: None, replace: false }
    }

    /// Another seed.
    #[doc = example!("assert_eq!(world.fork(&Fork::at(2).seed(7))?.info()?.seed, 7);")]
    pub fn seed(self, seed: u64) -> Fork {
        Fork { seed: Some(seed), ..self }
    }

    /// Another value for a constant, as in [`Options::set`](crate::Options::set).
    #[doc = example!(
        r#"assert_eq!(world.fork(&Fork::at(2).set("DELAY", "9"))?.query("n = DELAY")?.one::<i64>()?, 9);"#,
    )]
    pub fn set(mut self, name: impl Into<String>, value: impl Into<String>) -> Fork {
        self.sets.push((name.into(), value.into()));
        self
    }

    /// An outside input for the next tick, as in [`World::input`].
    #[doc = example!(
        r#"let mut fork = world.fork(&Fork::at(0).input("end Person(2)"))?;"#,
        "fork.step(1)?;",
        r#"assert_eq!(fork.query("Person(p)")?.len(), 1);"#,
    )]
    pub fn input(mut self, input: impl Into<Phrase>) -> Fork {
        self.inputs.push(input.into());
        self
    }

    /// The file of a program that takes the place of the world's. Types keep their history by name.
    #[doc = example!(files:
        r#"std::fs::write(folder.join("cold.wh"), PROGRAM.replace("(1, Warm)", "(1, Cold)"))?;"#,
        r#"let mut fork = world.fork(&Fork::at(0).program(folder.join("cold.wh")))?;"#,
        "fork.step(4)?;",
        r#"assert_eq!(fork.query("Tell(_, tone)")?.one::<String>()?, "Cold");"#,
    )]
    pub fn program(self, path: impl Into<PathBuf>) -> Fork {
        Fork { program: Some(path.into()), ..self }
    }

    /// The file in which the fork is kept. Without one, nothing outlasts its [`World`].
    #[doc = example!(files: r#"assert!(world.fork(&Fork::at(2).out(folder.join("fork.whdb")))?.is_saved());"#)]
    pub fn out(self, path: impl Into<PathBuf>) -> Fork {
        Fork { out: Some(path.into()), ..self }
    }

    /// Whether that file may replace one that exists.
    #[doc = example!(files: r#"world.fork(&Fork::at(2).out(folder.join("asks.whdb")).replace(true))?;"#)]
    pub fn replace(self, replace: bool) -> Fork {
        Fork { replace, ..self }
    }
}

impl World {
    /// A new world with the same history through a tick, which then goes its own way. It needs nothing of this one.
    ///
    /// ```
    /// use whilom::{Fork, Value, World};
    ///
    /// let program = "const PAY = 1; affinity Purse(coins: int); set Purse[] += PAY when true;";
    /// let mut world = World::from_text(program, &Default::default())?;
    /// world.step(10)?;
    /// let mut richer = world.fork(&Fork::at(4).set("PAY", "100"))?;
    /// richer.step(2)?;
    /// assert_eq!(richer.query("Purse(coins)")?.value(0, 0), Value::Int(204));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn fork(&mut self, fork: &Fork) -> Result<World, Error> {
        self.refuse_unrecorded(fork.tick)?;
        if let Some(out) = &fork.out {
            let own = if let Home::Reading(path) | Home::Writing(path) = &self.home { Some(&**path) } else { None };
            let inputs: Vec<&Path> = own.into_iter().chain(fork.program.as_deref()).collect();
            refuse_to_replace(out, &self.program, &self.options, &inputs)?;
        }
        let mut child = self.on_pool(|world| {
            world.flush()?;
            world.copy_through(fork.tick, fork.out.as_ref(), fork.replace)
        })?;
        let parent = match &self.home {
            Home::Reading(path) | Home::Writing(path) => path.display().to_string(),
            Home::Nowhere => "a world that was not saved".into(),
        };
        self.on_pool_of(&mut child, |child| child.branch(fork, parent))?;
        Ok(child)
    }

    /// Makes a copy into a fork.
    fn branch(&mut self, fork: &Fork, parent: String) -> Result<(), Error> {
        let now = self.now();
        self.wake()?;
        self.ledger.add(now, Record::Fork(parent, self.chronicle.head.digest));
        self.record_settings();
        let mut records: Vec<Record> = fork.seed.map(Record::Seed).into_iter().collect();
        if let Some(path) = &fork.program {
            records.extend(self.replacement(path)?);
        }
        records.extend(fork.sets.iter().map(|(name, value)| Record::Constant(name.clone(), value.clone())));
        if !records.is_empty() {
            self.revise(records)?;
        }
        if fork.program.is_some() {
            self.warnings.extend(warnings_of(&self.program, 0));
        }
        for input in &fork.inputs {
            input.as_input(&self.program)?;
            self.record_input(input)?;
        }
        self.commit(true)?;
        Ok(self.chronicle.store.publish()?)
    }

    /// The records that put a file's program in place. The constants that it still has keep what `--set` gave them.
    fn replacement(&self, path: &std::path::Path) -> Result<Vec<Record>, Error> {
        let (sources, mut files) = (vec![source_file(path)?], NewFiles::new());
        let program = Ledger::default().compile(0, &sources, &mut files, Default::default())?;
        let constants = self.ledger.constants(self.ledger.records().len()).into_iter();
        let kept =
            constants.filter(|(name, _)| program.has_constant(name)).map(|(name, value)| Record::Constant(name, value));
        Ok([Record::Replacement].into_iter().chain(kept).chain(source_records(sources, files)).collect())
    }
}
