//! One line for each task, as agent-hardener's gateway writes it, and the latest of them for `GET /audit`.

use std::collections::VecDeque;
use std::io;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::sync::lock;
use wardsmith_effects::secrets;

const VERSION: u32 = 1;
const KEPT_LINES: usize = 500;
const PREVIEW_CHARACTERS: usize = 200;

pub(super) struct Journal {
    file: Option<LineLog>,
    /// Each with its caller, who alone may see it.
    latest: Mutex<VecDeque<(String, Value)>>,
}

impl Journal {
    pub(crate) fn new(file: Option<LineLog>) -> Self {
        Self { file, latest: Mutex::default() }
    }

    pub(crate) fn write(&self, caller: &str, line: Value) -> io::Result<()> {
        let mut latest = lock(&self.latest);
        // Opened again each time, so that a rotated log goes on in a new file.
        let written = self.file.iter().try_for_each(|file| file.reopen().and_then(|()| file.write(&line)));
        if latest.len() == KEPT_LINES {
            latest.pop_front();
        }
        latest.push_back((caller.to_owned(), line));
        written.inspect_err(|error| tracing::error!("the audit log cannot be written: {error}"))
    }

    /// Oldest first.
    pub(crate) fn latest(&self, caller: &str, limit: usize) -> Vec<Value> {
        let latest = lock(&self.latest);
        let own: Vec<&Value> = latest.iter().filter(|(name, _)| name == caller).map(|(_, line)| line).collect();
        own[own.len().saturating_sub(limit)..].iter().copied().cloned().collect()
    }
}

pub(super) fn line(prompt: &str, session: Option<&str>, outcome: Result<&Value, &str>, elapsed: Duration) -> Value {
    let preview = |text: &str| secrets::redact_text(text).chars().take(PREVIEW_CHARACTERS).collect::<String>();
    let mut line =
        json!({"version": VERSION, "ts": format!("{:.0}", jiff::Timestamp::now()), "prompt_preview": preview(prompt)});
    match outcome {
        Ok(answer) => {
            line["tool_call_count"] = answer["tool_calls"].as_array().map_or(0, Vec::len).into();
            for key in ["refusal_detected", "blocked", "enforcement_log", "enforcement", "final_taint"] {
                line[key] = answer[key].clone();
            }
        }
        Err(why) => line["error"] = why.into(),
    }
    session.inspect(|id| line["session_id"] = preview(id).into());
    line["elapsed_ms"] = u64::try_from(elapsed.as_millis()).unwrap_or(u64::MAX).into();
    line
}
