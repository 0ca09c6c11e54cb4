//! Calls whose results come later.
//!
//! The store remembers which scope started each task and with what call, so that only that scope can ask after it,
//! and its output is recorded as that tool's result.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_checkpoint::{Attempt, Permit, digest};
use wardsmith_core::Call;

use super::link::{Link, Slot};
use super::rounds::{Journey, Stop};
use super::{Client, Relay, Request, Session, prose, required, unavailable};
use crate::revision::key;
use crate::servers::Server;
use crate::upstream::{Free, List, Outgoing};
use crate::wire::{Object, Reply, RpcError, code, object, set_meta, text};

const TASK_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);
const BOOKKEEPING: [&str; 7] = ["taskId", "status", "createdAt", "lastUpdatedAt", "resultType", "result", "_meta"];

#[derive(Serialize, Deserialize)]
struct Task {
    server: String,
    call: Call,
}

/// The id of the task that a result announces, in either era's form.
pub(super) fn created(result: &Object) -> Option<&str> {
    match text(result, "resultType") {
        Some("task") => text(result, "taskId"),
        _ => result.get("task")?["taskId"].as_str(),
    }
}

/// Prepares a call that crosses between the eras. True if any task that it starts is ours to wait for.
pub(super) fn bridge(session: &Session, link: &Link, params: &mut Object, needs_task: bool) -> bool {
    if session.is_stateless() == link.upstream.hello().revision.is_stateless() {
        return false;
    }
    params.shift_remove("task");
    if !session.is_stateless() {
        declare_tasks(session, params);
    } else if needs_task {
        params.insert("task".into(), json!({}));
    }
    true
}

fn declare_tasks(session: &Session, params: &mut Object) {
    let mut capabilities = object(session.greeting.capabilities.clone());
    let mut extensions = object(capabilities.shift_remove("extensions").unwrap_or_default());
    extensions.insert(key::TASKS.into(), json!({}));
    capabilities.insert("extensions".into(), extensions.into());
    set_meta(params, key::CAPABILITIES, capabilities.into());
}

impl Relay {
    pub(super) fn remember_task(
        &self,
        session: &Session,
        server: &Server,
        id: &str,
        permit: &Permit,
    ) -> Result<(), RpcError> {
        let key = task_key(session, id);
        if self.checkpoint.recall::<Task>(&key)?.is_some_and(|known| known.server != server.name) {
            return Err(RpcError::new(code::INTERNAL, "the server gave its task the id of another server's"));
        }
        Ok(self.checkpoint.keep(key, &Task { server: server.name.clone(), call: permit.call().clone() }, TASK_LIFE)?)
    }

    pub(super) fn find_task(&self, session: &Session, id: &str) -> Result<(Arc<Slot>, Call), RpcError> {
        let found = self.checkpoint.recall::<Task>(&task_key(session, id))?.and_then(|task| {
            Some((self.pool.slots(session).iter().find(|slot| slot.server.name == task.server)?.clone(), task.call))
        });
        found.ok_or_else(|| RpcError::invalid_params("Unknown task"))
    }

    pub(super) async fn task_request(self: &Arc<Self>, request: Request) -> Reply {
        let Request { client, method, params, .. } = request;
        let session = &client.session;
        if session.is_stateless() && session.greeting.capabilities["extensions"][key::TASKS].is_null() {
            let data = json!({"requiredCapabilities": {"extensions": {key::TASKS: {}}}});
            return Err(RpcError::new(code::MISSING_CAPABILITY, "Missing required client capability").with_data(data));
        }
        let (slot, call) = self.find_task(session, required(&params, "taskId")?)?;
        if let Some(sent) = prose(&params, &["taskId", "_meta"]) {
            self.authorize(&client, &Attempt::outflow(&method, sent).on(&slot.server.name), false).await?;
        }
        let link = slot.link().await.map_err(|error| unavailable(&slot.server, &error))?;
        let all = [Free::GetTask, Free::TaskResult, Free::UpdateTask, Free::CancelTask];
        let known = all.into_iter().find(|known| known.name() == method).ok_or_else(RpcError::no_method)?;
        let reply = self.exchange(&client, &link, known, params).await?;
        match &reply {
            _ if method == "tasks/result" => return self.observe_reply(session, &call, reply),
            Ok(state) => self.observe_state(session, &slot.server, &call, state)?,
            Err(_) => self.note_reply(session, &slot.server, "a task", &reply)?,
        }
        reply
    }

    /// The tasks that this scope started.
    pub(super) async fn list_tasks(&self, request: Request) -> Reply {
        let session = &request.client.session;
        let mut tasks = Vec::new();
        for link in self.pool.links(session).await? {
            if link.upstream.hello().capabilities.contains_key("tasks") {
                let listed = link.upstream.list(List::Tasks, None).await;
                let states = listed.unwrap_or_default().items.into_iter().map(object);
                tasks.extend(states.filter(|state| self.observe_task(session, &link.server, state).is_ok()));
            }
        }
        Ok(object(json!({"tasks": tasks})))
    }

    /// Records a task's state. Fails if the task is not this scope's on this server.
    pub(super) fn observe_task(&self, session: &Session, server: &Server, state: &Object) -> Result<(), RpcError> {
        match self.find_task(session, required(state, "taskId")?)? {
            (slot, call) if slot.server.name == server.name => self.observe_state(session, server, &call, state),
            _ => Err(RpcError::invalid_params("Unknown task")),
        }
    }

    fn observe_state(&self, session: &Session, server: &Server, call: &Call, state: &Object) -> Result<(), RpcError> {
        if let Some(result) = state.get("result") {
            self.guard(session).tell(|it| it.result(call, result))?;
        }
        prose(state, &BOOKKEEPING).map_or(Ok(()), |text| self.note(session, server, "a task", &text))
    }

    /// Waits for a task on behalf of a client that expects a plain result. Giving up cancels the task.
    pub(super) async fn see_task_through(self: &Arc<Self>, journey: &Journey<'_>, id: &str) -> Result<Reply, RpcError> {
        let Journey { client, link, .. } = journey;
        let mut params = object(json!({"taskId": id}));
        let stateless = link.upstream.hello().revision.is_stateless();
        if stateless {
            declare_tasks(&client.session, &mut params);
        }
        let mut abandoned = CancelTask { link: link.clone(), params: Some(params.clone()) };
        let reply = match stateless {
            true => self.poll_task(client, link, params).await?,
            false => self.exchange(client, link, Free::TaskResult, params).await?,
        };
        abandoned.params = None;
        Ok(reply)
    }

    async fn poll_task(self: &Arc<Self>, client: &Client, link: &Link, params: Object) -> Result<Reply, RpcError> {
        let mut answered = Vec::new();
        loop {
            let mut state = match self.exchange(client, link, Free::GetTask, params.clone()).await? {
                Ok(state) => Value::Object(state),
                Err(error) => return Ok(Err(error)),
            };
            match state["status"].as_str() {
                Some("completed") => return Ok(Ok(object(state["result"].take()))),
                Some("working") => {}
                Some("input_required") => {
                    let mut requests = object(state["inputRequests"].take());
                    requests.retain(|name, _| !answered.contains(name));
                    if !requests.is_empty() {
                        answered.extend(requests.keys().cloned());
                        let (requests, mut update) = (Value::Object(requests), params.clone());
                        self.note(&client.session, &link.server, "a request for input", &requests)?;
                        update
                            .insert("inputResponses".into(), self.gather(client, link, Some(&requests)).await?.into());
                        let _ = self.exchange(client, link, Free::UpdateTask, update).await?;
                    }
                }
                _ if state["error"].is_object() => return Ok(Err(RpcError(state["error"].take().into()))),
                _ => return Err(RpcError::new(code::INTERNAL, "the server's task ended without a result")),
            }
            let pause = state["pollIntervalMs"].as_u64().unwrap_or(500).clamp(50, 30_000);
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
    }

    /// One request with no rounds. The outer error is ours, and the inner one the server's.
    async fn exchange(
        self: &Arc<Self>,
        client: &Client,
        link: &Link,
        method: Free,
        params: Object,
    ) -> Result<Reply, RpcError> {
        let outgoing = Outgoing::new(method, params).for_session(client.session.id);
        let mut exchange = link.upstream.send(outgoing).await;
        loop {
            if let Stop::Done(outcome) = self.follow(client, link, &mut exchange, false).await {
                return outcome.map_err(|error| unavailable(&link.server, &error));
            }
        }
    }
}

struct CancelTask {
    link: Arc<Link>,
    params: Option<Object>,
}

impl Drop for CancelTask {
    fn drop(&mut self) {
        if let (Some(params), Ok(runtime)) = (self.params.take(), tokio::runtime::Handle::try_current()) {
            let upstream = self.link.upstream.clone();
            runtime.spawn(async move {
                tokio::time::timeout(super::pool::PATIENCE, upstream.ask(Free::CancelTask, params)).await
            });
        }
    }
}

fn task_key(session: &Session, id: &str) -> String {
    format!("task:{}", digest::of_json(&json!([session.caller.scope, id])))
}
