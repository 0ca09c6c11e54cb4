//! Who may approve which held calls.

use serde::{Deserialize, Serialize};
use wardsmith_core::matching::wildcard;
use wardsmith_core::yaml::one_or_many;

use crate::decision::Decision;
use crate::policy::Policy;

/// One entry of a policy's `approvers`. With neither `tools` nor `rules`, it is for the calls that no other is for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Approvers {
    /// `*` stands for any run of characters.
    #[serde(deserialize_with = "one_or_many")]
    pub tools: Vec<String>,
    /// Ids of the policy's rules and budgets, or `IFC-001`.
    #[serde(deserialize_with = "one_or_many")]
    pub rules: Vec<String>,
    /// Subjects, or verified addresses, at the identity provider.
    #[serde(deserialize_with = "one_or_many")]
    pub people: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub groups: Vec<String>,
    /// One of them may approve a call that they asked for themselves.
    pub requester: bool,
}

impl Policy {
    /// The entries that must each admit whoever approves a held call.
    ///
    /// An approval lifts every `ask` at once, so a rule counts even where another objection is the one reported.
    pub fn approvers_of(&self, tool: &str, held: &Decision) -> Vec<Approvers> {
        let is_for_all = |entry: &&Approvers| entry.tools.is_empty() && entry.rules.is_empty();
        let applies = |entry: &&Approvers| {
            let mut rules = held.rule.iter().chain(&held.also_held_by);
            (entry.tools.is_empty() || entry.tools.iter().any(|pattern| wildcard(pattern, tool)))
                && (entry.rules.is_empty() || rules.any(|rule| entry.rules.contains(rule)))
        };
        let (general, particular): (Vec<_>, Vec<_>) = self.draft.approvers.iter().filter(applies).partition(is_for_all);
        if particular.is_empty() { general } else { particular }.into_iter().cloned().collect()
    }
}

impl Decision {
    /// Notes an objection that this one is reported in place of.
    pub(crate) fn besides(mut self, other: Self) -> Self {
        for rule in other.rule.into_iter().chain(other.also_held_by) {
            if self.rule.as_ref() != Some(&rule) && !self.also_held_by.contains(&rule) {
                self.also_held_by.push(rule);
            }
        }
        self
    }
}
