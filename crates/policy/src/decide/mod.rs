//! The one decision. Nothing else judges a call.

mod capability;
mod code;
mod confidentiality;
mod integrity;
mod intent;
mod other_routes;
mod rules;

use wardsmith_core::{Call, GrantRefusal};

use crate::context::Context;
use crate::decision::{Decision, Gate, Verdict};
use crate::draft::WarrantUse;
use crate::effects::Effects;
use crate::origin::Origins;
use crate::policy::Policy;
use crate::state::{Authority, Conversation, Exposure, Update};

impl Policy {
    /// Judges a call. Pure: the same arguments always give the same decision.
    pub fn decide(&self, call: &Call, conversation: &Conversation, context: &Context) -> Decision {
        self.pass_gates(call, conversation, context, |_| ()).0
    }

    /// Judges a call, and says what the conversation learns if it goes ahead. Store that before releasing the call.
    pub fn judge(&self, call: &Call, conversation: &Conversation, context: &Context) -> (Decision, Update) {
        self.pass_gates(call, conversation, context, |origins| origins.admit(context.now).without_known(conversation))
    }

    fn pass_gates<T: Default>(
        &self,
        call: &Call,
        conversation: &Conversation,
        context: &Context,
        also: impl FnOnce(&Origins) -> T,
    ) -> (Decision, T) {
        if context.definition_changed {
            let refusal =
                Decision::deny(Gate::Definition, "changed-tool", "the tool's definition differs from the pinned one");
            return (refusal.with_way_on("Use another tool until a person has reviewed this one."), T::default());
        }
        let judged = self.with_effects(call, conversation.authority.place.as_ref(), context, |effects| {
            let decide = |origins: &Origins| {
                let Origins { authority, exposure, .. } = *origins;
                Gates { policy: self, call, context, effects, authority, exposure, origins }.decide()
            };
            let origins = &Origins::new(self, conversation, effects, context.language);
            let decision = decide(origins);
            let lifted = self.with_approvals(&decision, origins, context);
            (lifted.map_or(decision, |it| decide(&Origins::new(self, &it, effects, context.language))), also(origins))
        });
        judged.unwrap_or_else(|refusal| (*refusal, T::default()))
    }
}

/// All that the gates look at. Each gate returns its objection, if it has one.
struct Gates<'a> {
    policy: &'a Policy,
    call: &'a Call,
    context: &'a Context<'a>,
    effects: &'a Effects<'a>,
    authority: &'a Authority,
    exposure: &'a Exposure,
    origins: &'a Origins<'a>,
}

impl Gates<'_> {
    /// The first gate that denies decides. Failing that, the first that asks does, so an approval never lifts a denial.
    ///
    /// An approval lifts every `ask`, so the one that a person most needs to see, a secret's, comes first.
    fn decide(&self) -> Decision {
        let mut audits = Vec::new();
        let objections = [
            self.warrant(),
            self.confidentiality(),
            self.capability(),
            self.integrity(),
            self.code(),
            self.rules(&mut audits),
            self.budgets(&mut audits),
        ];
        let mut decision = settle(objections.into_iter().flatten(), self.context);
        if decision.is_allowed() {
            decision.confined_to = self.confinement();
        } else if self.effects.is_linked && decision.gate != Some(Gate::Warrant) {
            decision.reason.insert_str(0, "a path leads through a link, and ");
        }
        Decision { audits, ..decision }
    }

    fn warrant(&self) -> Option<Decision> {
        let Some(grant) = self.context.grant else {
            let is_required =
                self.effects.tool.spec.warrant.unwrap_or(self.policy.draft.warrant) == WarrantUse::Required;
            return is_required
                .then(|| Decision::deny(Gate::Warrant, "warrant-required", "the call came with no warrant"));
        };
        let GrantRefusal { needs_approval, code, reason } = grant.judge(self.call, self.context.now).err()?;
        let refuse = if needs_approval { Decision::ask } else { Decision::deny };
        Some(refuse(Gate::Warrant, code, reason))
    }
}

/// The decision on some objections. A warrant's own approvals are signed, and nothing else stands in for them.
fn settle(objections: impl Iterator<Item = Decision>, context: &Context) -> Decision {
    let stands =
        |held: &Decision| !context.approved || held.verdict == Verdict::Deny || held.gate == Some(Gate::Warrant);
    strictest(objections.filter(stands)).unwrap_or_else(Decision::allow)
}

/// The first denial, or else the first of the rest.
fn strictest(objections: impl Iterator<Item = Decision>) -> Option<Decision> {
    objections.reduce(|first, next| if next.verdict > first.verdict { next } else { first.besides(next) })
}
