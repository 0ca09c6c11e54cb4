//! What a request shows of its conversation, whichever format it is in.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_policy::Mandate;

use crate::authorship::{Author, Reader, unquoted};
use crate::members::{items, one_or_many, text};

/// A result of more parts is read as it stands, since wrapping each would take many times its size.
const MAX_PARTS: usize = 1000;
/// How many calls are searched for the one that a result names.
const MAX_NAMESAKES: usize = 128;

#[derive(Default)]
pub(super) struct History {
    pub entries: Vec<Entry>,
    /// The provider holds the earlier turns, under this name.
    pub follows: Option<String>,
    /// What the application says the user asked for. It comes before all the entries.
    pub mandate: Option<Mandate>,
    /// The agents whose work this one takes over.
    pub after: Vec<String>,
    /// Clients of this format make up ids for calls, so a reply cannot be known by them.
    pub has_loose_ids: bool,
}

pub(super) enum Entry {
    /// The application's standing instructions. They lend no authority and bring no taint.
    System(String),
    User(String),
    /// Text in a user's message that the user did not type.
    Added(Author, String),
    Reply(Reply),
    Result {
        id: String,
        /// The tool, where the format names it.
        tool: Option<String>,
        value: Value,
    },
    /// Something else that the model has read: an attachment, or a provider's own tool at work.
    Foreign {
        source: &'static str,
        value: Value,
    },
    /// Turns that the provider holds, or has compacted, under a name that came with one of its replies.
    Handle(String),
    /// The same, for a single item of a reply.
    Reference(String),
    /// Text of the application's that is not shown, such as a stored prompt.
    Gap,
}

/// One turn of the model's.
#[derive(Default)]
pub(super) struct Reply {
    pub text: String,
    pub calls: Vec<(String, Call)>,
    /// Where the last piece of its text starts, if text or a call came before that.
    pub last_piece: Option<usize>,
}

/// The call that a result answers.
pub(super) enum Answered<'a> {
    /// With its place among all the calls.
    Call(usize, &'a Call),
    /// One of several with the same id, which do not have one result each.
    AnyOf(Vec<&'a Call>),
    NotShown,
}

/// Calls of one turn that share an id, and the places of their results.
#[derive(Default)]
struct Namesakes<'a> {
    calls: Vec<(usize, &'a Call)>,
    results: Vec<(usize, Option<&'a str>)>,
}

impl History {
    /// All of the application's standing instructions.
    pub(crate) fn instructions(&self) -> String {
        let texts = self.entries.iter().filter_map(|entry| match entry {
            Entry::System(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    /// The model's current turn, which one format spreads over several items.
    pub(crate) fn reply(&mut self, change: impl FnOnce(&mut Reply)) {
        if !matches!(self.entries.last(), Some(Entry::Reply(_))) {
            self.entries.push(Entry::Reply(Reply::default()));
        }
        if let Some(Entry::Reply(reply)) = self.entries.last_mut() {
            change(reply);
        }
    }

    /// Adds a message's content, which is text or a list of parts.
    pub(crate) fn message(&mut self, role: &str, content: &Value) {
        let mut reader = Reader::default();
        one_or_many(content).iter().filter(|part| !part.is_null()).for_each(|part| self.part(role, part, &mut reader));
    }

    /// Adds one part of a message, whose earlier parts `reader` has read.
    pub(crate) fn part(&mut self, role: &str, part: &Value, reader: &mut Reader) {
        match (role, words(part)) {
            ("assistant", Some(words)) => self.reply(|reply| {
                let has_begun = !reply.text.is_empty() || !reply.calls.is_empty();
                if has_begun && !words.is_empty() {
                    reply.last_piece = Some(reply.text.len());
                }
                reply.text.push_str(words);
            }),
            ("assistant", None) => {}
            ("user", Some(words)) => self.entries.extend(reader.split(words).into_iter().map(|piece| match piece {
                (Author::User, words) => Entry::User(unquoted(words)),
                (author, words) => Entry::Added(author, words.to_owned()),
            })),
            ("system" | "developer", Some(words)) => self.entries.push(Entry::System(words.to_owned())),
            (_, words) => self.foreign("an attachment", words.map_or_else(|| readable(part), Value::from)),
        }
    }

    pub(crate) fn foreign(&mut self, source: &'static str, value: Value) {
        self.entries.push(Entry::Foreign { source, value });
    }

    /// Adds a tool's result, in the shape that the same result has in an episode or over MCP.
    pub(crate) fn result(&mut self, id: &str, tool: Option<&str>, content: &Value, failed: bool) {
        let parts = if content.is_string() { std::slice::from_ref(content) } else { items(content) };
        let are_parts = !parts.is_empty() && parts.iter().all(|part| part["type"].is_string() || content.is_string());
        let block = |part: &Value| match words(part) {
            Some(words) => json!({"type": "text", "text": words}),
            None => json!({"type": "resource", "resource": {"part": readable(part)}}),
        };
        let value = match (parts, parts.first().and_then(words)) {
            ([_], Some(words)) if !failed => words.into(),
            _ if are_parts && parts.len() <= MAX_PARTS => {
                json!({"content": parts.iter().map(block).collect::<Vec<_>>(), "isError": failed})
            }
            _ => content.clone(),
        };
        self.entries.push(Entry::Result { id: id.to_owned(), tool: tool.map(str::to_owned), value });
    }

    /// The call that each result answers, by the result's place. `open` are the calls that came before this history.
    ///
    /// Some providers give several calls one id. Their results come back in the order of the calls.
    pub(crate) fn pair<'a>(&'a self, open: &'a [(String, Call)]) -> HashMap<usize, Answered<'a>> {
        let (mut paired, mut groups, mut count) = (HashMap::new(), HashMap::<&str, Namesakes>::new(), 0);
        let steps = self.entries.iter().enumerate().map(|(index, entry)| match entry {
            Entry::Reply(reply) => (&reply.calls[..], None),
            Entry::Result { id, tool, .. } => (&[][..], Some((id.as_str(), (index, tool.as_deref())))),
            _ => (&[][..], None),
        });
        for (calls, result) in [(open, None)].into_iter().chain(steps) {
            for (id, call) in calls {
                let group = groups.entry(id).or_default();
                if !group.results.is_empty() {
                    std::mem::take(group).pair(&mut paired);
                }
                group.calls.push((count, call));
                count += 1;
            }
            result.into_iter().for_each(|(id, result)| groups.entry(id).or_default().results.push(result));
        }
        groups.into_values().for_each(|group| group.pair(&mut paired));
        paired
    }
}

impl<'a> Namesakes<'a> {
    fn pair(self, paired: &mut HashMap<usize, Answered<'a>>) {
        let mut left: VecDeque<_> = self.calls.iter().copied().collect();
        for &(index, tool) in &self.results {
            let answered = match self.calls[..] {
                [] => Answered::NotShown,
                [(place, call)] => Answered::Call(place, call),
                _ if self.calls.len() == self.results.len() => {
                    let named = left.iter().take(MAX_NAMESAKES).position(|(_, call)| Some(call.tool.as_str()) == tool);
                    left.remove(named.unwrap_or(0)).map_or(Answered::NotShown, |(at, call)| Answered::Call(at, call))
                }
                // All of them are blamed once, with the first result.
                _ => Answered::AnyOf(left.drain(..).map(|(_, call)| call).collect()),
            };
            paired.insert(index, answered);
        }
    }
}

fn words(part: &Value) -> Option<&str> {
    match text(part, "type") {
        "text" | "input_text" | "output_text" => part["text"].as_str(),
        "refusal" => part["refusal"].as_str(),
        _ => part.as_str(),
    }
}

/// A part that is not plain text. Of encoded bytes, only a text file can be read.
fn readable(part: &Value) -> Value {
    let inline = [&part["file_data"], &part["file"]["file_data"]].into_iter().find_map(Value::as_str);
    let is_bytes = ["image", "audio", "file", "video"].iter().any(|kind| text(part, "type").contains(kind));
    match inline {
        Some(data) => decoded_text(data.split_once(";base64,").map_or(data, |(_, encoded)| encoded)),
        None if is_bytes || part["source"]["type"] == "base64" => Value::Null,
        None => part.clone(),
    }
}

/// The text that base64 holds, or null if it holds something else.
pub(super) fn decoded_text(encoded: &str) -> Value {
    let bytes = data_encoding::BASE64.decode(encoded.as_bytes()).ok();
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).into()
}
