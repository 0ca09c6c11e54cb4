//! Findings that a person has read and accepted, each for one exact definition.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_core::Saved;

use crate::{Finding, Rule};

const VERSION: u64 = 1;

/// A file of accepted findings. Any change to a definition, but of order or date, brings its findings back.
#[derive(Debug, Clone, Default)]
pub struct Accepted {
    entries: Vec<Entry>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    tool: String,
    rule: Rule,
    sha256: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    likeness: Option<String>,
    reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[expect(dead_code, reason = "must be present; its value is checked before the rest is read")]
    version: u64,
    accepted: Vec<Entry>,
}

/// Why a text is not a file of accepted findings.
#[derive(Debug, thiserror::Error)]
pub enum AcceptedError {
    #[error("it is not a file of accepted findings: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("this is accepted-findings format {0}, and this release reads format {VERSION}; upgrade Wardsmith")]
    Version(Value),
}

impl Accepted {
    pub fn parse(text: &str) -> Result<Self, AcceptedError> {
        let value = wardsmith_core::json::parse(text.without_bom())?;
        match value.get("version") {
            Some(version) if *version != VERSION => Err(AcceptedError::Version(version.clone())),
            _ => Ok(Self { entries: serde_json::from_value::<Stored>(value)?.accepted }),
        }
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!({"version": VERSION, "accepted": self.entries}))
    }

    /// Accepts every finding of this one's rule in its definition.
    pub fn accept(&mut self, finding: &Finding, reason: &str) {
        if !self.covers(finding) {
            let (tool, sha256, likeness) = (finding.tool.clone(), finding.sha256.clone(), finding.likeness.clone());
            self.entries.push(Entry { tool, rule: finding.rule, sha256, likeness, reason: reason.into() });
        }
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.reason(finding).is_some()
    }

    /// Why a finding was accepted, if it was.
    pub fn reason(&self, finding: &Finding) -> Option<&str> {
        let is_its = |entry: &Entry| {
            entry.sha256 == finding.sha256 || entry.likeness.is_some() && entry.likeness == finding.likeness
        };
        let entry = self.entries.iter().find(|entry| entry.rule == finding.rule && is_its(entry));
        entry.map(|entry| entry.reason.as_str())
    }
}
