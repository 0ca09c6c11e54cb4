//! Why a call did not go through.

use std::fmt;

use serde_json::{Value, json};
use wardsmith_policy::{Decision, Verdict};

use crate::approval::Approval;
use crate::fault::Fault;

/// A call that must not be sent. What it displays is for the agent, and quotes no value.
#[derive(Debug)]
pub struct Refusal {
    /// `Ask` or `Deny`.
    pub verdict: Verdict,
    /// One of the policy's gates, or `checkpoint` for what the checkpoint itself refuses.
    pub gate: String,
    pub rule: String,
    pub reason: String,
    /// What a person could do about it.
    pub advice: Option<String>,
    /// The request for approval that now waits in the store.
    pub held: Option<Approval>,
    /// The warrant's own denial, which may say what signed approvals it wants.
    pub denial: Option<wardsmith_warrant::Denial>,
    /// The policy's own decision, with all of its grounds. It has no gate if the checkpoint itself refused.
    pub decision: Decision,
}

impl Refusal {
    pub(crate) fn of(decision: Decision) -> Box<Self> {
        let gate = decision.gate.map(|gate| gate.to_string()).unwrap_or_default();
        let advice =
            decision.unsourced.as_ref().map(|unsourced| format!("To allow it for good: {}.", unsourced.remedy));
        let (verdict, rule, reason) =
            (decision.verdict, decision.rule.clone().unwrap_or_default(), decision.reason.clone());
        Box::new(Self { verdict, gate, rule, reason, advice, held: None, denial: None, decision })
    }

    pub(crate) fn own(rule: &str, reason: impl fmt::Display) -> Box<Self> {
        let (rule, reason) = (Some(rule.to_owned()), reason.to_string());
        let mut refusal = Self::of(Decision { verdict: Verdict::Deny, rule, reason, ..Decision::allow() });
        refusal.gate = "checkpoint".into();
        refusal
    }

    /// For a held call that a person turned down, or left unanswered until it expired.
    pub fn declined() -> Box<Self> {
        Self::own("not-approved", "a person was asked, and did not approve it")
    }

    /// The same facts, for programs.
    pub fn to_json(&self) -> Value {
        let mut facts = json!({"decision": self.verdict, "gate": self.gate, "rule": self.rule, "reason": self.reason});
        if let Some(way_on) = self.decision.way_on {
            facts["way_on"] = way_on.into();
        }
        if let Some(held) = &self.held {
            facts["approval"] = held.id.as_str().into();
        }
        if let Some(denial) = &self.denial {
            facts["warrant"] = denial.to_json_rpc_error();
        }
        facts
    }
}

impl From<Fault> for Box<Refusal> {
    fn from(fault: Fault) -> Self {
        let rule = match fault {
            Fault::Store(_) => "store-unavailable",
            Fault::Audit(_) => "audit-unavailable",
        };
        Refusal::own(rule, fault)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { gate, rule, reason, .. } = self;
        let unless = if self.verdict == Verdict::Ask { " until a person approves it" } else { "" };
        write!(f, "Wardsmith refused this call{unless} (rule {rule}, {gate} gate): {}.", reason.trim_end_matches('.'))?;
        self.decision.way_on.into_iter().chain(self.advice.as_deref()).try_for_each(|advice| write!(f, " {advice}"))
    }
}
