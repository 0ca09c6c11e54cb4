//! The HTTP sessions of the handshake era.
//!
//! What a client said in `initialize` is kept in the store, so that another replica, or this one after a restart, can
//! take its session up. Taint does not live here: it belongs to the caller's scope.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;
use wardsmith_checkpoint::sync::lock;
use wardsmith_checkpoint::{Caller, Fault, digest};

use super::InFlight;
use crate::relay::{Relay, Session};
use crate::wire::Object;

/// How long after `initialize` a session that is no longer in memory can be taken up again.
const RESUMABLE_FOR: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Sessions {
    relay: Arc<Relay>,
    open: Mutex<HashMap<String, (Open, Instant)>>,
}

#[derive(Clone)]
pub(super) struct Open {
    pub session: Arc<Session>,
    pub in_flight: Arc<InFlight>,
}

impl Sessions {
    pub(super) fn new(relay: Arc<Relay>) -> Self {
        Self { relay, open: Mutex::default() }
    }

    /// Opens a session, and gives its id.
    pub(super) fn begin(&self, caller: Caller, params: &Object) -> Result<(String, Open), Fault> {
        let id = digest::random();
        let key = key(&caller, &id);
        let said = ["protocolVersion", "capabilities", "clientInfo"].map(|field| params.get_key_value(field));
        let said: Object = said.into_iter().flatten().map(|(field, value)| (field.clone(), value.clone())).collect();
        self.relay.checkpoint().keep(stored(&key), &said, RESUMABLE_FOR)?;
        Ok((id, self.admit(key, Session::initialized(caller, &said))))
    }

    /// A session id is good only in the hands of the caller that it was given to.
    pub(super) fn find(&self, caller: Caller, id: &str) -> Result<Option<Open>, Fault> {
        let key = key(&caller, id);
        if let Some((open, used)) = lock(&self.open).get_mut(&key) {
            *used = Instant::now();
            return Ok(Some(open.clone()));
        }
        Ok(self.relay.checkpoint().recall::<Object>(&stored(&key))?.map(|said| {
            let session = Session::initialized(caller, &said);
            self.relay.attach(&session);
            self.admit(key, session)
        }))
    }

    pub(super) fn end(&self, caller: &Caller, id: &str) -> Result<(), Fault> {
        let key = key(caller, id);
        lock(&self.open).remove(&key).inspect(|(open, _)| open.close());
        self.relay.checkpoint().take::<Object>(&stored(&key)).map(drop)
    }

    /// Past the limit, the session that has been idle longest leaves memory. It can still be taken up again.
    fn admit(&self, key: String, session: Arc<Session>) -> Open {
        let mut all = lock(&self.open);
        if all.len() >= self.relay.limits().sessions {
            let idlest =
                all.iter().min_by_key(|(_, (open, used))| (open.is_active(), *used)).map(|(key, _)| key.clone());
            idlest.and_then(|key| all.remove(&key)).inspect(|(open, _)| open.close());
        }
        all.entry(key).or_insert_with(|| (Open { session, in_flight: Arc::default() }, Instant::now())).0.clone()
    }

    /// Lets go of sessions that have been idle past the limit, and says how many are left.
    pub(super) fn expire(&self, limit: Duration) -> usize {
        let mut all = lock(&self.open);
        all.retain(|_, (open, used)| {
            let keep = used.elapsed() < limit || open.is_active();
            if !keep {
                open.close();
            }
            keep
        });
        all.len()
    }
}

impl Open {
    /// Whether its client is still connected, and waiting for something.
    fn is_active(&self) -> bool {
        self.session.standing.borrow().as_ref().is_some_and(|stream| !stream.is_closed()) || self.in_flight.count() > 0
    }

    fn close(&self) {
        self.in_flight.cancel_all();
        self.session.hang_up();
        self.session.standing.send_replace(None);
    }
}

fn key(caller: &Caller, id: &str) -> String {
    json!([caller.scope, id]).to_string()
}

fn stored(key: &str) -> String {
    format!("session:{}", digest::of_bytes(key))
}
