//! What a checkpoint does about a shared store that has forgotten, besides taking each conversation for lost.

use wardsmith_policy::{Conversation, Decision, Gate, Update};
use wardsmith_warrant::Spend;

use super::Checkpoint;
use crate::audit::Entry;
use crate::era::Loss;
use crate::fault::Fault;
use crate::refusal::Refusal;
use crate::scopes::Scopes;

const RULE: &str = "state-lost";
/// How far ahead of ours an issuer's clock may be, in seconds.
const SKEW: u64 = 2;

impl Checkpoint {
    /// The shared store's latest loss of state, if it has had one.
    pub fn loss(&self) -> Result<Option<Loss>, Fault> {
        let loss = self.using_store(|store| self.scopes.eras.refresh(store, &self.scopes.witness))?;
        self.metrics.set_state_lost(self.scopes.eras.awaits_a_person());
        Ok(loss)
    }

    /// Ends the hold that a loss put on everything, and starts afresh each scope that was taken for lost. It gives how
    /// many those were, or `None` if the store has forgotten again since `shown`.
    pub fn accept_loss(&self, shown: Loss, by: &str) -> Result<Option<usize>, Fault> {
        let reason = Some("the loss of the state is accepted".into());
        self.write_audit(&Entry { reason, by: Some(by.into()), ..Entry::new("clear") })?;
        if !self.using_store(|store| self.scopes.eras.accept(shown, store))? {
            return Ok(None);
        }
        let mut cleared = 0;
        for scope in self.using_store(|store| Ok(Scopes::names(store)?))? {
            if self.using_store(|store| self.scopes.read(store, &scope, Conversation::is_lost))? {
                self.clear(&scope, by)?;
                cleared += usize::from(!super::candidate::is_shadow(&scope));
            }
        }
        Ok(Some(cleared))
    }

    /// A warrant from before a loss may have been spent or revoked. A later one may share a budget with such a one.
    pub(super) fn outlived(&self, issued_at: u64, spend: &Spend) -> Option<Box<Refusal>> {
        let loss = self.scopes.eras.loss()?;
        let why = match () {
            () if issued_at <= loss.at.unsigned_abs() / 1000 + SKEW => {
                "the state store has since lost what was spent and revoked, so the warrant must be issued anew"
            }
            () if !loss.is_accepted && !spend.charges.is_empty() => {
                "the state store has lost what was spent, so no budget can be drawn on until a person accepts that"
            }
            () => return None,
        };
        Some(Refusal::of(Decision::deny(Gate::Warrant, RULE, why)))
    }
}

/// Holds an allowed call that draws on a budget per minute, hour or day, whose sum went with the state.
pub(super) fn hold_spending(admitted: &Update) -> Option<Decision> {
    let why = "the state store has lost what was spent of this budget";
    (!admitted.clone().take_timed_spending().is_empty()).then(|| Decision::ask(Gate::Budget, RULE, why))
}
