//! What a change costs under views, beside evaluating them from scratch and beside a smaller table.

use anyhow::{Result, ensure};

use crate::data;
use crate::job::agree;
use crate::report::Target::{AtMost, Faster};
use crate::report::{Line, grouped};
use crate::setup::Setup;
use crate::shell::Shell;

/// Odd, so that the last link to be cut stays loose.
const TICKS: usize = 1_001;

/// The size and a checksum of each view, as `ascent` prints them.
const JOIN_AND_COUNT: &str = "a = count { Grand(_, _) }, b = sum(x ^ g) { Grand(x, g) }, \
    c = count { Brood(_, _) }, d = sum(p * n) { Brood(p, n) }";
const RECURSIVE: &str = "a = count { Under(_) }, b = sum(x) { Under(x) }";

const ALTERED: &str = "n = count { Grand.start(_, _) } + count { Grand.end(_, _) } \
    + count { Brood.start(_, _) } + count { Brood.end(_, _) } + count { Under.start(_) } + count { Under.end(_) }";

fn start(setup: &Setup, program: &str) -> Result<Shell> {
    for included in ["links.wh", "views.wh"] {
        setup.beside_data(included)?;
    }
    Shell::start(setup.whilom("repl", setup.beside_data(program)?)?)
}

fn median(mut times: Vec<f64>) -> Result<f64> {
    ensure!(times.len() > TICKS / 2, "only {} of {TICKS} changes could be timed", times.len());
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn summary(mut shell: Shell) -> Result<Vec<f64>> {
    let summary = [shell.ask(JOIN_AND_COUNT)?, shell.ask(RECURSIVE)?].concat();
    shell.finish().map(|()| summary)
}

/// The median time of the changes that alter under 100 rows, and the views at the end.
fn incremental(setup: &Setup) -> Result<(f64, Vec<f64>)> {
    let (mut shell, mut times) = (start(setup, "views-recursive.wh")?, vec![]);
    for _ in 0..TICKS {
        let time = shell.step()?;
        if shell.ask(ALTERED)?.first().is_some_and(|rows| (1.0..100.0).contains(rows)) {
            times.push(time);
        }
    }
    Ok((median(times)?, summary(shell)?))
}

/// The least time of three evaluations over the links that are never cut, and their rows.
fn from_scratch(setup: &Setup) -> Result<(f64, Vec<f64>)> {
    let mut shell = start(setup, "views-scratch.wh")?;
    shell.enter(&format!(".step {TICKS}"))?;
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        shell.enter("do Evaluate(now);")?;
        least = least.min(shell.step()?);
    }
    Ok((least, summary(shell)?))
}

pub fn beside_scratch(setup: &Setup) -> Result<Vec<Line>> {
    let (links, rows) = (setup.work.join("links.csv"), setup.size(1_000_000, 20_000));
    data::links(&links, rows, TICKS, 1)?;
    let ascent = setup.rust("peers", "ascent")?.arg(&links).timing_itself().best()?;
    let ((change, kept), (scratch, evaluated)) = (incremental(setup)?, from_scratch(setup)?);
    agree(&kept, &ascent.numbers(), 0.0)?;
    agree(&kept, &evaluated, 0.0)?;
    let work = format!("a change to {} rows under three views, wall time", grouped(rows as u64));
    Ok(vec![
        Line::time(work, change, Faster(100.0)).beside("Whilom from scratch", scratch),
        Line::time("the same", change, Faster(1_000.0)).beside("`ascent` from scratch", ascent.cpu),
    ])
}

pub fn growth(setup: &Setup) -> Result<Vec<Line>> {
    let ten_changes = |rows: usize| {
        let links = setup.work.join("links.csv");
        data::links(&links, rows, TICKS, 10)?;
        let mut shell = start(setup, "views.wh")?;
        let times = (0..TICKS).map(|_| shell.step()).collect::<Result<_>>()?;
        let ascent = setup.rust("peers", "ascent")?.arg(&links).once()?.numbers();
        agree(&shell.ask(JOIN_AND_COUNT)?, ascent.get(..4).unwrap_or_default(), 0.0)?;
        shell.finish()?;
        median(times)
    };
    let (few, many) = (setup.size(10_000, 2_000), setup.size(1_000_000, 20_000));
    let work = format!("ten changes to {} rows under two views, wall time", grouped(many as u64));
    let beside = format!("{} rows", grouped(few as u64));
    Ok(vec![Line::time(work, ten_changes(many)?, AtMost(3.0)).beside(beside, ten_changes(few)?)])
}
