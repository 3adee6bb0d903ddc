//! What ten million sleepers add to the 2,000 beings who are awake.

use anyhow::{Result, ensure};

use super::with_constants;
use crate::report::Target::{AtMost, Under};
use crate::report::{Line, grouped};
use crate::setup::Setup;
use crate::shell::Shell;

const AWAKE: f64 = 2_000.0;
/// The ticks that one world runs before the next has its turn.
const TURN: usize = 100;

pub fn tree(setup: &Setup) -> Result<Vec<Line>> {
    run(setup, "tree.wh")
}

pub fn flat(setup: &Setup) -> Result<Vec<Line>> {
    run(setup, "flat.wh")
}

/// The cost of each of some ticks, least first.
struct Timed(Vec<f64>);

impl Timed {
    /// Runs each world a tick at a time. They take turns, so that a busy spell of the machine slows them all.
    fn of<const N: usize>(setup: &Setup, mut shells: [Shell; N]) -> Result<[Timed; N]> {
        let mut times = [const { Vec::new() }; N];
        for _ in 0..setup.size(30, 1) {
            for (shell, times) in shells.iter_mut().zip(&mut times) {
                for _ in 0..TURN {
                    times.push(shell.busy_step()?);
                }
            }
        }
        for (mut shell, times) in shells.into_iter().zip(&mut times) {
            let awake = shell.ask("n = count { Beast(_) }")?;
            ensure!(awake == [AWAKE], "{awake:?} beasts are awake, and not {AWAKE}");
            times.sort_by(f64::total_cmp);
            shell.finish()?;
        }
        Ok(times.map(Timed))
    }

    fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    fn percentile(&self, nth: usize) -> f64 {
        self.0[self.0.len() * nth / 100]
    }
}

/// A world that has run through its first lap.
fn started(setup: &Setup, program: &str, herds: Option<u64>, lap: u64) -> Result<Shell> {
    let job = setup.whilom("repl", setup.home.join("domains").join(program))?;
    let mut shell = Shell::start(with_constants(job, herds.map(|it| ("HERDS", it)).as_slice()))?;
    shell.enter(&format!(".step {}", lap + 100)).map(|_| shell)
}

fn run(setup: &Setup, program: &str) -> Result<Vec<Line>> {
    let (herds, lap) = (setup.size(100_000, 10_000), setup.size(10_000, 100));
    let walk = |herds: u64| started(setup, program, Some(herds), lap.min(herds));
    let [alone, many, few] =
        Timed::of(setup, [started(setup, "alone.wh", None, 0)?, walk(herds)?, walk(herds / 100)?])?;
    let whole = setup.record(setup.home.join("domains").join(program), &setup.work.join("domains.whdb"))?;
    let whole = with_constants(whole, &[("HERDS", herds)]).arg(format!("--ticks={}", lap + lap / 2)).once()?;
    let work = format!("a tick of 2,000 awake among {}", grouped(100 * herds));
    Ok(vec![
        Line::time(work, many.mean(), AtMost(2.0)).beside("the 2,000 alone", alone.mean()),
        Line::time("the same", many.mean(), AtMost(2.0)).beside(format!("among {}", grouped(herds)), few.mean()),
        Line::time("the 99th percentile", many.percentile(99), AtMost(4.0)).beside("the median", many.percentile(50)),
        Line::bytes("peak memory", whole.memory, Under(500e6)),
    ])
}
