//! What each format does to a streamed reply.

use serde_json::Value;

use crate::turn::Turn;

/// Rewrites a streamed reply: text goes on at once, and calls wait until they are whole and judged.
///
/// What it gives out is the data of server-sent events.
pub(super) trait Filter: Send {
    /// Takes one event. True if it is the reply's last.
    fn take(&mut self, event: Value, turn: &mut Turn, out: &mut Vec<Value>) -> bool;

    /// The events that end the reply, or `None` if the stream stopped short. `closed` says that it sent `[DONE]`.
    ///
    /// If the model is asked again they are dropped, and the next reply's events go on from where this one stood.
    fn end(&mut self, closed: bool, turn: &mut Turn) -> Option<Vec<Value>>;
}
