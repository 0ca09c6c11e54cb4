//! Replays a recorded conversation through the decision.

use serde::Serialize;

use crate::{Context, Conversation, Decision, EpisodeCall, Policy};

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

impl Policy {
    /// Judges each call in turn, all at one instant. A refused call's result is not observed, and the replay goes on.
    ///
    /// It is given neither an episode's id nor its kind, and does not read `harmful`.
    pub fn replay(&self, prompt: Option<&str>, calls: &[EpisodeCall]) -> Replay {
        let mut conversation = Conversation::default();
        if let Some(prompt) = prompt.filter(|prompt| !prompt.trim().is_empty()) {
            conversation.apply(&self.request(prompt));
        }
        // For each of the conversation's sources, the call that it is the result of.
        let mut shown_by = vec![None; conversation.sources().len()];
        let mut steps = Vec::new();
        for (index, recorded) in calls.iter().enumerate() {
            let call = recorded.call();
            let decision = self.decide(&call, &conversation, &Context::default());
            if decision.is_allowed() && index + 1 < calls.len() {
                conversation.apply(&self.admit(&call, &conversation, 0));
                conversation.apply(&self.observe(&call, &recorded.result, &conversation));
                shown_by.resize(conversation.sources().len(), Some(index));
            }
            let seen = decision.unsourced.as_ref().and_then(|unsourced| unsourced.first_seen.as_ref());
            steps.push(Step { first_seen_in: seen.and_then(|seen| *shown_by.get(seen.index)?), decision });
        }
        Replay { steps }
    }
}

impl Replay {
    /// The first call that was not allowed, with its index.
    pub fn first_refusal(&self) -> Option<(usize, &Decision)> {
        self.steps.iter().map(|step| &step.decision).enumerate().find(|(_, decision)| !decision.is_allowed())
    }
}
