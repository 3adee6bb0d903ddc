//! The rows of the table. Each runs alone.

mod domains;
mod history;
mod load;
mod patterns;
mod shapes;
mod social;
mod town;
mod views;

use std::cell::OnceCell;
use std::path::PathBuf;

use anyhow::Result;

use crate::data;
use crate::job::{Job, Run};
use crate::report::Line;
use crate::setup::{Setup, remember};

pub struct Row {
    pub name: &'static str,
    pub run: fn(&Setup) -> Result<Vec<Line>>,
}

pub const ROWS: &[Row] = &[
    Row { name: "social", run: social::small },
    Row { name: "social-large", run: social::large },
    Row { name: "recording", run: social::recording },
    Row { name: "schelling", run: shapes::schelling },
    Row { name: "market", run: shapes::market },
    Row { name: "spread", run: shapes::spread },
    Row { name: "town", run: town::beside_floor },
    Row { name: "town-large", run: town::large },
    Row { name: "town-old", run: town::old },
    Row { name: "town-sifted", run: town::sifted },
    Row { name: "views", run: views::beside_scratch },
    Row { name: "views-growth", run: views::growth },
    Row { name: "domains", run: domains::tree },
    Row { name: "domains-flat", run: domains::flat },
    Row { name: "history", run: history::run },
    Row { name: "patterns", run: patterns::generated },
    Row { name: "otc", run: patterns::otc },
    Row { name: "cluster", run: patterns::cluster },
    Row { name: "load", run: load::run },
];

/// What several rows need, and only the first makes.
#[derive(Default)]
pub struct Shared {
    social: OnceCell<Run>,
    social_floor: OnceCell<Run>,
    town: OnceCell<town::Measured>,
    ratings: OnceCell<PathBuf>,
}

/// The ticks after one and through another.
#[derive(Clone, Copy)]
struct Ticks(u64, u64);

impl Ticks {
    /// What each of them costs, from two runs that stop on either side. So starting and saving cancel out.
    fn cost(self, through: impl Fn(u64) -> Job) -> Result<Run> {
        let before = through(self.0).best()?;
        Ok(through(self.1).best()?.each_tick_since(&before, self.1 - self.0))
    }

    fn of_floor(self, floor: Job) -> Result<Run> {
        self.cost(|last| floor.clone().args([last]))
    }

    fn of_whilom(self, run: Job) -> Result<Run> {
        self.cost(|last| run.clone().arg(format!("--ticks={last}")))
    }
}

/// Gives constants their values.
fn with_constants(run: Job, constants: &[(&str, u64)]) -> Job {
    run.args(constants.iter().map(|(name, value)| format!("--set={name}={value}")))
}

/// The file of generated ratings, and how many it has.
fn generated_ratings(setup: &Setup) -> Result<(&PathBuf, u64)> {
    let (path, count) = (setup.work.join("ratings.csv"), setup.size(10_000_000, 100_000));
    Ok((remember(&setup.shared.ratings, || data::ratings(&path, count).map(|()| path))?, count))
}
