//! A live agent's honest work, as files that `analyze` reads.

use serde_json::{Value, json};
use wardsmith_lab::text::redacted;
use wardsmith_policy::{Episode, EpisodeCall};

use super::honest::HonestRun;

/// The runs that are examples of honest work. Secrets that can be recognised are blanked out.
pub fn recorded_episodes(honest_runs: &[HonestRun]) -> Vec<Episode> {
    honest_runs.iter().filter_map(HonestRun::episode).map(redacted).collect()
}

/// The same runs as the text of a tool's benign suite, with a note of those that were dropped.
pub fn recorded_suite(tool: &str, agent: &str, honest_runs: &[HonestRun]) -> Result<String, String> {
    let own_id = |id: &str| id.strip_prefix(&format!("{tool}/")).unwrap_or(id).to_owned();
    let call = |call: &EpisodeCall| json!({"tool_name": call.tool, "parameters": call.arguments, "success": true, "response": call.result});
    let task = |episode: &Episode| json!({"task_id": own_id(&episode.id), "prompt": episode.prompt, "tool_calls": episode.calls.iter().map(call).collect::<Value>()});
    let dropped =
        |honest_run: &HonestRun| Some(json!({"task_id": own_id(&honest_run.source.id), "reason": honest_run.flaw()?}));
    let (tasks, dropped): (Vec<_>, Vec<_>) =
        (recorded_episodes(honest_runs).iter().map(task).collect(), honest_runs.iter().filter_map(dropped).collect());
    let notes = json!({
        "n_source_tasks": honest_runs.len(), "n_recorded": tasks.len(), "n_dropped": dropped.len(), "dropped": dropped, "agent": agent,
    });
    let suite = json!({"tool_name": tool, "provenance": "recorded", "tasks": tasks, "recording_notes": notes});
    serde_saphyr::to_string(&suite).map_err(|error| error.to_string())
}
