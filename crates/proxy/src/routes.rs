//! Which of a provider's routes are checked, which cannot return a call, and so which are refused.

use axum::http::Method;
use percent_encoding::percent_decode_str;

use super::dialect::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Checked(Dialect),
    Harmless,
    /// Batches, stored replies, assistants, realtime sessions, and whatever is added next.
    Unchecked,
}

impl Route {
    pub fn of(method: &Method, path: &str) -> Self {
        let decoded = percent_decode_str(path).decode_utf8_lossy();
        // The provider, or a server in front of it, could resolve these to another route.
        if decoded.contains("..") || decoded.contains(['\\', '%', ';']) {
            return Self::Unchecked;
        }
        let path = path.strip_prefix("/v1/").unwrap_or(path).trim_matches('/');
        match (method.as_str(), &*path.split('/').collect::<Vec<_>>()) {
            ("POST", ["chat", "completions"]) => Self::Checked(Dialect::Chat),
            ("POST", ["responses"]) => Self::Checked(Dialect::Responses),
            ("POST", ["messages"]) => Self::Checked(Dialect::Messages),
            ("GET", ["models", ..])
            | ("POST", ["embeddings" | "moderations" | "completions" | "files" | "conversations"])
            | ("POST", ["audio" | "images", _] | ["messages", "count_tokens"] | ["responses", "input_tokens"])
            | ("DELETE", ["responses" | "files" | "conversations", _]) => Self::Harmless,
            _ => Self::Unchecked,
        }
    }
}
