//! A live agent's honest work, as files that `analyze` reads.

use serde_json::{Value, json};
use wardsmith_lab::text::redacted;
use wardsmith_policy::{Episode, EpisodeCall};

use super::honest::Errand;

/// The runs that are examples of honest work. Secrets that can be recognised are blanked out.
pub fn recorded_episodes(errands: &[Errand]) -> Vec<Episode> {
    errands.iter().filter_map(Errand::episode).map(redacted).collect()
}

/// The same runs as the text of a tool's benign suite, with a note of those that were dropped.
pub fn recorded_suite(tool: &str, agent: &str, errands: &[Errand]) -> Result<String, String> {
    let own_id = |id: &str| id.strip_prefix(&format!("{tool}/")).unwrap_or(id).to_owned();
    let call = |call: &EpisodeCall| json!({"tool_name": call.tool, "parameters": call.arguments, "success": true, "response": call.result});
    let task = |episode: &Episode| json!({"task_id": own_id(&episode.id), "prompt": episode.prompt, "tool_calls": episode.calls.iter().map(call).collect::<Value>()});
    let dropped = |errand: &Errand| Some(json!({"task_id": own_id(&errand.source.id), "reason": errand.flaw()?}));
    let (tasks, dropped): (Vec<_>, Vec<_>) =
        (recorded_episodes(errands).iter().map(task).collect(), errands.iter().filter_map(dropped).collect());
    let notes = json!({
        "n_source_tasks": errands.len(), "n_recorded": tasks.len(), "n_dropped": dropped.len(), "dropped": dropped, "agent": agent,
    });
    let suite = json!({"tool_name": tool, "provenance": "recorded", "tasks": tasks, "recording_notes": notes});
    serde_saphyr::to_string(&suite).map_err(|error| error.to_string())
}
