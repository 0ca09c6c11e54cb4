//! The loopback address to which the browser brings the provider's answer.

use std::collections::HashMap;

use axum::extract::RawQuery;
use axum::http::StatusCode;
use axum::http::header::CONNECTION;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::discovery::Authority;

pub(super) struct Callback {
    listener: TcpListener,
    pub address: String,
}

pub(super) struct Answer(HashMap<String, String>);

impl Callback {
    pub(super) async fn open(port: Option<u16>) -> Result<Self, String> {
        let failed = |error| format!("cannot listen for the browser: {error}");
        let listener = TcpListener::bind(("127.0.0.1", port.unwrap_or(0))).await.map_err(failed)?;
        // Clients that are registered by hand have this name in their address.
        let host = if port.is_some() { "localhost" } else { "127.0.0.1" };
        let address = format!("http://{host}:{}/callback", listener.local_addr().map_err(failed)?.port());
        Ok(Self { listener, address })
    }

    /// Waits for an answer that carries `state`. Any page can send the browser here, so others are turned away.
    pub(super) async fn answer(self, state: String) -> Result<Answer, String> {
        let ((sender, mut answers), done) = (mpsc::channel(1), CancellationToken::new());
        let take = async move |RawQuery(query): RawQuery| {
            let query: HashMap<_, _> =
                url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()).into_owned().collect();
            let (status, text) = match query.get("state") == Some(&state) && sender.try_send(Answer(query)).is_ok() {
                true => (StatusCode::OK, "Wardsmith has the answer. Close this page, and go back to the terminal."),
                false => (StatusCode::BAD_REQUEST, "This is not the sign-in that Wardsmith is waiting for."),
            };
            (status, [(CONNECTION, "close")], text)
        };
        let serving = axum::serve(self.listener, axum::Router::new().route("/callback", get(take)));
        let serving = tokio::spawn(serving.with_graceful_shutdown(done.clone().cancelled_owned()).into_future());
        let answer = answers.recv().await;
        done.cancel();
        // Lets the page go out. A browser may hold a spare connection open, so its end is not waited for long.
        let _ = tokio::time::timeout(std::time::Duration::from_millis(500), serving).await;
        answer.ok_or_else(|| "the browser's answer was lost".into())
    }
}

impl Answer {
    /// The code, if the answer comes from the provider that was asked (RFC 9207).
    pub(super) fn code(mut self, authority: &Authority) -> Result<String, String> {
        if self.0.get("iss").map_or(authority.names_itself, |issuer| *issuer != authority.issuer) {
            return Err("the answer does not come from the provider that was asked".into());
        }
        match (self.0.remove("error"), self.0.remove("code")) {
            (None, Some(code)) => Ok(code),
            (error, _) => Err(format!("the provider refused: {:.64}", error.as_deref().unwrap_or("it gave no code"))),
        }
    }
}
