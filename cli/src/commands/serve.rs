//! `whilom serve`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use whilom::World;

use crate::failure::{Failure, Result};
use crate::flags::{Global, Setup, given};
use crate::serve::{Desk, Exhibit, Server};
use crate::worlds;

/// Explore a program or a world in a browser. It prints the address, and serves this machine only
#[derive(clap::Args)]
pub struct Args {
    /// A program to start, or a world to open
    #[arg(value_name = "PROGRAM|WORLD")]
    file: PathBuf,
    /// The port to listen on [default: any that is free]
    #[arg(long, value_name = "P")]
    port: Option<u16>,
    /// Run this many ticks first: a number, a duration, or up to a date
    #[arg(long, value_name = "N", conflicts_with = "read_only")]
    ticks: Option<String>,
    /// Keep a program's world in this file
    #[arg(long, value_name = "WORLD")]
    out: Option<PathBuf>,
    /// Let --out replace a file
    #[arg(long, requires = "out")]
    force: bool,
    /// Another world to show beside it, such as a fork
    #[arg(long, value_name = "WORLD")]
    beside: Option<PathBuf>,
    /// Further views, patterns, `tell` and `show` statements
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// Refuse steps and inputs
    #[arg(long)]
    read_only: bool,
    /// The longest that one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
    #[command(flatten)]
    setup: Setup,
}

pub fn run(args: Args, global: &Global) -> Result {
    // A port that is taken is found before a long run, and not after it.
    let server = Server::bind(args.port.unwrap_or(0), Duration::from_secs(args.timeout))?;
    let beside = args.beside.as_ref().map(|file| {
        Ok::<_, Failure>(Exhibit::new(name(file), worlds::read(file, &args.with, global.options())?, false))
    });
    let beside = beside.transpose()?;
    let mut world = args.open(global)?;
    if let Err(failure) = args.prepare(&mut world) {
        return worlds::close(world, Err(failure));
    }
    let mut desk = Desk { main: Exhibit::new(name(&args.file), world, !args.read_only), beside };
    let outcome = server.serve(&mut desk);
    worlds::close(desk.main.world, outcome)
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

impl Args {
    fn open(&self, global: &Global) -> Result<World> {
        if let Some(out) = &self.out {
            if whilom::is_world(&self.file)? {
                return Err(Failure::Usage("--out is for a program: a world goes on in its own file".into()));
            }
            worlds::refuse_existing(out, self.force)?;
        }
        let options =
            given(global.options().profile(true).replace(self.force), self.out.as_ref(), |it, out| it.out(out));
        worlds::define_files(worlds::start_or_open(&self.file, &self.setup, options)?, &self.with)
    }

    /// Without `--ticks` a program runs through its last loaded row, as it does in `run`.
    fn prepare(&self, world: &mut World) -> Result {
        let last = match &self.ticks {
            Some(count) => worlds::tick_after(world, count, "--ticks")?,
            None if whilom::is_world(&self.file)? => world.now(),
            None => world.last_loaded_tick().unwrap_or(0).max(world.now()),
        };
        worlds::run_to(world, last)
    }
}
