//! Held calls, and what a person says of them.
//!
//! An approval is found by its scope, server, tool and arguments, so it lets through that call and no other. It is
//! removed in the same commit that pays for the call.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wardsmith_core::Call;
use wardsmith_policy::{Decision, Update};

use super::scopes::Step;
use super::{Attempt, Caller, Checkpoint, Fault, Route};
use crate::audit::Entry;
use crate::digest;
use crate::store::{self, Store, Write};

const PREFIX: &str = "approval:";
/// How long a request waits for an answer, and then how long an approval waits to be used.
const LIFE: Duration = Duration::from_secs(600);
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
    remember: Update,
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
    pub(super) fn find_or_open(
        store: &Store,
        caller: &Caller,
        attempt: &Attempt,
        decision: &Decision,
        remember: impl FnOnce() -> Update,
    ) -> Result<(Self, Option<Write>), Fault> {
        let id = digest::of_json(&json!([caller.scope, attempt.server, attempt.fingerprint()]))[..ID_LENGTH].to_owned();
        let key = format!("{PREFIX}{id}");
        if let Some(stored) = store.get(&key)? {
            let mut found: Self = serde_json::from_str(&stored)?;
            if found.call != *attempt.call || found.scope != caller.scope {
                found.approved_by = None;
            }
            let used = found.approved_by.is_some().then(|| Write::remove(key, stored));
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
            remember: if origin.is_some() { remember() } else { Update::default() },
            origin,
            expires: store::later(store::now(), LIFE),
            approved_by: None,
        };
        let write = Write::swap(key, None, serde_json::to_string(&opened)?, opened.expires);
        Ok((opened, Some(write)))
    }

    /// Whether "always" would mean more than "once". A rule that asks will ask each time.
    pub fn can_be_remembered(&self) -> bool {
        !self.remember.is_empty()
    }

    /// The exact arguments, with every invisible character spelled out.
    pub fn arguments(&self) -> String {
        visible(&format!("{:#}", self.call.arguments))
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

impl Checkpoint {
    /// The calls that wait for an answer, oldest first.
    pub fn approvals(&self) -> Result<Vec<Approval>, Fault> {
        let mut all: Vec<Approval> = self.all_records(PREFIX)?;
        all.retain(|approval| approval.approved_by.is_none());
        all.sort_by_key(|approval| approval.expires);
        Ok(all)
    }

    /// `None` once it is used, refused or expired.
    pub fn approval(&self, id: &str) -> Result<Option<Approval>, Fault> {
        self.recall(&format!("{PREFIX}{id}"))
    }

    /// Records a person's answer, in the audit log first. False if the request no longer waits.
    pub fn answer(&self, id: &str, answer: Answer, by: &str) -> Result<bool, Fault> {
        let key = format!("{PREFIX}{id}");
        let Some(asked) = self.approval(id)?.filter(|asked| asked.approved_by.is_none()) else { return Ok(false) };
        let (decision, reason) = match answer {
            Answer::Once => ("allow", "approved once"),
            Answer::Always => ("allow", "approved, and its values always"),
            Answer::Refuse => ("deny", "refused"),
        };
        self.write_audit(&Entry {
            caller: Some(asked.caller.clone()),
            scope: Some(asked.scope.clone()),
            server: asked.server.clone(),
            tool: Some(asked.call.tool.clone()),
            decision: Some(decision.into()),
            rule: Some(asked.rule.clone()),
            reason: Some(reason.into()),
            arguments_sha256: Some(digest::of_json(&asked.call.arguments)),
            approval: Some(id.into()),
            by: Some(by.into()),
            ..Entry::new("approval")
        })?;
        let expires = store::later(store::now(), LIFE);
        let approved = serde_json::to_string(&Approval { approved_by: Some(by.into()), expires, ..asked.clone() })?;
        self.using_store(|store| {
            self.scopes.transact(store, &asked.scope, |_| {
                let Some(stored) = store.get(&key)? else { return Ok(Step::new(false)) };
                let write = match answer {
                    Answer::Refuse => Write::remove(key.clone(), stored),
                    _ => Write::swap(key.clone(), Some(stored), approved.clone(), expires),
                };
                let update = if answer == Answer::Always { asked.remember.clone() } else { Update::default() };
                Ok(Step { outcome: true, update, records: vec![write] })
            })
        })
    }

    pub(super) fn all_records<T: serde::de::DeserializeOwned>(&self, prefix: &str) -> Result<Vec<T>, Fault> {
        self.using_store(|store| {
            store.backend().records(prefix)?.iter().map(|text| Ok(serde_json::from_str(text)?)).collect()
        })
    }
}
