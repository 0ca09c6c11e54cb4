//! Signed calls, and checking them with no policy.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use wardsmith_warrant::{self as core, Denial, Ledger, Trust};

use crate::errors::{denied, invalid};
use crate::keys::public_keys;
use crate::values::{from_python, now, to_python};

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
        self.0.as_ref().map_err(|denial| denied(denial.clone()))
    }
}

#[pyclass(frozen, module = "wardsmith")]
pub struct Verifier {
    verifier: core::Verifier,
    ledger: Ledger,
    trust: Trust,
}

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
        let clearances = clearances.unwrap_or_default();
        let trust = Trust { max_list_age, single_use, clearances, ..Trust::roots(public_keys(&roots)?) };
        Ok(Self { verifier: core::Verifier::new(trust.clone()), ledger: Ledger::default(), trust })
    }

    fn check(&self, py: Python<'_>, presented: &Presented, tool: &str, arguments: &Bound<'_, PyAny>) -> PyResult<()> {
        let (presented, arguments, now) = (presented.readable()?, from_python(arguments)?, now()?);
        py.detach(|| self.ledger.spend(self.verifier.check(presented, tool, &arguments, now).outcome()?, now))
            .map_err(denied)
    }

    fn set_roots(&self, roots: Vec<String>) -> PyResult<()> {
        public_keys(&roots).map(|roots| self.verifier.set_trust(Trust { roots, ..self.trust.clone() }))
    }

    fn set_revocations(&self, signed_list: &str) -> PyResult<()> {
        self.verifier.set_revocations(signed_list.parse().map_err(invalid)?, now()?).map_err(invalid)
    }
}
