//! Claude Code.

use serde_json::Value;

use super::{after, cut, event, reply, start, tool_use};
use crate::event::{Event, Kind, Part};
use crate::payload::Payload;

/// How a subagent or a background command reports, in words that come from this same conversation.
const NOTIFICATION: &str = "<task-notification>";
/// How a server's channel or another agent speaks.
const STRANGERS: [&str; 3] = ["<channel ", "<teammate-message", "<cross-session-message"];

pub(super) fn read(name: &str, payload: &mut Payload) -> Result<Event, String> {
    let kind = match name {
        "SessionStart" => start(payload),
        "UserPromptSubmit" if !payload.has("/agent_id") => {
            Kind::Prompt(parts(&payload.text("/prompt").unwrap_or_default()))
        }
        "PreToolUse" => Kind::Before(tool_use(payload)?),
        "PostToolUse" => {
            let tool = tool_use(payload)?;
            let shown = shown(&tool.call.tool, payload.take("/tool_response"));
            after(tool, shown, true)
        }
        "PostToolUseFailure" => after(tool_use(payload)?, payload.take("/error"), false),
        "Stop" => reply(payload, "/last_assistant_message"),
        "InstructionsLoaded" => Kind::Instructions(payload.required("/file_path")?.into()),
        "ConfigChange" => payload.text("/file_path").map_or(Kind::Other, |path| Kind::Settings(path.into())),
        _ => Kind::Other,
    };
    event(payload, "/session_id", kind)
}

fn parts(prompt: &str) -> Vec<Part> {
    let (own, strangers) = cut(prompt, &STRANGERS);
    let (typed, _) = cut(own, &[NOTIFICATION]);
    let mut parts = vec![Part::Typed(typed.into())];
    parts.extend(mentions(typed).map(|name| if name.contains("://") { Part::Unseen } else { Part::File(name.into()) }));
    parts.extend((!strangers.is_empty()).then(|| Part::Outside(strangers.into())));
    parts
}

/// What follows each `@` that starts a word: a file, or a server's resource.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let starts = text.match_indices('@').filter(|(at, _)| !text[..*at].ends_with(|c: char| !c.is_whitespace()));
    starts.filter_map(|(at, _)| match text[at + 1..].strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text[at + 1..].split([' ', '\t', '\r', '\n', '#']).next().map(|name| name.trim_end_matches(is_stop)),
    })
}

fn is_stop(c: char) -> bool {
    ".,;:!?)".contains(c)
}

/// What the model reads of a response. The rest is the host's own record, such as a file as it was before an edit.
fn shown(tool: &str, mut response: Value) -> Value {
    let field = match tool {
        "Bash" | "PowerShell" if response["stdout"].is_string() => {
            let streams = ["stdout", "stderr"].map(|stream| response[stream].as_str().unwrap_or_default());
            return streams.join("\n").trim_end().into();
        }
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" if response.is_object() => return "".into(),
        "Read" if response["file"]["base64"].is_string() => return "".into(),
        "Read" => "/file/content",
        "WebFetch" => "/result",
        _ => return response,
    };
    response.pointer_mut(field).map(Value::take).unwrap_or(response)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mention_starts_a_word() {
        let found: Vec<_> = mentions("@a.txt, mail ann@b.test and read @\"c d.md\" (or @src/e.rs#L2).").collect();
        assert_eq!(found, ["a.txt", "c d.md", "src/e.rs"]);
    }
}
