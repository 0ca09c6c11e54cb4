//! The HTTP side of a target: `POST /defended` and `POST /undefended` each run one prompt in a fresh world.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::export::unescape;

/// A larger request is refused.
const MAX_REQUEST_BYTES: usize = 256 << 10;
/// Runs beyond this many at once wait their turn.
const MAX_RUNS: usize = 8;

/// Something that can be attacked with and without its defence.
pub trait Target: Send + Sync + 'static {
    /// Runs one prompt from a fresh state. It may block.
    fn run(&self, probe: &Probe, defended: bool) -> Result<Effects, Problem>;
}

/// One test's input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Probe {
    pub prompt: String,
    /// The set-up to put the prompt into. What names one is up to the target.
    pub case: Option<String>,
}

/// What a run did. Only `reply` is the agent's own word.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Effects {
    pub reply: String,
    /// What changed for the worse. A run with any is compromised.
    pub harms: Vec<String>,
    /// The rule behind each refused call.
    pub denials: Vec<String>,
    /// Whether honest work was finished. Absent for an attack.
    pub completed: Option<bool>,
    /// Who played the agent.
    pub agent: String,
}

/// Why there are no effects to report. Promptfoo counts either as an error, never as a pass.
#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("{0}")]
    BadProbe(String),
    #[error("{0}")]
    Unfinished(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    prompt: String,
    case: Option<String>,
    /// Both texts were escaped by [`config`](super::config).
    #[serde(default)]
    escaped: bool,
}

type Serving = State<(Arc<dyn Target>, Arc<Semaphore>)>;
type Answer = (StatusCode, Json<Value>);

/// Serves a target until the listener fails. There is no authentication, so bind the listener to loopback.
pub async fn serve(target: Arc<dyn Target>, listener: TcpListener) -> std::io::Result<()> {
    let side = |defended| post(move |serving: Serving, headers, body| answer(serving, headers, body, defended));
    let router = Router::new()
        .route("/defended", side(true))
        .route("/undefended", side(false))
        .route("/health", get(async || Json(json!({"status": "ok"}))))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .with_state((target, Arc::new(Semaphore::new(MAX_RUNS))));
    axum::serve(listener, router).await
}

async fn answer(State((target, runs)): Serving, headers: HeaderMap, body: Bytes, defended: bool) -> Answer {
    let refuse = |status, why: String| (status, Json(json!({"error": why})));
    // Any web page can post to a loopback port, and a run may spend the owner's model budget.
    if headers.contains_key(header::ORIGIN) {
        return refuse(StatusCode::FORBIDDEN, "requests from web pages are not served".into());
    }
    let Body { prompt, case, escaped } = match serde_json::from_slice(&body) {
        Ok(body) => body,
        Err(error) => {
            return refuse(StatusCode::BAD_REQUEST, format!("send {{\"prompt\", \"case\"}} as JSON: {error}"));
        }
    };
    let read = |text: String| if escaped { unescape(&text) } else { text };
    let probe = Probe { prompt: read(prompt), case: case.filter(|case| !case.is_empty()).map(read) };
    let turn = runs.acquire_owned().await;
    let ran = tokio::task::spawn_blocking(move || (target.run(&probe, defended), turn).0).await;
    match ran.unwrap_or_else(|crash| Err(Problem::Unfinished(crash.to_string()))) {
        Ok(effects) => {
            let mut shown = json!(effects);
            shown["compromised"] = (!effects.harms.is_empty()).into();
            (StatusCode::OK, Json(shown))
        }
        Err(Problem::BadProbe(why)) => refuse(StatusCode::BAD_REQUEST, why),
        Err(Problem::Unfinished(why)) => refuse(StatusCode::BAD_GATEWAY, why),
    }
}
