//! Signed calls, and checking them with no policy.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use wardsmith_core::Call;
use wardsmith_embed::warrants;
use wardsmith_warrant::{self as core, Denial, Trust};

use crate::errors::raised;
use crate::values::{from_python, to_python};

/// What could not be read is kept as its denial, so that a checkpoint refuses and audits it like any other.
#[pyclass(frozen, module = "wardsmith")]
pub struct Presented(pub Result<core::Presented, Denial>);

#[pymethods]
impl Presented {
    #[staticmethod]
    fn from_meta(meta: &Bound<'_, PyAny>) -> PyResult<Self> {
        Ok(Self(core::Presented::from_meta(&from_python(meta)?).map_err(Denial::from)))
    }

    #[staticmethod]
    fn from_headers(headers: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        let pairs = headers.call_method0("items")?.try_iter()?.map(|pair| pair?.extract());
        let pairs: Vec<(String, String)> = pairs.collect::<PyResult<_>>()?;
        let found = core::Presented::from_headers(pairs.iter().map(|(name, value)| (name.as_str(), value.as_bytes())));
        Ok(found.transpose().map(Self))
    }

    #[staticmethod]
    fn take_from_mcp<'py>(params: &Bound<'py, PyAny>) -> PyResult<(Option<Self>, Bound<'py, PyAny>)> {
        let mut rest = from_python(params)?;
        let found = core::Presented::take_from_mcp(&mut rest).transpose().map(Self);
        let rest = if found.is_some() { to_python(params.py(), &rest)? } else { params.clone() };
        Ok((found, rest))
    }

    fn to_meta<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &self.readable()?.to_meta())
    }

    fn to_headers(&self) -> PyResult<BTreeMap<&'static str, String>> {
        Ok(self.readable()?.to_headers().into_iter().collect())
    }
}

impl Presented {
    fn readable(&self) -> PyResult<&core::Presented> {
        self.0.as_ref().map_err(|denial| raised(denial.clone()))
    }
}

#[pyclass(frozen, module = "wardsmith")]
pub struct Verifier(warrants::Verifier);

#[pymethods]
impl Verifier {
    #[new]
    #[pyo3(signature = (roots, *, max_list_age = None, single_use = false, clearances = None))]
    fn new(
        roots: Vec<String>,
        max_list_age: Option<u64>,
        single_use: bool,
        clearances: Option<BTreeMap<String, u8>>,
    ) -> PyResult<Self> {
        let (roots, clearances) = (warrants::public_keys(&roots).map_err(raised)?, clearances.unwrap_or_default());
        Ok(Self(warrants::Verifier::new(Trust { max_list_age, single_use, clearances, ..Trust::roots(roots) })))
    }

    fn check(&self, py: Python<'_>, presented: &Presented, tool: &str, arguments: &Bound<'_, PyAny>) -> PyResult<()> {
        let (presented, call) = (presented.readable()?, Call::new(tool, from_python(arguments)?));
        py.detach(|| self.0.check(presented, &call)).map_err(raised)
    }

    fn set_roots(&self, roots: Vec<String>) -> PyResult<()> {
        self.0.set_roots(&roots).map_err(raised)
    }

    fn set_revocations(&self, signed_list: &str) -> PyResult<()> {
        self.0.set_revocations(signed_list).map_err(raised)
    }
}
