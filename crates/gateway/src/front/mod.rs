//! The transports on which clients reach the gateway.

mod http;
mod sessions;
mod stdio;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::task::AbortHandle;
use wardsmith_checkpoint::sync::lock;

pub use self::http::serve_http;
pub use self::stdio::serve_stdio;
use super::relay::{Relay, Request};
use super::wire::Message;

/// One client's requests that have not been answered yet.
#[derive(Default)]
struct InFlight {
    requests: Mutex<Requests>,
}

#[derive(Default)]
struct Requests {
    last: u64,
    /// By a serial number of ours, since a client may use one id for several at once.
    running: HashMap<u64, (Value, Option<AbortHandle>)>,
}

/// Takes a request off the list however its task ends.
struct Listed(Arc<InFlight>, u64);

impl Drop for Listed {
    fn drop(&mut self) {
        lock(&self.0.requests).running.remove(&self.1);
    }
}

impl InFlight {
    /// Answers a request from a task of its own, which holds `held` until it ends.
    fn start(self: &Arc<Self>, relay: &Arc<Relay>, request: Request, held: impl Send + 'static) -> AbortHandle {
        let serial = {
            let mut requests = lock(&self.requests);
            requests.last += 1;
            let serial = requests.last;
            requests.running.insert(serial, (request.id.clone(), None));
            serial
        };
        let (relay, listed) = (relay.clone(), Listed(self.clone(), serial));
        let task = tokio::spawn(async move {
            let (_listed, _held) = (listed, held);
            let (id, outbox) = (request.id.clone(), request.client.outbox.clone());
            let reply = relay.handle(request).await;
            let _ = outbox.send(Message::Response { id, reply }).await;
        });
        if let Some((_, handle)) = lock(&self.requests).running.get_mut(&serial) {
            *handle = Some(task.abort_handle());
        }
        task.abort_handle()
    }

    /// Cancels the request with this id. If several have it, none is: the wrong one could be another chat's.
    fn cancel(&self, id: Option<&Value>) {
        if let [only] = self.handles(|running| Some(running) == id).as_slice() {
            only.abort();
        }
    }

    fn cancel_all(&self) {
        self.handles(|_| true).iter().for_each(AbortHandle::abort);
    }

    fn handles(&self, wanted: impl Fn(&Value) -> bool) -> Vec<AbortHandle> {
        let requests = lock(&self.requests);
        requests.running.values().filter(|(id, _)| wanted(id)).filter_map(|(_, handle)| handle.clone()).collect()
    }

    fn count(&self) -> usize {
        lock(&self.requests).running.len()
    }
}
