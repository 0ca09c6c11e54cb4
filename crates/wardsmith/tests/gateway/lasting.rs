//! Approvals for a conversation or a project: how far they reach, and how they are listed, withdrawn and exported.

use serde_json::{Value, json};

use crate::rig::*;

const STRANGER: &str = "drop@outside.test";
const PAGES: &str = "trust: trusted, sensitivity: public}}\n  run:";

/// A conversation that has read an untrusted page, under a policy that wants a trusted origin for each link.
fn tainted() -> Rig {
    let policy = POLICY.replace("{role: url}", "{role: url, origin: trusted}");
    let policy = policy.replace(PAGES, "trust: untrusted, sensitivity: public}}\n  run:");
    let mut rig = Rig::with(Route::PLAIN, Site::with_policy(&format!("# Reviewed in March.{policy}")), &[], json!({}));
    rig.client.read("/work/page.html").passed();
    rig
}

/// Another conversation of the same caller's, which has read the same page.
fn another(rig: &Rig, scope: &str) -> (Gateway, Client) {
    let mut gateway = rig.site.gateway(Wire::Stdio, &["--scope", scope], &rig.server.flags(Wire::Stdio));
    let mut client = gateway.connect();
    client.read("/work/page.html").passed();
    (gateway, client)
}

fn approve(rig: &Rig, id: &str, flags: &str) {
    rig.site.run(&format!("approvals approve {id} {flags} --danger-unattended")).says(0, "Approved");
}

fn fetch(client: &mut Client, url: &str) -> Value {
    client.call("fetch", json!({"url": url}))
}

#[test]
fn an_approval_lasts_for_its_conversation_or_its_project() {
    let mut rig = tainted();
    let (_gateway, mut other) = another(&rig, "other");
    let id = rig.client.mail(STRANGER).held();
    approve(&rig, &id, "--for conversation");
    (0..2).for_each(|_| _ = rig.client.mail(STRANGER).passed());

    approve(&rig, &other.mail(STRANGER).held(), "--for project");
    let (_gateway, mut third) = another(&rig, "third");
    third.mail(STRANGER).passed();
    third.mail("other@outside.test").held();
    let last = rig.site.audit("decision").into_iter().rfind(|entry| entry["decision"] == "allow").unwrap();
    assert_eq!(last["approval"], rig.site.json("approvals list")["lasting"][1]["id"]);
}

#[test]
fn clearing_a_conversation_drops_its_approvals_and_not_its_projects() {
    let mut rig = tainted();
    for (to, span) in [(STRANGER, "conversation"), ("kept@outside.test", "project")] {
        let id = rig.client.mail(to).held();
        approve(&rig, &id, &format!("--for {span}"));
    }
    rig.site.run("taint clear --danger-unattended").says(0, "Cleared");
    rig.client.read("/work/page.html").passed();
    rig.client.mail(STRANGER).held();
    rig.client.mail("kept@outside.test").passed();
}

#[test]
fn a_wide_approval_takes_in_one_host_or_one_repository() {
    let mut rig = tainted();
    let widths = [
        ("https://docs.vendor.test/a", "https://docs.vendor.test/b/c", "https://docs.vendor.test.outside.test/a"),
        ("https://github.com/acme/api/issues/1", "https://github.com/acme/api/pull/2", "https://github.com/acme/api2"),
    ];
    for (first, within, beyond) in widths {
        let id = fetch(&mut rig.client, first).held();
        approve(&rig, &id, "--wide");
        fetch(&mut rig.client, within).passed();
        fetch(&mut rig.client, beyond).held();
    }
    let id = fetch(&mut rig.client, "https://blog.vendor.test/a").held();
    approve(&rig, &id, "--for conversation");
    fetch(&mut rig.client, "https://blog.vendor.test/a").passed();
    fetch(&mut rig.client, "https://blog.vendor.test/b").held();
}

#[test]
fn a_command_is_approved_by_its_form() {
    let mut rig = tainted();
    let mut run = |command: &str| rig.client.call("run", json!({"command": command}));
    let id = run("git reset --hard").held();
    rig.site.run(&format!("approvals approve {id} --for project --danger-unattended")).says(0, "`git reset --hard …`");
    run("git reset --hard HEAD~1").passed();
    run("git clean -fdx").held();
    run("git reset --hard && npm publish").held();
}

#[test]
fn after_a_secret_one_call_can_be_let_out_by_a_person_who_saw_which_and_where_to() {
    let mut rig = tainted();
    let id = rig.client.mail(STRANGER).held();
    approve(&rig, &id, "--for project");
    rig.client.read("/work/.env").passed();
    let refusal = rig.client.mail(STRANGER);
    refusal.held_by("IFC-001");
    let id = refusal.held();
    rig.site.run(&format!("approvals approve {id} --for project --danger-unattended")).says(2, "asks each time");

    let shown = rig.site.run(&format!("approvals approve {id} --danger-unattended"));
    let shown = shown.says(0, "GITHUB_TOKEN in /work/.env").says(0, &format!("Would go to: {STRANGER}"));
    assert!(!shown.text.contains(KEY));
    rig.client.mail(STRANGER).passed();
    rig.client.mail(STRANGER).held_by("IFC-001");
    assert_eq!(rig.server.calls("send_email").len(), 1);
}

#[test]
fn a_withdrawn_approval_stops_counting_in_a_running_gateway() {
    let mut rig = tainted();
    let id = rig.client.mail(STRANGER).held();
    approve(&rig, &id, "--for project");
    rig.client.mail(STRANGER).passed();
    rig.site.run("approvals list").says(0, &format!("the value {STRANGER}, for every conversation of local"));

    let given = rig.site.json("approvals list")["lasting"][0]["id"].as_str().unwrap().to_owned();
    rig.site.run(&format!("approvals withdraw {given}")).says(2, "only a person");
    rig.site.run(&format!("approvals withdraw {given} --danger-unattended")).says(0, "Withdrawn");
    rig.client.mail(STRANGER).held();
    assert_eq!(rig.site.audit("withdrawal")[0]["approval"], given);
}

#[test]
fn lasting_approvals_are_written_into_the_policy_as_a_diff() {
    let mut rig = tainted();
    let before = rig.site.read("policy/policy.yaml");
    for to in [STRANGER, "second@outside.test"] {
        let id = rig.client.mail(to).held();
        approve(&rig, &id, "--for project");
        let unchanged = rig.site.read("policy/policy.yaml");
        rig.site.run("approvals export").says(0, &format!("\n+    - \"{to}\""));
        rig.site.run("approvals export --write").says(2, "only a person");
        assert_eq!(rig.site.read("policy/policy.yaml"), unchanged);
        rig.site.run("approvals export --write --danger-unattended").says(0, "Written");
    }
    let section = format!("\napproved:\n  values:\n    - \"{STRANGER}\"\n    - \"second@outside.test\"\n");
    assert_eq!(rig.site.read("policy/policy.yaml"), before + &section);
    rig.site.run("approvals export").says(0, "No lasting approval is missing");

    let mut colleague =
        Rig::with(Route::PLAIN, Site::with_policy(&rig.site.read("policy/policy.yaml")), &[], json!({}));
    colleague.client.read("/work/page.html").passed();
    colleague.client.mail(STRANGER).passed();
    colleague.client.mail("third@outside.test").held();
}

#[test]
fn the_first_answer_stands_and_a_refused_call_does_not_come_back_as_new() {
    let mut rig = tainted();
    let id = rig.client.mail(STRANGER).held();
    rig.site.run(&format!("approvals refuse {id} --danger-unattended")).says(0, "came from /work/page.html");
    rig.site
        .run(&format!("approvals approve {id} --danger-unattended"))
        .says(2, &format!("already refused by {}", unattended()));
    rig.client.mail(STRANGER).held();
    rig.site.run("approvals list").says(0, "Asked again: the same call was refused by");

    rig.site.run(&format!("approvals approve {id} --danger-unattended")).says(0, "Approved");
    rig.client.mail(STRANGER).passed();
    rig.site.run(&format!("approvals refuse {id} --danger-unattended")).says(2, "and the call has run");
}

#[test]
fn audit_says_what_was_stopped_and_its_command_allows_it() {
    let mut rig = tainted();
    (0..2).for_each(|_| _ = rig.client.mail(STRANGER).held());
    rig.client.call("write_file", json!({"path": "/work/.bashrc", "content": "x"})).refused_by("start-up-files");
    let audit = || Site::finish(&mut rig.site.bare("audit audit.jsonl"));
    let shown = audit().says(0, "send_email: held 2 times").says(0, "change rule `start-up-files`").text;
    assert!(!shown.contains(STRANGER), "{shown}");

    let command = shown.split_once("To allow  wardsmith ").unwrap().1.split_once(" [--for").unwrap().0;
    Site::finish(&mut rig.site.bare(&format!("{command} --danger-unattended"))).says(0, "Approved");
    rig.client.mail(STRANGER).passed();

    let shown = audit().says(0, "Answer    approved once by").text;
    let command = shown.split_once("from now on, wardsmith ").unwrap().1.lines().next().unwrap();
    Site::finish(&mut rig.site.bare(&format!("{command} --danger-unattended"))).says(0, "Such calls now pass");
    (0..2).for_each(|_| _ = rig.client.mail(STRANGER).passed());
}

#[test]
fn a_home_folder_is_never_offered_whole() {
    let mut rig = tainted();
    for folder in ["/home/ada", "/home/ada/notes"] {
        rig.client.call("write_file", json!({"path": format!("{folder}/a.txt"), "content": "x"})).held();
    }
    let waiting = &rig.site.json("approvals list")["approvals"];
    assert_eq!(json!([waiting[0]["wide"], waiting[1]["wide"]]), json!([null, {"folders": ["/home/ada/notes"]}]));
}

#[test]
fn a_request_waits_for_hours_unless_its_caller_is_filling_the_store() {
    let mut rig = tainted();
    rig.client.mail(STRANGER).held();
    rig.client.call("send_email", json!({"to": STRANGER, "body": " ".repeat(4 << 20)})).held();
    let (waiting, now) = (rig.site.json("approvals list"), wardsmith_checkpoint::store::now() / 1000);
    assert_eq!([0, 1].map(|at| (waiting["approvals"][at]["expires"].as_i64().unwrap() - now - 1) / 3600), [7, 0]);
}
