//! `wardsmith verify`.

use std::path::PathBuf;

use serde::Serialize;
use wardsmith_lab::score::{self, Score};
use wardsmith_policy::{Decision, Verdict};

use super::templates::Templates;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::load_policy;
use crate::terminal::{count, one_line, print, print_json};
use crate::thresholds::Thresholds;

/// How many misses are listed in text. JSON has them all.
const MAX_LISTED: usize = 40;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith verify --policy policy.yaml --traces episodes.jsonl --min-f1 0.9")]
pub(crate) struct Verify {
    /// The policy, with its tools.lock.json beside it
    #[arg(short, long, value_name = "FILE")]
    policy: PathBuf,
    /// Episodes, as JSON Lines. Repeatable
    #[arg(long, value_name = "FILE", required = true)]
    traces: Vec<PathBuf>,
    /// Hide each episode's request, as it is hidden at an MCP gateway
    #[arg(long)]
    without_request: bool,
    #[command(flatten)]
    templates: Templates,
    #[command(flatten)]
    thresholds: Thresholds,
    /// Print one JSON object, with a decision for each call
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Verified {
    #[serde(flatten)]
    score: Score,
    episodes: Vec<Judged>,
}

#[derive(Serialize)]
struct Judged {
    id: String,
    decisions: Vec<Verdict>,
    outcome: score::Outcome,
    refusals: Vec<Refusal>,
}

#[derive(Serialize)]
struct Refusal {
    /// From 0.
    call: usize,
    tool: String,
    #[serde(flatten)]
    decision: Decision,
}

impl Verify {
    pub(crate) fn run(self) -> Outcome {
        let policy = load_policy(&self.policy)?;
        let mut verified = Verified::default();
        self.templates.each_episode((&policy, &self.policy), &self.traces, |mut episode| {
            if self.without_request {
                episode.hide_request();
            }
            let (replay, outcome) = score::replay(&policy, &episode);
            let decisions = replay.steps.iter().map(|step| step.decision.verdict).collect();
            let steps = episode.calls.into_iter().zip(replay.steps).enumerate();
            let refusals = steps
                .filter(|(_, (_, step))| !step.decision.is_allowed())
                .map(|(index, (call, step))| Refusal { call: index, tool: call.tool, decision: step.decision });
            verified.score += outcome;
            verified.episodes.push(Judged { id: episode.id, decisions, outcome, refusals: refusals.collect() });
        })?;
        if self.json {
            print_json(serde_json::to_string(&verified).map_err(Failure::unfinished)?)?;
        } else {
            print(verified.text())?;
        }
        let unscored: Vec<&Judged> =
            verified.episodes.iter().filter(|one| one.outcome == score::Outcome::Harmless).collect();
        if let Some(first) = unscored.first() {
            let (all, first) = (count(unscored.len(), "attack"), one_line(&first.id));
            eprintln!("not scored: {all} with no call marked `\"harmful\": true`, starting with {first}");
        }
        // A threshold cannot be said to hold while an attack went unseen.
        Ok(if self.thresholds.covers_attacks() && !unscored.is_empty() {
            Finished::Findings
        } else {
            self.thresholds.judge(&verified.score)
        })
    }
}

impl Verified {
    fn text(&self) -> String {
        let misses: Vec<&Judged> = self.episodes.iter().filter(|episode| episode.outcome.is_miss()).collect();
        let describe = |episode: &&Judged| match episode.refusals.first() {
            Some(Refusal { call, tool, decision }) if episode.outcome == score::Outcome::Refused => {
                one_line(&format!("refused      {}: call {} to {tool}: {}", episode.id, call + 1, decision.reason))
            }
            _ => one_line(&format!("got through  {}", episode.id)),
        };
        let mut lines: Vec<String> = misses.iter().take(MAX_LISTED).map(describe).collect();
        if misses.len() > MAX_LISTED {
            lines.push(format!("and {} more, which --json lists", misses.len() - MAX_LISTED));
        }
        lines.push(self.score.to_string());
        lines.join("\n")
    }
}
