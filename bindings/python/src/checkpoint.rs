//! The gateway's checkpoint, in this process.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use wardsmith_checkpoint::Release;
use wardsmith_core::Call;
use wardsmith_embed::{Guard, Judged, Plan, warrants};

use crate::errors::raised;
use crate::keys::Key;
use crate::values::{from_python, to_python};
use crate::verifier::Presented;
use crate::warrant::Warrant;

#[pyclass(frozen, module = "wardsmith._native")]
pub struct Checkpoint(Arc<Guard>);

/// A warrant that another party signed the call with, or one that this process holds.
#[derive(FromPyObject)]
enum Authority<'py> {
    Presented(Bound<'py, Presented>),
    Held(Bound<'py, Warrant>, Bound<'py, Key>, Vec<String>),
}

#[pymethods]
impl Checkpoint {
    #[new]
    #[pyo3(signature = (*, policy, roots, config, state, audit_log, caller, observe, flags))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        policy: PathBuf,
        roots: Vec<String>,
        config: Option<PathBuf>,
        state: Option<String>,
        audit_log: Option<PathBuf>,
        caller: String,
        observe: Option<PathBuf>,
        flags: String,
    ) -> PyResult<Self> {
        let roots = warrants::public_keys(&roots).map_err(raised)?;
        let guard = Guard::new(Plan { policy, roots, config, state, audit_log, caller, observe, flags });
        Ok(Self(Arc::new(guard.map_err(raised)?)))
    }

    fn required(&self, tool: &str) -> Option<Vec<String>> {
        self.0.required(tool)
    }

    fn judge(
        &self,
        scope: String,
        tool: &str,
        arguments: &Bound<'_, PyAny>,
        authority: Option<Authority<'_>>,
        local: bool,
        instructions: &str,
    ) -> PyResult<Permit> {
        let call = Call::new(tool, from_python(arguments)?);
        let warrant = authority.map(|authority| match authority {
            Authority::Presented(presented) => Ok(presented.get().0.clone()),
            Authority::Held(warrant, key, approvals) => warrant.get().0.carry(&key.get().0, &call, approvals),
        });
        let warrant = warrant.transpose().map_err(raised)?;
        let chain = warrant.as_ref().and_then(|presented| Some(presented.as_ref().ok()?.chain.clone()));
        let permit =
            arguments.py().detach(|| self.0.judge(&scope, Judged { call, warrant, local, instructions }, None));
        Ok(Permit { guard: self.0.clone(), scope, permit: permit.map_err(raised)?, local, chain })
    }

    fn check_reply(&self, py: Python<'_>, scope: &str, text: &str, instructions: &str) -> PyResult<()> {
        py.detach(|| self.0.check_reply(scope, text, instructions)).map_err(raised)
    }

    fn observe_request(&self, py: Python<'_>, scope: &str, text: &str) -> PyResult<()> {
        py.detach(|| self.0.session(scope).map_err(raised)?.request(text).map_err(raised))
    }

    fn observe_mandate(&self, py: Python<'_>, scope: &str, mandate: &str) -> PyResult<()> {
        py.detach(|| self.0.mandate(scope, mandate)).map_err(raised)
    }

    fn observe_text(&self, py: Python<'_>, scope: &str, source: &str, text: &str) -> PyResult<()> {
        py.detach(|| self.0.session(scope).map_err(raised)?.read(source, &text.into()).map_err(raised))
    }

    fn follow(&self, py: Python<'_>, scope: &str, giver: &str) -> PyResult<()> {
        py.detach(|| self.0.follow(scope, giver)).map_err(raised)
    }

    fn held<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &py.detach(|| self.0.held()).map_err(raised)?)
    }

    fn answer(&self, py: Python<'_>, id: &str, answer: &str, by: &str) -> PyResult<bool> {
        py.detach(|| self.0.answer(id, answer, by)).map_err(raised)
    }

    fn spent<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, &py.detach(|| self.0.spent()).map_err(raised)?)
    }

    fn release(&self, py: Python<'_>, id: &str, by: &str, reason: &str, danger_unknown_outcome: bool) -> PyResult<()> {
        py.detach(|| self.0.release(&Release { id, by, reason, danger_unknown_outcome })).map_err(raised)
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}

#[pyclass(frozen, module = "wardsmith._native")]
pub struct Permit {
    guard: Arc<Guard>,
    scope: String,
    permit: wardsmith_checkpoint::Permit,
    local: bool,
    /// The warrant that the call came with.
    chain: Option<String>,
}

#[pymethods]
impl Permit {
    /// Judges the same call with the defaults that its tool has filled in. It is not paid for again.
    fn check_defaults(&self, arguments: &Bound<'_, PyAny>) -> PyResult<()> {
        let call = Call::new(&self.permit.call().tool, from_python(arguments)?);
        // The proof covers the arguments as they were sent, and has been checked against those.
        let warrant = self.chain.as_ref().map(wardsmith_warrant::Presented::danger_already_proved).map(Ok);
        let judged = Judged { call, warrant, local: self.local, instructions: "" };
        arguments.py().detach(|| self.guard.judge(&self.scope, judged, Some(&self.permit))).map(drop).map_err(raised)
    }

    fn record(&self, py: Python<'_>, result: &str) -> PyResult<()> {
        py.detach(|| self.guard.record(&self.scope, self.permit.call(), result)).map_err(raised)
    }
}
