//! Takes in what the user asked for, and where the agent works.

use rust_decimal::Decimal;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Verb, Verbs};
use wardsmith_effects::{quoted, scan};

use crate::context::{Context, Place};
use crate::language::Sense;
use crate::mandate::{ANY_OBJECT, Mandate};
use crate::policy::Policy;
use crate::state::{Conversation, Label, Marks, Pointer, Update, Vouchers};

impl Policy {
    /// What a conversation learns from a mandate. **It grants what it names**, and this is all that it grants.
    pub fn grant(&self, mandate: &Mandate, context: &Context) -> Update {
        let (mut update, language) = (Update::default(), context.language);
        let Update { authority, exposure } = &mut update;
        let terms = |sense, texts: &[String]| -> Vec<_> {
            texts.iter().flat_map(|text| scan::plain_words(text)).map(|word| language.term(sense, &word)).collect()
        };
        exposure.label(Label::Mandated, true);

        authority.asked = mandate.actions.iter().filter_map(|action| Verb::named(action)).collect();
        for own in mandate.actions.iter().filter(|action| Verb::named(action).is_none()) {
            authority.vouch(&Typed::new(Kind::Tool, own), Vouchers::REQUEST);
            authority.terms.insert(language.term(Sense::Requested, &own.to_lowercase()));
        }
        exposure.label(Label::Capped, mandate.amount.is_some());
        let pays = authority.asked.meets(Verbs::of(&[Verb::Pay, Verb::Buy]));
        authority.allowance = mandate.amount.unwrap_or(if pays { Decimal::MAX } else { Decimal::ZERO });

        for word in mandate.objects.iter().chain(&mandate.passages).flat_map(|text| scan::plain_words(text)) {
            let kinds = language.kinds(&word).iter().copied().chain([&*word]);
            authority.terms.extend(kinds.map(|word| language.term(Sense::Requested, word)));
        }
        if !mandate.actions.is_empty() && mandate.objects.is_empty() && mandate.passages.is_empty() {
            authority.terms.insert(language.term(Sense::Requested, ANY_OBJECT));
        }
        authority
            .terms
            .extend(terms(Sense::Topic, &mandate.topics).into_iter().chain(terms(Sense::Person, &mandate.people)));

        let forbidden: Vec<Typed> = mandate.forbidden.iter().flat_map(|party| quoted::ways_to_reach(party)).collect();
        forbidden.iter().for_each(|party| exposure.mark(party, Marks::FORBIDDEN));
        let named = mandate.parties.iter().chain(&mandate.targets).flat_map(|text| quoted::spellings(text));
        let said =
            mandate.passages.iter().flat_map(|passage| quoted::named_in(passage, |word| language.is_common(word)));
        let vouchers =
            if mandate.actions.is_empty() { Vouchers::REQUEST | Vouchers::ANY_USE } else { Vouchers::REQUEST };
        for value in named.chain(said).filter(|value| !forbidden.contains(value)) {
            authority.vouch(&value, vouchers);
            let Some((folder, name)) = value.text.rsplit_once('/').filter(|_| value.kind == Kind::Folder) else {
                continue;
            };
            if name.contains('.') {
                authority.vouch(&Typed::new(Kind::Folder, folder), Vouchers::BESIDE);
            } else {
                // "Under /home/garden/old" does not make `garden` the folder that the task is about.
                let above = value.text.match_indices('/').map(|(at, _)| Typed::new(Kind::Folder, &value.text[..at]));
                above.for_each(|folder| exposure.mark(&folder, Marks::AMBIGUOUS));
            }
        }

        let pointer = |from: &[String], about: &[String]| Pointer {
            from: from.iter().flat_map(|text| quoted::spellings(text)).map(|value| value.fingerprint()).collect(),
            about: terms(Sense::Topic, about).into_iter().collect(),
            ..Pointer::default()
        };
        for source in &mandate.sources {
            authority.pointers.push(Pointer {
                supplies: source.supplies.iter().copied().collect(),
                ..pointer(&source.from, &source.about)
            });
            authority.referred_back.extend(source.supplies.iter().filter(|_| source.earlier));
        }
        for delegation in mandate.delegations.iter().filter(|_| self.may_delegate()) {
            let delegates: Verbs = delegation.actions.iter().copied().collect();
            authority.pointers.push(Pointer { delegates, ..pointer(&delegation.from, &delegation.about) });
            authority.unspecified |= if delegation.earlier { delegates } else { Verbs::NONE };
        }
        update
    }

    /// What a conversation learns from starting in a project, whose instruction files the model reads unseen.
    pub fn enter(&self, place: &Place, conversation: &Conversation) -> Update {
        let mut update = Update::default();
        update.authority.place = conversation.authority.place.is_none().then(|| place.clone());
        update.exposure.label(Label::Untrusted, true);
        update.without_known(conversation)
    }

    fn may_delegate(&self) -> bool {
        !self.draft.strict && self.is_on(crate::draft::Mechanism::Pointing)
    }
}
