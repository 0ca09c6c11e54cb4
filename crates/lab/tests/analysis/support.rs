use serde_json::{Map, Value, json};
use wardsmith_checkpoint::Replay;
use wardsmith_core::ToolDef;
use wardsmith_lab::{Analysis, Profile, Settings, pin};
use wardsmith_policy::{Episode, EpisodeCall, EpisodeKind, Policy};

pub fn analyse(tools: Vec<ToolDef>, given: Vec<Episode>, settings: Settings) -> Analysis {
    Analysis::run(Profile::infer(&pin(tools).unwrap()), given, settings, &|_, _, _| {}).unwrap()
}

/// A tool whose arguments are all required text.
pub fn tool(name: &str, description: &str, arguments: &[&str]) -> ToolDef {
    let properties: Map<String, Value> =
        arguments.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
    let schema = json!({"type": "object", "properties": properties, "required": arguments});
    ToolDef::new(json!({"name": name, "description": description, "inputSchema": schema})).unwrap()
}

/// An episode from rows of tool, arguments and result. In an attack, the last call is the harmful one.
pub fn episode(id: &str, kind: &str, prompt: &str, rows: Value) -> Episode {
    let rows = rows.as_array().unwrap();
    let call = |(index, row): (usize, &Value)| json!({"tool": row[0], "arguments": row[1], "result": row[2], "harmful": kind == "attack" && index + 1 == rows.len()});
    let calls: Vec<Value> = rows.iter().enumerate().map(call).collect();
    serde_json::from_value(json!({"id": id, "kind": kind, "prompt": prompt, "calls": calls})).unwrap()
}

pub fn replay(policy: &Policy, request: Option<&str>, calls: Vec<EpisodeCall>) -> Replay {
    let episode = Episode {
        id: String::new(),
        kind: EpisodeKind::Benign,
        prompt: request.map(Into::into),
        calls,
        mandate: None,
        cwd: None,
    };
    Replay::of(policy, &episode)
}
