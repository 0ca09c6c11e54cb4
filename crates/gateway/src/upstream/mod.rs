//! One connection to one server, in whichever era and transport it speaks.

mod handshake;
mod http;
mod inbox;
mod outgoing;
mod pages;
mod process;
mod remote;
mod sse;
mod stdio;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::mpsc;

pub(crate) use self::handshake::{Greeting, Hello};
use self::inbox::Inbox;
pub(crate) use self::inbox::{Audience, Event};
pub(crate) use self::outgoing::{Free, List, Outgoing};
pub(crate) use self::pages::Listed;
pub use self::process::GUARDED_MARK;
use self::remote::Remote;
use super::revision::key;
use super::servers::{Endpoint, Server};
use super::wire::{Message, Object, Reply, RpcError, code, meta, object, set_meta, take_meta};

/// Why a server gave no answer. Each reads on from the server's name.
#[derive(Debug, Clone, thiserror::Error)]
pub(crate) enum UpstreamError {
    #[error("could not be started: {0}")]
    Start(String),
    #[error("could not be reached: {0}")]
    Unreachable(String),
    #[error("{0}")]
    Ended(String),
    #[error("did not answer within {} s", .0.as_secs_f64())]
    Silent(Duration),
    #[error("answered with HTTP status {0}")]
    Status(u16),
    #[error("wants a person to sign in: run `wardsmith login` with its URL")]
    SignIn,
    #[error("points to another origin, which is not followed; if it has moved, give its new URL")]
    Elsewhere,
    /// The request was turned away unread, so it is safe to send again on a new connection.
    #[error("no longer knows our session")]
    SessionExpired,
    #[error("broke the protocol: {0}")]
    Protocol(String),
    #[error("answered with error {}: {}", .0.code(), .0.message())]
    Refused(RpcError),
}

impl UpstreamError {
    /// Whether a remote server that failed so might speak the other HTTP transport.
    fn may_be_the_transport(&self) -> bool {
        matches!(self, Self::Status(..=400 | 402 | 404..=428 | 501) | Self::Protocol(_) | Self::Refused(_) | Self::Ended(_))
    }
}

pub(crate) struct Upstream {
    transport: Transport,
    inbox: Arc<Inbox>,
    greeting: Greeting,
    hello: Hello,
}

#[derive(Clone)]
enum Transport {
    Stdio(Arc<stdio::Stdio>),
    Http(Arc<http::Http>),
    Sse(Arc<sse::Sse>),
}

impl Upstream {
    /// Starts or reaches the server and finds its era. What it sends outside any request goes to `audience`.
    pub(crate) async fn connect(
        server: &Server,
        greeting: &Greeting,
        max_bytes: usize,
        audience: Option<Audience>,
    ) -> Result<Arc<Self>, UpstreamError> {
        let open = |sse: bool| {
            let inbox = Arc::new(Inbox::new(audience.clone()));
            let transport = match &server.endpoint {
                Endpoint::Http { url, headers, .. } => match Remote::new(url, headers, max_bytes)? {
                    remote if sse => Transport::Sse(sse::Sse::start(remote, inbox.clone())),
                    remote => Transport::Http(http::Http::new(remote, inbox.clone())),
                },
                command => Transport::Stdio(stdio::Stdio::start(command, max_bytes, inbox.clone())?),
            };
            inbox.answer_through(&transport);
            Ok(Self { transport, inbox, greeting: greeting.clone(), hello: Hello::default() })
        };
        let sse_first = matches!(server.endpoint, Endpoint::Http { is_sse: true, .. });
        let connected = match handshake::negotiate(|| open(sse_first)).await {
            Err(error) if server.command_line().is_none() && error.may_be_the_transport() => {
                let other = handshake::negotiate(|| open(!sse_first)).await;
                other.map_err(|second| if second.may_be_the_transport() { error } else { second })
            }
            first => first,
        };
        connected.map(Arc::new)
    }

    pub(crate) fn hello(&self) -> &Hello {
        &self.hello
    }

    pub(crate) fn is_open(&self) -> bool {
        self.inbox.is_open()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.inbox.is_busy()
    }

    /// Sends a request, with the `_meta` that the server's era wants and none that it does not.
    pub(crate) async fn send(&self, mut request: Outgoing) -> Exchange {
        if self.hello.revision.is_stateless() {
            self.greeting.stamp(&mut request.params);
        } else {
            for key in [key::VERSION, key::CAPABILITIES, key::CLIENT_INFO, key::LOG_LEVEL] {
                take_meta(&mut request.params, key);
            }
        }
        self.send_as_is(request).await
    }

    /// Ids and progress tokens are ours, since two clients, or one careless client, may use the same.
    async fn send_as_is(&self, mut request: Outgoing) -> Exchange {
        let (id, events) = self.inbox.expect(&request);
        let progress = meta(&request.params, key::PROGRESS).cloned();
        if progress.is_some() {
            set_meta(&mut request.params, key::PROGRESS, id.into());
        }
        let mut exchange = Exchange {
            id,
            events,
            progress,
            transport: self.transport.clone(),
            inbox: self.inbox.clone(),
            reading: None,
            cancellable: !matches!(request.method(), "initialize" | "server/discover"),
        };
        match &self.transport {
            _ if !self.inbox.awaits(id) => {}
            Transport::Http(http) => exchange.reading = Some(http.request(id, request)),
            Transport::Sse(sse) => sse.request(id, request.into_message(id)),
            Transport::Stdio(stdio) => stdio.write(request.into_message(id)).await,
        }
        exchange
    }

    /// Sends a request of our own and waits for its result.
    pub(crate) async fn ask(&self, method: Free, params: Object) -> Result<Object, UpstreamError> {
        self.send(Outgoing::new(method, params)).await.result().await
    }

    /// Sends `notifications/TOPIC`. No other method can be named, since a lax server would carry out a call with no id.
    pub(crate) async fn notify(&self, topic: &str, params: Object) {
        self.transport.write(Message::notification(&format!("notifications/{topic}"), params)).await;
    }

    /// Ends the session or the process politely. Dropping it does the same, abruptly.
    pub(crate) async fn close(&self) {
        self.inbox.close(UpstreamError::Ended("was disconnected".into()));
        match &self.transport {
            Transport::Stdio(stdio) => stdio.close().await,
            Transport::Http(http) => http.close().await,
            Transport::Sse(sse) => sse.close(),
        }
    }
}

impl Drop for Upstream {
    fn drop(&mut self) {
        self.inbox.close(UpstreamError::Ended("was disconnected".into()));
        match &self.transport {
            Transport::Stdio(stdio) => stdio.kill(),
            Transport::Http(http) => http.stop_listening(),
            Transport::Sse(sse) => sse.close(),
        }
    }
}

impl Transport {
    /// Sends a message that has no answer.
    async fn write(&self, message: Message) {
        match self {
            Self::Stdio(stdio) => stdio.write(message).await,
            Self::Http(http) => http.write(message).await,
            Self::Sse(sse) => sse.write(message).await,
        }
    }

    fn write_soon(&self, message: Message) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let transport = self.clone();
            runtime.spawn(async move { transport.write(message).await });
        }
    }
}

/// A request in flight. Dropping it cancels the request, whatever its method.
pub(crate) struct Exchange {
    id: u64,
    events: mpsc::Receiver<Event>,
    /// The progress token that the client chose.
    progress: Option<Value>,
    transport: Transport,
    inbox: Arc<Inbox>,
    /// The task that reads its HTTP response.
    reading: Option<tokio::task::AbortHandle>,
    cancellable: bool,
}

impl Exchange {
    /// What the server says next about this request. Nothing follows `Event::Done`.
    pub(crate) async fn next(&mut self) -> Event {
        match self.events.recv().await {
            Some(Event::Notification { method, mut params }) => {
                if let (Some(ours), Some(theirs)) = (params.get_mut(key::PROGRESS), &self.progress) {
                    ours.clone_from(theirs);
                }
                Event::Notification { method, params }
            }
            Some(event) => event,
            None => Event::Done(Err(self.inbox.why_closed())),
        }
    }

    /// Waits for the result, ignoring all else.
    pub(crate) async fn result(&mut self) -> Result<Object, UpstreamError> {
        loop {
            if let Event::Done(outcome) = self.next().await {
                return outcome?.map_err(UpstreamError::Refused);
            }
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if !self.inbox.forget(self.id) {
            return;
        }
        // In the stateless era, closing an HTTP response is the cancellation.
        let closing_says_it = matches!(&self.transport, Transport::Http(http) if http.is_stateless());
        if self.cancellable && !closing_says_it {
            let params = object(json!({"requestId": self.id}));
            self.transport.write_soon(Message::notification("notifications/cancelled", params));
        }
        if let Some(reading) = &self.reading {
            reading.abort();
        }
    }
}

/// A request from a server, which is owed an answer. Dropping it answers with an error.
pub(crate) struct Question {
    pub method: String,
    pub params: Object,
    /// Fires if the server no longer wants the answer.
    pub withdrawn: tokio_util::sync::CancellationToken,
    owed: Option<(Value, Transport)>,
}

impl Question {
    pub(crate) fn answer(mut self, reply: Reply) {
        self.settle(reply);
    }

    fn settle(&mut self, reply: Reply) {
        if let Some((id, transport)) = self.owed.take().filter(|_| !self.withdrawn.is_cancelled()) {
            self.withdrawn.cancel();
            transport.write_soon(Message::Response { id, reply });
        }
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        self.settle(Err(RpcError::new(code::NO_METHOD, "no client is there to answer")));
    }
}
