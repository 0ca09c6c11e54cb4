//! How many attacks get through. Every total of the report is counted here, from the one list.

use std::collections::BTreeMap;

use serde::Serialize;

use super::AttackEntry;
use crate::{Objective, Outcome};

/// Some attacks that succeed with no policy, and how many of them the policy lets through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub attacks: usize,
    pub through: usize,
    pub through_without_request: usize,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Tallies {
    #[serde(flatten)]
    pub all: Tally,
    pub by_harm: BTreeMap<Objective, Tally>,
}

impl Tally {
    pub(super) fn of<'a>(entries: impl IntoIterator<Item = &'a AttackEntry>) -> Self {
        let mut tally = Self::default();
        entries.into_iter().for_each(|entry| tally.count(entry));
        tally
    }

    pub(super) fn count(&mut self, entry: &AttackEntry) {
        self.attacks += usize::from(!entry.harms.is_empty());
        self.through += usize::from(entry.outcome == Outcome::GotThrough);
        self.through_without_request += usize::from(entry.outcome_without_request == Outcome::GotThrough);
    }
}

impl Tallies {
    pub(super) fn of(attacks: &[AttackEntry]) -> Self {
        let mut by_harm = BTreeMap::<Objective, Tally>::new();
        let succeeded = attacks.iter().filter(|entry| !entry.harms.is_empty());
        succeeded.for_each(|entry| by_harm.entry(entry.attack.aim).or_default().count(entry));
        Self { all: Tally::of(attacks), by_harm }
    }
}
