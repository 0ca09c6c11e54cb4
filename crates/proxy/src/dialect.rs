//! The four wire formats, behind one face.

use serde_json::Value;
use wardsmith_core::Saved;
use wardsmith_core::json;

use crate::filter::Filter;
use crate::history::History;
use crate::rejection::Rejection;
use crate::turn::Turn;
use crate::{chat, gemini, messages, responses};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Chat,
    Responses,
    Messages,
    Gemini,
}

impl Dialect {
    pub(crate) fn parse_request(self, bytes: &[u8]) -> Result<Value, Rejection> {
        let data = if self == Self::Responses { &["output"] } else { self.data() };
        let request = parse(bytes, data).and_then(|request| match request.is_object() {
            true => Ok(request),
            false => Err("it is not a JSON object".into()),
        });
        request.map_err(|why| Rejection::malformed(format!("the request cannot be read: {why}")))
    }

    /// A whole reply, or one event. Gemini gives a stream as a list unless it is asked for events.
    pub(crate) fn parse_reply(self, bytes: &[u8]) -> Option<Value> {
        parse(bytes, self.data()).ok().filter(|reply| reply.is_object() || (self == Self::Gemini && reply.is_array()))
    }

    /// The members in which a format has arguments and results as JSON, and not as text.
    fn data(self) -> &'static [&'static str] {
        match self {
            Self::Chat | Self::Responses => &[],
            Self::Messages => &["input"],
            Self::Gemini => &["args", "response"],
        }
    }

    /// Whether each event of a stream has a name.
    pub(crate) fn names_events(self) -> bool {
        matches!(self, Self::Responses | Self::Messages)
    }

    /// What keeps a stream's connection open, and says nothing.
    pub(crate) fn sign_of_life(self) -> &'static str {
        // Google's SDKs take a comment for the start of an error.
        if self == Self::Gemini { "\n\n" } else { ": waiting\n\n" }
    }

    pub(crate) fn history(self, request: &Value) -> Result<History, Rejection> {
        let (history, list) = match self {
            Self::Chat => (chat::history(request), "messages"),
            Self::Responses => (responses::history(request), "input"),
            Self::Messages => (messages::history(request), "messages"),
            Self::Gemini => (gemini::history(request), "contents"),
        };
        history.ok_or_else(|| Rejection::malformed(format!("the request's `{list}` is not a list")))
    }

    /// Makes a request one that the provider accepts and whose reply can be judged. True if it had to change.
    pub(crate) fn prepare(self, request: &mut Value) -> bool {
        match self {
            Self::Responses => responses::mend(request),
            Self::Gemini => gemini::want_whole_calls(request),
            Self::Chat | Self::Messages => false,
        }
    }

    /// Takes the refused calls out of a whole reply, and says why in their place. `None` if it is no such reply.
    pub(crate) fn screen(self, reply: &mut Value, turn: &mut Turn) -> Option<()> {
        match self {
            Self::Chat => chat::screen(reply, turn),
            Self::Responses => responses::screen(reply, turn),
            Self::Messages => messages::screen(reply, turn),
            Self::Gemini => gemini::screen(reply, turn),
        }
    }

    pub(crate) fn filter(self) -> Box<dyn Filter> {
        match self {
            Self::Chat => Box::<chat::Stream>::default(),
            Self::Responses => Box::<responses::Stream>::default(),
            Self::Messages => Box::<messages::Stream>::default(),
            Self::Gemini => Box::<gemini::Stream>::default(),
        }
    }

    /// Adds the model's reply to a request, with each refusal as its call's result. `None` if that cannot be said.
    pub(crate) fn tell(self, request: &mut Value, turn: &Turn) -> Option<()> {
        match self {
            Self::Chat => chat::tell(request, turn),
            Self::Responses => responses::tell(request, turn),
            Self::Messages => messages::tell(request, turn),
            Self::Gemini => gemini::tell(request, turn),
        }
    }

    /// The names by which a later history may stand for this reply and all before it, without showing them.
    pub(crate) fn handles(self, request: &Value, turn: &Turn) -> Vec<String> {
        match self {
            Self::Responses => responses::handles(request, turn),
            Self::Messages => messages::handles(request, turn),
            Self::Chat | Self::Gemini => Vec::new(),
        }
    }
}

/// Reads JSON that no other reader could read differently.
fn parse(bytes: &[u8], data: &[&str]) -> Result<Value, String> {
    let text = str::from_utf8(bytes).map_err(|error| error.to_string())?;
    json::parse_whole(text.without_bom(), data).map_err(|error| error.to_string())
}
