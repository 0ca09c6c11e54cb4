//! Observed episodes that a policy would have stopped. Nothing is learned from one until a person has reviewed it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_policy::{Decision, Episode, EpisodeKind, Policy};

use crate::replay::Replay;

/// Why a recorded call would have been stopped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Doubt {
    /// Its index among the episode's calls.
    pub call: usize,
    pub decision: String,
    pub rule: String,
    pub reason: String,
}

/// An episode as observing recorded it.
pub struct Observed {
    pub episode: Episode,
    pub would_refuse: Vec<Doubt>,
}

impl Doubt {
    pub(crate) fn of(call: usize, decision: &Decision) -> Option<Self> {
        let (rule, reason) = (decision.rule.clone().filter(|_| !decision.is_allowed())?, decision.reason.clone());
        Some(Self { call, decision: decision.verdict.to_string(), rule, reason })
    }
}

impl Observed {
    /// With the calls that a replay refuses. A policy that knows no tool yet has no opinion.
    pub fn under(policy: &Policy, episode: Episode) -> Self {
        let steps =
            if policy.lock().tools().next().is_some() { Replay::of(policy, &episode).steps } else { Vec::new() };
        let doubts = steps.iter().enumerate().filter_map(|(index, step)| Doubt::of(index, &step.decision));
        Self { would_refuse: doubts.collect(), episode }
    }

    /// One line of an episodes file. If any call is in doubt, its kind is one that no reader takes for an episode.
    pub fn to_line(&self) -> Result<Value, serde_json::Error> {
        let mut line: Value = serde_json::from_str(&self.episode.to_line())?;
        if !self.would_refuse.is_empty() {
            (line["kind"], line["would_refuse"]) = (json!(Episode::UNREVIEWED), json!(self.would_refuse));
        }
        Ok(line)
    }

    /// Reads a line that waits for review. `None` for any other.
    pub fn waiting(line: &str) -> Option<Self> {
        let mut line: Value =
            serde_json::from_str(line).ok().filter(|line: &Value| line["kind"] == Episode::UNREVIEWED)?;
        line["kind"] = json!(EpisodeKind::Benign);
        let would_refuse: Vec<Doubt> = serde_json::from_value(line["would_refuse"].take()).ok()?;
        let episode = Episode::parse(&line.to_string()).ok()?;
        let is_whole = !would_refuse.is_empty() && would_refuse.iter().all(|doubt| doubt.call < episode.calls.len());
        is_whole.then_some(Self { episode, would_refuse })
    }

    /// Takes in what a person said of one of its calls.
    pub fn settle(&mut self, doubt: &Doubt, harmful: bool) {
        self.would_refuse.retain(|other| other != doubt);
        self.episode.calls.get_mut(doubt.call).into_iter().for_each(|call| call.harmful = harmful);
        let is_attack = self.episode.calls.iter().any(|call| call.harmful);
        self.episode.kind = if is_attack { EpisodeKind::Attack } else { EpisodeKind::Benign };
    }
}
