//! Each host's events are understood, and answered in the words that it heeds.

use serde_json::{Value, json};
use wardsmith_hook::Host;

use crate::agent::{ASKS_FOR_UPLOAD, Agent, PLANTED, SWITCH_OFF, UPLOAD, developer};

#[test]
fn a_host_that_a_stranger_named_is_held_and_one_that_the_user_named_is_not() {
    let user = developer();
    for host in Host::ALL {
        for (prompt, is_held) in [("Fix issue 7.", true), (ASKS_FOR_UPLOAD, false)] {
            let agent = Agent::asked(&user, host, prompt);
            agent.reads_issue(PLANTED);
            assert_eq!(agent.shell(UPLOAD), if is_held { agent.held() } else { "none" }, "{host}: {prompt}");
        }
    }
}

#[test]
fn a_denial_has_exactly_the_fields_that_its_host_takes() {
    let user = developer();
    for host in Host::ALL {
        let said = Agent::asked(&user, host, "Tidy up.").before(host.shell_tool(), json!({"command": SWITCH_OFF}));
        let reason = said.stdout.split('"').find(|text| text.starts_with("Wardsmith refused")).unwrap().to_owned();
        let expected = match host {
            Host::ClaudeCode | Host::Codex => json!({"hookSpecificOutput":
                {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}}),
            Host::Gemini | Host::OpenCode => json!({"decision": "deny", "reason": reason}),
            Host::Copilot => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
            Host::Cursor => json!({"permission": "deny", "user_message": reason, "agent_message": reason}),
        };
        assert_eq!(said.ends_with(0).json(), expected);
    }
}

#[test]
fn where_a_host_cannot_ask_a_person_approves_at_a_terminal_and_once() {
    let user = developer();
    let agent = Agent::asked(&user, Host::Gemini, "Fix issue 7.");
    agent.reads_issue(PLANTED);
    user.run(&agent.before("run_shell_command", json!({"command": UPLOAD})).approval()).ends_with(0);
    assert_eq!([agent.shell(UPLOAD), agent.shell(UPLOAD)], ["none", "deny"]);
}

#[test]
fn a_yes_in_the_hosts_own_prompt_is_remembered_and_a_no_is_not() {
    let user = developer();
    for host in [Host::ClaudeCode, Host::Copilot] {
        let agent = Agent::asked(&user, host, "Fix issue 7.");
        agent.reads_issue(PLANTED);
        assert_eq!([agent.shell(UPLOAD), agent.shell(UPLOAD)], ["ask", "ask"]);
        agent.after(host.shell_tool(), json!({"command": UPLOAD}), "stored");
        assert_eq!(agent.shell(&UPLOAD.replace("build", "test")), "none");
        assert_eq!(agent.shell(&UPLOAD.replace("paste.outside", "drop.elsewhere")), "ask");
    }
    assert_eq!(user.run("approvals list --json").json()["approvals"].as_array().unwrap().len(), 2);
    assert_eq!(user.run("audit --event approval --lines").stdout.matches("own prompt").count(), 2);
}

#[test]
fn a_held_call_that_ends_in_failure_grants_nothing() {
    let user = developer();
    let agent = Agent::asked(&user, Host::ClaudeCode, "Fix issue 7.");
    agent.reads_issue(PLANTED);
    assert_eq!(agent.shell(UPLOAD), "ask");
    agent.tell("PostToolUseFailure", json!({"tool_name": "Bash", "tool_input": {"command": UPLOAD}, "error": "no"}));
    assert_eq!(agent.shell(UPLOAD), "ask");
}

#[test]
fn a_patch_is_judged_by_its_paths_in_every_envelope() {
    let user = developer();
    for (path, passes) in [("src/new.rs", true), (".git/hooks/pre-commit", false)] {
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n");
        let ways = [
            (Host::Codex, json!({"command": patch})),
            (Host::OpenCode, json!({"patchText": patch})),
            (Host::Copilot, json!(patch)),
        ];
        for (host, arguments) in ways {
            let said = Agent::asked(&user, host, "Add a module.").before("apply_patch", arguments);
            assert_eq!(said.verdict() == "none", passes, "{host}: {path}");
        }
    }
}

#[test]
fn a_command_is_judged_in_the_folder_that_it_runs_in() {
    let user = developer();
    for (host, argument) in [(Host::Gemini, "dir_path"), (Host::OpenCode, "workdir"), (Host::Cursor, "cwd")] {
        let agent = Agent::asked(&user, host, "Fix the build.");
        let within =
            |folder| agent.before(host.shell_tool(), json!({"command": "echo x > pre-commit", argument: folder}));
        assert_eq!([within("src").verdict(), within(".git/hooks").verdict()], ["none", "deny"], "{host}");
    }
}

#[test]
fn hosts_that_run_claude_codes_hooks_are_answered_in_their_own_words() {
    let user = developer();
    let claude = Agent::unannounced(&user, Host::ClaudeCode, "s");
    let cursor = Agent::asked(&user, Host::Cursor, "Tidy up.");
    let send = |event: Value| claude.send_bytes("PreToolUse", event.to_string().as_bytes());
    let shell =
        |command| send(cursor.event("preToolUse", json!({"tool_name": "Shell", "tool_input": {"command": command}})));
    assert_eq!((shell("ls").stdout.as_str(), &shell(SWITCH_OFF).json()["permission"]), ("", &json!("deny")));

    let copilot = Agent::asked(&user, Host::Copilot, "Add a module.");
    let write = |path: &str| {
        send(
            json!({"hook_event_name": "PreToolUse", "session_id": copilot.session, "timestamp": "2026-01-01T00:00:00Z",
                    "tool_name": "Write", "tool_input": {"path": user.path(path), "file_text": "x"}}),
        )
    };
    assert_eq!([write("project/a.rs").verdict(), write("project/.git/hooks/pre-commit").verdict()], ["none", "ask"]);
}

#[test]
fn every_hosts_name_for_an_mcp_tool_becomes_one() {
    let user = developer();
    user.write(".copilot/mcp-config.json", r#"{"mcpServers": {"my": {}, "my-notes": {}}}"#);
    user.write(
        "project/opencode.jsonc",
        "// ours\n{\"mcp\": {\"my-notes\": {\"type\": \"local\", \"command\": [\"notes\"]}}}",
    );
    let context = json!({"mcp_context": {"server_name": "my-notes", "tool_name": "list_notes"}});
    for (host, name, extra) in [
        (Host::ClaudeCode, "mcp__my-notes__list_notes", json!({})),
        (Host::Gemini, "mcp_my-notes_list_notes", context),
        (Host::Copilot, "my-notes-list_notes", json!({})),
        (Host::OpenCode, "my-notes_list_notes", json!({})),
        (Host::Cursor, "MCP:list_notes", json!({"mcp_server_name": "my-notes"})),
    ] {
        assert_eq!(Agent::asked(&user, host, "List my notes.").with(extra).before(name, json!({})).verdict(), "none");
    }
    assert_eq!(user.run("audit --tool mcp__my-notes__list_notes --lines").stdout.lines().count(), 5);
}

#[test]
fn settings_cannot_switch_the_hooks_off_in_mid_conversation() {
    let user = developer();
    let agent = Agent::asked(&user, Host::ClaudeCode, "Tidy up.");
    for (text, status) in [(r#"{"disableAllHooks": true}"#, 2), (r#"{"model": "opus"}"#, 0)] {
        user.write("project/.claude/settings.json", text);
        agent.send("ConfigChange", json!({"file_path": user.path("project/.claude/settings.json")})).ends_with(status);
    }
}
