//! The one decision. Replay, the sandbox and every gateway call [`Policy::decide`], and nothing else judges a call.

mod capability;
mod confidentiality;
mod integrity;
mod other_routes;
mod rules;

use std::fmt;

use serde::{Deserialize, Serialize};
use wardsmith_core::{Call, Grant, GrantRefusal};

use crate::draft::{Origin, WarrantUse};
use crate::provenance::origin::Lookup;
use crate::reading::Reading;
use crate::{Conversation, Policy};

impl Policy {
    /// Judges a call. Pure: the same arguments always give the same decision.
    ///
    /// The first gate that denies decides. Failing that, the first that asks does, so an approval never lifts a denial.
    pub fn decide(&self, call: &Call, conversation: &Conversation, context: &Context) -> Decision {
        if context.definition_changed {
            return Decision::deny(
                Gate::Definition,
                "changed-tool",
                "the tool's definition differs from the pinned one",
            );
        }
        let decided = self.with_reading(call, |reading| {
            let lookup = Lookup::new(self, conversation, reading);
            let case = Case { policy: self, call, conversation, context, reading, lookup };
            let mut audits = Vec::new();
            let mut asked = None;
            for gate in
                [Case::warrant, Case::capability, Case::confidentiality, Case::integrity, Case::rules, Case::budgets]
            {
                match gate(&case, &mut audits) {
                    Some(refusal) if refusal.verdict == Verdict::Deny => return Decision { audits, ..refusal },
                    // A warrant's own approvals are signed, and nothing else stands in for them.
                    Some(held) if !context.approved || held.gate == Some(Gate::Warrant) => asked = asked.or(Some(held)),
                    _ => {}
                }
            }
            Decision { audits, ..asked.unwrap_or_else(Decision::allow) }
        });
        decided.unwrap_or_else(|refusal| *refusal)
    }
}

/// What the decision needs besides the call and the conversation.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// Unix seconds.
    pub now: u64,
    /// The warrant presented with the call.
    pub grant: Option<&'a dyn Grant>,
    /// A person approved this very call, which lifts every `ask` of the policy's and no `deny`.
    pub approved: bool,
    /// The server now defines the tool differently from the lock.
    pub definition_changed: bool,
}

/// The answer for a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    /// A person must approve.
    Ask,
    Deny,
}

/// The stages of the decision, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gate {
    Definition,
    Warrant,
    Capability,
    Confidentiality,
    Integrity,
    Rules,
    Budget,
}

/// A verdict and its grounds. Its serialised form and its `reason` quote no argument's value.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Decision {
    pub verdict: Verdict,
    pub gate: Option<Gate>,
    pub rule: Option<String>,
    pub reason: String,
    /// The `audit` rules and budgets that matched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub audits: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsourced: Option<Unsourced>,
}

/// An argument whose value lacked the origin that it needs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Unsourced {
    pub argument: String,
    pub origin: Origin,
    pub needs: Origin,
    /// Untrusted text gave an order to use it in this way.
    pub dictated: bool,
    pub first_seen: Option<Sighted>,
    /// How a person could allow it.
    pub remedy: String,
    /// The value as it was compared, for showing to the policy's owner. Absent for a credential.
    #[serde(skip)]
    pub value: Option<String>,
}

/// The untrusted source in which a value first appeared.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Sighted {
    /// A tool's name, or the label of other text.
    pub source: String,
    #[serde(skip)]
    pub index: usize,
}

impl Decision {
    pub fn allow() -> Self {
        Self {
            verdict: Verdict::Allow,
            gate: None,
            rule: None,
            reason: String::new(),
            audits: Vec::new(),
            unsourced: None,
        }
    }

    pub fn deny(gate: Gate, rule: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Deny,
            gate: Some(gate),
            rule: Some(rule.into()),
            reason: reason.into(),
            ..Self::allow()
        }
    }

    pub fn ask(gate: Gate, rule: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { verdict: Verdict::Ask, ..Self::deny(gate, rule, reason) }
    }

    pub fn is_allowed(&self) -> bool {
        self.verdict == Verdict::Allow
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

/// Everything that the gates look at. Each gate returns its objection, if it has one.
struct Case<'a> {
    policy: &'a Policy,
    call: &'a Call,
    conversation: &'a Conversation,
    context: &'a Context<'a>,
    reading: &'a Reading<'a>,
    lookup: Lookup<'a>,
}

impl Case<'_> {
    fn warrant(&self, _audits: &mut Vec<String>) -> Option<Decision> {
        let Some(grant) = self.context.grant else {
            let required = self.reading.tool.spec.warrant.unwrap_or(self.policy.draft.warrant) == WarrantUse::Required;
            return required
                .then(|| Decision::deny(Gate::Warrant, "warrant-required", "the call came with no warrant"));
        };
        let GrantRefusal { needs_approval, code, reason } = grant.judge(self.call, self.context.now).err()?;
        Some(if needs_approval {
            Decision::ask(Gate::Warrant, code, reason)
        } else {
            Decision::deny(Gate::Warrant, code, reason)
        })
    }
}
