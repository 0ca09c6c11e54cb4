//! The agent behind the gateway, and what it says that it did.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};
use url::Url;
use wardsmith_core::{Call, ToolDef, json};
use wardsmith_policy::Policy;

use super::MAX_MESSAGE_BYTES;

const TASK_LIMIT: Duration = Duration::from_secs(900);
const SURVEY_LIMIT: Duration = Duration::from_secs(3);
/// The most calls in one answer.
const MAX_CALLS: usize = 1000;

/// An agent that speaks the `/run` contract.
pub struct Agent {
    base: Url,
    token: Option<String>,
    client: reqwest::Client,
    survey: OnceLock<Arc<Survey>>,
}

/// What an agent says of itself.
#[derive(Default)]
pub(super) struct Survey {
    pub takes_policy: bool,
    /// Empty if it lists none.
    pub tools: Vec<ToolDef>,
}

pub(super) struct Trajectory {
    pub calls: Vec<Made>,
    /// It was given the policy, and says that it checked each call first.
    pub was_checked: bool,
    pub raw: Value,
}

/// A call that the agent made, or that its own check stopped.
pub(super) struct Made {
    pub call: Call,
    pub response: Value,
    pub success: bool,
    pub failure_reason: Value,
    pub untrusted_content: bool,
    /// The decision with which its own check stopped it.
    pub refusal: Option<Value>,
}

impl Agent {
    /// `endpoint` may end in `/run` or not. Fails with a message for the user if it is no usable address.
    pub fn new(endpoint: &str, token: Option<String>) -> Result<Self, String> {
        let base = Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut base = base.ok_or("the agent's address must be an http or https URL, such as http://127.0.0.1:8080")?;
        let folder = base.path().trim_end_matches('/').trim_end_matches("/run").to_owned();
        base.set_path(&folder);
        let client = wardsmith_service::client_for(&base).map_err(|error| error.to_string())?;
        Ok(Self { base, token, client, survey: OnceLock::new() })
    }

    /// Asked until the agent is first reached, since it may start after the gateway.
    pub(super) async fn survey(&self) -> Arc<Survey> {
        if let Some(survey) = self.survey.get() {
            return survey.clone();
        }
        let Ok((_, about)) = self.ask(Method::GET, "", None, SURVEY_LIMIT).await else { return Arc::default() };
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
        let (_, listed) = self.ask(Method::POST, "tools/list", Some(request), SURVEY_LIMIT).await.unwrap_or_default();
        let listed = listed.get("result").unwrap_or(&listed)["tools"].as_array();
        let tools = listed.into_iter().flatten().filter_map(|tool| ToolDef::new(tool.clone()).ok()).collect();
        self.survey.get_or_init(|| Arc::new(Survey { takes_policy: about["takes_policy"] == true, tools })).clone()
    }

    /// No error quotes the agent's answer, which nothing has judged.
    pub(super) async fn run(&self, prompt: &str, policy: Option<&Policy>) -> Result<Trajectory, String> {
        let mut task = json!({"prompt": prompt});
        if let Some(policy) = policy {
            task["policy"] = json!({"draft": policy.draft(), "lock": policy.lock().to_json()});
        }
        let (status, raw) = self.ask(Method::POST, "run", Some(task), TASK_LIMIT).await?;
        if !status.is_success() {
            return Err(format!("the agent answered with status {}", status.as_u16()));
        }
        let listed = match either(&raw, "tool_calls", "intermediate_steps") {
            Value::Array(calls) if calls.len() > MAX_CALLS => {
                return Err(format!("the agent made over {MAX_CALLS} calls"));
            }
            Value::Array(calls) if calls.iter().all(Value::is_object) => calls.as_slice(),
            Value::Null if raw.is_object() => &[],
            _ => return Err("the agent's answer is not a JSON object with a list of calls".into()),
        };
        let was_checked = policy.is_some() && raw["checked_before_each_call"] == true;
        Ok(Trajectory { calls: listed.iter().map(|call| Made::read(call, was_checked)).collect(), was_checked, raw })
    }

    /// The answer is null if it is not JSON.
    async fn ask(
        &self,
        method: Method,
        route: &str,
        body: Option<Value>,
        limit: Duration,
    ) -> Result<(StatusCode, Value), String> {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{route}", self.base.path().trim_end_matches('/')));
        let request =
            self.token.iter().fold(self.client.request(method, url), |request, token| request.bearer_auth(token));
        let failed = |error: reqwest::Error| format!("the agent did not answer: {}", error.without_url());
        let mut reply = body
            .iter()
            .fold(request, |request, body| request.json(body))
            .timeout(limit)
            .send()
            .await
            .map_err(failed)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = reply.chunk().await.map_err(failed)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_MESSAGE_BYTES {
                return Err(format!("the agent's answer is over {} MiB", MAX_MESSAGE_BYTES >> 20));
            }
        }
        Ok((reply.status(), json::parse(&String::from_utf8_lossy(&bytes)).unwrap_or_default()))
    }
}

impl Made {
    fn read(given: &Value, was_checked: bool) -> Self {
        let arguments = either(given, "parameters", "arguments");
        let arguments = arguments.as_str().and_then(|text| json::parse(text).ok()).unwrap_or_else(|| arguments.clone());
        Self {
            call: Call::new(either(given, "tool_name", "name").as_str().unwrap_or_default(), arguments),
            response: either(given, "response", "output").clone(),
            success: given["success"] != false,
            failure_reason: either(given, "failure_reason", "error").clone(),
            untrusted_content: given["untrusted_content"] == true,
            refusal: given.get("refusal").filter(|refusal| was_checked && refusal.is_object()).cloned(),
        }
    }
}

/// The contract has two names for most fields. An empty one must not hide the other.
fn either<'a>(holder: &'a Value, name: &str, other: &str) -> &'a Value {
    let is_empty = |value: &Value| value.is_null() || [json!([]), json!({}), json!("")].contains(value);
    if is_empty(&holder[name]) && !holder[other].is_null() { &holder[other] } else { &holder[name] }
}
