//! A proxy for model APIs, which judges each tool call before the application sees it.
//!
//! A request is read into a [`history`], from which [`memory`] rebuilds the conversation, and its tools are checked
//! by [`offered`]. The [`exchange`] then sends it on, and each [`dialect`] puts the reply's calls to the [`turn`],
//! each as a [`proposed`] call that only a permit releases.

mod authorship;
mod chat;
mod coding;
mod dialect;
mod exchange;
mod filter;
mod gemini;
mod headers;
mod history;
mod mandate;
mod members;
mod memory;
mod messages;
mod observed;
mod offered;
mod out;
mod outcome;
mod patience;
mod proposed;
mod rejection;
mod responses;
mod routes;
mod speech;
mod turn;
mod warrant;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Extension, Router};
use tokio::sync::Semaphore;
use url::Url;
use wardsmith_checkpoint::{Caller, Checkpoint};
use wardsmith_policy::Policy;
use wardsmith_service::{Config, Service};

use self::exchange::Exchange;
use self::memory::{Cache, Memory};
use self::observed::Observed;
pub use self::outcome::OnRefusal;
use self::rejection::Rejection;
use self::routes::Route;

/// The most times that a model is told of a refusal and asked again, for one request.
pub const MAX_RETRIES: u8 = 8;
/// The largest request. Images and documents travel inside it.
const MAX_REQUEST_BYTES: usize = 64 << 20;
/// The largest reply, streamed or not.
const MAX_REPLY_BYTES: usize = 128 << 20;

/// How a proxy behaves.
pub struct Options<'a> {
    /// A request for `/v1/…` goes to this address with `/v1/…` after it.
    pub upstream: &'a str,
    /// How often to ask the model again when all of its calls were refused.
    pub retries: u8,
    /// How long a reply is remembered, for histories that no longer show what came before it.
    pub forget_after: Duration,
    /// Where an observing proxy appends episodes. The tools go beside them, with the extension `tools.json`.
    pub record: Option<&'a Path>,
    /// How long a request stays open for a person to answer about its held calls.
    pub approval_wait: Option<Duration>,
    /// For requests that do not say.
    pub on_refusal: OnRefusal,
    /// Takes a warrant with no proof. Whoever has seen a chain can then use it, or cut it back to a wider parent.
    pub danger_warrant_without_proof: bool,
}

/// Stands between applications and one provider.
pub struct Proxy {
    checkpoint: Arc<Checkpoint>,
    upstream: Url,
    client: reqwest::Client,
    retries: u8,
    forget_after: Duration,
    approval_wait: Option<Duration>,
    on_refusal: OnRefusal,
    danger_warrant_without_proof: bool,
    observed: Option<Observed>,
    cache: Cache,
    in_flight: Arc<Semaphore>,
    /// Whether the log has said that a provider's tool is taken out.
    has_warned: AtomicBool,
    /// Callers show a token, which the provider must not get.
    has_callers: bool,
}

impl Proxy {
    /// Fails, with a message for the user, if the upstream is no usable address or the record cannot be written.
    pub fn new(checkpoint: Arc<Checkpoint>, config: &Config, options: Options) -> Result<Self, String> {
        let upstream = Url::parse(options.upstream).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let upstream =
            upstream.ok_or("the model's address must be an http or https URL, such as https://api.openai.com")?;
        let observed =
            options.record.map(|path| Observed::open(path).map_err(|error| format!("{}: {error}", path.display())));
        Ok(Self {
            checkpoint,
            client: wardsmith_service::client_for(&upstream).map_err(|error| error.to_string())?,
            upstream,
            retries: options.retries.min(MAX_RETRIES),
            forget_after: options.forget_after,
            approval_wait: options.approval_wait,
            on_refusal: options.on_refusal,
            danger_warrant_without_proof: options.danger_warrant_without_proof,
            observed: observed.transpose()?,
            cache: Cache::default(),
            has_warned: AtomicBool::new(false),
            in_flight: Arc::new(Semaphore::new(config.limits.requests_in_flight.min(Semaphore::MAX_PERMITS))),
            has_callers: !config.callers.is_empty() || config.jwt.is_some(),
        })
    }

    /// Serves until `stop` completes and the requests in flight have ended.
    pub async fn serve(self, service: Service, stop: impl Future<Output = ()>) -> io::Result<()> {
        service.serve(Router::new().route("/{*path}", any(handle)).with_state(Arc::new(self)), stop).await
    }

    fn memory<'a>(&'a self, caller: &'a Caller, policy: &'a Arc<Policy>) -> Memory<'a> {
        Memory::new(&self.checkpoint, &self.cache, self.forget_after, caller, policy)
    }

    async fn send(&self, request: &Parts, body: Bytes) -> Result<reqwest::Response, Rejection> {
        let sent = self.client.request(request.method.clone(), self.address(&request.uri));
        let sent = sent.headers(headers::for_provider(&request.headers, self.has_callers)).body(body).send().await;
        let reply =
            sent.map_err(|error| Rejection::upstream(format!("it cannot be reached: {}", error.without_url())))?;
        // The application would follow it, and get the reply from there unchecked.
        match reply.status().is_redirection() && reply.headers().contains_key("location") {
            true => Err(Rejection::upstream("it redirects; give --model-upstream the address that it redirects to")),
            false => Ok(reply),
        }
    }

    fn address(&self, asked: &Uri) -> Url {
        let (mut url, base) = (self.upstream.clone(), self.upstream.path().trim_end_matches('/'));
        // Providers publish their address with `/v1` or `/openai/v1`, and people paste it so.
        let is_repeated =
            |at: &usize| asked.path().strip_prefix(&base[*at..]).is_some_and(|rest| rest.starts_with('/'));
        let base = &base[..base.match_indices('/').map(|(at, _)| at).find(is_repeated).unwrap_or(base.len())];
        url.set_path(&format!("{base}{}", asked.path()));
        let queries: Vec<&str> = self.upstream.query().into_iter().chain(asked.query()).collect();
        url.set_query(Some(queries.join("&")).as_deref().filter(|query| !query.is_empty()));
        url
    }
}

async fn handle(State(proxy): State<Arc<Proxy>>, Extension(caller): Extension<Caller>, request: Request) -> Response {
    answer(proxy, caller.apart("model"), request).await.unwrap_or_else(IntoResponse::into_response)
}

async fn answer(proxy: Arc<Proxy>, caller: Caller, request: Request) -> Result<Response, Rejection> {
    let busy = |_| Rejection::new(StatusCode::TOO_MANY_REQUESTS, "busy", "too many requests are in flight");
    let slot = proxy.in_flight.clone().try_acquire_owned().map_err(busy)?;
    let (head, body) = request.into_parts();
    // Read even for a refused route: hanging up on a client that is still sending would lose it the reason.
    let body =
        axum::body::to_bytes(body, MAX_REQUEST_BYTES).await.map_err(|_| Rejection::too_large(MAX_REQUEST_BYTES))?;
    if head.headers.get("upgrade").is_some_and(|protocol| protocol.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        // With this status and no other, a client that tries a WebSocket first goes on over HTTP at once.
        return Err(Rejection::new(
            StatusCode::UPGRADE_REQUIRED,
            "no-websocket",
            "a WebSocket is not checked; use HTTP",
        ));
    }
    match Route::of(&head.method, head.uri.path()) {
        Route::Checked(dialect) => Exchange::open(proxy, caller, dialect, head, body, slot)?.run().await,
        Route::NewConversation => exchange::start_conversation(&proxy, &caller, head, body).await,
        Route::Unchecked if !proxy.checkpoint.is_observing() => Err(Rejection::forbidden(
            "unchecked-route",
            "this route could return a tool call that nothing has checked; \
             use Chat Completions, Responses, Messages or generateContent",
        )),
        Route::Harmless | Route::Unchecked => {
            Ok(untouched(proxy.send(&head, mandate::left_out(&head.headers, body)).await?))
        }
    }
}

fn untouched(reply: reqwest::Response) -> Response {
    (reply.status(), headers::for_application(reply.headers()), Body::from_stream(reply.bytes_stream())).into_response()
}
