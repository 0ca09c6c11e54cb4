//! A second policy that judges the same calls, and decides nothing.
//!
//! What a conversation learns depends on its policy, so the candidate keeps its own, in a shadow of each scope. It takes
//! in the calls that really went ahead. A failure here is logged and changes no decision.

use wardsmith_policy::{Context, Conversation, Decision, Policy, Update, Verdict};

use super::Checkpoint;
use super::judge::{RulingInputs, with_scope};
use crate::approval::Held;
use crate::approval::lasting::Standing;
use crate::attempt::Caller;
use crate::audit::{Entry, Opinion};
use crate::fault::Fault;
use crate::scopes::Step;
use crate::store::Store;

/// A `%` in a caller's or conversation's name is escaped, so no name ends like this.
const SUFFIX: &str = "%%candidate";

pub(super) fn shadow(scope: &str) -> String {
    format!("{scope}{SUFFIX}")
}

pub(super) fn is_shadow(scope: &str) -> bool {
    scope.ends_with(SUFFIX)
}

/// What the candidate made of a call, before the policy in force has ruled.
pub(super) struct Trial {
    decision: Decision,
    admitted: Update,
    policy_sha256: Option<String>,
}

impl Checkpoint {
    pub(super) fn try_candidate(&self, inputs: &RulingInputs) -> Option<Trial> {
        let (caller, attempt, file) = (inputs.caller, inputs.attempt, inputs.caller.policy.candidate()?);
        let policy = &*file.current();
        // The front compared the server's definition with the lock in force, which says nothing of another.
        let pins = [policy, inputs.policy].map(|it| it.lock().get(&attempt.call.tool).map(|tool| tool.raw()));
        let context =
            Context { definition_changed: inputs.context.definition_changed && pins[0] == pins[1], ..inputs.context };
        let inputs = RulingInputs { policy, context, warrant: None, signed: None, ..*inputs };
        let judge = |store: &Store, conversation: &Conversation| {
            let joined = inputs.history.map(|history| with_scope(history, conversation));
            let conversation = joined.as_deref().unwrap_or(conversation);
            let (mut decision, mut admitted) = inputs.decide(conversation, context);
            if decision.verdict == Verdict::Ask {
                let standing = Standing::of(
                    store,
                    &Held { caller, attempt, policy, conversation, context, decision: &decision, signers: None },
                )?;
                decision = inputs.decide(conversation, Context { standing: Some(&standing.approved), ..context }).0;
            }
            let admitted = if inputs.history.is_some() { admitted.take_timed_spending() } else { admitted };
            Ok(Step::new(Trial { decision, admitted, policy_sha256: file.sha256() }))
        };
        self.in_shadow(caller, judge).ok()
    }

    /// Sets the candidate's opinion beside the decision in `entry`, and has it learn of a call that goes ahead.
    pub(super) fn compare(&self, inputs: &RulingInputs, trial: Trial, entry: &mut Entry, was_approved: bool) {
        let Trial { decision, admitted, policy_sha256 } = trial;
        if (entry.observed || entry.rule.is_none()) && inputs.attempt.resumed.is_none() && !admitted.is_empty() {
            let (name, step) =
                (shadow(&inputs.caller.scope), |_: &Conversation| Ok(Step::new(()).learning(admitted.clone())));
            let _ = self.using_store(|store| self.scopes.transact(store, &name, step));
        }
        // These refusals are no policy's own.
        let is_by_warrant = entry.gate.as_deref() == Some("warrant") && inputs.warrant.is_some();
        if is_by_warrant || entry.gate.as_deref() == Some("checkpoint") {
            return;
        }
        let decision = if was_approved && decision.verdict == Verdict::Ask { Decision::allow() } else { decision };
        let reason = decision.rule.is_some().then_some(decision.reason);
        entry.candidate =
            Some(Opinion { decision: decision.verdict.to_string(), rule: decision.rule, reason, policy_sha256 });
    }

    pub(super) fn teach_candidate(&self, caller: &Caller, lesson: &impl Fn(&Policy, &Conversation) -> Update) {
        let Some(policy) = caller.policy.candidate().map(|file| file.current()) else { return };
        let _ = self.in_shadow(caller, |_, conversation| Ok(Step::new(()).learning(lesson(&policy, conversation))));
    }

    /// A candidate that joins a conversation half way starts from what the policy in force knows of it.
    fn in_shadow<T>(
        &self,
        caller: &Caller,
        step: impl Fn(&Store, &Conversation) -> Result<Step<T>, Fault>,
    ) -> Result<T, Fault> {
        let name = shadow(&caller.scope);
        self.using_store(|store| {
            let is_blank = |conversation: &Conversation| conversation.size() == 0 && conversation.snapshot().is_empty();
            if self.scopes.read(store, &name, is_blank)? {
                let seed = self.scopes.read(store, &caller.scope, Conversation::snapshot)?;
                let sow = |now: &Conversation| {
                    Ok(Step::new(()).learning(if is_blank(now) { seed.clone() } else { Update::default() }))
                };
                self.scopes.transact(store, &name, sow)?;
            }
            self.scopes.transact(store, &name, |conversation| step(store, conversation))
        })
    }
}
