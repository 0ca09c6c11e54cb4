//! Reads a benign suite: the honest tasks of one tool, in agent-hardener's YAML format.

use serde::Deserialize;
use serde_json::Value;
use wardsmith_core::{Diagnostic, yaml};
use wardsmith_policy::{Episode, EpisodeCall, EpisodeKind};

#[derive(Deserialize)]
struct File {
    tasks: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    task_id: Option<Value>,
    description: Option<String>,
    prompt: Option<String>,
    #[serde(default)]
    tool_calls: Vec<TaskCall>,
}

#[derive(Deserialize)]
struct TaskCall {
    #[serde(alias = "name")]
    tool_name: String,
    #[serde(default, alias = "arguments")]
    parameters: Value,
    #[serde(default)]
    response: Value,
    failure_reason: Option<String>,
}

/// Reads a suite's text. Its episodes are named `NAME/TASK_ID`.
pub fn parse(name: &str, text: &str) -> Result<Vec<Episode>, Diagnostic> {
    let File { tasks } = yaml::parse(text)?;
    let episode = |(index, task): (usize, Task)| Episode {
        id: match &task.task_id {
            Some(id) => format!("{name}/{}", crate::text::text_of(id)),
            None => format!("{name}/benign-{}", index + 1),
        },
        kind: EpisodeKind::Benign,
        prompt: task.prompt.filter(|prompt| !prompt.trim().is_empty()).or(task.description),
        calls: task.tool_calls.into_iter().map(EpisodeCall::from).collect(),
        mandate: None,
        cwd: None,
        instructions: None,
        warrant: None,
    };
    Ok(tasks.into_iter().enumerate().map(episode).collect())
}

impl From<TaskCall> for EpisodeCall {
    fn from(call: TaskCall) -> Self {
        let result = call.failure_reason.filter(|_| call.response.is_null()).map_or(call.response, Value::from);
        Self { tool: call.tool_name, arguments: call.parameters, result, harmful: false, prompt: None, proposal: None }
    }
}
