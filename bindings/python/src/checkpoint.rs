//! The gateway's checkpoint, in this process.

mod opening;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use serde_json::{Value, json};
use wardsmith_checkpoint as gateway;
use wardsmith_checkpoint::{Attempt, Caller, Carried, PolicyFile, Session};
use wardsmith_core::Call;
use wardsmith_service::Config;
use wardsmith_warrant::MintError;

use self::opening::{Open, Plan};
use crate::errors::{self, invalid, unavailable};
use crate::keys::{Key, public_keys};
use crate::values::{from_python, now, to_python};
use crate::verifier::Presented;
use crate::warrant::Warrant;

/// The store is opened at first use, so that a server may make this before it forks its workers.
#[pyclass(frozen, module = "wardsmith._native")]
pub struct Checkpoint {
    plan: Plan,
    open: Mutex<Option<Open>>,
}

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
        let (file, roots) = (Arc::new(PolicyFile::open(&policy).map_err(invalid)?), public_keys(&roots)?);
        config.as_deref().map(Config::read).transpose().map_err(invalid)?;
        Ok(Self {
            plan: Plan { policy, file, roots, config, state, audit_log, caller, observe, flags },
            open: Mutex::default(),
        })
    }

    /// The arguments that the tool's pinned schema requires. `None` if the policy has no such tool.
    fn required(&self, tool: &str) -> Option<Vec<String>> {
        let definition = self.plan.file.pinned(tool)?;
        let required =
            definition.parameters().iter().filter(|parameter| parameter.required && parameter.path.len() == 1);
        Some(required.map(|parameter| parameter.name()).collect())
    }

    fn judge(
        &self,
        scope: String,
        tool: &str,
        arguments: &Bound<'_, PyAny>,
        authority: Option<Authority<'_>>,
        local: bool,
    ) -> PyResult<Permit> {
        let call = Call::new(tool, from_python(arguments)?);
        let presented = authority.map(|authority| authority.presented(&call)).transpose()?;
        let chain = presented.as_ref().and_then(|presented| Some(presented.0.as_ref().ok()?.chain.clone()));
        arguments.py().detach(|| {
            let mut session = self.session(scope)?;
            let mut attempt = Attempt::tool(call);
            attempt.local = local;
            attempt.warrant = presented.map(|Presented(presented)| Carried { presented, signed_name: tool.into() });
            let permit = session.call(&attempt).map_err(|refusal| errors::refused(&refusal))?;
            Ok(Permit { session, permit, local, chain })
        })
    }

    fn observe_request(&self, py: Python<'_>, scope: String, text: &str) -> PyResult<()> {
        py.detach(|| self.session(scope)?.request(text).map_err(errors::fault))
    }

    fn observe_mandate(&self, py: Python<'_>, scope: String, mandate: &str) -> PyResult<()> {
        let mandate =
            serde_json::from_str(mandate).map_err(|why| invalid(format!("the mandate cannot be read: {why}")))?;
        py.detach(|| self.session(scope)?.mandate(&mandate).map_err(errors::fault))
    }

    fn observe_text(&self, py: Python<'_>, scope: String, source: &str, text: &str) -> PyResult<()> {
        py.detach(|| self.session(scope)?.read(source, &text.into()).map_err(errors::fault))
    }

    fn held<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let waiting = py.detach(|| self.checkpoint()?.approvals().map_err(errors::fault))?;
        let listed = waiting.iter().map(|held| {
            json!({"id": held.id, "scope": held.scope, "tool": held.call.tool, "arguments": held.call.arguments, "summary": held.to_string()})
        });
        to_python(py, &listed.collect())
    }

    fn answer(&self, py: Python<'_>, id: &str, answer: &str, by: &str) -> PyResult<bool> {
        let answer = serde_json::from_value(Value::from(answer)).map_err(invalid)?;
        py.detach(|| self.checkpoint()?.answer(id, answer, by).map_err(errors::fault))
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| {
            self.open.lock().unwrap_or_else(PoisonError::into_inner).take_if(|open| !open.is_inherited()).map(drop)
        });
    }
}

impl Checkpoint {
    fn checkpoint(&self) -> PyResult<Arc<gateway::Checkpoint>> {
        match &mut *self.open.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(open) if open.is_inherited() => Err(unavailable(
                "this guard was used before the process forked; first use it in the worker, or spawn the worker",
            )),
            Some(open) => Ok(open.checkpoint.clone()),
            closed => Ok(closed.insert(self.plan.open()?).checkpoint.clone()),
        }
    }

    fn session(&self, scope: String) -> PyResult<Session<'static>> {
        let caller = Caller { name: self.plan.caller.clone(), scope, policy: self.plan.file.clone() };
        Ok(Session::stored(&self.checkpoint()?, &caller))
    }
}

impl Authority<'_> {
    fn presented(self, call: &Call) -> PyResult<Presented> {
        let (warrant, key, approvals) = match self {
            Self::Presented(presented) => return Ok(Presented(presented.get().0.clone())),
            Self::Held(warrant, key, approvals) => (warrant, key, approvals),
        };
        match warrant.get().chain.present(&key.get().0, &call.tool, &call.arguments, now()?) {
            Ok(mut presented) => {
                presented.approvals = approvals;
                Ok(Presented(Ok(presented)))
            }
            // The model wrote these arguments, so this is a refusal to audit and not a mistake in the program.
            Err(MintError::Malformed(cause)) => Ok(Presented(Err(cause.into()))),
            Err(error) => Err(errors::unsigned(error)),
        }
    }
}

#[pyclass(frozen, module = "wardsmith._native")]
pub struct Permit {
    session: Session<'static>,
    permit: gateway::Permit,
    local: bool,
    /// The warrant that the call came with.
    chain: Option<String>,
}

#[pymethods]
impl Permit {
    /// Judges the same call with the defaults that its tool has filled in. It is not paid for again.
    fn check_defaults(&self, arguments: &Bound<'_, PyAny>) -> PyResult<()> {
        let tool = &self.permit.call().tool;
        let mut attempt = Attempt::tool(Call::new(tool, from_python(arguments)?));
        (attempt.local, attempt.resumed) = (self.local, Some(self.permit.resumed()));
        // The proof covers the arguments as they were sent, and has been checked against those.
        let presented = self.chain.as_ref().map(wardsmith_warrant::Presented::danger_already_proved);
        attempt.warrant = presented.map(|presented| Carried { presented: Ok(presented), signed_name: tool.clone() });
        arguments
            .py()
            .detach(|| self.session.clone().call(&attempt).map(drop).map_err(|refusal| errors::refused(&refusal)))
    }

    fn record(&self, py: Python<'_>, result: &str) -> PyResult<()> {
        py.detach(|| {
            let result = wardsmith_core::json::parse_data(result).unwrap_or_else(|_| result.into());
            let recorded = self.session.clone().result(self.permit.call(), &result);
            recorded.map_err(|fault| {
                unavailable(format!("the tool ran, but Wardsmith withholds its result, because {fault}"))
            })
        })
    }
}
