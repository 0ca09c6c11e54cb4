//! Private keys. A public key is its hex text.

use std::path::PathBuf;

use pyo3::prelude::*;
use wardsmith_embed::{invalid, unavailable, warrants};
use wardsmith_warrant::SigningKey;

use crate::errors::raised;

#[pyclass(frozen, module = "wardsmith")]
pub struct Key(pub SigningKey);

#[pymethods]
impl Key {
    #[staticmethod]
    fn generate() -> PyResult<Self> {
        SigningKey::generate().map(Self).map_err(unavailable).map_err(raised)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        warrants::load_key(&path).map(Self).map_err(raised)
    }

    #[staticmethod]
    fn from_pem(pem: &str) -> PyResult<Self> {
        SigningKey::from_pem(pem).map(Self).map_err(invalid).map_err(raised)
    }

    #[getter]
    fn public(&self) -> String {
        self.0.public().to_string()
    }

    #[pyo3(signature = (request_hash, *, by, lifetime = 300))]
    fn approve(&self, request_hash: &str, by: String, lifetime: u64) -> PyResult<String> {
        warrants::approve(&self.0, request_hash, by, lifetime).map_err(raised)
    }

    fn __repr__(&self) -> String {
        format!("<Key for {}>", self.public())
    }
}
