//! Values between the two languages.

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use whilom::{Phrase, Value};

/// A reference is its id, a variant its name, and `eschaton` infinity.
pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Int(int) => int.into_bound_py_any(py),
        Value::Float(float) => float.into_bound_py_any(py),
        Value::Bool(bool) => bool.into_bound_py_any(py),
        Value::Text(text) | Value::Variant(text) => (&**text).into_bound_py_any(py),
        Value::Eschaton => f64::INFINITY.into_bound_py_any(py),
        Value::Ref { id, .. } => to_python(py, id),
        _ => Ok(py.None().into_bound(py)),
    }
}

/// It takes numpy's scalars too, and a `Ref` as the pair that it is.
pub fn from_python(value: &Bound<PyAny>) -> PyResult<Value> {
    match value.extract::<(String, Bound<PyAny>)>() {
        Ok((of, id)) => Ok(Value::reference(&of, scalar(&id)?)),
        Err(_) => scalar(value),
    }
}

fn scalar(value: &Bound<PyAny>) -> PyResult<Value> {
    if value.is_none() {
        Ok(Value::None)
    } else if value.is_instance_of::<PyString>() {
        Ok(value.extract::<String>()?.into())
    } else if let Ok(bool) = value.extract::<bool>() {
        Ok(bool.into())
    } else if value.hasattr("__index__")? {
        Ok(value.extract::<i64>()?.into())
    } else if let Ok(float) = value.extract::<f64>() {
        Ok(if float == f64::INFINITY { Value::Eschaton } else { float.into() })
    } else {
        let found = value.get_type().name()?;
        Err(PyTypeError::new_err(format!("a value is None, a bool, an int, a float, a str or a Ref, and not {found}")))
    }
}

pub fn phrase(text: String, parameters: &Bound<PyDict>) -> PyResult<Phrase> {
    parameters.iter().try_fold(Phrase::new(text), |phrase, (name, value)| {
        Ok(phrase.with(&name.extract::<String>()?, from_python(&value)?))
    })
}
