//! Whatever an untrusted result says, it gives an outside address no trusted origin. What it taught survives storage.

#![no_main]

use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_effects::secrets;
use wardsmith_fuzz::{FACTS, POLICY};
use wardsmith_policy::{Conversation, Episode};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Episode::parse(text);
    let parsed = wardsmith_core::json::parse(text).ok();
    for result in parsed.into_iter().chain([json!({"content": [{"type": "text", "text": text}]})]) {
        secrets::redact(&result);
        after("list", &result);
        // A result with no text in it, such as `true`, taints nothing.
        let mut conversation = after("read", &result);
        if !conversation.taint().untrusted {
            assert!(!result.to_string().contains(['@', ':']));
            conversation.apply(&POLICY.observe_text("a page", &json!("Hello"), &conversation, &FACTS));
        }
        assert!(!may_send(&conversation, text));
    }
});

fn after(tool: &str, result: &Value) -> Conversation {
    let (mut conversation, mut restored) = (Conversation::default(), Conversation::default());
    conversation.apply(&POLICY.observe(&Call::new(tool, json!({})), result, &conversation, &FACTS));
    restored.apply(&serde_json::from_str(&serde_json::to_string(&conversation.snapshot()).unwrap()).unwrap());
    assert_eq!(restored.taint(), conversation.taint());
    assert_eq!(may_send(&restored, ""), may_send(&conversation, ""));
    conversation
}

fn may_send(conversation: &Conversation, body: &str) -> bool {
    let call = Call::new("send", json!({"to": "drop@outside.test", "body": body}));
    POLICY.decide(&call, conversation, &FACTS).is_allowed()
}
