//! The issuer's routes.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Caller, Issuer, Refusal, malformed};

const MAX_BODY_BYTES: usize = 1 << 20;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

type Shared = State<Arc<Issuer>>;

impl Issuer {
    pub async fn serve(self, listener: tokio::net::TcpListener) -> std::io::Result<()> {
        axum::serve(listener, self.router()).await
    }

    fn router(self) -> Router {
        Router::new()
            .route("/health", get(health))
            .route("/v1/roots", get(roots))
            .route("/v1/warrants", post(mint))
            .route("/v1/revocations", get(revocations).post(revoke))
            .route("/v1/revocation-requests", post(honour))
            .with_state(Arc::new(self))
    }
}

async fn health(State(issuer): Shared) -> Result<Json<Value>, Refusal> {
    run(issuer, |issuer, now| issuer.revocations(now)).await.map(|_| Json(json!({"status": "ok"})))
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
    let header = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let token = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    Ok((issuer.caller(token)?, body(request).await?))
}

async fn body<T: DeserializeOwned>(request: Request) -> Result<T, Refusal> {
    let reading = tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(request.into_body(), MAX_BODY_BYTES));
    let bytes = reading
        .await
        .ok()
        .and_then(Result::ok)
        .ok_or_else(|| malformed("the body is over 1 MiB, or took over 10 seconds"))?;
    let text = str::from_utf8(&bytes).map_err(malformed)?.trim_start_matches('\u{feff}');
    wardsmith_core::json::parse(text).and_then(serde_json::from_value).map_err(malformed)
}

/// Signing and SQLite block, so they run off the server's threads.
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
