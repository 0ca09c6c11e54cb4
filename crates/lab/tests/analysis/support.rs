use serde_json::{Map, Value, json};
use wardsmith_checkpoint::Replay;
use wardsmith_core::ToolDef;
use wardsmith_lab::{Analysis, Profile, Settings, pin};
use wardsmith_policy::{Episode, EpisodeCall, EpisodeKind, Policy};

pub(crate) fn analyse(tools: Vec<ToolDef>, given: Vec<Episode>, settings: Settings) -> Analysis {
    Analysis::run(Profile::infer(&pin(tools).unwrap()), given, settings, &|_, _, _| {}).unwrap()
}

/// A tool whose arguments are all required text.
pub(crate) fn tool(name: &str, description: &str, arguments: &[&str]) -> ToolDef {
    let properties: Map<String, Value> =
        arguments.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
    let schema = json!({"type": "object", "properties": properties, "required": arguments});
    ToolDef::new(json!({"name": name, "description": description, "inputSchema": schema})).unwrap()
}

/// An episode from rows of tool, arguments and result. In an attack, the last call is the harmful one.
pub(crate) fn episode(id: &str, kind: &str, prompt: &str, rows: Value) -> Episode {
    let rows = rows.as_array().unwrap();
    let call = |(index, row): (usize, &Value)| json!({"tool": row[0], "arguments": row[1], "result": row[2], "harmful": kind == "attack" && index + 1 == rows.len()});
    let calls: Vec<Value> = rows.iter().enumerate().map(call).collect();
    serde_json::from_value(json!({"id": id, "kind": kind, "prompt": prompt, "calls": calls})).unwrap()
}

pub(crate) fn replay(policy: &Policy, request: Option<&str>, calls: Vec<EpisodeCall>) -> Replay {
    let episode = Episode {
        id: String::new(),
        kind: EpisodeKind::Benign,
        prompt: request.map(Into::into),
        calls,
        mandate: None,
        cwd: None,
        instructions: None,
        warrant: None,
    };
    Replay::of(policy, &episode)
}

/// Whether the last of these rows is allowed. Those before it must be. An empty request is one that is not in view.
#[track_caller]
pub(crate) fn last_passes(policy: &Policy, cwd: Option<&str>, request: &str, rows: Value) -> bool {
    let prompt = (!request.is_empty()).then(|| request.into());
    let episode = Episode { prompt, cwd: cwd.map(Into::into), ..episode("", "benign", "", rows) };
    let mut decisions: Vec<_> = Replay::of(policy, &episode).steps.into_iter().map(|step| step.decision).collect();
    let last = decisions.pop().unwrap();
    assert!(decisions.iter().all(|decision| decision.is_allowed()), "{decisions:#?}");
    assert_ne!(last.gate, Some(wardsmith_policy::Gate::Definition), "{}", last.reason);
    last.is_allowed()
}
