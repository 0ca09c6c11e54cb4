//! Warrants in replay. They are really signed and verified, by a key that only replay trusts, at time zero.

use wardsmith_policy::{EpisodeWarrant, Policy};
use wardsmith_warrant::{Chain, FactError, Ledger, MintError, Presented, SigningKey, Template, Trust, Verifier};

use crate::attempt::{Attempt, Permit};
use crate::refusal::Refusal;
use crate::session::Session;
use crate::warrants;

const SEED: &[u8; 32] = b"wardsmith replay: trust me never";

/// Why an episode's warrant could not be made.
#[derive(Debug, thiserror::Error)]
pub enum RehearsalError {
    #[error(transparent)]
    Facts(#[from] FactError),
    #[error(transparent)]
    Mint(#[from] MintError),
}

/// Fills `template` with an episode's facts, so that a replay judges its calls under the result.
pub fn sign_for_replay(warrant: &mut EpisodeWarrant, template: &Template) -> Result<(), RehearsalError> {
    let key = SigningKey::from_seed(SEED).map_err(MintError::Malformed)?;
    let filled = template.fill(&warrant.facts.clone().into(), key.public(), 0)?;
    warrant.chain = Some(Chain::mint(&key, filled.draft, 0)?.to_string());
    Ok(())
}

/// One episode's warrant, and what has been spent of it. No budget is shared with another episode.
pub(crate) struct Rehearsal {
    presented: Presented,
    verifier: Verifier,
    ledger: Ledger,
}

impl Rehearsal {
    pub(crate) fn of(warrant: &EpisodeWarrant) -> Option<Self> {
        let presented = Presented::danger_already_proved(warrant.chain.as_ref()?);
        let verifier = Verifier::new(Trust::roots(SigningKey::from_seed(SEED).ok().map(|key| key.public())));
        Some(Self { presented, verifier, ledger: Ledger::default() })
    }

    /// Judges a call as a checkpoint would: by the warrant and the policy, and then by the warrant's budgets.
    pub(crate) fn call(
        &self,
        session: &mut Session,
        policy: &Policy,
        attempt: &Attempt,
    ) -> Result<Permit, Box<Refusal>> {
        let verdict = self.verifier.check(&self.presented, &attempt.call.tool, &attempt.call.arguments, 0);
        let verdict = policy.lock().get(&attempt.call.tool).into_iter().fold(verdict, |it, tool| it.for_tool(tool));
        let mut trial = session.clone();
        let permit = trial.call_under(attempt, Some(&verdict))?;
        verdict.outcome().and_then(|spend| self.ledger.spend(spend, 0)).map_err(warrants::refusal)?;
        *session = trial;
        Ok(permit)
    }
}
