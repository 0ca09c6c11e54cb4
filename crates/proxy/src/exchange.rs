//! One request on a checked route, from the application to the provider and back.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures::{FutureExt, Stream, StreamExt};
use serde_json::{Value, json};
use sse_stream::{Sse, SseByteStream};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};
use tokio::time::timeout;
use wardsmith_checkpoint::{Caller, Session};
use wardsmith_core::json;

use crate::dialect::Dialect;
use crate::filter::Filter;
use crate::history::History;
use crate::members::{set, text};
use crate::memory::{Concluded, Rebuilt};
use crate::offered::Screen;
use crate::out::Out;
use crate::outcome::{self, OnRefusal};
use crate::patience::{self, Patience};
use crate::rejection::Rejection;
use crate::speech::Speech;
use crate::turn::{Bench, Turn};
use crate::{MAX_REPLY_BYTES, MAX_REQUEST_BYTES, Proxy, coding, headers, mandate, responses, untouched, warrant};

/// Reading a request larger than this must not hold up the other tasks of its thread.
const HEAVY_BYTES: usize = 256 << 10;

pub(super) struct Exchange {
    proxy: Arc<Proxy>,
    dialect: Dialect,
    head: Parts,
    request: Value,
    /// What is sent. These are the application's own bytes unless something had to change.
    body: Bytes,
    history: History,
    rebuilt: Rebuilt,
    turn: Turn,
    retries: u8,
    on_refusal: OnRefusal,
    /// The application's name for this agent.
    agent: Option<String>,
    _slot: OwnedSemaphorePermit,
}

impl Exchange {
    pub(crate) fn open(
        proxy: Arc<Proxy>,
        caller: Caller,
        dialect: Dialect,
        head: Parts,
        body: Bytes,
        slot: OwnedSemaphorePermit,
    ) -> Result<Self, Rejection> {
        let is_large = body.len() > HEAVY_BYTES || head.headers.contains_key(CONTENT_ENCODING);
        let is_heavy = is_large && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
        let read = || Self::read(proxy, caller, dialect, head, body, slot);
        if is_heavy { tokio::task::block_in_place(read) } else { read() }
    }

    fn read(
        proxy: Arc<Proxy>,
        caller: Caller,
        dialect: Dialect,
        mut head: Parts,
        body: Bytes,
        slot: OwnedSemaphorePermit,
    ) -> Result<Self, Rejection> {
        let warrant = warrant::admit(&proxy, &caller, &head, &body)?;
        let chosen = headers::only(&head.headers, &[outcome::CHOICE_HEADER])?.map(str::parse).transpose();
        let on_refusal = chosen.map_err(Rejection::malformed)?.unwrap_or(proxy.on_refusal);
        let mut body = coding::decode(&mut head.headers, body, MAX_REQUEST_BYTES)?;
        let mut request = dialect.parse_request(&body)?;
        let (checkpoint, policy) = (proxy.checkpoint.clone(), caller.policy.current());
        let observing = checkpoint.is_observing();
        if request["background"] == true && !observing {
            let why = "a background reply is fetched by a route that is not checked; leave `background` out";
            return Err(Rejection::forbidden("unchecked-route", why));
        }
        let is_prepared = dialect.prepare(&mut request) || request.get(mandate::MEMBER).is_some();
        let (mandate, (agent, after)) =
            (mandate::take(&head.headers, &mut request)?, headers::hand_off(&head.headers)?);
        let history = History { mandate, after, ..dialect.history(&request)? };
        let rebuilt = proxy.memory(&caller, &policy).rebuild(&history)?;
        let mut session = Session::rebuilt(&checkpoint, &caller, rebuilt.conversation.clone());

        let (file, sealed) = (&*caller.policy, rebuilt.conversation.taint().secret);
        let offered = Screen { dialect, file, policy: &policy, observing, sealed, found: Default::default() };
        let offered = offered.run(&mut request)?;
        match &proxy.observed {
            Some(observed) => observed.collect(&offered.unpinned).unwrap_or_else(|error| unrecorded(&error)),
            None => offered.unpinned.iter().for_each(|tool| checkpoint.withhold(&caller, "the application", tool)),
        }
        if let Some(kind) = offered.barred.first().filter(|_| !proxy.has_warned.swap(true, Relaxed)) {
            tracing::warn!("taking out {kind:?}, which the provider runs; to allow it, list it under `provider_tools`");
        }
        if offered.has_provider_tools {
            session.gap()?;
        }
        let resumed = rebuilt.followed.as_ref().is_some_and(|followed| responses::resume(&mut request, followed));
        if is_prepared || offered.is_changed || resumed {
            body = json::to_vec(&request).into();
        }

        let formats = [&request["response_format"], &request["text"]["format"]];
        let wants_json = formats.iter().any(|format| text(format, "type").starts_with("json"));
        let (unpinned, has_provider_tools) = (offered.names(), offered.has_provider_tools);
        let reply_check =
            (!policy.draft().replies.is_empty()).then(|| policy.reply_check(&history.instructions())).flatten();
        let bench = Bench {
            caller,
            policy,
            session,
            warrant,
            reply_check,
            patience: None,
            unpinned,
            has_provider_tools,
            wants_json,
        };
        let (turn, retries) = (Turn::new(bench), proxy.retries);
        Ok(Self {
            proxy,
            dialect,
            head,
            request,
            body,
            history,
            rebuilt,
            turn,
            retries,
            on_refusal,
            agent,
            _slot: slot,
        })
    }

    pub(crate) async fn run(mut self) -> Result<Response, Rejection> {
        let reply = self.proxy.send(&self.head, self.body.clone()).await?;
        if !reply.status().is_success() {
            return Ok(untouched(reply));
        }
        let (is_stream, may_wait) = (self.is_stream(&reply), self.proxy.approval_wait.is_some());
        if !is_stream && !may_wait {
            return self.whole(reply).await;
        }
        let (sender, mut receiver) = mpsc::channel(16);
        self.turn.bench.patience = self.proxy.approval_wait.map(|left| Patience {
            checkpoint: self.proxy.checkpoint.clone(),
            left,
            application: sender.clone(),
            sign_of_life: is_stream.then_some(self.dialect.sign_of_life()),
        });
        if !is_stream {
            let (answer, answered) = oneshot::channel();
            patience::spawn(may_wait, async move { drop(answer.send(self.whole(reply).await)) });
            let lost = |_| Rejection::new(StatusCode::SERVICE_UNAVAILABLE, "busy", "the reply was lost");
            return answered.await.map_err(lost)?;
        }
        let head = (reply.status(), headers::for_application(reply.headers()));
        patience::spawn(may_wait, async move {
            // An application that hangs up ends the provider's work too.
            tokio::select! {
                () = sender.closed() => {}
                () = self.stream(reply, &sender) => {}
            }
        });
        let chunks = futures::stream::poll_fn(move |context| receiver.poll_recv(context));
        Ok((head.0, head.1, Body::from_stream(chunks.map(Ok::<Bytes, Infallible>))).into_response())
    }

    fn is_stream(&self, reply: &reqwest::Response) -> bool {
        let kind = reply.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let is_asked =
            self.request["stream"] == true || self.head.uri.query().is_some_and(|all| all.contains("alt=sse"));
        kind.starts_with("text/event-stream") || (is_asked && !kind.contains("json"))
    }

    async fn whole(mut self, mut reply: reqwest::Response) -> Result<Response, Rejection> {
        loop {
            let (status, mut headers, mut bytes) = read_whole(reply).await?;
            let unreadable = || Rejection::upstream("its reply is not JSON of the expected shape, or repeats a key");
            let mut answer = self.dialect.parse_reply(&bytes).ok_or_else(unreadable)?;
            (self.turn.shown.text, self.turn.ids) = Default::default();
            self.turn.count(&mut answer);
            Speech::judge_whole(self.dialect, &answer, &mut self.turn)?;
            self.dialect.screen(&mut answer, &mut self.turn).ok_or_else(unreadable)?;
            if let Some(next) = self.ask_again(false).await {
                reply = next;
                continue;
            }
            self.conclude()?;
            if let Some(refusals) = self.turn.refusals() {
                self.turn.annotate(&mut answer);
                self.tell_outcome(std::slice::from_mut(&mut answer))?;
                headers.extend(HeaderValue::from_str(text(&refusals, "outcome")).map(|word| (outcome::HEADER, word)));
                bytes = json::to_vec(&answer).into();
            }
            return Ok((status, headers, Body::from(bytes)).into_response());
        }
    }

    async fn stream(mut self, mut reply: reqwest::Response, sender: &mpsc::Sender<Bytes>) {
        let (mut filter, mut out) = (self.dialect.filter(), Out::new(self.dialect, sender));
        let mut speech = Speech::default();
        let ending = loop {
            let mut events = Box::pin(SseByteStream::new(limited(reply)));
            let mut ending = match self.relay(&mut events, &mut *filter, &mut speech, &mut out).await {
                Ok(ending) => ending,
                Err(rejection) => break Err(rejection),
            };
            // A connection can be used again only once its reply has been read to the end.
            tokio::spawn(timeout(Duration::from_secs(1), events.count()));
            if self.turn.is_stuck() && self.retries > 0 {
                out.flush().await;
            }
            match self.ask_again(true).await {
                Some(next) => reply = next,
                None => break self.conclude().and_then(|()| self.tell_outcome(&mut ending)).map(|()| ending),
            }
        };
        match ending {
            Ok(events) => out.close(events),
            Err(rejection) => out.push(rejection.to_json()),
        }
        out.flush().await;
    }

    /// Passes one streamed reply through the filter, and returns the events that would end it.
    async fn relay(
        &mut self,
        events: &mut (impl Stream<Item = Result<Sse, sse_stream::Error>> + Unpin),
        filter: &mut dyn Filter,
        speech: &mut Speech,
        out: &mut Out<'_>,
    ) -> Result<Vec<Value>, Rejection> {
        let mut passed = Vec::new();
        let closed = loop {
            let ready = if out.has_room() { events.next().now_or_never() } else { None };
            let next = match ready {
                Some(next) => next,
                None => out.flush_until(events).await,
            };
            let Some(Ok(Sse { event: name, data, .. })) = next else { break false };
            let data = data.unwrap_or_default();
            let mut event = match data.trim() {
                "" => continue,
                "[DONE]" => break true,
                data => self.dialect.parse_reply(data.as_bytes()).filter(Value::is_object).ok_or_else(|| {
                    Rejection::upstream("an event of its stream is not a JSON object, or repeats a key")
                })?,
            };
            if let Some(name) = name.filter(|_| self.dialect.names_events() && event["type"].is_null()) {
                set(&mut event, "type", name);
            }
            let is_last = filter.take(event, &mut self.turn, &mut passed);
            speech.pass(self.dialect, &mut passed, &mut self.turn)?;
            passed.drain(..).for_each(|event| out.push(event));
            if is_last {
                break false;
            }
        };
        speech.finish(&mut self.turn)?.into_iter().for_each(|event| out.push(event));
        if self.turn.bench.patience.is_some() {
            out.flush().await;
        }
        filter
            .end(closed, &mut self.turn)
            .ok_or_else(|| Rejection::upstream("its stream stopped before the reply's end"))
    }

    /// Says that a turn was stopped, in the way that the application chose. `ending` is the reply, or its last events.
    fn tell_outcome(&self, ending: &mut [Value]) -> Result<(), Rejection> {
        match (self.on_refusal, self.turn.refusals().filter(|_| self.turn.is_stopped())) {
            (OnRefusal::Text, _) | (_, None) => {}
            (OnRefusal::FinishReason, _) => {
                ending.iter_mut().for_each(|one| outcome::mark_as_filtered(self.dialect, one))
            }
            (OnRefusal::Error, Some(refusals)) => {
                let why = self
                    .turn
                    .notice()
                    .unwrap_or_else(|| format!("refused a call: {}", text(&refusals["refused"][0], "reason")));
                return Err(Rejection::refused("call-refused", &why, refusals));
            }
        }
        Ok(())
    }

    /// The model's next try, if it is stuck and may have one. If that fails, the refusal stands as the reply.
    async fn ask_again(&mut self, streamed: bool) -> Option<reqwest::Response> {
        if !self.turn.is_stuck() || self.turn.bench.has_provider_tools {
            return None;
        }
        self.retries = self.retries.checked_sub(1)?;
        self.dialect.tell(&mut self.request, &self.turn)?;
        let reply = self.proxy.send(&self.head, json::to_vec(&self.request).into()).await.ok()?;
        (reply.status().is_success() && self.is_stream(&reply) == streamed).then(|| {
            self.turn.again();
            reply
        })
    }

    /// Remembers the reply. The application must not get its end before this, or could outrun the record.
    fn conclude(&mut self) -> Result<(), Rejection> {
        let notice = self.turn.notice();
        self.turn.shown.text.extend(notice);
        let Self { proxy, turn, history, .. } = &*self;
        if let Some(observed) = proxy.observed.as_ref().filter(|_| turn.shown.calls.is_empty()) {
            observed.record(history, &turn.bench.policy).unwrap_or_else(|error| unrecorded(&error));
        }
        let after = turn.bench.session.conversation()?;
        let mut followed = responses::to_follow(&self.request, history, &self.rebuilt, turn, &after)
            .filter(|_| self.dialect == Dialect::Responses);
        if let Some((_, followed)) = followed.as_mut().filter(|_| proxy.checkpoint.is_observing()) {
            // No call was refused, so any of them may carry a secret.
            followed.open.clear();
        }
        let concluded = Concluded {
            reply: &turn.shown,
            after: &after,
            handles: self.dialect.handles(&self.request, turn),
            followed,
            agent: self.agent.as_deref(),
        };
        match proxy.memory(&turn.bench.caller, &turn.bench.policy).remember(&self.rebuilt, concluded) {
            Err(fault) if !proxy.checkpoint.is_observing() => Err(fault.into()),
            _ => Ok(()),
        }
    }
}

/// Passes on a request for a conversation that the provider will hold, and remembers the items that it starts with.
pub(super) async fn start_conversation(
    proxy: &Proxy,
    caller: &Caller,
    mut head: Parts,
    body: Bytes,
) -> Result<Response, Rejection> {
    let (dialect, policy) = (Dialect::Responses, caller.policy.current());
    let body = coding::decode(&mut head.headers, body, MAX_REQUEST_BYTES)?;
    let items = if body.is_empty() { Value::Null } else { dialect.parse_request(&body)?["items"].take() };
    let mut request = json!({});
    request["input"] = items;
    let memory = proxy.memory(caller, &policy);
    let start = memory.rebuild(&dialect.history(&request)?)?;
    let (file, observing) = (&*caller.policy, proxy.checkpoint.is_observing());
    let screen = Screen { dialect, file, policy: &policy, observing, sealed: true, found: Default::default() };
    if screen.run(&mut request)?.is_changed {
        return Err(Rejection::forbidden(
            "changed-tool",
            "the conversation starts with a tool that is not as it was pinned",
        ));
    }
    let (status, headers, bytes) = read_whole(proxy.send(&head, mandate::left_out(&head.headers, body)).await?).await?;
    if let Some(id) = dialect.parse_reply(&bytes).as_ref().and_then(|reply| reply["id"].as_str()) {
        memory.remember_start(id, &start).or_else(|fault| if observing { Ok(()) } else { Err(fault) })?;
    }
    Ok((status, headers, Body::from(bytes)).into_response())
}

async fn read_whole(reply: reqwest::Response) -> Result<(StatusCode, HeaderMap, Bytes), Rejection> {
    let (status, mut headers) = (reply.status(), headers::for_application(reply.headers()));
    let (mut bytes, mut chunks) = (Vec::new(), pin!(limited(reply)));
    while let Some(chunk) = chunks.next().await {
        bytes.extend_from_slice(&chunk.map_err(Rejection::upstream)?);
    }
    // It was asked not to compress, which a server in front of it may ignore.
    let plain = coding::decode(&mut headers, bytes.into(), MAX_REPLY_BYTES);
    Ok((status, headers, plain.map_err(|_| Rejection::upstream("its reply cannot be decompressed"))?))
}

fn limited(reply: reqwest::Response) -> impl Stream<Item = std::io::Result<Bytes>> {
    let mut room = MAX_REPLY_BYTES;
    reply.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|_| std::io::Error::other("its reply was cut short"))?;
        let too_large = || std::io::Error::other(format!("its reply is over {} MiB", MAX_REPLY_BYTES >> 20));
        room = room.checked_sub(chunk.len()).ok_or_else(too_large)?;
        Ok(chunk)
    })
}

fn unrecorded(error: &std::io::Error) {
    tracing::error!("what was observed could not be written: {error}");
}
