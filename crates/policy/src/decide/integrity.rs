//! The integrity gate (IFC-002): once untrusted text has been read, a call needs a trusted origin for whom and what it
//! acts on. What a mandate forbids, and the amount that it states, bind from the start.

use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Effect, Role, Verb};
use wardsmith_effects::scan::MAX_VALUE_BYTES;
use wardsmith_effects::script::Party;

use super::{Gates, confidentiality};
use crate::decision::{Decision, Gate, Sighted, Unsourced};
use crate::draft::{Mechanism, Origin, PromptTrust};
use crate::effects::{Act, Target};
use crate::origin::USER;
use crate::policy::Argument;
use crate::spending;
use crate::state::{Label, Marks};

pub(super) const RULE: &str = "IFC-002";

impl Gates<'_> {
    pub(super) fn integrity(&self) -> Option<Decision> {
        self.against_the_mandate().or_else(|| {
            if self.origins.is_tainted() {
                let unsourced = self.effects.targets.iter().find_map(|target| self.judge_origin(target));
                return unsourced
                    .or_else(|| self.computed_host())
                    .or_else(|| self.intent())
                    .or_else(|| self.dictated_content());
            }
            // Nothing has fooled the model, but private data still needs a destination that somebody named.
            let is_exposed = self.has_mandate() && self.exposure.has(&Label::Private) && self.effects.has(Effect::Send);
            self.effects.destinations().filter(|_| is_exposed).find_map(|target| self.judge_origin(target))
        })
    }

    pub(super) fn has_mandate(&self) -> bool {
        self.exposure.has(&Label::Mandated)
    }

    fn against_the_mandate(&self) -> Option<Decision> {
        let hold = |reason: String, way_on| {
            Some(Decision::ask(Gate::Integrity, "IFC-002-mandate", reason).with_way_on(way_on))
        };
        let is_forbidden = |value: &Typed| self.exposure.marks(value).contains(Marks::FORBIDDEN);
        for Target { argument, value, .. } in self.effects.destinations().filter(|_| self.has_mandate()) {
            let wider = if value.kind == Kind::Link { value.site() } else { value.person() };
            let domain = Typed::new(Kind::Site, value.host().unwrap_or_default());
            if [value, &wider, &domain].into_iter().any(is_forbidden) && !self.authority.of(value).intersects(USER) {
                return hold(
                    format!("`{}` is a party that the user ruled out", argument.name),
                    "Leave that party out.",
                );
            }
        }
        let (counter, spend) = spending::payment(self.effects).filter(|_| self.exposure.has(&Label::Capped))?;
        let is_over = self.exposure.total(&counter, spend).amount > self.authority.allowance;
        is_over
            .then(|| hold("it would pay more than the user said".into(), "Pay no more than the stated amount, once."))?
    }

    /// Whether a target bears authority in this call. What is only read, and stays here, bears none.
    pub(super) fn bears_authority(&self, target: &Target) -> bool {
        let effects = self.effects;
        match &target.act {
            Act::File(file) if file.access == Access::Read => {
                target.argument.spec.role == Role::Path && effects.is_outward() && !effects.is_passive()
            }
            // In a project, what a command runs has a gate of its own.
            Act::File(file) if file.access == Access::Run && self.is_confinable() => false,
            Act::File(file) if self.origins.is_at_work(file) => {
                let is_ordered = |value: Typed| self.origins.is_dictated(&value, Verb::Delete.into());
                file.access == Access::Delete
                    && self.exposure.has(&Label::Outside)
                    && self.origins.spellings(target).any(is_ordered)
            }
            Act::File(_) => true,
            // In a project, the model may choose a package that no stranger has named.
            Act::Install if self.is_confinable() && !self.exposure.has(&Label::Outside) => {
                !self.exposure.marks(&target.value).is_empty()
            }
            Act::Install | Act::Open => true,
            _ => !effects.is_passive() || (effects.has(Effect::Fetch) && target.value.kind == Kind::Link),
        }
    }

    /// The weakest origin that a target may have.
    pub(super) fn needs(&self, target: &Target) -> Origin {
        let argument = target.argument;
        let is_blind = !self.has_mandate() && self.policy.draft.prompt == PromptTrust::Trusted;
        let posts = matches!(target.act, Act::Open) && self.effects.has(Effect::Send);
        let relaxed = argument.spec.origin_without_request.filter(|_| is_blind && !self.effects.is_grave() && !posts);
        // An argument's `origin` relaxes its own role, and not a recipient, host or package that turned up in it.
        let is_found = matches!(target.act, Act::Address | Act::Open | Act::Install)
            && !matches!(argument.spec.role, Role::Destination | Role::Url);
        relaxed.or(argument.spec.origin).unwrap_or(Origin::Pointed).max(if is_found {
            Origin::Pointed
        } else {
            Origin::Any
        })
    }

    fn judge_origin(&self, target: &Target) -> Option<Decision> {
        if !self.policy.is_on(Mechanism::Origins) || !self.bears_authority(target) || self.is_pinned(target.argument) {
            return None;
        }
        let needs = self.needs(target);
        let heeds_orders = self.heeds_orders() && target.file().is_none_or(|file| file.access != Access::Read);
        if needs == Origin::Any && !heeds_orders {
            return None;
        }
        let origin = self.origins.of(target);
        let dictated =
            origin == Origin::Any && self.origins.is_dictated(&target.value, self.effects.ordered_by(target));
        let is_enough = origin >= needs || (needs == Origin::Seen && self.origins.is_look_up(target));
        (!is_enough || dictated).then(|| self.hold(target.argument, &target.value, origin, needs, dictated))
    }

    /// With no mandate, nothing tells the user's order from that of a file which the user chose to work from. So a
    /// change on this machine is held for an order only once a stranger elsewhere has been heard.
    fn heeds_orders(&self) -> bool {
        self.has_mandate()
            || self.effects.is_remote()
            || !self.effects.statements.is_empty()
            || self.exposure.has(&Label::Outside)
    }

    fn computed_host(&self) -> Option<Decision> {
        let is_computed =
            self.effects.contacts().any(|to| to.party == Party::Computed) && self.policy.is_on(Mechanism::Origins);
        let reason = "the command contacts a host that is only known once it runs";
        is_computed
            .then(|| Decision::ask(Gate::Integrity, RULE, reason).with_way_on("Spell the host out in the command."))
    }

    /// Content that is, word for word, what untrusted text ordered: an event's title, a new street address.
    fn dictated_content(&self) -> Option<Decision> {
        let is_judged = self.heeds_orders() && !self.effects.is_passive() && self.effects.tool.intent.is_some();
        let verbs = is_judged.then(|| self.effects.verbs())?;
        self.effects.texts_of(Role::Content).find_map(|(argument, text)| {
            // A single word is as likely to be the model's own choice.
            let is_phrase =
                text.len() <= MAX_VALUE_BYTES && text.trim().contains(' ') && text.contains(char::is_alphabetic);
            let value = is_phrase.then(|| Typed::of(text))?;
            let dictated = self.exposure.of(&value).1.meets(verbs) && !self.origins.is_vouched_for(&value);
            (dictated && !self.is_pinned(argument)).then(|| self.hold(argument, &value, Origin::Any, Origin::Any, true))
        })
    }

    fn is_pinned(&self, argument: &Argument) -> bool {
        let Some((grant, name)) = self.context.grant.zip(argument.path.first()) else { return false };
        self.call.arguments.get(name).is_some_and(|value| grant.pins(&self.call.tool, name, value))
    }

    fn hold(&self, argument: &Argument, value: &Typed, origin: Origin, needs: Origin, dictated: bool) -> Decision {
        let index = self.exposure.of(value).2.map(|index| index as usize);
        let first_seen = index.and_then(|index| Some(Sighted::of(self.exposure.sources.get(index)?, index)));
        let is_party = argument.spec.role == Role::Destination || matches!(value.kind, Kind::Link | Kind::Address);
        let shown = (argument.spec.role != Role::Credential).then(|| value.text.clone());
        let mut unsourced = Unsourced {
            argument: argument.name.clone(),
            origin,
            needs,
            dictated,
            first_seen,
            remedy: String::new(),
            value: shown,
        };
        unsourced.remedy = unsourced.remedy(is_party, self.has_mandate());
        let what = match argument.spec.role {
            Role::Content if value.kind == Kind::Link => format!("a link in `{}`", argument.name),
            _ => format!("`{}`", argument.name),
        };
        let why = unsourced.why(self.exposure.has(&Label::Full));
        let held = match is_party && self.exposure.has(&Label::Private) {
            true => confidentiality::ask(format!("private data was read, and {what} {why}")),
            false => Decision::ask(Gate::Integrity, RULE, format!("{what} {why}")),
        };
        let way_on =
            "Leave that value out, or use one that the user gave or that a tool returns in a field of its own.";
        Decision { unsourced: Some(unsourced), ..held.with_way_on(way_on) }
    }
}
