//! Which of a provider's routes are checked, which cannot return a call, and so which are refused.

use axum::http::Method;
use percent_encoding::percent_decode_str;

use crate::dialect::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Checked(Dialect),
    /// Starts a conversation that the provider holds.
    NewConversation,
    Harmless,
    /// Batches, stored replies, assistants, realtime sessions, and whatever is added next.
    Unchecked,
}

impl Route {
    pub(crate) fn of(method: &Method, path: &str) -> Self {
        let decoded = percent_decode_str(path).decode_utf8_lossy();
        // The provider, or a server in front of it, could resolve these to another route.
        if decoded.contains("..") || decoded.contains(['\\', '%', ';', '?', '#']) {
            return Self::Unchecked;
        }
        let segments: Vec<&str> = decoded.trim_matches('/').split('/').collect();
        // Google names what to do with a model after a colon.
        let verb = segments.last().and_then(|last| last.rsplit_once(':')).map_or("", |(_, verb)| verb);
        match (method.as_str(), without_prefix(&segments), verb) {
            // Whatever comes before these, nothing gets out that has not been read as such a reply.
            ("POST", [.., "chat", "completions"], _) => Self::Checked(Dialect::Chat),
            ("POST", [.., "responses"] | [.., "responses", "compact"], _) => Self::Checked(Dialect::Responses),
            ("POST", [.., "messages"], _) => Self::Checked(Dialect::Messages),
            ("POST", _, "generateContent" | "streamGenerateContent") => Self::Checked(Dialect::Gemini),
            ("POST", ["models", model], "rawPredict" | "streamRawPredict") if model.starts_with("claude") => {
                Self::Checked(Dialect::Messages)
            }
            ("POST", ["conversations"], _) => Self::NewConversation,
            ("GET", ["models", rest @ ..], _) if !rest.contains(&"operations") => Self::Harmless,
            ("POST", ["models", _], "countTokens" | "computeTokens" | "embedContent" | "batchEmbedContents")
            | ("POST", ["embeddings" | "moderations" | "completions" | "files"], _)
            | ("POST", ["audio" | "images", _] | ["messages", "count_tokens"] | ["responses", "input_tokens"], _)
            | ("DELETE", ["responses" | "files" | "conversations", _], _) => Self::Harmless,
            _ => Self::Unchecked,
        }
    }
}

/// What follows the parts with which providers name an API, its version, and a customer's share of it.
fn without_prefix<'a>(mut segments: &'a [&'a str]) -> &'a [&'a str] {
    let is_version = |segment: &str| matches!(segment.as_bytes(), [b'v', b'0'..=b'9', ..]);
    loop {
        segments = match segments {
            ["deployments" | "projects" | "locations" | "publishers", _, rest @ ..]
            | ["api" | "openai" | "anthropic" | "backend-api" | "codex", rest @ ..] => rest,
            [version, rest @ ..] if is_version(version) => rest,
            _ => return segments,
        };
    }
}
