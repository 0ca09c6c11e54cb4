//! Replays a recorded conversation through a session.

use serde::Serialize;
use wardsmith_policy::{Decision, Episode, Place, Policy};

use crate::attempt::Attempt;
use crate::fault::Fault;
use crate::rehearsal::Rehearsal;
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
        let request = |session: &mut Session, reply: Option<&str>, turn: &Option<String>| {
            turn.iter()
                .filter(|turn| sees_request && !turn.trim().is_empty())
                .try_for_each(|turn| session.answer(|session| session.proposal(reply.unwrap_or_default()), turn))
        };
        episode
            .cwd
            .iter()
            .try_for_each(|project| session.begin(&Place { project: project.clone(), home: home_of(project) }))?;
        episode.mandate.iter().filter(|_| sees_request).try_for_each(|mandate| session.mandate(mandate))?;
        request(&mut session, None, &episode.prompt)?;
        // For each of the conversation's sources, the call that it is the result of.
        let mut shown_by = vec![None; session.conversation()?.sources().len()];
        let (mut steps, rehearsal) = (Vec::new(), episode.warrant.as_ref().and_then(Rehearsal::of));
        let reply_check = episode.instructions.as_ref().and_then(|instructions| policy.reply_check(instructions));
        for (index, recorded) in episode.calls.iter().take(count).enumerate() {
            request(&mut session, recorded.proposal.as_deref(), &recorded.prompt)?;
            shown_by.resize(session.conversation()?.sources().len(), None);
            let mut attempt = Attempt::tool(recorded.call());
            attempt.can_confine = episode.cwd.is_some();
            attempt.reply_check.clone_from(&reply_check);
            let judged = match &rehearsal {
                Some(rehearsal) => rehearsal.call(&mut session, policy, &attempt),
                None => session.call(&attempt),
            };
            let decision = match judged {
                Ok(permit) => {
                    if index + 1 < count {
                        session.result(permit.call(), &recorded.result)?;
                        shown_by.resize(session.conversation()?.sources().len(), Some(index));
                    }
                    permit.decision().clone()
                }
                Err(refusal) => refusal.decision,
            };
            let seen = decision.unsourced.as_ref().and_then(|unsourced| unsourced.first_seen.as_ref());
            steps.push(Step { first_seen_in: seen.and_then(|seen| *shown_by.get(seen.index)?), decision });
        }
        Ok(Self { steps })
    }
}

/// The home folder that a recorded project lies in, where its path shows that.
fn home_of(project: &str) -> Option<String> {
    let names: Vec<&str> = project.split(['/', '\\']).collect();
    match names[..] {
        [root, homes @ ("home" | "Users"), user, ..] => Some(format!("{root}/{homes}/{user}")),
        ["", "root", ..] => Some("/root".into()),
        _ => None,
    }
}
