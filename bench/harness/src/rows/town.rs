//! The example town, with its invariants and without its patterns: beside the floor, ten times larger, grown old,
//! and beside itself with patterns.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Ticks, social, with_constants};
use crate::job::Run;
use crate::report::Target::AtMost;
use crate::report::{Line, grouped};
use crate::setup::{Setup, remember};

const YEAR: u64 = 730;

/// What a saved town costs when it goes on.
pub struct Measured {
    tick: Run,
    people: f64,
    world: PathBuf,
}

fn found(setup: &Setup, name: &str, constants: &[(&str, u64)], ticks: u64) -> Result<PathBuf> {
    let world = setup.work.join(name);
    let run = setup.record(setup.home.join("../examples/town/life.wh"), &world)?;
    with_constants(run, constants).arg(format!("--ticks={ticks}")).once()?;
    Ok(world)
}

/// Times some more ticks on a copy. The first two weeks are left out, since they build the indexes.
fn measure(setup: &Setup, world: PathBuf, ticks: u64) -> Result<Measured> {
    let copy = setup.work.join("town-copy.whdb");
    let tick = Ticks(28, 28 + ticks).of_whilom(setup.whilom("run", &copy)?.after_copying(world.clone(), copy))?;
    let people = *setup.ask(&world, "n = count { Person(_) }")?.first().context("nobody was counted")?;
    Ok(Measured { tick, people, world })
}

impl Measured {
    /// Fails unless it is about as large as its row says. A quick run leaves it no time to grow.
    fn of_about(&self, setup: &Setup, people: f64) -> Result<&Self> {
        let least = setup.size(0.8 * people, 1.0);
        ensure!(self.people >= least, "the town has {} people, and should have about {people}", self.people);
        Ok(self)
    }

    fn name(&self) -> String {
        format!("{} people", grouped(self.people as u64))
    }
}

fn year(setup: &Setup) -> u64 {
    setup.size(YEAR, 4)
}

fn at_forty(setup: &Setup) -> Result<&Measured> {
    let make = || measure(setup, found(setup, "town-40.whdb", &[], 39 * year(setup))?, setup.size(YEAR, 280));
    remember(&setup.shared.town, make)?.of_about(setup, 400.0)
}

fn aged(setup: &Setup, world: &Path, years: u64) -> Result<PathBuf> {
    let older = setup.work.join("town-140.whdb");
    let run = setup.whilom("run", &older)?.after_copying(world.to_owned(), older.clone());
    run.arg(format!("--ticks={}", years * year(setup))).once()?;
    Ok(older)
}

pub fn beside_floor(setup: &Setup) -> Result<Vec<Line>> {
    let (town, floor) = (at_forty(setup)?, social::floor_tick(setup)?);
    let work = format!("a tick of {} in year 40", town.name());
    Ok(vec![Line::time(work, town.tick.cpu, AtMost(0.5)).beside("the floor of `social`", floor.cpu)])
}

/// Both towns are founded at their full size, which spares the larger one forty years of growing.
pub fn large(setup: &Setup) -> Result<Vec<Line>> {
    let ticks = setup.size(YEAR / 2, 56);
    let of = |people: u64| {
        let constants = [("PEOPLE", people), ("FOUNDERS", setup.size(400, 50))];
        measure(setup, found(setup, &format!("town-of-{people}.whdb"), &constants, ticks)?, ticks)
    };
    let (small, large) = (of(400)?, of(4_000)?);
    let (small, large) = (small.of_about(setup, 400.0)?, large.of_about(setup, 4_000.0)?);
    Ok(vec![
        Line::time(format!("a tick of {}", large.name()), large.tick.cpu, AtMost(15.0))
            .beside(small.name(), small.tick.cpu),
        Line::bytes("peak memory", large.tick.memory, AtMost(15.0)).beside(small.name(), small.tick.memory),
    ])
}

/// Patterns change nothing in the town, so both runs have the same history.
pub fn sifted(setup: &Setup) -> Result<Vec<Line>> {
    let (plain, world) = (at_forty(setup)?, setup.work.join("town-sifted.whdb"));
    setup.record(setup.home.join("town.wh"), &world)?.arg(format!("--ticks={}", 39 * year(setup))).once()?;
    let sifted = measure(setup, world, setup.size(YEAR, 280))?;
    ensure!(
        sifted.people == plain.people,
        "the town has {} with patterns, and {} without",
        sifted.name(),
        plain.name()
    );
    let work = "a tick in year 40 with 20 patterns";
    Ok(vec![Line::time(work, sifted.tick.cpu, AtMost(1.3)).beside("none", plain.tick.cpu)])
}

pub fn old(setup: &Setup) -> Result<Vec<Line>> {
    let young = at_forty(setup)?;
    let old = measure(setup, aged(setup, &young.world, 100)?, setup.size(YEAR, 280))?;
    let old = old.of_about(setup, 400.0)?;
    Ok(vec![
        Line::time("a tick of year 140, for each person", old.tick.cpu / old.people, AtMost(1.3))
            .beside("year 40", young.tick.cpu / young.people),
        Line::bytes("peak memory, for each person", old.tick.memory / old.people, AtMost(1.3))
            .beside("year 40", young.tick.memory / young.people),
    ])
}
