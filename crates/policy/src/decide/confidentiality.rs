//! The confidentiality gate (IFC-001): secrets stay inside, and each class of data reaches only its own destinations.
//!
//! That private data needs a destination with a trusted origin is judged with the other origins, in `integrity`.

use wardsmith_core::value::{Kind, Parties, Typed};
use wardsmith_core::{Access, Effect, Role, SecretKind, json};
use wardsmith_effects::secrets;

use super::{Case, Decision, Gate};
use crate::conversation::{Facts, Label, Marks};
use crate::draft::{Mechanism, Origin};
use crate::{Conversation, Policy};

pub(super) const RULE: &str = "IFC-001";
pub(super) const SECRET_WAS_READ: &str = "a secret was read in this conversation, so nothing may go outside";

impl Case<'_> {
    pub(super) fn confidentiality(&self, _audits: &mut Vec<String>) -> Option<Decision> {
        let (policy, reading) = (self.policy, self.reading);
        if !reading.is_outward() || !policy.is_on(Mechanism::Secrets) {
            return None;
        }
        let deny = |reason: &str| Some(Decision::deny(Gate::Confidentiality, RULE, reason));
        let sent_files =
            || reading.paths.iter().filter(|(.., access)| *access == Access::Read).map(|(_, path, _)| path);
        for class in policy.classes.iter().filter(|class| !self.stays_among(&class.to)) {
            let was_read = self.conversation.has_label(&Label::Class(class.name.clone()));
            let is_quoted =
                || reading.texts.iter().any(|(_, text)| secrets::readings(text).iter().any(|t| class.is_found_in(t)));
            if was_read || sent_files().any(|path| class.paths.matches(path)) || is_quoted() {
                return deny(&format!("data of class `{}` may go only to the destinations listed for it", class.name));
            }
        }
        if self.stays_among(&policy.inside) {
            return None;
        }
        // However a secret is encoded, it was read first.
        if self.conversation.knows(Facts::SECRET) || (self.conversation.knows(Facts::PASSWORD) && self.has_room()) {
            return deny(SECRET_WAS_READ);
        }
        if sent_files().any(|path| policy.secret_paths.matches(path)) {
            return deny("the call would take a file that holds secrets outside");
        }
        let mut worst = None;
        for (key, value) in reading.arguments.as_object().into_iter().flatten() {
            let argument = reading.tool.arguments.iter().find(|argument| argument.name == *key);
            if !argument.is_some_and(|argument| argument.spec.credentials || argument.spec.role == Role::Credential) {
                json::each_string(value, &mut |text| worst = worst.max(policy.leak_in(text, self.conversation)));
            }
        }
        worst.map(Leak::decision)
    }

    /// Whether the call could carry a secret. One that only gives access to a party with an origin cannot, unless
    /// something was stored since.
    fn has_room(&self) -> bool {
        let reading = self.reading;
        let only_names =
            reading.texts.iter().all(|(argument, _)| matches!(argument.spec.role, Role::Id | Role::Destination));
        let only_grants = reading.tool.spec.effects == [Effect::Grant] && only_names && reading.urls.is_empty();
        !only_grants
            || self.conversation.knows(Facts::WROTE)
            || reading.named.iter().any(|named| self.lookup.origin(named) < Origin::Pointed)
    }

    /// Whether the call addresses somebody, and every party and link in it is one of `parties`.
    fn stays_among(&self, parties: &Parties) -> bool {
        let mut destinations = self.reading.destinations().peekable();
        // A program can open a connection to anywhere, whatever its arguments say.
        !self.reading.has(Effect::Execute)
            && destinations.peek().is_some()
            && destinations.chain(&self.reading.links).all(|named| parties.contains(&named.value))
    }
}

/// What outgoing text gives away, the worse last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leak {
    Watched,
    Secret,
}

impl Leak {
    pub fn decision(self) -> Decision {
        match self {
            Self::Secret => Decision::deny(Gate::Confidentiality, RULE, "the call would take a key or token outside"),
            Self::Watched => Decision::ask(
                Gate::Confidentiality,
                RULE,
                "the call would take outside a password or personal number that was read earlier",
            ),
        }
    }
}

impl Policy {
    /// A second line behind the conversation's taint: it finds only what is plain, or in a common encoding.
    pub(super) fn leak_in(&self, text: &str, conversation: &Conversation) -> Option<Leak> {
        let is_users = |secret: &str| conversation.sighting(&Typed::name(secret)).marks.contains(Marks::REQUEST);
        let mut leak = None;
        for text in secrets::readings(text) {
            // Prose about a password looks too much like one, so only passwords that were read are looked for.
            let closes = |kind| kind != SecretKind::Passwords && self.draft.secrets.detect.contains(&kind);
            if secrets::find(&text)
                .into_iter()
                .any(|found| found.kind.is_some_and(closes) && !is_users(&text[found.at]))
            {
                return Some(Leak::Secret);
            }
            if conversation.knows(Facts::WATCHING) {
                let words =
                    text.split_whitespace().chain(text.split(|c: char| c.is_whitespace() || "\"',;:=&?/".contains(c)));
                let is_watched =
                    |word: &&str| !conversation.sighting(&Typed::new(Kind::Secret, *word)).marks.is_empty();
                if words.map(secrets::core).filter(|word| word.len() > 5).filter(is_watched).any(|word| !is_users(word))
                {
                    leak = Some(Leak::Watched);
                }
            }
        }
        leak
    }
}
