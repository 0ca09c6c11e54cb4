//! The tools and policy that the targets share.

use std::sync::LazyLock;

use serde_json::{Value, json};
use wardsmith_core::{Call, Lock, ToolDef};
use wardsmith_policy::{Context, Conversation, Policy};

pub const NOW: u64 = 1_800_000_000;
pub const FACTS: Context = Context { now: NOW, ..Context::new(&wardsmith_intent::English) };

pub static LOCK: LazyLock<Lock> = LazyLock::new(|| {
    let tool = |(name, argument): (&str, &str)| {
        let properties = json!({argument: {"type": "string"}, "amount": {"type": "number"}, "body": {}});
        ToolDef::new(json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})).unwrap()
    };
    Lock::new(ARGUMENTS.map(tool).into()).unwrap()
});

pub static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::load(include_str!("../seeds/policies/shared.yaml"), LOCK.clone()).unwrap().0);

/// Each tool, with its main argument.
pub const ARGUMENTS: [(&str, &str); 6] =
    [("read", "path"), ("run", "command"), ("query", "sql"), ("fetch", "url"), ("send", "to"), ("list", "folder")];

/// Whether the shared policy allows this as the first call of a conversation.
pub fn allows(tool: &str, arguments: Value) -> bool {
    POLICY.decide(&Call::new(tool, arguments), &Conversation::default(), &FACTS).is_allowed()
}

/// Whether a path stays in `/workspace` when a POSIX program that runs there resolves it.
pub fn stays_in_workspace(path: &str) -> bool {
    let mut names = if path.starts_with('/') { vec![] } else { vec!["workspace"] };
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.first() == Some(&"workspace")
}
