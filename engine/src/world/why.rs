//! Explains facts, and gives explanations their access to the past.

mod archive;
mod rerun;
mod scenes;

pub(crate) use archive::Archive;
pub(super) use rerun::Glimpses;
pub(crate) use scenes::{Vantage, Viewer};

use super::World;
use crate::Phrase;
use crate::error::Error;
use crate::why::{self, Fact, Reason};

impl World {
    /// Explains a fact as of a tick, or why it does not hold. `depth` is how many facts deep the tree is opened.
    ///
    /// A fact is an atom with values, such as `Married(3, _)` or `Talk(1, 2) at 40`, or a value, such as `Charge[1, 2]`.
    /// An event `at` a date is looked for in all of that day's ticks. Without a tick, state is taken as of `now` and an event at its latest occurrence.
    ///
    /// ```
    /// let program = "event Spark(lamp: int);  relation Lit(lamp: int);  start Lit(n) when Spark(n);";
    /// let mut world = whilom::World::from_text(program, &Default::default())?;
    /// world.input("Spark(7)")?;
    /// world.step(5)?;
    /// let lit = world.why("Lit(7)", None, 1)?;
    /// let (fact, tick) = lit.because()[0].because()[0].fact().unwrap();
    /// assert_eq!((fact, tick), ("Spark(7)", 1));
    /// assert_eq!(world.why(fact, Some(tick), 1)?.because()[0].text(), "the input `Spark(7)` in tick 1");
    /// # Ok::<(), whilom::Error>(())
    /// ```
    pub fn why(&mut self, fact: impl Into<Phrase>, tick: Option<i64>, depth: usize) -> Result<Reason, Error> {
        self.explain_fact(&fact.into(), tick, depth)
    }

    fn explain_fact(&mut self, fact: &Phrase, tick: Option<i64>, depth: usize) -> Result<Reason, Error> {
        tick.map_or(Ok(()), |tick| self.refuse_unrecorded(tick))?;
        let (names_at, (atom, at)) = (tick.unwrap_or(self.now()), why::split_tick(&fact.text));
        let (tick, is_exact) = match at {
            Some("_") | None => (tick.unwrap_or(self.now()), at.is_none() && tick.is_some()),
            Some(at) => (self.parse_tick(at)?, true),
        };
        self.refuse_unrecorded(tick)?;
        let through = at.and_then(|at| self.end_of_day(at)).map_or(tick, |last| last.min(self.now()));
        let fact = Fact { is_exact, ..Fact::parse(&self.program, atom, &fact.parameters, tick)? };
        self.on_pool(|world| {
            world.catch_up()?;
            let reason = why::explain(Archive::new(world, names_at), fact, through, depth);
            world.glimpses.shrink();
            reason
        })
    }
}
