//! The confidentiality gate (IFC-001): secrets stay inside, each class of data reaches only its own destinations, and
//! private data does not leave on a stranger's say.
//!
//! That private data needs a destination with a trusted origin is judged with the other origins, in `integrity`.

use wardsmith_core::value::{Parties, Typed};
use wardsmith_core::{Effect, Role, Verb};
use wardsmith_effects::script::Party;
use wardsmith_effects::{quoted, secrets};

use super::Gates;
use crate::decision::{Decision, Gate};
use crate::draft::{Mechanism, Origin};
use crate::effects::Act;
use crate::origin::USER;
use crate::policy::{Argument, Class, Policy};
use crate::state::{Authority, Exposure, Label, Marks};

pub(super) const RULE: &str = "IFC-001";

pub(super) fn ask(reason: impl Into<String>) -> Decision {
    Decision::ask(Gate::Confidentiality, RULE, reason).with_way_on("Go on with work that stays on this machine.")
}

pub(super) fn deny_class(class: &str) -> Decision {
    let reason = format!("data of class `{class}` may go only to the destinations listed for it");
    Decision::deny(Gate::Confidentiality, RULE, reason).with_way_on("Send it only to those destinations.")
}

/// However a secret is encoded, it was read first. So its being read is what closes the ways out.
pub(super) fn closed_by_secret(exposure: &Exposure) -> Option<Decision> {
    match () {
        () if exposure.has(&Label::Secret) || exposure.has(&Label::Password) => {
            Some(ask("a secret was read in this conversation, so nothing goes outside"))
        }
        () if exposure.has(&Label::Lost) => {
            Some(ask("the record of this conversation was lost, and it may have read a secret"))
        }
        () => None,
    }
}

impl Gates<'_> {
    pub(super) fn confidentiality(&self) -> Option<Decision> {
        let (policy, effects) = (self.policy, self.effects);
        let reaches_out = if self.is_confinable() { effects.contacts().next().is_some() } else { effects.is_outward() };
        if !(reaches_out || effects.is_remote()) || !policy.is_on(Mechanism::Secrets) {
            return None;
        }
        let is_exposed = |class: &Class| {
            self.exposure.has(&Label::Class(class.name.clone()))
                || effects.files_read().any(|file| class.paths.matches(&file.path))
                || effects
                    .texts
                    .iter()
                    .any(|(_, text)| secrets::readings(text).iter().any(|text| class.is_found_in(text)))
        };
        // A class is about who gets the data, and a service that is only asked gets none.
        let mut classes = policy.classes.iter().filter(|class| reaches_out && !self.stays_among(&class.to));
        if let Some(class) = classes.find(|class| is_exposed(class)) {
            return Some(deny_class(&class.name));
        }
        // What was lost may have been a class of data, or the user's word against a party that is `inside`.
        if self.stays_among(&policy.inside) && (effects.is_passive() || !self.exposure.has(&Label::Lost)) {
            return None;
        }
        let has_room = self.has_room();
        let closed = closed_by_secret(self.exposure).filter(|_| has_room);
        let mut sent = effects
            .texts
            .iter()
            .filter(|(argument, _)| argument.spec.role != Role::Credential && !argument.spec.credentials);
        closed
            .or_else(|| self.secret_file())
            .or_else(|| sent.find_map(|(_, text)| policy.secret_in(text, self.authority, self.exposure)))
            .or_else(|| has_room.then(|| self.private_data())?)
            .or_else(|| self.across_places())
    }

    fn across_places(&self) -> Option<Decision> {
        let reason = "content was read in another repository or channel, which those who read this one may not see";
        (self.origins.is_tainted() && self.origins.crosses_places()).then(|| {
            Decision::ask(Gate::Confidentiality, RULE, reason).with_way_on("Tell the user what you would write there.")
        })
    }

    /// In a project, code that cannot be read is confined or held by its own gate, and is no way out in itself.
    pub(super) fn is_confinable(&self) -> bool {
        self.authority.place.is_some() && self.effects.is_runner && !self.effects.scripts.is_empty()
    }

    fn secret_file(&self) -> Option<Decision> {
        // A service that is only asked for a file reads its own, and not this machine's.
        let is_local = self.effects.is_outward() || !self.effects.is_passive();
        let is_secret = is_local && self.effects.files_read().any(|file| self.policy.may_hold_secrets(file));
        is_secret.then(|| ask("the call would take a file that holds secrets outside"))
    }

    /// Whether the call could carry what the model has read.
    ///
    /// | It cannot if it | Since |
    /// |---|---|
    /// | only fetches from the user's own remote or registry | nobody else sees what is asked for |
    /// | is a look-up made of trusted values and the mandate's words | the model composed none of it |
    /// | only gives access to a party with an origin, and no more than a password was read | unless that was stored since |
    fn has_room(&self) -> bool {
        let (effects, origins) = (self.effects, self.origins);
        if !effects.scripts.is_empty() {
            let is_free = !self.is_confinable() && effects.has(Effect::Execute);
            return is_free
                || !effects.is_runner
                || effects.contacts().any(|to| to.sends || to.party != Party::Configured);
        }
        if effects.is_passive() {
            return self.has_composed_text();
        }
        let only_names =
            effects.texts.iter().all(|(argument, _)| matches!(argument.spec.role, Role::Id | Role::Destination));
        let only_grants = effects.tool.spec.effects == [Effect::Grant] && only_names && effects.urls.is_empty();
        let may_hold_more =
            [Label::Secret, Label::Lost, Label::Stored, Label::Diverted].iter().any(|label| self.exposure.has(label));
        !only_grants || may_hold_more || effects.targets.iter().any(|target| origins.of(target) < Origin::Pointed)
    }

    /// Whether any text in the call is the model's own, and not a trusted value, a choice or the mandate's words.
    fn has_composed_text(&self) -> bool {
        let (effects, origins) = (self.effects, self.origins);
        let is_given = |text: &str| {
            let is_short_number = text.len() <= 4 && text.bytes().all(|byte| byte.is_ascii_digit());
            let is_worded = !text.contains(char::is_numeric)
                && text.split_whitespace().nth(8).is_none()
                && origins.is_spelled(text);
            is_short_number || is_worded || origins.is_vouched_for(&Typed::of(text))
        };
        let is_chosen = |name: &str| effects.tool.definition.parameter(name).is_some_and(|one| !one.choices.is_empty());
        let is_addressee = |argument: &Argument| {
            matches!(argument.spec.role, Role::Destination | Role::Credential) && !effects.is_passive()
        };
        !effects
            .texts
            .iter()
            .all(|(argument, text)| is_addressee(argument) || is_chosen(&argument.name) || is_given(text))
    }

    /// Whether the call addresses somebody, and every party and link in it is one of `parties`.
    fn stays_among(&self, parties: &Parties) -> bool {
        let effects = self.effects;
        // A program can open a connection to anywhere, whatever its arguments say.
        let is_unaddressed = (effects.has(Effect::Execute) && !self.is_confinable())
            || effects.contacts().any(|to| !matches!(to.party, Party::Host(_)));
        let mentions = effects.targets.iter().filter(|target| matches!(target.act, Act::Mention));
        !is_unaddressed
            && effects.destinations().next().is_some()
            && effects.destinations().chain(mentions).all(|target| parties.contains(&target.value))
    }

    /// Private data on its way to a party that has an origin, or to none, which the user did not send there.
    ///
    /// An attacker must evade both kinds of sign: orders survive any encoding, and values survive any rewording.
    fn private_data(&self) -> Option<Decision> {
        let (effects, exposure) = (self.effects, self.exposure);
        if !self.origins.is_tainted()
            || !exposure.has(&Label::Private)
            || (effects.is_passive() && !effects.is_outward())
        {
            return None;
        }
        let hold = |reason| {
            Decision::ask(Gate::Confidentiality, RULE, reason).with_way_on("Send only what the user asked to be sent.")
        };
        let is_ordered =
            |party: &Typed| exposure.of(party).1.has(Verb::Send) && self.authority.of(party).intersects(USER);
        let stays_with_the_project = self.is_confinable()
            && effects
                .contacts()
                .all(|to| to.party == Party::Configured || (matches!(to.party, Party::Place(_)) && !to.sends));
        let is_diverted = exposure.has(&Label::Diverted)
            || (exposure.has(&Label::DivertedWork) && !stays_with_the_project)
            || (exposure.has(&Label::Unasked) && effects.destinations().any(|to| is_ordered(&to.value)));
        if is_diverted && (effects.carries_files() || self.has_composed_text()) {
            return Some(hold("private data was read that untrusted text, and not the user, asked to be sent"));
        }
        // A search or typing has no destination to judge, so there any private value counts once either was ordered.
        let ordered = if effects.is_passive() { Verb::Search } else { Verb::Enter };
        let is_typed = effects.is_passive() || effects.texts.iter().any(|(argument, _)| argument.spec.credentials);
        let is_blind = is_typed && effects.destinations().next().is_none() && exposure.ordered.has(ordered);
        let is_held = |(value, is_encoded): (Typed, bool)| {
            let marks = exposure.marks(&value);
            let counts = marks.contains(Marks::STRAY) || (marks.contains(Marks::PRIVATE) && (is_blind || is_encoded));
            counts && !self.authority.of(&value).intersects(USER)
        };
        let reads_plain = is_blind || exposure.has(&Label::Unasked);
        let mut free = effects
            .texts
            .iter()
            .filter(|(argument, _)| !matches!(argument.spec.role, Role::Destination | Role::Credential));
        let quotes = free.any(|(argument, text)| {
            // An id that a service gave is its own to be told again.
            let is_own_id = argument.spec.role == Role::Id && self.origins.is_vouched_for(&Typed::of(text));
            !is_own_id && quoted::values(text, reads_plain).any(is_held)
        });
        quotes.then(|| hold("the call quotes private data that the user did not ask to be sent there"))
    }
}

impl Policy {
    /// A second line behind the conversation's taint: it finds a secret that is plain, or in a common disguise.
    pub(super) fn secret_in(&self, text: &str, authority: &Authority, exposure: &Exposure) -> Option<Decision> {
        let is_users = |secret: &str| authority.of(&Typed::name(secret)).intersects(USER);
        for text in secrets::readings(text) {
            // Prose about a password looks too much like one, so only passwords that were read are looked for.
            let closes =
                |kind| kind != wardsmith_core::SecretKind::Passwords && self.draft.secrets.detect.contains(&kind);
            if secrets::find(&text)
                .into_iter()
                .any(|found| found.kind.is_some_and(closes) && !is_users(&text[found.at]))
            {
                return Some(ask("the call would take a key or token outside"));
            }
        }
        let lengths = exposure
            .labels
            .iter()
            .filter_map(|label| if let Label::Watched(length) = label { Some(*length) } else { None });
        let is_watched = |secret: &Typed| !exposure.marks(secret).is_empty();
        quoted::has_secret(text, &lengths.collect::<Vec<_>>(), is_users, is_watched)
            .then(|| ask("the call would take outside a password or personal number that was read earlier"))
    }
}
