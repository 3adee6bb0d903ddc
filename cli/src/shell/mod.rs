//! The shell: its state, and what it does with each thing that is typed or piped in.

mod chart;
mod dot;
mod editor;
mod entries;
mod prompt;
mod script;
mod watches;

use std::io::IsTerminal;
use std::time::Instant;

use entries::Entry;
use whilom::{Answer, World};

use crate::failure::{Failure, Result};
use crate::output::{Legend, Printer, messages};
use crate::progress::waiting;
use crate::survey::{Lens, phrases};
use crate::worlds;

pub struct Shell {
    pub world: World,
    printer: Printer,
    /// The past tick that `.at` looks at. Without one, queries see the present.
    at: Option<i64>,
    watches: watches::Watches,
    timer: bool,
    /// How many `.read` files are open within one another.
    reading: usize,
    /// The types that were declared since the last dot command.
    declared: Vec<String>,
    leaving: bool,
}

impl Shell {
    pub fn new(world: World, printer: Printer) -> Self {
        Self {
            world,
            printer,
            at: None,
            watches: Default::default(),
            timer: false,
            reading: 0,
            declared: vec![],
            leaving: false,
        }
    }

    /// Converses with a terminal until the user leaves, or runs a piped script to its end or first error.
    pub fn run(&mut self) -> Result {
        let stdin = std::io::stdin();
        if stdin.is_terminal() { prompt::converse(self) } else { script::run_pipe(self) }
    }

    /// Does all that a text says, up to the first error.
    fn execute(&mut self, text: &str) -> Result {
        for entry in entries::split(text, &mut self.declared) {
            let (started, was_timing) = (Instant::now(), self.timer);
            let outcome = self.execute_entry(entry);
            worlds::show_warnings(&mut self.world);
            if was_timing && self.timer {
                messages::plain(&format!("{:.3} s", started.elapsed().as_secs_f64()));
            }
            outcome?;
        }
        Ok(())
    }

    fn execute_entry(&mut self, entry: Entry) -> Result {
        match entry {
            Entry::Command(line) => dot::run(self, line),
            Entry::Query(query) => {
                let answer = self.ask(query)?;
                if whilom_query::syntax::fact_of(query).is_some() && !phrases::holds(&answer) {
                    messages::status("this was read as a query: to change the world, write `do` and a head");
                }
                self.show(&answer)
            }
            Entry::Input(input) => {
                self.require_the_present("`do`")?;
                self.world.input(input)?;
                messages::status("this takes effect in the next tick: `.step` runs it");
                Ok(())
            }
            Entry::Statements { text, change_the_world } => {
                if change_the_world {
                    self.require_the_present("a new type or rule")?;
                }
                Ok(waiting("defining", || self.world.define(&text))?)
            }
        }
    }

    fn require_the_present(&self, what: &str) -> Result {
        let Some(tick) = self.at else { return Ok(()) };
        let moment = worlds::moment(&self.world, tick);
        Err(Failure::Refused(format!("{what} cannot change the past, and this is {moment}\nhelp: `.at now` returns")))
    }

    /// The tick that queries see.
    fn tick(&self) -> i64 {
        self.at.unwrap_or(self.world.now())
    }

    fn lens(&mut self) -> Lens<'_> {
        Lens { tick: self.tick(), world: &mut self.world }
    }

    /// Answers a query as of that tick.
    fn ask(&mut self, query: &str) -> Result<Answer> {
        worlds::ask(&mut self.world, query, self.at)
    }

    fn show(&mut self, answer: &Answer) -> Result {
        self.printer.rows(answer, Some(Legend::of(&mut self.world, self.at)))
    }
}
