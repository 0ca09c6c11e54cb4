//! The answer for a call, and its grounds.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::draft::Origin;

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
    /// The rules of the other objections, which an approval would lift as well.
    #[serde(skip)]
    pub also_held_by: Vec<String>,
    /// The `audit` rules and budgets that matched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub audits: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsourced: Option<Unsourced>,
    /// What the agent can do instead. Only the policy's own `deny` and a warrant's refusal have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub way_on: Option<&'static str>,
    /// The call may run only confined by the kernel, where it can reach these hosts and no others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confined_to: Option<Vec<String>>,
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
    /// The file or page that the tool read, for showing to a person.
    #[serde(skip)]
    pub place: Option<String>,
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
            also_held_by: Vec::new(),
            audits: Vec::new(),
            unsourced: None,
            way_on: None,
            confined_to: None,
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

    pub(crate) fn with_way_on(self, way_on: &'static str) -> Self {
        Self { way_on: Some(way_on), ..self }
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

impl Unsourced {
    /// What is wrong with the value, without quoting it.
    pub(crate) fn why(&self, is_full: bool) -> String {
        match &self.first_seen {
            _ if is_full => "has no trusted origin, and the conversation is past its bound".into(),
            Some(seen) if self.dictated => {
                format!("is what untrusted text from `{}` told the agent to use", seen.source)
            }
            Some(seen) => format!("has no trusted origin: it was first seen in untrusted text from `{}`", seen.source),
            None => "has no trusted origin".into(),
        }
    }

    pub(crate) fn remedy(&self, is_party: bool, has_mandate: bool) -> String {
        let ask = if has_mandate { "name the value in the request" } else { "approve the value" };
        match (is_party, self.dictated) {
            (true, true) => format!("{ask}, or list it under `inside` in the policy"),
            (true, false) => format!("{ask}, or list it under `known` in the policy"),
            (false, true) => ask.into(),
            (false, false) => format!("{ask}, or set `origin: {}` on `{}` in the policy", self.origin, self.argument),
        }
    }
}
