//! Takes in a call that goes ahead, or that a person approves for good.

use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Call, Effect, Role};
use wardsmith_effects::script::{FileUse, HazardKind};
use wardsmith_effects::{result, scan, secrets};

use super::fields::is_atom;
use crate::context::Context;
use crate::draft::Mechanism;
use crate::effects::Act;
use crate::origin::{Origins, approval_of};
use crate::policy::{Argument, Policy};
use crate::spending;
use crate::state::{Conversation, Exposure, Label, Marks, Update, Vouchers};

impl Policy {
    /// What a conversation learns from a call that was made without being judged here, as a history shows it.
    pub fn admit(&self, call: &Call, conversation: &Conversation, context: &Context) -> Update {
        self.learn_from(call, conversation, context, |origins| origins.admit(context.now))
    }

    /// Gives every target of a call, and the code that it runs, the user's own say, as when a person approves it for good.
    pub fn approve(&self, call: &Call, conversation: &Conversation, context: &Context) -> Update {
        self.learn_from(call, conversation, context, |origins| {
            let (mut update, effects) = (Update::default(), origins.effects);
            let hazards = effects.scripts.iter().flat_map(|(_, script)| &script.hazards);
            // The form `curl | sh` says nothing of what it will run the next time.
            let forms = hazards.filter(|hazard| matches!(hazard.kind, HazardKind::Rewrite | HazardKind::Release));
            let forms = forms.map(|hazard| Typed::new(Kind::Code, &hazard.form));
            let targets = effects.targets.iter().map(|target| target.value.clone());
            let sites = effects
                .targets
                .iter()
                .filter(|target| matches!(target.act, Act::Open))
                .map(|target| target.value.site());
            let values = targets.chain(sites).chain(forms).chain(effects.runs().map(approval_of));
            values.for_each(|value| update.authority.vouch(&value, Vouchers::APPROVED));
            update
                .authority
                .values
                .extend(origins.planted_runs().iter().map(|planted| (planted.cause, Vouchers::APPROVED)));
            update
        })
    }

    fn learn_from(
        &self,
        call: &Call,
        conversation: &Conversation,
        context: &Context,
        lesson: impl FnOnce(&Origins) -> Update,
    ) -> Update {
        let place = conversation.authority.place.as_ref();
        let learned = self.with_effects(call, place, context, |effects| {
            lesson(&Origins::new(self, conversation, effects, context.language))
        });
        learned.unwrap_or_default().without_known(conversation)
    }

    /// Labels what reading a file exposes. `is_shown` says that its text comes back as it is, to be looked at then.
    pub(super) fn note_file_read(&self, file: &FileUse, is_shown: bool, exposure: &mut Exposure) {
        exposure.label(
            Label::Secret,
            if is_shown { self.own_secret_paths.matches(&file.path) } else { self.may_hold_secrets(file) },
        );
        let classes = self.classes.iter().filter(|class| class.paths.matches(&file.path));
        exposure.labels.extend(classes.map(|class| Label::Class(class.name.clone())));
    }
}

impl Origins<'_> {
    /// What a conversation learns from letting the call through.
    pub(crate) fn admit(&self, now: u64) -> Update {
        let (mut update, policy, effects) = (Update::default(), self.policy, self.effects);
        let Update { authority, exposure } = &mut update;
        for target in effects.targets.iter().filter(|target| !matches!(target.act, Act::Mention)) {
            if target.file().is_some_and(|file| file.access == Access::Write && !self.is_at_work(file)) {
                authority.vouch(&Typed::new(Kind::Folder, &target.value.text), Vouchers::MADE);
            }
            if !self.is_tainted() {
                let site = (target.value.kind == Kind::Link).then(|| target.value.site());
                site.iter().chain([&target.value]).for_each(|value| authority.vouch(value, Vouchers::EARLY));
            }
        }
        effects.made.iter().filter(|(_, lasts)| *lasts).for_each(|(table, _)| authority.vouch(table, Vouchers::MADE));
        let early = effects.tables.iter().filter(|_| !self.is_tainted());
        early.for_each(|table| authority.vouch(table, Vouchers::EARLY));
        if self.is_tainted() && !effects.is_passive() && policy.is_on(Mechanism::ReadBack) {
            self.unvouched().iter().for_each(|value| exposure.mark(value, Marks::WRITTEN));
            let stores = |(argument, _): &(&Argument, &str)| {
                !matches!(argument.spec.role, Role::Credential | Role::Setting | Role::Id)
            };
            exposure.label(Label::Stored, effects.has(Effect::Write) && effects.texts.iter().any(stores));
        }
        let is_exposed = self.exposure.has(&Label::Outside) || self.exposure.has(&Label::Secret);
        exposure.label(Label::Edited, is_exposed && effects.files().any(|(_, file)| file.access == Access::Write));
        exposure.planted.extend(self.plants());
        // To copy or move a secret is to read it, or its copy could be sent under another name.
        let is_shown = effects.is_passive() && !effects.is_outward();
        for file in effects.files_read().filter(|file| file.access != Access::Delete || effects.has(Effect::Write)) {
            policy.note_file_read(file, is_shown || self.is_only_run(file), exposure);
        }
        exposure.label(Label::Secret, effects.has(Effect::Write) && self.uses_a_secret_variable());
        exposure.note_whence(self.exposure, || effects.source(), &[]);
        // Not every host reports what a failed or unfinished command printed.
        exposure.label(Label::Outside, effects.contacts().any(|to| to.shows_text) && self.is_outside());
        let name = effects.tool.definition.name();
        exposure.label(
            Label::Called(name.into()),
            policy.rules.iter().any(|rule| rule.after.iter().any(|tool| tool == name)),
        );
        exposure.spent =
            policy.charges(effects, now).filter_map(|(_, charge)| charge).chain(spending::payment(effects)).collect();
        update
    }

    /// A program that is given a settings file, as by `source .env && npm test`, shows the model none of it.
    fn is_only_run(&self, file: &FileUse) -> bool {
        let copies = self.effects.files().any(|(_, other)| other.access == Access::Write && other.text.is_none());
        self.authority.place.is_some() && !copies && file.access != Access::Delete
    }

    /// Whether the call's result comes from beyond this machine.
    pub(super) fn is_outside(&self) -> bool {
        let mut destinations = self.effects.destinations().peekable();
        let is_inside =
            destinations.peek().is_some() && destinations.all(|target| self.policy.inside.contains(&target.value));
        let is_fetched = if self.effects.is_runner {
            self.effects.contacts().any(|to| to.shows_text)
        } else {
            self.effects.has(Effect::Fetch)
        };
        (is_fetched || self.effects.is_remote()) && !(is_inside && self.authority.place.is_some())
    }

    pub(super) fn uses_a_secret_variable(&self) -> bool {
        self.effects.scripts.iter().flat_map(|(_, script)| &script.variables).any(|name| secrets::is_label(name))
    }

    /// The values in the call's arguments that have no trusted origin. A project's files give none when they are read.
    pub(super) fn unvouched(&self) -> Vec<Typed> {
        let mut values = Vec::new();
        let is_project_work = self.authority.place.is_some() && !self.effects.is_remote();
        for leaf in result::leaves(self.effects.arguments).iter().filter(|leaf| !leaf.is_key && !is_project_work) {
            values.extend(is_atom(&leaf.text).then(|| Typed::parties(&leaf.text)).into_iter().flatten());
            let tokens = scan::tokens(&leaf.text).map(|token| token.value);
            values.extend(tokens.filter(|value| value.kind != Kind::Name || value.is_account()));
        }
        values.retain(|value| !self.is_vouched_for(value));
        values
    }
}
