//! `tools.lock.json`: the definitions that a policy was checked against.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{ToolDef, ToolError, json};

const VERSION: u64 = 1;

/// Pinned tool definitions, with distinct names.
#[derive(Debug, Clone, Default)]
pub struct Lock {
    tools: IndexMap<String, ToolDef>,
    companions: Vec<ToolDef>,
}

/// Why a lock cannot be made or read.
#[derive(Debug, thiserror::Error)]
pub enum LockError {
    #[error("two tools are named `{0}`")]
    Repeated(String),
    #[error("{0}")]
    Malformed(#[from] serde_json::Error),
    #[error("this is lock format {0}, and this release reads format {VERSION}; upgrade Wardsmith")]
    Version(Value),
    #[error("the definition of `{0}` does not match its recorded hash; run `wardsmith analyze` again")]
    Altered(String),
    #[error(transparent)]
    Tool(#[from] ToolError),
}

#[derive(Deserialize)]
struct Stored {
    #[expect(dead_code, reason = "must be present; its value is checked before the rest is read")]
    version: u64,
    tools: Vec<Pin>,
    #[serde(default)]
    companions: Vec<Pin>,
}

#[derive(Deserialize)]
struct Pin {
    sha256: String,
    definition: Value,
}

impl Lock {
    pub fn new(tools: Vec<ToolDef>) -> Result<Self, LockError> {
        let mut lock = Self::default();
        for tool in tools {
            if let Some(earlier) = lock.tools.insert(tool.name().to_owned(), tool) {
                return Err(LockError::Repeated(earlier.name().to_owned()));
            }
        }
        Ok(lock)
    }

    /// Adds the stand-ins that a lone tool was analysed beside, so that its episodes can be replayed.
    pub fn with_companions(self, companions: Vec<ToolDef>) -> Result<Self, LockError> {
        match companions.iter().find(|companion| self.tools.contains_key(companion.name())) {
            Some(twin) => Err(LockError::Repeated(twin.name().to_owned())),
            None => Ok(Self { companions, ..self }),
        }
    }

    pub fn parse(text: &str) -> Result<Self, LockError> {
        let value = json::parse(text)?;
        if let Some(version) = value.get("version").filter(|version| **version != VERSION) {
            return Err(LockError::Version(version.clone()));
        }
        let stored: Stored = serde_json::from_value(value)?;
        let open = |pins: Vec<Pin>| pins.into_iter().map(Pin::open).collect::<Result<Vec<_>, _>>();
        Self::new(open(stored.tools)?)?.with_companions(open(stored.companions)?)
    }

    pub fn to_json(&self) -> String {
        let pin = |tool: &ToolDef| json!({"name": tool.name(), "sha256": tool.digest(), "definition": tool.raw()});
        let mut stored = json!({"version": VERSION, "tools": self.tools().map(pin).collect::<Vec<_>>()});
        if !self.companions.is_empty() {
            stored["companions"] = self.companions.iter().map(pin).collect();
        }
        format!("{stored:#}\n")
    }

    /// A pinned tool or companion.
    pub fn get(&self, name: &str) -> Option<&ToolDef> {
        self.tools.get(name).or_else(|| self.companions.iter().find(|companion| companion.name() == name))
    }

    /// Where a tool comes in [`Lock::all`].
    pub fn position(&self, name: &str) -> Option<usize> {
        let companion = || Some(self.tools.len() + self.companions.iter().position(|tool| tool.name() == name)?);
        self.tools.get_index_of(name).or_else(companion)
    }

    /// The pinned tools, without companions.
    pub fn tools(&self) -> impl ExactSizeIterator<Item = &ToolDef> {
        self.tools.values()
    }

    pub fn companions(&self) -> &[ToolDef] {
        &self.companions
    }

    /// The pinned tools, then the companions.
    pub fn all(&self) -> impl Iterator<Item = &ToolDef> {
        self.tools().chain(&self.companions)
    }
}

impl Pin {
    fn open(self) -> Result<ToolDef, LockError> {
        let tool = ToolDef::lazy(self.definition)?;
        if tool.digest() == self.sha256 { Ok(tool) } else { Err(LockError::Altered(tool.name().to_owned())) }
    }
}
