//! `whilom run`.

use std::path::PathBuf;
use std::time::Instant;

use whilom::{ErrorKind, Options, World};

use super::sift::Wanted;
use crate::failure::{Failure, Result};
use crate::flags::{Global, Setup, given};
use crate::output::{Legend, Printer, messages};
use crate::worlds;

/// Run a program, or go on with a world, and then answer queries
#[derive(clap::Args)]
pub struct Args {
    /// A program, or a world to go on with in place
    #[arg(value_name = "PROGRAM|WORLD")]
    file: PathBuf,
    /// Ticks to run: a number, a duration ("50 years") or a date to reach [default: through the last loaded row]
    #[arg(long, value_name = "N")]
    ticks: Option<String>,
    /// Save the world in this file; without it nothing is kept
    #[arg(long, value_name = "WORLD")]
    out: Option<PathBuf>,
    /// Let --out replace a file
    #[arg(long)]
    force: bool,
    /// Keep the chronicle of the last N ticks only: older ones are replayed when a query needs them
    #[arg(long, value_name = "N")]
    keep: Option<String>,
    #[command(flatten)]
    setup: Setup,
    /// A query to answer after the run
    #[arg(short, long = "query", value_name = "QUERY", allow_hyphen_values = true)]
    queries: Vec<String>,
    /// Print the stories of every pattern after the run
    #[arg(long)]
    sift: bool,
    /// The most stories of each pattern to print
    #[arg(long, value_name = "N", requires = "sift")]
    limit: Option<usize>,
    /// Print the time that each rule took, last
    #[arg(long)]
    profile: bool,
}

pub fn run(args: Args, global: &Global) -> Result {
    let options = global.options().replace(args.force).profile(args.profile);
    let options = given(options, args.out.as_ref(), |options, out| options.out(out));
    if whilom::is_world(&args.file)? {
        args.check_for_world()?
    } else {
        args.check_for_program(&options)?
    }
    let started = Instant::now();
    let world = worlds::start_or_open(&args.file, &args.setup, options)?;
    worlds::using(world, |world| {
        args.advance(world)?;
        messages::status(&args.summary(world, started));
        args.print(world, &mut global.printer())
    })
}

impl Args {
    fn check_for_world(&self) -> Result {
        if self.out.is_some() {
            return Err(Failure::Usage("--out is for a program: a world goes on in place".into()));
        }
        if self.ticks.is_none() && self.setup.load.is_empty() {
            return Err(Failure::Usage("a world needs --ticks to go on\nhelp: to ask it, use `whilom query`".into()));
        }
        Ok(())
    }

    /// A mistake that is found now wastes no run and replaces no file.
    fn check_for_program(&self, options: &Options) -> Result {
        self.out.iter().try_for_each(|out| worlds::refuse_existing(out, self.force))?;
        // A pipe can be read only once.
        if !self.file.is_file() {
            return Ok(());
        }
        let options = self.setup.apply(options.clone());
        whilom::internal::rehearse(&self.file, &options, self.ticks.as_deref(), &self.queries).map_err(|error| {
            match error.kind() {
                ErrorKind::Request => Failure::bad_argument("--ticks", &error),
                _ => error.into(),
            }
        })
    }

    fn advance(&self, world: &mut World) -> Result {
        let last = match &self.ticks {
            Some(count) => worlds::tick_after(world, count, "--ticks")?,
            None => world.last_loaded_tick().unwrap_or(0).max(world.now()),
        };
        if self.out.is_none() && world.is_saved() {
            self.queries.iter().try_for_each(|query| world.explain(query).map(drop))?;
        }
        if let Some(count) = &self.keep {
            let ticks = world.parse_count(count).map_err(|error| Failure::bad_argument("--keep", &error))?;
            world.retain(ticks)?;
            worlds::show_warnings(world);
        }
        worlds::run_to(world, last).inspect_err(|failure| {
            // After a failed write, the file has fewer ticks than have run.
            if world.is_saved() && !matches!(failure, Failure::World(error) if error.kind() == ErrorKind::Storage) {
                messages::note(&format!("the world stays at {}", worlds::moment(world, world.now())));
            }
        })
    }

    fn summary(&self, world: &World, started: Instant) -> String {
        let kept = match &self.out {
            Some(out) => format!(", into {}", out.display()),
            None if world.is_saved() || self.sift || self.profile || !self.queries.is_empty() => String::new(),
            None => "; nothing was kept (use --out) or asked (use -q or --sift)".into(),
        };
        format!("ran to {} in {:.2} s{kept}", worlds::moment(world, world.now()), started.elapsed().as_secs_f64())
    }

    fn print(&self, world: &mut World, printer: &mut Printer) -> Result {
        for query in &self.queries {
            let answer = worlds::ask(world, query, None)?;
            printer.rows(&answer, Some(Legend::of(world, None)))?;
        }
        if self.sift {
            Wanted { limit: self.limit, ..Wanted::default() }.print(world, None, printer)?;
        }
        if self.profile {
            printer.rows(&world.profile(), None)?;
        }
        Ok(())
    }
}
