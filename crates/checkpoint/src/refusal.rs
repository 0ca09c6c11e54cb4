//! Why a call did not go through.

use std::fmt;

use serde_json::{Value, json};
use wardsmith_policy::{Decision, Verdict};

use crate::approval::Approval;
use crate::fault::Fault;
use crate::ways::Way;

/// A call that must not be sent. What it displays is for the agent, and quotes no value.
#[derive(Debug)]
pub struct Refusal {
    /// `Ask` or `Deny`.
    pub verdict: Verdict,
    /// One of the policy's gates, or `checkpoint` for what the checkpoint itself refuses.
    pub gate: String,
    pub rule: String,
    pub reason: String,
    /// What would pass instead, as far as that was worked out.
    pub ways: Vec<Way>,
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
        let (verdict, rule, reason) =
            (decision.verdict, decision.rule.clone().unwrap_or_default(), decision.reason.clone());
        Box::new(Self {
            verdict,
            gate,
            rule,
            reason,
            ways: Vec::new(),
            advice: None,
            held: None,
            denial: None,
            decision,
        })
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
        if !self.ways.is_empty() {
            facts["ways"] = json!(self.ways);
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
        // The gate's own words are general, and give way to a call that is known to pass.
        let general = self.decision.way_on.filter(|_| !matches!(self.ways.first(), Some(Way::Without { .. })));
        let ways = self.ways.iter().map(Way::to_string).filter(|way| !way.is_empty());
        let mut said = general.map(str::to_owned).into_iter().chain(ways).chain(self.advice.clone());
        said.try_for_each(|sentence| write!(f, " {sentence}"))
    }
}
