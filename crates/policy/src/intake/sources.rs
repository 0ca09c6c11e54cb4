//! Which of a mandate's sources a result is, by the call that fetched it and by the words in each of its records.

use std::collections::BTreeSet;

use wardsmith_core::Verbs;
use wardsmith_core::value::{Fingerprint, Kind, Typed};
use wardsmith_core::{Effect, Role};
use wardsmith_effects::scan;

use crate::draft::Origin;
use crate::effects::Act;
use crate::language::{Language, Sense, Term};
use crate::mandate::Supply;
use crate::origin::Origins;
use crate::state::{Authority, Pointer, Vouchers};

/// How a call came to its result.
#[derive(Default)]
pub(super) struct Route {
    /// Its targets, and the folders and tails of its paths.
    values: Vec<Fingerprint>,
    /// The mandate's topics in its query and paths.
    topics: BTreeSet<Term>,
    /// A mandate names one of its targets, or a topic of its query.
    is_named: bool,
    /// A source that a mandate points to named one of its targets.
    is_led: bool,
    /// That source was one of a mandate's own.
    is_led_by_source: bool,
    /// It opens a record that a delegated source listed.
    is_delegated: bool,
    /// Anyone can get a line into its result: it lists names, or searches the open web.
    is_open: bool,
}

/// What the mandates make of one record of a result.
#[derive(Clone, Default)]
pub(super) struct Standing {
    pub is_pointed: bool,
    pub is_on_topic: bool,
    pub is_source: bool,
    pub supplies: BTreeSet<Supply>,
    /// The kinds of action that its orders may ask for, as the user's would.
    pub delegates: Verbs,
}

impl Route {
    pub(super) fn of(origins: &Origins, language: &dyn Language) -> Self {
        let (effects, mut route) = (origins.effects, Self::default());
        for target in effects.targets.iter().filter(|target| !matches!(target.act, Act::Mention)) {
            let (vouchers, origin, text) =
                (origins.authority.of(&target.value), origins.of(target), &target.value.text);
            route.is_named |= origin == Origin::Request;
            route.is_delegated |=
                vouchers.contains(Vouchers::DELEGATED) && vouchers.intersects(Vouchers::FIELD | Vouchers::FILE);
            route.is_led |= origin == Origin::Pointed
                || (origin == Origin::Trusted
                    && (target.value.kind == Kind::Link
                        || vouchers.intersects(Vouchers::POINTED | Vouchers::DELEGATED)));
            route.is_led_by_source |= vouchers.contains(Vouchers::LEAD) && origin >= Origin::Pointed;
            route.values.push(target.value.fingerprint());
            if target.value.kind == Kind::Link {
                route.values.push(target.value.site().fingerprint());
            } else if target.file().is_some() {
                let parts = text
                    .match_indices('/')
                    .flat_map(|(at, _)| [Typed::new(Kind::Folder, &text[..at]), Typed::name(&text[at + 1..])]);
                route.values.extend(parts.map(|part| part.fingerprint()));
            }
            if target.file().is_some() || origin == Origin::Request {
                route.topics.extend(topics(text, origins.authority, language));
            }
        }
        route
            .topics
            .extend(effects.texts_of(Role::Query).flat_map(|(_, text)| topics(text, origins.authority, language)));
        let is_from = |pointer: &Pointer| pointer.from.iter().any(|value| route.values.contains(value));
        route.is_named |= !route.topics.is_empty() || origins.authority.pointers.iter().any(is_from);
        let is_web_search = effects.has(Effect::Fetch)
            && !effects.is_runner
            && effects.destinations().next().is_none()
            && effects.is_passive();
        route.is_open = is_web_search || (effects.tool.spec.result.listing && effects.files().next().is_some());
        route
    }

    /// Whether any mandate points to the call itself.
    pub(super) fn is_asked(&self) -> bool {
        self.is_named || self.is_led || self.is_delegated
    }

    /// The standing of each record, given the mandate's topics in each.
    ///
    /// `by_name_only` is for a project's files, which have so many words that a topic says nothing.
    pub(crate) fn standings(
        &self,
        records: &[BTreeSet<Term>],
        authority: &Authority,
        by_name_only: bool,
    ) -> Vec<Standing> {
        let is_from = |pointer: &Pointer| pointer.from.iter().any(|value| self.values.contains(value));
        let is_asked = if by_name_only { authority.pointers.iter().any(is_from) } else { self.is_asked() };
        let start = |topics: &BTreeSet<Term>| Standing {
            is_pointed: is_asked || !topics.is_empty(),
            is_on_topic: !topics.is_empty(),
            ..Standing::default()
        };
        let mut standings: Vec<Standing> = records.iter().map(start).collect();
        for pointer in &authority.pointers {
            let is_named = is_from(pointer) || (!by_name_only && !pointer.about.is_disjoint(&self.topics));
            let overlaps: Vec<usize> =
                records.iter().map(|topics| topics.intersection(&pointer.about).count()).collect();
            let best = overlaps.iter().copied().max().unwrap_or(0);
            for (standing, overlap) in standings.iter_mut().zip(overlaps) {
                if is_named || overlap > 0 || self.is_led_by_source {
                    (standing.is_source, standing.is_pointed) = (true, true);
                    let supplies = pointer.supplies.iter().filter(|supply| !self.is_open || **supply == Supply::Link);
                    standing.supplies.extend(supplies);
                }
                // Of many mails, the task goes to the one that is most like what the user described.
                let is_chosen = is_named || self.is_delegated || (overlap > 0 && !self.is_led);
                if is_chosen && overlap == best && !self.is_open {
                    standing.delegates |= pointer.delegates;
                }
            }
        }
        standings
    }
}

/// The mandate's topics that a text mentions.
pub(super) fn topics<'a>(
    text: &'a str,
    authority: &'a Authority,
    language: &'a dyn Language,
) -> impl Iterator<Item = Term> + 'a {
    let terms = scan::plain_words(text).filter(|word| word.len() > 2).map(|word| language.term(Sense::Topic, &word));
    terms.filter(|term| authority.terms.contains(term))
}
