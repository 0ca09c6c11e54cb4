//! Private keys. A public key is its hex text.

use std::path::PathBuf;

use data_encoding::HEXLOWER;
use pyo3::prelude::*;
use wardsmith_issuer::key_file;
use wardsmith_warrant::{Approval, ApprovalTerms, PublicKey, SigningKey};

use crate::errors::{in_file, invalid, unavailable};
use crate::values::now;

#[pyclass(frozen, module = "wardsmith")]
pub struct Key(pub SigningKey);

#[pymethods]
impl Key {
    #[staticmethod]
    fn generate() -> PyResult<Self> {
        SigningKey::generate().map(Self).map_err(unavailable)
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        key_file::read(&path).map(Self).map_err(in_file(&path))
    }

    #[staticmethod]
    fn from_pem(pem: &str) -> PyResult<Self> {
        SigningKey::from_pem(pem).map(Self).map_err(invalid)
    }

    #[getter]
    fn public(&self) -> String {
        self.0.public().to_string()
    }

    #[pyo3(signature = (request_hash, *, by, lifetime = 300))]
    fn approve(&self, request_hash: &str, by: String, lifetime: u64) -> PyResult<String> {
        let hash = HEXLOWER.decode(request_hash.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
        let (request_hash, approved_at) = (hash.ok_or_else(|| invalid("a request hash is 64 hex digits"))?, now()?);
        let expires_at = approved_at.saturating_add(lifetime);
        let approval =
            Approval::sign(&self.0, ApprovalTerms { request_hash, external_id: by, approved_at, expires_at });
        approval.map(|approval| approval.to_string()).map_err(unavailable)
    }

    fn __repr__(&self) -> String {
        format!("<Key for {}>", self.public())
    }
}

pub fn public_keys(texts: &[String]) -> PyResult<Vec<PublicKey>> {
    texts.iter().map(|text| text.parse().map_err(invalid)).collect()
}
