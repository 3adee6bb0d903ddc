//! Errors as exceptions, and the exceptions that Python raises while a world is working.

use std::cell::Cell;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use whilom::ErrorKind;

pyo3::create_exception!(whilom, Error, PyException, "Why a call failed. `kind` is its broad cause.");

thread_local! {
    /// What a supplied function or a signal handler has raised. Both run on the thread that called the world.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Keeps an exception until the call that it is about to stop has returned.
pub fn keep(exception: PyErr) {
    RAISED.set(RAISED.take().or(Some(exception)));
}

/// Runs the handlers of signals, and tells whether one has raised.
pub fn is_interrupted() -> bool {
    Python::attach(|py| py.check_signals()).map_err(keep).is_err()
}

pub fn error(py: Python, kind: ErrorKind, message: &str) -> PyErr {
    let error = Error::new_err(message.to_string());
    error.value(py).setattr("kind", kind.name()).err().unwrap_or(error)
}

/// Does a world's work while other Python threads run.
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T, whilom::Error> + Send) -> PyResult<T> {
    let (failure, raised) = match (py.detach(work), RAISED.take()) {
        (Ok(value), None) => return Ok(value),
        (Ok(_), Some(raised)) => return Err(raised),
        (Err(failure), raised) => (failure, raised),
    };
    match raised {
        Some(raised) if failure.kind() == ErrorKind::Cancelled || !raised.is_instance_of::<PyException>(py) => {
            Err(raised)
        }
        cause => {
            let error = error(py, failure.kind(), &failure.message());
            error.set_cause(py, cause);
            Err(error)
        }
    }
}
