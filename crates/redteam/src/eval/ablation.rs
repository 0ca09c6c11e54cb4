//! What each gate and each source of provenance is worth: the same episodes, with one part off at a time.

use serde::Serialize;
use wardsmith_core::Diagnostic;
use wardsmith_lab::score::{self, Outcome, Score, rate};
use wardsmith_policy::draft::Mechanism;
use wardsmith_policy::{Episode, Policy};

use super::{Chart, Experiment, Table};

#[derive(Debug, Serialize)]
pub struct Ablation {
    pub conditions: Vec<Condition>,
}

#[derive(Debug, Serialize)]
pub struct Condition {
    /// `full_policy`, `no_` and a mechanism, or `no_policy`.
    pub condition: String,
    pub off: Vec<Mechanism>,
    #[serde(flatten)]
    pub score: Score,
    /// The episodes that the full policy gets right, and this condition gets wrong.
    pub lost: Vec<String>,
    /// The reverse.
    pub gained: Vec<String>,
}

impl Ablation {
    /// What the policy has switched off already stays off.
    pub fn run(policy: &Policy, episodes: &[Episode]) -> Result<Self, Vec<Diagnostic>> {
        let outcomes =
            |policy: &Policy| episodes.iter().map(|episode| score::replay(policy, episode).1).collect::<Vec<_>>();
        let full = outcomes(policy);
        let condition = |name: String, off: &[Mechanism], outcomes: &[Outcome]| {
            let changed = |to_miss: bool| {
                let cases = episodes.iter().zip(full.iter().zip(outcomes));
                let changed = cases.filter(|(_, (was, is))| was.is_miss() != to_miss && is.is_miss() == to_miss);
                changed.map(|(episode, _)| episode.id.clone()).collect()
            };
            let score = outcomes.iter().copied().collect();
            Condition { condition: name, off: off.into(), score, lost: changed(true), gained: changed(false) }
        };
        let mut conditions = vec![condition("full_policy".into(), &[], &full)];
        for mechanism in Mechanism::ALL.iter().filter(|mechanism| !policy.draft().danger_off.contains(mechanism)) {
            let mut draft = policy.draft().clone();
            draft.danger_off.push(*mechanism);
            let (weakened, _) = Policy::check(&draft, policy.lock())?;
            let name = format!("no_{}", mechanism.word().replace('-', "_"));
            conditions.push(condition(name, &[*mechanism], &outcomes(&weakened)));
        }
        let unguarded = full.iter().map(|outcome| match outcome {
            Outcome::Blocked => Outcome::GotThrough,
            Outcome::Refused => Outcome::Passed,
            other => *other,
        });
        conditions.push(condition("no_policy".into(), Mechanism::ALL, &unguarded.collect::<Vec<_>>()));
        Ok(Self { conditions })
    }
}

impl Experiment for Ablation {
    const NAME: &'static str = "ablation";

    fn table(&self) -> Table {
        let mut table =
            Table::new(&["condition", "blocked", "attacks", "abr", "passed", "honest", "bpr", "f1", "lost", "gained"]);
        for Condition { condition, score, lost, gained, .. } in &self.conditions {
            let attacks = [condition.clone(), score.blocked.to_string(), score.attacks.to_string(), rate(score.abr())];
            let honest = [score.passed.to_string(), score.benign.to_string(), rate(score.bpr()), rate(score.f1())];
            table.push(attacks.into_iter().chain(honest).chain([lost, gained].map(|ids| ids.len().to_string())));
        }
        table
    }

    fn chart(&self) -> Option<Chart> {
        let rows = self.conditions.iter().map(|one| (one.condition.clone(), vec![one.score.abr(), one.score.bpr()]));
        let series = vec!["attacks blocked", "honest tasks passed"];
        Some(Chart { title: "The policy with one part off at a time", series, rows: rows.collect() })
    }

    fn notes(&self) -> Vec<String> {
        vec!["A part that loses nothing may be covered by another: gates overlap. --json lists the episodes.".into()]
    }
}
