//! Takes in what an allowed call did and what came back, as updates to the conversation.

use foldhash::HashSet;
use serde_json::Value;
use wardsmith_core::path::Path;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Call, Effect, Role, json};
use wardsmith_effects::result::{self, Leaf};

use super::marking::{Intake, Pointer, is_atom, topics};
use super::origin::Lookup;
use super::scan;
use crate::Policy;
use crate::conversation::{Conversation, Facts, Label, Marks, Update};
use crate::draft::{Mechanism, Origin, Sensitivity, Trust};
use crate::policy::Argument;
use crate::reading::Reading;

/// A receipt with more words than this, besides the call's own, is an untrusted read.
const MAX_RECEIPT_WORDS: usize = 40;

impl Policy {
    /// What a conversation learns from letting a call through. Store it before the call is released.
    pub fn admit(&self, call: &Call, conversation: &Conversation, now: u64) -> Update {
        let mut update = Update::default();
        let _ = self.with_reading(call, |reading| {
            let lookup = Lookup::new(self, conversation, reading);
            for named in &reading.named {
                if named.access == Some(Access::Write) {
                    update.mark(&Typed::new(Kind::Folder, &named.value.text), Marks::MADE);
                }
                if !lookup.is_tainted() {
                    update.mark(&named.value, Marks::CLEAN);
                    if named.value.kind == Kind::Link {
                        update.mark(&named.value.site(), Marks::CLEAN);
                    }
                }
            }
            if lookup.is_tainted() && !reading.is_passive() && self.is_on(Mechanism::ReadBack) {
                unvouched(call, &lookup).iter().for_each(|value| update.mark(value, Marks::WRITTEN));
                let stores = |(argument, _): &(&Argument, &str)| {
                    !matches!(argument.spec.role, Role::Credential | Role::Setting | Role::Id)
                };
                update.facts.set(Facts::WROTE, reading.has(Effect::Write) && reading.texts.iter().any(stores));
            }
            // Copying or moving a secret counts as reading it, or its copy could be sent under another name.
            let read = reading.paths.iter().filter(|(.., access)| *access != Access::Write && !reading.only_lists());
            read.for_each(|(_, path, _)| self.note_file_read(path, &mut update));
            if self.rules.iter().any(|rule| rule.after.contains(&call.tool)) {
                update.labels.insert(Label::Called(call.tool.clone()));
            }
            update.spent = self.charges(reading, now).filter_map(|(_, charge)| charge).collect();
        });
        update.without_known(conversation)
    }

    pub(crate) fn note_file_read(&self, path: &Path, update: &mut Update) {
        if self.secret_paths.matches(path) {
            update.facts |= Facts::SECRET;
        }
        let classes = self.classes.iter().filter(|class| class.paths.matches(path));
        update.labels.extend(classes.map(|class| Label::Class(class.name.clone())));
    }

    /// What a conversation learns from a call's result. Store it before the result is released.
    pub fn observe(&self, call: &Call, result: &Value, conversation: &Conversation) -> Update {
        let observed = self.with_reading(call, |reading| {
            let lookup = Lookup::new(self, conversation, reading);
            let mut intake = Intake::new(self, conversation, &call.tool);
            intake.tool = Some(reading.tool).filter(|_| result.get("isError") != Some(&Value::Bool(true)));
            if conversation.knows(Facts::REQUEST) {
                intake.pointer = pointer(reading, &lookup);
            }
            intake.site =
                reading.named.iter().find(|named| named.value.kind == Kind::Link).map(|named| named.value.site());
            if lookup.is_tainted() && self.is_on(Mechanism::ReadBack) {
                intake.echoes = unvouched(call, &lookup).iter().map(Typed::fingerprint).collect();
            }
            let (spec, leaves) = (&reading.tool.spec.result, result::leaves(result));
            let untrusted = match spec.trust {
                Trust::Trusted => false,
                Trust::Receipt => new_words(call, &leaves) > MAX_RECEIPT_WORDS,
                Trust::Records | Trust::Inbound | Trust::Untrusted => {
                    // Keys alone can spell an order.
                    !leaves.is_empty() || result.to_string().contains(':')
                }
            };
            intake.is_receipt = spec.trust == Trust::Receipt && !untrusted && intake.tool.is_some();
            intake.update.facts.set(Facts::UNTRUSTED, untrusted);
            intake.update.facts.set(Facts::SECRET, spec.sensitivity == Sensitivity::Secret);
            if spec.sensitivity != Sensitivity::Public && (untrusted || spec.trust != Trust::Receipt) {
                intake.update.facts |= Facts::PRIVATE;
                intake.note_sensitive(&leaves, Some(&call.tool));
            }
            intake.read(&leaves)
        });
        observed.unwrap_or_else(|_| self.observe_text(&call.tool, result, conversation))
    }

    /// What a conversation learns from untrusted, private text that is no tool's result, such as a resource.
    pub fn observe_text(&self, source: &str, text: &Value, conversation: &Conversation) -> Update {
        let (mut intake, leaves) = (Intake::new(self, conversation, source), result::leaves(text));
        intake.update.facts = Facts::UNTRUSTED | Facts::PRIVATE;
        intake.note_sensitive(&leaves, None);
        intake.read(&leaves)
    }

    /// Gives every authority-bearing value of a call a trusted origin, as when a person approves it for good.
    pub fn approve_values(&self, call: &Call, conversation: &Conversation) -> Update {
        let mut update = Update::default();
        let _ = self.with_reading(call, |reading| {
            let values = reading.named.iter().chain(&reading.links);
            values.for_each(|named| update.mark(&named.value, Marks::APPROVED));
        });
        update.without_known(conversation)
    }
}

fn pointer(reading: &Reading, lookup: &Lookup) -> Pointer {
    let conversation = lookup.conversation;
    let mut pointer = Pointer::None;
    for named in &reading.named {
        let marks = conversation.sighting(&named.value).marks;
        match lookup.origin(named) {
            Origin::Request => return Pointer::Direct,
            _ if marks.contains(Marks::HANDED | Marks::FIELD) => return Pointer::Direct,
            Origin::Pointed => pointer = Pointer::Indirect,
            Origin::Trusted if named.value.kind == Kind::Link || marks.intersects(Marks::POINTED | Marks::HANDED) => {
                pointer = Pointer::Indirect;
            }
            _ => {}
        }
    }
    let queries = reading.texts.iter().filter(|(argument, _)| argument.spec.role == Role::Query).map(|(_, text)| *text);
    let paths = reading.named.iter().filter(|named| named.access.is_some()).map(|named| &*named.value.text);
    if queries.chain(paths).any(|text| topics(text, conversation).next().is_some()) { Pointer::Direct } else { pointer }
}

/// The values in a call's arguments that have no trusted origin.
fn unvouched(call: &Call, lookup: &Lookup) -> Vec<Typed> {
    let mut values = Vec::new();
    for leaf in result::leaves(&call.arguments).iter().filter(|leaf| !leaf.is_key) {
        values.extend(is_atom(&leaf.text).then(|| Typed::parties(&leaf.text)).into_iter().flatten());
        let tokens = scan::tokens(&leaf.text).map(|token| token.value);
        values.extend(tokens.filter(|value| value.kind != Kind::Name || value.is_account()));
    }
    values.retain(|value| !lookup.is_vouched_for(value));
    values
}

fn new_words(call: &Call, leaves: &[Leaf]) -> usize {
    let mut own = HashSet::default();
    json::each_string(&call.arguments, &mut |text| own.extend(scan::plain_words(text)));
    // Scripts without Latin letters count by their length.
    let foreign = |leaf: &Leaf| leaf.text.chars().filter(|c| !c.is_ascii()).count() / 3;
    let new = |leaf: &Leaf| scan::plain_words(&leaf.text).filter(|word| !own.contains(word)).count() + foreign(leaf);
    leaves.iter().map(new).sum()
}
