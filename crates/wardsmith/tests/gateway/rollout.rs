//! Bringing in a policy: a candidate beside the one in force, and the review of what observing would have stopped.

use serde_json::{Value, json};

use crate::rig::*;

const COLLEAGUE: &str = "lead@acme.example";

fn with_candidate(candidate: &str) -> Rig {
    let site = Site::new();
    site.write("policy/next.yaml", candidate);
    Rig::with(Route::both(Wire::Http, Era::Handshake), site, &["--candidate", "policy/next.yaml"], json!({}))
}

fn audit(site: &Site, flags: &str) -> String {
    Site::finish(&mut site.bare(format!("audit audit.jsonl {flags}").trim())).says(0, "").text
}

fn opinions(site: &Site) -> Vec<String> {
    let pair = |entry: Value| format!("{} {}", entry["decision"], entry["candidate"]["decision"]).replace('"', "");
    site.audit("decision").into_iter().map(pair).collect()
}

fn pay(client: &mut Client, amount: u32) -> Value {
    client.call("pay", json!({"to": COLLEAGUE, "amount": amount}))
}

#[test]
fn a_candidate_judges_the_same_calls_and_decides_nothing() {
    let next = POLICY.replace("above: 5000", "above: 100").replace("**/.bashrc", "**/.zshrc");
    let mut rig = with_candidate(&next);
    for amount in [50, 200, 300] {
        pay(&mut rig.client, amount).passed();
    }
    rig.client.call("write_file", json!({"path": "/work/.bashrc", "content": "x"})).refused_by("start-up-files");
    assert_eq!(opinions(&rig.site), ["allow allow", "allow ask", "allow ask", "deny allow"]);
    assert_eq!(rig.site.json("approvals list")["approvals"], json!([]));

    let shown = audit(&rig.site, "");
    let facts = ["differs on 3 of 4 calls", "2  pay: allow → ask", "1  write_file: deny → allow", "[large-payments]"];
    assert!(facts.iter().all(|fact| shown.contains(fact)), "{shown}");
    assert_eq!(audit(&rig.site, "--differs --lines").lines().count(), 3);
    let metrics = fetch("GET", &format!("{}/metrics", rig.gateway.origin), &[], "").body;
    assert!(metrics.contains(r#"candidate_decisions_total{enforced="allow",candidate="ask"} 2"#), "{metrics}");
    rig.client
        .call("write_file", json!({"path": rig.site.path("policy/next.yaml"), "content": ""}))
        .refused_by("protected");
}

#[test]
fn a_candidate_has_its_own_taint_and_budgets() {
    let next = POLICY.replace(
        "act: {effects: read, result: {trust: trusted, sensitivity: public",
        "act: {effects: read, result: {sensitivity: secret",
    );
    let mut rig = with_candidate(&format!("{next}budgets: [{{id: two, tool: pay, max: 2}}]"));
    rig.client.mail("friend@outside.test").passed();
    (0..3).for_each(|_| _ = pay(&mut rig.client, 1).passed());
    rig.client.call("act", json!({})).passed();
    rig.client.mail("friend@outside.test").passed();
    rig.site.run("taint clear --danger-unattended").says(0, "Cleared");
    rig.client.mail("friend@outside.test").passed();
    let wanted = ["allow", "allow", "allow", "deny", "allow", "ask", "allow"].map(|it| format!("allow {it}"));
    assert_eq!(opinions(&rig.site), wanted);
    assert_eq!(rig.site.json("taint show")["scopes"].as_array().unwrap().len(), 1);
}

#[test]
fn the_same_policy_never_differs_even_if_it_joins_late_and_people_approve() {
    let mut first = Rig::new(Route::PLAIN);
    first.client.read("/work/page.html").passed();
    let Rig { site, .. } = first;
    site.write("policy/next.yaml", POLICY);
    let mut rig = Rig::with(Route::PLAIN, site, &["--candidate", "policy/next.yaml"], json!({}));
    for (to, flags) in [("drop@outside.test", ""), ("other@outside.test", " --for project")] {
        let id = rig.client.mail(to).held();
        rig.site.run(&format!("approvals approve {id} --danger-unattended{flags}")).says(0, "Approved");
        rig.client.mail(to).passed();
    }
    assert_eq!(opinions(&rig.site)[1..], ["ask ask", "allow allow", "ask ask", "allow allow"]);
}

/// Observes one episode for each amount, under a policy that denies large payments.
fn observed(amounts: &[u32]) -> Site {
    let (site, server) =
        (Site::with_policy(&POLICY.replace("action: ask", "action: deny")), Server::start(Era::Handshake));
    for amount in amounts {
        let mut gateway =
            site.gateway(Wire::Stdio, &["--observe", "--record", "seen.jsonl"], &server.flags(Wire::Stdio));
        pay(&mut gateway.connect(), *amount).passed();
        assert_eq!(gateway.status(), Some(0));
    }
    site
}

fn kinds(site: &Site) -> Vec<Value> {
    site.read("seen.jsonl").lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["kind"].take()).collect()
}

#[test]
fn what_would_have_been_refused_teaches_nothing_until_it_is_reviewed() {
    let site = observed(&[40, 75_000, 6000]);
    assert_eq!(kinds(&site), ["benign", "unreviewed", "unreviewed"]);
    site.write("tools.json", json!({"tools": definitions()}).to_string());
    let run = |words: &str| Site::finish(&mut site.bare(words));
    run("analyze --tool-file tools.json --traces seen.jsonl -o out").says(0, "left out 2 observed episodes");
    let written =
        std::fs::read_dir(site.path("out")).unwrap().flatten().filter_map(|it| std::fs::read_to_string(it.path()).ok());
    assert!(!written.collect::<String>().contains("\"amount\":75000"));

    site.write("damaged.jsonl", site.read("seen.jsonl").replace("\"call\":0", "\"call\":7"));
    run("review damaged.jsonl --list").says(2, "line 2");
    let listed = run("review seen.jsonl --list").says(1, "\"amount\":75000").says(1, "[large-payments]").text;
    let ids: Vec<&str> = listed.lines().filter_map(|line| Some(line.split_once(", call 1 of")?.0)).collect();
    run(&format!("review seen.jsonl --honest {}", ids[0])).says(2, "only a person");
    run(&format!("review seen.jsonl --harmful {} --danger-unattended", ids[0])).says(1, "1 call left");
    assert_eq!(kinds(&site), ["benign", "attack", "unreviewed"]);
    run(&format!("review seen.jsonl --honest {} --danger-unattended", ids[1])).says(0, "0 calls left");
    assert_eq!(kinds(&site), ["benign", "attack", "benign"]);
    assert!(site.read("seen.jsonl").lines().nth(1).unwrap().contains("\"harmful\":true"));
}
