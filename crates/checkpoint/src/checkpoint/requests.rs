//! Lets in a request to a model that comes under a warrant.

use wardsmith_warrant::{Presented, Request};

use super::Checkpoint;
use crate::attempt::{Caller, Route};
use crate::audit::Entry;
use crate::refusal::Refusal;
use crate::scopes::Step;
use crate::store::{self, Store};
use crate::warrants;

impl Checkpoint {
    /// Checks that the sender holds the chain, and uses up a single-use proof. A refusal is audited.
    ///
    /// It gives what the calls in the reply are to be judged under.
    pub fn admit(&self, caller: &Caller, presented: &Presented, request: Request) -> Result<Presented, Box<Refusal>> {
        let now = u64::try_from(store::now() / 1000).unwrap_or_default();
        let admitted = self.verifier.check_request(presented, request, now).map_err(warrants::refusal);
        let admitted = admitted.and_then(|(proved, spend)| {
            let pay = |store: &Store| {
                Ok(match warrants::spend(store, &spend)? {
                    Ok(records) => Step { records, ..Step::new(Ok(())) },
                    Err(denial) => Step::new(Err(warrants::refusal(denial))),
                })
            };
            if !spend.is_empty() {
                self.using_store(|store| self.scopes.transact(store, &caller.scope, |_| pay(store)))??;
            }
            Ok(proved)
        });
        let Err(refusal) = admitted else { return admitted };
        let entry = Entry {
            caller: Some(caller.name.clone()),
            scope: Some(caller.scope.clone()),
            route: Some(Route::Request.word().into()),
            decision: Some(refusal.verdict.to_string()),
            gate: Some(refusal.gate.clone()),
            rule: Some(refusal.rule.clone()),
            reason: Some(refusal.reason.clone()),
            observed: self.is_observing(),
            ..Entry::new("decision")
        };
        self.metrics.count_decision(&entry, std::time::Duration::ZERO);
        let _ = self.write_audit(&entry);
        if self.is_observing() { Ok(presented.clone()) } else { Err(refusal) }
    }
}
