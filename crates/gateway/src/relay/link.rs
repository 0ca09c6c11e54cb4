//! One owner's connection to one server, made again whenever it breaks.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio::time::{Instant, timeout, timeout_at};
use wardsmith_checkpoint::sync::lock;

use super::catalogue::Catalogue;
use super::pool::PATIENCE;
use super::{Relay, Session};
use crate::servers::Server;
use crate::upstream::{Audience, Event, Free, Greeting, Outgoing, Upstream, UpstreamError};
use crate::wire::object;

/// Long enough for `npx` or `uvx` to fetch a server first.
const CONNECT_LIMIT: Duration = Duration::from_secs(60);
/// How long a failure to connect stands before the next try.
const BACK_OFF: Duration = Duration::from_secs(1);

type Connecting = Shared<BoxFuture<'static, Result<Arc<Link>, UpstreamError>>>;

pub(super) struct Slot {
    pub server: Arc<Server>,
    greeting: Greeting,
    relay: Weak<Relay>,
    state: Mutex<State>,
}

struct State {
    attempt: Option<Attempt>,
    used: Instant,
    ever_connected: bool,
    /// A list went out without this server, so its clients are told when it comes up.
    missed: bool,
    listeners: Vec<Weak<Session>>,
    watches: HashMap<Topic, Weak<Watch>>,
}

struct Attempt {
    outcome: Connecting,
    task: AbortHandle,
    started: Instant,
    /// Until when other servers' answers wait for it.
    awaited_until: Instant,
}

/// A live connection.
pub(super) struct Link {
    pub server: Arc<Server>,
    pub upstream: Arc<Upstream>,
    /// Counts the server's notices that its tools have changed.
    pub changes: Arc<AtomicU64>,
    pub catalogue: tokio::sync::Mutex<Option<Arc<Catalogue>>>,
    /// A person has accepted the server's instructions.
    pub vouched: AtomicBool,
    /// Our subscription to a stateless server's list changes.
    _listening: Option<Listening>,
}

impl Slot {
    pub(super) fn new(server: Arc<Server>, greeting: Greeting, relay: Weak<Relay>) -> Arc<Self> {
        let (attempt, listeners, watches) = Default::default();
        let state = State { attempt, used: Instant::now(), ever_connected: false, missed: false, listeners, watches };
        Arc::new(Self { server, greeting, relay, state: Mutex::new(state) })
    }

    /// The connection, made now if there is none.
    pub(super) async fn link(self: &Arc<Self>) -> Result<Arc<Link>, UpstreamError> {
        self.attempt().0.await
    }

    /// The connection, unless waiting for it would hold up the other servers.
    pub(super) async fn link_if_prompt(self: &Arc<Self>) -> Option<Arc<Link>> {
        let (outcome, deadline) = self.attempt();
        let link = timeout_at(deadline, outcome).await.ok().and_then(Result::ok);
        lock(&self.state).missed |= link.is_none();
        link
    }

    fn attempt(self: &Arc<Self>) -> (Connecting, Instant) {
        let (mut state, now) = (lock(&self.state), Instant::now());
        state.used = now;
        let patience = match state.attempt.as_ref().map(|attempt| (attempt, attempt.finished())) {
            Some((_, Some(Ok(link)))) if !link.upstream.is_open() => PATIENCE,
            Some((attempt, Some(Err(_)))) if now > attempt.started + BACK_OFF => BACK_OFF,
            Some((attempt, _)) => return (attempt.outcome.clone(), attempt.awaited_until),
            None => PATIENCE,
        };
        let task = tokio::spawn(self.clone().connect());
        let (abort, stopped) = (task.abort_handle(), UpstreamError::Ended("was disconnected".into()));
        let outcome = task.map(|joined| joined.unwrap_or(Err(stopped))).boxed().shared();
        state.attempt =
            Some(Attempt { outcome: outcome.clone(), task: abort, started: now, awaited_until: now + patience });
        (outcome, now + patience)
    }

    async fn connect(self: Arc<Self>) -> Result<Arc<Link>, UpstreamError> {
        let relay = self.relay.upgrade().ok_or_else(|| UpstreamError::Start("the gateway is stopping".into()))?;
        let changes = Arc::new(AtomicU64::new(0));
        let audience = self.audience(changes.clone());
        let connecting = async {
            if self.server.command_line().is_some() {
                relay.pool.make_room()?;
            }
            let upstream = Upstream::connect(&self.server, &self.greeting, relay.limits.message_bytes, Some(audience));
            timeout(CONNECT_LIMIT, upstream).await.map_err(|_| UpstreamError::Silent(CONNECT_LIMIT))?
        };
        let upstream = connecting.await.inspect_err(|error| {
            relay.checkpoint.metrics().count_server_failure(&self.server.name);
            tracing::error!(server = self.server.name, "the server {error}");
        })?;
        let _listening = listen_for_changes(&upstream).await;
        let (missed, watches) = {
            let mut state = lock(&self.state);
            state.ever_connected = true;
            (std::mem::take(&mut state.missed), state.watches.values().filter_map(Weak::upgrade).collect::<Vec<_>>())
        };
        for watch in watches {
            let _ = watch.begin(&upstream).await;
        }
        if missed {
            for list in ["tools", "prompts", "resources"] {
                if upstream.hello().capabilities.contains_key(list) {
                    relay.announce_to(self.listeners(), &format!("notifications/{list}/list_changed"));
                }
            }
        }
        let (catalogue, vouched) = Default::default();
        Ok(Arc::new(Link { server: self.server.clone(), upstream, changes, catalogue, vouched, _listening }))
    }

    /// Passes what the server sends unasked to the relay, in order.
    fn audience(self: &Arc<Self>, changes: Arc<AtomicU64>) -> Audience {
        let (sender, mut events) = mpsc::channel(1024);
        let (slot, relay) = (Arc::downgrade(self), self.relay.clone());
        tokio::spawn(async move {
            while let (Some(event), Some(slot), Some(relay)) = (events.recv().await, slot.upgrade(), relay.upgrade()) {
                relay.distribute(&slot, event);
            }
        });
        Arc::new(move |event| {
            // Counted at once, so that no call which follows the notice is judged by the old definitions.
            if matches!(&event, Event::Notification { method, .. } if method == "notifications/tools/list_changed") {
                changes.fetch_add(1, Relaxed);
            }
            let _ = sender.try_send(event);
        })
    }

    /// The connection, if there is one already.
    pub(super) fn current(&self) -> Option<Arc<Link>> {
        lock(&self.state).attempt.as_ref()?.finished()?.ok().filter(|link| link.upstream.is_open())
    }

    /// Connected, or on the way.
    pub(super) fn is_connected(&self) -> bool {
        let finished = lock(&self.state).attempt.as_ref().map(Attempt::finished);
        finished.is_some_and(|finished| finished.is_none_or(|link| link.is_ok_and(|link| link.upstream.is_open())))
    }

    /// `None` while it is connecting or has requests in flight.
    pub(super) fn idle_for(&self) -> Option<Duration> {
        let state = lock(&self.state);
        let busy = match &state.attempt {
            Some(attempt) => attempt.finished()?.is_ok_and(|link| link.upstream.is_busy()),
            None => false,
        };
        (!busy).then(|| state.used.elapsed())
    }

    pub(super) fn first_failure(&self) -> Option<UpstreamError> {
        let state = lock(&self.state);
        state.attempt.as_ref().filter(|_| !state.ever_connected)?.finished()?.err()
    }

    pub(super) async fn settle(&self) {
        let pending =
            lock(&self.state).attempt.as_ref().map(|attempt| (attempt.awaited_until, attempt.outcome.clone()));
        if let Some((deadline, outcome)) = pending {
            let _ = timeout_at(deadline, outcome).await;
        }
    }

    /// Gives up the connection at once. The future ends the server.
    pub(super) fn disconnect(&self) -> impl Future<Output = ()> + use<> {
        let attempt = lock(&self.state).attempt.take();
        async move {
            let Some(attempt) = attempt else { return };
            attempt.task.abort();
            if let Ok(link) = attempt.outcome.await {
                link.upstream.close().await;
            }
        }
    }

    pub(super) fn add_listener(&self, session: &Arc<Session>) {
        let mut state = lock(&self.state);
        state.listeners.retain(|listener| listener.strong_count() > 0);
        state.listeners.push(Arc::downgrade(session));
    }

    pub(super) fn listeners(&self) -> Vec<Arc<Session>> {
        lock(&self.state).listeners.iter().filter_map(Weak::upgrade).collect()
    }

    /// Has the server tell us of a topic, for as long as any client holds the result.
    pub(super) async fn watch(self: &Arc<Self>, topic: Topic) -> Result<Arc<Watch>, UpstreamError> {
        let link = self.link().await?;
        let watch = {
            let mut state = lock(&self.state);
            if let Some(watch) = state.watches.get(&topic).and_then(Weak::upgrade) {
                return Ok(watch);
            }
            let watch = Arc::new(Watch { topic: topic.clone(), subscription: Mutex::default() });
            state.watches.retain(|_, watch| watch.strong_count() > 0);
            state.watches.insert(topic, Arc::downgrade(&watch));
            watch
        };
        watch.begin(&link.upstream).await.map(|()| watch)
    }
}

impl Attempt {
    fn finished(&self) -> Option<Result<Arc<Link>, UpstreamError>> {
        let done = self.task.is_finished();
        done.then(|| tokio::task::unconstrained(self.outcome.clone()).now_or_never()).flatten()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Resource(String),
    Task(String),
}

/// Our subscription to one topic, which ends when this is dropped.
pub(super) struct Watch {
    topic: Topic,
    subscription: Mutex<Option<Subscription>>,
}

enum Subscription {
    Stream { _open: Listening },
    Registered(Weak<Upstream>),
}

impl Watch {
    async fn begin(&self, upstream: &Arc<Upstream>) -> Result<(), UpstreamError> {
        let stream = |filter| async { Subscription::Stream { _open: Listening::open(upstream, filter).await } };
        let subscription = match (&self.topic, upstream.hello().revision.is_stateless()) {
            (Topic::Resource(uri), true) => stream(json!({"resourceSubscriptions": [uri]})).await,
            (Topic::Task(id), true) => stream(json!({"taskIds": [id]})).await,
            (Topic::Resource(uri), false) => {
                let subscribing = upstream.ask(Free::Subscribe, object(json!({"uri": uri})));
                timeout(PATIENCE, subscribing).await.map_err(|_| UpstreamError::Silent(PATIENCE))??;
                Subscription::Registered(Arc::downgrade(upstream))
            }
            (Topic::Task(_), false) => return Ok(()),
        };
        *lock(&self.subscription) = Some(subscription);
        Ok(())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let (Some(Subscription::Registered(upstream)), Topic::Resource(uri)) =
            (&*lock(&self.subscription), &self.topic)
            && let (Some(upstream), Ok(runtime)) = (upstream.upgrade(), tokio::runtime::Handle::try_current())
        {
            let params = object(json!({"uri": uri}));
            runtime.spawn(async move { timeout(PATIENCE, upstream.ask(Free::Unsubscribe, params)).await });
        }
    }
}

async fn listen_for_changes(upstream: &Arc<Upstream>) -> Option<Listening> {
    let hello = upstream.hello();
    let announces = |list: &&str| hello.capabilities.get(*list).is_some_and(|list| list["listChanged"] == true);
    let lists = ["tools", "prompts", "resources"].into_iter().filter(announces);
    let filter: Value = lists.map(|list| (format!("{list}ListChanged"), true)).collect();
    if hello.revision.is_stateless() && filter != json!({}) {
        Some(Listening::open(upstream, filter).await)
    } else {
        None
    }
}

/// A `subscriptions/listen` request that is renewed whenever its stream breaks, until this is dropped.
struct Listening(AbortHandle);

impl Listening {
    async fn open(upstream: &Arc<Upstream>, filter: Value) -> Self {
        let request = Outgoing::new(Free::Listen, object(json!({"notifications": filter})));
        let mut exchange = upstream.send(request.clone()).await;
        // Changes are reported from the acknowledgement on.
        let mut ended = matches!(timeout(BACK_OFF, exchange.next()).await, Ok(Event::Done(_)));
        let upstream = Arc::downgrade(upstream);
        let renewing = tokio::spawn(async move {
            while !ended {
                ended = matches!(exchange.result().await, Err(UpstreamError::Refused(_)));
                tokio::time::sleep(BACK_OFF).await;
                match upstream.upgrade().filter(|upstream| upstream.is_open() && !ended) {
                    Some(upstream) => exchange = upstream.send(request.clone()).await,
                    None => return,
                }
            }
        });
        Self(renewing.abort_handle())
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.abort();
    }
}
