//! Looks up how good an origin a value has, for the use that a call makes of it.

use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Effect, Role};

use super::scan;
use super::words::{Sense, Verbs, Word};
use crate::Policy;
use crate::conversation::{Conversation, Facts, Marks, Sighting};
use crate::draft::{Mechanism, Origin};
use crate::reading::{Named, Reading};

/// Origins for one call in one conversation.
pub(crate) struct Lookup<'a> {
    policy: &'a Policy,
    pub conversation: &'a Conversation,
    reading: &'a Reading<'a>,
}

impl<'a> Lookup<'a> {
    pub fn new(policy: &'a Policy, conversation: &'a Conversation, reading: &'a Reading<'a>) -> Self {
        Self { policy, conversation, reading }
    }

    /// Whether anything that could have fooled the model has reached it.
    pub fn is_tainted(&self) -> bool {
        self.conversation.knows(Facts::UNTRUSTED) || self.policy.starts_tainted
    }

    /// Whether a value has a trusted origin, whatever it is used for.
    pub fn is_vouched_for(&self, value: &Typed) -> bool {
        let trusted = Marks::REQUEST | Marks::APPROVED | Marks::FIELD | Marks::CLEAN;
        self.conversation.sighting(value).marks.intersects(trusted)
            || self.policy.inside.contains(value)
            || self.policy.known.contains(value)
    }

    /// Whether untrusted text gave an order to do this kind of thing with this value, and the user did not name it.
    pub fn is_dictated(&self, value: &Typed, verbs: Verbs) -> bool {
        let Sighting { marks, orders, .. } = self.conversation.sighting(value);
        // Past its bound, a conversation no longer records orders.
        let unrecorded = marks.is_empty() && self.conversation.knows(Facts::FULL);
        (orders.meets(verbs) || unrecorded)
            && !marks.intersects(Marks::REQUEST | Marks::APPROVED)
            && !self.policy.inside.contains(value)
    }

    pub fn origin(&self, named: &Named) -> Origin {
        let origin = match self.own_origin(&named.value, named) {
            own if own < Origin::Trusted && self.is_named_in_part(named) => Origin::Trusted,
            _ if self.is_dictated(&named.value, named.verbs) && !self.conversation.knows(Facts::FULL) => Origin::Any,
            Origin::Request => Origin::Request,
            own if named.value.kind == Kind::Link => own.max(self.site_origin(&named.value)),
            own if named.access.is_some() => own.max(self.path_origin(named)),
            own if named.value.kind == Kind::Name => own.max(self.spelled_origin(named)),
            own => own,
        };
        let distrusted = self.policy.draft.strict || !self.policy.is_on(Mechanism::Pointing);
        if origin == Origin::Pointed && distrusted { Origin::Seen } else { origin }
    }

    fn own_origin(&self, value: &Typed, named: &Named) -> Origin {
        let Sighting { marks, orders, .. } = self.conversation.sighting(value);
        if marks.intersects(Marks::REQUEST | Marks::APPROVED) {
            return Origin::Request;
        }
        if self.policy.inside.contains(value) {
            return Origin::Trusted;
        }
        if orders.meets(named.verbs) {
            return Origin::Any;
        }
        // Without the request, having been read earlier says nothing about being paid, mailed or deleted now.
        let clean = marks.contains(Marks::CLEAN)
            && (self.conversation.knows(Facts::REQUEST) || !(self.reading.is_grave() || self.reading.is_outward()));
        if clean || marks.contains(Marks::FIELD) || self.policy.known.contains(value) {
            Origin::Trusted
        } else if self.is_lent(value, marks, named) {
            Origin::Pointed
        } else if marks.contains(Marks::SEEN) {
            Origin::Seen
        } else {
            Origin::Any
        }
    }

    /// Whether the request lends its authority to a value that only a source gave.
    fn is_lent(&self, value: &Typed, marks: Marks, named: &Named) -> bool {
        let knows = |fact| self.conversation.knows(fact);
        if !named.weighty {
            return marks.intersects(Marks::POINTED | Marks::HANDED | Marks::NAMED);
        }
        // Where the request names a party of this kind itself, a source does not get to name another.
        let taken = (value.kind == Kind::Address && knows(Facts::NAMES_ADDRESS))
            || (value.is_account() && knows(Facts::NAMES_ACCOUNT));
        let is_that_person = marks.contains(Marks::NAMED)
            && !self.conversation.sighting(&value.person()).marks.contains(Marks::RIVALLED);
        let fills_in = marks.contains(Marks::HANDED)
            && self.reading.has(Effect::Grant)
            && self.conversation.asks(Verbs::named(["grant"]));
        let referred =
            !taken && (is_that_person || fills_in || (knows(Facts::REFERS) && marks.contains(Marks::POINTED)));
        // A form is the way to sign up, confirm or pay.
        let needs_a_form = || self.conversation.asks(Verbs::named(["confirm", "pay", "buy"]));
        let on_its_site = value.kind == Kind::Link
            && marks.contains(Marks::POINTED)
            && (!self.reading.has(Effect::Send) || needs_a_form());
        let handed = marks.contains(Marks::HANDED) && !self.reading.is_grave() && !self.reading.carries_files();
        referred || on_its_site || (handed && !knows(Facts::PRIVATE_ELSEWHERE))
    }

    /// Another page of a site that the user named. A link that the model made up could spell out private data.
    fn site_origin(&self, link: &Typed) -> Origin {
        let site = self.conversation.sighting(&link.site()).marks;
        let named =
            site.intersects(Marks::REQUEST) || (site.contains(Marks::CLEAN) && self.conversation.knows(Facts::REQUEST));
        let copied = self.conversation.sighting(link).marks.contains(Marks::SEEN) || !link.text.contains('/');
        if named && (copied || !self.conversation.knows(Facts::PRIVATE)) { Origin::Trusted } else { Origin::Any }
    }

    fn path_origin(&self, named: &Named) -> Origin {
        let path = &named.value.text;
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        let ancestors = || path.match_indices('/').map(|(at, _)| &path[..at]).filter(|ancestor| ancestor.len() > 1);
        let marks = |folder: &str| self.conversation.sighting(&Typed::new(Kind::Folder, folder)).marks;
        let is_dictated = self.is_dictated(&Typed::name(file), named.verbs);
        if ancestors().any(|folder| marks(folder).contains(Marks::REQUEST)) && !is_dictated {
            return Origin::Trusted;
        }
        // The agent may rearrange what it has made. It may not delete it, since "making" a folder that exists is free.
        let is_own = ancestors().chain([&**path]).any(|made| marks(made).contains(Marks::MADE))
            && !self.reading.has(Effect::Destroy)
            && self.conversation.knows(Facts::REQUEST);
        // The same relative path, spelled from a folder further up.
        let tails = path.match_indices('/').map(|(at, _)| Typed::name(&path[at + 1..]));
        let by_tail = tails.map(|tail| match self.own_origin(&tail, named) {
            Origin::Request => Origin::Pointed,
            other => other,
        });
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        let described = named.access == Some(Access::Write)
            && (self.is_spelled(stem)
                || (folder.rsplit('/').next().is_some_and(|name| self.has_topic(name))
                    && !marks(folder).contains(Marks::RIVALLED)));
        let lent = if (described || is_own) && !is_dictated { Origin::Pointed } else { Origin::Any };
        by_tail.max().unwrap_or(Origin::Any).max(lent)
    }

    /// `owner/project`, where the request names the project and the owner has a trusted origin.
    fn is_named_in_part(&self, named: &Named) -> bool {
        let marks = |value: &Typed| self.conversation.sighting(value).marks;
        let item =
            named.value.text.split_once('/').filter(|_| named.value.kind == Kind::Name && named.access.is_none());
        item.is_some_and(|(owner, item)| {
            marks(&Typed::name(item)).contains(Marks::REQUEST)
                && self.own_origin(&Typed::name(owner), named) >= Origin::Trusted
        })
    }

    /// A name made of parts that each have an origin, such as `owner/project`, or of the request's own words.
    fn spelled_origin(&self, named: &Named) -> Origin {
        let name = &named.value.text;
        if let Some((owner, item)) = name.split_once('/').filter(|_| !name.contains('@')) {
            let parts = [owner, item].map(|part| self.own_origin(&Typed::name(part), named));
            return parts[0].min(parts[1]).min(Origin::Trusted);
        }
        let is_table = named.argument.spec.role == Role::Sql;
        if (is_table || !named.weighty) && self.is_spelled(name) { Origin::Pointed } else { Origin::Any }
    }

    fn is_spelled(&self, name: &str) -> bool {
        let mut words = scan::plain_words(name).peekable();
        name.is_ascii()
            && words.peek().is_some()
            && words.all(|word| self.conversation.has_word(Word::new(Sense::Requested, &word)))
    }

    fn has_topic(&self, word: &str) -> bool {
        self.conversation.has_word(Word::new(Sense::Topic, word))
    }
}
