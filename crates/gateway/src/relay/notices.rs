//! Notifications, subscriptions, and the questions that a server asks outside any request.

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::join_all;
use serde_json::{Value, json};
use wardsmith_checkpoint::Attempt;
use wardsmith_checkpoint::sync::lock;

use super::link::{Slot, Topic};
use super::pool::PATIENCE;
use super::{Client, Relay, Request, Session, prose, required, unavailable};
use crate::revision::key;
use crate::servers::Server;
use crate::upstream::{Event, Free, Question, UpstreamError};
use crate::wire::{Message, Object, Reply, RpcError, object, set_meta, take_meta, text};

const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const MAX_WATCHES: usize = 1024;

impl Relay {
    /// Takes a notification from a client. Only those known to carry nothing go on, and they go without parameters:
    /// a `tools/call` with no id is a notification too.
    pub(crate) async fn notified(&self, session: &Session, method: &str) {
        if method == "notifications/roots/list_changed" && session.can_answer("roots/list") {
            let links = self.pool.slots(session).iter().filter_map(|slot| slot.current());
            for link in links.filter(|link| !link.server.shared && !link.upstream.hello().revision.is_stateless()) {
                link.upstream.notify("roots/list_changed", Object::new()).await;
            }
        }
    }

    /// Hands on what a server sent outside any request.
    pub(super) fn distribute(self: &Arc<Self>, slot: &Slot, event: Event) {
        match event {
            Event::Notification { method, params } => {
                for session in slot.listeners().iter().filter(|session| wants(session, &slot.server, &method, &params))
                {
                    let Some(outbox) = session.standing.borrow().clone() else { continue };
                    if let Some(message) = self.screen(session, &slot.server, &method, params.clone()) {
                        let _ = outbox.try_send(message);
                    }
                }
            }
            Event::Question(question) => {
                let able = |session: &Arc<Session>| !session.is_stateless() && session.can_answer(&question.method);
                let Some(session) = slot.listeners().into_iter().find(able).filter(|_| !slot.server.shared) else {
                    return;
                };
                let (relay, server) = (self.clone(), slot.server.clone());
                tokio::spawn(async move {
                    // Servers ask for roots as soon as we have greeted them, which is before the client is ready.
                    let mut standing = session.standing.subscribe();
                    let ready = async { standing.wait_for(Option::is_some).await.ok()?.clone() };
                    if let Ok(Some(outbox)) = tokio::time::timeout(PATIENCE, ready).await {
                        relay.put_question(Client { session, outbox }, server, question).await;
                    }
                });
            }
            Event::Done(_) => {}
        }
    }

    /// Relays a server's request to a client of the handshake era, and the answer back, judging both.
    pub(super) async fn put_question(self: Arc<Self>, client: Client, server: Arc<Server>, question: Question) {
        if !client.session.can_answer(&question.method) {
            return;
        }
        let asking = async {
            if let Some(text) = prose(&question.params, &["_meta"]) {
                self.note(&client.session, &server, &question.method, &text)?;
            }
            let reply = client.ask(&question.method, question.params.clone()).await;
            let sent = reply.clone().map_or_else(|error| *error.0, Value::Object);
            if !super::rounds::is_roots(&sent) {
                self.authorize(&client, &Attempt::outflow(&question.method, sent).on(&server.name), false).await?;
            }
            reply
        };
        if let Some(reply) = question.withdrawn.run_until_cancelled(asking).await {
            question.answer(reply);
        }
    }

    /// A server's notification as the client should get it, once its text is recorded. `None` if it should not.
    pub(super) fn screen(
        &self,
        session: &Session,
        server: &Server,
        method: &str,
        mut params: Object,
    ) -> Option<Message> {
        take_meta(&mut params, key::SUBSCRIPTION);
        match method {
            "notifications/message" if !wants_log(session, &params) => return None,
            "notifications/tasks" | "notifications/tasks/status" => self.observe_task(session, server, &params).ok()?,
            _ => {
                let own = if method == "notifications/resources/updated" { "uri" } else { key::PROGRESS };
                if let Some(text) = prose(&params, &[own, "_meta"]) {
                    self.note(session, server, method, &text).ok()?;
                }
            }
        }
        Some(addressed(session, method, params))
    }

    /// Tells every client that a list has changed.
    pub(super) fn announce(&self, method: &str) {
        let mut seen = HashSet::new();
        let listeners = self.pool.all().into_iter().flat_map(|slot| slot.listeners());
        self.announce_to(listeners.filter(|session| seen.insert(Arc::as_ptr(session))).collect(), method);
    }

    pub(super) fn announce_to(&self, sessions: Vec<Arc<Session>>, method: &str) {
        for session in sessions.iter().filter(|session| wants_list(session, method)) {
            if let Some(outbox) = &*session.standing.borrow() {
                let _ = outbox.try_send(addressed(session, method, Object::new()));
            }
        }
    }

    pub(super) async fn set_log_level(&self, request: Request) -> Reply {
        let (session, level) = (&request.client.session, required(&request.params, "level")?);
        if !LOG_LEVELS.contains(&level) {
            return Err(RpcError::invalid_params(format!("`level` must be one of {}", LOG_LEVELS.join(", "))));
        }
        lock(&session.interest).log_level = Some(level.to_owned());
        let mut links = self.pool.links(session).await?;
        links.retain(|link| {
            let hello = link.upstream.hello();
            hello.capabilities.contains_key("logging") && !hello.revision.is_stateless() && !link.server.shared
        });
        let telling = links.iter().map(|link| link.upstream.ask(Free::SetLogLevel, object(json!({"level": level}))));
        let _ = tokio::time::timeout(PATIENCE, join_all(telling)).await;
        Ok(Object::new())
    }

    pub(super) async fn subscribe(&self, request: Request) -> Reply {
        self.watch_resource(&request.client, required(&request.params, "uri")?).await.map(|()| Object::new())
    }

    pub(super) fn unsubscribe(&self, request: &Request) -> Reply {
        let topic = Topic::Resource(required(&request.params, "uri")?.to_owned());
        lock(&request.client.session.interest).watches.remove(&topic);
        Ok(Object::new())
    }

    async fn watch_resource(&self, client: &Client, uri: &str) -> Result<(), RpcError> {
        let slot = self.find_resource(&client.session, uri).await?;
        self.authorize(client, &Attempt::resource("resources/subscribe", uri).on(&slot.server.name), false).await?;
        self.watch(&client.session, &slot, Topic::Resource(uri.to_owned())).await
    }

    async fn watch(&self, session: &Session, slot: &Arc<Slot>, topic: Topic) -> Result<(), RpcError> {
        if lock(&session.interest).watches.len() >= MAX_WATCHES {
            return Err(RpcError::invalid_params(format!("a client may have {MAX_WATCHES} subscriptions")));
        }
        let watch = match slot.watch(topic.clone()).await {
            Err(UpstreamError::Refused(error)) => {
                self.note_reply(session, &slot.server, "an error", &Err(error.clone()))?;
                return Err(error);
            }
            other => other.map_err(|error| unavailable(&slot.server, &error))?,
        };
        lock(&session.interest).watches.insert(topic, watch);
        Ok(())
    }

    /// Serves `subscriptions/listen`, which lasts until the client cancels it.
    pub(super) async fn listen(&self, request: Request) -> Reply {
        let Request { client, id, params, .. } = request;
        let asked = params.get("notifications").filter(|filter| filter.is_object());
        let asked = asked.ok_or_else(|| RpcError::invalid_params("`notifications` must be an object"))?;
        let session = &client.session;
        let offered = self.capabilities(session, &self.pool.links(session).await?);
        let mut granted = Object::new();
        for list in ["tools", "prompts", "resources"] {
            let name = format!("{list}ListChanged");
            if asked[&name] == true && offered.get(list).is_some_and(|list| list["listChanged"] == true) {
                granted.insert(name, true.into());
            }
        }
        for field in ["resourceSubscriptions", "taskIds"] {
            let Some(names) = asked[field].as_array() else { continue };
            let mut watched = Vec::new();
            for name in names.iter().filter_map(Value::as_str).take(MAX_WATCHES) {
                let watching = match field {
                    "taskIds" => match self.find_task(session, name) {
                        Ok((slot, _)) => self.watch(session, &slot, Topic::Task(name.to_owned())).await,
                        Err(error) => Err(error),
                    },
                    _ => self.watch_resource(&client, name).await,
                };
                watched.extend(watching.ok().map(|()| name));
            }
            granted.insert(field.into(), watched.into());
        }
        let acknowledged = object(json!({"notifications": granted}));
        lock(&session.interest).listening = Some((id, granted));
        let _ = client.outbox.send(addressed(session, "notifications/subscriptions/acknowledged", acknowledged)).await;
        session.standing.send_replace(Some(client.outbox.clone()));
        self.attach(session);
        std::future::pending().await
    }
}

/// Whether a notification that belongs to no request is for this session.
fn wants(session: &Session, server: &Server, method: &str, params: &Object) -> bool {
    let watches = |topic: fn(String) -> Topic, field| {
        text(params, field).is_some_and(|name| lock(&session.interest).watches.contains_key(&topic(name.to_owned())))
    };
    match method {
        "notifications/resources/updated" => watches(Topic::Resource, "uri"),
        "notifications/tasks" => watches(Topic::Task, "taskId"),
        // Screening drops the status of another caller's task.
        "notifications/tasks/status" => !session.is_stateless(),
        _ if method.ends_with("/list_changed") => wants_list(session, method),
        _ => !session.is_stateless() && !server.shared && method != "notifications/subscriptions/acknowledged",
    }
}

fn wants_list(session: &Session, method: &str) -> bool {
    let list = method.split('/').nth(1).unwrap_or_default();
    let listening = &lock(&session.interest).listening;
    listening.as_ref().is_none_or(|(_, filter)| filter.contains_key(&format!("{list}ListChanged")))
}

/// A stateless client gets log messages only if it asked for them.
fn wants_log(session: &Session, params: &Object) -> bool {
    let rank = |level: Option<&str>| LOG_LEVELS.iter().position(|known| Some(*known) == level);
    match lock(&session.interest).log_level.as_deref() {
        None => !session.is_stateless(),
        least => rank(text(params, "level")) >= rank(least),
    }
}

fn addressed(session: &Session, method: &str, mut params: Object) -> Message {
    if let Some((id, _)) = &lock(&session.interest).listening {
        set_meta(&mut params, key::SUBSCRIPTION, id.clone());
    }
    Message::notification(method, params)
}
