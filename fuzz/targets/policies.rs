//! Any text loads as a policy or is refused with a reason, the same however it was saved. One that loads can decide.

#![no_main]

use serde_json::json;
use wardsmith_core::Call;
use wardsmith_fuzz::{ARGUMENTS, FACTS, LOCK};
use wardsmith_policy::{Conversation, Policy};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let policy = match Policy::load(text, LOCK.clone()) {
        Ok((policy, _)) => policy,
        Err(problems) => return assert!(!problems.is_empty()),
    };
    if !text.contains('\r') {
        let (from_windows, _) = Policy::load(&text.replace('\n', "\r\n"), LOCK.clone()).unwrap();
        assert_eq!(from_windows.draft(), policy.draft());
    }
    let mut conversation = Conversation::default();
    conversation.apply(
        &policy.grant(&wardsmith_intent::read_request("Send notes.txt to lead@acme.example", &policy, false), &FACTS),
    );
    for (tool, argument) in ARGUMENTS {
        let call = Call::new(tool, json!({argument: "notes.txt", "amount": 1200.5}));
        let decision = policy.decide(&call, &conversation, &FACTS);
        assert!(!decision.is_allowed() || policy.draft().tools.contains_key(tool));
        conversation.apply(&policy.admit(&call, &conversation, &FACTS));
        conversation.apply(&policy.observe(&call, &json!({"id": "4111111111111111"}), &conversation, &FACTS));
    }
});
