//! The native half of the `wardsmith` Python package. `python/wardsmith/_native.pyi` documents it.

#![cfg(feature = "extension")]

mod checkpoint;
mod errors;
mod keys;
mod values;
mod verifier;
mod warrant;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::checkpoint::{Checkpoint, Permit};
    #[pymodule_export]
    use crate::keys::Key;
    #[pymodule_export]
    use crate::verifier::{Presented, Verifier};
    #[pymodule_export]
    use crate::warrant::{Template, Warrant};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    #[pyo3(signature = (text, *, source = ""))]
    fn untrusted(text: &str, source: &str) -> String {
        wardsmith_core::marks::untrusted(text, source)
    }

    #[pyfunction]
    fn run(py: Python<'_>, words: Vec<OsString>, launcher: PathBuf) -> PyResult<u8> {
        let status = py.detach(|| wardsmith::run(words, Some(launcher)));
        Ok(std::io::stdout().flush().map(|()| status)?)
    }
}
