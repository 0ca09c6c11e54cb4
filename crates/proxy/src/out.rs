//! The stream of events that the application reads.

use std::time::Duration;

use axum::body::Bytes;
use futures::{Stream, StreamExt};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::dialect::Dialect;
use crate::members::{set, text, written};

/// While a call is held, the application hears something this often, so that it does not time out.
pub(super) const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// Events that have already arrived are sent on together, up to this size.
const BATCH_BYTES: usize = 16 << 10;

pub(super) struct Out<'a> {
    dialect: Dialect,
    sender: &'a mpsc::Sender<Bytes>,
    pending: String,
    count: u64,
    last_sent: Instant,
}

impl<'a> Out<'a> {
    pub(crate) fn new(dialect: Dialect, sender: &'a mpsc::Sender<Bytes>) -> Self {
        Self { dialect, sender, pending: String::new(), count: 0, last_sent: Instant::now() }
    }

    pub(crate) fn has_room(&self) -> bool {
        self.pending.len() < BATCH_BYTES
    }

    pub(crate) fn push(&mut self, mut event: Value) {
        if self.dialect == Dialect::Responses {
            set(&mut event, "sequence_number", self.count);
        }
        self.count += 1;
        // The name comes from the data, which is what was judged, and cannot start a line of its own.
        let name = text(&event, "type");
        if self.dialect.names_events() && !name.contains(['\r', '\n']) {
            self.pending.extend(["event: ", name, "\n"]);
        }
        // A part that was kept as it came may have line breaks between its tokens.
        self.pending.extend(["data: ", &written(&event).replace(['\r', '\n'], " "), "\n\n"]);
    }

    pub(crate) fn close(&mut self, events: Vec<Value>) {
        events.into_iter().for_each(|event| self.push(event));
        if self.dialect == Dialect::Chat {
            self.pending.push_str("data: [DONE]\n\n");
        }
    }

    pub(crate) async fn flush(&mut self) {
        if !self.pending.is_empty() {
            let _ = self.sender.send(std::mem::take(&mut self.pending).into()).await;
            self.last_sent = Instant::now();
        }
    }

    /// Sends what is pending, and keeps the application's connection alive until the next item comes.
    pub(crate) async fn flush_until<T>(&mut self, items: &mut (impl Stream<Item = T> + Unpin)) -> Option<T> {
        loop {
            self.flush().await;
            match timeout_at(self.last_sent + KEEP_ALIVE, items.next()).await {
                Ok(item) => return item,
                Err(_) => self.pending.push_str(self.dialect.sign_of_life()),
            }
        }
    }
}
