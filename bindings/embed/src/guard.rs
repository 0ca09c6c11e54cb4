//! The gateway's checkpoint, in this process.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use wardsmith_checkpoint::sync::lock;
use wardsmith_checkpoint::{
    Attempt, Caller, Carried, Checkpoint, Permit, PolicyFile, Release, ReleaseError, Session, Spending,
};
use wardsmith_core::{Call, json};
use wardsmith_service::Config;
use wardsmith_warrant::{Denial, Presented};

use crate::error::{Result, invalid, unavailable};
use crate::opening::{Open, Plan};

/// The store is opened at first use, so that a server may make this before it forks its workers.
pub struct Guard {
    plan: Plan,
    policy: Arc<PolicyFile>,
    open: Mutex<Option<Open>>,
}

/// A call to judge.
pub struct Judged<'a> {
    pub call: Call,
    /// The denial, if what came could not be read. It is refused and audited like any other.
    pub warrant: Option<std::result::Result<Presented, Denial>>,
    /// The tool works on this machine.
    pub local: bool,
    /// The agent's system prompt, or nothing.
    pub instructions: &'a str,
}

impl Guard {
    pub fn new(plan: Plan) -> Result<Self> {
        let policy = Arc::new(PolicyFile::open(&plan.policy).map_err(invalid)?);
        plan.config.as_deref().map(Config::read).transpose().map_err(invalid)?;
        Ok(Self { plan, policy, open: Mutex::default() })
    }

    /// The arguments that the tool's pinned schema requires. `None` if the policy has no such tool.
    pub fn required(&self, tool: &str) -> Option<Vec<String>> {
        let definition = self.policy.pinned(tool)?;
        let required =
            definition.parameters().iter().filter(|parameter| parameter.required && parameter.path.len() == 1);
        Some(required.map(|parameter| parameter.name()).collect())
    }

    pub fn session(&self, scope: &str) -> Result<Session<'static>> {
        let caller = Caller { name: self.plan.caller.clone(), scope: scope.into(), policy: self.policy.clone() };
        Ok(Session::stored(&self.checkpoint()?, &caller))
    }

    /// `earlier` is the permit of the same call before its defaults were filled in. It is then not paid for again.
    pub fn judge(&self, scope: &str, judged: Judged, earlier: Option<&Permit>) -> Result<Permit> {
        let signed_name = judged.call.tool.clone();
        let mut attempt = Attempt::tool(judged.call);
        (attempt.local, attempt.resumed) = (judged.local, earlier.map(Permit::resumed));
        attempt.warrant = judged.warrant.map(|presented| Carried { presented, signed_name });
        attempt.reply_check = self.policy.current().reply_check(judged.instructions);
        Ok(self.session(scope)?.call(&attempt)?)
    }

    /// Takes in a result, as JSON or as any other text.
    pub fn record(&self, scope: &str, call: &Call, result: &str) -> Result<()> {
        let result = json::parse_data(result).unwrap_or_else(|_| result.into());
        let withheld =
            |fault| unavailable(format!("the tool ran, but Wardsmith withholds its result, because {fault}"));
        self.session(scope)?.result(call, &result).map_err(withheld)
    }

    /// Refuses words that repeat what the policy's `replies` keep private.
    pub fn check_reply(&self, scope: &str, words: &str, instructions: &str) -> Result<()> {
        let mut attempt = Attempt::reply(words);
        attempt.reply_check = self.policy.current().reply_check(instructions);
        Ok(self.session(scope)?.call(&attempt).map(drop)?)
    }

    /// Takes in a mandate, given as JSON.
    pub fn mandate(&self, scope: &str, mandate: &str) -> Result<()> {
        let mandate =
            serde_json::from_str(mandate).map_err(|why| invalid(format!("the mandate cannot be read: {why}")))?;
        Ok(self.session(scope)?.mandate(&mandate)?)
    }

    /// Has `scope` read all that `giver` has.
    pub fn follow(&self, scope: &str, giver: &str) -> Result<()> {
        Ok(self.session(scope)?.follow(&*self.session(giver)?.conversation()?)?)
    }

    /// The calls that wait for a person's answer. Those that a warrant holds need a signature, and are not among them.
    pub fn held(&self) -> Result<Value> {
        let waiting = self.checkpoint()?.approvals()?.into_iter().filter(|held| held.grounds.signers.is_none());
        let listed = waiting.map(|held| {
            json!({"id": held.id, "scope": held.scope, "tool": held.call.tool, "arguments": held.call.arguments, "summary": held.to_string()})
        });
        Ok(listed.collect())
    }

    pub fn answer(&self, id: &str, answer: &str, by: &str) -> Result<bool> {
        let answer = serde_json::from_value(Value::from(answer)).map_err(invalid)?;
        Ok(self.checkpoint()?.answer(id, answer, by)?)
    }

    pub fn spent(&self) -> Result<Value> {
        Ok(self.checkpoint()?.spendings()?.iter().map(Spending::to_json).collect())
    }

    pub fn release(&self, release: &Release) -> Result<()> {
        self.checkpoint()?.release(release).map(drop).map_err(|error| match error {
            ReleaseError::Fault(fault) => fault.into(),
            refused => invalid(refused),
        })
    }

    pub fn close(&self) {
        lock(&self.open).take_if(|open| !open.is_inherited());
    }

    fn checkpoint(&self) -> Result<Arc<Checkpoint>> {
        match &mut *lock(&self.open) {
            Some(open) if open.is_inherited() => Err(unavailable(
                "this guard was used before the process forked; first use it in the worker, or spawn the worker",
            )),
            Some(open) => Ok(open.checkpoint.clone()),
            closed => Ok(closed.insert(self.plan.open(&self.policy)?).checkpoint.clone()),
        }
    }
}
