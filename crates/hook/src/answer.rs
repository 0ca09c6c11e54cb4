//! What we say to an event, and each host's words for it.

use serde_json::{Value, json};

use crate::host::Host;

#[derive(Debug)]
pub(crate) enum Answer {
    /// No opinion: the host's own checks decide.
    Pass,
    /// No opinion on the call with these arguments in place of its own.
    Rewrite(Value),
    Ask(String),
    Deny(String),
    /// The event is no call, and the host must not go on with it.
    Block(String),
}

/// What the hook's process writes, and its exit status.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

/// Who is answered, and about what.
#[derive(Clone)]
pub(crate) struct Addressee {
    pub host: Host,
    /// The event's name, as far as it is known.
    pub event: Option<String>,
    /// Another host sent it, from this one's settings.
    pub borrowed: bool,
}

impl Addressee {
    /// Whether a call may be waiting on the answer. Only an event that is known to be no call is let off.
    pub(crate) fn awaits_decision(&self) -> bool {
        let is_notice = |name: &str| {
            let mut all = Host::ALL.into_iter().flat_map(Host::subscriptions);
            all.any(|known| known.event == name && !known.decides)
        };
        !self.event.as_deref().is_some_and(is_notice)
    }

    pub(crate) fn reply(&self, answer: Answer) -> Reply {
        let said = match (answer, self.host) {
            (Answer::Block(reason), _) => return Reply { stderr: reason, status: 2, ..Reply::default() },
            (Answer::Pass, Host::Cursor) if !self.borrowed => match self.event.as_deref() {
                Some("beforeSubmitPrompt") => json!({"continue": true}),
                // With `failClosed`, silence blocks. This word skips none of Cursor's own questions.
                Some(name) if name.starts_with("before") || matches!(name, "preToolUse" | "subagentStart") => {
                    json!({"permission": "allow"})
                }
                _ => return Reply::default(),
            },
            (Answer::Pass, _) => return Reply::default(),
            (Answer::Rewrite(input), Host::Gemini) => {
                json!({"hookSpecificOutput": {"hookEventName": "BeforeTool", "tool_input": input}})
            }
            (Answer::Rewrite(input), Host::OpenCode) => json!({"args": input}),
            (Answer::Rewrite(input), _) => self.either(json!({"modifiedArgs": input}), json!({"updatedInput": input})),
            (Answer::Ask(reason), _) if self.host.asks() => self.decision("ask", &reason),
            (Answer::Ask(reason) | Answer::Deny(reason), _) => self.decision("deny", &reason),
        };
        Reply { stdout: said.to_string(), ..Reply::default() }
    }

    /// For an event that could not be taken in. A call is refused in every way at once, since hosts heed different ones.
    pub(crate) fn failure(&self, reason: String) -> Reply {
        match self.awaits_decision() {
            true => Reply { stdout: self.decision("deny", &reason).to_string(), stderr: reason, status: 2 },
            // Status 2 would drop the user's prompt, and cannot take a result back.
            false => Reply { stderr: reason, ..self.reply(Answer::Pass) },
        }
    }

    fn decision(&self, word: &str, reason: &str) -> Value {
        match self.host {
            Host::Gemini | Host::OpenCode => json!({"decision": word, "reason": reason}),
            Host::Cursor => json!({"permission": word, "user_message": reason, "agent_message": reason}),
            Host::ClaudeCode | Host::Codex | Host::Copilot => {
                let fields = json!({"permissionDecision": word, "permissionDecisionReason": reason});
                self.either(fields.clone(), fields)
            }
        }
    }

    /// Copilot's own shape, or Claude Code's, which Copilot takes for the events that have Claude Code's names.
    fn either(&self, copilots: Value, mut claudes: Value) -> Value {
        if self.host == Host::Copilot && self.event.as_deref() != Some("PreToolUse") {
            return copilots;
        }
        claudes["hookEventName"] = "PreToolUse".into();
        json!({"hookSpecificOutput": claudes})
    }
}
