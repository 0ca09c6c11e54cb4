//! The page on a loopback port, for whoever started it.
//!
//! Its address ends in a secret that is shown only to that person. It stands after `#`, so it is in no request line or
//! referrer, and it is sent in a header rather than a cookie, which other ports of this host would be given too.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use wardsmith_checkpoint::{Approver, Checkpoint, digest};

use super::api::{self, Said};
use crate::{Config, ConfigError, Listener, Origins};

/// The page, bound to a loopback port.
pub struct LocalPage {
    listener: Listener,
    checkpoint: Arc<Checkpoint>,
    door: Arc<Door>,
}

struct Door {
    origins: Origins,
    secret: String,
    person: Approver,
}

impl LocalPage {
    /// Answers given on it are audited as from `by`.
    pub async fn bind(checkpoint: Checkpoint, port: u16, by: &str) -> Result<Self, ConfigError> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
        let origins = Origins::new(address.ip(), &Config::default());
        let door = Arc::new(Door { origins, secret: digest::random(), person: Approver::local(by) });
        Ok(Self { listener: Listener::bind(address, None, 64).await?, checkpoint: Arc::new(checkpoint), door })
    }

    /// Whoever has this can approve calls.
    pub fn secret_url(&self) -> String {
        format!("{}/#{}", self.listener.url(), self.door.secret)
    }

    pub async fn serve(self, stop: impl Future<Output = ()>) -> io::Result<()> {
        let routes = api::routes("/", self.checkpoint)
            .route_layer(middleware::from_fn_with_state(self.door.clone(), demand_secret))
            .merge(super::files("/"))
            .layer(middleware::from_fn_with_state(self.door, screen));
        self.listener.serve(routes, stop).await
    }
}

async fn screen(State(door): State<Arc<Door>>, request: Request, next: Next) -> Response {
    match door.origins.objection(request.headers()) {
        Some(why) => (StatusCode::FORBIDDEN, why).into_response(),
        None => (super::HEADERS, next.run(request).await).into_response(),
    }
}

async fn demand_secret(State(door): State<Arc<Door>>, mut request: Request, next: Next) -> Response {
    let given = request.headers().get(AUTHORIZATION).and_then(|value| value.as_bytes().strip_prefix(b"Bearer "));
    if aws_lc_rs::constant_time::verify_slices_are_equal(given.unwrap_or_default(), door.secret.as_bytes()).is_err() {
        let why = "Open the whole address that “wardsmith approvals page” printed.";
        return Said(StatusCode::UNAUTHORIZED, why.into()).into_response();
    }
    request.extensions_mut().insert(door.person.clone());
    next.run(request).await
}
