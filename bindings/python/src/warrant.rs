//! Templates, and the chains that are minted from them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use serde_json::json;
use wardsmith_core::{Diagnostic, Lock};
use wardsmith_warrant as core;
use wardsmith_warrant::{Chain, Draft, Filled, MintError, Terms, limits};

use crate::errors::{in_file, invalid, unsigned};
use crate::keys::Key;
use crate::values::{from_python, now};
use crate::verifier::Presented;

#[pyclass(frozen, module = "wardsmith")]
pub struct Template(core::Template);

#[pymethods]
impl Template {
    #[new]
    #[pyo3(signature = (source, *, tools))]
    fn new(source: &Bound<'_, PyAny>, tools: Option<PathBuf>) -> PyResult<Self> {
        let text = source.extract().or_else(|_| from_python(source).map(|mapping| format!("{mapping:#}")))?;
        Self::check("the template", &text, tools)
    }

    #[staticmethod]
    #[pyo3(signature = (path, *, tools))]
    fn load(path: PathBuf, tools: Option<PathBuf>) -> PyResult<Self> {
        Self::check(&path.display().to_string(), &read(&path)?, tools)
    }

    #[pyo3(signature = (root, *, holder, facts = None, lifetime = None))]
    fn mint(
        &self,
        root: &Key,
        holder: &str,
        facts: Option<&Bound<'_, PyAny>>,
        lifetime: Option<u64>,
    ) -> PyResult<Warrant> {
        let now = now()?;
        Warrant::signed(self.fill(holder, facts, now)?, lifetime, |draft| Chain::mint(&root.0, draft, now))
    }
}

impl Template {
    fn check(name: &str, text: &str, tools: Option<PathBuf>) -> PyResult<Self> {
        let lock =
            tools.map(|path| Lock::parse(&read(&path)?).map_err(|why| invalid(format!("{}: {why}", path.display()))));
        let listed =
            |problems: Vec<Diagnostic>| problems.iter().map(|problem| format!("\n  {problem}")).collect::<String>();
        let loaded = core::Template::load(text, lock.transpose()?.as_ref());
        loaded
            .map(|(template, _)| Self(template))
            .map_err(|problems| invalid(format!("{name} does not load:{}", listed(problems))))
    }

    fn fill(&self, holder: &str, facts: Option<&Bound<'_, PyAny>>, now: u64) -> PyResult<Filled> {
        let facts = facts.map_or(Ok(json!({})), from_python)?;
        self.0.fill(&facts, holder.parse().map_err(invalid)?, now).map_err(invalid)
    }
}

fn read(path: &Path) -> PyResult<String> {
    Ok(std::fs::read_to_string(path).map_err(in_file(path))?.trim_start_matches('\u{feff}').into())
}

#[pyclass(frozen, module = "wardsmith")]
pub struct Warrant {
    pub chain: Chain,
    #[pyo3(get)]
    withheld: BTreeMap<String, String>,
}

#[pymethods]
impl Warrant {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self { chain: text.parse().map_err(invalid)?, withheld: BTreeMap::new() })
    }

    #[getter]
    fn id(&self) -> String {
        self.chain.leaf().id.to_string()
    }

    #[getter]
    fn holder(&self) -> String {
        self.chain.leaf().holder.to_string()
    }

    #[getter]
    fn expires_at(&self) -> u64 {
        self.chain.leaf().expires_at
    }

    fn has_tool(&self, name: &str) -> bool {
        self.chain.leaf().terms.authority.set_for(name).is_some()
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
        let (holder, now, own) = (holder.unwrap_or_else(|| self.holder()), now()?, &self.chain.leaf().terms.authority);
        let filled = match (template, keep, facts) {
            (Some(template), None, _) => template.fill(&holder, facts, now)?,
            (None, keep, None) => {
                let authority = keep.map_or_else(|| Ok(own.clone()), |tools| own.keeping(&tools)).map_err(invalid)?;
                let terms = Terms { authority, ..Terms::default() };
                Filled {
                    draft: Draft::new(terms, holder.parse().map_err(invalid)?, limits::LIFETIME),
                    withheld: BTreeMap::new(),
                }
            }
            _ => return Err(invalid("give either `keep`, or `template` with its `facts`")),
        };
        Self::signed(filled, lifetime, |draft| self.chain.narrow(&key.0, draft, now))
    }

    #[pyo3(signature = (key, tool, arguments, *, approvals = Vec::new()), text_signature = "($self, key, tool, arguments, *, approvals=())")]
    fn sign(&self, key: &Key, tool: &str, arguments: &Bound<'_, PyAny>, approvals: Vec<String>) -> PyResult<Presented> {
        let mut presented = self.chain.present(&key.0, tool, &from_python(arguments)?, now()?).map_err(unsigned)?;
        presented.approvals = approvals;
        Ok(Presented(Ok(presented)))
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.__str__(),)
    }

    fn __str__(&self) -> String {
        self.chain.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Warrant {}>", self.id())
    }
}

impl Warrant {
    fn signed(
        filled: Filled,
        lifetime: Option<u64>,
        sign: impl FnOnce(Draft) -> Result<Chain, MintError>,
    ) -> PyResult<Self> {
        let Filled { mut draft, withheld } = filled;
        draft.lifetime = draft.lifetime.min(lifetime.unwrap_or(u64::MAX));
        Ok(Self { chain: sign(draft).map_err(unsigned)?, withheld })
    }
}
