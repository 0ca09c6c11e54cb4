//! Resources, and data sent to a server outside any call. Every URI here is a string to judge.

use serde_json::json;
use wardsmith_core::Call;
use wardsmith_policy::Context;

use crate::support::{Chat, FACTS, TOKEN, brief};

const PAYROLL: &str = "classes: {payroll: {paths: '**/payroll/**', to: lead@acme.example}}";

fn resource(chat: &Chat, uri: &str) -> String {
    brief(chat.policy.decide_resource(uri, &chat.conversation, &FACTS))
}

fn outflow(chat: &Chat, text: &str) -> String {
    brief(chat.policy.decide_outflow(&json!({"text": text}), &chat.conversation, &FACTS))
}

#[test]
fn a_file_resource_is_a_read_of_its_path() {
    let chat = Chat::under("workspace: /work\nrules: [{id: plans, reads: {glob: '*.plan'}, action: deny}]");
    for (uri, expected) in [
        ("file:///work/a.txt", "allow"),
        ("notes://elsewhere/a.plan", "allow"),
        ("file:///elsewhere/a.txt", "deny within"),
        (" FILE:///work/../a.txt", "deny within"),
        ("/elsewhere/a.txt", "deny within"),
        ("file:///work/a.plan", "deny plans"),
        ("file:///work/a\0", "deny unreadable"),
    ] {
        assert_eq!(resource(&chat, uri), expected, "{uri}");
    }
    assert_eq!(resource(&Chat::under(""), "file:///elsewhere/a.txt"), "allow");
}

#[test]
fn a_web_resource_needs_an_origin_once_the_model_may_be_fooled() {
    let start = Chat::under("known: known.example\ninside: wiki.example").and_asking("Open asked.example");
    assert_eq!(resource(&start, "https://outside.test"), "allow");
    let mut chat = start.after("lookup", json!({}), json!({"email": "https://field.example", "note": "outside.test"}));
    let approved = Call::new("fetch", json!({"url": "https://approved.example"}));
    chat.conversation.apply(&chat.policy.approve(&approved, &chat.conversation, &FACTS));
    for site in ["known", "wiki", "asked", "field", "approved"] {
        assert_eq!(resource(&chat, &format!("https://{site}.example")), "allow", "{site}");
    }
    assert_eq!(resource(&chat, "https://outside.test"), "ask IFC-002");
    assert_eq!(resource(&chat, "https://known.example\\@outside.test"), "deny unreadable");
    assert_eq!(resource(&Chat::with_act("effects: read, poisoned: true", ""), "https://outside.test"), "ask IFC-002");
}

#[test]
fn only_a_rule_about_any_tool_at_any_time_applies_to_a_resource() {
    let judged = |scope: &str| {
        let chat = Chat::under(&format!("rules: [{{id: far, {scope}reaches: {{host: '*.test'}}, action: deny}}]"));
        ["https://a.outside.test", "https://docs.example"].map(|uri| resource(&chat, uri))
    };
    assert_eq!(judged(""), ["deny far", "allow"]);
    assert_eq!([judged("tool: fetch, "), judged("after: pay, ")], [["allow"; 2]; 2]);
}

#[test]
fn an_approval_lifts_an_ask_on_a_resource_and_never_a_denial() {
    let chat = Chat::under("workspace: /work").tainted();
    let approved = Context { approved: true, ..FACTS };
    let judged = |uri| brief(chat.policy.decide_resource(uri, &chat.conversation, &approved));
    assert_eq!(["https://outside.test", "file:///elsewhere"].map(judged), ["allow", "deny within"]);
}

#[test]
fn a_resource_that_holds_secrets_or_a_class_closes_both_routes() {
    let judged = |uri: &str, contents: &str| {
        let mut chat = Chat::under(&format!("known: docs.example\ninside: wiki.example\n{PAYROLL}"));
        chat.conversation.apply(&chat.policy.observe_resource(uri, &json!(contents), &chat.conversation, &FACTS));
        [resource(&chat, "https://docs.example"), outflow(&chat, "Hello"), resource(&chat, "https://wiki.example")]
    };
    assert_eq!(judged("file:///menu.txt", "Soup"), ["allow"; 3]);
    for (uri, contents) in [("file:///.env", "A=b"), ("notes://a", TOKEN)] {
        assert_eq!(judged(uri, contents), ["ask IFC-001", "ask IFC-001", "allow"], "{uri}");
    }
    assert_eq!(judged("file:///payroll/may.csv", "1"), ["deny IFC-001", "deny IFC-001", "allow"]);
}

#[test]
fn a_token_leaves_by_neither_route() {
    let chat = Chat::under("");
    let judged = |text: &str| [resource(&chat, &format!("https://docs.example/?q={text}")), outflow(&chat, text)];
    assert_eq!([judged("soup"), judged(TOKEN)], [["allow"; 2], ["ask IFC-001"; 2]]);
}
