//! How an application is told that a turn was stopped, and did not finish.

use std::str::FromStr;

use axum::http::HeaderName;
use serde_json::{Value, json};

use crate::dialect::Dialect;
use crate::members::{items_mut, set};

/// Says `refused`, `held` or `partial` on a reply that is not streamed.
pub(super) const HEADER: HeaderName = HeaderName::from_static("x-wardsmith-outcome");
/// Chooses an [`OnRefusal`] for one request.
pub(super) const CHOICE_HEADER: &str = "x-wardsmith-on-refusal";

/// How a turn ends when calls were refused and none is left.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnRefusal {
    /// As a turn of text, which suits a person at a terminal.
    #[default]
    Text,
    /// With the reason that the provider gives when its own filter stops a reply.
    FinishReason,
    /// With status 403, or a stream's error event.
    Error,
}

impl FromStr for OnRefusal {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        match word {
            "text" => Ok(Self::Text),
            "finish-reason" => Ok(Self::FinishReason),
            "error" => Ok(Self::Error),
            _ => Err("a refusal ends a turn as `text`, `finish-reason` or `error`"),
        }
    }
}

/// Makes a reply, or one of the events that end it, say that a filter stopped it.
pub(super) fn mark_as_filtered(dialect: Dialect, reply: &mut Value) {
    let replace = |holder: &mut Value, key: &str, finished: &str, stopped: &str| {
        let is_finished = holder[key] == finished;
        is_finished.then(|| set(holder, key, stopped)).is_some()
    };
    match dialect {
        Dialect::Chat => {
            items_mut(reply, "choices").for_each(|one| _ = replace(one, "finish_reason", "stop", "content_filter"))
        }
        Dialect::Messages => {
            replace(reply, "stop_reason", "end_turn", "refusal");
            reply.get_mut("delta").map(|delta| replace(delta, "stop_reason", "end_turn", "refusal"));
        }
        Dialect::Responses if replace(reply, "type", "response.completed", "response.incomplete") => {
            reply.get_mut("response").into_iter().for_each(|response| mark_as_filtered(dialect, response));
        }
        Dialect::Responses if replace(reply, "status", "completed", "incomplete") => {
            set(reply, "incomplete_details", json!({"reason": "content_filter"}));
        }
        Dialect::Responses => {}
        Dialect::Gemini => {
            reply.as_array_mut().into_iter().flatten().for_each(|chunk| mark_as_filtered(dialect, chunk));
            items_mut(reply, "candidates").for_each(|one| _ = replace(one, "finishReason", "STOP", "SAFETY"));
        }
    }
}
