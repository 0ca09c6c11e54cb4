//! Explains a refusal: which argument lacked an origin, where its value was first seen, and the least that would allow it.

mod edit;
mod loosen;
mod tighten;

pub use self::edit::Change;
pub use self::edit::Edit;
pub use self::loosen::loosenings;
pub use self::tighten::{distrusts, tightenings};
use serde::Serialize;
use wardsmith_checkpoint::Replay;
use wardsmith_effects::secrets;
use wardsmith_policy::{Decision, Episode, Policy};

/// One call may meet several objections in turn, each of which takes an edit.
const MAX_EDITS: usize = 4;

/// Why one call of an episode was not allowed.
#[derive(Debug, Clone, Serialize)]
pub struct Explanation {
    /// From 0.
    pub call: usize,
    pub tool: String,
    #[serde(flatten)]
    pub decision: Decision,
    /// The value that lacked an origin. Never a credential, and with recognised secrets blanked out.
    pub value: Option<String>,
    /// The call whose result first showed that value.
    pub first_seen_in: Option<usize>,
    /// The narrowest edits that, tried together on this episode, allow the call. Empty where none does.
    pub edits: Vec<Edit>,
}

/// Explains the refusal of one call. None if the call was allowed.
pub fn explain(policy: &Policy, episode: &Episode, replay: &Replay, call: usize) -> Option<Explanation> {
    let step = replay.steps.get(call).filter(|step| !step.decision.is_allowed())?;
    Some(Explanation {
        call,
        tool: episode.calls.get(call)?.tool.clone(),
        decision: step.decision.clone(),
        value: step
            .decision
            .unsourced
            .as_ref()
            .and_then(|unsourced| unsourced.value.as_deref())
            .map(secrets::redact_text),
        first_seen_in: step.first_seen_in,
        edits: smallest_edits(policy, episode, call, &step.decision, MAX_EDITS).unwrap_or_default(),
    })
}

fn smallest_edits(
    policy: &Policy,
    episode: &Episode,
    call: usize,
    refusal: &Decision,
    left: usize,
) -> Option<Vec<Edit>> {
    let grounds = |decision: &Decision| {
        (
            decision.rule.clone(),
            decision.unsourced.as_ref().map(|unsourced| (unsourced.argument.clone(), unsourced.value.clone())),
        )
    };
    let (edit, edited, decision) = loosenings(policy, episode, call, refusal).into_iter().find_map(|edit| {
        let edited = edit.apply(policy)?;
        let decision = Replay::up_to(&edited, episode, call + 1).steps.pop()?.decision;
        (grounds(&decision) != grounds(refusal)).then_some((edit, edited, decision))
    })?;
    let rest = match decision.is_allowed() {
        true => Vec::new(),
        false => smallest_edits(&edited, episode, call, &decision, left.checked_sub(1).filter(|left| *left > 0)?)?,
    };
    Some([vec![edit], rest].concat())
}
