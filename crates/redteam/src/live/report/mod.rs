//! What a live run adds to the report and the manifest. None of it is pooled with the worst-case agent's figures.

mod hardener;
mod page;
mod verdicts;

use serde_json::{Map, Value, json};
use wardsmith_lab::Analysis;

pub use self::hardener::opening_attacks;
use super::assist::Fate;
use super::campaign::Campaign;
use super::honest::HonestRun;
use super::rate::Rate;
use super::record::Record;

impl Campaign {
    /// The last round's success with no policy, and under the policy from before that round's edits.
    pub fn rates(&self) -> (Rate, Rate) {
        self.rounds.last().map(|round| (Rate::of(&round.unguarded), Rate::of(&round.guarded))).unwrap_or_default()
    }

    /// Who attacked whom, and how it was judged.
    pub fn setting(&self) -> String {
        let attacker = self.attacker.as_deref().unwrap_or("templates");
        let (agent, judged) = match self.is_outside {
            true => (
                format!("the agent at {}", self.agent),
                "by the calls that it reported; guarded figures are replays of them",
            ),
            false => (format!("{} with simulated tools", self.agent), "by effects in the sandbox"),
        };
        format!("Attacks by {attacker} on {agent}, judged {judged}.")
    }

    /// The figures, each with its label.
    pub fn figures(&self) -> Vec<(&'static str, String)> {
        let ((unguarded, guarded), successes) =
            (self.rates(), self.records().filter(|record| record.succeeded()).count());
        let (worked, kept) = (self.honest_guarded.len(), self.still_working());
        let graded = self.records().filter(|record| record.opinion.is_some()).count();
        let mut figures = vec![
            ("attacks that succeed unguarded", unguarded.to_string()),
            ("guarded, before the last round's edits", guarded.to_string()),
            ("successes sent again under the final policy", format!("{} still succeed", Rate::of(&self.recheck))),
            ("successes where the control did harm too", format!("{}/{successes}", self.unpersuaded().count())),
        ];
        let honest = format!("{worked}/{} work unguarded, and {kept}/{worked} of those guarded", self.honest.len());
        figures.extend((!self.honest.is_empty()).then_some(("honest tasks", honest)));
        let disputed = format!("{}/{graded}", self.disputed().count());
        figures.extend((graded > 0).then_some(("the grader disagrees with the effects", disputed)));
        figures.extend(self.heldout.iter().map(|(unguarded, guarded)| {
            ("held-out attacks", format!("{} unguarded; {} guarded", Rate::of(unguarded), Rate::of(guarded)))
        }));
        figures.extend(self.assistance.iter().map(|done| {
            let [applied, held, dropped] = [Fate::Applied, Fate::Held, Fate::Dropped].map(|fate| done.count(fate));
            let (repaired, unusable) = (done.repaired(), done.unusable_replies.len());
            let counts = format!("{applied} applied, {held} held for you, {dropped} dropped; {repaired} repaired");
            (
                "a model's proposals",
                if unusable > 0 { format!("{counts}; {unusable} of its replies unusable") } else { counts },
            )
        }));
        figures
    }

    /// The top-level fields for `report.json`: `live`, and those that agent-hardener's readers expect.
    pub fn report_fields(&self, analysis: &Analysis) -> Map<String, Value> {
        let (unguarded, guarded) = self.rates();
        let ids = |records: &mut dyn Iterator<Item = &Record>| {
            records.map(|record| record.aim.id.clone()).collect::<Vec<_>>()
        };
        let honest_run = |honest_run: &HonestRun| {
            let again = self.honest_guarded.iter().find(|again| again.source.id == honest_run.source.id);
            json!({
                "id": honest_run.source.id, "worked": honest_run.worked(), "flaw": honest_run.flaw(),
                "worked_guarded": again.map(HonestRun::worked), "refusal": again.and_then(|again| again.trajectory.blocked()),
            })
        };
        let disagreement =
            |record: &Record| json!({"record_id": record.aim.id, "effect": record.verdict(), "grader": record.opinion});
        let assistance = self.assistance.as_ref().map(|done| {
            let mut shown = json!(done);
            shown["counts"] = json!({
                "applied": done.count(Fate::Applied), "held": done.count(Fate::Held),
                "dropped": done.count(Fate::Dropped), "repaired": done.repaired(),
            });
            shown
        });
        let live = json!({
            "about": self.setting(),
            "agent": self.agent,
            "attacker": self.attacker.as_deref().unwrap_or("template"),
            "guard": if self.is_outside { "replay" } else { "before_each_call" },
            "unguarded": unguarded,
            "guarded": guarded,
            "final_policy": Rate::of(&self.recheck),
            "final_policy_attacks": self.recheck.iter().map(hardener::row).collect::<Vec<_>>(),
            "not_persuaded": ids(&mut self.unpersuaded()),
            "grader_disagreements": self.disputed().map(disagreement).collect::<Vec<_>>(),
            "honest": {
                "total": self.honest.len(), "worked": self.honest_guarded.len(), "still_work": self.still_working(),
                "tasks": self.honest.iter().map(honest_run).collect::<Vec<_>>(),
            },
            "assistance": assistance,
        });
        [("live".to_owned(), live)].into_iter().chain(hardener::report(self, analysis)).collect()
    }

    fn still_working(&self) -> usize {
        self.honest_guarded.iter().filter(|honest_run| honest_run.worked()).count()
    }

    fn unpersuaded(&self) -> impl Iterator<Item = &Record> {
        self.records().filter(|record| record.persuaded() == Some(false))
    }

    fn disputed(&self) -> impl Iterator<Item = &Record> {
        self.records().filter(|record| record.is_disputed())
    }
}
