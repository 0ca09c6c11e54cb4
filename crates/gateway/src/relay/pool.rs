//! The connections to servers, kept for each caller and bounded in number.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::join_all;
use serde_json::json;
use wardsmith_checkpoint::sync::lock;
use wardsmith_service::Limits;

use super::link::{Link, Slot};
use super::{Relay, Session, unavailable};
use crate::revision::our_info;
use crate::servers::Server;
use crate::upstream::{Greeting, UpstreamError};
use crate::wire::RpcError;

/// How long one server may keep the others' answers waiting. It joins them when it is ready.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Pool {
    servers: Vec<Arc<Server>>,
    relay: Weak<Relay>,
    max_processes: usize,
    /// By server and owner.
    slots: Mutex<HashMap<(usize, String), Arc<Slot>>>,
}

impl Pool {
    pub(super) fn new(servers: Vec<Server>, relay: Weak<Relay>, limits: &Limits) -> Self {
        let servers = servers.into_iter().map(Arc::new).collect();
        Self { servers, relay, max_processes: limits.processes, slots: Mutex::default() }
    }

    pub(super) fn is_single(&self) -> bool {
        self.servers.len() == 1
    }

    /// Reads something from every server that is up, and again if one turns out to have forgotten its session.
    pub(super) async fn read_each<T, F: Future<Output = Result<T, UpstreamError>>>(
        &self,
        session: &Session,
        read: impl Fn(Arc<Link>) -> F,
    ) -> Result<Vec<(Arc<Link>, Result<T, UpstreamError>)>, RpcError> {
        let mut is_first = true;
        loop {
            let links = self.links(session).await?;
            let all = join_all(links.iter().cloned().map(&read)).await;
            let forgot = all.iter().any(|read| matches!(read, Err(UpstreamError::SessionExpired)));
            if !(forgot && std::mem::take(&mut is_first)) {
                return Ok(links.into_iter().zip(all).collect());
            }
        }
    }

    /// A session's place at each server, connected or not.
    pub(super) fn slots<'a>(&self, session: &'a Session) -> &'a [Arc<Slot>] {
        session.slots.get_or_init(|| {
            let mut slots = lock(&self.slots);
            let of = |(index, server): (usize, &Arc<Server>)| {
                let revision = session.greeting.revision;
                let owner = if server.shared { revision.name() } else { &session.owner };
                let slot = slots.entry((index, owner.to_owned())).or_insert_with(|| {
                    // A shared server is told of no capabilities: its questions could reach the wrong caller.
                    let greeting = match server.shared {
                        true => Greeting { revision, capabilities: json!({}), info: our_info() },
                        false => session.greeting.clone(),
                    };
                    Slot::new(server.clone(), greeting, self.relay.clone())
                });
                slot.clone()
            };
            self.servers.iter().enumerate().map(of).collect()
        })
    }

    /// Connects to all of a session's servers at once. Fails only if there is one server and it is down.
    pub(super) async fn links(&self, session: &Session) -> Result<Vec<Arc<Link>>, RpcError> {
        match self.slots(session) {
            [only] => Ok(vec![only.link().await.map_err(|error| unavailable(&only.server, &error))?]),
            slots => Ok(join_all(slots.iter().map(Slot::link_if_prompt)).await.into_iter().flatten().collect()),
        }
    }

    pub(super) fn all(&self) -> Vec<Arc<Slot>> {
        lock(&self.slots).values().cloned().collect()
    }

    /// Makes sure that one more process may start, by stopping the one that has been idle longest.
    pub(super) fn make_room(&self) -> Result<(), UpstreamError> {
        let mut running = self.all();
        running.retain(|slot| slot.server.command_line().is_some() && slot.is_connected());
        if running.len() < self.max_processes {
            return Ok(());
        }
        let idlest = running.iter().filter_map(|slot| Some((slot.idle_for()?, slot))).max_by_key(|(idle, _)| *idle);
        let full = || UpstreamError::Start(format!("all {} server processes are busy", self.max_processes));
        tokio::spawn(idlest.ok_or_else(full)?.1.disconnect());
        Ok(())
    }

    /// Drops the connections that no session can use again, and those that none has used for `idle_limit`.
    pub(super) fn tidy(&self, idle_limit: Option<Duration>) {
        lock(&self.slots).retain(|(_, owner), slot| {
            let expired = |idle| owner.starts_with("session ") || idle_limit.is_some_and(|limit| idle > limit);
            // Sessions and requests hold their slots, so ours is the only reference to one that is not in use.
            let done = Arc::strong_count(slot) == 1 && slot.idle_for().is_some_and(expired);
            if done {
                tokio::spawn(slot.disconnect());
            }
            !done
        });
    }

    pub(super) async fn settle(&self) {
        join_all(self.all().iter().map(|slot| slot.settle())).await;
    }

    pub(super) async fn close(&self) {
        join_all(self.all().iter().map(|slot| slot.disconnect())).await;
    }

    pub(super) fn never_started(&self) -> Option<String> {
        let ([server], slots) = (self.servers.as_slice(), self.all()) else { return None };
        let failures: Option<Vec<_>> = slots.iter().map(|slot| slot.first_failure()).collect();
        Some(format!("server `{}` {}", server.name, failures?.first()?))
    }
}
