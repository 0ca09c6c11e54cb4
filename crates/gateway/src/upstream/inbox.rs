//! Sorts what a server sends: to the request that it belongs to, or to whoever listens to the connection.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use wardsmith_checkpoint::sync::lock;

use super::{Outgoing, Question, Transport, UpstreamError};
use crate::revision::key;
use crate::wire::{Malformed, Message, Object, Reply, meta};

/// How many events may wait for one request's client. Past it, notifications are dropped; the answer never is.
const BACKLOG: usize = 4096;
const MAX_QUESTIONS: usize = 256;

pub(crate) enum Event {
    Notification { method: String, params: Object },
    Question(Question),
    Done(Result<Reply, UpstreamError>),
}

/// Takes the events that belong to no request. It is called before any later message is handed on, and must not block.
pub(crate) type Audience = Arc<dyn Fn(Event) + Send + Sync>;

pub(super) struct Inbox {
    state: Mutex<State>,
    audience: Option<Audience>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    waiting: BTreeMap<u64, Waiting>,
    /// The server's unanswered requests, by its ids.
    questions: Vec<(Value, CancellationToken)>,
    /// Cleared on closing, which breaks the cycle with the transport.
    transport: Option<Transport>,
    closed: Option<UpstreamError>,
}

struct Waiting {
    events: mpsc::Sender<Event>,
    session: Option<u64>,
    /// Whether a server may put questions to the client in the course of it.
    takes_input: bool,
}

impl Inbox {
    pub(super) fn new(audience: Option<Audience>) -> Self {
        Self { state: Mutex::default(), audience }
    }

    pub(super) fn has_audience(&self) -> bool {
        self.audience.is_some()
    }

    pub(super) fn answer_through(&self, transport: &Transport) {
        let mut state = lock(&self.state);
        state.transport = state.closed.is_none().then(|| transport.clone());
    }

    /// Gives a request its id, and the channel on which its events will come.
    pub(super) fn expect(&self, request: &Outgoing) -> (u64, mpsc::Receiver<Event>) {
        let (events, receiver) = mpsc::channel(BACKLOG);
        let takes_input = request.session.is_some()
            && matches!(request.method(), "tools/call" | "prompts/get" | "resources/read" | "tasks/result");
        let mut state = lock(&self.state);
        state.last_id += 1;
        let id = state.last_id;
        if state.closed.is_none() {
            state.waiting.insert(id, Waiting { events, session: request.session, takes_input });
        }
        (id, receiver)
    }

    /// Whether the request was still waiting.
    pub(super) fn forget(&self, id: u64) -> bool {
        lock(&self.state).waiting.remove(&id).is_some()
    }

    pub(super) fn awaits(&self, id: u64) -> bool {
        lock(&self.state).waiting.contains_key(&id)
    }

    pub(super) fn is_busy(&self) -> bool {
        lock(&self.state).waiting.values().any(|waiting| waiting.session.is_some())
    }

    pub(super) fn is_open(&self) -> bool {
        lock(&self.state).closed.is_none()
    }

    pub(super) fn why_closed(&self) -> UpstreamError {
        lock(&self.state).closed.clone().unwrap_or_else(|| UpstreamError::Ended("was disconnected".into()))
    }

    /// Fails one request. If the session is gone, no more are taken, and those in flight learn their own fate: the
    /// server may have begun them.
    pub(super) fn fail(&self, id: u64, error: UpstreamError) {
        if matches!(error, UpstreamError::SessionExpired) {
            lock(&self.state).closed.get_or_insert(UpstreamError::Ended("forgot our session".into()));
        }
        self.finish(id, Err(error));
    }

    /// Fails every request, now and later.
    pub(super) fn close(&self, why: UpstreamError) {
        let mut state = lock(&self.state);
        state.closed.get_or_insert(why);
        state.waiting.clear();
        state.transport = None;
        state.questions.drain(..).for_each(|(_, withdrawn)| withdrawn.cancel());
    }

    pub(super) fn finish(&self, id: u64, outcome: Result<Reply, UpstreamError>) {
        if let Some(waiting) = lock(&self.state).waiting.remove(&id) {
            let _ = waiting.events.try_send(Event::Done(outcome));
        }
    }

    /// Takes one message. `stream` is the request on whose HTTP response it came.
    pub(super) fn deliver(&self, message: Result<Message, Malformed>, stream: Option<u64>) {
        match message {
            Ok(Message::Response { id, reply }) => {
                // Some servers give a numeric id back as a string.
                let ours = id.as_u64().or_else(|| id.as_str()?.parse().ok());
                // An error about the request as a whole may come with no id.
                if let Some(id) = ours.or(stream.filter(|_| reply.is_err())) {
                    self.finish(id, Ok(reply));
                }
            }
            Ok(Message::Request { id, method, params }) => self.question(id, method, params, stream),
            Ok(Message::Notification { method, params }) => self.notification(method, params, stream),
            Err(Malformed { id, error }) => match id.as_u64() {
                Some(id) => self.finish(id, Err(UpstreamError::Protocol(error.message().to_owned()))),
                None => tracing::warn!("dropped a server's output that is not an MCP message"),
            },
        }
    }

    fn question(&self, id: Value, method: String, params: Object, stream: Option<u64>) {
        let mut state = lock(&self.state);
        let Some(transport) = state.transport.clone() else { return };
        let withdrawn = CancellationToken::new();
        let question = Question { method, params, withdrawn: withdrawn.clone(), owed: Some((id.clone(), transport)) };
        if question.method == "ping" {
            return question.answer(Ok(Object::new()));
        }
        state.questions.retain(|(_, settled)| !settled.is_cancelled());
        if state.questions.len() < MAX_QUESTIONS {
            state.questions.push((id, withdrawn));
            let owner = stream.or_else(|| state.likely_cause());
            let owner = owner.filter(|id| state.waiting.get(id).is_some_and(|waiting| waiting.takes_input));
            drop(state);
            self.hand(owner, Event::Question(question));
        }
    }

    fn notification(&self, method: String, params: Object, stream: Option<u64>) {
        let state = lock(&self.state);
        let owner = match method.as_str() {
            "notifications/cancelled" => {
                let named = state.questions.iter().filter(|(id, _)| Some(id) == params.get("requestId"));
                return named.for_each(|(_, withdrawn)| withdrawn.cancel());
            }
            "notifications/progress" => match params.get(key::PROGRESS).and_then(Value::as_u64) {
                Some(id) if state.waiting.contains_key(&id) => Some(id),
                _ => return,
            },
            "notifications/subscriptions/acknowledged" => {
                stream.or_else(|| meta(&params, key::SUBSCRIPTION).and_then(Value::as_u64))
            }
            "notifications/resources/updated" | "notifications/tasks" | "notifications/tasks/status" => None,
            _ if method.ends_with("/list_changed") => None,
            _ => {
                let owner = stream.or_else(|| state.likely_cause());
                owner.filter(|id| state.waiting.get(id).is_some_and(|waiting| waiting.session.is_some()))
            }
        };
        drop(state);
        self.hand(owner, Event::Notification { method, params });
    }

    fn hand(&self, owner: Option<u64>, event: Event) {
        let events = owner.and_then(|id| Some(lock(&self.state).waiting.get(&id)?.events.clone()));
        match (events, &self.audience) {
            (Some(events), _) if events.capacity() > 1 => drop(events.try_send(event)),
            (None, Some(audience)) => audience(event),
            _ => {}
        }
    }
}

impl State {
    /// Stdio does not say which request a log line or a question comes from. The newest is taken, but only when all
    /// those in flight are one client's, so that nothing meant for one is shown to another.
    fn likely_cause(&self) -> Option<u64> {
        let mut candidates = self.waiting.iter().rev().filter(|(_, waiting)| waiting.takes_input);
        let (id, newest) = candidates.next()?;
        candidates.all(|(_, other)| other.session == newest.session).then_some(*id)
    }
}
