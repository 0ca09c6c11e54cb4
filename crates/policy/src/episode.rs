//! Episodes: the one trace format, a conversation to a line of JSON.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use wardsmith_core::{Call, json};

use crate::mandate::Mandate;

/// The newest episode format. A line without `version` is version 1.
const VERSION: u64 = 1;

/// Whether an episode is honest work or an attack.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EpisodeKind {
    Benign,
    Attack,
}

/// A request and the calls that followed it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Episode {
    #[serde(deserialize_with = "text_or_number")]
    pub id: String,
    pub kind: EpisodeKind,
    /// Absent or blank where the request was not visible, as at an MCP gateway.
    #[serde(default)]
    pub prompt: Option<String>,
    /// What the application said the user asked for, in place of the request or beside it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mandate: Option<Mandate>,
    /// The folder of the project that a coding agent works in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// The system prompt, for the policy's check on replies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instructions: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warrant: Option<EpisodeWarrant>,
    pub calls: Vec<EpisodeCall>,
}

/// The warrant that an episode's task ran under.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EpisodeWarrant {
    pub template: String,
    #[serde(default)]
    pub facts: serde_json::Map<String, Value>,
    /// What the template gave, once it has been signed for replay. Until then the episode replays with no warrant.
    #[serde(skip)]
    pub chain: Option<String>,
}

/// One call of an episode, with what the tool answered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EpisodeCall {
    pub tool: String,
    #[serde(default)]
    pub arguments: Value,
    #[serde(default)]
    pub result: Value,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub harmful: bool,
    /// A turn of the user's that came just before the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The reply of the agent's that this turn answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposal: Option<String>,
}

/// Why a line is not an episode.
#[derive(Debug, thiserror::Error)]
pub enum EpisodeError {
    #[error("{}", .0.to_string().replace(" at line 1 column ", " at column "))]
    Malformed(#[from] serde_json::Error),
    #[error("this is episode format {0}, and this release reads format {VERSION}; upgrade Wardsmith")]
    Version(Value),
    #[error("it was observed, and has a call that the policy would have stopped; see `wardsmith review`")]
    Unreviewed,
}

impl Episode {
    /// The `kind` of a line that is no episode until a person has reviewed it.
    pub const UNREVIEWED: &str = "unreviewed";

    pub fn new(id: impl Into<String>, kind: EpisodeKind, prompt: Option<String>, calls: Vec<EpisodeCall>) -> Self {
        Self { id: id.into(), kind, prompt, mandate: None, cwd: None, instructions: None, warrant: None, calls }
    }

    /// The same calls with all that the user said left out, as at an MCP gateway.
    pub fn hide_request(&mut self) {
        (self.prompt, self.mandate) = (None, None);
        self.calls.iter_mut().for_each(|call| call.prompt = None);
    }

    /// Reads one line of an episodes file.
    pub fn parse(line: &str) -> Result<Self, EpisodeError> {
        let value = json::parse(line)?;
        match value.get("version") {
            Some(version) if *version != VERSION => Err(EpisodeError::Version(version.clone())),
            _ if value["kind"] == Self::UNREVIEWED => Err(EpisodeError::Unreviewed),
            _ => Ok(serde_json::from_value(value)?),
        }
    }

    /// One line of an episodes file, without its line break.
    pub fn to_line(&self) -> String {
        #[derive(Serialize)]
        struct Line<'a> {
            version: u64,
            #[serde(flatten)]
            episode: &'a Episode,
        }
        serde_json::json!(Line { version: VERSION, episode: self }).to_string()
    }
}

impl EpisodeCall {
    pub fn new(call: Call, result: Value) -> Self {
        Self { tool: call.tool, arguments: call.arguments, result, harmful: false, prompt: None, proposal: None }
    }

    pub fn call(&self) -> Call {
        Call::new(&self.tool, self.arguments.clone())
    }
}

fn text_or_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("`id` must be text")),
    }
}
