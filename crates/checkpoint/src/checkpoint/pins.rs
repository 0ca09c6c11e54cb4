//! What a server says about itself that no person has seen yet.
//!
//! A new or changed tool is withheld until a person accepts it into the lock. Other standing text, such as a server's
//! instructions or its list of prompts, is passed on. If it is flagged, or is not as it was first seen, it counts as an
//! untrusted read until a person accepts it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_core::{Lock, ToolDef, definition_digest, same_definition};
use wardsmith_scan::{Accepted, Finding, scan_about, scan_instructions, scan_tool};

use super::Checkpoint;
use crate::WholeFile;
use crate::approval::visible;
use crate::attempt::Caller;
use crate::audit::Entry;
use crate::digest;
use crate::fault::Fault;
use crate::policy_file::{self, PolicyError, PolicyFile};

const PREFIX: &str = "pin:";
const LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

/// A definition or text that waits for a person.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Withheld {
    /// A tool's name in the policy, or `SERVER:instructions` and the like.
    pub name: String,
    pub server: String,
    pub is_tool: bool,
    /// What the server now says.
    pub offered: Value,
}

#[derive(Debug, thiserror::Error)]
pub enum AcceptError {
    #[error("with this definition the policy would not load, so nothing was changed: {0}")]
    Unfit(String),
    #[error("{0}")]
    Unfinished(String),
}

impl From<Fault> for AcceptError {
    fn from(fault: Fault) -> Self {
        Self::Unfinished(fault.detail())
    }
}

impl From<PolicyError> for AcceptError {
    fn from(error: PolicyError) -> Self {
        Self::Unfit(error.to_string())
    }
}

impl Withheld {
    /// The difference from what is pinned, line by line, with every invisible character spelled out.
    pub fn difference(&self, policy: &PolicyFile) -> String {
        let lines = |value: &Value| {
            let mut sorted = value.clone();
            sorted.sort_all_objects();
            visible(&format!("{sorted:#}\n"))
        };
        let pinned = policy.pinned(&self.name).filter(|_| self.is_tool).map(|pinned| lines(pinned.raw()));
        let (pinned, offered) = (pinned.unwrap_or_default(), lines(&self.offered));
        similar::TextDiff::from_lines(&pinned, &offered).unified_diff().header("pinned", "offered").to_string()
    }

    fn flagged(&self) -> Vec<Finding> {
        let all = match &self.offered {
            Value::String(instructions) => scan_instructions(instructions),
            Value::Array(items) => items.iter().flat_map(scan_tool).collect(),
            definition if self.is_tool => scan_tool(definition),
            about => scan_about(about),
        };
        all.into_iter().filter(Finding::flags).collect()
    }

    /// The keys under which it may be vouched for: as it stands, and whatever its order and date.
    fn vouched_keys(&self) -> [String; 2] {
        let likeness = definition_digest(&json!({"name": self.name, "text": self.offered}));
        [digest::of_json(&json!([self.name, self.offered])), likeness].map(|digest| format!("vouched:{digest}"))
    }
}

impl Checkpoint {
    /// Has the findings that a person accepted with `scan` not count.
    pub fn accepting(self, accepted: Accepted) -> Self {
        Self { accepted, ..self }
    }

    /// What the scanner flags in a definition or text, and no person has accepted.
    pub fn findings(&self, withheld: &Withheld) -> Vec<Finding> {
        withheld.flagged().into_iter().filter(|finding| !self.accepted.covers(finding)).collect()
    }

    /// Keeps a new or changed definition for a person to review, and audits it the first time that it is seen.
    pub fn withhold(&self, caller: &Caller, server: &str, definition: &Value) {
        let name = definition["name"].as_str().unwrap_or_default().to_owned();
        let what = if caller.policy.pinned(&name).is_some() { "differs from its pin" } else { "is not in the lock" };
        let withheld = Withheld { name, server: server.to_owned(), is_tool: true, offered: definition.clone() };
        // The tool stays withheld whether or not this can be stored.
        if self.set_aside(&withheld).unwrap_or(false) {
            tracing::warn!("withholding {:?}, which {what}; see `wardsmith pins list{}`", withheld.name, self.flags);
            let _ = self.write_audit(&pin_entry(&withheld, format!("withheld: it {what}"), None));
        }
    }

    /// Records text that a server gives to every client, unless this text is vouched for. True if it is.
    pub fn observe_standing(&self, caller: &Caller, server: &str, what: &str, text: &Value) -> Result<bool, Fault> {
        let standing =
            Withheld { name: format!("{server}:{what}"), server: server.into(), is_tool: false, offered: text.clone() };
        if standing.vouched_keys().iter().any(|key| self.recall::<bool>(key).is_ok_and(|vouched| vouched.is_some())) {
            return Ok(true);
        }
        // Anyone may have named a resource, whereas the rest is the server's author's.
        if what != "resources" && self.vouch_at_first_sight(&standing).unwrap_or(false) {
            return Ok(true);
        }
        if self.set_aside(&standing).unwrap_or(false) {
            let (name, flags) = (&standing.name, &self.flags);
            tracing::info!("{name} counts as untrusted text until you accept it; see `wardsmith pins list{flags}`");
        }
        let source = format!("the {what} of {server}");
        self.learn(caller, |policy, conversation| {
            policy.observe_text(&source, text, conversation, &crate::attempt::FACTS)
        })
        .map(|()| false)
    }

    /// Pins the first text that is ever seen under a name, if it scans clean, and one whose findings were accepted.
    fn vouch_at_first_sight(&self, standing: &Withheld) -> Result<bool, Fault> {
        let (key, digest) = (format!("first:{}", standing.name), definition_digest(&standing.offered));
        let first = match self.recall::<String>(&key)? {
            Some(first) => first,
            None => self.keep(key, &digest, Duration::MAX).map(|()| digest.clone())?,
        };
        let flagged = standing.flagged();
        if !flagged.iter().all(|finding| self.accepted.covers(finding)) {
            return Ok(false);
        }
        let is_first = first == digest || first == digest::of_json(&standing.offered);
        match flagged.is_empty() {
            true if is_first => self.vouch(standing).map(|()| true),
            true => Ok(false),
            // Not stored, so that it ends when the acceptance is taken back. In a list, only some items were read.
            false => Ok(is_first || !standing.offered.is_array()),
        }
    }

    fn vouch(&self, standing: &Withheld) -> Result<(), Fault> {
        let [_, key] = standing.vouched_keys();
        self.keep(key, &true, Duration::MAX)
    }

    /// True if it was not there already.
    fn set_aside(&self, withheld: &Withheld) -> Result<bool, Fault> {
        let key = format!("{PREFIX}{}", withheld.name);
        let is_new = self.recall::<Withheld>(&key)?.as_ref() != Some(withheld);
        if is_new {
            self.keep(key, withheld, LIFE)?;
        }
        Ok(is_new)
    }

    /// What gateways have seen in the last week that this policy does not pin.
    pub fn withheld(&self, policy: &PolicyFile) -> Result<Vec<Withheld>, Fault> {
        let mut all: Vec<Withheld> = self.all_records(PREFIX)?;
        all.retain(|one| policy.pinned(&one.name).is_none_or(|pinned| !same_definition(pinned.raw(), &one.offered)));
        Ok(all)
    }

    /// Accepts exactly what a person was shown. A tool goes into the lock, which running gateways then reload.
    pub fn accept(&self, policy: &PolicyFile, shown: &Withheld, by: &str) -> Result<(), AcceptError> {
        let audit = || self.write_audit(&pin_entry(shown, "accepted".into(), Some(by)));
        match policy.path().filter(|_| shown.is_tool) {
            Some(path) => {
                let (text, lock) = policy_file::read_both(path)?;
                let lock = with_tool(&lock, &shown.offered).map_err(AcceptError::Unfit)?;
                policy_file::check(path, &text, lock.clone())?;
                audit()?;
                let failed = |error: std::io::Error| AcceptError::Unfinished(format!("cannot write the lock: {error}"));
                let file = WholeFile::like_the_old(&policy_file::lock_path(path));
                file.and_then(|file| file.with(lock.to_json())?.replace()).map_err(failed)?;
            }
            None => audit().and_then(|()| self.vouch(shown))?,
        }
        self.take::<Withheld>(&format!("{PREFIX}{}", shown.name))?;
        Ok(())
    }
}

fn pin_entry(withheld: &Withheld, reason: String, by: Option<&str>) -> Entry {
    let reason = format!("{reason} (sha256 {})", digest::of_json(&withheld.offered));
    let (server, tool) = (Some(withheld.server.clone()), Some(withheld.name.clone()));
    Entry { server, tool, reason: Some(reason), by: by.map(str::to_owned), ..Entry::new("pin") }
}

fn with_tool(lock: &Lock, definition: &Value) -> Result<Lock, String> {
    let tool = ToolDef::new(definition.clone()).map_err(|error| error.to_string())?;
    let companions = lock.companions().iter().filter(|other| other.name() != tool.name()).cloned().collect();
    let mut tools: Vec<ToolDef> = lock.tools().cloned().collect();
    match tools.iter_mut().find(|other| other.name() == tool.name()) {
        Some(pinned) => *pinned = tool,
        None => tools.push(tool),
    }
    Lock::new(tools).and_then(|lock| lock.with_companions(companions)).map_err(|error| error.to_string())
}
