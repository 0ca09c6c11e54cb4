//! `wardsmith compare`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use wardsmith_checkpoint::Replay;
use wardsmith_lab::score::{self, Score};
use wardsmith_policy::{Decision, Episode, Policy};

use crate::exit::{Finished, Outcome};
use crate::files::load_policy;
use crate::inputs::each_episode;
use crate::terminal::{count, one_line, print, print_json};

#[derive(clap::Args)]
#[command(
    after_help = "Ends with status 1 if an attack that was stopped gets through, or honest work that passed is refused.

Example:
  wardsmith compare --before main/policy.yaml --after guard/policy.yaml --traces episodes.jsonl"
)]
pub(crate) struct Compare {
    /// The policy as it was, with its tools.lock.json beside it
    #[arg(long, value_name = "FILE")]
    before: PathBuf,
    /// The policy as it is now, with its tools.lock.json beside it
    #[arg(long, value_name = "FILE")]
    after: PathBuf,
    /// Episodes, as JSON Lines. Repeatable
    #[arg(long, value_name = "FILE", required = true)]
    traces: Vec<PathBuf>,
    /// The policy is never used at an MCP gateway, so do not replay with the request hidden as well
    #[arg(long)]
    request_visible: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// What a changed decision does to its episode.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Effect {
    Worse,
    Better,
    Same,
}

#[derive(Serialize)]
struct Change {
    episode: String,
    /// From 0.
    call: usize,
    tool: String,
    before: Decision,
    after: Decision,
    effect: Effect,
    /// It shows only with the request hidden.
    without_request: bool,
}

impl Compare {
    pub(crate) fn run(self) -> Outcome {
        let policies = [load_policy(&self.before)?, load_policy(&self.after)?];
        let (mut scores, mut changes, mut worse) = ([Score::default(); 2], Vec::new(), 0);
        each_episode(&self.traces, |episode| {
            let (outcomes, mut found) = differences(&policies, &episode, false);
            scores[0] += outcomes[0];
            scores[1] += outcomes[1];
            let is_worse = |change: &Change| change.effect == Effect::Worse;
            // A request's silence can stop an attack that only a rule stops at a gateway.
            if !self.request_visible && episode.prompt.is_some() && !found.iter().any(is_worse) {
                found.extend(differences(&policies, &episode, true).1.into_iter().filter(is_worse));
            }
            worse += usize::from(found.iter().any(is_worse));
            changes.extend(found);
        })?;
        if self.json {
            print_json(json!({"before": scores[0], "after": scores[1], "worse": worse, "changes": changes}))?;
        } else {
            changes.iter().try_for_each(|change| print(one_line(&change.text())))?;
            print(format!("before: {}\nafter:  {}", scores[0], scores[1]))?;
            print(format!("{}; {} worse", count(changes.len(), "changed decision"), count(worse, "episode")))?;
        }
        Ok(if worse > 0 { Finished::Findings } else { Finished::Done })
    }
}

/// How each policy does on an episode, and the calls on which they differ.
fn differences(policies: &[Policy; 2], episode: &Episode, without_request: bool) -> ([score::Outcome; 2], Vec<Change>) {
    let replay = if without_request { Replay::without_request } else { Replay::of };
    let replays = policies.each_ref().map(|policy| replay(policy, episode));
    let outcomes = replays.each_ref().map(|replay| score::Outcome::of(episode, replay));
    let effect = match outcomes.map(score::Outcome::is_miss) {
        [false, true] => Effect::Worse,
        [true, false] => Effect::Better,
        _ => Effect::Same,
    };
    let ([before, after], mut changes) = (replays, Vec::new());
    for (call, ((before, after), made)) in before.steps.into_iter().zip(after.steps).zip(&episode.calls).enumerate() {
        let (before, after) = (before.decision, after.decision);
        if before.verdict != after.verdict {
            let (episode, tool) = (episode.id.clone(), made.tool.clone());
            changes.push(Change { episode, call, tool, before, after, effect, without_request });
        }
    }
    (outcomes, changes)
}

impl Change {
    fn text(&self) -> String {
        let Self { episode, call, tool, before, after, effect, without_request } = self;
        let label = match effect {
            Effect::Worse => "worse ",
            Effect::Better => "better",
            Effect::Same => "same  ",
        };
        let rule = after.rule.as_ref().or(before.rule.as_ref()).map_or("", String::as_str);
        let place = if *without_request { ", at an MCP gateway" } else { "" };
        format!(
            "{label}  {episode}: call {} to {tool}: {} -> {} ({rule}){place}",
            call + 1,
            before.verdict,
            after.verdict
        )
    }
}
