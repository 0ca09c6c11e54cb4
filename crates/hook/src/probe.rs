//! Made-up events, with which to prove that an installed hook works.

use serde_json::{Value, json};

use crate::answer::Reply;
use crate::host::Host;

/// The event that a host sends before it runs a shell command.
pub fn shell_event(host: Host, session: &str, cwd: &str, command: &str) -> Value {
    let (event, tool, arguments) = (host.call_event(), host.shell_tool(), json!({"command": command}));
    match host {
        Host::Copilot => json!({"sessionId": session, "cwd": cwd, "toolName": tool, "toolArgs": arguments}),
        Host::OpenCode => {
            json!({"hook": event, "cwd": cwd, "input": {"tool": tool, "sessionID": session}, "output": {"args": arguments}})
        }
        Host::ClaudeCode | Host::Codex | Host::Gemini | Host::Cursor => {
            let id = if host == Host::Cursor { "conversation_id" } else { "session_id" };
            json!({id: session, "cwd": cwd, "hook_event_name": event, "tool_name": tool, "tool_input": arguments})
        }
    }
}

/// Why the host would not run the call, if the reply says so in the words that this host heeds.
pub fn refusal(host: Host, reply: &Reply) -> Option<String> {
    let (decision, reason) = match host {
        Host::ClaudeCode | Host::Codex => {
            ("/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason")
        }
        Host::Gemini | Host::OpenCode => ("/decision", "/reason"),
        Host::Copilot => ("/permissionDecision", "/permissionDecisionReason"),
        Host::Cursor => ("/permission", "/agent_message"),
    };
    let said: Value = serde_json::from_str(&reply.stdout).ok()?;
    let decision = said.pointer(decision)?;
    (decision == "deny" || decision == "ask" && host.asks())
        .then(|| said.pointer(reason)?.as_str().map(str::to_owned))?
}
