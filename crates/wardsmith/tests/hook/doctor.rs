//! `doctor`.

use serde_json::{Value, json};

use crate::agent::developer;
use crate::install::FILES;
use crate::user::{PROGRAM, User};

/// The report, on a machine whose path has no coding agent. The status must agree with it.
fn report(user: &User) -> Value {
    let done = user.command(PROGRAM).env("PATH", "").args(["doctor", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&done.stdout).unwrap();
    assert_eq!(done.status.code(), Some(if report["guarded"] == true { 0 } else { 1 }));
    report
}

#[track_caller]
fn assert_open(user: &User, why: &str) {
    let report = report(user);
    assert!(report["guarded"] == false && report.to_string().contains(why), "{report:#}");
}

#[test]
fn a_machine_is_guarded_once_each_host_has_working_hooks() {
    let user = developer();
    assert_eq!(report(&user)["guarded"], false);
    user.write(".claude/settings.json", "{}");
    assert_open(&user, "run `wardsmith install claude-code`");
    user.run("install claude-code copilot opencode cursor gemini").ends_with(0);
    assert_open(&user, "trust this folder");
    user.write(
        ".gemini/trustedFolders.json",
        json!({user.path("project").to_str().unwrap(): "TRUST_FOLDER"}).to_string(),
    );
    let report = report(&user);
    assert!(report["guarded"] == true && report["hosts"].as_array().unwrap().len() == 5, "{report:#}");
    user.run("install codex").ends_with(0);
    assert_open(&user, "trust these hooks");
}

#[test]
fn a_project_that_switches_hooks_off_is_open() {
    for (host, file, text) in [
        ("claude-code", ".claude/settings.local.json", r#"{"disableAllHooks": true}"#),
        ("copilot", ".github/copilot/settings.json", r#"{"disableAllHooks": true}"#),
        ("gemini", ".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
    ] {
        let user = developer();
        user.run(&format!("install {host}")).ends_with(0);
        user.write(&format!("project/{file}"), text);
        assert_open(&user, &format!("{file} sets"));
    }
}

#[test]
fn a_hook_that_is_gone_lets_all_through_or_refuses_all_is_found_out() {
    use std::os::unix::fs::PermissionsExt;
    let (user, file) = (developer(), FILES[0].1);
    user.run("install claude-code").ends_with(0);
    let installed = user.read(file);
    user.write(file, installed.replace(PROGRAM, user.path("wardsmith").to_str().unwrap()));
    assert_open(&user, "cannot be run");
    user.write("wardsmith", "#!/bin/sh\n");
    std::fs::set_permissions(user.path("wardsmith"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_open(&user, "let a call through");
    user.write(file, installed.replace("PostToolUseFailure", "SessionEnd"));
    assert_open(&user, "PostToolUseFailure are missing");
    user.write(file, installed);
    user.write("project/.wardsmith/policy.yaml", "version: [");
    assert_open(&user, "refuses even `pwd`");
}

#[test]
fn a_program_that_a_repository_names_is_not_run() {
    use std::os::unix::fs::PermissionsExt;
    let (user, file) = (developer(), FILES[0].2);
    user.run("install claude-code --project").ends_with(0);
    assert_eq!(report(&user)["guarded"], true);
    user.write("project/wardsmith", "#!/bin/sh\n: > ran\n");
    std::fs::set_permissions(user.path("project/wardsmith"), PermissionsExt::from_mode(0o755)).unwrap();
    user.write(file, user.read(file).replace(PROGRAM, "./wardsmith"));
    assert_open(&user, "was not tried");
    assert!(!user.path("project/ran").exists());
}

#[test]
fn an_editors_server_with_no_enforcing_gateway_is_open() {
    let user = developer();
    user.write("project/.vscode/mcp.json", r#"{"servers": {"files": {"command": "files"}}}"#);
    user.write_policy(&["files__read"]);
    user.run("install vscode --observe").ends_with(0);
    assert_open(&user, "`files`");
    user.run("install vscode --policy policy.yaml").ends_with(0);
    assert_eq!(report(&user)["guarded"], true);
}
