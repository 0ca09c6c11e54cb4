//! A small local page on which a person answers held calls.
//!
//! The page's address ends in a secret that is shown only to the person who starts it. It stands after `#`, so it is
//! in no request line or referrer, and it is sent in a header rather than a cookie, which other ports of this host
//! would be given too. Without it, a fetch gets an empty shell.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use wardsmith_checkpoint::{Answer, Approval, Checkpoint, Fault, digest, visible};

use crate::{Config, ConfigError, Listener, Origins};

const HEADERS: [(&str, &str); 4] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

/// The page, bound to a loopback port.
pub struct ApprovalPage {
    listener: Listener,
    desk: Arc<Desk>,
}

struct Desk {
    checkpoint: Checkpoint,
    origins: Origins,
    secret: String,
    by: String,
}

impl ApprovalPage {
    /// Answers given on it are audited as from `by`.
    pub async fn bind(checkpoint: Checkpoint, port: u16, by: String) -> Result<Self, ConfigError> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let origins = Origins::new(address.ip(), &Config::default());
        let desk = Arc::new(Desk { checkpoint, origins, secret: digest::random(), by });
        Ok(Self { listener: Listener::bind(address, None, 64).await?, desk })
    }

    /// Whoever has this can approve calls.
    pub fn secret_url(&self) -> String {
        format!("{}/#{}", self.listener.url(), self.desk.secret)
    }

    pub async fn serve(self, stop: impl Future<Output = ()>) -> io::Result<()> {
        let asset = |kind, text: &'static str| get(move || async move { ([(CONTENT_TYPE, kind)], text) });
        let routes = Router::new()
            .route("/held", get(held))
            .route("/held/{id}/{answer}", post(answer))
            .route_layer(middleware::from_fn_with_state(self.desk.clone(), demand_secret))
            .route("/", get(Html(include_str!("../page/index.html"))))
            .route("/page.js", asset("text/javascript", include_str!("../page/page.js")))
            .route("/page.css", asset("text/css", include_str!("../page/page.css")))
            .layer(middleware::from_fn_with_state(self.desk.clone(), screen));
        self.listener.serve(routes.with_state(self.desk), stop).await
    }
}

async fn screen(State(desk): State<Arc<Desk>>, request: Request, next: Next) -> Response {
    match desk.origins.objection(request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => (HEADERS, next.run(request).await).into_response(),
    }
}

async fn demand_secret(State(desk): State<Arc<Desk>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    match aws_lc_rs::constant_time::verify_slices_are_equal(given.unwrap_or_default(), desk.secret.as_bytes()) {
        Ok(()) => next.run(request).await,
        Err(_) => StatusCode::UNAUTHORIZED.into_response(),
    }
}

async fn held(State(desk): State<Arc<Desk>>) -> Result<Json<Vec<Value>>, StatusCode> {
    let shown = |held: &Approval| {
        json!({
            "id": held.id,
            "tool": visible(&held.call.tool),
            "server": held.server.as_deref().map(visible),
            "caller": visible(&format!("{} (scope {})", held.caller, held.scope)),
            "reason": visible(&format!("{} (rule {})", held.reason, held.rule)),
            "origin": held.origin.as_deref().map(visible),
            "arguments": held.arguments(),
            "always": held.can_be_remembered(),
            "expires": held.expires,
        })
    };
    Ok(Json(desk.checkpoint.approvals().map_err(unavailable)?.iter().map(shown).collect()))
}

async fn answer(
    State(desk): State<Arc<Desk>>,
    Path((id, answer)): Path<(String, Answer)>,
) -> Result<StatusCode, StatusCode> {
    let waited = desk.checkpoint.answer(&id, answer, &desk.by).map_err(unavailable)?;
    Ok(if waited { StatusCode::NO_CONTENT } else { StatusCode::GONE })
}

fn unavailable(_: Fault) -> StatusCode {
    StatusCode::SERVICE_UNAVAILABLE
}
