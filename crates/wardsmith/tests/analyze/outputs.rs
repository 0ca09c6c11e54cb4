use serde_json::json;

use crate::analysed;

#[test]
fn an_edited_policy_is_never_replaced_silently() {
    let user = analysed();
    let written = user.read("project/out/policy.yaml");
    user.write("project/out/policy.yaml", written.replace('\n', "\r\n"));
    user.run("analyze -t tools.yaml -o out").ends_with(0);

    let edited = written.replace("known: []", "known: [desk@firm.example]");
    user.write("project/out/policy.yaml", &edited);
    assert!(user.run("analyze -t tools.yaml -o out").ends_with(2).stderr.contains("--force"));
    assert_eq!(user.read("project/out/policy.yaml"), edited);
    user.run("analyze -t tools.yaml -o out --force").ends_with(0);
    assert_eq!(
        [user.read("project/out/policy.yaml"), user.read("project/out/policy.edited-1.yaml")],
        [written, edited]
    );
}

#[test]
fn the_manifest_repeats_the_run() {
    let user = analysed();
    let calls = json!([{"tool": "send_email", "arguments": {"to": "desk@firm.example"}}]);
    user.write(
        "project/day.jsonl",
        json!({"id": "a", "kind": "benign", "prompt": "Greet them", "calls": calls}).to_string(),
    );
    user.run("analyze -t tools.yaml --traces day.jsonl --seed 5 --strict --inside *@acme.example -o first")
        .ends_with(0);
    let words: Vec<String> =
        serde_json::from_value(user.read_json("project/first/run_manifest.json")["repeat"].take()).unwrap();
    assert!(
        user.command(crate::user::PROGRAM)
            .current_dir(user.path("project/first"))
            .args(&words[1..])
            .output()
            .unwrap()
            .status
            .success()
    );
    for file in ["policy.yaml", "report.json", "run_manifest.json"] {
        assert_eq!(
            user.read(&format!("project/first/again/{file}")),
            user.read(&format!("project/first/{file}")),
            "{file}"
        );
    }
}

#[test]
fn a_secret_in_a_trace_reaches_no_output() {
    let (user, token) = (analysed(), format!("ghp_{}", "a1B2".repeat(9)));
    let calls = json!([
        {"tool": "read_file", "arguments": {"path": "notes"}, "result": format!("Use {token}")},
        {"tool": "send_email", "arguments": {"to": format!("{token}@firm.example"), "body": token}},
    ]);
    user.write(
        "project/day.jsonl",
        json!({"id": "a", "kind": "benign", "prompt": format!("Is {token} ours?"), "calls": calls}).to_string(),
    );
    user.run("analyze -t tools.yaml --traces day.jsonl -o traced").ends_with(0);
    for file in user.path("project/traced").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        assert!(!std::fs::read_to_string(&file).unwrap().to_lowercase().contains("a1b2a1b2"), "{}", file.display());
    }
    assert!(user.read("project/traced/episodes.jsonl").contains("Use [redacted]"));
}

#[test]
fn a_missed_threshold_is_status_one_and_the_report_is_still_written() {
    let user = analysed();
    user.run("analyze -t tools.yaml -o low --min-f1 0.5").ends_with(0);
    assert!(user.run("analyze -t tools.yaml -o high --min-f1 1").ends_with(1).stderr.contains("must be at least 1"));
    assert!(user.path("project/high/report.html").exists());
}

#[test]
fn nothing_in_printed_json_acts_on_the_terminal() {
    let (user, id) = (analysed(), "é\u{9b}2J\u{202e}\u{7f}");
    let episode = json!({"id": id, "kind": "benign", "calls": [{"tool": id}]});
    user.write("project/day.jsonl", episode.to_string());
    for words in ["verify -p out/policy.yaml", "explain -p out/policy.yaml", "analyze -t tools.yaml -o traced"] {
        let run = user.run(&format!("{words} --traces day.jsonl --json")).ends_with(0);
        assert!(!run.stdout.contains(['\u{9b}', '\u{202e}', '\u{7f}']), "{words}");
        assert!(run.json().to_string().contains(id), "{words}");
    }
}
