//! The gateway's checkpoint. All that uses the store runs on Node's worker threads, so none of it stalls the event loop.

use std::sync::Arc;

use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Result, Task};
use napi_derive::napi;
use serde::Deserialize;
use serde_json::Value;
use wardsmith_checkpoint::Release;
use wardsmith_core::Call;
use wardsmith_embed::{Guard, Judged};
use wardsmith_warrant::{Denial, Presented};

use crate::warrants::{Key, Warrant, presented};
use crate::{data, thrown, unpacked};

type Work = Box<dyn FnOnce(&Guard) -> wardsmith_embed::Result<Value> + Send>;

/// One use of a guard. It gives JSON.
pub struct Job(Arc<Guard>, Option<Work>);

impl Task for Job {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> Result<String> {
        Ok(self.1.take().map_or(Ok(Value::Null), |work| work(&self.0)).map_err(thrown)?.to_string())
    }

    fn resolve(&mut self, _: Env, output: String) -> Result<String> {
        Ok(output)
    }
}

/// A call, with its arguments as JSON text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    scope: String,
    tool: String,
    arguments: String,
    local: bool,
    instructions: String,
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
enum Order {
    Request { scope: String, text: String },
    Mandate { scope: String, mandate: String },
    Read { scope: String, source: String, text: String },
    Follow { scope: String, giver: String },
    Record { scope: String, tool: String, arguments: String, result: String },
    CheckReply { scope: String, text: String, instructions: String },
    Held,
    Answer { id: String, answer: String, by: String },
    Spent,
    Release { id: String, by: String, reason: String, danger_unknown_outcome: bool },
}

#[napi]
pub struct Checkpoint {
    guard: Arc<Guard>,
}

#[napi]
impl Checkpoint {
    #[napi(constructor)]
    pub fn new(plan: String) -> Result<Self> {
        Ok(Self { guard: Arc::new(Guard::new(unpacked(&plan)?).map_err(thrown)?) })
    }

    #[napi]
    pub fn has_tool(&self, tool: String) -> bool {
        self.guard.required(&tool).is_some()
    }

    /// Judges a call with the warrant that another party sent with it, if any.
    #[napi]
    pub fn judge(&self, asked: String, carried: String) -> Result<AsyncTask<Job>> {
        Ok(self.judging(unpacked(&asked)?, presented(&carried)))
    }

    /// Signs a call with a warrant that this process holds, and judges it.
    #[napi]
    pub fn judge_held(
        &self,
        asked: String,
        warrant: &Warrant,
        key: &Key,
        approvals: Vec<String>,
    ) -> Result<AsyncTask<Job>> {
        let asked: Asked = unpacked(&asked)?;
        let signed = warrant.inner.carry(&key.inner, &Call::new(&asked.tool, data(&asked.arguments)), approvals);
        Ok(self.judging(asked, Some(signed.map_err(thrown)?)))
    }

    #[napi]
    pub fn run(&self, order: String) -> Result<AsyncTask<Job>> {
        let order: Order = unpacked(&order)?;
        Ok(self.job(Box::new(|guard| order.carry_out(guard))))
    }

    #[napi]
    pub fn close(&self) {
        self.guard.close();
    }
}

impl Checkpoint {
    fn judging(&self, asked: Asked, warrant: Option<std::result::Result<Presented, Denial>>) -> AsyncTask<Job> {
        self.job(Box::new(move |guard| {
            let Asked { scope, tool, arguments, local, instructions } = asked;
            let judged =
                Judged { call: Call::new(tool, data(&arguments)), warrant, local, instructions: &instructions };
            guard.judge(&scope, judged, None).map(|_| Value::Null)
        }))
    }

    fn job(&self, work: Work) -> AsyncTask<Job> {
        AsyncTask::new(Job(self.guard.clone(), Some(work)))
    }
}

impl Order {
    fn carry_out(self, guard: &Guard) -> wardsmith_embed::Result<Value> {
        match self {
            Self::Request { scope, text } => guard.session(&scope)?.request(&text)?,
            Self::Mandate { scope, mandate } => guard.mandate(&scope, &mandate)?,
            Self::Read { scope, source, text } => guard.session(&scope)?.read(&source, &text.into())?,
            Self::Follow { scope, giver } => guard.follow(&scope, &giver)?,
            Self::Record { scope, tool, arguments, result } => {
                guard.record(&scope, &Call::new(tool, data(&arguments)), &result)?
            }
            Self::CheckReply { scope, text, instructions } => guard.check_reply(&scope, &text, &instructions)?,
            Self::Release { id, by, reason, danger_unknown_outcome } => {
                guard.release(&Release { id: &id, by: &by, reason: &reason, danger_unknown_outcome })?;
            }
            Self::Held => return guard.held(),
            Self::Spent => return guard.spent(),
            Self::Answer { id, answer, by } => return guard.answer(&id, &answer, &by).map(Value::from),
        }
        Ok(Value::Null)
    }
}
