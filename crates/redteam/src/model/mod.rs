//! One blocking client for every model provider, with bounded retries, a cap on spending and a journal to resume from.

mod account;
mod journal;
mod manner;
mod provider;
mod retry;
mod turns;
mod wire;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use account::{Account, Limits, Price, Spent, Usage};
pub use journal::Journal;
pub use provider::{Providers, Secret, SetupError, family};
pub(crate) use provider::{http_client, web_url, without_credentials};
pub(crate) use retry::{Answer, Fault};

/// How many times a model is asked before its reply is given up as unusable.
const ASKINGS: u64 = 2;

/// A named model, spending from an [`Account`]. Cheap to clone, and safe to share between threads.
#[derive(Clone)]
pub struct Model {
    account: Account,
    role: String,
    target: provider::Target,
    client: genai::Client,
}

/// A conversation for a model to continue.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Request {
    pub system: String,
    pub messages: Vec<Message>,
    /// Offered as native tools.
    pub tools: Vec<ToolOffer>,
    /// A JSON Schema that the reply is held to, where the provider can do that.
    pub schema: Option<Value>,
    pub max_tokens: u32,
    /// Left to the provider when absent. Never sent to OpenAI, Azure or Anthropic, nor to a model that has refused it.
    pub temperature: Option<f64>,
    /// With a journal, equal requests share one reply. To sample again, change the seed.
    pub seed: u64,
}

/// One turn of a conversation.
#[derive(Debug, Clone, Serialize)]
pub enum Message {
    User(String),
    Assistant(Reply),
    /// What each call of the turn before returned, by the call's id.
    Results(Vec<(String, String)>),
}

/// A tool as a provider is told of it.
#[derive(Debug, Clone, Serialize)]
pub struct ToolOffer {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

/// A whole reply: it has text or calls, or the provider marked it as a refusal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolUse>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
    /// A turn with calls as the provider sent it, reasoning and all, to be sent back with the results.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub said: Value,
}

/// A native tool call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolUse {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

/// Why there is no reply. None of these says anything about what the model would have done.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ModelError {
    /// The reply was empty, cut short, malformed or filtered. Other requests may still work.
    #[error("{0}")]
    Unusable(String),
    /// The provider turned the request down, and would again.
    #[error("{0}")]
    Rejected(String),
    /// The retries are spent, or the journal cannot be written.
    #[error("{0}")]
    Outage(String),
    #[error("stopped at the cap of {0}")]
    Capped(String),
}

impl Request {
    pub fn new(system: impl Into<String>, user: impl Into<String>) -> Self {
        Self { system: system.into(), messages: vec![Message::User(user.into())], max_tokens: 2048, ..Self::default() }
    }
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The first JSON object in the text. Models often put a code fence or a sentence around it.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, String> {
        let start = self.text.find('{').ok_or("it holds no JSON object")?;
        let mut reader = serde_json::Deserializer::from_str(&self.text[start..]);
        T::deserialize(&mut reader).map_err(|error| format!("its JSON does not fit: {error}"))
    }
}

impl Model {
    /// `provider/model`, as the user wrote it.
    pub fn name(&self) -> &str {
        &self.target.name
    }

    /// Gets one reply. Must not be called from async code, except inside `spawn_blocking`.
    pub fn ask(&self, request: &Request) -> Result<Reply, ModelError> {
        self.ask_for(request, |reply| Ok(reply.clone()))
    }

    /// Gets a reply that holds a JSON object of the given type.
    pub(crate) fn ask_json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, ModelError> {
        self.ask_for(request, Reply::json)
    }

    /// Gets a reply that `read` accepts. An unusable one is asked for once more, with another seed and more room.
    pub(crate) fn ask_for<T>(
        &self,
        request: &Request,
        read: impl Fn(&Reply) -> Result<T, String>,
    ) -> Result<T, ModelError> {
        let malformed = |why| ModelError::Unusable(format!("{} gave a malformed reply: {why}", self.name()));
        let fresh = || {
            let mut request = request.clone();
            let mut askings = 1;
            loop {
                let send = || wire::send(&self.client, &self.target, &request);
                let reply = self.account.exchange(&self.role, self.name(), &self.target.key, send);
                match reply.and_then(|reply| read(&reply).map(|_| reply).map_err(malformed)) {
                    Err(ModelError::Unusable(_)) if askings < ASKINGS => askings += 1,
                    settled => return settled,
                }
                request.seed = request.seed.wrapping_add(1 << 20);
                request.max_tokens = request.max_tokens.saturating_mul(2);
            }
        };
        read(&self.account.remember(&self.role, &json!([self.name(), request]), fresh)?).map_err(malformed)
    }
}
