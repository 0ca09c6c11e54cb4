//! A call that is held for a person.
//!
//! A request is found by its scope, server, tool and arguments, so approving it once lets through that call and no
//! other. It is removed in the same commit that pays for the call.

mod answer;
mod approver;
pub(crate) mod lasting;
mod shown;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_policy::{Approved, Approvers, Context, Conversation, Decision, Gate, Unsourced, Width};

pub use self::answer::{Answer, Answered, Reply, Span};
pub use self::approver::{Approver, Identity};
pub use self::lasting::Lasting;
pub use self::shown::{Announcement, describe, visible};
use crate::attempt::{Attempt, Caller, Route};
use crate::digest;
use crate::fault::Fault;
use crate::store::{self, Moment, Store, Write};

pub(crate) const PREFIX: &str = "approval:";
/// A request that no longer waits is kept under this, without its arguments, to say what became of it.
pub(crate) const CLOSED: &str = "answered:";
const CLOSED_LIFE: Duration = Duration::from_secs(24 * 3600);
/// What each caller may leave waiting for the full time.
const HOURLY_REQUESTS: usize = 500;
const HOURLY_BYTES: usize = 4 << 20;
const BRIEF_LIFE: Duration = Duration::from_secs(600);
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
    pub expires: Moment,
    /// Set while an approval waits for the call to be made again.
    pub approved_by: Option<String>,
    #[serde(default)]
    pub opened: Moment,
    #[serde(default)]
    pub grounds: Grounds,
    /// The answer to this request or, while it waits, to the last one for the same call.
    #[serde(default)]
    pub answered: Option<Answered>,
}

/// What else a person is shown and chooses from. If any of it changes, an earlier answer no longer counts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounds {
    /// The other rules that hold the call, which an approval lifts too.
    pub also: Vec<String>,
    /// The secrets that have been read, by name and place, and whom the call would reach.
    pub secrets: Vec<String>,
    pub recipients: Vec<String>,
    /// If there are any, only a person who has signed in and whom each admits may approve.
    pub approvers: Vec<Approvers>,
    /// If its warrant holds the call, only their signatures approve it.
    pub signers: Option<crate::Signers>,
    /// What an approval that lasts would trust, at each width.
    pub exact: Option<Approved>,
    pub wide: Option<Approved>,
    pub project: Option<String>,
    /// What the server runs, where its name is only that of an interpreter.
    pub server: Option<String>,
    /// How long the conversation outlives its last call.
    pub(crate) idle_life: Duration,
}

/// A call that the policy answers with `ask`.
pub(crate) struct Held<'a> {
    pub caller: &'a Caller,
    pub attempt: &'a Attempt,
    pub policy: &'a wardsmith_policy::Policy,
    pub conversation: &'a Conversation,
    pub context: Context<'a>,
    pub decision: &'a Decision,
    pub signers: Option<&'a crate::Signers>,
}

impl Held<'_> {
    fn offer(&self, width: Width) -> Option<Approved> {
        let is_tool =
            self.attempt.route == Route::Tool && self.signers.is_none() && self.decision.gate != Some(Gate::Budget);
        is_tool.then(|| self.policy.offer(&self.attempt.call, self.conversation, &self.context, width))?
    }

    /// The request for this attempt, with the writes that open it for `life` or, if it is approved, use it up.
    pub(crate) fn find_or_open(
        &self,
        store: &Store,
        life: Duration,
        idle_life: Duration,
    ) -> Result<(Approval, Vec<Write>), Fault> {
        let Self { caller, attempt, decision, .. } = *self;
        let id = id_of(caller, attempt);
        let key = format!("{PREFIX}{id}");
        let stored = store.get(&key)?;
        let is_about_data = decision.gate == Some(Gate::Confidentiality);
        let mut grounds = Grounds {
            also: decision.also_held_by.clone(),
            secrets: if is_about_data { self.conversation.secrets() } else { Vec::new() },
            signers: self.signers.cloned(),
            approvers: self.policy.approvers_of(&attempt.call.tool, decision),
            ..Grounds::default()
        };
        // A person who let a new recipient through has not agreed that a secret, read since, may go to it.
        let is_same_question = |found: &Approval| {
            let Grounds { also, secrets, approvers, .. } = &found.grounds;
            (found.call == *attempt.call && found.scope == caller.scope)
                && found.grounds.signers == grounds.signers
                && decision.rule.as_ref() == Some(&found.rule)
                && (!is_about_data || decision.reason == found.reason)
                && grounds.also.iter().all(|rule| also.contains(rule))
                && (secrets, approvers) == (&grounds.secrets, &grounds.approvers)
        };
        if let Some(mut found) = stored.as_deref().map(serde_json::from_str).transpose()?.filter(is_same_question) {
            let Some(stored) = stored.filter(|_| found.approved_by.is_some()) else { return Ok((found, Vec::new())) };
            found.answered.iter_mut().for_each(|answered| answered.has_run = true);
            let writes = vec![Write::remove(key, stored), found.closed()?];
            return Ok((found, writes));
        }
        if is_about_data {
            grounds.recipients = self.policy.recipients(&attempt.call, self.conversation, &self.context);
        }
        grounds.exact = self.offer(Width::Exact);
        grounds.wide = self.offer(Width::Wide).filter(|wide| Some(wide) != grounds.exact.as_ref());
        (grounds.project, grounds.idle_life) = (self.conversation.project().map(str::to_owned), idle_life);
        grounds.server.clone_from(&attempt.server_shown);
        let before: Option<Approval> = store.get_json(&format!("{CLOSED}{id}"))?;
        let (life, tally) = life_within_quota(store, caller, &attempt.call, life)?;
        let opened = Approval {
            id,
            caller: caller.name.clone(),
            scope: caller.scope.clone(),
            server: attempt.server.clone(),
            route: attempt.route,
            call: Call::clone(&attempt.call),
            rule: decision.rule.clone().unwrap_or_default(),
            reason: decision.reason.clone(),
            origin: decision.unsourced.as_ref().map(origin),
            expires: store::later(store::now(), life),
            approved_by: None,
            opened: store::now(),
            grounds,
            answered: before.and_then(|before| before.answered),
        };
        let write = Write::swap(key, stored, serde_json::to_string(&opened)?, opened.expires);
        Ok((opened, vec![write, tally]))
    }
}

pub(crate) fn id_of(caller: &Caller, attempt: &Attempt) -> String {
    digest::of_json(&json!([caller.scope, attempt.server, attempt.fingerprint()]))[..ID_LENGTH].to_owned()
}

/// An agent that is held in a loop must not fill the store for hours. Past its quota, its requests wait only briefly.
fn life_within_quota(store: &Store, caller: &Caller, call: &Call, life: Duration) -> Result<(Duration, Write), Fault> {
    const HOUR: Moment = 3_600_000;
    let key = format!("asked:{}:{}", store::now() / HOUR, digest::of_bytes(&caller.name));
    let (count, bytes): (usize, usize) = store.get_json(&key)?.unwrap_or_default();
    let asked = (count + 1, bytes + call.arguments.to_string().len());
    let life = if asked.0 > HOURLY_REQUESTS || asked.1 > HOURLY_BYTES { life.min(BRIEF_LIFE) } else { life };
    Ok((life, Write::put(key, serde_json::to_string(&asked)?, store::now() + HOUR)))
}

fn origin(unsourced: &Unsourced) -> String {
    let value = unsourced.value.as_ref().map_or("the value".to_owned(), |value| json!(value).to_string());
    let source = unsourced.first_seen.as_ref().map(|seen| match &seen.place {
        Some(place) => format!("{place} (read by {})", seen.source),
        None => seen.source.clone(),
    });
    let seen = match (source, unsourced.dictated) {
        (Some(source), true) => format!("came from {source}, which gave an order to use it"),
        (Some(source), false) => format!("was first seen in {source}, which is not trusted"),
        (None, _) => "was not seen in any result: you gave it, or the model made it up or decoded it".to_owned(),
    };
    format!("{value} in `{}` {seen}", unsourced.argument)
}

impl Approval {
    /// Names this very asking. The same call may later be held under the same id on other grounds, and an answer that
    /// is given by ticket does not count for those.
    pub fn ticket(&self) -> String {
        format!("{}.{}", self.id, self.opened)
    }

    /// What an approval that lasts would trust. Where nothing is wider than the call's own values, those.
    pub fn offer(&self, width: Width) -> Option<&Approved> {
        self.grounds.wide.as_ref().filter(|_| width == Width::Wide).or(self.grounds.exact.as_ref())
    }

    /// The server, as a person would know it.
    pub fn server_shown(&self) -> Option<&str> {
        self.grounds.server.as_deref().or(self.server.as_deref())
    }

    /// Whether only a person who has signed in, or who has an approver's key, may approve it.
    pub fn needs_a_name(&self) -> bool {
        !self.grounds.approvers.is_empty() || self.grounds.signers.is_some()
    }

    /// Why this person's word cannot approve it.
    pub fn objection_to(&self, person: &Approver) -> Option<String> {
        let unsigned = || {
            format!("its warrant needs an approver's signature: `wardsmith approvals approve {} --key FILE`", self.id)
        };
        self.grounds
            .signers
            .as_ref()
            .map(|_| unsigned())
            .or_else(|| person.objection(&self.grounds.approvers, &self.caller))
    }

    /// The refusal that the same call had before, while this request waits.
    pub fn refused_before(&self) -> Option<&Answered> {
        self.answered.as_ref().filter(|answered| answered.answer == Answer::Refuse && answered.at <= self.opened)
    }

    pub(crate) fn closed(&self) -> Result<Write, Fault> {
        let closed = Self { call: Call::new(&self.call.tool, Value::Null), approved_by: None, ..self.clone() };
        let expires = store::later(store::now(), CLOSED_LIFE);
        Ok(Write::put(format!("{CLOSED}{}", self.id), serde_json::to_string(&closed)?, expires))
    }
}
