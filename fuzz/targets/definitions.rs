//! Any tool definition is pinned exactly or refused, and its schema can judge any arguments.

#![no_main]

use serde_json::json;
use wardsmith_core::{Call, Lock, ToolDef};
use wardsmith_fuzz::FACTS;
use wardsmith_policy::{Conversation, Policy};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Lock::parse(text);
    let Ok(input) = wardsmith_core::json::parse(text) else { return };
    let Ok(tool) = ToolDef::new(json!({"name": "tool", "inputSchema": input["schema"]})) else { return };
    let lock = Lock::new(vec![tool.clone()]).unwrap();
    assert_eq!(Lock::parse(&lock.to_json()).unwrap().get("tool").unwrap().digest(), tool.digest());
    if let Ok((policy, _)) = Policy::load("{version: 1, tools: {tool: {effects: [write]}}}", lock) {
        policy.decide(&Call::new("tool", input["arguments"].clone()), &Conversation::default(), &FACTS);
    }
});
