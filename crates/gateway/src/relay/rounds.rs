//! Requests in the course of which a server asks the client for something.
//!
//! In the handshake era the server sends a request of its own and waits. In the stateless era it answers
//! `input_required`, and the client repeats the request with its answers. Either kind of client may face either kind
//! of server. A stateless client only ever holds a random token of ours, good once, for one caller and one call; the
//! server's own state stays in the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_checkpoint::sync::lock;
use wardsmith_checkpoint::{Attempt, Permit, Refusal, Resumed, digest};

use super::link::{Link, Slot};
use super::{Client, Relay, Request, Session, unavailable};
use crate::revision::key;
use crate::upstream::{Event, Exchange, Outgoing, Question, UpstreamError};
use crate::wire::{Object, Reply, RpcError, code, object, text};

/// How long a client has to come back with its answers.
const ROUND_LIFE: Duration = Duration::from_secs(15 * 60);
const MAX_ROUNDS: usize = 32;
const MAX_PARKED: usize = 1024;
/// Our keys in `inputRequests`.
const APPROVAL: &str = "wardsmith-approval";
const QUESTION: &str = "question";

/// What a token stands for.
#[derive(Default, Serialize, Deserialize)]
struct Round {
    /// Set once the call has been paid for and has reached its server.
    resumed: Option<Resumed>,
    /// The approval that the client was asked for.
    approval: Option<String>,
    /// The parameters that the server is owed in the next round.
    carried: Object,
    /// The key of the waiting call, if its server is of the handshake era.
    parked: Option<String>,
}

/// A call that waits at its server while a stateless client fetches an answer.
pub(super) struct Parked {
    exchange: Exchange,
    question: Question,
    since: Instant,
}

pub(super) enum Cleared {
    Go {
        permit: Permit,
        parked: Option<Box<Parked>>,
    },
    /// This result asks the client for a person's approval.
    Asking(Object),
    Refused(Box<Refusal>),
}

/// A permitted request, and who stands at each end of it.
pub(super) struct Journey<'a> {
    pub client: &'a Client,
    pub slot: &'a Arc<Slot>,
    pub link: Arc<Link>,
    pub permit: &'a Permit,
}

/// Where following a request stopped.
pub(super) enum Stop {
    Done(Result<Reply, UpstreamError>),
    Asked(Question),
}

pub(super) fn wants_input(reply: &Reply) -> bool {
    reply.as_ref().is_ok_and(|result| text(result, "resultType") == Some("input_required"))
}

/// Whether an answer is a list of roots, which the host program sets and no model writes.
pub(super) fn is_roots(answer: &Value) -> bool {
    answer["roots"].is_array()
        && answer.as_object().is_some_and(|all| all.keys().all(|key| key == "roots" || key == "_meta"))
}

impl Relay {
    /// Judges a request afresh in each round, and leaves in its parameters what its server is owed.
    pub(super) async fn clear(&self, request: &mut Request, mut attempt: Attempt) -> Result<Cleared, RpcError> {
        let (client, params) = (&request.client, &mut request.params);
        let mut round = match params.shift_remove("requestState") {
            Some(token) => self.redeem(&client.session, &attempt, &token)?,
            None => Round::default(),
        };
        if let Some(id) = round.approval.take() {
            let answers = params.shift_remove("inputResponses").unwrap_or_default();
            if let Err(refusal) = self.take_answer(&client.session, &id, &answers[APPROVAL]) {
                return Ok(Cleared::Refused(refusal));
            }
        }
        params.append(&mut round.carried);
        attempt.resumed = round.resumed;

        // Answers are judged first, so that a refusal of them spends nothing.
        let only_roots = |answers: &Value| answers.as_object().is_some_and(|answers| answers.values().all(is_roots));
        let answers = params.get("inputResponses").filter(|answers| !only_roots(answers)).map(|answers| {
            Attempt::outflow("inputResponses", answers.clone()).on(attempt.server.as_deref().unwrap_or_default())
        });
        let judged = async {
            if let Some(answers) = answers {
                Box::pin(self.authorize(client, &answers, true)).await?;
            }
            self.authorize(client, &attempt, true).await
        };
        match judged.await {
            Ok(permit) => {
                let parked = round.parked.map(|key| lock(&self.parked).remove(&key).ok_or_else(unknown_state));
                Ok(Cleared::Go { permit, parked: parked.transpose()?.map(Box::new) })
            }
            Err(refusal) => match refusal
                .held
                .as_ref()
                .filter(|held| self.asks_by_round_trip(&client.session) && !held.needs_a_name())
            {
                Some(held) => {
                    let owed = ["inputResponses", "requestState"].map(|key| params.shift_remove_entry(key));
                    let round =
                        Round { approval: Some(held.ticket()), carried: owed.into_iter().flatten().collect(), ..round };
                    let form = json!({"method": "elicitation/create", "params": super::approval::form(held, true)});
                    let result = object(json!({"resultType": "input_required", "inputRequests": {APPROVAL: form}}));
                    Ok(Cleared::Asking(self.issue(&client.session, &attempt.fingerprint(), &round, result)?))
                }
                None => Ok(Cleared::Refused(refusal)),
            },
        }
    }

    /// Sends a request and sees it through its rounds, to its reply or to the point where the client must come back.
    ///
    /// The outer error is ours, and the inner one the server's. A result that wants input has met the checkpoint;
    /// any other reply has not yet.
    pub(super) async fn converse(
        self: &Arc<Self>,
        journey: &Journey<'_>,
        mut outgoing: Outgoing,
        mut parked: Option<Box<Parked>>,
    ) -> Result<Reply, RpcError> {
        let Journey { client, slot, .. } = journey;
        let (session, mut link) = (&client.session, journey.link.clone());
        if let (false, Some(level)) = (session.is_stateless(), &lock(&session.interest).log_level) {
            outgoing.set_meta(key::LOG_LEVEL, level.as_str().into());
        }
        for _ in 0..MAX_ROUNDS {
            let mut exchange = match parked.take() {
                Some(parked) => parked.resume(outgoing.answers()),
                None => link.upstream.send(outgoing.clone()).await,
            };
            let reply = match self.follow(client, &link, &mut exchange, true).await {
                Stop::Asked(question) => return self.park(journey, exchange, question).map(Ok),
                Stop::Done(Ok(reply)) => reply,
                Stop::Done(Err(UpstreamError::SessionExpired)) if Arc::ptr_eq(&link, &journey.link) => {
                    link = Box::pin(self.reconnect(journey)).await?;
                    continue;
                }
                Stop::Done(Err(error)) => return Err(unavailable(&slot.server, &error)),
            };
            if !wants_input(&reply) {
                return Ok(reply);
            }
            self.note_reply(session, &slot.server, "a request for input", &reply)?;
            let mut result = reply?;
            let state = result.shift_remove("requestState");
            if session.is_stateless() {
                let carried = state.map(|state| ("requestState".to_owned(), state)).into_iter().collect();
                let round = Round { resumed: Some(journey.permit.resumed()), carried, ..Round::default() };
                return self.issue(session, &journey.permit.fingerprint(), &round, result).map(Ok);
            }
            let answers = Box::pin(self.gather(client, &link, result.get("inputRequests"))).await?;
            outgoing.go_on(state, answers);
        }
        Err(RpcError::new(code::INTERNAL, format!("the server still wanted input after {MAX_ROUNDS} rounds")))
    }

    /// A server that has forgotten its session has restarted, perhaps with other tools than those that were judged.
    async fn reconnect(&self, journey: &Journey<'_>) -> Result<Arc<Link>, RpcError> {
        let down = |error| unavailable(&journey.slot.server, &error);
        let before = journey.link.catalogue.lock().await.clone();
        let link = journey.slot.link().await.map_err(down)?;
        match before {
            Some(before) if !link.tools().await.map_err(down)?.is_same_as(&before) => {
                Err(down(UpstreamError::SessionExpired))
            }
            _ => Ok(link),
        }
    }

    /// Passes on what the server says during a request, until it answers, or asks what a stateless client must fetch.
    pub(super) async fn follow(
        self: &Arc<Self>,
        client: &Client,
        link: &Link,
        exchange: &mut Exchange,
        can_park: bool,
    ) -> Stop {
        loop {
            match exchange.next().await {
                Event::Done(outcome) => return Stop::Done(outcome),
                Event::Notification { method, params } => {
                    if let Some(message) = self.screen(&client.session, &link.server, &method, params) {
                        let _ = client.outbox.send(message).await;
                    }
                }
                Event::Question(question) if !client.session.is_stateless() => {
                    tokio::spawn(self.clone().put_question(client.clone(), link.server.clone(), question));
                }
                Event::Question(question) if can_park && client.session.can_answer(&question.method) => {
                    return Stop::Asked(question);
                }
                Event::Question(_) => {}
            }
        }
    }

    /// Puts a stateless server's `inputRequests` to a client of the handshake era, and judges the answers.
    pub(super) async fn gather(
        &self,
        client: &Client,
        link: &Link,
        requests: Option<&Value>,
    ) -> Result<Object, RpcError> {
        let mut answers = Object::new();
        for (name, request) in requests.and_then(Value::as_object).into_iter().flatten() {
            let (method, params) = (request["method"].as_str().unwrap_or_default(), object(request["params"].clone()));
            let answer = Value::Object(client.ask(method, params).await?);
            if !is_roots(&answer) {
                self.authorize(client, &Attempt::outflow(method, answer.clone()).on(&link.server.name), false).await?;
            }
            answers.insert(name.clone(), answer);
        }
        Ok(answers)
    }

    fn park(&self, journey: &Journey<'_>, exchange: Exchange, question: Question) -> Reply {
        let session = &journey.client.session;
        if let Some(text) = super::prose(&question.params, &["_meta"]) {
            self.note(session, &journey.slot.server, &question.method, &text)?;
        }
        let asked = json!({"method": question.method, "params": question.params});
        let result = object(json!({"resultType": "input_required", "inputRequests": {QUESTION: asked}}));
        let key = digest::random();
        let round = Round { resumed: Some(journey.permit.resumed()), parked: Some(key.clone()), ..Round::default() };
        let result = self.issue(session, &journey.permit.fingerprint(), &round, result)?;
        let mut parked = lock(&self.parked);
        if parked.len() >= MAX_PARKED {
            return Err(RpcError::new(code::BUSY, "too many calls are waiting for input"));
        }
        parked.insert(key, Parked { exchange, question, since: Instant::now() });
        Ok(result)
    }

    /// Stores a round, and gives `result` its token.
    fn issue(&self, session: &Session, fingerprint: &str, round: &Round, mut result: Object) -> Reply {
        let token = digest::random();
        self.checkpoint.keep(round_key(session, fingerprint, &token), round, ROUND_LIFE)?;
        result.insert("requestState".into(), token.into());
        Ok(result)
    }

    fn redeem(&self, session: &Session, attempt: &Attempt, token: &Value) -> Result<Round, RpcError> {
        let key = round_key(session, &attempt.fingerprint(), token.as_str().unwrap_or_default());
        self.checkpoint.take(&key)?.ok_or_else(unknown_state)
    }

    pub(super) fn drop_expired_rounds(&self) {
        lock(&self.parked).retain(|_, parked| parked.since.elapsed() < ROUND_LIFE);
    }
}

impl Parked {
    fn resume(self, answers: Option<&Value>) -> Exchange {
        let answer = answers.and_then(|answers| answers[QUESTION].as_object().cloned());
        self.question.answer(answer.ok_or_else(|| RpcError::new(code::INTERNAL, "the client gave no answer")));
        self.exchange
    }
}

/// A token finds its round only when it comes back from the same scope with the same call.
fn round_key(session: &Session, fingerprint: &str, token: &str) -> String {
    format!("round:{}", digest::of_json(&json!([session.caller.scope, fingerprint, token])))
}

fn unknown_state() -> RpcError {
    RpcError::invalid_params("`requestState` is unknown, used, expired, or belongs to another call")
}
