//! What commands do alike with a world: open it, run it, ask it, and close it whatever happens.

use std::path::{Path, PathBuf};

use whilom::{Answer, ErrorKind, Info, Options, Phrase, World};

use crate::failure::{Failure, Result};
use crate::flags::Setup;
use crate::interrupt;
use crate::output::messages;
use crate::progress::{Progress, waiting};

/// Compiles a program and runs its tick 0.
pub fn start(program: &Path, options: &Options) -> Result<World> {
    Ok(adopt(waiting("loading", || World::from_file(program, options))?))
}

/// Opens a saved world.
pub fn open(path: &Path, options: &Options) -> Result<World> {
    if !whilom::is_world(path)? {
        let name = path.display();
        let help = match path.extension() {
            Some(extension) if extension == "wh" => {
                format!("a program makes one with `whilom run {name} --out FILE.whdb`")
            }
            _ => "`whilom run PROGRAM --out FILE.whdb` makes one, and `whilom import` writes a program for data".into(),
        };
        return Err(Failure::Refused(format!("{name} is not a world\nhelp: {help}")));
    }
    Ok(adopt(waiting("opening", || World::open(path, options))?))
}

/// Opens a saved world that is not to be changed, with further definitions from some files.
pub fn read(path: &Path, with: &[PathBuf], options: Options) -> Result<World> {
    define_files(open(path, &options.read_only(true))?, with)
}

/// Adds the files of `--with`.
pub fn define_files(mut world: World, with: &[PathBuf]) -> Result<World> {
    for file in with {
        waiting("defining", || world.define_file(file)).map_err(|error| match error.kind() {
            ErrorKind::Request => Failure::about(&format!("--with {}", file.display()), &error, Failure::Refused),
            _ => error.into(),
        })?;
    }
    Ok(world)
}

/// Starts a program or opens a world, whichever the file holds.
pub fn start_or_open(path: &Path, setup: &Setup, options: Options) -> Result<World> {
    if whilom::is_world(path)? {
        setup.refuse_for_world()?;
        open(path, &setup.apply(options))
    } else {
        start(path, &setup.apply(options))
    }
}

/// Refuses a new world's file if it exists, unless `--force` was given.
pub fn refuse_existing(out: &Path, force: bool) -> Result {
    if !force && out.exists() {
        return Err(Failure::Refused(format!("{} already exists\nhelp: --force replaces it", out.display())));
    }
    Ok(())
}

/// Puts a world under Ctrl-C, and shows what was found in making it.
pub fn adopt(mut world: World) -> World {
    interrupt::guard(world.canceller());
    world.load_notes().iter().for_each(|note| messages::note(note));
    show_warnings(&mut world);
    world
}

pub fn show_warnings(world: &mut World) {
    world.take_warnings().iter().for_each(messages::warning);
}

/// Works on a world and then closes it, after a failure too, so that its file holds the last good tick.
pub fn using<T>(mut world: World, work: impl FnOnce(&mut World) -> Result<T>) -> Result<T> {
    let outcome = work(&mut world);
    close(world, outcome)
}

/// Closes a world after work that had this outcome. Failing to save outranks any other failure.
pub fn close<T>(mut world: World, outcome: Result<T>) -> Result<T> {
    show_warnings(&mut world);
    interrupt::reset();
    if let Err(error) = waiting("saving", || world.close()) {
        if let Err(failure) = outcome {
            failure.report();
        }
        return Err(error.into());
    }
    outcome
}

/// Runs through a tick, showing progress.
pub fn run_to(world: &mut World, last: i64) -> Result {
    let first = world.now();
    let progress = Progress::new(Some(last.abs_diff(first)), "ticks");
    let outcome = world.run_to(last, &mut |now| progress.set(now.abs_diff(first)));
    drop(progress);
    show_warnings(world);
    Ok(outcome?)
}

/// Answers a query as of a tick, or as of now.
pub fn ask(world: &mut World, query: impl Into<Phrase>, at: Option<i64>) -> Result<Answer> {
    let answer = waiting("answering", || match at {
        Some(tick) => world.query_at(query, tick),
        None => world.query(query),
    });
    show_warnings(world);
    Ok(answer?)
}

/// The tick that `--at` names, if it was given.
pub fn tick_of(world: &mut World, at: Option<&str>) -> Result<Option<i64>> {
    at.map(|text| world.parse_tick(text).map_err(|error| Failure::bad_argument("--at", &error))).transpose()
}

/// The tick that is a count of ticks, a duration or a date ahead. `flag` is where the user wrote it.
pub fn tick_after(world: &mut World, count: &str, flag: &str) -> Result<i64> {
    let ticks = world.parse_count(count).map_err(|error| Failure::bad_argument(flag, &error))?;
    world.now().checked_add(ticks).ok_or_else(|| Failure::Usage(format!("{flag}: {count} is too far ahead")))
}

/// `tick 365 (1901-01-01)`.
pub fn moment(world: &World, tick: i64) -> String {
    match world.date(tick) {
        Some(date) => format!("tick {tick} ({date})"),
        None => format!("tick {tick}"),
    }
}

/// `village.whdb at tick 365`, for a fork.
pub fn origin(info: &Info) -> Option<String> {
    Some(format!("{} at tick {}", info.parent.as_ref()?, info.forked_at?))
}
