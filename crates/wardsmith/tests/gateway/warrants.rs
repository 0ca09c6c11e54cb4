//! Warrants and receipts at the checkpoint.

use std::time::SystemTime;

use serde_json::{Value, json};
use wardsmith_warrant::{
    Approval, ApprovalTerms, ArgumentSet, Budget, Chain, Constraint, Draft, Gate, Range, RevocationList, RunCheck,
    SigningKey, Terms,
};

use crate::rig::*;
use crate::state::Redis;

const VENDOR: &str = "billing@vendor.test";
const ROOT: u8 = 1;
const AGENT: u8 = 2;
const OTHER: u8 = 3;

fn key(who: u8) -> SigningKey {
    SigningKey::from_seed(&[who; 32]).unwrap()
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// Pay the vendor, up to 8,000 at a time.
fn terms() -> Terms {
    let vendor = Constraint::Exact(wardsmith_warrant::Value::from_json(&VENDOR.into()).unwrap());
    let amount = Constraint::Range(Range::between(Some(0.0), Some(8000.0)));
    Terms::for_tools([("pay", ArgumentSet::of([("to", vendor), ("amount", amount)]))])
}

fn mint(root: u8, terms: Terms) -> Chain {
    Chain::mint(&key(root), Draft::new(terms, key(AGENT).public(), 3600), now()).unwrap()
}

fn payment(chain: &Chain, to: &str, amount: u32) -> Value {
    let arguments = json!({"to": to, "amount": amount});
    let presented = chain.present(&key(AGENT), "pay", &arguments, now()).unwrap();
    json!({"name": "pay", "arguments": arguments, "_meta": {"tenuo": presented.to_meta()}})
}

/// A site whose payments need a warrant, with `more` in the `warrants` of its configuration.
fn site(more: &str) -> Site {
    let site = Site::with_policy(&POLICY.replace("effects: pay,", "effects: pay, warrant: required,"));
    site.write("gateway.yaml", format!("version: 1\nwarrants: {{roots: ['{}'], {more}}}", key(ROOT).public()));
    site
}

fn rig(site: Site) -> Rig {
    Rig::with(Route::both(Wire::Http, Era::Handshake), site, &["--config", "gateway.yaml"], json!({}))
}

#[track_caller]
fn refused_at_the_warrant_gate(response: &Value) -> &str {
    let decision = &response["result"]["_meta"]["wardsmith/decision"];
    assert_eq!(decision["gate"], "warrant", "{response}");
    decision["rule"].as_str().unwrap()
}

#[test]
fn a_call_needs_the_policy_and_the_warrant_to_agree() {
    let (mut rig, chain) = (rig(site("")), mint(ROOT, terms()));
    rig.client.call("pay", json!({"to": VENDOR, "amount": 10})).refused_by("warrant-required");
    let expired = Chain::mint(&key(ROOT), Draft::new(terms(), key(AGENT).public(), 60), now() - 600).unwrap();
    let edited = |place: &str, value: Value| {
        let mut params = payment(&chain, VENDOR, 10);
        *params.pointer_mut(place).unwrap() = value;
        params
    };
    for params in [
        payment(&chain, "drop@outside.test", 10),
        payment(&chain, VENDOR, 8001),
        payment(&mint(OTHER, terms()), VENDOR, 10),
        edited("/arguments/amount", 11.into()),
        edited("/_meta/tenuo/warrant", expired.to_string().into()),
        edited("/_meta/tenuo/warrant", "not a warrant".into()),
        edited("/_meta/tenuo/warrant", "A".repeat(2 << 20).into()),
        edited("/_meta/tenuo", 7.into()),
    ] {
        refused_at_the_warrant_gate(&rig.client.request("tools/call", params));
    }
    rig.client.request("tools/call", payment(&chain, VENDOR, 6000)).held();
    rig.client.request("tools/call", payment(&chain, VENDOR, 10)).passed();
    assert_eq!(rig.server.calls("pay").len(), 1);
    assert_eq!(rig.site.audit("decision").pop().unwrap()["warrant"], chain.leaf().id.to_string());
}

#[test]
fn a_warrant_comes_by_any_carrier_and_goes_no_further() {
    let (mut rig, chain) = (rig(site("")), mint(ROOT, terms()));
    let mut params = payment(&chain, VENDOR, 10);
    rig.client.request("tools/call", params.clone()).passed();
    params["arguments"]["_tenuo"] = params["_meta"]["tenuo"].take();
    rig.client.call("pay", params["arguments"].take()).passed();
    let arguments = json!({"to": VENDOR, "amount": 10});
    let headers = chain.present(&key(AGENT), "pay", &arguments, now()).unwrap().to_headers();
    rig.client.headers.extend(headers.into_iter().map(|(name, value)| (name.into(), value)));
    rig.client.call("pay", arguments).passed();
    assert!(!rig.server.has_seen("tenuo"));
}

#[test]
fn a_value_that_a_warrant_pins_has_a_trusted_origin() {
    let mut rig = rig(site(""));
    rig.client.read("/work/page.html").passed();
    let open = mint(ROOT, Terms::for_tools([("pay", ArgumentSet::default())]));
    let held = rig.client.request("tools/call", payment(&open, VENDOR, 10));
    assert_eq!(held["result"]["_meta"]["wardsmith/decision"]["decision"], "ask");
    rig.client.request("tools/call", payment(&mint(ROOT, terms()), VENDOR, 10)).passed();
}

fn a_thousand_tries_pay_once(site: &Site) {
    let (server, chain) =
        (Server::start(Era::Handshake), mint(ROOT, Terms { budgets: vec![Budget::calls(["pay"], 1)], ..terms() }));
    let start = || site.gateway(Wire::Stdio, &["--config", "gateway.yaml"], &server.flags(Wire::Stdio));
    // Each has a scope of its own, so that nothing but the warrant's counter stands between them.
    let mut gateways = ["a", "b", "c", "d"].map(|scope| {
        site.gateway(Wire::Stdio, &["--config", "gateway.yaml", "--scope", scope], &server.flags(Wire::Stdio))
    });
    let mut clients = gateways.each_mut().map(Gateway::connect);
    let payments: Vec<Value> = (0..1000).map(|n| payment(&chain, VENDOR, n + 1)).collect();
    payments.into_iter().enumerate().for_each(|(n, params)| _ = clients[n % 4].begin("tools/call", params));
    let responses: Vec<Value> = (0..1000).map(|n| clients[n % 4].response()).collect();
    drop(gateways);

    let after_a_restart = start().connect().request("tools/call", payment(&chain, VENDOR, 1));
    let spent = refused_at_the_warrant_gate(&after_a_restart);
    assert!(spent.contains("budget"), "{spent}");
    assert_eq!(
        responses.iter().filter(|response| response["result"]["_meta"]["wardsmith/decision"]["rule"] == spent).count(),
        999
    );
    assert_eq!(server.calls("pay").len(), 1);
}

#[test]
fn a_thousand_concurrent_tries_with_a_budget_of_one_pay_once() {
    a_thousand_tries_pay_once(&site(""));
}

#[test]
#[ignore = "needs redis-server; peers/redis/run runs it"]
fn on_redis_a_thousand_concurrent_tries_pay_once() {
    let mut site = site("");
    let _redis = Redis::under(&mut site);
    a_thousand_tries_pay_once(&site);
}

#[test]
fn a_refused_call_spends_nothing_and_a_child_spends_its_parents_budget() {
    let (mut rig, chain) = (rig(site("")), mint(ROOT, Terms { budgets: vec![Budget::calls(["pay"], 1)], ..terms() }));
    let child = chain.narrow(&key(AGENT), Draft::new(terms(), key(OTHER).public(), 600), now()).unwrap();
    let child = child.narrow(&key(OTHER), Draft::new(terms(), key(AGENT).public(), 600), now()).unwrap();
    rig.client.request("tools/call", payment(&chain, VENDOR, 6000)).held();
    rig.client.request("tools/call", payment(&child, VENDOR, 10)).passed();
    refused_at_the_warrant_gate(&rig.client.request("tools/call", payment(&chain, VENDOR, 20)));
}

#[test]
fn a_captured_proof_does_not_work_twice_even_after_a_kill() {
    let (mut rig, chain) = (rig(site("")), mint(ROOT, Terms { single_use: true, ..terms() }));
    let captured = payment(&chain, VENDOR, 10);
    rig.client.request("tools/call", captured.clone()).passed();
    rig.gateway = rig.site.gateway(Wire::Http, &["--config", "gateway.yaml"], &rig.server.flags(Wire::Http));
    let mut client = rig.gateway.connect();
    refused_at_the_warrant_gate(&client.request("tools/call", captured.clone()));
    let mut stripped = captured;
    stripped["_meta"]["tenuo"].as_object_mut().unwrap().remove("wardsmith_serial").unwrap();
    refused_at_the_warrant_gate(&client.request("tools/call", stripped));
    client.request("tools/call", payment(&chain, VENDOR, 10)).passed();
    client.request("tools/call", payment(&chain, VENDOR, 11)).passed();
}

#[test]
fn a_warrants_own_gate_opens_only_to_a_signed_approval() {
    let gates = [("pay".to_owned(), Gate::default())].into();
    let (mut rig, chain) =
        (rig(site("")), mint(ROOT, Terms { gates, approvers: vec![key(OTHER).public()], ..terms() }));
    let mut params = payment(&chain, VENDOR, 10);
    let request_hash = chain.request_hash("pay", &params["arguments"]).unwrap();
    let refusal = rig.client.request("tools/call", params.clone());
    assert!(refusal.to_string().contains(&data_encoding::HEXLOWER.encode(&request_hash)));
    rig.site.run("approvals list").says(0, "It needs --key");

    let terms =
        ApprovalTerms { request_hash, external_id: "controller".into(), approved_at: now(), expires_at: now() + 300 };
    params["_meta"]["tenuo"]["approvals"] = json!([Approval::sign(&key(OTHER), terms).unwrap().to_string()]);
    rig.client.request("tools/call", params).passed();
    rig.site.run("approvals list").says(0, "No call is waiting");
}

#[test]
fn revocations_and_roots_are_followed_and_a_stale_list_refuses_all() {
    let (site, [revoked, kept]) =
        (site("revocations: revoked.txt, max_list_age: 600"), [(); 2].map(|()| mint(ROOT, terms())));
    site.write("revoked.txt", RevocationList::sign(&key(ROOT), [], 1, now() - 601).to_string());
    let mut rig = rig(site);
    let mut pays =
        |chain: &Chain| rig.client.request("tools/call", payment(chain, VENDOR, 10))["result"]["isError"] != true;
    assert!(!pays(&kept));
    rig.site.write("revoked.txt", RevocationList::sign(&key(ROOT), [revoked.leaf().id], 2, now()).to_string());
    eventually("the new list", || pays(&kept).then_some(()));
    assert!(!pays(&revoked));

    rig.site.write("gateway.yaml", format!("version: 1\nwarrants: {{roots: ['{}']}}", key(OTHER).public()));
    eventually("the new root", || pays(&mint(OTHER, terms())).then_some(()));
    assert!(!pays(&kept));
}

#[test]
fn every_allow_and_deny_has_a_receipt_in_one_run_across_restarts() {
    let (site, chain) = (site("receipt_key: receipts.key, receipts: receipts.txt"), mint(ROOT, terms()));
    let signer = wardsmith_issuer::key_file::create(&site.path("receipts.key")).unwrap().public();
    let mut rig = rig(site);
    rig.client.request("tools/call", payment(&chain, VENDOR, 10)).passed();
    rig.client.call("pay", json!({"to": VENDOR, "amount": 10})).refused_by("warrant-required");
    rig.gateway = rig.site.gateway(Wire::Http, &["--config", "gateway.yaml"], &rig.server.flags(Wire::Http));
    let mut client = rig.gateway.connect();
    client.read(rig.site.path("receipts.key").to_str().unwrap()).refused_by("protected");
    client.call("invented", json!({})).refused_by("unknown-tool");

    let (text, mut run) = (rig.site.read("receipts.txt"), RunCheck::new(signer, None, None));
    let receipts: Vec<_> = text.lines().map(|line| run.next(line).unwrap().fields().clone()).collect();
    let denials: Vec<_> = receipts.iter().map(|receipt| receipt.denied.as_deref()).collect();
    assert_eq!(denials, [None, Some("warrant-required"), Some("protected"), Some("unknown-tool")]);
    assert_eq!(receipts[0].chain, chain.to_bytes());
    assert_eq!(rig.site.audit("decision")[0]["time"], receipts[0].request_id);

    let mut run = RunCheck::new(signer, None, None);
    assert!(text.lines().step_by(2).any(|line| run.next(line).is_err()));
}

#[test]
fn a_record_names_the_root_warrant_and_the_holder_and_a_change_of_roots_is_one() {
    let (mut rig, root) = (rig(site("")), mint(ROOT, terms()));
    rig.client.request("tools/call", payment(&root, VENDOR, 10)).passed();
    let record = rig.site.audit("decision").pop().unwrap();
    assert_eq!(
        json!([record["root_warrant"], record["holder"]]),
        json!([root.root().id.to_string(), key(AGENT).public().to_string()])
    );

    let [old, new] = [ROOT, OTHER].map(|who| key(who).public().to_string());
    rig.site.write("gateway.yaml", rig.site.read("gateway.yaml").replace(&old, &new));
    let change = eventually("the change", || rig.site.audit("roots").get(1).cloned());
    assert_eq!(
        json!([change["reason"], change["roots"]]),
        json!([format!("trusted {new}; no longer trusted {old}"), [new]])
    );
}

#[test]
fn a_replica_with_no_fresh_revocation_list_is_alive_and_not_ready() {
    let mut rig = rig(site("revocations: [first.list, second.list], max_list_age: 7"));
    let probe = |path: &str| fetch("GET", &format!("{}{path}", rig.gateway.origin), &[], "");
    assert_eq!(["/live", "/ready", "/health"].map(|path| probe(path).status), [200, 503, 503]);
    assert!(probe("/ready").body.contains("revocation list"));
    eventually("readiness", || {
        rig.site.write("second.list", RevocationList::sign(&key(ROOT), [], 1, now() + 20).to_string());
        (probe("/ready").status == 200).then_some(())
    });
    rig.client.request("tools/call", payment(&mint(ROOT, terms()), VENDOR, 10)).passed();
}

#[test]
#[ignore = "needs redis-server; peers/redis/run runs it"]
fn a_warrant_does_not_outlive_a_redis_that_forgets() {
    let mut site = site("single_use: true");
    let redis = Redis::under(&mut site);
    let (mut rig, spent) = (rig(site), payment(&mint(ROOT, terms()), VENDOR, 10));
    rig.client.request("tools/call", spent.clone()).passed();
    crate::losses::tell(&redis, "FLUSHALL");
    eventually("the loss", || rig.site.audit("lost").pop());
    rig.site.run("taint clear --lost --danger-unattended").says(0, "Accepted");
    rig.client.request("tools/call", spent).refused_by("state-lost");
    let later = Chain::mint(&key(ROOT), Draft::new(terms(), key(AGENT).public(), 3600), now() + 5).unwrap();
    rig.client.request("tools/call", payment(&later, VENDOR, 10)).passed();
}

#[test]
fn a_replica_that_needs_warrants_and_trusts_no_root_is_not_ready() {
    let root = key(ROOT).public().to_string();
    for (flags, status) in [(&[][..], 503), (&["--trust-root", &root], 200)] {
        let site = Site::with_policy(&format!("{POLICY}warrant: required"));
        let rig = Rig::with(Route::both(Wire::Http, Era::Handshake), site, flags, json!({}));
        assert_eq!(fetch("GET", &format!("{}/ready", rig.gateway.origin), &[], "").status, status);
    }
}
