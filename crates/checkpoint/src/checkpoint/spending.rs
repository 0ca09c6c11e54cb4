//! What each call has spent of its warrant's budgets, and giving that back when a person knows that the call failed.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_warrant::{Decimal, Spend};

use super::Checkpoint;
use crate::attempt::Caller;
use crate::audit::Entry;
use crate::digest;
use crate::fault::Fault;
use crate::scopes::Step;
use crate::store::{self, Moment, Store, Write};
use crate::warrants;

const PREFIX: &str = "spending:";
/// How long after a call its spending can be released.
const LIFE: Duration = Duration::from_secs(90 * 24 * 3600);
/// How long its result is waited for.
const RESULT_LIFE: Duration = Duration::from_secs(24 * 3600);

/// What one call spent. It holds no argument.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Spending {
    pub id: String,
    /// RFC 3339, in UTC.
    pub time: String,
    pub caller: String,
    pub scope: String,
    pub tool: String,
    /// As in the call's line of the audit log.
    pub arguments_sha256: String,
    pub outcome: Outcome,
    pub charges: Vec<Charged>,
    expires: Moment,
}

/// A part of it, under one budget.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Charged {
    pub amount: Decimal,
    /// The budget in words.
    pub budget: String,
    /// The name under which warrants share it.
    pub shared: Option<String>,
    key: String,
    expires_at: Option<u64>,
}

/// What came back from a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Nothing did, so it may have taken effect.
    Unknown,
    /// A result that is flagged as an error.
    Error,
    /// Any other. Whether it tells of success is for a person to read.
    Answered,
}

/// A person's word that a call had no effect.
pub struct Release<'a> {
    pub id: &'a str,
    pub by: &'a str,
    pub reason: &'a str,
    /// They have found that out, though no result came back.
    pub danger_unknown_outcome: bool,
}

/// Why nothing was released.
#[derive(Debug, thiserror::Error)]
pub enum ReleaseError {
    #[error("no such spending is on record; it may have been released already")]
    NotFound,
    #[error("no result came back from that call, so it may have taken effect, and stays spent")]
    UnknownOutcome,
    #[error("a release needs a reason, for the audit log")]
    NoReason,
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// The records that let a call's spending be found again.
pub(super) fn records(caller: &Caller, call: &Call, spend: &Spend) -> Result<Vec<Write>, Fault> {
    let (charges, now) = (spend.charges.iter().filter(|charge| !charge.amount.is_zero()), store::now());
    let Some(last_needed) = charges.clone().map(|charge| warrants::expiry(charge.expires_at)).max() else {
        return Ok(Vec::new());
    };
    let charges = charges.cloned().map(|charge| Charged {
        amount: charge.amount,
        budget: charge.what,
        shared: charge.shared,
        key: charge.key,
        expires_at: charge.expires_at,
    });
    let spending = Spending {
        id: digest::random()[..16].to_owned(),
        time: Entry::new("").time,
        caller: caller.name.clone(),
        scope: caller.scope.clone(),
        tool: call.tool.clone(),
        arguments_sha256: digest::of_json(&call.arguments),
        outcome: Outcome::Unknown,
        charges: charges.collect(),
        expires: last_needed.min(store::later(now, LIFE)),
    };
    Ok(vec![
        Write::put(format!("{PREFIX}{}", spending.id), serde_json::to_string(&spending)?, spending.expires),
        Write::put(awaited(caller, call), spending.id, store::later(now, RESULT_LIFE)),
    ])
}

/// Leads from a call to its spending, until its result comes.
fn awaited(caller: &Caller, call: &Call) -> String {
    format!("awaited:{}", digest::of_json(&json!([caller.scope, call])))
}

impl Checkpoint {
    /// The calls whose spending could be released, oldest first.
    pub fn spendings(&self) -> Result<Vec<Spending>, Fault> {
        let mut all: Vec<Spending> = self.all_records(PREFIX)?;
        all.sort_by(|one, other| one.time.cmp(&other.time));
        Ok(all)
    }

    /// Notes that a call's result came back. A stored session does so itself.
    pub fn note_outcome(&self, caller: &Caller, call: &Call, result: &Value) -> Result<(), Fault> {
        if !self.verifier.has_roots() {
            return Ok(());
        }
        let outcome = if result["isError"] == true { Outcome::Error } else { Outcome::Answered };
        self.tolerate(self.using_store(|store| {
            let Some(id) = store.take(&awaited(caller, call))? else { return Ok(()) };
            let Some((key, stored, spending)) = find(store, &id)? else { return Ok(()) };
            let (expires, noted) = (spending.expires, serde_json::to_string(&Spending { outcome, ..spending })?);
            Ok(store.commit(None, &[Write::swap(key, Some(stored), noted, expires)]).map(drop)?)
        }))
    }

    /// Gives back what one call spent, once. It is audited first, or not done. A used proof or approval stays used.
    pub fn release(&self, release: &Release) -> Result<Spending, ReleaseError> {
        let found = self.using_store(|store| find(store, release.id))?;
        let (_, _, spending) = found.ok_or(ReleaseError::NotFound)?;
        if spending.outcome == Outcome::Unknown && !release.danger_unknown_outcome {
            return Err(ReleaseError::UnknownOutcome);
        }
        if release.reason.trim().is_empty() {
            return Err(ReleaseError::NoReason);
        }
        self.write_audit(&Entry {
            caller: Some(spending.caller.clone()),
            scope: Some(spending.scope.clone()),
            tool: Some(spending.tool.clone()),
            reason: Some(format!("spending {}, outcome {}: {}", spending.id, spending.outcome, release.reason)),
            arguments_sha256: Some(spending.arguments_sha256.clone()),
            by: Some(release.by.into()),
            ..Entry::new("release")
        })?;
        let give_back = |store: &Store| {
            let Some((key, stored, spending)) = find(store, release.id)? else { return Ok(Step::new(false)) };
            let mut records = vec![Write::remove(key, stored)];
            for Charged { key, amount, expires_at, .. } in &spending.charges {
                records.extend(warrants::give_back(store, key, *amount, *expires_at)?);
            }
            Ok(Step { records, ..Step::new(true) })
        };
        let is_done = self.using_store(|store| self.scopes.transact(store, &spending.scope, |_| give_back(store)))?;
        if is_done { Ok(spending) } else { Err(ReleaseError::NotFound) }
    }
}

/// The record's key, its text and what that says.
fn find(store: &Store, id: &str) -> Result<Option<(String, String, Spending)>, Fault> {
    let key = format!("{PREFIX}{id}");
    let Some(stored) = store.get(&key)? else { return Ok(None) };
    let spending = serde_json::from_str(&stored)?;
    Ok(Some((key, stored, spending)))
}

impl Spending {
    /// What a person or a program is shown.
    pub fn to_json(&self) -> Value {
        let charge = |one: &Charged| json!({"amount": one.amount, "budget": one.budget, "shared": one.shared});
        json!({"id": self.id, "time": self.time, "caller": self.caller, "scope": self.scope, "tool": self.tool,
               "arguments_sha256": self.arguments_sha256, "outcome": self.outcome,
               "charges": self.charges.iter().map(charge).collect::<Vec<_>>()})
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Spending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, time, tool, scope, outcome, .. } = self;
        write!(f, "{id}  {time:.19}  {tool}  outcome: {outcome}  scope: {scope}")?;
        self.charges.iter().try_for_each(|Charged { amount, budget, shared, .. }| {
            write!(f, "\n  {amount} for {budget}")?;
            shared.iter().try_for_each(|name| write!(f, ", shared as {name}"))
        })
    }
}
