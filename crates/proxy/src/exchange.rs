//! One request on a checked route, from the application to the provider and back.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures::{FutureExt, Stream, StreamExt};
use serde_json::Value;
use sse_stream::{Sse, SseByteStream};
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::timeout;
use wardsmith_checkpoint::Caller;
use wardsmith_core::json;

use super::dialect::{Dialect, Filter, set, text};
use super::history::History;
use super::memory::{Memory, Rebuilt};
use super::offered::Screen;
use super::rejection::Rejection;
use super::turn::{Bench, Turn};
use super::{MAX_REPLY_BYTES, Proxy, headers, responses, untouched};

/// While a call is held, the application hears a comment this often, so that it does not time out.
const KEEP_ALIVE: Duration = Duration::from_secs(10);
/// Reading a request larger than this must not hold up the other tasks of its thread.
const HEAVY_BYTES: usize = 256 << 10;
/// Events that have already arrived are sent on together, up to this size.
const BATCH_BYTES: usize = 16 << 10;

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
    _slot: OwnedSemaphorePermit,
}

impl Exchange {
    pub fn open(
        proxy: Arc<Proxy>,
        caller: Caller,
        dialect: Dialect,
        head: Parts,
        body: Bytes,
        slot: OwnedSemaphorePermit,
    ) -> Result<Self, Rejection> {
        let is_heavy = body.len() > HEAVY_BYTES && Handle::current().runtime_flavor() == RuntimeFlavor::MultiThread;
        let read = || Self::read(proxy, caller, dialect, head, body, slot);
        if is_heavy { tokio::task::block_in_place(read) } else { read() }
    }

    fn read(
        proxy: Arc<Proxy>,
        caller: Caller,
        dialect: Dialect,
        head: Parts,
        mut body: Bytes,
        slot: OwnedSemaphorePermit,
    ) -> Result<Self, Rejection> {
        let mut request =
            object(&body).map_err(|why| Rejection::malformed(format!("the request cannot be read: {why}")))?;
        let (checkpoint, policy) = (proxy.checkpoint.clone(), caller.policy.current());
        let observing = checkpoint.is_observing();
        if request["background"] == true && !observing {
            let why = "a background reply is fetched by a route that is not checked; leave `background` out";
            return Err(Rejection::forbidden("unchecked-route", why));
        }
        let (history, warrant) = (dialect.history(&request)?, headers::warrant(&head.headers)?);
        let memory = Memory { proxy: &proxy, caller: &caller, policy: &policy };
        let rebuilt = memory.rebuild(&history)?;
        let mut session = memory.session(rebuilt.conversation.clone());

        let (file, sealed) = (&*caller.policy, rebuilt.conversation.taint().secret);
        let offered = Screen { dialect, file, policy: &policy, observing, sealed, found: Default::default() };
        let offered = offered.run(&mut request)?;
        match &proxy.observed {
            Some(observed) => observed.collect(&offered.unpinned).unwrap_or_else(|error| unrecorded(&error)),
            None => offered.unpinned.iter().for_each(|tool| checkpoint.withhold(&caller, "the application", tool)),
        }
        if offered.has_provider_tools {
            session.gap()?;
        }
        let resumed = rebuilt.followed.as_ref().is_some_and(|followed| responses::resume(&mut request, followed));
        if offered.is_changed || resumed {
            body = request.to_string().into();
        }

        let formats = [&request["response_format"], &request["text"]["format"]];
        let wants_json = formats.iter().any(|format| text(format, "type").starts_with("json"));
        let (unpinned, has_provider_tools) = (offered.names(), offered.has_provider_tools);
        let bench = Bench { caller, policy, session, warrant, unpinned, has_provider_tools, wants_json };
        let (turn, retries) = (Turn::new(bench), proxy.retries);
        Ok(Self { proxy, dialect, head, request, body, history, rebuilt, turn, retries, _slot: slot })
    }

    pub async fn run(self) -> Result<Response, Rejection> {
        let reply = self.proxy.send(&self.head, self.body.clone()).await?;
        if !reply.status().is_success() {
            return Ok(untouched(reply));
        }
        if !self.is_stream(&reply) {
            return self.whole(reply).await;
        }
        let head = (reply.status(), headers::for_application(reply.headers()));
        let (sender, mut receiver) = mpsc::channel(16);
        tokio::spawn(async move {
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
        kind.starts_with("text/event-stream") || (self.request["stream"] == true && !kind.contains("json"))
    }

    async fn whole(mut self, mut reply: reqwest::Response) -> Result<Response, Rejection> {
        loop {
            let (status, headers) = (reply.status(), headers::for_application(reply.headers()));
            let mut bytes = Vec::new();
            let mut chunks = pin!(limited(reply));
            while let Some(chunk) = chunks.next().await {
                bytes.extend_from_slice(&chunk.map_err(Rejection::upstream)?);
            }
            let unreadable = || Rejection::upstream("its reply is not JSON of the expected shape, or repeats a key");
            let mut answer = object(&bytes).map_err(|_| unreadable())?;
            (self.turn.shown.text, self.turn.ids) = Default::default();
            self.turn.count(&mut answer);
            self.dialect.screen(&mut answer, &mut self.turn).ok_or_else(unreadable)?;
            if let Some(next) = self.ask_again(false).await {
                reply = next;
                continue;
            }
            if self.turn.is_altered() {
                self.turn.annotate(&mut answer);
                bytes = answer.to_string().into();
            }
            self.conclude()?;
            return Ok((status, headers, Body::from(bytes)).into_response());
        }
    }

    async fn stream(mut self, mut reply: reqwest::Response, sender: &mpsc::Sender<Bytes>) {
        let (mut filter, mut out) = (self.dialect.filter(), Out::new(self.dialect, sender));
        let ending = loop {
            let mut events = Box::pin(SseByteStream::new(limited(reply)));
            let ending = match self.relay(&mut events, &mut *filter, &mut out).await {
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
                None => break self.conclude().map(|()| ending),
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
        out: &mut Out<'_>,
    ) -> Result<Vec<Value>, Rejection> {
        let mut passed = Vec::new();
        let closed = loop {
            let ready = if out.pending.len() < BATCH_BYTES { events.next().now_or_never() } else { None };
            let next = match ready {
                Some(next) => next,
                None => out.flush_until(events).await,
            };
            let Some(Ok(Sse { event: name, data, .. })) = next else { break false };
            let data = data.unwrap_or_default();
            let mut event = match data.trim() {
                "" => continue,
                "[DONE]" => break true,
                data => object(data.as_bytes()).map_err(|_| {
                    Rejection::upstream("an event of its stream is not a JSON object, or repeats a key")
                })?,
            };
            if let Some(name) = name.filter(|_| self.dialect != Dialect::Chat && event["type"].is_null()) {
                set(&mut event, "type", name);
            }
            let is_last = filter.take(event, &mut self.turn, &mut passed);
            passed.drain(..).for_each(|event| out.push(event));
            if is_last {
                break false;
            }
        };
        filter
            .end(closed, &mut self.turn)
            .ok_or_else(|| Rejection::upstream("its stream stopped before the reply's end"))
    }

    /// The model's next try, if it is stuck and may have one. If that fails, the refusal stands as the reply.
    async fn ask_again(&mut self, streamed: bool) -> Option<reqwest::Response> {
        if !self.turn.is_stuck() || self.turn.bench.has_provider_tools {
            return None;
        }
        self.retries = self.retries.checked_sub(1)?;
        self.dialect.tell(&mut self.request, &self.turn)?;
        let reply = self.proxy.send(&self.head, self.request.to_string().into()).await.ok()?;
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
            observed.record(history).unwrap_or_else(|error| unrecorded(&error));
        }
        let memory = Memory { proxy, caller: &turn.bench.caller, policy: &turn.bench.policy };
        let after = turn.bench.session.conversation()?;
        let followed = responses::to_follow(&self.request, history, turn, &after);
        match memory.remember(&self.rebuilt, &turn.shown, &after, followed) {
            Err(fault) if !proxy.checkpoint.is_observing() => Err(fault.into()),
            _ => Ok(()),
        }
    }
}

/// The stream that the application reads.
struct Out<'a> {
    dialect: Dialect,
    sender: &'a mpsc::Sender<Bytes>,
    pending: String,
    count: u64,
    last_sent: tokio::time::Instant,
}

impl<'a> Out<'a> {
    fn new(dialect: Dialect, sender: &'a mpsc::Sender<Bytes>) -> Self {
        Self { dialect, sender, pending: String::new(), count: 0, last_sent: tokio::time::Instant::now() }
    }

    fn push(&mut self, mut event: Value) {
        if self.dialect == Dialect::Responses {
            set(&mut event, "sequence_number", self.count);
        }
        self.count += 1;
        // The name comes from the data, which is what was judged, and cannot start a line of its own.
        let name = text(&event, "type");
        if self.dialect != Dialect::Chat && !name.contains(['\r', '\n']) {
            self.pending.extend(["event: ", name, "\n"]);
        }
        self.pending.extend(["data: ", &event.to_string(), "\n\n"]);
    }

    fn close(&mut self, events: Vec<Value>) {
        events.into_iter().for_each(|event| self.push(event));
        if self.dialect == Dialect::Chat {
            self.pending.push_str("data: [DONE]\n\n");
        }
    }

    async fn flush(&mut self) {
        if !self.pending.is_empty() {
            let _ = self.sender.send(std::mem::take(&mut self.pending).into()).await;
            self.last_sent = tokio::time::Instant::now();
        }
    }

    /// Sends what is pending, and keeps the application's connection alive until the next item comes.
    async fn flush_until<T>(&mut self, items: &mut (impl Stream<Item = T> + Unpin)) -> Option<T> {
        loop {
            self.flush().await;
            match tokio::time::timeout_at(self.last_sent + KEEP_ALIVE, items.next()).await {
                Ok(item) => return item,
                Err(_) => self.pending.push_str(": waiting\n\n"),
            }
        }
    }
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

/// Reads a JSON object that no other reader could read differently.
fn object(bytes: &[u8]) -> Result<Value, String> {
    let text = str::from_utf8(bytes).map_err(|error| error.to_string())?;
    let value = json::parse(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())?;
    if value.is_object() { Ok(value) } else { Err("it is not a JSON object".into()) }
}

fn unrecorded(error: &std::io::Error) {
    tracing::error!("what was observed could not be written: {error}");
}
