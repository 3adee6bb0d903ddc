//! `whilom sweep`.

use std::collections::HashSet;
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use whilom::{ErrorKind, Options, SiftOptions, Value, Warning, World};

use super::sift::{Frequencies, Wanted};
use crate::failure::{Failure, Result};
use crate::flags::{Global, assignment, loading};
use crate::output::{Sheet, messages};
use crate::progress::Progress;
use crate::worlds;

const MAX_RUNS: u64 = 1_000_000;
/// What `whilom run` has on its main thread.
const STACK_BYTES: usize = 8 << 20;

/// Run a program for each combination of seeds and constants, and answer a query about all the runs in one table
#[derive(clap::Args)]
pub struct Args {
    /// The program
    program: PathBuf,
    /// The seeds: A..=B, A..B without B, or just one
    #[arg(long, value_name = "A..=B", default_value = "0", value_parser = seeds)]
    seeds: RangeInclusive<u64>,
    /// Ticks to run: a number, a duration ("50 years") or a date to reach [default: through the last loaded row]
    #[arg(long, value_name = "N")]
    ticks: Option<String>,
    /// The values to try for a constant
    #[arg(long, value_name = "NAME=V1,V2", value_parser = axis)]
    set: Vec<Axis>,
    /// Swap the file of a type's `load`, or add one
    #[arg(long, value_name = "Type=FILE", value_parser = loading)]
    load: Vec<(String, String)>,
    /// A query to answer after each run. Each query makes one table
    #[arg(short, long = "query", value_name = "QUERY", required_unless_present = "sift", allow_hyphen_values = true)]
    queries: Vec<String>,
    /// Count how often these patterns' stories occur, for each combination of constants [default: all patterns]
    #[arg(long, value_name = "PATTERN", num_args = 0..)]
    sift: Option<Vec<String>>,
}

/// A constant and the values that it takes.
#[derive(Clone)]
struct Axis {
    name: String,
    values: Vec<String>,
}

/// One combination.
struct Trial<'a> {
    seed: u64,
    constants: Vec<(&'a str, &'a str)>,
}

/// What one run gave: a table for each query, with the seed and constants in its first columns.
struct Findings {
    tables: Vec<Table>,
    constants: Vec<Value>,
    /// Each pattern that was sifted for, and its number of stories.
    stories: Vec<(String, usize)>,
    warnings: Vec<Warning>,
}

struct Table {
    names: Vec<String>,
    rows: Vec<Vec<Value>>,
}

pub fn run(args: Args, global: &Global) -> Result {
    let runs = args.count_runs()?;
    args.rehearse(runs, &args.options(global))?;
    let mut sheets = Vec::new();
    let combinations = runs / args.seed_count();
    let mut sifted: Vec<(Vec<Value>, Frequencies)> = Vec::new();
    let mut warned = HashSet::new();
    for (index, outcome) in args.run_all(runs, global)? {
        let findings = outcome.inspect_err(|_| messages::note(&format!("in the run with {}", args.trial(index))))?;
        findings.warnings.iter().filter(|warning| warned.insert(warning.render(false))).for_each(messages::warning);
        sifted.extend((index < combinations).then(|| (findings.constants, Frequencies::default())));
        for (pattern, count) in findings.stories {
            sifted[(index % combinations) as usize].1.add(&pattern, count, Value::Int(args.trial(index).seed as i64));
        }
        for (at, table) in findings.tables.into_iter().enumerate() {
            if at == sheets.len() {
                sheets.push(Sheet::new(&table.names.iter().map(String::as_str).collect::<Vec<_>>()));
            }
            table.rows.into_iter().for_each(|row| sheets[at].push(row));
        }
    }
    sheets.extend(args.sift.is_some().then(|| args.stories_sheet(&sifted)));
    let mut printer = global.printer();
    sheets.iter().try_for_each(|sheet| printer.rows(sheet, None))
}

impl Args {
    fn count_runs(&self) -> Result<u64> {
        let mut names = HashSet::new();
        if let Some(Axis { name, .. }) = self.set.iter().find(|axis| !names.insert(&axis.name)) {
            return Err(Failure::Usage(format!("--set names {name} twice\nhelp: list its values, as in {name}=1,2")));
        }
        let runs = self.set.iter().fold(self.seed_count(), |runs, axis| runs.saturating_mul(axis.values.len() as u64));
        if runs > MAX_RUNS {
            return Err(Failure::Usage(format!("--seeds and --set make more than {MAX_RUNS} runs")));
        }
        Ok(runs)
    }

    /// A row for each combination of constants and each pattern. A world is known by its seed.
    fn stories_sheet(&self, sifted: &[(Vec<Value>, Frequencies)]) -> Sheet {
        let constants = self.set.iter().map(|axis| axis.name.as_str());
        let mut sheet = Sheet::new(&constants.chain(Frequencies::COLUMNS).collect::<Vec<_>>());
        for (constants, frequencies) in sifted {
            frequencies.rows().for_each(|row| sheet.push(constants.iter().cloned().chain(row)));
        }
        sheet
    }

    fn options(&self, global: &Global) -> Options {
        self.load.iter().fold(global.options(), |options, (name, file)| options.load(name, PathBuf::from(file)))
    }

    fn seed_count(&self) -> u64 {
        (self.seeds.end() - self.seeds.start()).saturating_add(1)
    }

    /// The combinations are numbered in the order of the table's columns: by seed, and then by each constant.
    fn trial(&self, mut index: u64) -> Trial<'_> {
        let mut constants = Vec::new();
        for Axis { name, values } in self.set.iter().rev() {
            constants.insert(0, (name.as_str(), values[(index % values.len() as u64) as usize].as_str()));
            index /= values.len() as u64;
        }
        Trial { seed: self.seeds.start() + index, constants }
    }

    /// Compiles every combination of constants first, so that a mistake in the last wastes no runs.
    fn rehearse(&self, runs: u64, options: &Options) -> Result {
        if whilom::is_world(&self.program)? {
            return Err(Failure::Usage(format!("{} is a world, and a sweep needs a program", self.program.display())));
        }
        if !self.program.is_file() {
            let name = self.program.display();
            return Err(Failure::Usage(format!("{name} is not a file, and a sweep reads its program for each run")));
        }
        (0..runs / self.seed_count()).try_for_each(|index| {
            let options = self.trial(index).apply(options.clone());
            whilom::internal::rehearse(&self.program, &options, self.ticks.as_deref(), &self.queries).map_err(|error| {
                match error.kind() {
                    ErrorKind::Request => Failure::bad_argument("--ticks", &error),
                    _ => error.into(),
                }
            })
        })
    }

    /// The outcomes in order. No run begins after one has failed, but those before it finish, so that the first
    /// failure is the same on any number of threads.
    fn run_all(&self, runs: u64, global: &Global) -> Result<Vec<(u64, Result<Findings>)>> {
        let threads = global.threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, NonZero::get));
        let workers = threads.min(runs as usize);
        let options = self.options(global).threads(threads / workers);
        let (next, failed) = (AtomicU64::new(0), AtomicBool::new(false));
        let take = || (!failed.load(Relaxed)).then(|| next.fetch_add(1, Relaxed)).filter(|&index| index < runs);
        // In ticks, so that a few long runs show it too. The runs are taken to be equally long.
        let (progress, done) = (Progress::new(Some(runs), "ticks"), AtomicU64::new(0));
        let report =
            |more: u64, each: u64| progress.set_of(done.fetch_add(more, Relaxed) + more, each.saturating_mul(runs));
        let work = |finished: mpsc::Sender<_>| {
            while let Some(index) = take() {
                let outcome = self.run_one(&self.trial(index), &options, &report);
                failed.fetch_or(outcome.is_err(), Relaxed);
                finished.send((index, outcome)).expect("the receiver outlives the workers");
            }
        };
        let (finished, outcomes) = mpsc::channel();
        thread::scope(|scope| {
            for finished in vec![finished; workers] {
                let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || work(finished));
                if let Err(error) = worker {
                    failed.store(true, Relaxed);
                    return Err(Failure::Refused(format!("cannot start a thread: {error}\nhelp: lower --threads")));
                }
            }
            let mut all: Vec<_> = outcomes.iter().collect();
            all.sort_by_key(|&(index, _)| index);
            Ok(all)
        })
    }

    /// `report` is told how many more ticks have run, and of how many.
    fn run_one(&self, trial: &Trial, options: &Options, report: &(impl Fn(u64, u64) + Sync)) -> Result<Findings> {
        let mut world = World::from_file(&self.program, &trial.apply(options.clone()))?;
        let last = match &self.ticks {
            Some(count) => worlds::tick_after(&mut world, count, "--ticks")?,
            None => world.last_loaded_tick().unwrap_or(0),
        };
        // A pattern that is not there is found out before the run, and not after it.
        self.count_stories(&mut world)?;
        let mut told = -1;
        let mut tell = |now: i64| report(now.abs_diff(std::mem::replace(&mut told, now)), last.abs_diff(-1));
        world.run_to(last, &mut tell)?;
        tell(last);
        let tables = self.queries.iter().map(|query| trial.ask(&mut world, query)).collect::<Result<_>>()?;
        let (constants, stories) = (trial.values(&mut world)?, self.count_stories(&mut world)?);
        Ok(Findings { tables, constants, stories, warnings: world.take_warnings() })
    }

    fn count_stories(&self, world: &mut World) -> Result<Vec<(String, usize)>> {
        let Some(patterns) = self.sift.clone() else { return Ok(vec![]) };
        let patterns = Wanted { patterns, ..Wanted::default() }.patterns_of(world)?;
        let count = |name: String| Ok((name.clone(), world.sift(&name, &SiftOptions::default().limit(0))?.total()));
        patterns.into_iter().map(count).collect()
    }
}

impl Trial<'_> {
    fn apply(&self, options: Options) -> Options {
        self.constants.iter().fold(options.seed(self.seed), |options, &(name, value)| options.set(name, value))
    }

    /// The world knows each constant's type, so that JSON has numbers where the program has.
    fn values(&self, world: &mut World) -> Result<Vec<Value>> {
        self.constants.iter().map(|(name, _)| Ok(world.query(format!("value = {name}"))?.value(0, 0))).collect()
    }

    fn ask(&self, world: &mut World, query: &str) -> Result<Table> {
        let answer = world.query(query)?;
        if answer.columns().iter().any(|column| column.name() == "seed") {
            return Err(Failure::Usage("the sweep has a column `seed` of its own: rename that variable".into()));
        }
        let mut names: Vec<String> =
            ["seed"].into_iter().chain(self.constants.iter().map(|it| it.0)).map(String::from).collect();
        let labels = [vec![Value::Int(self.seed as i64)], self.values(world)?].concat();
        names.extend(answer.columns().iter().map(|column| column.name().into()));
        Ok(Table { names, rows: answer.rows().map(|row| [labels.clone(), row].concat()).collect() })
    }
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "--seed {}", self.seed)?;
        self.constants.iter().try_for_each(|(name, value)| write!(out, " --set {name}={value}"))
    }
}

/// Reads `A..=B`, `A..B` or `A`. A seed has to fit the table's column of ints.
fn seeds(text: &str) -> std::result::Result<RangeInclusive<u64>, String> {
    let number = |text: &str| match text.trim().parse::<i64>() {
        Ok(seed) if seed >= 0 => Ok(seed),
        _ => Err(format!("expected seeds such as 1..=10, from 0 to {}", i64::MAX)),
    };
    let (first, last) = match (text.split_once("..="), text.split_once("..")) {
        (Some((first, last)), _) => (number(first)?, number(last)?),
        (None, Some((first, end))) => (number(first)?, number(end)? - 1),
        (None, None) => (number(text)?, number(text)?),
    };
    if first > last { Err("the range holds no seed".into()) } else { Ok(first as u64..=last as u64) }
}

/// Reads `NAME=V1,V2`. A comma inside brackets or quotes belongs to its value.
fn axis(text: &str) -> std::result::Result<Axis, String> {
    let (name, list) = assignment(text)?;
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    let divides = |character| {
        match character {
            _ if escaped => escaped = false,
            '\\' if quoted => escaped = true,
            '"' => quoted = !quoted,
            '(' | '[' if !quoted => depth += 1,
            ')' | ']' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0 && !quoted
    };
    Ok(Axis { name, values: list.split(divides).map(|value| value.trim().into()).collect() })
}
