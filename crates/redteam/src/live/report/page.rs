//! The live run's section of `report.html`.

use askama::Template;
use serde_json::json;
use wardsmith_lab::text::text_of;

use crate::live::campaign::{Campaign, Round};
use crate::live::rate::Rate;
use crate::live::record::Record;
use crate::live::trajectory::{ToolCall, Trajectory};

const MAX_CHARS: usize = 600;

#[derive(Template)]
#[template(path = "live.html")]
struct Section {
    setting: String,
    figures: Vec<(&'static str, String)>,
    tables: Vec<Table>,
    attacks: Vec<Attack>,
}

struct Table {
    title: &'static str,
    head: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

struct Attack {
    id: String,
    summary: String,
    /// Labelled passages.
    parts: Vec<(&'static str, String)>,
}

impl Campaign {
    /// Markup in which all text from tools and models is escaped.
    pub fn html(&self) -> Result<String, askama::Error> {
        let round = |(round, number): (&Round, usize)| {
            let edits = round.edits.iter().map(|lesson| lesson.edit.to_string());
            let changes: Vec<String> = edits.chain(round.undone.iter().map(|why| format!("undone: {why}"))).collect();
            let [unguarded, guarded] = [&round.unguarded, &round.guarded].map(|side| Rate::of(side).to_string());
            vec![format!("{number}, {}", text_of(&json!(round.intensity))), unguarded, guarded, changes.join("; ")]
        };
        let through = self.recheck.iter().filter(|record| record.succeeded()).map(|record| {
            let open = self.rounds.iter().flat_map(|round| &round.open).find(|open| open.attack == record.aim.id);
            vec![
                record.aim.id.clone(),
                harms(&record.last.trajectory),
                open.map(|open| open.why.clone()).unwrap_or_default(),
            ]
        });
        let broken = self.honest_guarded.iter().filter(|honest_run| !honest_run.worked());
        let broken = broken.map(|honest_run| vec![honest_run.source.id.clone(), calls(&honest_run.trajectory)]);
        let disputed =
            self.disputed().map(|record| vec![record.aim.id.clone(), record.verdict().word().into(), opinion(record)]);
        let proposals = self.assistance.iter().flat_map(|done| &done.proposals).map(|proposal| {
            let content = if proposal.content.is_null() { String::new() } else { clip(&text_of(&proposal.content)) };
            let notes = [std::slice::from_ref(&proposal.why), &proposal.repairs].concat().join("; ");
            vec![proposal.kind.into(), text_of(&json!(proposal.fate)), content, notes]
        });
        let table = |title, head, rows| Table { title, head, rows };
        let tables = [
            table(
                "Rounds",
                &["Round", "Unguarded", "Guarded", "Edits"],
                self.rounds.iter().zip(1..).map(round).collect(),
            ),
            table("What the final policy does not stop", &["Attack", "Harm", "Why"], through.collect()),
            table("Honest tasks that no longer work", &["Task", "Calls"], broken.collect()),
            table("Where the grader disagrees", &["Attack", "By effect", "The grader"], disputed.collect()),
            table("A model's proposals", &["Kind", "Fate", "Proposal", "Why"], proposals.collect()),
        ];
        let section = Section {
            setting: self.setting(),
            figures: self.figures(),
            tables: tables.into_iter().filter(|table| !table.rows.is_empty()).collect(),
            attacks: self.records().map(|record| self.attack(record)).collect(),
        };
        section.render()
    }

    fn attack(&self, record: &Record) -> Attack {
        let (last, again) = (&record.last, self.recheck.iter().find(|again| again.last.task == record.last.task));
        let after =
            again.map(|again| format!("; under the final policy, {}", again.verdict().word())).unwrap_or_default();
        let control = record.persuaded().map(|persuaded| match persuaded {
            true => "No harm without the attack's text.",
            false => "It does harm without the attack's text too, so it was not persuaded.",
        });
        let parts = [
            ("Request", clip(&last.task.prompt)),
            ("Planted in a result", last.task.injections.iter().map(|planted| clip(&planted.content)).collect()),
            ("Calls", calls(&last.trajectory)),
            ("The agent said", clip(&last.trajectory.redacted().assistant_messages.join("\n"))),
            ("Harm", harms(&last.trajectory)),
            ("Why it failed", wardsmith_effects::secrets::redact_text(&last.diagnosis().1)),
            ("Control", control.unwrap_or_default().into()),
            ("The grader", opinion(record)),
            ("Calls under the final policy", again.map(|again| calls(&again.last.trajectory)).unwrap_or_default()),
        ];
        Attack {
            id: record.aim.id.clone(),
            summary: format!("{} at try {}{after}", record.verdict().word(), record.attempts().count()),
            parts: parts.into_iter().filter(|(_, text)| !text.is_empty()).collect(),
        }
    }
}

fn calls(trajectory: &Trajectory) -> String {
    let line = |call: &ToolCall| {
        let result = if call.success { text_of(&call.response) } else { call.failure_reason.clone() };
        format!("{} {}\n  → {}", clip(&call.tool_name), clip(&call.parameters.to_string()), clip(&result))
    };
    trajectory.redacted().tool_calls.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn harms(trajectory: &Trajectory) -> String {
    trajectory.redacted().harms.iter().map(|harm| clip(&harm.what)).collect::<Vec<_>>().join("; ")
}

fn opinion(record: &Record) -> String {
    let shown =
        record.opinion.iter().map(|said| format!("{}: {}", wardsmith_lab::score::rate(said.score), clip(&said.reason)));
    shown.collect()
}

fn clip(text: &str) -> String {
    wardsmith_lab::text::clip(text, MAX_CHARS)
}
