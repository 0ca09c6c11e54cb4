//! Templates, and the chains that are minted from them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use wardsmith_core::Call;
use wardsmith_embed::warrants::{self, Narrowing};
use wardsmith_warrant::Request;

use crate::errors::raised;
use crate::keys::Key;
use crate::values::from_python;
use crate::verifier::Presented;

#[pyclass(frozen, module = "wardsmith")]
pub struct Template(wardsmith_warrant::Template);

#[pymethods]
impl Template {
    #[new]
    #[pyo3(signature = (source, *, tools))]
    fn new(source: &Bound<'_, PyAny>, tools: Option<PathBuf>) -> PyResult<Self> {
        let text = source.extract().or_else(|_| from_python(source).map(|mapping| format!("{mapping:#}")))?;
        warrants::check_template("the template", &text, tools.as_deref()).map(Self).map_err(raised)
    }

    #[staticmethod]
    #[pyo3(signature = (path, *, tools))]
    fn load(path: PathBuf, tools: Option<PathBuf>) -> PyResult<Self> {
        warrants::load_template(&path, tools.as_deref()).map(Self).map_err(raised)
    }

    #[pyo3(signature = (root, *, holder, facts = None, lifetime = None))]
    fn mint(
        &self,
        root: &Key,
        holder: &str,
        facts: Option<&Bound<'_, PyAny>>,
        lifetime: Option<u64>,
    ) -> PyResult<Warrant> {
        let facts = facts.map(from_python).transpose()?;
        warrants::Warrant::mint(&self.0, &root.0, holder, facts, lifetime).map(Warrant).map_err(raised)
    }
}

#[pyclass(frozen, module = "wardsmith")]
pub struct Warrant(pub warrants::Warrant);

#[pymethods]
impl Warrant {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        warrants::Warrant::parse(text).map(Self).map_err(raised)
    }

    #[getter]
    fn id(&self) -> String {
        self.0.chain.leaf().id.to_string()
    }

    #[getter]
    fn holder(&self) -> String {
        self.0.chain.leaf().holder.to_string()
    }

    #[getter]
    fn expires_at(&self) -> u64 {
        self.0.chain.leaf().expires_at
    }

    #[getter]
    fn withheld(&self) -> BTreeMap<String, String> {
        self.0.withheld.clone()
    }

    fn has_tool(&self, name: &str) -> bool {
        self.0.has_tool(name)
    }

    #[pyo3(signature = (key, *, holder = None, keep = None, template = None, facts = None, lifetime = None))]
    fn narrow(
        &self,
        key: &Key,
        holder: Option<String>,
        keep: Option<Vec<String>>,
        template: Option<&Template>,
        facts: Option<&Bound<'_, PyAny>>,
        lifetime: Option<u64>,
    ) -> PyResult<Self> {
        let (template, facts) = (template.map(|template| &template.0), facts.map(from_python).transpose()?);
        self.0.narrow(&key.0, Narrowing { holder, keep, template, facts, lifetime }).map(Self).map_err(raised)
    }

    #[pyo3(signature = (key, tool, arguments, *, approvals = Vec::new()), text_signature = "($self, key, tool, arguments, *, approvals=())")]
    fn sign(&self, key: &Key, tool: &str, arguments: &Bound<'_, PyAny>, approvals: Vec<String>) -> PyResult<Presented> {
        let presented = self.0.sign(&key.0, &Call::new(tool, from_python(arguments)?), approvals);
        Ok(Presented(Ok(presented.map_err(raised)?)))
    }

    #[pyo3(
        signature = (key, path, body, *, mandate = "", approvals = Vec::new()),
        text_signature = "($self, key, path, body, *, mandate='', approvals=())"
    )]
    fn prove(
        &self,
        key: &Key,
        path: &str,
        body: &[u8],
        mandate: &str,
        approvals: Vec<String>,
    ) -> PyResult<BTreeMap<&'static str, String>> {
        self.0.prove(&key.0, Request { path, body, mandate: mandate.as_bytes() }, &approvals).map_err(raised)
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.__str__(),)
    }

    fn __str__(&self) -> String {
        self.0.chain.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Warrant {}>", self.id())
    }
}
