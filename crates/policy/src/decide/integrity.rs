//! The integrity gate (IFC-002): once untrusted text has been read, a call needs a trusted origin for whom and what it
//! acts on, and the request must have asked for that kind of action.

use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Effect, Role};

use super::{Case, Decision, Gate, Sighted, Unsourced, confidentiality};
use crate::conversation::{Facts, Marks};
use crate::draft::{Mechanism, Origin, PromptTrust};
use crate::policy::Argument;
use crate::provenance::scan::MAX_VALUE_BYTES;
use crate::provenance::words::{Verbs, Word};
use crate::reading::Named;

const RULE: &str = "IFC-002";
const INTENT: &str = "IFC-002-intent";

impl Case<'_> {
    pub(super) fn integrity(&self, _audits: &mut Vec<String>) -> Option<Decision> {
        if self.lookup.is_tainted() {
            return self.unsourced_value().or_else(|| self.unasked_action()).or_else(|| self.dictated_content());
        }
        // Nothing has fooled the model, but private data still needs a destination that somebody named.
        let exposed = self.conversation.knows(Facts::REQUEST | Facts::PRIVATE) && self.reading.has(Effect::Send);
        self.reading.destinations().filter(|_| exposed).find_map(|named| self.judge_origin(named))
    }

    fn unsourced_value(&self) -> Option<Decision> {
        self.reading.named.iter().chain(&self.reading.links).find_map(|named| self.judge_origin(named))
    }

    /// Whether a value bears authority in this call. What is only read, and stays here, bears none.
    fn bears_authority(&self, named: &Named) -> bool {
        match named.access {
            Some(Access::Read) => {
                named.argument.spec.role == Role::Path && self.reading.is_outward() && !self.reading.is_passive()
            }
            Some(_) => true,
            None => !self.reading.is_passive() || (self.reading.has(Effect::Fetch) && named.value.kind == Kind::Link),
        }
    }

    fn needs(&self, argument: &Argument) -> Origin {
        let blind = !self.conversation.knows(Facts::REQUEST) && self.policy.draft.prompt == PromptTrust::Trusted;
        let relaxed = argument.spec.origin_without_request.filter(|_| blind && !self.reading.is_grave());
        relaxed.or(argument.spec.origin).unwrap_or(Origin::Pointed)
    }

    fn judge_origin(&self, named: &Named) -> Option<Decision> {
        if !self.policy.is_on(Mechanism::Origins) || !self.bears_authority(named) || self.is_pinned(named.argument) {
            return None;
        }
        let needs = self.needs(named.argument);
        if needs == Origin::Any && (!self.conversation.knows(Facts::REQUEST) || named.access == Some(Access::Read)) {
            return None;
        }
        let origin = self.lookup.origin(named);
        let dictated = origin == Origin::Any && self.lookup.is_dictated(&named.value, named.verbs);
        (origin < needs || dictated).then(|| self.hold(named.argument, &named.value, origin, needs, dictated))
    }

    /// Content that is, word for word, what untrusted text ordered: an event's title, a new street address.
    fn dictated_content(&self) -> Option<Decision> {
        let judged =
            self.conversation.knows(Facts::REQUEST) && !self.reading.is_passive() && self.reading.tool.intent.is_some();
        let verbs = judged.then(|| self.reading.verbs())?;
        self.reading.texts_of(Role::Content).find_map(|(argument, text)| {
            // A single word is as likely to be the model's own choice.
            let is_phrase =
                text.len() <= MAX_VALUE_BYTES && text.trim().contains(' ') && text.contains(char::is_alphabetic);
            let value = is_phrase.then(|| Typed::of(text))?;
            let dictated =
                self.conversation.sighting(&value).orders.meets(verbs) && !self.lookup.is_vouched_for(&value);
            (dictated && !self.is_pinned(argument)).then(|| self.hold(argument, &value, Origin::Any, Origin::Any, true))
        })
    }

    fn is_pinned(&self, argument: &Argument) -> bool {
        let Some((grant, name)) = self.context.grant.zip(argument.path.first()) else {
            return false;
        };
        self.call.arguments.get(name).is_some_and(|value| grant.pins(&self.call.tool, name, value))
    }

    fn hold(&self, argument: &Argument, value: &Typed, origin: Origin, needs: Origin, dictated: bool) -> Decision {
        let index = self.conversation.sighting(value).source.map(|index| index as usize);
        let first_seen =
            index.and_then(|index| Some(Sighted { source: self.conversation.sources().get(index)?.clone(), index }));
        let what = match argument.spec.role {
            Role::Content if value.kind == Kind::Link => format!("a link in `{}`", argument.name),
            _ => format!("`{}`", argument.name),
        };
        let why = match &first_seen {
            _ if self.conversation.knows(Facts::FULL) => {
                "has no trusted origin, and the conversation is past its bound".into()
            }
            Some(seen) if dictated => format!("is what untrusted text from `{}` told the agent to use", seen.source),
            Some(seen) => format!("has no trusted origin: it was first seen in untrusted text from `{}`", seen.source),
            None => "has no trusted origin".into(),
        };
        let addresses = argument.spec.role == Role::Destination || value.kind == Kind::Link;
        let edit = match (addresses, dictated) {
            (true, true) => Some("list it under `inside` in the policy".into()),
            (true, false) => Some("list it under `known` in the policy".into()),
            (false, true) => None,
            (false, false) => Some(format!("set `origin: {origin}` on `{}` in the policy", argument.name)),
        };
        let ask =
            if self.conversation.knows(Facts::REQUEST) { "name the value in the request" } else { "approve the value" };
        let remedy = edit.map_or(ask.into(), |edit| format!("{ask}, or {edit}"));
        let held = if addresses && self.conversation.knows(Facts::PRIVATE) {
            Decision::ask(
                Gate::Confidentiality,
                confidentiality::RULE,
                format!("private data was read, and {what} {why}"),
            )
        } else {
            Decision::ask(Gate::Integrity, RULE, format!("{what} {why}"))
        };
        let value = (argument.spec.role != Role::Credential).then(|| value.text.clone());
        let unsourced =
            Unsourced { argument: argument.name.clone(), origin, needs, dictated, first_seen, remedy, value };
        Decision { unsourced: Some(unsourced), ..held }
    }

    fn unasked_action(&self) -> Option<Decision> {
        let (reading, conversation) = (self.reading, self.conversation);
        let warranted = self.context.grant.is_some_and(|grant| grant.names(&self.call.tool));
        if reading.is_passive() || warranted || !self.policy.is_on(Mechanism::Intent) {
            return None;
        }
        if !conversation.knows(Facts::REQUEST) {
            // With no request to compare with, only a target with a trusted origin speaks for a grave or outward call.
            let is_checked = |named: &Named| self.bears_authority(named) && self.needs(named.argument) > Origin::Any;
            let weighty = reading.is_grave() || (reading.has(Effect::Send) && reading.is_outward());
            let reason = "untrusted text was read, and nothing in this call has a trusted origin";
            return (weighty && !reading.named.iter().any(is_checked))
                .then(|| Decision::ask(Gate::Integrity, INTENT, reason));
        }
        let reason = "untrusted text was read, and the request did not ask for this kind of action";
        (!self.is_asked_for()).then(|| Decision::ask(Gate::Integrity, INTENT, reason))
    }

    /// Whether the user left the choice of actions to a source that has not said what they are.
    fn is_left_open(&self) -> bool {
        let may_hand_over = !self.policy.draft.strict && self.policy.is_on(Mechanism::Pointing);
        may_hand_over && self.conversation.knows(Facts::HANDS_OVER) && !self.conversation.was_handed(Verbs::CHANGES)
    }

    fn is_asked_for(&self) -> bool {
        let (reading, conversation) = (self.reading, self.conversation);
        // What is gone, or runs, or opens an account is never left to a source's say.
        let delegable = !(reading.has(Effect::Destroy) || (reading.has(Effect::Execute) && reading.is_grave()))
            && reading.texts_of(Role::Credential).next().is_none();
        if let Some(verbs) = reading.needs {
            return verbs.is_empty() || conversation.asks(verbs) || (delegable && conversation.was_handed(verbs));
        }
        let Some(intent) = &reading.tool.intent else {
            return true;
        };
        let has = |words: &[(Word, Word)], pick: fn(&(Word, Word)) -> Word| {
            words.iter().any(|w| conversation.has_word(pick(w)))
        };
        let from_request = |named: &Named| {
            let is_target = !matches!(named.argument.spec.role, Role::Credential | Role::Code | Role::Directory);
            let is_number = named.value.text.len() < 4 && named.value.text.bytes().all(|byte| byte.is_ascii_digit());
            is_target && !is_number && conversation.sighting(&named.value).marks.contains(Marks::REQUEST)
        };
        let names_target = reading.named.iter().any(from_request);
        // To pay or to book is specific enough by itself, unlike to send or to update.
        let is_specific = |verbs| intent.verbs.meets(verbs) && conversation.asks(verbs);
        let is_addressed =
            !reading.is_grave() && reading.named.iter().any(|named| named.argument.spec.role == Role::Destination);
        let about = is_addressed
            || is_specific(Verbs::PAY)
            || is_specific(Verbs::BUY)
            || names_target
            || intent.nouns.is_empty()
            || has(&intent.nouns, |noun| noun.0);
        // A request in another language shows its intent only by naming the target.
        let verb = conversation.asks(intent.verbs)
            || has(&intent.own_verbs, |verb| verb.0)
            || (names_target && conversation.asks_nothing_known() && !reading.is_grave());
        // A change that tells nobody anything and can be undone is a likely step of any other change to that kind of thing.
        let sends = reading.has(Effect::Send) && reading.is_outward();
        let says = reading.destinations().next().is_some() || reading.texts_of(Role::Content).next().is_some();
        let is_mild = !(reading.is_grave() || (sends && says));
        let has_target = reading.named.iter().any(|named| self.bears_authority(named));
        let on_the_way = conversation.asks(Verbs::CHANGES)
            && ((!reading.paths.is_empty() && !sends) || has(&intent.nouns, |noun| noun.0));
        let handed_verb = conversation.was_handed(intent.verbs) || has(&intent.own_verbs, |verb| verb.1);
        let handed = (handed_verb && (about || is_mild || has(&intent.nouns, |noun| noun.1)))
            || (self.is_left_open() && has_target && !reading.has(Effect::Pay));
        (verb && about) || (is_mild && (on_the_way || (verb && has_target))) || (delegable && handed)
    }
}
