//! A call that is held for a person.
//!
//! An approval is found by its scope, server, tool and arguments, so it lets through that call and no other. It is
//! removed in the same commit that pays for the call.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wardsmith_core::Call;
use wardsmith_policy::{Decision, Gate, Update};

use crate::attempt::{Attempt, Caller, Route};
use crate::digest;
use crate::fault::Fault;
use crate::store::{self, Store, Write};

pub(crate) const PREFIX: &str = "approval:";
/// How long a request waits for an answer, and then how long an approval waits to be used.
pub(crate) const LIFE: Duration = Duration::from_secs(600);
/// 96 bits. The stored call is compared in full as well.
const ID_LENGTH: usize = 24;

/// A held call. It has the call's arguments, so it is for the eyes of a person who may approve it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Approval {
    pub id: String,
    pub caller: String,
    pub scope: String,
    pub server: Option<String>,
    pub route: Route,
    pub call: Call,
    pub rule: String,
    pub reason: String,
    /// Which value lacked a trusted origin, and where it was first seen.
    pub origin: Option<String>,
    /// Milliseconds since 1970.
    pub expires: i64,
    pub approved_by: Option<String>,
    /// What the scope learns if the answer is "always".
    pub(crate) remember: Update,
}

/// What a person says of a held call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Once,
    /// This call, and from now on its recipients, paths and the like have a trusted origin in this scope.
    Always,
    Refuse,
}

impl Approval {
    /// The request for this attempt, with the write that opens it or, if it is approved, uses it up.
    pub(crate) fn find_or_open(
        store: &Store,
        caller: &Caller,
        attempt: &Attempt,
        decision: &Decision,
        remember: impl FnOnce() -> Update,
    ) -> Result<(Self, Option<Write>), Fault> {
        let id = digest::of_json(&json!([caller.scope, attempt.server, attempt.fingerprint()]))[..ID_LENGTH].to_owned();
        let key = format!("{PREFIX}{id}");
        let stored = store.get(&key)?;
        // A person who let a new recipient through has not agreed that a secret, read since, may go to it.
        let is_same_question = |found: &Self| {
            decision.rule.as_ref() == Some(&found.rule)
                && (decision.gate != Some(Gate::Confidentiality) || decision.reason == found.reason)
        };
        if let Some(mut found) = stored.as_deref().map(serde_json::from_str).transpose()?.filter(is_same_question) {
            if found.call != *attempt.call || found.scope != caller.scope {
                found.approved_by = None;
            }
            let used = stored.filter(|_| found.approved_by.is_some()).map(|stored| Write::remove(key, stored));
            return Ok((found, used));
        }
        let origin = decision.unsourced.as_ref().map(|unsourced| {
            let value = unsourced.value.as_ref().map_or("the value".to_owned(), |value| json!(value).to_string());
            let seen = match (&unsourced.first_seen, unsourced.dictated) {
                (Some(seen), true) => format!("came from {}, which gave an order to use it", seen.source),
                (Some(seen), false) => format!("was first seen in {}, which is not trusted", seen.source),
                (None, _) => {
                    "was not seen in any result: you gave it, or the model made it up or decoded it".to_owned()
                }
            };
            format!("{value} in `{}` {seen}", unsourced.argument)
        });
        let opened = Self {
            id,
            caller: caller.name.clone(),
            scope: caller.scope.clone(),
            server: attempt.server.clone(),
            route: attempt.route,
            call: Call::clone(&attempt.call),
            rule: decision.rule.clone().unwrap_or_default(),
            reason: decision.reason.clone(),
            remember: if origin.is_some() || matches!(decision.rule.as_deref(), Some("IFC-002" | "unread-code")) {
                remember()
            } else {
                Update::default()
            },
            origin,
            expires: store::later(store::now(), LIFE),
            approved_by: None,
        };
        let write = Write::swap(key, stored, serde_json::to_string(&opened)?, opened.expires);
        Ok((opened, Some(write)))
    }

    /// Whether "always" would mean more than "once". A rule that asks will ask each time.
    pub fn can_be_remembered(&self) -> bool {
        !self.remember.is_empty()
    }

    /// The exact arguments, with every invisible character spelled out.
    pub fn arguments(&self) -> String {
        visible(&format!("{:#}", wardsmith_core::json::spelled(&self.call.arguments)))
    }
}

/// Spells out what would hide or reorder text. Line breaks stay.
pub fn visible(text: &str) -> String {
    let shows = |c: char| matches!(c, '\n' | '"' | '\'' | '\\') || c.escape_debug().len() == 1;
    text.chars().map(|c| if shows(c) { c.to_string() } else { c.escape_unicode().to_string() }).collect()
}

/// The arguments come last, so that nothing in them can pass for one of our own lines.
impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |text: &str| visible(text).replace('\n', " ");
        let server = self.server.as_ref().map(|server| format!(" on {server}")).unwrap_or_default();
        writeln!(f, "Call: {}{}", line(&self.call.tool), line(&server))?;
        writeln!(f, "Caller: {} (scope {})", line(&self.caller), line(&self.scope))?;
        writeln!(f, "Held because: {} (rule {})", line(&self.reason), line(&self.rule))?;
        self.origin.iter().try_for_each(|origin| writeln!(f, "Origin: {}", line(origin)))?;
        write!(f, "Arguments: {}", self.arguments())
    }
}
