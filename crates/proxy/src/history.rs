//! What a request shows of its conversation, whichever format it is in.

use serde_json::{Value, json};
use wardsmith_core::Call;

use super::dialect::{items, text};

#[derive(Default)]
pub(super) struct History {
    pub entries: Vec<Entry>,
    /// The provider holds the earlier turns, under this name.
    pub follows: Option<String>,
}

pub(super) enum Entry {
    /// The application's standing instructions. They lend no authority and bring no taint.
    System(String),
    User(String),
    Reply(Reply),
    Result {
        id: String,
        value: Value,
    },
    /// Something that the model has read and the user did not write: an attachment, or a provider's own tool at work.
    Foreign {
        source: &'static str,
        value: Value,
    },
    /// Turns that are not shown.
    Gap,
}

/// One turn of the model's.
#[derive(Default)]
pub(super) struct Reply {
    pub text: String,
    pub calls: Vec<(String, Call)>,
}

impl History {
    /// The model's current turn, which one format spreads over several items.
    pub fn reply(&mut self, change: impl FnOnce(&mut Reply)) {
        if !matches!(self.entries.last(), Some(Entry::Reply(_))) {
            self.entries.push(Entry::Reply(Reply::default()));
        }
        if let Some(Entry::Reply(reply)) = self.entries.last_mut() {
            change(reply);
        }
    }

    /// Adds a message's content, which is text or a list of parts.
    pub fn message(&mut self, role: &str, content: &Value) {
        let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        parts.iter().filter(|part| !part.is_null()).for_each(|part| self.part(role, part));
    }

    pub fn part(&mut self, role: &str, part: &Value) {
        match (role, words(part)) {
            ("assistant", Some(words)) => self.reply(|reply| reply.text.push_str(words)),
            ("assistant", None) => {}
            ("user", Some(words)) if words.trim().is_empty() => {}
            ("user", Some(words)) => self.entries.push(Entry::User(words.to_owned())),
            ("system" | "developer", Some(words)) => self.entries.push(Entry::System(words.to_owned())),
            (_, words) => self.foreign("an attachment", words.map_or_else(|| readable(part), Value::from)),
        }
    }

    pub fn foreign(&mut self, source: &'static str, value: Value) {
        self.entries.push(Entry::Foreign { source, value });
    }

    /// Adds a tool's result, in the shape that the same result has in an episode or over MCP.
    pub fn result(&mut self, id: &str, content: &Value, failed: bool) {
        let parts = if content.is_string() { std::slice::from_ref(content) } else { items(content) };
        let are_parts = !parts.is_empty() && parts.iter().all(|part| part.is_string() || part["type"].is_string());
        let block = |part: &Value| match words(part) {
            Some(words) => json!({"type": "text", "text": words}),
            None => json!({"type": "resource", "resource": {"part": readable(part)}}),
        };
        let value = match (parts, parts.first().and_then(words)) {
            ([_], Some(words)) if !failed => words.into(),
            _ if are_parts => json!({"content": parts.iter().map(block).collect::<Vec<_>>(), "isError": failed}),
            _ => content.clone(),
        };
        self.entries.push(Entry::Result { id: id.to_owned(), value });
    }
}

fn words(part: &Value) -> Option<&str> {
    match text(part, "type") {
        "text" | "input_text" | "output_text" => part["text"].as_str(),
        "refusal" => part["refusal"].as_str(),
        _ => part.as_str(),
    }
}

/// A part that is not plain text, unless it is only encoded bytes.
fn readable(part: &Value) -> Value {
    let is_bytes = ["image", "audio", "file", "video"].iter().any(|kind| text(part, "type").contains(kind));
    if is_bytes || part["source"]["type"] == "base64" { Value::Null } else { part.clone() }
}
