//! A world, with plain arguments and results.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, TryLockError};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use whilom::{Canceller, ErrorKind, Fork, Options, SiftOptions, Value};

use crate::errors::{detached, error, is_interrupted, keep};
use crate::values::{from_python, phrase, to_python};

#[pyclass(frozen, module = "whilom._native")]
pub struct World {
    /// Nothing once it is closed.
    world: Mutex<Option<whilom::World>>,
    canceller: Canceller,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Settings {
    seed: Option<u64>,
    threads: Option<usize>,
    constants: Vec<(String, String)>,
    loads: Vec<(String, PathBuf)>,
    functions: Vec<(String, Py<PyAny>)>,
    read_only: bool,
}

impl Settings {
    fn options(self) -> Options {
        let options = Options::default().poll(is_interrupted).read_only(self.read_only);
        let options = self.seed.into_iter().fold(options, Options::seed);
        let options = self.threads.into_iter().fold(options, Options::threads);
        let options = self.constants.into_iter().fold(options, |it, (name, value)| it.set(name, value));
        let options = self.loads.into_iter().fold(options, |it, (name, path)| it.load(name, path));
        self.functions
            .into_iter()
            .fold(options, |it, (name, function)| it.function(name, move |all| call(&function, all)))
    }
}

fn call(function: &Py<PyAny>, arguments: Vec<Value>) -> Result<Value, Box<dyn std::error::Error>> {
    let outcome = Python::attach(|py| {
        let arguments = arguments.iter().map(|it| to_python(py, it)).collect::<PyResult<Vec<_>>>()?;
        from_python(&function.bind(py).call1(PyTuple::new(py, arguments)?)?)
    });
    outcome.map_err(|exception| {
        let message = exception.to_string();
        keep(exception);
        message.into()
    })
}

fn json(result: &impl serde::Serialize) -> String {
    serde_json::to_string(result).expect("a result's keys are texts")
}

/// A column's name, its type and its values.
type Column<'py> = (String, String, Bound<'py, PyList>);

impl World {
    fn of(world: whilom::World) -> World {
        World { canceller: world.canceller(), world: Mutex::new(Some(world)) }
    }

    fn lock(&self, py: Python) -> PyResult<MutexGuard<'_, Option<whilom::World>>> {
        self.world.try_lock().map_err(|refusal| match refusal {
            TryLockError::WouldBlock => error(py, ErrorKind::Request, "the world is busy with another call"),
            TryLockError::Poisoned(_) => error(py, ErrorKind::Request, "this world has met a bug in Whilom"),
        })
    }

    fn open<T>(&self, py: Python, work: impl FnOnce(&mut whilom::World) -> PyResult<T>) -> PyResult<T> {
        work(self.lock(py)?.as_mut().ok_or_else(|| error(py, ErrorKind::Request, "the world is closed"))?)
    }

    fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut whilom::World) -> Result<T, whilom::Error> + Send,
    ) -> PyResult<T> {
        // A Ctrl-C that comes too late to stop its call must not stop the next.
        self.open(py, |world| detached(py, || work(world)).inspect_err(|_| self.canceller.reset()))
    }
}

#[pymethods]
impl World {
    #[staticmethod]
    fn from_text(py: Python, program: &str, settings: Settings) -> PyResult<World> {
        let options = settings.options();
        detached(py, || whilom::World::from_text(program, &options)).map(World::of)
    }

    #[staticmethod]
    fn from_file(py: Python, path: PathBuf, settings: Settings) -> PyResult<World> {
        let options = settings.options();
        let start = || match whilom::is_world(&path)? {
            true => whilom::World::open(&path, &options),
            false => whilom::World::from_file(&path, &options),
        };
        detached(py, start).map(World::of)
    }

    fn now(&self, py: Python) -> PyResult<i64> {
        self.open(py, |it| Ok(it.now()))
    }

    fn last_loaded_tick(&self, py: Python) -> PyResult<Option<i64>> {
        self.open(py, |it| Ok(it.last_loaded_tick()))
    }

    fn date(&self, py: Python, tick: i64) -> PyResult<Option<String>> {
        self.open(py, |it| Ok(it.date(tick)))
    }

    fn enums(&self, py: Python) -> PyResult<Vec<(String, Vec<String>)>> {
        self.open(py, |it| Ok(it.enums()))
    }

    fn types(&self, py: Python) -> PyResult<String> {
        self.open(py, |it| Ok(json(&it.types())))
    }

    fn warnings(&self, py: Python) -> PyResult<Vec<String>> {
        self.open(py, |it| Ok(it.take_warnings().iter().map(whilom::Warning::message).collect()))
    }

    fn parse_tick(&self, py: Python, text: &str) -> PyResult<i64> {
        self.with(py, |it| it.parse_tick(text))
    }

    fn step(&self, py: Python, count: &str) -> PyResult<()> {
        self.with(py, |it| it.parse_count(count).and_then(|ticks| it.step(ticks)))
    }

    fn input(&self, py: Python, text: String, parameters: &Bound<PyDict>) -> PyResult<()> {
        let input = phrase(text, parameters)?;
        self.with(py, |it| it.input(input))
    }

    fn define(&self, py: Python, statements: &str) -> PyResult<()> {
        self.with(py, |it| it.define(statements))
    }

    fn query<'py>(
        &self,
        py: Python<'py>,
        text: String,
        parameters: &Bound<PyDict>,
        tick: Option<i64>,
    ) -> PyResult<Vec<Column<'py>>> {
        let query = phrase(text, parameters)?;
        let answer = self.with(py, |it| it.query_at(query, tick.unwrap_or(it.now())))?;
        let column = |(at, column): (usize, &whilom::Column)| {
            let values: PyResult<Vec<_>> = (0..answer.len()).map(|row| to_python(py, &answer.value(row, at))).collect();
            Ok((column.name().into(), column.type_name().into(), PyList::new(py, values?)?))
        };
        answer.columns().iter().enumerate().map(column).collect()
    }

    #[allow(clippy::too_many_arguments, reason = "they are the wrapper's keywords")]
    fn sift(
        &self,
        py: Python,
        pattern: &str,
        tick: Option<i64>,
        limit: Option<usize>,
        about: Option<String>,
        rank: bool,
        partial: bool,
    ) -> PyResult<String> {
        let options = tick.into_iter().fold(SiftOptions::default().rank(rank).partial(partial), SiftOptions::at);
        let options = about.into_iter().fold(limit.into_iter().fold(options, SiftOptions::limit), SiftOptions::about);
        self.with(py, |it| Ok(json(&it.sift(pattern, &options)?)))
    }

    fn why(
        &self,
        py: Python,
        text: String,
        parameters: &Bound<PyDict>,
        tick: Option<i64>,
        depth: usize,
    ) -> PyResult<String> {
        let fact = phrase(text, parameters)?;
        self.with(py, |it| Ok(it.why(fact, tick, depth)?.to_string()))
    }

    fn subscribe(&self, py: Python, types: Vec<String>) -> PyResult<Subscription> {
        self.with(py, |it| it.subscribe(types)).map(Subscription)
    }

    fn fork(&self, py: Python, tick: i64, seed: Option<u64>, constants: Vec<(String, String)>) -> PyResult<World> {
        let fork = seed.into_iter().fold(Fork::at(tick), Fork::seed);
        let fork = constants.into_iter().fold(fork, |it, (name, value)| it.set(name, value));
        self.with(py, |it| it.fork(&fork)).map(World::of)
    }

    fn save(&self, py: Python, path: PathBuf, replace: bool) -> PyResult<()> {
        self.with(py, |it| it.save(path, replace))
    }

    fn cancel(&self) {
        self.canceller.cancel();
    }

    fn close(&self, py: Python) -> PyResult<()> {
        let world = self.lock(py)?.take();
        detached(py, || world.map_or(Ok(()), whilom::World::close))
    }
}

#[pyclass(frozen, module = "whilom._native")]
pub struct Subscription(whilom::Subscription);

/// A tick, a type's name, a kind and a row.
type Change<'py> = (i64, String, &'static str, Bound<'py, PyDict>);

#[pymethods]
impl Subscription {
    fn take<'py>(&self, py: Python<'py>) -> PyResult<Vec<Change<'py>>> {
        let convert = |change: whilom::Change| {
            let row = PyDict::new(py);
            for (name, value) in change.columns().iter().zip(change.values()) {
                row.set_item(name, to_python(py, value)?)?;
            }
            Ok((change.tick(), change.type_name().into(), change.kind().name(), row))
        };
        self.0.take().into_iter().map(convert).collect()
    }
}
