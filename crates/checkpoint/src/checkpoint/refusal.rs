//! Why a call did not go through.

use std::fmt;

use serde_json::{Value, json};
use wardsmith_policy::{Decision, Verdict};

use super::Approval;
use crate::store::StoreError;

/// A failure of the checkpoint's own, which closes it. What it displays is fit for a caller; `detail` is for the log.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("its state store is unavailable")]
    Store(#[from] StoreError),
    #[error("its audit log cannot be written")]
    Audit(std::io::Error),
}

impl Fault {
    pub fn detail(&self) -> String {
        match self {
            Self::Store(error) => error.to_string(),
            Self::Audit(error) => error.to_string(),
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(error.into())
    }
}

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
}

impl Refusal {
    pub(super) fn of(decision: Decision) -> Box<Self> {
        let gate = decision.gate.map(|gate| gate.to_string()).unwrap_or_default();
        let advice = decision.unsourced.map(|unsourced| format!("To allow it for good: {}.", unsourced.remedy));
        let (verdict, rule, reason) = (decision.verdict, decision.rule.unwrap_or_default(), decision.reason);
        Box::new(Self { verdict, gate, rule, reason, advice, held: None, denial: None })
    }

    pub(super) fn own(rule: &str, reason: impl fmt::Display) -> Box<Self> {
        let (gate, rule, reason) = ("checkpoint".to_owned(), rule.to_owned(), reason.to_string());
        Box::new(Self { verdict: Verdict::Deny, gate, rule, reason, advice: None, held: None, denial: None })
    }

    /// For a held call that a person turned down, or left unanswered until it expired.
    pub fn declined() -> Box<Self> {
        Self::own("not-approved", "a person was asked, and did not approve it")
    }

    /// The same facts, for programs.
    pub fn to_json(&self) -> Value {
        let mut facts = json!({"decision": self.verdict, "gate": self.gate, "rule": self.rule, "reason": self.reason});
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
        self.advice.iter().try_for_each(|advice| write!(f, " {advice}"))
    }
}
