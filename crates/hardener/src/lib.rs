//! A gateway in front of an agent that takes whole tasks at `POST /run`, with agent-hardener's routes and audit lines.
//!
//! An outside agent has finished before its calls are seen, so this form can only report them and withhold their
//! results. Wardsmith's own agent is sent the policy with each task, and checks each call before it is made.

mod agent;
mod hardener;
mod journal;
mod review;

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::{Caller, Checkpoint, Fault, PolicyFile, digest};
use wardsmith_core::{Call, json};
use wardsmith_service::Service;

pub use self::agent::Agent;
use self::agent::Survey;
pub use self::hardener::{Describe, HardenerPolicy, export};
use self::journal::Journal;
use self::review::{Carryover, Review};

/// The largest task, and the largest answer of the agent's.
const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// Tasks beyond this many at once are turned away.
const MAX_TASKS: usize = 256;
/// How long a `session_id` keeps what its tasks have read.
const SESSION_LIFE: Duration = Duration::from_secs(24 * 3600);

const AFTER: &str = "The agent finishes before its calls are seen: a blocked call HAS ALREADY RUN. \
                     This gateway can only report it and withhold what came of it.";
const BEFORE: &str = "The agent checks each call against the policy before it makes it.";

/// Stands in front of one agent.
pub struct Gateway {
    checkpoint: Arc<Checkpoint>,
    agent: Agent,
    /// In place of the callers' policies.
    converted: Option<HardenerPolicy>,
    journal: Journal,
    tasks: Semaphore,
}

impl Gateway {
    /// `audit` gets one line for each task. The checkpoint's own log gets one for each call.
    pub fn new(
        checkpoint: Arc<Checkpoint>,
        agent: Agent,
        converted: Option<HardenerPolicy>,
        audit: Option<LineLog>,
    ) -> Self {
        audit.iter().for_each(|log| checkpoint.protected().hide(log.path()));
        Self { checkpoint, agent, converted, journal: Journal::new(audit), tasks: Semaphore::new(MAX_TASKS) }
    }

    /// Says what can be enforced, then serves until `stop` completes. `policy` is the one that `/health` describes.
    pub async fn serve(self, service: Service, policy: &PolicyFile, stop: impl Future<Output = ()>) -> io::Result<()> {
        let survey = self.agent.survey().await;
        let mut health = json!({"policy_tool": self.tool_of(policy), "enforcement": timing(survey.takes_policy)});
        match survey.takes_policy {
            true => tracing::info!("{BEFORE}"),
            false => tracing::warn!("{AFTER} To stop calls, use --model-upstream or the MCP gateway."),
        }
        if let Some(converted) = &self.converted {
            let notes = converted.convert(&survey.tools, &[], false).map_err(io::Error::other)?.1;
            notes.iter().for_each(|note| tracing::warn!("{note}"));
            health["not_converted"] = notes.into();
        }
        let (rules, taint_rules, initial) = match &self.converted {
            Some(converted) => converted.counts(),
            None => (policy.current().draft().rules.len(), policy.current().draft().classes.len(), "low"),
        };
        (health["enforcement_rules"], health["taint_rules"]) = (rules.into(), taint_rules.into());
        health["initial_taint"] = initial.into();
        tracing::info!("listening on {}", service.url());
        let routes = Router::new()
            .route("/run", post(run))
            .route("/policy", get(show_policy))
            .route("/audit", get(show_audit))
            .route("/tools/list", post(list_tools))
            .layer(DefaultBodyLimit::max(MAX_MESSAGE_BYTES));
        service.with_health(health).serve(routes.with_state(Arc::new(self)), stop).await
    }

    /// The tool that a policy is for, or all of them.
    fn tool_of(&self, policy: &PolicyFile) -> String {
        let own = || policy.current().lock().tools().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
        self.converted.as_ref().map_or_else(own, |converted| converted.tool().to_owned())
    }

    /// The caller, with a converted policy that covers these calls.
    fn covering(
        &self,
        caller: &Caller,
        survey: &Survey,
        calls: &[Call],
        earlier: &Carryover,
    ) -> Result<Caller, String> {
        let Some(converted) = &self.converted else { return Ok(caller.clone()) };
        let policy = Arc::new(PolicyFile::fixed(converted.convert(&survey.tools, calls, earlier.is_high)?.0));
        Ok(Caller { policy, ..caller.clone() })
    }

    async fn answer(
        &self,
        caller: &Caller,
        prompt: &str,
        session: Option<&str>,
    ) -> Result<Value, (StatusCode, String)> {
        let unusable = |why: String| (StatusCode::INTERNAL_SERVER_ERROR, why);
        let closed = |fault: Fault| (StatusCode::SERVICE_UNAVAILABLE, format!("the gateway is closed: {fault}"));
        // No task is started whose calls could not be judged afterwards.
        self.checkpoint
            .health()
            .or_else(|fault| if self.checkpoint.is_observing() { Ok(()) } else { Err(closed(fault)) })?;
        let session = session.map(|id| format!("run1:{}", digest::of_json(&json!([caller.scope, id]))));
        let earlier =
            session.as_ref().map(|key| self.checkpoint.recall::<Carryover>(key)).transpose().map_err(closed)?;
        let earlier = earlier.flatten().unwrap_or_default();

        let survey = self.agent.survey().await;
        let sent = (survey.takes_policy && !self.checkpoint.is_observing())
            .then(|| self.covering(caller, &survey, &[], &earlier));
        let sent = sent.transpose().map_err(unusable)?.map(|caller| caller.policy.current());
        let trajectory = self.agent.run(prompt, sent.as_deref()).await.map_err(|why| (StatusCode::BAD_GATEWAY, why))?;

        let calls: Vec<Call> = trajectory.calls.iter().map(|made| made.call.clone()).collect();
        let caller = self.covering(caller, &survey, &calls, &earlier).map_err(unusable)?;

        let mut review = Review::new(&self.checkpoint, &caller, &earlier, self.converted.as_ref());
        let mut answer = review.of(prompt, &trajectory).map_err(closed)?;
        if let Some(key) = session {
            self.checkpoint.keep(key, &review.carryover().map_err(closed)?, SESSION_LIFE).map_err(closed)?;
        }
        let in_time = trajectory.was_checked && !review.came_late();
        (answer["enforcement"], answer["notice"]) =
            (timing(in_time).into(), if in_time { BEFORE } else { AFTER }.into());
        answer["policy_tool"] = self.tool_of(&caller.policy).into();
        Ok(answer)
    }
}

fn timing(is_before: bool) -> &'static str {
    if is_before { "before-each-call" } else { "after-the-fact" }
}

fn refuse(status: StatusCode, detail: &str) -> Response {
    (status, Json(json!({"detail": detail}))).into_response()
}

async fn run(State(gateway): State<Arc<Gateway>>, Extension(caller): Extension<Caller>, body: Bytes) -> Response {
    let task = match json::parse(&String::from_utf8_lossy(&body)) {
        Ok(task) => task,
        Err(error) => return refuse(StatusCode::BAD_REQUEST, &format!("the body is not JSON: {error}")),
    };
    if task["prompt"].as_str().is_none_or(|prompt| prompt.trim().is_empty()) {
        return refuse(StatusCode::BAD_REQUEST, "`prompt` must be text, and not empty");
    }
    // The agent acts whether or not the client waits, so what it did is reviewed and audited either way.
    let work = tokio::spawn(async move {
        let Ok(_slot) = gateway.tasks.try_acquire() else {
            return refuse(StatusCode::TOO_MANY_REQUESTS, "too many tasks are running");
        };
        let (started, prompt) = (Instant::now(), task["prompt"].as_str().unwrap_or_default());
        let (caller, session) = (caller.apart("run"), task["session_id"].as_str());
        let outcome = gateway.answer(&caller, prompt, session).await;
        let line = journal::line(prompt, session, outcome.as_ref().map_err(|(_, why)| why.as_str()), started.elapsed());
        match (gateway.journal.write(&caller.name, line), outcome) {
            (Err(_), _) => {
                refuse(StatusCode::SERVICE_UNAVAILABLE, "the audit log cannot be written, so the answer is withheld")
            }
            (Ok(()), Err((status, why))) => refuse(status, &why),
            (Ok(()), Ok(mut answer)) => {
                let dropped =
                    ["system_prompt", "injections", "max_steps"].into_iter().filter(|key| !task[key].is_null());
                answer["not_forwarded"] = dropped.collect();
                Json(answer).into_response()
            }
        }
    });
    work.await.unwrap_or_else(|_| refuse(StatusCode::INTERNAL_SERVER_ERROR, "the task was lost"))
}

async fn show_policy(State(gateway): State<Arc<Gateway>>, Extension(caller): Extension<Caller>) -> Response {
    match &gateway.converted {
        Some(converted) => Json(converted.source()).into_response(),
        None => {
            let mut shown = caller.policy.current().draft().clone();
            shown.replies.confidential.fill("[withheld]".into());
            Json(shown).into_response()
        }
    }
}

#[derive(Deserialize)]
struct Page {
    limit: Option<i64>,
}

async fn show_audit(
    State(gateway): State<Arc<Gateway>>,
    Extension(caller): Extension<Caller>,
    Query(page): Query<Page>,
) -> Json<Value> {
    let limit = usize::try_from(page.limit.unwrap_or(50)).ok().filter(|limit| *limit > 0);
    let events = gateway.journal.latest(&caller.name, limit.unwrap_or(usize::MAX));
    Json(json!({"count": events.len(), "events": events}))
}

async fn list_tools(
    State(gateway): State<Arc<Gateway>>,
    Extension(caller): Extension<Caller>,
    body: Bytes,
) -> Json<Value> {
    let tools: Vec<Value> = match &gateway.converted {
        Some(converted) => vec![converted.annotation()],
        None => caller.policy.current().lock().tools().map(|tool| tool.raw().clone()).collect(),
    };
    let mut answer = json!({"jsonrpc": "2.0", "result": {"tools": tools}});
    if let Some(id) = serde_json::from_slice::<Value>(&body).unwrap_or_default().get("id") {
        answer["id"] = id.clone();
    }
    Json(answer)
}
