//! `social.wh` beside its floor, on two threads, and without history.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Ticks, with_constants};
use crate::job::{Run, agree};
use crate::report::Target::{AtMost, Faster, Under};
use crate::report::{Line, grouped};
use crate::setup::{Setup, remember};

/// How far the two sides' likings may differ in number, since their draws do.
const TOLERANCE: f64 = 0.03;

struct Size {
    people: u64,
    places: u64,
    ticks: Ticks,
}

impl Size {
    fn small(setup: &Setup) -> Size {
        Size { people: 2_000, places: 100, ticks: setup.size(Ticks(1_000, 2_000), Ticks(20, 100)) }
    }

    fn large(setup: &Setup) -> Size {
        Size { people: setup.size(20_000, 4_000), places: setup.size(1_000, 200), ticks: Ticks(10, 40) }
    }

    fn floor(&self, setup: &Setup) -> Result<Run> {
        self.ticks.of_floor(setup.rust("floors", "social")?.args([self.people, self.places]))
    }

    fn ours(&self, setup: &Setup, threads: usize, program: &Path, world: &Path) -> Result<Run> {
        let run = setup.whilom_on(threads, "run", program)?.arg("--force").arg("--out").arg(world);
        self.ticks.of_whilom(with_constants(run, &[("PEOPLE", self.people), ("PLACES", self.places)]))
    }

    fn work(&self) -> String {
        format!("a tick of {} people", grouped(self.people))
    }
}

fn program(setup: &Setup) -> PathBuf {
    setup.home.join("social.wh")
}

fn check_likings(setup: &Setup, world: &Path, floor: &Run) -> Result<()> {
    agree(&setup.ask(world, "n = count { Shift(_, _) }")?, &floor.numbers(), TOLERANCE)
}

/// A world's digest, and the bytes of its chronicle.
fn info(setup: &Setup, world: &Path) -> Result<(String, f64)> {
    let output = setup.whilom("info", world)?.once()?.output;
    let column = |table: &str, name: &str| -> Option<Vec<String>> {
        let place = table.lines().next()?.split(',').position(|it| it == name)?;
        table.lines().skip(1).map(|row| row.split(',').nth(place).map(str::to_owned)).collect()
    };
    let read = || {
        let (facts, types) = output.split_once("\n\n")?;
        let bytes: Option<f64> = column(types, "bytes")?.iter().map(|it| it.parse::<f64>().ok()).sum();
        Some((column(facts, "digest")?.pop()?, bytes?))
    };
    read().with_context(|| format!("`whilom info` gave no digest or sizes:\n{output}"))
}

fn check_digests(setup: &Setup, one: &Path, other: &Path) -> Result<()> {
    ensure!(info(setup, one)?.0 == info(setup, other)?.0, "{} and {} differ", one.display(), other.display());
    Ok(())
}

/// A tick of the floor at 2,000 people, by which the town is measured too.
pub fn floor_tick(setup: &Setup) -> Result<&Run> {
    remember(&setup.shared.social_floor, || Size::small(setup).floor(setup))
}

fn recorded(setup: &Setup) -> Result<(&Run, PathBuf)> {
    let world = setup.work.join("social.whdb");
    Ok((remember(&setup.shared.social, || Size::small(setup).ours(setup, 1, &program(setup), &world))?, world))
}

pub fn small(setup: &Setup) -> Result<Vec<Line>> {
    let (floor, (ours, world)) = (floor_tick(setup)?, recorded(setup)?);
    check_likings(setup, &world, floor)?;
    Ok(vec![
        Line::time(Size::small(setup).work(), ours.cpu, AtMost(1.0)).beside("floor", floor.cpu),
        Line::bytes("peak memory", ours.memory, Under(100e6)).beside("floor", floor.memory),
    ])
}

pub fn large(setup: &Setup) -> Result<Vec<Line>> {
    let (size, program) = (Size::large(setup), program(setup));
    let worlds = ["social-1.whdb", "social-2.whdb"].map(|name| setup.work.join(name));
    let floor = size.floor(setup)?;
    let (one, two) = (size.ours(setup, 1, &program, &worlds[0])?, size.ours(setup, 2, &program, &worlds[1])?);
    check_likings(setup, &worlds[0], &floor)?;
    check_digests(setup, &worlds[0], &worlds[1])?;
    Ok(vec![
        Line::time(size.work(), one.cpu, AtMost(1.0)).beside("floor", floor.cpu),
        Line::time("the same on two threads, wall time", two.wall, Faster(1.6)).beside("one thread", one.wall),
    ])
}

pub fn recording(setup: &Setup) -> Result<Vec<Line>> {
    let (transient, forgetful) = (setup.work.join("transient.wh"), setup.work.join("transient.whdb"));
    let text = fs::read_to_string(program(setup))?;
    let text = text.replace("\nexistent ", "\ntransient existent ").replace("\naffinity ", "\ntransient affinity ");
    fs::write(&transient, text)?;
    let ((with, world), without) = (recorded(setup)?, Size::small(setup).ours(setup, 1, &transient, &forgetful)?);
    check_digests(setup, &world, &forgetful)?;
    ensure!(info(setup, &forgetful)?.1 == 0.0, "the transient program kept a chronicle");
    let query =
        "n = count { Place(_) } + count { Person(_) } + count { Shift(_, _) } + count { Shift.change(_, _) at _ }";
    let changes = *setup.ask(&world, query)?.first().context("the changes were not counted")?;
    Ok(vec![
        Line::time("a tick of `social`", with.cpu, AtMost(1.2)).beside("all transient", without.cpu),
        Line::bytes("chronicle for each change", info(setup, &world)?.1 / changes, Under(5.0)),
    ])
}
