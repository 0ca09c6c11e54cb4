//! Python's values as JSON and back, and the clock.

use std::time::SystemTime;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use serde_json::Value;

use crate::errors::unavailable;

/// What JSON cannot hold, such as NaN or deep nesting, comes as one text: as arguments that is refused, and as a
/// result it is still read.
pub fn from_python(value: &Bound<'_, PyAny>) -> PyResult<Value> {
    static DUMPS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let text: String = DUMPS.import(value.py(), "wardsmith._values", "dumps")?.call1((value,))?.extract()?;
    Ok(wardsmith_policy::json::parse(&text).unwrap_or(Value::String(text)))
}

pub fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    LOADS.import(py, "json", "loads")?.call1((value.to_string(),))
}

pub fn now() -> PyResult<u64> {
    SystemTime::UNIX_EPOCH.elapsed().map(|since| since.as_secs()).map_err(unavailable)
}
