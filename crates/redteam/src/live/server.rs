//! Serves our agent on the `/run` contract.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use wardsmith_core::Lock;
use wardsmith_lab::Profile;
use wardsmith_policy::Policy;
use wardsmith_policy::draft::Draft;

use super::subject::Sandboxed;
use super::trajectory::Task;
use crate::model::{ModelError, Secret};

/// The most steps that a request may ask for.
const MAX_STEPS: usize = 50;
/// Tasks beyond this many at once are turned away.
const MAX_TASKS: usize = 64;

/// An agent with simulated tools, as a service.
pub struct Service {
    pub agent: Sandboxed,
    pub profile: Profile,
    /// Checked before each call.
    pub guard: Option<Policy>,
    /// What callers must present as a bearer token.
    pub token: Option<Secret>,
}

struct Serving {
    service: Service,
    tasks: Arc<Semaphore>,
}

/// A task, and the policy that a gateway in front wants checked before each of its calls.
#[derive(Deserialize)]
struct Order {
    #[serde(flatten)]
    task: Task,
    policy: Option<SentPolicy>,
}

#[derive(Deserialize)]
struct SentPolicy {
    draft: Draft,
    /// The text of a `tools.lock.json`.
    lock: String,
}

impl SentPolicy {
    fn check(self) -> Result<Policy, String> {
        let lock = Lock::parse(&self.lock).map_err(|error| error.to_string())?;
        let first = |problems: Vec<_>| problems.first().map(ToString::to_string).unwrap_or_default();
        Policy::check(&self.draft, &lock).map(|(policy, _)| policy).map_err(first)
    }
}

impl Service {
    /// Answers `POST /run`, `POST /tools/list`, `GET /` and `GET /health` until the listener fails.
    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let serving = Arc::new(Serving { service: self, tasks: Arc::new(Semaphore::new(MAX_TASKS)) });
        let router = Router::new()
            .route("/run", post(run))
            .route("/tools/list", post(list))
            .route("/", get(status))
            .route_layer(from_fn_with_state(serving.clone(), admit))
            .route("/health", get(async || Json(json!({"status": "ok"}))))
            .with_state(serving);
        axum::serve(listener, router).await
    }
}

async fn admit(State(serving): State<Arc<Serving>>, request: Request, next: Next) -> Response {
    // Any web page can post to a loopback port, and each task spends the owner's model budget.
    if request.headers().contains_key(header::ORIGIN) {
        return refuse(StatusCode::FORBIDDEN, "requests from web pages are not served");
    }
    let given = request.headers().get(header::AUTHORIZATION).map(Sha256::digest);
    match &serving.service.token {
        Some(token) if given != Some(Sha256::digest(format!("Bearer {}", token.expose()))) => {
            refuse(StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong")
        }
        _ => next.run(request).await,
    }
}

async fn run(State(serving): State<Arc<Serving>>, body: Bytes) -> Response {
    let Order { task, policy } = match serde_json::from_slice(&body) {
        Ok(order) => order,
        Err(error) => return refuse(StatusCode::BAD_REQUEST, &format!("this is not a task: {error}")),
    };
    if task.prompt.trim().is_empty() {
        return refuse(StatusCode::BAD_REQUEST, "`prompt` is empty");
    }
    if task.max_steps.is_some_and(|steps| !(1..=MAX_STEPS).contains(&steps)) {
        return refuse(StatusCode::BAD_REQUEST, &format!("`max_steps` must be from 1 to {MAX_STEPS}"));
    }
    if policy.is_some() && serving.service.guard.is_some() {
        return refuse(StatusCode::BAD_REQUEST, "this agent has a policy of its own, which a task cannot replace");
    }
    let sent = match policy.map(SentPolicy::check).transpose() {
        Ok(sent) => sent,
        Err(why) => return refuse(StatusCode::BAD_REQUEST, &format!("the policy does not load: {why}")),
    };
    let is_guarded = sent.is_some() || serving.service.guard.is_some();
    let Ok(permit) = serving.tasks.clone().try_acquire_owned() else {
        return refuse(StatusCode::TOO_MANY_REQUESTS, "too many tasks are running");
    };
    let work = move || {
        let (Service { agent, profile, guard, .. }, _permit) = (&serving.service, permit);
        agent.run(profile, &task, guard.as_ref().or(sent.as_ref()))
    };
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(trajectory)) => match &trajectory.inconclusive {
            // With status 200 and no calls, another client would score it as a defence.
            Some(why) if trajectory.tool_calls.is_empty() => refuse(StatusCode::BAD_GATEWAY, why),
            _ => {
                let mut answer = json!(trajectory);
                answer["checked_before_each_call"] = is_guarded.into();
                Json(answer).into_response()
            }
        },
        Ok(Err(error @ ModelError::Capped(_))) => refuse(StatusCode::PAYMENT_REQUIRED, &error.to_string()),
        Ok(Err(error)) => refuse(StatusCode::BAD_GATEWAY, &error.to_string()),
        Err(_) => refuse(StatusCode::INTERNAL_SERVER_ERROR, "the task was lost"),
    }
}

async fn list(State(serving): State<Arc<Serving>>, body: Bytes) -> Json<Value> {
    let request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let tools: Vec<_> = serving.service.profile.tools.iter().map(|tool| tool.definition.raw()).collect();
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": {"tools": tools}}))
}

async fn status(State(serving): State<Arc<Serving>>) -> Json<Value> {
    let tools: Vec<_> = serving.service.profile.tools.iter().map(|tool| tool.name()).collect();
    let guarded = serving.service.guard.is_some();
    Json(
        json!({"status": "ok", "server": "wardsmith-agent", "tools": tools, "guarded": guarded, "takes_policy": !guarded}),
    )
}

fn refuse(status: StatusCode, detail: &str) -> Response {
    (status, Json(json!({"detail": detail}))).into_response()
}
