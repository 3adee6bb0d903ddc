//! Tells a host of changes as ticks finish.

use whilom_query::program::{Program, TypeDef};

use super::World;
use super::describe::keyword;
use crate::{Error, Subscription, Value};

/// Of the types that the checker adds, those that a program can read.
const SUFFIXES: [&str; 5] = ["partial", "status", "update", "wake", "sleep"];

impl World {
    /// Follows some types, views and patterns as one stream: first the rows that they have now, and then their changes
    /// in each tick that this world runs. Changes arrive before the call that runs their tick returns.
    ///
    /// ```
    /// use whilom::ChangeKind::{End, Hold, Start};
    ///
    /// let program = "relation Lit(n: int); start Lit(now) for 2 when true; view Even(n) when Lit(n), n % 2 == 0;";
    /// let mut world = whilom::World::from_text(program, &Default::default())?;
    /// world.step(2)?;
    /// let evens = world.subscribe(["Even"])?;
    /// world.step(2)?;
    /// assert!(evens.take().iter().map(|it| (it.tick(), it.kind())).eq([(2, Hold), (4, End), (4, Start)]));
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn subscribe(&mut self, types: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Subscription, Error> {
        let (program, mut tracks) = (self.program.clone(), Vec::<(&TypeDef, _)>::new());
        for name in types {
            let def = followed(&program, name.as_ref())?;
            if tracks.iter().all(|(known, _)| known.name != def.name) {
                tracks.push((def, self.rows_now(def)?));
            }
        }
        let now = self.now();
        Ok(self.chronicle.taps.add(&program, now, tracks))
    }

    fn rows_now(&mut self, def: &TypeDef) -> Result<Vec<Vec<Value>>, Error> {
        if def.is_event() {
            return Ok(vec![]);
        }
        let variables: Vec<String> = (0..def.shown()).map(|at| format!("c{at}")).collect();
        let answer = self.query(format!("{}({})", def.name, variables.join(", ")))?;
        if variables.is_empty() {
            return Ok(vec![vec![]; usize::from(answer.one::<bool>()?)]);
        }
        Ok(answer.rows().collect())
    }

    /// Hands subscribers every tick so far.
    pub(super) fn publish(&mut self) -> Result<(), Error> {
        if !self.chronicle.taps.is_empty() {
            self.keeping.broken.clone().map_or(Ok(()), Err)?;
            self.catch_up()?;
        }
        let now = self.now();
        self.chronicle.taps.publish(now);
        Ok(())
    }
}

fn followed<'p>(program: &'p Program, name: &str) -> Result<&'p TypeDef, Error> {
    let has_suffix = |def: &TypeDef| def.name.split_once('.').is_some_and(|(_, suffix)| SUFFIXES.contains(&suffix));
    let known = || program.types.iter().filter(|def| keyword(def).is_some() || has_suffix(def));
    known().find(|def| def.name == name).ok_or_else(|| {
        let help = whilom_query::suggest::nearest_or_all(name, "they", known().map(|def| def.name.as_str()));
        Error::request(format!("there is no type, view or pattern `{name}`\nhelp: {help}"))
    })
}
