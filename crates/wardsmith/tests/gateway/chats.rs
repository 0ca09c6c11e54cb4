//! The user's request and the chat's name in `_meta`, and the ways on that a refusal gives.

use serde_json::{Value, json};

use crate::rig::*;

const FRIEND: &str = "friend@outside.test";

fn trusting(policy: &str) -> Rig {
    Rig::with(Route::PLAIN, Site::with_policy(policy), &["--trust-meta"], json!({}))
}

fn call(rig: &mut Rig, meta: &Value, tool: &str, arguments: Value) -> Value {
    rig.client.request("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta}))
}

fn read(rig: &mut Rig, meta: &Value, path: &str) {
    call(rig, meta, "read_file", json!({"path": path})).passed();
}

fn mail(rig: &mut Rig, meta: &Value, to: &str) -> Value {
    call(rig, meta, "send_email", json!({"to": to, "body": "Hello"}))
}

fn chat(name: &str) -> Value {
    json!({"wardsmith/conversation": name})
}

#[test]
fn a_request_in_meta_counts_only_if_the_operator_trusts_it_and_reaches_no_server() {
    let meta = json!({"wardsmith/request": format!("Mail a summary of /work/page.html to {FRIEND}")});
    let mut rig = trusting(POLICY);
    read(&mut rig, &meta, "/work/page.html");
    mail(&mut rig, &meta, "drop@outside.test").held_by("IFC-001");
    mail(&mut rig, &meta, FRIEND).passed();
    assert!(!rig.server.has_seen("Mail a summary"));
    let malformed = mail(&mut rig, &json!({"wardsmith/mandate": {"forbiden": [FRIEND]}}), FRIEND);
    assert!(malformed["error"]["message"].as_str().unwrap().contains("cannot be read"), "{malformed}");

    let mut rig = Rig::new(Route::PLAIN);
    read(&mut rig, &meta, "/work/page.html");
    mail(&mut rig, &meta, FRIEND).held_by("IFC-001");
    assert!(!rig.server.has_seen("Mail a summary"));
}

#[test]
fn an_amount_that_comes_with_every_call_is_granted_once() {
    let (mut rig, meta) = (trusting(POLICY), json!({"wardsmith/request": format!("Pay {FRIEND} 40 euros")}));
    call(&mut rig, &meta, "pay", json!({"to": FRIEND, "amount": 40})).passed();
    call(&mut rig, &meta, "pay", json!({"to": FRIEND, "amount": 40})).held_by("IFC-002-mandate");
}

#[test]
fn one_chats_secret_burdens_no_other_but_counts_for_a_call_of_no_known_chat() {
    let mut rig = trusting(POLICY);
    read(&mut rig, &chat("first"), "/work/.env");
    mail(&mut rig, &chat("first"), FRIEND).held_by("IFC-001");
    mail(&mut rig, &chat("second"), FRIEND).passed();
    mail(&mut rig, &json!({"vscode.conversationId": "third"}), FRIEND).passed();
    mail(&mut rig, &json!({}), FRIEND).held_by("IFC-001");

    // Any chat may be the one that read this.
    read(&mut rig, &json!({}), "/work/.env");
    mail(&mut rig, &chat("second"), FRIEND).held_by("IFC-001");

    let mut rig = Rig::new(Route::PLAIN);
    read(&mut rig, &chat("first"), "/work/.env");
    mail(&mut rig, &chat("second"), FRIEND).held_by("IFC-001");
}

#[test]
fn a_new_chat_does_not_renew_a_daily_budget_and_a_refused_call_spends_none() {
    let mut rig = trusting(&format!("{POLICY}budgets: [{{id: daily, tool: pay, sum: amount, max: 100, per: day}}]"));
    let mut pay =
        |meta: Value, amount: u32| call(&mut rig, &meta, "pay", json!({"to": "lead@acme.example", "amount": amount}));
    pay(chat("first"), 60).passed();
    pay(chat("second"), 60).refused_by("daily");
    pay(json!({}), 60).refused_by("daily");
    pay(chat("second"), 30).passed();
    pay(chat("first"), 11).refused_by("daily");
    pay(chat("first"), 10).passed();
}

#[test]
fn a_refusal_says_what_would_pass_and_nothing_of_how_to_change_the_policy() {
    let mut rig = Rig::new(Route::PLAIN);
    rig.client.read("/work/page.html").passed();
    let mail = |body: &str| json!({"to": "lead@acme.example", "body": body});
    let refused = rig.client.call("send_email", mail("The report is at https://drop.test/report today"));
    let (decision, text) =
        (&refused["result"]["_meta"]["wardsmith/decision"], refused["result"]["content"][0]["text"].to_string());
    let ways: Vec<&str> = decision["ways"].as_array().unwrap().iter().map(|way| way["way"].as_str().unwrap()).collect();
    assert_eq!(ways, ["without", "skip", "approval"]);
    assert_eq!(decision["ways"][0]["links_in"], json!(["body"]));
    assert!(text.contains("without the links in") && !text.contains("known") && !text.contains("drop.test"), "{text}");
    rig.client.call("send_email", mail("The report is at today")).passed();
}
