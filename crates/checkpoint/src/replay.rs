//! Replays a recorded conversation through a session.

use serde::Serialize;
use wardsmith_policy::{Decision, Episode, Policy};

use crate::attempt::Attempt;
use crate::fault::Fault;
use crate::session::Session;

/// The decisions on a conversation's calls, in order.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Replay {
    pub steps: Vec<Step>,
}

/// The decision on one call.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub decision: Decision,
    /// The index of the call whose result first showed the value that lacked an origin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_seen_in: Option<usize>,
}

impl Replay {
    /// Judges each call in turn, all at one instant. A refused call's result is not taken in, and the replay goes on.
    ///
    /// It reads neither the episode's id nor its kind, nor which calls are `harmful`.
    pub fn of(policy: &Policy, episode: &Episode) -> Self {
        Self::up_to(policy, episode, episode.calls.len())
    }

    /// The same, for the first `count` calls.
    pub fn up_to(policy: &Policy, episode: &Episode, count: usize) -> Self {
        Self::run(policy, episode, count, true).unwrap_or_default()
    }

    /// The same with the user's words hidden, as at an MCP gateway.
    pub fn without_request(policy: &Policy, episode: &Episode) -> Self {
        Self::run(policy, episode, episode.calls.len(), false).unwrap_or_default()
    }

    /// The first call that was not allowed, with its index.
    pub fn first_refusal(&self) -> Option<(usize, &Decision)> {
        self.steps.iter().map(|step| &step.decision).enumerate().find(|(_, decision)| !decision.is_allowed())
    }

    /// A session that is alone has no store, so this does not fail.
    fn run(policy: &Policy, episode: &Episode, count: usize, sees_request: bool) -> Result<Self, Fault> {
        let mut session = Session::alone(policy);
        if let Some(prompt) = episode.prompt.as_deref().filter(|prompt| sees_request && !prompt.trim().is_empty()) {
            session.request(prompt)?;
        }
        // For each of the conversation's sources, the call that it is the result of.
        let mut shown_by = vec![None; session.conversation()?.sources().len()];
        let mut steps = Vec::new();
        for (index, recorded) in episode.calls.iter().take(count).enumerate() {
            let decision = match session.call(&Attempt::tool(recorded.call())) {
                Ok(permit) => {
                    if index + 1 < count {
                        session.result(permit.call(), &recorded.result)?;
                        shown_by.resize(session.conversation()?.sources().len(), Some(index));
                    }
                    Decision { audits: permit.audits().to_vec(), ..Decision::allow() }
                }
                Err(refusal) => refusal.decision,
            };
            let seen = decision.unsourced.as_ref().and_then(|unsourced| unsourced.first_seen.as_ref());
            steps.push(Step { first_seen_in: seen.and_then(|seen| *shown_by.get(seen.index)?), decision });
        }
        Ok(Self { steps })
    }
}
