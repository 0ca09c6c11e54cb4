use serde_json::json;

use crate::user::User;

const LOG: &str = include_str!("audit.jsonl");

fn user_with(log: impl AsRef<[u8]>) -> User {
    let user = User::new();
    user.write("project/audit.jsonl", log);
    user
}

#[test]
fn the_summary_leads_with_what_was_refused() {
    insta::assert_snapshot!(user_with(LOG).run("audit audit.jsonl --last 4").ends_with(0).stdout);
}

#[test]
fn a_persons_answer_is_not_counted_as_a_decision() {
    let summary = user_with(LOG).run("audit audit.jsonl --json").ends_with(0).json();
    assert_eq!(summary["decisions"], json!({"allow": 2, "ask": 1, "deny": 1}));
    assert_eq!(summary["approvals"], json!({"allow": 0, "deny": 1}));
    assert_eq!(summary["tools"]["mail__send"], json!({"allow": 0, "ask": 1, "deny": 0}));
    assert_eq!((&summary["matched"], &summary["not_enforced"]), (&json!(6), &json!(1)));
}

#[test]
fn each_filter_picks_its_lines() {
    let (user, lines) = (user_with(LOG), Vec::from_iter(LOG.lines()));
    for (filter, wanted) in [
        ("--decision ask,deny", &[2, 3, 4][..]),
        ("--decision deny --event decision", &[4]),
        ("--tool fs__*", &[0, 1, 4]),
        ("--tool fs__", &[]),
        ("--tool [f]s__*", &[]),
        ("--tool *send --tool *write*", &[2, 3, 4]),
        ("--server mail", &[2]),
        ("--caller build --rule payroll", &[1]),
        ("--scope support", &[2, 3, 5]),
        ("--gate rules", &[4]),
        ("--id a1", &[2, 3]),
        ("--since 2026-03-02", &[4, 5]),
        ("--since 2026-03-01T10:05:00+01:00 --until 2026-03-01T09:11", &[1, 2]),
        ("--until 2h", &[0, 1, 2, 3, 4, 5]),
        ("--since 7d", &[]),
    ] {
        let printed = user.run(&format!("audit audit.jsonl --lines {filter}")).ends_with(0).stdout;
        assert_eq!(Vec::from_iter(printed.lines()), Vec::from_iter(wanted.iter().map(|at| lines[*at])), "{filter}");
    }
    assert!(user.run("audit audit.jsonl --since yesterday").ends_with(2).stderr.contains("2026-03-01"));
}

#[test]
fn the_latest_entries_of_several_logs_are_chosen_by_time() {
    let (early, late) = LOG.split_at(LOG.find("{\"version\":1,\"time\":\"2026-03-02").unwrap());
    let user = user_with(late);
    user.write("project/older.jsonl", early);
    let summary = user.run("audit audit.jsonl older.jsonl --last 1 --json").ends_with(0).json();
    assert_eq!((&summary["matched"], &summary["latest"][0]["event"]), (&json!(6), &json!("clear")));
}

#[test]
fn damaged_lines_are_counted_and_the_rest_are_read() {
    let saved = format!("\u{feff}{}\n \n", LOG.replace('\n', "\r\n"));
    let huge = "x".repeat(3 << 20);
    let log = [saved.as_bytes(), b"{\"version\":1,\"ti\n\xff\n", huge.as_bytes(), b"\n", LOG.as_bytes()].concat();
    let run = user_with(log).run("audit audit.jsonl --json").ends_with(0);
    assert_eq!((&run.json()["matched"], &run.json()["unreadable"]), (&json!(12), &json!(3)));
    assert!(run.stderr.contains("line 9"), "{}", run.stderr);
}

#[test]
fn a_newer_log_and_another_kind_of_file_are_refused() {
    for (log, why) in [("{\"version\":2,\"time\":17}", "audit format 2"), ("{\"id\":\"a\"}", "not an audit log")] {
        assert!(user_with(log).run("audit audit.jsonl").ends_with(2).stderr.contains(why), "{log}");
    }
    assert_eq!(user_with("").run("audit audit.jsonl").ends_with(0).stdout, "0 of 0 entries match\n");
}

#[test]
fn a_tools_name_cannot_steer_the_terminal_or_forge_a_line() {
    let log = LOG.replace("mail__send", "a\\u001b[2J\\nforged");
    let shown = user_with(log).run("audit audit.jsonl").ends_with(0).stdout;
    assert!(shown.contains("forged") && !shown.contains('\u{1b}') && !shown.contains("\nforged"), "{shown}");
}
