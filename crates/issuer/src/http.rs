//! The issuer's routes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wardsmith_core::Saved;
use wardsmith_service::{Listener, METRICS_TYPE};

use super::metrics::Count;
use super::reload::Stamps;
use super::{Caller, Issuer, Refusal, malformed};

const MAX_BODY_BYTES: usize = 1 << 20;
const RELOAD_PERIOD: Duration = Duration::from_millis(250);
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

type Shared = State<Arc<Issuer>>;

impl Issuer {
    /// Serves, and follows its files, until `stop` completes and the requests in flight have ended.
    pub async fn serve(self, listener: Listener, stop: impl Future<Output = ()>) -> std::io::Result<()> {
        let issuer = Arc::new(self);
        let watched = Arc::downgrade(&issuer);
        std::thread::spawn(move || {
            let mut stamps = Stamps::default();
            while watched.upgrade().map(|issuer| issuer.reload_if_changed(&mut stamps)).is_some() {
                std::thread::sleep(RELOAD_PERIOD);
            }
        });
        let routes = Router::new()
            .route("/metrics", get(metrics))
            .route("/v1/roots", get(roots))
            .route("/v1/warrants", post(mint))
            .route("/v1/revocations", get(revocations).post(revoke))
            .route("/v1/revocation-requests", post(honour))
            .route_layer(middleware::map_response_with_state(issuer.clone(), count_refusal))
            .route_layer(middleware::from_fn(wardsmith_telemetry::trace_http))
            .route("/live", get(Json(json!({"status": "ok"}))))
            .route("/ready", get(ready))
            .route("/health", get(ready));
        listener.serve(routes.with_state(issuer), stop).await
    }
}

async fn count_refusal(State(issuer): Shared, response: Response) -> Response {
    if !response.status().is_success() {
        issuer.metrics.count(Count::Refusals, &[("status", response.status().as_str())]);
    }
    response
}

async fn ready(State(issuer): Shared) -> Result<Json<Value>, Refusal> {
    run(issuer, Issuer::readiness).await.map(|()| Json(json!({"status": "ok"})))
}

async fn metrics(State(issuer): Shared, headers: HeaderMap) -> Result<impl IntoResponse, Refusal> {
    issuer.caller(token(&headers))?;
    Ok(([(header::CONTENT_TYPE, METRICS_TYPE)], issuer.metrics.render()))
}

async fn roots(State(issuer): Shared) -> Result<Json<Value>, Refusal> {
    run(issuer, |issuer, now| issuer.roots(now)).await.map(Json)
}

async fn revocations(State(issuer): Shared) -> Result<impl IntoResponse, Refusal> {
    Ok(([(header::CACHE_CONTROL, "no-store")], run(issuer, |issuer, now| issuer.revocations(now)).await?))
}

async fn mint(State(issuer): Shared, request: Request) -> Result<Json<Value>, Refusal> {
    let (caller, order) = authenticated(&issuer, request).await?;
    run(issuer, move |issuer, now| issuer.mint(&caller, order, now)).await.map(Json)
}

async fn revoke(State(issuer): Shared, request: Request) -> Result<Json<Value>, Refusal> {
    let (caller, withdrawal) = authenticated(&issuer, request).await?;
    run(issuer, move |issuer, now| issuer.revoke(&caller, &withdrawal, now)).await.map(Json)
}

async fn honour(State(issuer): Shared, request: Request) -> Result<Json<Value>, Refusal> {
    let withdrawal = body(request).await?;
    run(issuer, move |issuer, now| issuer.honour(&withdrawal, now)).await.map(Json)
}

/// A stranger's body is never read.
async fn authenticated<T: DeserializeOwned>(issuer: &Issuer, request: Request) -> Result<(Arc<Caller>, T), Refusal> {
    Ok((issuer.caller(token(request.headers()))?, body(request).await?))
}

fn token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

async fn body<T: DeserializeOwned>(request: Request) -> Result<T, Refusal> {
    let reading = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES));
    let bytes = reading
        .await
        .ok()
        .and_then(Result::ok)
        .ok_or_else(|| malformed("the body is over 1 MiB, or took over 10 seconds"))?;
    let text = str::from_utf8(&bytes).map_err(malformed)?.without_bom();
    wardsmith_core::json::parse(text).and_then(serde_json::from_value).map_err(malformed)
}

/// Signing and the store block, so they run off the server's threads.
async fn run<T: Send + 'static>(
    issuer: Arc<Issuer>,
    work: impl FnOnce(&Issuer, u64) -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    let now = SystemTime::UNIX_EPOCH.elapsed().map_err(|cause| Refusal::Unavailable(cause.to_string()))?.as_secs();
    let done = tokio::task::spawn_blocking(move || work(&issuer, now)).await;
    done.unwrap_or_else(|cause| Err(Refusal::Unavailable(cause.to_string())))
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        tracing::warn!(reason = ?self.to_string(), "refused");
        let body = Json(json!({"error": self.to_string()}));
        match self {
            Self::Unknown => (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response(),
            Self::Forbidden(_) => (StatusCode::FORBIDDEN, body).into_response(),
            Self::Malformed(_) => (StatusCode::BAD_REQUEST, body).into_response(),
            Self::Unavailable(_) => (StatusCode::SERVICE_UNAVAILABLE, body).into_response(),
        }
    }
}
