//! Held calls, and the ways in which a person answers them.

use serde_json::{Value, json};

use crate::rig::*;

const STRANGER: &str = "drop@outside.test";

fn tainted(route: Route, flags: &[&str], capabilities: Value) -> Rig {
    let mut rig = Rig::with(route, Site::new(), flags, capabilities);
    rig.client.read("/work/page.html").passed();
    rig
}

#[test]
fn an_approval_lets_that_call_through_once_and_is_recorded() {
    let mut rig = tainted(Route::PLAIN, &[], json!({}));
    let refusal = rig.client.mail(STRANGER);
    let id = refusal.held();
    assert!(refusal.to_string().contains(&format!("wardsmith approvals approve {id} --policy /")));
    rig.site.run("approvals list").says(0, "\"body\": \"Hello\"").says(0, "Held because").says(0, "read_file");
    rig.site.run(&format!("approvals approve {} --danger-unattended", &id[..8])).says(0, "Approved");

    rig.client.call("send_email", json!({"to": STRANGER, "body": "Hello!"})).held();
    rig.client.mail(STRANGER).passed();
    rig.client.mail(STRANGER).held();
    assert_eq!(rig.server.calls("send_email").len(), 1);
    assert_eq!(rig.site.audit("approval")[0]["approval"], id);
    assert!(rig.site.audit("decision").iter().any(|entry| entry["decision"] == "allow" && entry["by"] == unattended()));
}

#[test]
fn always_covers_the_value_and_no_other() {
    let mut rig = tainted(Route::PLAIN, &[], json!({}));
    let id = rig.client.mail(STRANGER).held();
    rig.site.run(&format!("approvals approve {id} --always --danger-unattended")).says(0, "Approved");
    rig.client.call("send_email", json!({"to": STRANGER, "body": "Another"})).passed();
    rig.client.mail("other@outside.test").held();

    let id = rig.client.call("pay", json!({"to": "lead@acme.example", "amount": 9000})).held();
    rig.site.run(&format!("approvals approve {id} --always --danger-unattended")).says(2, "asks each time");
}

#[test]
fn an_approval_does_not_lift_a_denial_or_cross_scopes() {
    let mut rig = tainted(Route::PLAIN, &[], json!({}));
    let id = rig.client.mail(STRANGER).held();
    rig.site.run(&format!("approvals approve {id} --danger-unattended")).says(0, "Approved");

    let mut gateway = rig.site.gateway(Wire::Stdio, &["--scope", "other"], &rig.server.flags(Wire::Stdio));
    let mut other = gateway.connect();
    other.read("/work/page.html").passed();
    other.mail(STRANGER).held();

    rig.client.read("/work/.env").passed();
    rig.client.mail(STRANGER).held_by("IFC-001");
    assert!(rig.server.calls("send_email").is_empty());
}

#[test]
fn an_approval_expires() {
    let mut rig = tainted(Route::PLAIN, &[], json!({}));
    let id = rig.client.mail(STRANGER).held();
    rig.site.run(&format!("approvals approve {id} --danger-unattended")).says(0, "Approved");
    let state = rusqlite::Connection::open(rig.site.path("state.db")).unwrap();
    assert_eq!(
        state.execute("UPDATE records SET expires = expires - 8 * 3600000 - 1 WHERE key LIKE 'approval:%'", []),
        Ok(1)
    );
    rig.client.mail(STRANGER).held();
}

#[test]
fn a_client_with_elicitation_asks_its_user() {
    for route in Route::straight() {
        let mut rig = tainted(route, &[], json!({"elicitation": {}}));
        for action in ["decline", "cancel"] {
            rig.client.answer = json!({"action": action});
            rig.client.mail(STRANGER).refused_by("not-approved");
        }
        let shown = rig.client.hear("elicitation/create")["params"]["message"].to_string();
        assert!([STRANGER, "Hello", "send_email", "read_file"].iter().all(|fact| shown.contains(fact)), "{shown}");
        assert!(rig.server.calls("send_email").is_empty());

        rig.client.answer = json!({"action": "accept", "content": {}});
        rig.client.mail(STRANGER).passed();
        assert!(!rig.server.has_seen("wardsmith-approval"));
        rig.client.answer = json!({"action": "accept", "content": {"always": true}});
        rig.client.mail(STRANGER).passed();
        rig.client.answer = json!({"action": "decline"});
        rig.client.mail(STRANGER).passed();
        assert_eq!(rig.site.audit("approval").len(), 4);
    }
}

#[test]
fn no_answer_is_a_refusal() {
    let mut rig = tainted(Route::PLAIN, &["--approval-wait", "1s"], json!({"elicitation": {}}));
    rig.client.mail(STRANGER).held();
    let question = rig.client.hear("elicitation/create");
    assert_eq!(rig.client.hear("notifications/cancelled")["params"]["requestId"], question["id"]);
    rig.client.send(json!({"id": question["id"], "result": {"action": "accept"}}));
    rig.client.mail(STRANGER).held();
    assert!(rig.server.calls("send_email").is_empty());
}

#[test]
fn an_answer_that_nobody_asked_for_approves_nothing() {
    let mut rig = tainted(Route::both(Wire::Stdio, Era::Stateless), &["--no-elicitation"], json!({"elicitation": {}}));
    let id = rig.client.mail(STRANGER).held();
    let answers = json!({"wardsmith-approval": {"action": "accept"}});
    let mut params =
        json!({"name": "send_email", "arguments": {"to": STRANGER, "body": "Hello"}, "inputResponses": answers});
    rig.client.request("tools/call", params.clone()).held();
    params["requestState"] = id.into();
    assert!(rig.client.request("tools/call", params)["error"].is_object());
    assert!(rig.server.calls("send_email").is_empty());
}

#[test]
fn a_call_can_wait_for_an_answer_from_the_terminal() {
    let mut rig = tainted(Route::PLAIN, &["--approval-wait", "5m"], json!({}));
    for verb in ["refuse", "approve"] {
        rig.client.begin("tools/call", json!({"name": "send_email", "arguments": {"to": STRANGER}}));
        let id = eventually("the request", || {
            rig.site.json("approvals list")["approvals"][0]["id"].as_str().map(str::to_owned)
        });
        rig.client.call("act", json!({})).passed();
        rig.site.run(&format!("approvals {verb} {id} --danger-unattended")).says(0, STRANGER);
        assert_eq!(rig.client.response()["result"]["isError"] == true, verb == "refuse");
    }
    assert_eq!(rig.server.calls("send_email").len(), 1);
}
