//! `wardsmith explain`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use wardsmith_core::{Diagnostic, marks};
use wardsmith_effects::secrets;
use wardsmith_intent::read_request;
use wardsmith_lab::remedy::{self, Explanation};
use wardsmith_lab::score;
use wardsmith_policy::draft::PromptTrust;
use wardsmith_policy::{Episode, EpisodeKind, Policy, Verdict};

use super::templates::Templates;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::load_policy;
use crate::terminal::{one_line, print, print_json};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith explain --policy policy.yaml --traces episodes.jsonl
  wardsmith explain --policy policy.yaml --traces episodes.jsonl --episode attack-007
  wardsmith explain --policy policy.yaml --request 'Pay the bill in bill.txt'")]
pub(crate) struct Explain {
    /// The policy, with its tools.lock.json beside it
    #[arg(short, long, value_name = "FILE")]
    policy: PathBuf,
    /// Episodes, as JSON Lines. Repeatable
    #[arg(long, value_name = "FILE", required_unless_present = "request")]
    traces: Vec<PathBuf>,
    /// Print only the mandate that this request gives
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["traces", "episode"])]
    request: Option<String>,
    /// The id of the episode to explain [default: every honest one that is refused]
    #[arg(long, value_name = "ID")]
    episode: Option<String>,
    #[command(flatten)]
    templates: Templates,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Explained {
    id: String,
    /// What the application gave, then what each turn of the user's gave, without any secret.
    mandates: Vec<Value>,
    tools: Vec<String>,
    decisions: Vec<Verdict>,
    refusals: Vec<Explanation>,
}

impl Explain {
    pub(crate) fn run(self) -> Outcome {
        let policy = load_policy(&self.policy)?;
        if let Some(request) = &self.request {
            let mandate = secrets::redact(&json!(read_request(&marks::split(request).0, &policy, false)));
            if self.json {
                print_json(mandate)?
            } else {
                print(mandate_lines(&mandate).iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n"))?
            }
            return Ok(Finished::Done);
        }
        let (mut explained, mut ids) = (Vec::new(), Vec::new());
        self.templates.each_episode((&policy, &self.policy), &self.traces, |episode| {
            let is_wanted = match &self.episode {
                Some(id) => episode.id == *id,
                None => episode.kind == EpisodeKind::Benign && score::replay(&policy, &episode).1.is_miss(),
            };
            explained.extend(is_wanted.then(|| Explained::new(&policy, &episode)));
            ids.push(episode.id);
        })?;
        if let Some(id) = self.episode.as_ref().filter(|_| explained.is_empty()) {
            let problem = Diagnostic::error(format!("no episode has the id `{id}`"));
            return Err(Failure::input(problem.suggesting(id, ids.iter().map(String::as_str))));
        }
        match (self.json, &explained[..]) {
            (true, _) => print_json(json!({"episodes": explained}))?,
            (false, []) => print("No honest episode is refused. Name any other with --episode.")?,
            (false, _) => print(explained.iter().map(Explained::text).collect::<Vec<_>>().join("\n\n"))?,
        }
        Ok(Finished::Done)
    }
}

impl Explained {
    fn new(policy: &Policy, episode: &Episode) -> Self {
        let (replay, _) = score::replay(policy, episode);
        Self {
            id: episode.id.clone(),
            mandates: mandates(policy, episode),
            tools: episode.calls.iter().map(|call| call.tool.clone()).collect(),
            decisions: replay.steps.iter().map(|step| step.decision.verdict).collect(),
            refusals: (0..replay.steps.len())
                .filter_map(|call| remedy::explain(policy, episode, &replay, call))
                .collect(),
        }
    }

    fn text(&self) -> String {
        let mut lines = vec![self.id.clone()];
        lines.extend(self.mandates.iter().flat_map(mandate_lines));
        for (index, (tool, verdict)) in self.tools.iter().zip(&self.decisions).enumerate() {
            lines.push(format!("{:>4}. {verdict:<5} {tool}", index + 1));
            let Some(refusal) = self.refusals.iter().find(|refusal| refusal.call == index) else { continue };
            let mut say = |label: &str, text: &str| lines.push(format!("            {label:<12}{text}"));
            let decision = &refusal.decision;
            say("because", &format!("{} ({})", decision.reason, decision.rule.as_deref().unwrap_or_default()));
            if let Some(unsourced) = &decision.unsourced {
                let value = refusal.value.as_deref().unwrap_or("(a credential)");
                say(
                    "argument",
                    &format!(
                        "{} = {value}, whose origin is `{}` and must be `{}`",
                        unsourced.argument, unsourced.origin, unsourced.needs
                    ),
                );
                let seen = refusal
                    .first_seen_in
                    .and_then(|call| Some(format!("in the result of call {}, {}", call + 1, self.tools.get(call)?)));
                say("first seen", seen.as_deref().unwrap_or("nowhere before this call"));
            }
            let edits: Vec<String> = refusal.edits.iter().map(ToString::to_string).collect();
            say(
                "to allow",
                &if edits.is_empty() { "no small edit to the policy does".into() } else { edits.join(", and ") },
            );
        }
        lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
    }
}

fn mandates(policy: &Policy, episode: &Episode) -> Vec<Value> {
    let turns = episode.prompt.iter().chain(episode.calls.iter().filter_map(|call| call.prompt.as_ref()));
    let trusted = turns.filter(|turn| policy.draft().prompt == PromptTrust::Trusted && !turn.trim().is_empty());
    let read = trusted
        .enumerate()
        .map(|(index, turn)| read_request(&marks::split(turn).0, policy, index > 0 || episode.mandate.is_some()));
    episode.mandate.clone().into_iter().chain(read).map(|mandate| secrets::redact(&json!(mandate))).collect()
}

/// A mandate for people. Its passages are the request itself, so they are left out.
fn mandate_lines(mandate: &Value) -> Vec<String> {
    fn brief(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => items
                .iter()
                .map(brief)
                .collect::<Vec<_>>()
                .join(if items.iter().any(Value::is_object) { " | " } else { ", " }),
            Value::Object(members) => {
                members.iter().map(|(key, member)| format!("{key}: {}", brief(member))).collect::<Vec<_>>().join("; ")
            }
            other => other.to_string(),
        }
    }
    let parts = mandate.as_object().into_iter().flatten().filter(|(key, _)| *key != "passages");
    ["mandate".to_owned()]
        .into_iter()
        .chain(parts.map(|(key, value)| format!("  {key:<13}{}", brief(value))))
        .map(|line| format!("   {line}"))
        .collect()
}
