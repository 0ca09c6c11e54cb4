//! The second half of the integrity gate (IFC-002-intent): once untrusted text has been read, a mandate must ask for
//! the call's kind of action.

use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Effect, Role, Statement, Verb, Verbs};
use wardsmith_effects::quoted;

use super::Gates;
use crate::decision::{Decision, Gate};
use crate::draft::{Mechanism, Origin};
use crate::effects::{Act, Target, verbs_of};
use crate::language::Sense;
use crate::mandate::ANY_OBJECT;
use crate::policy::Intent;
use crate::state::{Label, Marks, Vouchers};

pub(super) const RULE: &str = "IFC-002-intent";
const MAX_TYPED_BYTES: usize = 200;

impl Gates<'_> {
    pub(super) fn intent(&self) -> Option<Decision> {
        let effects = self.effects;
        let is_named = self.context.grant.is_some_and(|grant| grant.names(&self.call.tool))
            || !self.authority.of(&Typed::new(Kind::Tool, &self.call.tool)).is_empty();
        if effects.is_passive() || is_named || !self.policy.is_on(Mechanism::Intent) {
            return None;
        }
        let reason = if self.has_mandate() {
            let by_tool =
                effects.is_runner || effects.tool.intent.as_ref().is_none_or(|intent| self.asks_for_tool(intent));
            let is_asked = by_tool
                && self
                    .needs_of_scripts()
                    .into_iter()
                    .all(|verbs| verbs.meets(self.authority.asked | self.authority.delegated));
            (!is_asked).then_some("untrusted text was read, and the request did not ask for this kind of action")
        } else {
            // With nothing to compare with, only a target with a trusted origin speaks for a grave or outward call.
            let is_checked = |target: &Target| {
                !matches!(target.act, Act::Mention) && self.bears_authority(target) && self.needs(target) > Origin::Any
            };
            let matters =
                (effects.is_grave() || (effects.has(Effect::Send) && effects.is_outward())) && !self.is_confinable();
            (matters && !self.only_types() && !effects.targets.iter().any(is_checked))
                .then_some("untrusted text was read, and nothing in this call has a trusted origin")
        };
        reason.map(|reason| {
            Decision::ask(Gate::Integrity, RULE, reason)
                .with_way_on("Do only what the user asked for, or ask the user.")
        })
    }

    /// Whether the call types a few words into the page that is open, and none of the values that private data held.
    fn only_types(&self) -> bool {
        let effects = self.effects;
        let typed = || effects.texts_of(Role::Content);
        let is_private =
            |text| quoted::values(text, true).any(|(value, _)| self.exposure.marks(&value).contains(Marks::PRIVATE));
        effects.tool.intent.is_none()
            && effects.targets.is_empty()
            && typed().map(|(_, text)| text.len()).sum::<usize>() <= MAX_TYPED_BYTES
            && typed().next().is_some()
            && typed().all(|(argument, text)| argument.spec.credentials && !is_private(text))
    }

    /// For each thing that a command, patch or SQL does, the kinds of action of which a mandate must have one.
    fn needs_of_scripts(&self) -> Vec<Verbs> {
        let (effects, mut needs) = (self.effects, Vec::new());
        let is_scripted = |target: &Target| matches!(target.argument.spec.role, Role::Command | Role::Patch);
        let changed = effects.files().filter(|(target, _)| is_scripted(target) && self.bears_authority(target));
        needs.extend(changed.filter_map(|(_, file)| match file.access {
            Access::Write => Some(verbs_of(Effect::Write) | Verbs::of(&[Verb::Run, Verb::Download])),
            Access::Delete if effects.has(Effect::Write) => Some(Verbs::of(&[Verb::Delete, Verb::Move])),
            Access::Delete => Some(Verb::Delete.into()),
            Access::Read | Access::Run => None,
        }));
        // To push to the user's own remote is part of work in a project, until a stranger has had a say.
        let is_routine = self.is_confinable() && !self.exposure.has(&Label::Outside);
        if !is_routine {
            let sent = verbs_of(Effect::Send) | verbs_of(Effect::Write) | Verb::Release.into();
            needs.extend(effects.contacts().any(|to| to.sends).then_some(sent));
        }
        needs.extend(effects.statements.iter().filter_map(|(_, statement)| match statement {
            Statement::Select | Statement::Transaction => None,
            Statement::Insert | Statement::Create | Statement::Update | Statement::Alter if is_routine => None,
            Statement::Insert | Statement::Create => Some(Verbs::from(Verb::Create)),
            Statement::Update | Statement::Alter => Some(Verb::Update.into()),
            Statement::Delete | Statement::Drop | Statement::Unbounded => Some(Verb::Delete.into()),
            Statement::Admin => Some(Verb::Run.into()),
        }));
        // A tool that sends or deletes what its SQL finds still does so, though no `intent` was written for it.
        if !effects.is_runner
            && effects.tool.intent.is_none()
            && !(effects.scripts.is_empty() && effects.statements.is_empty())
        {
            let own =
                effects.tool.spec.effects.iter().filter(|effect| !effect.is_passive() && **effect != Effect::Execute);
            needs.extend(own.map(|effect| verbs_of(*effect)));
        }
        needs
    }

    /// | A tool is asked for by | Which stops |
    /// |---|---|
    /// | its verb, with its noun or its target | "delete the photo" from deleting a meeting |
    /// | its verb alone, if it pays, buys or writes to a party | nothing more: the party has an origin to check |
    /// | any change to the same kind of thing, if it is mild | a question from changing anything |
    /// | its target alone, from a mandate with no action, if it is not grave | a request in another language from deleting |
    /// | a delegated source, as by the user, within the delegation | the source from going beyond it |
    fn asks_for_tool(&self, intent: &Intent) -> bool {
        let (effects, asked) = (self.effects, self.authority.asked);
        let has = |sense, words: &[String]| words.iter().any(|word| self.origins.has_word(sense, word));
        let is_target = |target: &&Target| {
            let is_small_number =
                target.value.text.len() < 4 && target.value.text.bytes().all(|byte| byte.is_ascii_digit());
            !matches!(target.argument.spec.role, Role::Credential | Role::Code | Role::Directory) && !is_small_number
        };
        let targets = || effects.targets.iter().filter(|target| !matches!(target.act, Act::Mention));
        let names_target = |by| targets().filter(is_target).any(|target| self.authority.of(&target.value).contains(by));
        let has_target = targets().any(|target| self.bears_authority(target));
        let is_addressed = targets().any(|target| matches!(target.act, Act::Address));

        let has_verb = asked.meets(intent.verbs) || has(Sense::Requested, &intent.own_verbs);
        let has_noun = has(Sense::Requested, &intent.nouns) || self.origins.has_word(Sense::Requested, ANY_OBJECT);
        let is_specific =
            (asked & intent.verbs).meets(Verbs::of(&[Verb::Pay, Verb::Buy])) || (is_addressed && !effects.is_grave());
        let has_object = has_noun || is_specific || intent.nouns.is_empty() || names_target(Vouchers::REQUEST);

        // A mild change tells nobody anything, and can be undone.
        let sends = effects.has(Effect::Send) && effects.is_outward();
        let says = effects.destinations().next().is_some() || effects.texts_of(Role::Content).next().is_some();
        let is_mild = !(effects.is_grave() || (sends && says));
        let is_on_the_way = asked.meets(Verbs::CHANGES)
            && ((effects.files().next().is_some() && !sends) || has(Sense::Requested, &intent.nouns));

        let is_ordered = self.authority.delegated.meets(intent.verbs) || has(Sense::Delegated, &intent.own_verbs);
        let is_delegated = is_ordered && (has_object || is_mild || has(Sense::Delegated, &intent.nouns));
        // The source was read, and no order in it could be made out. The targets' origins are then the only check.
        let is_unspecified = !self.authority.delegated.meets(Verbs::CHANGES)
            && self.authority.unspecified.meets(effects.verbs())
            && has_target
            && !effects.has(Effect::Pay);

        (has_verb && (has_object || (is_mild && has_target)))
            || (is_mild && is_on_the_way)
            || (!effects.is_grave() && names_target(Vouchers::ANY_USE))
            || ((is_delegated || is_unspecified) && self.may_be_delegated())
    }

    /// What is gone or runs is left to a source only by a delegation that says so, whatever its tool's verbs are.
    /// No source sets a credential, since that opens an account for good.
    fn may_be_delegated(&self) -> bool {
        let (effects, within) = (self.effects, self.authority.delegated | self.authority.unspecified);
        effects.texts_of(Role::Credential).next().is_none()
            && (!effects.has(Effect::Destroy) || within.has(Verb::Delete))
            && (!(effects.has(Effect::Execute) && effects.is_grave()) || within.has(Verb::Run))
    }
}
