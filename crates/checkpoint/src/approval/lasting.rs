//! Approvals that last. Those of one conversation, or of one project, are one record, read only when a call is held.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wardsmith_policy::{Approved, Approvers, Width};

use super::{Approver, Held, Span, describe, visible};
use crate::digest;
use crate::fault::Fault;
use crate::store::{self, Moment, Store, Write};

pub(crate) const PREFIX: &str = "lasting:";
/// For one conversation or project. Past it, the oldest is dropped, and its calls are asked about again.
const MAX_APPROVALS: usize = 1000;

/// An approval for a conversation or a project.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lasting {
    pub id: String,
    pub span: Span,
    pub caller: String,
    /// The scope of the call that it was given for.
    pub scope: String,
    pub project: Option<String>,
    pub approved: Approved,
    pub approver: Approver,
    /// Who could have given it.
    pub approvers: Vec<Approvers>,
    pub at: Moment,
}

/// The lasting approvals of one conversation or project, as they were read.
pub(crate) struct Shelf {
    key: String,
    stored: Option<String>,
    pub kept: Kept,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Kept {
    /// How long the record outlives its last use.
    pub life: Duration,
    pub all: Vec<Lasting>,
}

impl Shelf {
    pub(crate) fn open(
        store: &Store,
        span: Span,
        scope: &str,
        caller: &str,
        project: Option<&str>,
    ) -> Result<Self, Fault> {
        let owner = if span == Span::Conversation { json!([scope]) } else { json!([caller, project]) };
        let key = format!("{PREFIX}{}", digest::of_json(&owner));
        let stored = store.get(&key)?;
        let kept = stored.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        Ok(Self { key, stored, kept })
    }

    pub(crate) fn of(store: &Store, approval: &Lasting) -> Result<Self, Fault> {
        Self::open(store, approval.span, &approval.scope, &approval.caller, approval.project.as_deref())
    }

    /// Stores it as it now is, unless it has changed since it was read.
    pub(crate) fn write(mut self) -> Result<Option<Write>, Fault> {
        let all = &mut self.kept.all;
        all.drain(..all.len().saturating_sub(MAX_APPROVALS));
        if all.is_empty() {
            return Ok(self.stored.map(|stored| Write::remove(self.key, stored)));
        }
        let expires = store::later(store::now(), self.kept.life);
        Ok(Some(Write::swap(self.key, self.stored, serde_json::to_string(&self.kept)?, expires)))
    }
}

/// The lasting approvals that count for one held call.
pub(crate) struct Standing {
    pub approved: Approved,
    counted: Vec<Lasting>,
    conversation: Shelf,
}

impl Standing {
    /// An approval counts only where its giver could approve this very call under the policy now in force.
    pub(crate) fn of(store: &Store, held: &Held) -> Result<Self, Fault> {
        let (caller, project) = (held.caller, held.conversation.project());
        let shelf = |span| Shelf::open(store, span, &caller.scope, &caller.name, project);
        let (conversation, project) = (shelf(Span::Conversation)?, shelf(Span::Project)?);
        let approvers = held.policy.approvers_of(&held.attempt.call.tool, held.decision);
        let counts =
            |given: &&Lasting| approvers.is_empty() || given.approver.objection(&approvers, &caller.name).is_none();
        let counted: Vec<Lasting> =
            conversation.kept.all.iter().chain(&project.kept.all).filter(counts).cloned().collect();
        let approved = counted.iter().flat_map(|given| given.approved.entries()).collect();
        Ok(Self { approved, counted, conversation })
    }

    /// The approval to name for a call that these let through, and the write that keeps the conversation's alive.
    pub(crate) fn used(self, held: &Held) -> Result<(Option<Lasting>, Option<Write>), Fault> {
        let needed: Vec<Approved> = [Width::Exact, Width::Wide].into_iter().filter_map(|it| held.offer(it)).collect();
        let is_needed = |entry| needed.iter().any(|offer| offer.entries().any(|other| other == entry));
        let cited = self.counted.iter().rfind(|given| given.approved.entries().any(is_needed)).or(self.counted.last());
        Ok((cited.cloned(), self.conversation.write()?))
    }
}

impl Lasting {
    /// Whether a person may see it and take it back.
    pub fn concerns(&self, person: &Approver) -> bool {
        person.may_see(&self.approvers, &self.caller)
    }

    /// Whose calls it is for.
    pub fn reach(&self) -> String {
        match (self.span, &self.project) {
            (Span::Conversation, _) => format!("the conversation {}", self.scope),
            (Span::Project, Some(project)) => format!("{} in {project}", self.caller),
            (Span::Project, None) => format!("every conversation of {}", self.caller),
        }
    }
}

impl fmt::Display for Lasting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (at, what) = (jiff::Timestamp::from_millisecond(self.at).unwrap_or_default(), describe(&self.approved));
        let line = format!("{what}, for {}; by {} ({at:.0})", self.reach(), self.approver.by);
        f.write_str(&visible(&line).replace('\n', " "))
    }
}
