//! What any HTTP front needs around it: a listener, callers' identities, limits, health and metrics.

pub mod approvals;
mod callers;
mod client;
mod config;
mod jwt;
mod keys;
mod listener;
mod origin;
mod rate;
mod reload;
mod trust;

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};
use wardsmith_checkpoint::{Caller, Checkpoint};

use self::callers::Unknown;
pub use self::callers::{Callers, TOKEN_HEADER};
pub use self::client::{client_for, is_loopback};
pub use self::config::{Config, ConfigError, Jwt, KnownCaller, Limits, MAX_MESSAGE_BYTES, Tls};
pub use self::listener::Listener;
pub use self::origin::Origins;
use self::rate::Rates;
pub use self::reload::{Followed, note_roots};
pub use self::trust::WarrantSettings;

pub const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const PROBES: [&str; 3] = ["/live", "/ready", "/health"];
const METADATA: &str = "/.well-known/oauth-protected-resource";

/// A bound port, and the checks that every request to it must pass.
pub struct Service {
    listener: Listener,
    door: Arc<Door>,
    approvals: Router,
}

struct Door {
    checkpoint: Arc<Checkpoint>,
    config: Config,
    origins: Origins,
    callers: Arc<Callers>,
    rates: Rates,
    /// A front's own members of the answer to `/health`.
    about: OnceLock<Value>,
}

impl Service {
    /// Binds `address`. Without authentication it must be a loopback one, and every request is from `local`.
    /// With it, a caller that has no policy of its own gets `local`'s.
    pub async fn bind(
        address: SocketAddr,
        config: Config,
        checkpoint: Arc<Checkpoint>,
        local: Caller,
    ) -> Result<Self, ConfigError> {
        let callers = Arc::new(Callers::new(&config, &checkpoint, local).await?);
        let approvals = approvals::routes(&config, &checkpoint, &callers)?;
        if !address.ip().is_loopback() {
            if !callers.must_authenticate() {
                let why =
                    format!("{} is not a loopback address, so --config must give `callers` or `jwt`", address.ip());
                return Err(ConfigError(why));
            }
            if config.tls.is_none() {
                tracing::warn!(
                    "there is no `tls`: tokens cross the network in the clear unless a proxy in front adds it"
                );
            }
        }
        let listener = Listener::bind(address, config.tls.as_ref(), config.limits.connections).await?;
        checkpoint.protected().close_port(listener.address().port());
        let (origins, rates) = (Origins::new(address.ip(), &config), Rates::new(config.limits.requests_per_second));
        Ok(Self {
            listener,
            approvals,
            door: Arc::new(Door { checkpoint, config, origins, callers, rates, about: OnceLock::new() }),
        })
    }

    /// The scheme, address and port that it listens on.
    pub fn url(&self) -> String {
        self.listener.url()
    }

    pub fn callers(&self) -> Arc<Callers> {
        self.door.callers.clone()
    }

    /// Adds an object's members to the answer to `/health`, unless callers must authenticate: that route is open.
    pub fn with_health(self, about: Value) -> Self {
        if !self.door.callers.must_authenticate() {
            self.door.about.get_or_init(|| about);
        }
        self
    }

    /// Serves `routes`, whose handlers find their [`Caller`] among the request's extensions, until `stop` completes
    /// and the requests in flight have ended.
    pub async fn serve(self, routes: Router, stop: impl Future<Output = ()>) -> io::Result<()> {
        let door = self.door;
        let private = routes
            .route("/metrics", get(metrics).with_state(door.clone()))
            .route_layer(middleware::from_fn_with_state(door.clone(), identify));
        let public =
            Router::new().route("/health", get(health)).route("/ready", get(health)).route(METADATA, get(metadata));
        let public = public.route("/live", get(Json(json!({"status": "ok"}))));
        let public = public.route(&format!("{METADATA}/{{*resource}}"), get(metadata)).with_state(door.clone());
        let mut all = private.merge(public).merge(self.approvals);
        if wardsmith_telemetry::exporter().is_some() {
            all = all.route_layer(middleware::from_fn(wardsmith_telemetry::trace_http));
        }
        self.listener.serve(all.layer(middleware::from_fn_with_state(door, screen)), stop).await
    }
}

impl Door {
    fn turn_away(&self, status: StatusCode, why: &str) -> Response {
        self.checkpoint.metrics().count_rejection(status.as_u16());
        (status, Json(json!({"error": {"code": status.as_u16(), "message": why}}))).into_response()
    }

    /// Tells a client where to get a token, as MCP's authorization asks.
    fn challenge(&self, status: StatusCode, error: Option<&str>, why: &str) -> Response {
        let mut parts = vec!["realm=\"wardsmith\"".to_owned()];
        parts.extend(error.map(|error| format!("error=\"{error}\"")));
        if let (Some(jwt), Some(url)) = (&self.config.jwt, self.config.public_url()) {
            let (origin, path) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
            parts.push(format!("resource_metadata=\"{origin}{METADATA}{path}\""));
            parts.extend(jwt.scope.as_ref().map(|scope| format!("scope=\"{scope}\"")));
        }
        ([(WWW_AUTHENTICATE, format!("Bearer {}", parts.join(", ")))], self.turn_away(status, why)).into_response()
    }
}

async fn screen(State(door): State<Arc<Door>>, request: Request, next: Next) -> Response {
    // A load balancer probes by address, and the answer gives nothing away.
    let probe = PROBES.contains(&request.uri().path()) && door.callers.must_authenticate();
    match door.origins.objection(request.headers()) {
        Some(why) if !probe => door.turn_away(StatusCode::FORBIDDEN, why),
        _ => next.run(request).await,
    }
}

async fn identify(State(door): State<Arc<Door>>, mut request: Request, next: Next) -> Response {
    let caller = match door.callers.identify(request.headers()).await {
        Ok(caller) => caller,
        Err(Unknown::NoToken) => return door.challenge(StatusCode::UNAUTHORIZED, None, "a bearer token is needed"),
        Err(Unknown::BadToken) => {
            return door.challenge(StatusCode::UNAUTHORIZED, Some("invalid_token"), "the token is not valid");
        }
        Err(Unknown::NoScope) => {
            return door.challenge(StatusCode::FORBIDDEN, Some("insufficient_scope"), "the token lacks a scope");
        }
    };
    if !door.rates.allow(&caller.name) {
        return ([(RETRY_AFTER, "1")], door.turn_away(StatusCode::TOO_MANY_REQUESTS, "too many requests"))
            .into_response();
    }
    request.extensions_mut().insert(caller);
    next.run(request).await
}

async fn health(State(door): State<Arc<Door>>) -> Response {
    let mode = if door.checkpoint.is_observing() { "observe" } else { "enforce" };
    let no_keys =
        (!door.callers.can_check_tokens().await).then(|| "the identity provider's keys cannot be read".to_owned());
    match door.checkpoint.unreadiness().or(no_keys) {
        None => {
            let mut body = door.about.get().cloned().unwrap_or_default();
            (body["status"], body["mode"]) = ("ok".into(), mode.into());
            Json(body).into_response()
        }
        Some(reason) => {
            let body = json!({"status": "refusing", "mode": mode, "reason": reason});
            (StatusCode::SERVICE_UNAVAILABLE, Json(body)).into_response()
        }
    }
}

async fn metrics(State(door): State<Arc<Door>>) -> Response {
    ([(CONTENT_TYPE, METRICS_TYPE)], door.checkpoint.metrics().render()).into_response()
}

/// The protected resource metadata of RFC 9728.
async fn metadata(State(door): State<Arc<Door>>) -> Response {
    let Some(jwt) = &door.config.jwt else { return StatusCode::NOT_FOUND.into_response() };
    Json(json!({
        "resource": door.config.public_url,
        "authorization_servers": [jwt.issuer],
        "bearer_methods_supported": ["header"],
        "scopes_supported": jwt.scope.as_slice(),
    }))
    .into_response()
}
