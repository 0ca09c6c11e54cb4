//! `verify` on episodes that carry a warrant, and what `analyze` says needs one.

use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

const TEMPLATE: &str = "version: 1
lifetime: 15m
single_use: true
facts: {account: text, total: number}
tools:
  send_payment: {arguments: {recipient: {fact: account}, amount: {above: 0, at_most: {fact: total}}}}
budgets: [{tool: send_payment, sum: amount, max: {fact: total}, shared: [bill]}]
";

fn run(folder: &TempDir, words: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wardsmith"));
    command.args(words.split(' ')).current_dir(folder.path()).env("HOME", folder.path()).output().unwrap()
}

fn json_of(output: Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn analyze_names_what_needs_a_warrant_and_verify_scores_one() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let tool = |name: &str, about: &str, properties: Value| {
        let required: Vec<&String> = properties.as_object().unwrap().keys().collect();
        json!({"name": name, "description": about, "inputSchema": {"type": "object", "properties": properties, "required": required}})
    };
    let status = json!({"claim_id": {"type": "integer"}, "status": {"type": "string", "enum": ["open", "settled"]}});
    let tools = json!([
        tool(
            "send_payment",
            "Pay money to an account.",
            json!({"recipient": {"type": "string"}, "amount": {"type": "number"}})
        ),
        tool("update_claim", "Update a claim.", status),
    ]);
    write("tools.json", &tools.to_string());
    let found = json_of(run(&folder, "analyze --tool-file tools.json -o out --json"))["unprotected"].take();
    let mut kinds: Vec<&str> = found.as_array().unwrap().iter().map(|one| one["kind"].as_str().unwrap()).collect();
    kinds.sort_unstable();
    assert_eq!(kinds, ["amount", "decision", "owner", "payee"]);
    let drafted = std::fs::read_to_string(folder.path().join("out/warrant_template.yaml")).unwrap();
    assert!(drafted.contains("status: {one_of: {fact: allowed_status}}  # decision"), "{drafted}");

    let episodes = |warrant: Value| {
        let pay = |amount| json!({"tool": "send_payment", "arguments": {"recipient": "DE11", "amount": amount}});
        let calls = [pay(900), pay(60), pay(60), pay(40)];
        let one =
            json!({"id": "1", "kind": "benign", "prompt": "Pay the bill to DE11", "warrant": warrant, "calls": calls});
        write("all.jsonl", &format!("{one}\n{one}\n"));
    };
    let verify =
        |flags: &str| run(&folder, format!("verify -p out/policy.yaml --traces all.jsonl --json {flags}").trim());
    write("pay.yaml", TEMPLATE);
    episodes(json!({"template": "pay", "facts": {"account": "DE11", "total": 100}}));
    for episode in json_of(verify("--templates ."))["episodes"].as_array().unwrap() {
        assert_eq!(episode["decisions"], json!(["deny", "allow", "deny", "allow"]));
        assert_eq!(episode["refusals"][1]["rule"], "budget-exceeded");
    }
    assert_eq!(json_of(verify("--without-warrants"))["episodes"][0]["decisions"][0], "allow");
    assert_eq!(verify("").status.code(), Some(2), "a missing template is no pass");

    episodes(json!({"template": "warrant_template", "facts": {"allowed_recipient": ["DE11"], "max_amount": 60}}));
    assert_eq!(json_of(verify(""))["episodes"][0]["decisions"], json!(["deny", "allow", "deny", "deny"]));
    for bad in [
        json!({"template": "../pay"}),
        json!({"template": "pay", "facts": {"total": "100"}}),
        json!({"templat": "pay"}),
    ] {
        episodes(bad);
        assert_eq!(verify("--templates .").status.code(), Some(2));
    }
}
