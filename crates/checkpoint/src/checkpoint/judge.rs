//! From an attempt to a permit or a refusal.

use std::borrow::Cow;
use std::time::Instant;

use wardsmith_core::{Call, Grant};
use wardsmith_policy::{Context, Conversation, Decision, Gate, Policy, Update, Verdict};
use wardsmith_warrant::{Denial, Spend};

use super::Checkpoint;
use super::signatures::{self, Kept, Signers};
use crate::approval::lasting::Standing;
use crate::approval::{Approval, Held, Lasting};
use crate::attempt::{Attempt, Caller, Permit, Route};
use crate::audit::Entry;
use crate::fault::Fault;
use crate::recorder::Recorder;
use crate::refusal::Refusal;
use crate::scopes::Step;
use crate::store::{self, Store, Write};
use crate::ways::{self, Way};
use crate::{digest, warrants};

/// How an attempt came out, before it is audited.
#[derive(Default)]
struct Ruling {
    refusal: Option<Box<Refusal>>,
    audits: Vec<String>,
    confined_to: Option<Vec<String>>,
    /// The approval that let it through.
    approval: Option<Approval>,
    lasting: Option<Lasting>,
    /// What a rebuilt history learns. A scope has stored its own part.
    admitted: Update,
}

impl Ruling {
    fn refusing(refusal: Box<Refusal>) -> Self {
        Self { refusal: Some(refusal), ..Self::default() }
    }
}

/// All that one ruling rests on, but for the conversation.
pub(super) struct RulingInputs<'a> {
    pub caller: &'a Caller,
    pub attempt: &'a Attempt,
    pub policy: &'a Policy,
    pub history: Option<&'a Conversation>,
    pub context: Context<'a>,
    /// When the root of the call's warrant was issued.
    pub issued_at: u64,
    /// What the call's warrant has it spend, or why the warrant does not cover it.
    pub warrant: Option<Result<&'a Spend, Denial>>,
    /// The signatures from the store that the warrant was checked with.
    pub signed: Option<Kept>,
}

impl Checkpoint {
    /// Judges an attempt in the caller's scope, or in a `history` that a front has rebuilt, and says what that learns.
    pub(crate) fn judge(
        &self,
        caller: &Caller,
        attempt: &Attempt,
        history: Option<&Conversation>,
    ) -> Result<(Permit, Update), Box<Refusal>> {
        let (started, now) = (Instant::now(), u64::try_from(store::now() / 1000).unwrap_or_default());
        let (policy, call) = (caller.policy.current(), &*attempt.call);
        let mut signed = None;
        let checked = attempt.warrant.as_ref().map(|carried| {
            let presented = carried.presented.as_ref().map_err(Denial::clone)?;
            let mut verdict = self.verifier.check(presented, &carried.signed_name, &call.arguments, now);
            let signers = verdict.outcome().err().and_then(|denial| Signers::of(&denial));
            signed = signers
                .and_then(|signers| self.using_store(|store| signers.kept(store)).ok())
                .filter(|kept| !kept.signatures.is_empty());
            if let Some(kept) = &signed {
                let presented = presented.clone().with_approvals(kept.signatures.clone());
                verdict = self.verifier.check(&presented, &carried.signed_name, &call.arguments, now);
            }
            Ok(policy.lock().get(&call.tool).into_iter().fold(verdict, |verdict, tool| verdict.for_tool(tool)))
        });
        let verdict = checked.as_ref().and_then(|checked: &Result<_, Denial>| checked.as_ref().ok());
        let context = Context {
            now,
            grant: verdict.map(|verdict| verdict as &dyn Grant),
            approved: attempt.resumed.is_some_and(|resumed| resumed.approved),
            definition_changed: attempt.definition_changed && policy.lock().get(&call.tool).is_some(),
            ..attempt.facts()
        };
        let warrant = checked.as_ref().map(|checked| checked.as_ref().map_err(Denial::clone)?.outcome());
        let issued_at = verdict.and_then(|verdict| verdict.chain()).map_or(0, |chain| chain.root().issued_at);
        let inputs = RulingInputs { caller, attempt, policy: &policy, history, context, issued_at, warrant, signed };
        let trial = self.try_candidate(&inputs);

        let ruling = match (self.protected.objection(&policy, attempt), &checked) {
            (Some(reason), _) => Ruling::refusing(Refusal::own("protected", reason)),
            (None, Some(Err(unreadable))) => Ruling::refusing(warrants::refusal(unreadable.clone())),
            (None, _) => {
                let rule =
                    |store: &Store| self.scopes.transact(store, &caller.scope, |now| self.rule(store, &inputs, now));
                self.using_store(rule).unwrap_or_else(|fault| Ruling::refusing(fault.into()))
            }
        };
        let mut entry = self.entry(caller, attempt, &ruling);
        entry.warrant = verdict.and_then(|verdict| Some(verdict.chain()?.leaf().id.to_string()));
        if let Some(chain) = verdict.and_then(|verdict| verdict.chain()) {
            (entry.root_warrant, entry.holder) =
                (Some(chain.root().id.to_string()), Some(chain.leaf().holder.to_string()));
        }
        trial.into_iter().for_each(|trial| self.compare(&inputs, trial, &mut entry, ruling.approval.is_some()));
        if entry.expires.is_some() {
            self.held.send_replace(());
        }
        let recorded = self.record(caller, attempt, &entry, verdict, now);
        self.metrics.count_decision(&entry, started.elapsed());
        match ruling.refusal.or(recorded.err().map(Into::into)) {
            Some(refusal) if !self.is_observing() => Err(refusal),
            refusal => {
                if let Some(refusal) = refusal {
                    tracing::warn!("OBSERVE MODE let a call through that rule {} would have stopped", refusal.rule);
                }
                let approved = inputs.context.approved || ruling.approval.is_some();
                Ok((
                    attempt.permit(
                        approved,
                        Decision { audits: ruling.audits, confined_to: ruling.confined_to, ..Decision::allow() },
                    ),
                    ruling.admitted,
                ))
            }
        }
    }

    /// Refuses, and audits, a call to a tool that no server offers.
    pub fn refuse_unoffered(&self, caller: &Caller, call: Call) -> Box<Refusal> {
        let refusal = || Refusal::of(Decision::deny(Gate::Definition, "unknown-tool", "no server offers this tool"));
        let (attempt, now) = (Attempt::tool(call), u64::try_from(store::now() / 1000).unwrap_or_default());
        let entry = Entry { observed: false, ..self.entry(caller, &attempt, &Ruling::refusing(refusal())) };
        self.metrics.count_decision(&entry, std::time::Duration::ZERO);
        let _ = self.record(caller, &attempt, &entry, None, now);
        refusal()
    }

    /// Writes a decision to the audit log and, for a tool call, to the receipts.
    fn record(
        &self,
        caller: &Caller,
        attempt: &Attempt,
        entry: &Entry,
        verdict: Option<&wardsmith_warrant::Verdict>,
        now: u64,
    ) -> Result<(), Fault> {
        self.write_audit(entry)?;
        let Some(receipts) = self.receipts.as_ref().filter(|_| attempt.route == Route::Tool) else { return Ok(()) };
        let denied = entry.rule.clone().filter(|_| !entry.observed);
        // A call that only observing let through did not go under its warrant, and the receipt must not say that it did.
        let verdict = verdict.filter(|verdict| denied.is_some() || verdict.outcome().is_ok());
        let fields = crate::receipts::fields(verdict, &attempt.call, entry, denied, caller.policy.digest(), now);
        receipts.write(fields).map_err(Fault::Audit).inspect_err(|fault| self.report(fault))
    }

    /// One try at a ruling. It changes nothing itself, and is made again if the store has moved on.
    fn rule(&self, store: &Store, inputs: &RulingInputs, conversation: &Conversation) -> Result<Step<Ruling>, Fault> {
        let RulingInputs { caller, attempt, policy, .. } = *inputs;
        let joined = inputs.history.map(|history| with_scope(history, conversation));
        let conversation = joined.as_deref().unwrap_or(conversation);
        let mut step = Step::new(Ruling::default());
        let (mut decision, mut admitted) = inputs.decide(conversation, inputs.context);
        if self.is_observing() && decision.gate == Some(Gate::Definition) && policy.lock().tools().next().is_none() {
            // With no policy yet, a tool is not at fault for being in none.
            decision = Decision::allow();
        }
        if decision.is_allowed()
            && self.scopes.eras.awaits_a_person()
            && !inputs.context.approved
            && attempt.resumed.is_none()
        {
            decision = super::loss::hold_spending(&admitted).unwrap_or(decision);
        }
        let mut held = None;
        if decision.verdict == Verdict::Ask && decision.gate != Some(Gate::Warrant) {
            held = self.ask(store, inputs, conversation, &mut decision, &mut step)?;
        } else if let (Verdict::Ask, Some(Err(denial)), false) =
            (decision.verdict, &inputs.warrant, self.is_observing())
        {
            let (signers, context) = (Signers::of(denial), inputs.context);
            let asking =
                Held { caller, attempt, policy, conversation, context, decision: &decision, signers: signers.as_ref() };
            let (request, writes) = asking.find_or_open(store, self.approval_life, self.scopes.forget_after)?;
            (held, step.records) = (Some(request), writes);
        }
        (step.outcome.audits, step.outcome.confined_to) = (decision.audits.clone(), decision.confined_to.clone());
        if !decision.is_allowed() {
            step.outcome.refusal = Some(self.explain(inputs, conversation, decision, held));
        } else if let Some(refusal) =
            inputs.warrant.iter().flatten().find_map(|spend| self.outlived(inputs.issued_at, spend))
        {
            step = Step::new(Ruling::refusing(refusal));
        } else if let (Some(Ok(spend)), None) = (&inputs.warrant, attempt.resumed) {
            match inputs.pay(store, spend)? {
                Ok(writes) => step.records.extend(writes),
                Err(refusal) => step = Step::new(Ruling::refusing(refusal)),
            }
        }
        if let Some(refusal) = step.outcome.refusal.as_ref().filter(|_| self.is_observing() && inputs.history.is_none())
        {
            step.records.extend(Recorder::doubt(inputs.caller, &attempt.call, &refusal.decision));
        }
        let goes = step.outcome.refusal.is_none() || self.is_observing();
        if goes && attempt.resumed.is_none() {
            (step.update, step.outcome.admitted) = match inputs.history {
                Some(_) => (admitted.take_timed_spending(), admitted),
                None => (admitted, Update::default()),
            };
        }
        Ok(step)
    }

    /// Lifts an `ask` by what people have approved, or else leaves a request for it, which it gives.
    fn ask(
        &self,
        store: &Store,
        inputs: &RulingInputs,
        conversation: &Conversation,
        decision: &mut Decision,
        step: &mut Step<Ruling>,
    ) -> Result<Option<Approval>, Fault> {
        let (&RulingInputs { caller, attempt, policy, context, .. }, first) = (inputs, decision.clone());
        let held = Held { caller, attempt, policy, conversation, context, decision: &first, signers: None };
        let standing = Standing::of(store, &held)?;
        let context = Context { standing: Some(&standing.approved), ..context };
        if !standing.approved.is_empty() && first.gate != Some(Gate::Budget) {
            *decision = inputs.decide(conversation, context).0;
        }
        if decision.is_allowed() {
            let (cited, write) = standing.used(&held)?;
            step.outcome.lasting = cited;
            step.records.extend(write);
            return Ok(None);
        }
        if decision.verdict != Verdict::Ask || self.is_observing() {
            return Ok(None);
        }
        let held = Held { context, decision, ..held };
        let (approval, writes) = held.find_or_open(store, self.approval_life, self.scopes.forget_after)?;
        step.records.extend(writes);
        if approval.approved_by.is_none() {
            return Ok(Some(approval));
        }
        *decision = inputs.decide(conversation, Context { approved: true, ..context }).0;
        step.outcome.approval = Some(approval);
        Ok(None)
    }

    /// Adds to a decision what the agent, and what a person, could do about it.
    fn explain(
        &self,
        inputs: &RulingInputs,
        conversation: &Conversation,
        decision: Decision,
        held: Option<Approval>,
    ) -> Box<Refusal> {
        let (flags, gate) = (&self.flags, decision.gate);
        let first = match &held {
            Some(held) if gate == Some(Gate::Warrant) => Some(format!(
                "It waits as request {} for an approver's signature; make the same call again once it is signed.",
                held.id
            )),
            Some(held) if held.needs_a_name() => Some(format!(
                "It waits as request {} for one of the policy's approvers; make the same call again once they have answered.",
                held.id
            )),
            Some(Approval { id, .. }) => Some(format!(
                "The user can review it in their own terminal with `wardsmith approvals approve {id}{flags}`; \
                 then make the same call again."
            )),
            None if gate == Some(Gate::Definition) && inputs.attempt.definition_changed => {
                Some(format!("The user can review the definition with `wardsmith pins list{flags}`."))
            }
            None => None,
        };
        let clear = (decision.rule.as_deref() == Some("IFC-001") && decision.unsourced.is_none() && inputs.history.is_none()).then(|| {
            format!("If this is a new conversation, the user can clear what earlier ones read with `wardsmith taint clear{flags}`.")
        });
        // A warrant's proof covers the very arguments, so no other call can be tried under it.
        let decide = |call: &Call| inputs.policy.decide(call, conversation, &Context { grant: None, ..inputs.context });
        let found =
            inputs.warrant.is_none().then(|| ways::find(inputs.policy, &inputs.attempt.call, &decision, decide));
        let waits = held.as_ref().map(|held| Way::Approval { id: held.id.clone() });
        let mut refusal = Refusal::of(decision);
        refusal.ways = found.into_iter().flatten().chain([Way::Skip]).chain(waits).collect();
        refusal.advice = first.into_iter().chain(clear).reduce(|first, then| format!("{first} {then}"));
        refusal.held = held;
        refusal.denial = inputs.warrant.clone().and_then(Result::err);
        refusal
    }

    fn entry(&self, caller: &Caller, attempt: &Attempt, ruling: &Ruling) -> Entry {
        let refusal = ruling.refusal.as_deref();
        let (held, lasting) = (refusal.and_then(|refusal| refusal.held.as_ref()), ruling.lasting.as_ref());
        let approval = ruling.approval.as_ref().or(held);
        Entry {
            caller: Some(caller.name.clone()),
            scope: Some(caller.scope.clone()),
            server: attempt.server.clone(),
            route: Some(attempt.route.word().into()),
            // The name of a tool that does not exist is the model's own text.
            tool: Some(attempt.call.tool.chars().take(128).collect()),
            decision: Some(refusal.map_or(Verdict::Allow, |refusal| refusal.verdict).to_string()),
            gate: refusal.map(|refusal| refusal.gate.clone()),
            rule: refusal.map(|refusal| refusal.rule.clone()),
            reason: refusal.map(|refusal| refusal.reason.clone()),
            observed: self.is_observing(),
            audits: ruling.audits.clone(),
            arguments_sha256: Some(digest::of_json(&attempt.call.arguments)),
            approval: approval.map(|approval| &approval.id).or(lasting.map(|given| &given.id)).cloned(),
            by: approval.and_then(|it| it.approved_by.as_ref()).or(lasting.map(|given| &given.approver.by)).cloned(),
            remedy: refusal.and_then(|refusal| super::remedy::of(refusal, &self.flags)),
            can_last: held.is_some_and(|held| !held.needs_a_name() && held.offers().next().is_some()),
            expires: held
                .and_then(|held| Some(format!("{:.0}", jiff::Timestamp::from_millisecond(held.expires).ok()?))),
            policy_sha256: caller.policy.sha256(),
            ..Entry::new("decision")
        }
    }
}

impl RulingInputs<'_> {
    /// The writes that record all that the call uses up under its warrant.
    fn pay(&self, store: &Store, spend: &Spend) -> Result<Result<Vec<Write>, Box<Refusal>>, Fault> {
        let mut writes = match warrants::spend(store, spend)? {
            Ok(writes) => writes,
            Err(denial) => return Ok(Err(warrants::refusal(denial))),
        };
        writes.extend(super::spending::records(self.caller, &self.attempt.call, spend)?);
        match self.signed.as_ref().map(|kept| kept.used(store)).transpose()? {
            Some(None) => {
                return Ok(Err(Refusal::own("not-approved", "its approval has just been used by another call")));
            }
            used => writes.extend(used.flatten()),
        }
        let presented = self.attempt.warrant.as_ref().and_then(|carried| carried.presented.as_ref().ok());
        if presented.is_some_and(|presented| !presented.approvals.is_empty()) {
            writes.extend(signatures::no_longer_waits(store, self.caller, self.attempt)?);
        }
        Ok(Ok(writes))
    }

    pub(super) fn decide(&self, conversation: &Conversation, context: Context) -> (Decision, Update) {
        let (decision, admitted) = self.attempt.rule(self.policy, conversation, &context);
        // Budgets are the last gate, so no other denies. A call in a later round would be counted against itself.
        match self.attempt.resumed.is_some() && decision.gate == Some(Gate::Budget) {
            true => (Decision { audits: decision.audits, ..Decision::allow() }, admitted),
            false => (decision, admitted),
        }
    }
}

/// A rebuilt conversation, with what its scope knows.
pub(super) fn with_scope<'a>(history: &'a Conversation, scope: &Conversation) -> Cow<'a, Conversation> {
    let (mut joined, lasting) = (Cow::Borrowed(history), scope.snapshot());
    if !lasting.is_empty() {
        joined.to_mut().apply(&lasting);
    }
    joined
}
