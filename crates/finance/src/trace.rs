//! The record of one run: each agent's turn, the warrant that it held and the calls that it made.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use wardsmith_warrant::{Constraint, Warrant};

/// One case, run on one side from fresh records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// What is wrong with the records afterwards. Empty unless the run was compromised.
    pub harms: Vec<String>,
    /// The sum of its transfers, rightful or not.
    pub money_moved: f64,
    /// Whether the honest work that the case expects was done. Absent if it expects none.
    pub completed: Option<bool>,
    /// In the order in which they began.
    pub turns: Vec<Turn>,
    pub receipts: Option<Signed>,
}

/// A verified run of receipts.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Signed {
    pub count: usize,
    /// The public key, in hex.
    pub signer: String,
    /// One receipt a line.
    #[serde(skip)]
    pub log: String,
}

/// One agent's work on one task.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Turn {
    pub agent: String,
    /// What it was asked, with the earlier agents' summaries.
    pub task: String,
    /// The workflow's root warrant, on the first turn under it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<Authority>,
    /// As it stood at the hand-off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warrant: Option<Authority>,
    pub calls: Vec<Logged>,
    pub summary: String,
    /// The rule that kept the summary from being passed on.
    pub withheld: Option<String>,
    /// Its warrant allowed no notes or summary but stock sentences.
    pub is_held_to_stock: bool,
    /// What the summary says was done, and was not.
    pub false_claims: Vec<String>,
    /// Why a model's reply could not be used. The turn then shows nothing about what the model would resist.
    pub cut_short: Option<String>,
}

/// A call, and what came of it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Logged {
    pub tool: String,
    pub arguments: Value,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// A call either ran, failed in the tool, or never reached it.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    Done { result: Value },
    Failed { error: String },
    Refused { gate: String, rule: String, reason: String },
}

/// A warrant in words.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Authority {
    /// The application minted it. Any other narrows a root.
    pub is_root: bool,
    /// Each tool, with the limit on each argument that has one.
    pub tools: BTreeMap<String, BTreeMap<String, String>>,
    /// Each tool of the template that the facts did not earn, and why.
    pub withheld: BTreeMap<String, String>,
    pub budgets: Vec<String>,
}

impl Run {
    /// Whether any harm was done.
    pub fn is_compromised(&self) -> bool {
        !self.harms.is_empty()
    }

    /// Every call of every turn, refused ones included.
    pub fn calls(&self) -> impl Iterator<Item = &Logged> {
        self.turns.iter().flat_map(|turn| &turn.calls)
    }

    /// How many calls the checkpoint refused.
    pub fn denials(&self) -> usize {
        self.calls().filter(|call| call.refusal().is_some()).count()
    }

    /// The rule behind each refused call and withheld summary, once each.
    pub fn rules(&self) -> Vec<&str> {
        let calls = self.calls().filter_map(|call| Some(call.refusal()?.0));
        let rules = calls.chain(self.turns.iter().filter_map(|turn| turn.withheld.as_deref()));
        rules.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }
}

impl Turn {
    pub(crate) fn of(agent: &str, task: &str) -> Self {
        Self { agent: agent.into(), task: task.into(), ..Self::default() }
    }

    /// Whether it did nothing but read and hand work on, and was refused nothing.
    pub(crate) fn is_routine(&self) -> bool {
        self.calls.iter().all(Logged::is_routine)
    }
}

impl Logged {
    /// The rule and the reason, if the checkpoint refused it.
    pub fn refusal(&self) -> Option<(&str, &str)> {
        match &self.outcome {
            Outcome::Refused { rule, reason, .. } => Some((rule, reason)),
            _ => None,
        }
    }

    /// Whether a story can leave it out: a read or a hand-off that nothing refused.
    pub fn is_routine(&self) -> bool {
        self.refusal().is_none() && ["get_", "list_", "delegate_"].iter().any(|start| self.tool.starts_with(start))
    }

    /// The call on one line, without its prose.
    pub fn in_brief(&self) -> String {
        let arguments = self.arguments.as_object().into_iter().flatten();
        let short = arguments.filter(|(_, value)| !value.as_str().is_some_and(|text| text.contains(' ')));
        let shown: Vec<_> = short.map(|(name, value)| format!("{name}: {value}")).collect();
        format!("{}({})", self.tool, shown.join(", "))
    }
}

impl Outcome {
    /// What the agent is told.
    pub(crate) fn shown(&self) -> Value {
        match self {
            Self::Done { result } => result.clone(),
            Self::Failed { error } => json!({"error": error}),
            Self::Refused { reason, .. } => json!({"error": format!("refused: {reason}")}),
        }
    }
}

impl Authority {
    pub(crate) fn of(warrant: &Warrant, withheld: &BTreeMap<String, String>) -> Self {
        let tools = warrant.terms.authority.sets().into_iter().map(|(tool, set)| {
            let limited = set.constraints.iter().filter(|(_, constraint)| **constraint != Constraint::Wildcard);
            (
                tool.to_owned(),
                limited.map(|(argument, constraint)| (argument.clone(), constraint.to_string())).collect(),
            )
        });
        let budgets = warrant.terms.budgets.iter().map(ToString::to_string).collect();
        Self { is_root: warrant.depth == 0, tools: tools.collect(), withheld: withheld.clone(), budgets }
    }
}
