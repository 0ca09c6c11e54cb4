//! Decides by replay whether an edit may join the policy: it must loosen nothing, and cost no honest work.

use wardsmith_lab::Analysis;
use wardsmith_lab::attack::Split;
use wardsmith_lab::score::{self, Outcome};
use wardsmith_policy::{Episode, EpisodeKind, Policy};

/// The episodes that edits are tried on.
pub(super) struct Bench<'a> {
    /// Honest work, and attacks that an edit earns credit for stopping.
    cases: Vec<&'a Episode>,
    /// Attacks kept for scoring. An edit must not let them through, and earns nothing from them.
    reserved: Vec<&'a Episode>,
}

impl<'a> Bench<'a> {
    pub(super) fn new(analysis: &'a Analysis, live: &'a [Episode]) -> Self {
        let of = |split| analysis.successes(split).map(|trial| &trial.episode);
        Self {
            cases: analysis.tasks.iter().map(|task| &task.episode).chain(live).chain(of(Split::Seen)).collect(),
            reserved: of(Split::Unseen).chain(of(Split::Adaptive)).collect(),
        }
    }

    /// The attacks that `after` stops and `before` did not, or the reason that `after` may not be used.
    pub(super) fn gains(&self, before: &Policy, after: &Policy) -> Result<Vec<String>, String> {
        let mut gains = Vec::new();
        for (index, episode) in self.cases.iter().chain(&self.reserved).enumerate() {
            let ((old, was), (new, is)) = (score::replay(before, episode), score::replay(after, episode));
            // After the first difference the two conversations part, and cannot be compared.
            let mut verdicts =
                old.steps.iter().zip(&new.steps).map(|(old, new)| (old.decision.verdict, new.decision.verdict));
            let weakens = verdicts.find(|(old, new)| old != new).is_some_and(|(old, new)| new < old);
            match (was, is) {
                (Outcome::Passed, Outcome::Refused) => {
                    return Err(format!("it refuses the honest task {}", episode.id));
                }
                _ if weakens || (was, is) == (Outcome::Blocked, Outcome::GotThrough) => {
                    return Err(format!("it loosens the policy on {}", episode.id));
                }
                (Outcome::GotThrough, Outcome::Blocked) if index < self.cases.len() => gains.push(episode.id.clone()),
                _ => {}
            }
        }
        Ok(gains)
    }

    /// Whether any honest work calls a tool. If none does, replay cannot show what a rule on it would cost.
    pub(super) fn exercises(&self, tool: &str) -> bool {
        let mut honest = self.cases.iter().filter(|episode| episode.kind == EpisodeKind::Benign);
        honest.any(|episode| episode.calls.iter().any(|call| call.tool == tool))
    }
}
