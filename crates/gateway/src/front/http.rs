//! The gateway as a Streamable HTTP server, for both eras at one address.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Extension, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde_json::Value;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use wardsmith_checkpoint::{Caller, Fault};
use wardsmith_service::Service;

use super::InFlight;
use super::sessions::{Open, Sessions};
use crate::headers;
use crate::relay::{Client, Relay, Request, Session};
use crate::revision::{Revision, key};
use crate::wire::{Message, Object, RpcError, code, meta};

/// How long a response may be silent. After that it becomes a stream, and carries comments to stay open.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const BODY_LIMIT: Duration = Duration::from_secs(60);

struct Front {
    relay: Arc<Relay>,
    sessions: Sessions,
    room: Arc<Semaphore>,
    stopping: CancellationToken,
}

/// Serves MCP at `/mcp` until `stop` completes, lets calls in flight finish, and ends the servers.
pub async fn serve_http(relay: Arc<Relay>, service: Service, stop: impl Future<Output = ()>) -> io::Result<()> {
    let idle_limit = Duration::from_secs(relay.limits().idle_seconds);
    let room = Arc::new(Semaphore::new(relay.limits().requests_in_flight.min(Semaphore::MAX_PERMITS)));
    let sessions = Sessions::new(relay.clone());
    let front = Arc::new(Front { relay: relay.clone(), sessions, room, stopping: CancellationToken::new() });
    let routes = Router::new().route("/mcp", post(posted).get(listened).delete(ended)).with_state(front.clone());
    let stop = async {
        stop.await;
        front.stopping.cancel();
    };
    let expiring = async {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            relay.checkpoint().metrics().set_sessions(front.sessions.expire(idle_limit));
        }
    };
    let served = tokio::select! {
        served = service.serve(routes, stop) => served,
        () = relay.upkeep(Some(idle_limit)) => Ok(()),
        () = expiring => Ok(()),
    };
    relay.close().await;
    served
}

/// A request that is turned away before it reaches the relay.
struct Rejection {
    status: StatusCode,
    id: Value,
    error: RpcError,
}

impl Rejection {
    fn new(status: StatusCode, why: &str) -> Self {
        Self { status, id: Value::Null, error: RpcError::new(code::INVALID_REQUEST, why) }
    }
}

impl From<RpcError> for Rejection {
    fn from(error: RpcError) -> Self {
        Self { status: StatusCode::BAD_REQUEST, id: Value::Null, error }
    }
}

impl From<Fault> for Rejection {
    fn from(fault: Fault) -> Self {
        Self { status: StatusCode::SERVICE_UNAVAILABLE, id: Value::Null, error: fault.into() }
    }
}

impl IntoResponse for Rejection {
    fn into_response(self) -> Response {
        json(self.status, &Message::Response { id: self.id, reply: Err(self.error) })
    }
}

async fn posted(
    State(front): State<Arc<Front>>,
    Extension(caller): Extension<Caller>,
    request: axum::extract::Request,
) -> Result<Response, Rejection> {
    let (head, body) = request.into_parts();
    if headers::media_type(&head.headers).as_deref() != Some("application/json") {
        return Err(Rejection::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the body must be application/json, in UTF-8"));
    }
    let limit = front.relay.limits().message_bytes;
    let body = timeout(BODY_LIMIT, axum::body::to_bytes(body, limit)).await;
    let body = body.map_err(|_| Rejection::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly"))?;
    let too_large = || format!("the message is larger than the limit of {limit} bytes");
    let body = body.map_err(|_| Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, &too_large()))?;
    match Message::parse(&body).map_err(|malformed| Rejection { id: malformed.id, ..malformed.error.into() })? {
        Message::Request { id, method, params } => {
            let answer = front.answer(caller, head.headers, id.clone(), method, params).await;
            return answer.map_err(|rejection| Rejection { id, ..rejection });
        }
        // Nothing that a stateless client may notify concerns a server.
        Message::Notification { .. } if is_stateless(&head.headers) => {}
        Message::Notification { method, params } => {
            let Open { session, in_flight } = front.session(caller, &head.headers)?;
            match method.as_str() {
                "notifications/cancelled" => in_flight.cancel(params.get("requestId")),
                _ => front.relay.notified(&session, &method).await,
            }
        }
        Message::Response { id, reply } => front.session(caller, &head.headers)?.session.answered(&id, reply),
    }
    Ok(StatusCode::ACCEPTED.into_response())
}

async fn listened(
    State(front): State<Arc<Front>>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
) -> Result<Response, Rejection> {
    only_in_a_session(&headers)?;
    let (outbox, messages) = mpsc::channel(1024);
    front.session(caller, &headers)?.session.standing.send_replace(Some(outbox));
    Ok(stream(None, Source { messages, until: Some(front.stopping.clone()), _cancels: None }))
}

async fn ended(
    State(front): State<Arc<Front>>,
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
) -> Result<StatusCode, Rejection> {
    let id = only_in_a_session(&headers)?;
    front.session(caller.clone(), &headers)?;
    front.sessions.end(&caller, id)?;
    Ok(StatusCode::OK)
}

impl Front {
    async fn answer(
        &self,
        caller: Caller,
        headers: HeaderMap,
        id: Value,
        method: String,
        params: Object,
    ) -> Result<Response, Rejection> {
        let room = self.room.clone().try_acquire_owned().map_err(|_| Rejection {
            status: StatusCode::TOO_MANY_REQUESTS,
            ..RpcError::new(code::BUSY, "too many requests are in flight").into()
        })?;
        let stateless = Session::is_stateless_request(&method, &params) || is_stateless(&headers);
        let (session_id, Open { session, in_flight }) = if stateless {
            (
                None,
                Open {
                    session: stateless_session(caller, &headers, &method, &params)?,
                    in_flight: Arc::<InFlight>::default(),
                },
            )
        } else if method == "initialize" {
            self.sessions.begin(caller, &params).map(|(id, open)| (Some(id), open))?
        } else {
            (None, self.session(caller, &headers)?)
        };
        let until = (method == "subscriptions/listen").then(|| self.stopping.clone());
        let (outbox, messages) = mpsc::channel(64);
        let request = Request { client: Client { session, outbox }, id, method, params, headers: Some(headers) };
        let task = in_flight.start(&self.relay, request, room);
        // Hanging up cancels a request only in the stateless era.
        let mut source = Source { messages, until, _cancels: stateless.then(|| AbortOnDrop(task)) };
        let mut response = match timeout(KEEP_ALIVE, source.messages.recv()).await {
            Ok(Some(Message::Response { id, reply })) => {
                let status = match reply.as_ref().map_err(RpcError::code) {
                    Err(code::NO_METHOD) if stateless => StatusCode::NOT_FOUND,
                    Err(code::UNSUPPORTED_VERSION..=code::HEADER_MISMATCH) if stateless => StatusCode::BAD_REQUEST,
                    _ => StatusCode::OK,
                };
                json(status, &Message::Response { id, reply })
            }
            first => stream(first.ok().flatten(), source),
        };
        if let Some(Ok(id)) = session_id.map(|id| id.parse()) {
            response.headers_mut().insert(headers::SESSION, id);
        }
        Ok(response)
    }

    fn session(&self, caller: Caller, headers: &HeaderMap) -> Result<Open, Rejection> {
        let missing = || Rejection::new(StatusCode::BAD_REQUEST, "Mcp-Session-Id is missing; send `initialize` first");
        let open = self.sessions.find(caller, header(headers, headers::SESSION).ok_or_else(missing)?)?;
        open.ok_or_else(|| Rejection::new(StatusCode::NOT_FOUND, "the session is unknown or has ended"))
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Whether the version header names anything but a revision with a handshake.
fn is_stateless(headers: &HeaderMap) -> bool {
    header(headers, headers::VERSION).is_some_and(|name| Revision::named(name).is_none_or(Revision::is_stateless))
}

fn only_in_a_session(headers: &HeaderMap) -> Result<&str, Rejection> {
    let id = header(headers, headers::SESSION).filter(|_| !is_stateless(headers));
    id.ok_or_else(|| Rejection::new(StatusCode::METHOD_NOT_ALLOWED, "outside a session, only POST is served"))
}

fn stateless_session(
    caller: Caller,
    headers: &HeaderMap,
    method: &str,
    params: &Object,
) -> Result<Arc<Session>, RpcError> {
    if meta(params, key::VERSION).is_some_and(|version| version.as_str() != header(headers, headers::VERSION)) {
        return Err(headers::mismatch("MCP-Protocol-Version"));
    }
    let session = Session::stateless(caller, params)?;
    headers::check(headers, method, params).map(|()| session)
}

fn json(status: StatusCode, message: &Message) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], message.to_bytes()).into_response()
}

/// Where the messages of one HTTP response come from.
struct Source {
    messages: mpsc::Receiver<Message>,
    /// Ends a stream that would otherwise last for ever.
    until: Option<CancellationToken>,
    _cancels: Option<AbortOnDrop>,
}

struct AbortOnDrop(AbortHandle);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// An event stream, which ends after a response.
fn stream(first: Option<Message>, source: Source) -> Response {
    fn frame(message: Option<&Message>) -> Result<Vec<u8>, Infallible> {
        Ok(message.map_or(b": open\n\n".to_vec(), |message| {
            [b"event: message\ndata: ", &*message.to_bytes(), b"\n\n"].concat()
        }))
    }
    let rest = futures::stream::unfold(Some(source), async |source: Option<Source>| {
        let mut source = source?;
        let next = timeout(KEEP_ALIVE, source.messages.recv());
        let next = match &source.until {
            Some(stopping) => stopping.run_until_cancelled(next).await?,
            None => next.await,
        };
        let message = next.ok().map_or(Some(None), |received| received.map(Some))?;
        let last = matches!(message, Some(Message::Response { .. }));
        Some((frame(message.as_ref()), (!last).then_some(source)))
    });
    let frames = futures::StreamExt::chain(futures::stream::iter([frame(first.as_ref())]), rest);
    let head = [
        (CONTENT_TYPE.as_str(), "text/event-stream"),
        (CACHE_CONTROL.as_str(), "no-store"),
        ("x-accel-buffering", "no"),
    ];
    (head, Body::from_stream(frames)).into_response()
}
