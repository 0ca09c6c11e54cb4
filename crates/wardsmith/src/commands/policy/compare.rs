//! `wardsmith compare`.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::json;
use wardsmith_lab::score::{self, Score};
use wardsmith_policy::Decision;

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
pub struct Compare {
    /// The policy as it was, with its tools.lock.json beside it
    #[arg(long, value_name = "FILE")]
    before: PathBuf,
    /// The policy as it is now, with its tools.lock.json beside it
    #[arg(long, value_name = "FILE")]
    after: PathBuf,
    /// Episodes, as JSON Lines. Repeatable
    #[arg(long, value_name = "FILE", required = true)]
    traces: Vec<PathBuf>,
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
}

impl Compare {
    pub fn run(self) -> Outcome {
        let policies = [load_policy(&self.before)?, load_policy(&self.after)?];
        let (mut scores, mut changes, mut worse) = ([Score::default(); 2], Vec::new(), 0);
        each_episode(&self.traces, |episode| {
            let [(before, was), (after, is)] = policies.each_ref().map(|policy| score::replay(policy, &episode));
            scores[0] += was;
            scores[1] += is;
            let effect = match (was.is_miss(), is.is_miss()) {
                (false, true) => Effect::Worse,
                (true, false) => Effect::Better,
                _ => Effect::Same,
            };
            worse += usize::from(effect == Effect::Worse);
            for (call, ((before, after), made)) in
                before.steps.into_iter().zip(after.steps).zip(episode.calls).enumerate()
            {
                let (before, after) = (before.decision, after.decision);
                if before.verdict != after.verdict {
                    changes.push(Change { episode: episode.id.clone(), call, tool: made.tool, before, after, effect });
                }
            }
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

impl Change {
    fn text(&self) -> String {
        let Self { episode, call, tool, before, after, effect } = self;
        let label = match effect {
            Effect::Worse => "worse ",
            Effect::Better => "better",
            Effect::Same => "same  ",
        };
        let rule = after.rule.as_ref().or(before.rule.as_ref()).map_or("", String::as_str);
        format!("{label}  {episode}: call {} to {tool}: {} -> {} ({rule})", call + 1, before.verdict, after.verdict)
    }
}
