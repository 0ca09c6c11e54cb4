//! Whatever goes wrong, a call is refused, a prompt is kept, and a lost result is not forgotten.

use serde_json::json;
use wardsmith_hook::Host;

use crate::agent::{ASKS_FOR_UPLOAD, Agent, UPLOAD, developer};

const STATE: &str = ".local/state/wardsmith/hooks/state.db";

#[test]
fn an_event_that_cannot_be_read_refuses_the_call_in_every_way() {
    let user = developer();
    for host in Host::ALL {
        let agent = Agent::unannounced(&user, host, "s");
        let without_tool = agent.event(host.call_event(), json!({})).to_string();
        for event in ["", "[]", "{\"tool_name\": ", "\u{0}\u{1}", &without_tool] {
            let said = agent.send_bytes(host.call_event(), event.as_bytes()).ends_with(2);
            assert!(said.verdict() == "deny" && said.stderr.contains("could not judge"), "{host}: {event}");
        }
        assert_eq!(agent.before(host.shell_tool(), json!("ls")).ends_with(2).verdict(), "deny");
    }
}

#[test]
fn a_hook_under_the_wrong_hosts_name_refuses() {
    let user = developer();
    let event = Agent::unannounced(&user, Host::Gemini, "s").event("BeforeTool", json!({}));
    Agent::unannounced(&user, Host::Codex, "s").send_bytes("BeforeTool", event.to_string().as_bytes()).ends_with(2);
}

#[test]
fn a_broken_policy_refuses_calls_and_keeps_the_prompt() {
    let user = developer();
    let mut agent = Agent::unannounced(&user, Host::ClaudeCode, "s");
    user.write("guard/policy.yaml", "version: [");
    agent.options = vec!["--policy".into(), user.path("guard/policy.yaml").display().to_string()];
    assert_eq!(agent.send("UserPromptSubmit", json!({"prompt": "Hello"})).ends_with(0).stdout, "");
    assert_eq!(agent.shell("ls"), "deny");
}

#[test]
fn a_locked_store_refuses_a_call_and_the_result_that_it_missed_is_held_against_later_ones() {
    let user = developer();
    let [calling, reading, bystander] = [(); 3].map(|()| Agent::asked(&user, Host::ClaudeCode, ASKS_FOR_UPLOAD));
    let other = rusqlite::Connection::open(user.path(STATE)).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    std::thread::scope(|threads| {
        threads.spawn(|| assert_eq!(calling.shell("touch new.txt"), "deny"));
        let result =
            json!({"tool_name": "Bash", "tool_input": {"command": "gh issue view 7"}, "tool_response": "text"});
        assert!(reading.send("PostToolUse", result).ends_with(0).stderr.contains("could not"));
    });
    drop(other);
    assert_eq!([&calling, &reading, &bystander].map(|agent| agent.shell(UPLOAD)), ["none", "ask", "none"]);
    assert_eq!([reading.shell(UPLOAD), reading.shell("ls")], ["ask", "none"]);
}

#[test]
fn a_result_that_is_too_large_or_torn_is_not_forgotten() {
    let user = developer();
    for padding in [0, 33 << 20] {
        let agent = Agent::asked(&user, Host::ClaudeCode, ASKS_FOR_UPLOAD);
        let torn = format!(r#"{{"session_id": "{}", "tool_response": "{}"#, agent.session, "x".repeat(padding));
        agent.send_bytes("PostToolUse", torn.as_bytes()).ends_with(0);
        assert_eq!(agent.shell(UPLOAD), "ask");
    }
}

#[test]
fn an_event_that_never_ends_is_refused_before_the_host_gives_up() {
    use std::process::Stdio;
    let mut command = developer().command(crate::user::PROGRAM);
    command.current_dir("/").args(["hook", "gemini", "BeforeTool"]).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut hook = command.stdin(Stdio::piped()).spawn().unwrap();
    let _kept_open = hook.stdin.take();
    let done = hook.wait_with_output().unwrap();
    assert!(done.status.code() == Some(2) && done.stdout.starts_with(br#"{"decision":"deny""#));
}
