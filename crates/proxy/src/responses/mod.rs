//! OpenAI Responses, where the provider may hold the history.

mod stored;
mod stream;

use serde_json::{Value, json};
use wardsmith_checkpoint::digest;
use wardsmith_core::Call;
use wardsmith_core::offer::qualified;

pub(super) use self::stored::{handles, mend, resume, tell, to_follow};
pub(super) use self::stream::Stream;
use crate::history::{Entry, History};
use crate::members::{items, text};
use crate::proposed::{self, Proposed};
use crate::turn::Turn;

/// How the id of a message starts that stands in for refused calls.
const NOTICE_ID: &str = "msg_wardsmith";
/// The items in which the provider reports what its own tools did.
const PROVIDER_RUN: [&str; 10] = [
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_call",
    "mcp_approval_request",
    "program",
    "clock_call",
    "video_read_call",
    "video_metadata_call",
];

pub(super) fn history(request: &Value) -> Option<History> {
    let follows = request["previous_response_id"].as_str().or(conversation(request)).map(str::to_owned);
    let mut history = History { follows, ..History::default() };
    // Other requests can add to a conversation, and a stored prompt can hold any turns.
    if conversation(request).is_some() || !request["prompt"].is_null() {
        history.entries.push(Entry::Gap);
    }
    history.message("system", &request["instructions"]);
    let input = match &request["input"] {
        Value::Array(items) => items.as_slice(),
        Value::Null => &[],
        words => {
            history.message("user", words.as_str().and(Some(words))?);
            &[]
        }
    };
    for item in input {
        match text(item, "type") {
            "" | "message" if item.get("role").is_some() => history.message(text(item, "role"), &item["content"]),
            "reasoning" | "additional_tools" | "configuration_update" | "compaction_trigger" => {}
            "" | "item_reference" => history.entries.push(Entry::Reference(reference(text(item, "id")))),
            kind if kind.contains("compaction") => {
                history.entries.push(Entry::Handle(handle(item).unwrap_or_default()))
            }
            "image_generation_call" => history.entries.push(Entry::Gap),
            "tool_search_call" | "tool_search_output" if item["execution"] != "client" => {}
            // It holds nothing but tools, which are checked as those on offer are.
            "tool_search_output" => history.result(call_id(item), None, &Value::Null, false),
            kind if kind.ends_with("_call_output") => {
                history.result(call_id(item), item["name"].as_str(), &item["output"], item["status"] == "failed")
            }
            kind if kind.ends_with("_call") && !PROVIDER_RUN.contains(&kind) => {
                history.reply(|reply| reply.calls.push(read(item)));
            }
            _ => history.foreign("a tool of the provider's", item.clone()),
        }
    }
    Some(history)
}

fn conversation(request: &Value) -> Option<&str> {
    request["conversation"].as_str().or(request["conversation"]["id"].as_str())
}

fn reference(item_id: &str) -> String {
    format!("item {item_id}")
}

/// The name of a compaction. Clients drop its id, and keep its content.
fn handle(item: &Value) -> Option<String> {
    let content = item["encrypted_content"].as_str().unwrap_or(text(item, "id"));
    text(item, "type").contains("compaction").then(|| format!("compaction {}", digest::of_bytes(content)))
}

fn call_id(item: &Value) -> &str {
    item["call_id"].as_str().unwrap_or(text(item, "id"))
}

/// A tool that the provider defines and the application runs goes by its type: `shell`, `apply_patch`, `computer`.
fn read(item: &Value) -> (String, Call) {
    let name = qualified(&item["namespace"], text(item, "name"));
    let call = match text(item, "type") {
        "function_call" => proposed::call(&name, &item["arguments"]),
        "custom_tool_call" => Call::new(name, json!({"input": item["input"]})),
        "computer_call" => Call::new("computer", json!({"action": item["action"], "actions": item["actions"]})),
        "shell_call" => Call::new("shell", one_script(item["action"].clone())),
        kind => {
            let body = ["action", "operation", "arguments"].iter().find_map(|key| item.get(key));
            proposed::call(kind.trim_end_matches("_call"), body.unwrap_or(item))
        }
    };
    (call_id(item).to_owned(), call)
}

/// The tool runs each of its `commands` in a shell of its own. As a list they could pass for one program's arguments,
/// and merely joined, a quote in one could hide the next.
fn one_script(mut action: Value) -> Value {
    let commands: Option<Vec<&str>> = items(&action["commands"]).iter().map(Value::as_str).collect();
    if let Some(commands) = commands.filter(|commands| commands.len() > 1) {
        let lines = commands.iter().map(|command| match ends_with_its_line(command) {
            true if command.contains("cd") || command.contains("pushd") => format!("( {command}\n)\n"),
            true => format!("{command}\n"),
            false => format!("sh -c '{}'\n", command.replace('\'', r"'\''")),
        });
        action["commands"] = json!([lines.collect::<String>()]);
    }
    action
}

/// True only if nothing that a command opens can still be open at its end.
fn ends_with_its_line(command: &str) -> bool {
    let open = command.chars().try_fold(None, |quote, next| match (quote, next) {
        (Some(quote), _) if quote == next => Some(None),
        (None, '\'' | '"') => Some(Some(next)),
        (None | Some('"'), '\\' | '`' | '$') | (None, '(' | ')' | '{' | '[' | '#' | '<') => None,
        _ => Some(quote),
    });
    open == Some(None)
}

/// Whether a reply ended before the model did.
fn is_cut(response: &Value) -> bool {
    !matches!(text(response, "status"), "completed" | "") || !response["incomplete_details"]["reason"].is_null()
}

/// The call's item, if it is allowed. `is_cut` is of the reply, and `is_last` says that nothing came after the item.
fn judge(item: Value, is_cut: bool, is_last: bool, turn: &mut Turn) -> Option<Value> {
    // Some servers call every item completed, so only a closed list of arguments shows that the last one was.
    let (status, is_text) = (text(&item, "status").to_owned(), item["type"] == "custom_tool_call");
    let call = Proposed::new(item, read);
    let has_arguments = call.call().arguments.as_object().is_some_and(|arguments| !arguments.is_empty());
    let is_whole = match status.as_str() {
        "incomplete" => false,
        _ if !is_cut => true,
        "completed" => !is_last || (has_arguments && !is_text),
        "" => !is_last && !call.call().arguments.is_null(),
        _ => false,
    };
    turn.judge(call.unfinished_if(!is_whole))
}

/// Whether the application might run this item. A kind that we do not know is judged if it looks like a call.
fn is_call(item: &Value, turn: &Turn) -> bool {
    let kind = text(item, "type");
    if kind == "tool_search_call" {
        return item["execution"] == "client";
    }
    let is_hosted =
        PROVIDER_RUN.contains(&kind) || (kind == "shell_call" && item["environment"]["container_id"].is_string());
    if is_hosted || kind.ends_with("_output") {
        return is_hosted && !turn.bench.has_provider_tools;
    }
    kind.ends_with("_call") || ["call_id", "arguments", "action"].iter().any(|key| item.get(key).is_some())
}

fn words(item: &Value) -> impl Iterator<Item = &str> {
    let parts = items(&item["content"]).iter().filter(|_| item["type"] == "message" && item["role"] != "user");
    parts.map(|part| part["text"].as_str().unwrap_or(text(part, "refusal")))
}

/// The message that stands in for the refused calls.
fn notice(turn: &Turn) -> Option<Value> {
    let part = match turn.notice()? {
        notice if turn.bench.wants_json => json!({"type": "refusal", "refusal": notice}),
        notice => json!({"type": "output_text", "text": notice, "annotations": []}),
    };
    let id = format!("{NOTICE_ID}{}", digest::random());
    Some(json!({"type": "message", "id": id, "status": "completed", "role": "assistant", "content": [part]}))
}

pub(super) fn screen(reply: &mut Value, turn: &mut Turn) -> Option<()> {
    let (id, is_cut) = (text(reply, "id").to_owned(), is_cut(reply));
    turn.ids = Some((id.clone(), id));
    let Some(output) = reply.get_mut("output").filter(|output| !output.is_null()) else {
        return reply.get("error").map(drop);
    };
    let output = output.as_array_mut()?;
    turn.said.clone_from(output);
    for (place, item) in std::mem::take(output).into_iter().enumerate() {
        turn.shown.text.extend(words(&item));
        let is_last = place + 1 == turn.said.len();
        output.extend(if is_call(&item, turn) { judge(item, is_cut, is_last, turn) } else { Some(item) });
    }
    output.extend(notice(turn));
    Some(())
}
