//! `install` and `uninstall`, for hooks.

use std::fs;

use serde_json::json;

use crate::agent::developer;
use crate::user::PROGRAM;

/// Each host, its user's file and its project's.
pub(crate) const FILES: [(&str, &str, &str); 6] = [
    ("claude-code", ".claude/settings.json", "project/.claude/settings.local.json"),
    ("codex", ".codex/hooks.json", "project/.codex/hooks.json"),
    ("gemini", ".gemini/settings.json", "project/.gemini/settings.json"),
    ("copilot", ".copilot/hooks/wardsmith.json", "project/.github/hooks/wardsmith.json"),
    ("opencode", ".config/opencode/plugins/wardsmith.js", "project/.opencode/plugins/wardsmith.js"),
    ("cursor", ".cursor/hooks.json", "project/.cursor/hooks.json"),
];
const CLAUDE: &str = FILES[0].1;
const THEIRS: &str = r#"{
    // Mine.
    "env": {"TOKEN": "hunter2"},
    "hooks": {
        "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "other hook claude-code"}]}],
        "Stop": [],
    },
    "scale": 1.50
}"#;

#[test]
fn each_host_gets_its_file_and_loses_it_again() {
    for (host, users, projects) in FILES {
        for (flag, file, other) in [("", users, projects), (" --project", projects, users)] {
            let user = developer();
            user.run(&format!("install {host}{flag}")).ends_with(0);
            assert!(user.read(file).contains(PROGRAM) && !user.path(other).exists(), "{file}");
            assert_eq!(user.run(&format!("install {host}{flag} --json")).json()["hooks"][0]["changed"], false);
            user.run(&format!("uninstall {host}{flag}")).ends_with(0);
            assert!(!user.path(file).exists(), "{file}");
        }
    }
}

#[test]
fn the_rest_of_a_file_stays_and_undo_gives_back_every_byte() {
    let windows = format!("\u{feff}{}", THEIRS.replace('\n', "\r\n"));
    for text in [THEIRS, &windows, &THEIRS.replace("    ", "\t"), "{}", "", r#"{"hooks":{},"a":1}"#] {
        let user = developer();
        user.write(CLAUDE, text);
        user.run("install claude-code").ends_with(0);
        let installed = user.read(CLAUDE);
        for kept in ["// Mine.", "1.50", r#"{"type": "command", "command": "other hook claude-code"}"#] {
            assert_eq!(installed.contains(kept), text.contains(kept));
        }
        assert_eq!(installed.matches('\r').count(), if text == windows { installed.matches('\n').count() } else { 0 });
        user.run("install claude-code --state state.db").ends_with(0);
        assert_eq!(user.read(CLAUDE).matches("--state").count(), installed.matches(PROGRAM).count());
        user.run("uninstall claude-code").ends_with(0);
        assert_eq!(user.read(CLAUDE), text);
    }
}

#[test]
fn undo_keeps_what_was_added_since_even_among_our_hooks() {
    let user = developer();
    user.run("install claude-code").ends_with(0);
    let (mut settings, theirs) = (user.read_json(CLAUDE), json!({"type": "command", "command": "lint"}));
    settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    settings["model"] = "opus".into();
    user.write(CLAUDE, settings.to_string());
    user.run("uninstall claude-code").ends_with(0);
    assert_eq!(user.read_json(CLAUDE), json!({"hooks": {"PreToolUse": [{"hooks": [theirs]}]}, "model": "opus"}));
}

#[test]
fn a_hook_that_fails_stops_the_call_and_the_user_is_told_what_to_trust() {
    let user = developer();
    let said = user.run("install claude-code codex cursor").ends_with(0).stdout;
    assert!(said.contains("trust them in its review"), "{said}");
    for file in [CLAUDE, FILES[1].1] {
        assert_eq!(user.read_json(file)["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"], "block");
    }
    assert_eq!(user.read_json(FILES[5].1)["hooks"]["preToolUse"][0]["failClosed"], true);
}

#[test]
fn a_dry_run_writes_nothing_and_shows_no_credential() {
    let user = developer();
    user.write(CLAUDE, THEIRS);
    let shown = user.run("install claude-code opencode --dry-run").ends_with(0).stdout;
    assert!(shown.contains("hook claude-code PreToolUse") && !shown.contains("hunter2"), "{shown}");
    assert!(user.read(CLAUDE) == THEIRS && !user.path(".config").exists() && !user.path(".local").exists());
}

#[test]
fn one_file_that_cannot_take_hooks_stops_every_change() {
    for (file, broken, why) in [
        (FILES[2].1, "{\n\"a\": 1\n\"b\": 2}", "line 2"),
        (FILES[2].1, r#"{"hooks": []}"#, "not an object"),
        (FILES[2].1, r#"{"hooks": {"BeforeTool": {}}}"#, "not a list"),
        (FILES[2].1, r#"{"hooks": {}, "hooks": {}}"#, "repeated"),
        (FILES[4].1, "export const Mine = 1;", "not Wardsmith's"),
    ] {
        let user = developer();
        user.write(file, broken);
        let message = user.run("install claude-code gemini opencode").ends_with(2).stderr;
        assert!(message.contains(why), "{message}");
        assert!(user.read(file) == broken && !user.path(CLAUDE).exists());
    }
}

#[test]
fn hooks_and_gateways_share_a_file() {
    let (user, text) = (developer(), "{\n  \"mcpServers\": {\"files\": {\"command\": \"files\"}}\n}\n");
    user.write(FILES[2].1, text);
    user.write_policy(&["files__read"]);
    user.run("install gemini --policy policy.yaml").ends_with(0);
    let settings = user.read_json(FILES[2].1);
    assert!(settings["mcpServers"]["files"]["args"][0] == "gateway" && settings["hooks"]["BeforeTool"].is_array());
    user.run("uninstall gemini").ends_with(0);
    assert_eq!(user.read(FILES[2].1), text);
}

#[test]
fn a_policy_goes_to_the_hooks_or_the_gateways_by_its_tools() {
    for (tool, in_hooks) in [("Bash", true), ("files__read", false)] {
        let user = developer();
        user.write("project/.mcp.json", r#"{"mcpServers": {"files": {"command": "files"}}}"#);
        user.write_policy(&[tool]);
        user.run("install claude-code --policy policy.yaml").ends_with(0);
        let has_policy = |file| user.read(file).contains("--policy");
        assert_eq!((has_policy(CLAUDE), has_policy("project/.mcp.json")), (in_hooks, !in_hooks));
        user.run("install codex --policy policy.yaml").ends_with(if in_hooks { 0 } else { 2 });
    }
    let user = developer();
    assert!(user.run("install claude-code vscode").ends_with(2).stderr.contains("needs --policy"));
    assert_eq!(fs::read_dir(user.path("")).unwrap().count(), 1);
}
