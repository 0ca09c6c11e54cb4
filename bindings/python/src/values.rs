//! Python's values as JSON and back.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use serde_json::{Number, Value};

/// What JSON cannot hold, such as NaN or deep nesting, comes as one text: as arguments that is refused, and as a
/// result it is still read.
pub(crate) fn from_python(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    static DUMPS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    if let Some(plain) = plain(value, 8) {
        return Ok(plain);
    }
    let text: String = DUMPS.import(value.py(), "wardsmith._values", "dumps")?.call1((value,))?.extract()?;
    Ok(wardsmith_core::json::parse_data(&text).unwrap_or(Value::String(text)))
}

/// A value made only of the built-in types that JSON has, which most arguments are. It needs no trip through text.
fn plain(value: &Bound<'_, PyAny>, levels: u8) -> Option<Value> {
    if let Ok(text) = value.cast_exact::<PyString>() {
        Some(text.to_str().ok()?.into())
    } else if let Ok(flag) = value.cast_exact::<PyBool>() {
        Some(flag.is_true().into())
    } else if let Ok(whole) = value.cast_exact::<PyInt>() {
        whole.extract::<i64>().ok().map(Value::from)
    } else if let Ok(float) = value.cast_exact::<PyFloat>() {
        Number::from_f64(float.value()).map(Value::Number)
    } else if let Ok(items) = value.cast_exact::<PyList>() {
        items.iter().map(|item| plain(&item, levels.checked_sub(1)?)).collect()
    } else if let Ok(members) = value.cast_exact::<PyDict>() {
        let member = |(key, member): (Bound<'_, PyAny>, _)| {
            Some((
                key.cast_exact::<PyString>().ok()?.to_str().ok()?.to_owned(),
                plain(&member, levels.checked_sub(1)?)?,
            ))
        };
        members.iter().map(member).collect()
    } else {
        value.is_none().then_some(Value::Null)
    }
}

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    LOADS.import(py, "json", "loads")?.call1((value.to_string(),))
}
