//! Makes a world from a program, or opens one that was saved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use whilom_query::program::Program;
use whilom_query::source::Source;
use whilom_storage::{Head, Store};

use super::{Home, World};
use crate::error::{Error, ErrorKind, Warning};
use crate::exec::Meter;
use crate::history::Chronicle;
use crate::ledger::{Ledger, LoadRecord, NewFiles, Record, read_source, source_records};
use crate::limits::Limits;
use crate::load::{self, Loaded, Scope};
use crate::machine::Machine;
use crate::{Options, SEMANTICS};

/// More threads than this are never of use, and may be more than the system gives.
const MOST_THREADS: usize = 256;
const DATA_EXTENSIONS: [&str; 6] = ["csv", "tsv", "json", "jsonl", "ndjson", "parquet"];

/// Whether a file holds a world, and not a program. It goes by content.
#[doc = example!(files: r#"assert!(is_world(folder.join("asks.whdb"))? && !is_world(folder.join("asks.wh"))?);"#)]
pub fn is_world(path: impl AsRef<Path>) -> Result<bool, Error> {
    let path = path.as_ref();
    whilom_storage::is_world(path).map_err(|error| unreadable(path, error))
}

/// Reports every error in a program's file that can be found without running it, or else its warnings.
#[doc = example!(files: r#"assert!(check(folder.join("asks.wh"), &Options::default())?.is_empty());"#)]
pub fn check(path: impl AsRef<Path>, options: &Options) -> Result<Vec<Warning>, Error> {
    let (_, program) = compile_new(vec![source_file(path.as_ref())?], NewFiles::new(), options)?;
    Ok(warnings_of(&program, 0))
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Program, format!("cannot read {}: {cause}", path.display()))
}

pub(super) fn source_file(path: &Path) -> Result<Source, Error> {
    if path.extension().is_some_and(|own| DATA_EXTENSIONS.iter().any(|it| own.eq_ignore_ascii_case(it))) {
        let name = path.display();
        let message =
            format!("{name} is data, and not a program\nhelp: `whilom import {name}` writes one that loads it");
        return Err(Error::new(ErrorKind::Program, message));
    }
    let text = read_source(path).map_err(|cause| unreadable(path, cause))?;
    Ok(Source { name: path.to_string_lossy().into(), text: text.into() })
}

/// The warnings about the sources from `first` on.
pub(super) fn warnings_of(program: &Program, first: usize) -> Vec<Warning> {
    let new = program.warnings.iter().filter(|it| it.span.file as usize >= first);
    new.map(|it| Warning::placed(&program.sources, it.clone())).collect()
}

/// The ledger and program of a world that has not begun.
pub(super) fn compile_new(
    sources: Vec<Source>,
    mut files: NewFiles,
    options: &Options,
) -> Result<(Ledger, Program), Error> {
    let mut ledger = Ledger::default();
    let settings = [
        Record::Seed(options.seed.unwrap_or(0)),
        Record::Semantics(SEMANTICS),
        Record::Limits(options.limits(Limits::default())),
    ];
    let constants = options.sets.iter().map(|(name, value)| Record::Constant(name.clone(), value.clone()));
    settings.into_iter().chain(constants).for_each(|record| ledger.add(-1, record));
    let program = ledger.compile(ledger.records().len(), &sources, &mut files, Arc::default())?;
    source_records(sources, files).chain([Record::Revision]).for_each(|record| ledger.add(-1, record));
    Ok((ledger, program))
}

/// Refuses a world's file if it is one of a program's, or one of some others that the world is made from.
pub(super) fn refuse_to_replace(
    out: &Path,
    program: &Program,
    options: &Options,
    others: &[&Path],
) -> Result<(), Error> {
    let Ok(target) = out.canonicalize() else { return Ok(()) };
    let named = program.sources.0.iter().map(|source| Path::new(&*source.name)).chain(others.iter().copied());
    if named
        .map(PathBuf::from)
        .chain(load::paths(program, &options.loads))
        .any(|it| it.canonicalize().is_ok_and(|it| it == target))
    {
        return Err(Error::request(format!("the world would replace {}, from which it is made", out.display())));
    }
    Ok(())
}

impl World {
    /// Compiles a program's file, reads its data and runs tick 0.
    #[doc = example!(files: r#"assert_eq!(World::from_file(folder.join("asks.wh"), &Options::default())?.now(), 0);"#)]
    pub fn from_file(path: impl AsRef<Path>, options: &Options) -> Result<World, Error> {
        World::create(vec![source_file(path.as_ref())?], NewFiles::new(), options)
    }

    /// The same for a program's text. Its includes and data are found from the current folder.
    #[doc = example!(
        r#"assert!(World::from_text("table Lamp(n: int); Lamp(7);", &Options::default())?.query("Lamp(7)")?.one::<bool>()?);"#,
    )]
    pub fn from_text(text: &str, options: &Options) -> Result<World, Error> {
        World::create(vec![Source { name: "<program>".into(), text: text.into() }], NewFiles::new(), options)
    }

    pub(super) fn create(sources: Vec<Source>, files: NewFiles, options: &Options) -> Result<World, Error> {
        let (ledger, program) = compile_new(sources, files, options)?;
        let (store, home) = match &options.out {
            Some(path) => {
                refuse_to_replace(path, &program, options, &[])?;
                (Store::create(path, options.replace)?, Home::Writing(path.clone()))
            }
            None => (Store::temporary()?, Home::Nowhere),
        };
        let mut world = World::assemble(ledger, program, store, Head { now: -1, digest: 0 }, home, options)?;
        world.warnings = warnings_of(&world.program, 0);
        world.on_pool(|world| {
            world.machine = Some(Box::new(Machine::new(world.program.clone(), world.ledger.seed(), &world.meter)));
            let loaded = world.read_data(Scope::Program)?;
            world.record_loads(loaded)?;
            world.go_on(0, &mut |_| {})
        })?;
        Ok(world)
    }

    /// Opens a saved world as a reader. It takes the file's write lock when it is first changed.
    #[doc = example!(files: r#"assert_eq!(World::open(folder.join("asks.whdb"), &Options::default())?.now(), 5);"#)]
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<World, Error> {
        if options.seed.is_some() || !options.sets.is_empty() || options.out.is_some() {
            return Err(Error::request(
                "a saved world keeps its seed, its constants and its file; fork it to change them",
            ));
        }
        let store = Store::open_reader(path.as_ref())?;
        let mut world = World::of_store(Arc::new(store), path.as_ref(), options)?;
        if !options.loads.is_empty() {
            world.on_pool(|world| {
                let loaded = world.read_data(Scope::Only)?;
                world.refuse_past_rows(&loaded)?;
                world.begin_change()?;
                world.record_loads(loaded)?;
                world.make_durable()
            })?;
        }
        Ok(world)
    }

    /// Opens a damaged world for reading, if its ledger is whole. What is damaged gives an error when it is read, and
    /// [`replay`](Self::replay) needs none of it.
    #[doc = example!(files:
        r#"let mut damaged = World::salvage(folder.join("asks.whdb"), &Options::default())?;"#,
        r#"damaged.replay(damaged.now(), &Options::default().out(folder.join("whole.whdb")), &mut |_| {})?;"#,
    )]
    pub fn salvage(path: impl AsRef<Path>, options: &Options) -> Result<World, Error> {
        let store = Store::open_salvage(path.as_ref())?;
        World::of_store(Arc::new(store), path.as_ref(), &options.clone().read_only(true))
    }

    /// A reader of a store's latest commit.
    pub(super) fn of_store(store: Arc<Store>, name: &Path, options: &Options) -> Result<World, Error> {
        let (head, ledger) = Ledger::latest(&store)?;
        let program = ledger.program(Arc::default())?;
        World::assemble(ledger, program, store, head, Home::Reading(name.into()), options)
    }

    pub(super) fn assemble(
        ledger: Ledger,
        program: Program,
        store: impl Into<Arc<Store>>,
        head: Head,
        home: Home,
        options: &Options,
    ) -> Result<World, Error> {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = options.threads.filter(|&threads| threads > 0).unwrap_or_else(cores).min(MOST_THREADS);
        let (limits, timing, literal_plans) = (options.limits(ledger.limits()), options.profile, options.literal_plans);
        let host = crate::host::Host { functions: options.functions.clone(), line: None };
        let (meter, program) =
            (Meter { limits, threads, timing, literal_plans, host, ..Meter::default() }, Arc::new(program));
        Ok(World {
            options: options.clone(),
            chronicle: Chronicle::new(store.into(), head, super::retention::rebuilder(&meter)),
            ledger,
            recorded: program.clone(),
            program,
            unrecorded: Default::default(),
            home,
            machine: None,
            recalled: None,
            glimpses: Default::default(),
            meter,
            threads: Arc::new(super::threads::Threads::start(threads)?),
            crew: Default::default(),
            keeping: Default::default(),
            outlet: None,
            warnings: vec![],
            slips: Default::default(),
            load_notes: vec![],
        })
    }

    fn read_data(&self, scope: Scope) -> Result<Loaded, Error> {
        load::load(&self.program, &self.options.loads, scope).map_err(|report| Error::new(ErrorKind::Data, report))
    }

    fn refuse_past_rows(&self, loaded: &Loaded) -> Result<(), Error> {
        let Some(early) = loaded.series.iter().find(|it| it.ticks.first().is_some_and(|&tick| tick <= self.now()))
        else {
            return Ok(());
        };
        let [tick, now] = [early.ticks[0], self.now()].map(|tick| load::moment(&self.program.vocabulary, tick));
        let files = self.options.loads.iter().filter(|(name, _)| *name == self.program.ty(early.ty).name);
        let message = format!(
            "{}: the row {} is at {tick}, and the world is at {now}: only later rows can be appended\n\
             help: give a file of the new rows alone, or run the program again on the whole file",
            files.map(|(_, path)| path.display().to_string()).collect::<Vec<_>>().join(", "),
            crate::error::show_row(&self.program, early.ty, early.columns.iter().map(|column| column[0]))
        );
        Err(Error::new(ErrorKind::Data, message))
    }

    /// Copies rows into the ledger and hands them to the machine.
    fn record_loads(&mut self, loaded: Loaded) -> Result<(), Error> {
        self.warnings.extend(loaded.warnings.into_iter().map(Warning::new));
        self.load_notes = loaded.notes;
        let (now, machine) = (self.now(), self.machine.as_mut().expect("a world that is being changed has a machine"));
        for series in loaded.series.into_iter().filter(|series| !series.ticks.is_empty()) {
            let (record, log) =
                LoadRecord::enclose(&self.program, &mut self.chronicle, self.ledger.loads().count(), series);
            self.ledger.add(now, Record::Load(record.clone()));
            machine.add_load(record, log)?;
        }
        machine.records_seen = self.ledger.records().len();
        Ok(())
    }

    /// The last tick in which a loaded row occurs, starts or ends.
    #[doc = example!(files:
        r#"std::fs::write(folder.join("asks.csv"), "who,day\n2,1900-02-01")?;"#,
        r#"let program = format!("{PROGRAM} load Ask from \"other.csv\" at day;");"#,
        r#"let options = Options::default().load("Ask", folder.join("asks.csv"));"#,
        "assert_eq!(World::from_text(&program, &options)?.last_loaded_tick(), Some(31));",
    )]
    pub fn last_loaded_tick(&self) -> Option<i64> {
        self.ledger.loads().map(|load| load.last_tick).max()
    }

    /// A line for people about each data file that was read when the world was made or opened: its rows, and their first
    /// and last dates, by which a wrong unit shows.
    #[doc = example!(files:
        r#"std::fs::write(folder.join("asks.csv"), "who,day\n2,1900-02-01\n1,1900-03-01")?;"#,
        r#"let program = format!("{PROGRAM} load Ask from \"other.csv\" at day;");"#,
        r#"let world = World::from_text(&program, &Options::default().load("Ask", folder.join("asks.csv")))?;"#,
        r#"assert!(world.load_notes()[0].ends_with("1900-02-01 to 1900-03-01"));"#,
    )]
    pub fn load_notes(&self) -> &[String] {
        &self.load_notes
    }
}
