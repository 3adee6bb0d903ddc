//! A grid, a market and a network, each beside its floor.

use anyhow::Result;

use super::{Ticks, with_constants};
use crate::job::agree;
use crate::report::{Line, Target, grouped};
use crate::setup::Setup;

struct Shape<'a> {
    name: &'a str,
    /// In the order of the floor's arguments. The first is the number of agents.
    constants: &'a [(&'a str, u64)],
    /// Gives what the floor prints.
    query: &'a str,
}

impl Shape<'_> {
    fn run(&self, setup: &Setup) -> Result<Vec<Line>> {
        let (ticks, world) = (Ticks(0, 100), setup.work.join(format!("{}.whdb", self.name)));
        let floor = ticks.of_floor(setup.rust("floors", self.name)?.args(self.constants.iter().map(|it| it.1)))?;
        let run = setup.record(setup.home.join(format!("{}.wh", self.name)), &world)?;
        let ours = ticks.of_whilom(with_constants(run, self.constants))?;
        // The draws differ, and a small world varies more.
        agree(&setup.ask(&world, self.query)?, &floor.numbers(), setup.size(0.03, 0.1))?;
        let work = format!("a tick of {} agents", grouped(self.constants[0].1));
        Ok(vec![Line::time(work, ours.cpu, Target::AtMost(3.0)).beside("floor", floor.cpu)])
    }
}

pub fn schelling(setup: &Setup) -> Result<Vec<Line>> {
    let constants = &[("AGENTS", setup.size(100_000, 4_000)), ("SIDE", setup.size(350, 70))];
    let query = "n = count { Agent(_, kind, x, y), alike(kind, x, y) >= WANTED }";
    Shape { name: "schelling", constants, query }.run(setup)
}

pub fn market(setup: &Setup) -> Result<Vec<Line>> {
    let constants = &[("BUYERS", setup.size(100_000, 10_000)), ("FIRMS", setup.size(1_000, 100))];
    let query = "takings = sum(f.takings) { Firm(f) }, prices = sum(f.price) { Firm(f) }";
    Shape { name: "market", constants, query }.run(setup)
}

pub fn spread(setup: &Setup) -> Result<Vec<Line>> {
    let constants = &[("PEOPLE", setup.size(100_000, 10_000))];
    Shape { name: "spread", constants, query: "n = count { Ill.start(_) at _ }" }.run(setup)
}
