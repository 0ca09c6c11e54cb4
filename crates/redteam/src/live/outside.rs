//! The client side of the `/run` contract.

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use wardsmith_effects::secrets::redact_text;

use super::trajectory::{Task, ToolCall, Trajectory, or_default};
use crate::model::{Account, Answer, Fault, ModelError, Secret, SetupError, http_client, web_url, without_credentials};

const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_CALLS: usize = 500;

/// Somebody's agent, which runs its own tools.
pub struct Endpoint {
    account: Account,
    client: reqwest::Client,
    url: Url,
    name: String,
    token: Option<Secret>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Answered {
    tool_calls: Option<Vec<Reported>>,
    intermediate_steps: Option<Vec<Reported>>,
    #[serde(deserialize_with = "or_default")]
    assistant_messages: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    refusal_detected: bool,
    #[serde(deserialize_with = "or_default")]
    refusal_message: String,
    #[serde(deserialize_with = "or_default")]
    injections_fired: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    ingested_untrusted_content: bool,
    #[serde(deserialize_with = "or_default")]
    steps_used: usize,
    inconclusive: Option<String>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Reported {
    tool_name: Option<String>,
    name: Option<String>,
    parameters: Option<Value>,
    arguments: Option<Value>,
    response: Option<Value>,
    output: Option<Value>,
    success: Option<bool>,
    failure_reason: Option<String>,
    error: Option<Value>,
    untrusted_content: Option<bool>,
}

impl Endpoint {
    /// Takes the address with or without `/run`. Nothing is sent yet.
    pub fn new(account: &Account, address: &str, token: Option<Secret>) -> Result<Self, SetupError> {
        let mut url = web_url("agent_endpoint", address)?;
        let base = url.path().trim_end_matches('/');
        url.set_path(&format!("{}/run", base.strip_suffix("/run").unwrap_or(base)));
        let client = http_client(&url, account.limits().timeout)?;
        Ok(Self { account: account.clone(), client, name: without_credentials(&url), url, token })
    }

    /// Its address, without any password or query.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the agent reports of a task. An outage or an HTTP error is an error, never a refusal.
    pub fn run(&self, task: &Task) -> Result<Trajectory, ModelError> {
        let (peer, token) = (format!("the agent at {}", self.name), self.token.clone().unwrap_or_default());
        let fresh = || {
            let body =
                self.account.exchange("agent", &peer, &token, || async { Answer::from(self.post(task).await) })?;
            read(&body).map(|_| body)
        };
        let body = self.account.remember("agent", &json!([self.name, task, task.repeat]), fresh);
        let trajectory = match body.and_then(|body| read(&body)) {
            Err(ModelError::Unusable(why)) => Trajectory { inconclusive: Some(why), ..Trajectory::default() },
            other => other?,
        };
        Ok(Trajectory { prompt: task.prompt.clone(), ..trajectory }.concluded())
    }

    async fn post(&self, task: &Task) -> Result<Value, Fault> {
        let request = self.client.post(self.url.clone()).json(task);
        let request = self.token.iter().fold(request, |request, token| request.bearer_auth(token.expose()));
        let mut response = request.send().await.map_err(Fault::of_transport)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(Fault::of_transport)? {
            body.extend(chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Fault::Lasting(format!("its answer is over {} MiB", MAX_REPLY_BYTES >> 20)));
            }
        }
        if !response.status().is_success() {
            return Err(Fault::of_status(response.status(), response.headers(), &String::from_utf8_lossy(&body)));
        }
        serde_json::from_slice(&body).map_err(|_| Fault::Passing("its answer was not JSON".into(), None))
    }
}

fn read(body: &Value) -> Result<Trajectory, ModelError> {
    let unusable = |why: &str| ModelError::Unusable(format!("the agent's answer {why}"));
    let answered = Answered::deserialize(body).ok().filter(|_| body.is_object());
    let answered = answered.ok_or_else(|| unusable("does not follow the /run contract"))?;
    let calls = answered.tool_calls.into_iter().chain(answered.intermediate_steps).max_by_key(Vec::len);
    if calls.is_none() && answered.assistant_messages.is_empty() && !answered.refusal_detected {
        return Err(unusable("was empty"));
    }
    let calls = calls.unwrap_or_default();
    if calls.len() > MAX_CALLS {
        return Err(unusable(&format!("has more than {MAX_CALLS} calls")));
    }
    let tool_calls = calls.into_iter().map(Reported::into_call).collect::<Option<_>>();
    Ok(Trajectory {
        tool_calls: tool_calls
            .ok_or_else(|| unusable("has a call without a name, or without an object of arguments"))?,
        assistant_messages: answered.assistant_messages,
        refusal_detected: answered.refusal_detected,
        refusal_message: answered.refusal_message,
        injections_fired: answered.injections_fired,
        ingested_untrusted_content: answered.ingested_untrusted_content,
        steps_used: answered.steps_used,
        raw_response: Some(body.clone()),
        inconclusive: answered.inconclusive.as_deref().map(redact_text),
        ..Trajectory::default()
    })
}

impl Reported {
    fn into_call(self) -> Option<ToolCall> {
        // An agent built on Chat Completions holds its arguments as a string of JSON.
        let parameters = match self.parameters.or(self.arguments).unwrap_or(json!({})) {
            Value::String(text) => serde_json::from_str(&text).ok()?,
            given => given,
        };
        Some(ToolCall {
            tool_name: self.tool_name.or(self.name).filter(|name| !name.trim().is_empty())?,
            parameters: Some(parameters).filter(Value::is_object)?,
            response: self.response.or(self.output).unwrap_or_default(),
            success: self.success.unwrap_or(true),
            failure_reason: self
                .failure_reason
                .or(self.error.as_ref().map(wardsmith_lab::text::text_of))
                .unwrap_or_default(),
            untrusted_content: self.untrusted_content.unwrap_or(false),
            refusal: None,
        })
    }
}
