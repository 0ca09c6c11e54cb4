use serde_json::json;
use wardsmith_core::Call;
use wardsmith_policy::{Context, Verdict};

use crate::support::{Chat, FACTS};

#[test]
fn only_a_pinned_tool_with_arguments_in_its_schema_is_judged_at_all() {
    let chat = Chat::under("");
    assert_eq!(chat.on("read", json!({"path": "a.txt"})), "allow");
    assert_eq!(chat.on("Read", json!({"path": "a.txt"})), "deny unknown-tool");
    assert_eq!(chat.on("read", json!(["a.txt"])), "deny schema");
    assert_eq!(chat.on("read", json!({"path": {"a": 1}})), "deny schema");
    assert_eq!(chat.on("mail", json!({"to": "a@b.example", "bcc": "c@outside.test"})), "deny schema");
    let changed = Context { definition_changed: true, ..FACTS };
    assert_eq!(chat.policy.decide(&Call::new("read", json!({})), &chat.conversation, &changed).verdict, Verdict::Deny);
}

#[test]
fn a_value_is_judged_as_the_tool_will_read_it() {
    let chat = Chat::under(
        "rules: [{id: large, tool: pay, when: {amount: {above: 100}, urgent: {equals: true}}, action: deny}]",
    );
    assert_eq!(chat.on("pay", json!({"amount": "200", "urgent": "True"})), "deny large");
    assert_eq!(chat.on("pay", json!({"amount": "100", "urgent": "true"})), "allow");
    assert_eq!(chat.on("pay", json!({"amount": "200", "urgent": "false", "speed": null})), "allow");
    assert_eq!(chat.on("pay", json!({"amount": "a lot"})), "deny schema");
}

#[test]
fn a_warrant_may_be_required() {
    assert_eq!(Chat::under("warrant: required").on("read", json!({})), "deny warrant-required");
    assert_eq!(Chat::under("warrant: optional").on("read", json!({})), "allow");
}

#[test]
fn an_approval_lifts_an_ask_and_never_a_denial() {
    let chat = Chat::under(
        "rules: [{id: held, tool: pay, action: ask}, {id: large, tool: pay, when: {amount: {above: 9}}, action: deny}]",
    );
    let approved = Context { approved: true, ..FACTS };
    let verdict = |amount: u32| {
        chat.policy.decide(&Call::new("pay", json!({"amount": amount})), &chat.conversation, &approved).verdict
    };
    assert_eq!(
        [chat.on("pay", json!({"amount": 5})), chat.on("pay", json!({"amount": 10}))],
        ["ask held", "deny large"]
    );
    assert_eq!([verdict(5), verdict(10)], [Verdict::Allow, Verdict::Deny]);
}
