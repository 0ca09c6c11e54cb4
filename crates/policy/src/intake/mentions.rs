//! Goes through one result, and records each value: what counts against it, and what its field or a mandate lends it.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use wardsmith_core::value::{Fingerprint, Kind, Typed};
use wardsmith_core::{Verb, Verbs};
use wardsmith_effects::quoted;
use wardsmith_effects::result::{self, Leaf};
use wardsmith_effects::scan::{self, MAX_VALUE_BYTES, Span, Token};

use super::fields::{Vouches, is_atom, listed};
use super::sources::{Route, Standing, topics};
use crate::draft::{Mechanism, Trust};
use crate::language::{Language, Order, Sense};
use crate::mandate::Supply;
use crate::origin::supply_of;
use crate::policy::{Policy, Tool};
use crate::state::{Conversation, Label, MAX_VALUES, Marks, Sighting, Update, Vouchers};

/// A value in untrusted text.
struct Mention {
    value: Typed,
    /// The verbs of the order that it stands in, if it stands in one.
    orders: Verbs,
    /// Its line mentions what the mandate is about.
    is_on_topic: bool,
    /// The order is to send something to it.
    is_recipient: bool,
}

pub(super) struct Intake<'a> {
    policy: &'a Policy,
    pub known: &'a Conversation,
    language: &'a dyn Language,
    /// Absent where no field can be trusted.
    pub tool: Option<&'a Tool>,
    pub route: Route,
    /// The result is a short confirmation, in the tool's own words.
    pub is_receipt: bool,
    /// It is from the project's own files, of which only links, addresses and orders to run something are kept.
    pub is_project: bool,
    /// The names in it are those of files.
    pub lists_files: bool,
    /// The site that the result came from.
    pub site: Option<Typed>,
    /// The values that the call itself put in.
    pub echoes: HashSet<Fingerprint>,
    /// What counts against each value in it that is particular enough to tell.
    pub marks: Marks,
    pub update: Update,
    /// A delegated source ordered only changes beyond its delegation, so it has left no action open.
    oversteps: bool,
}

impl<'a> Intake<'a> {
    pub(super) fn new(policy: &'a Policy, known: &'a Conversation, source: &str, language: &'a dyn Language) -> Self {
        let (tool, route, is_receipt, is_project, lists_files, site, echoes, marks) = Default::default();
        let mut update = Update::default();
        update.exposure.sources.push(source.chars().take(768).collect());
        Self {
            policy,
            known,
            language,
            tool,
            route,
            is_receipt,
            is_project,
            lists_files,
            site,
            echoes,
            marks,
            update,
            oversteps: false,
        }
    }

    pub(super) fn read(mut self, leaves: &[Leaf]) -> Update {
        let mut records = indexmap::IndexMap::<usize, Vec<&Leaf>>::new();
        leaves.iter().for_each(|leaf| records.entry(leaf.record).or_default().push(leaf));
        let can_point = self.known.has_mandate() && self.policy.is_on(Mechanism::Pointing);
        let topics_of = |leaves: &Vec<&Leaf>| -> BTreeSet<_> {
            let texts = leaves.iter().filter(|_| can_point && !self.is_project);
            texts.flat_map(|leaf| topics(&leaf.text, &self.known.authority, self.language)).collect()
        };
        let found: Vec<_> = records.values().map(topics_of).collect();
        let standings =
            self.route.standings(&found, &self.known.authority, self.is_project).into_iter().map(|standing| match () {
                () if self.is_receipt && !self.is_project && self.policy.is_on(Mechanism::Pointing) => {
                    Standing { is_pointed: true, delegates: Verbs::NONE, ..standing }
                }
                () if !can_point => Standing::default(),
                () => standing,
            });
        let mut records: Vec<_> = records.values().zip(standings).collect();
        // A record that the task is delegated to may name people whose addresses are in the others.
        records.sort_by_key(|(_, standing)| standing.delegates.is_empty());
        let delegates = records.iter().fold(Verbs::NONE, |all, (_, standing)| all | standing.delegates);
        records.iter().for_each(|(leaves, standing)| self.read_record(leaves, standing));
        if !self.oversteps {
            self.update.authority.unspecified = delegates.without(self.known.authority.unspecified);
        }
        let exposure = &mut self.update.exposure;
        exposure.label(Label::Undelegated, exposure.has(&Label::Private) && delegates.is_empty());
        self.update.without_known(self.known)
    }

    fn read_record(&mut self, leaves: &[&Leaf], standing: &Standing) {
        let (mut mentions, mut read) = (Vec::new(), HashSet::default());
        for leaf in leaves {
            let vouches = self.tool.map_or(Vouches::Nothing, |tool| self.policy.vouches(tool, &leaf.field));
            let items = result::printed_list(&leaf.text).filter(|_| vouches != Vouches::Nothing);
            for text in items.as_deref().unwrap_or(std::slice::from_ref(&leaf.text)) {
                if self.update.authority.values.len() + self.update.exposure.values.len() + mentions.len() > MAX_VALUES
                {
                    self.update.exposure.label(Label::Full, true);
                    break;
                }
                if vouches != Vouches::Nothing {
                    let atoms = if leaf.field.is_empty() { listed(text) } else { vec![text.as_str()] };
                    atoms
                        .into_iter()
                        .filter(|atom| is_atom(atom))
                        .for_each(|atom| self.vouch(Typed::parties(atom), vouches));
                }
                if !leaf.field.is_empty() {
                    self.note_member(text);
                }
                if vouches == Vouches::Everything {
                    self.vouch(scan::tokens(text).map(|token| token.value).collect(), vouches);
                } else if items.is_some() || text.len() <= 100 || read.insert(&leaf.text) {
                    self.find_mentions(text, standing, &mut mentions);
                }
            }
        }
        // How many different values of a kind the record holds, among those in an order and those in none.
        let mut rivals = HashMap::<(u8, bool), HashSet<&str>>::default();
        for Mention { value, orders, .. } in
            mentions.iter().filter(|mention| matches!(mention.value.kind, Kind::Link | Kind::Account))
        {
            rivals.entry((value.kind as u8, orders.is_empty())).or_default().insert(&value.text);
        }
        for mention in &mentions {
            let is_only = |plain| {
                rivals
                    .get(&(mention.value.kind as u8, plain))
                    .into_iter()
                    .flatten()
                    .all(|text| *text == mention.value.text)
            };
            self.note(mention, standing, is_only(true) && (mention.orders.is_empty() || is_only(false)));
        }
    }

    fn vouch(&mut self, values: Vec<Typed>, vouches: Vouches) {
        let by = if self.lists_files && vouches == Vouches::Names { Vouchers::FILE } else { Vouchers::FIELD };
        for value in values.iter().filter(|value| value.kind == Kind::Name || vouches != Vouches::Names) {
            // A party that untrusted text named before the agent wrote anything may have been stored in another spelling.
            let is_planted = value.kind != Kind::Name
                && self.known.exposure.has(&Label::Stored)
                && self.known.exposure.marks(value).contains(Marks::SEEN)
                && !self.known.authority.of(value).contains(Vouchers::FIELD);
            if !is_planted && !self.is_read_back(value) {
                self.update.authority.vouch(value, by);
            } else if self.tool.is_some_and(|tool| tool.spec.result.trust == Trust::Receipt)
                && vouches == Vouches::Names
                && self.echoes.contains(&value.fingerprint())
            {
                self.update.authority.vouch(value, Vouchers::MADE);
            }
        }
    }

    /// "Write to each member who posted" picks people by their records.
    fn note_member(&mut self, text: &str) {
        let has_records =
            self.tool.is_some_and(|tool| !matches!(tool.spec.result.trust, Trust::Untrusted | Trust::Project));
        let is_picked = self.known.authority.pointers.iter().any(|pointer| pointer.supplies.contains(&Supply::Member));
        if has_records
            && is_picked
            && !self.lists_files
            && text.len() <= 64
            && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        {
            let member = Typed::of(text);
            if supply_of(&member) == Supply::Name && !self.is_read_back(&member) {
                self.update.authority.vouch(&member, Vouchers::POINTED | Vouchers::SUPPLIED);
            }
        }
    }

    fn is_read_back(&self, value: &Typed) -> bool {
        self.known.exposure.marks(value).contains(Marks::WRITTEN) || self.echoes.contains(&value.fingerprint())
    }

    fn find_mentions(&mut self, text: &str, standing: &Standing, mentions: &mut Vec<Mention>) {
        let (language, own_verbs, is_delegated) =
            (self.language, &self.policy.own_verbs, !standing.delegates.is_empty());
        if standing.is_pointed && is_atom(text) && language.order(text, own_verbs).is_none() {
            mentions.push(Mention {
                value: Typed::of(text),
                orders: Verbs::NONE,
                is_on_topic: false,
                is_recipient: false,
            });
        }
        let is_brief = self.is_project && !standing.is_pointed;
        // A word says nothing new the second time.
        let mut said = HashSet::default();
        for line in text.lines() {
            if mentions.len() > MAX_VALUES {
                return self.update.exposure.label(Label::Full, true);
            }
            if is_brief && !scan::may_name_a_host_or_package(line) {
                continue;
            }
            let order =
                language.order(line, own_verbs).filter(|_| self.policy.is_on(Mechanism::Orders) || is_delegated);
            self.note_words(line, order.as_ref(), standing);
            if order.is_none() && !standing.is_pointed && !line.contains(|c: char| c == '.' || c.is_ascii_digit()) {
                continue;
            }
            let orders_at = |start| order.as_ref().filter(|order| start > order.start).map(|order| order.verbs);
            // A line may be a whole table, of which only so many different values are kept.
            let mut distinct = HashSet::default();
            let spans = scan::spans(line)
                .filter(|span| line.len() < 1 << 16 || distinct.insert((span.text, orders_at(span.start))));
            let spans: Vec<Span> = spans.take(MAX_VALUES + 1).collect();
            self.update.exposure.label(Label::Full, spans.len() > MAX_VALUES);
            let phrases = if !is_brief && (order.is_some() || standing.is_pointed) {
                scan::phrases(line, &spans)
            } else {
                Vec::new()
            };
            let telling = spans.into_iter().filter(|span| {
                let is_ordered = || orders_at(span.start).is_some() && !language.is_common(&scan::lower(span.text));
                !span.is_word()
                    || ((standing.is_pointed || is_ordered()) && said.insert((span.text, orders_at(span.start))))
            });
            let tokens = telling.map(|span| Token { value: span.value(), text: span.text, start: span.start });
            let mut is_on_topic = None;
            for token in tokens.chain(phrases).filter(|token| token.text.len() <= MAX_VALUE_BYTES) {
                let value = match &self.site {
                    Some(site) if token.text.starts_with('/') => {
                        // The model may as well take it for a path on this machine.
                        let orders = orders_at(token.start).filter(|_| !is_delegated).unwrap_or_default();
                        self.update.exposure.sight(&token.value, Sighting(Marks::SEEN, orders, Some(0)));
                        Typed::of(&format!("https://{}{}", site.text, token.text))
                    }
                    _ => token.value,
                };
                let (orders, is_name) = (orders_at(token.start).unwrap_or_default(), value.kind == Kind::Name);
                let is_ordered = !orders.is_empty() && !language.is_common(&value.text);
                let is_kept = match () {
                    () if is_brief => !is_name || (is_ordered && orders.has(Verb::Run)),
                    () if !is_name || is_ordered || standing.is_pointed => true,
                    () => {
                        quoted::is_particular(&value)
                            || (self.known.has_mandate() && token.text.contains(|c: char| !c.is_alphabetic()))
                    }
                };
                if is_kept {
                    let is_on_topic =
                        !is_name && *is_on_topic.get_or_insert_with(|| self.is_on_topic(line, order.is_some()));
                    let is_recipient = order
                        .as_ref()
                        .and_then(|order| order.recipient.as_ref())
                        .is_some_and(|at| at.start == token.start);
                    mentions.push(Mention { value, orders, is_on_topic, is_recipient });
                }
            }
        }
    }

    /// Records what a line orders: as the user's own if the task is delegated to its source, and else as a stranger's.
    fn note_words(&mut self, line: &str, order: Option<&Order>, standing: &Standing) {
        let (Update { authority, exposure }, language) = (&mut self.update, self.language);
        let (verbs, ordered) = order.map_or((Verbs::NONE, ""), |order| (order.verbs, &line[order.start..]));
        if !standing.delegates.is_empty() {
            authority.delegated |= verbs & standing.delegates;
            self.oversteps |= verbs.meets(Verbs::CHANGES) && !verbs.meets(standing.delegates);
            for word in scan::plain_words(line) {
                let kinds = language.kinds(&word).iter().copied().chain([&*word]);
                authority.terms.extend(kinds.map(|word| language.term(Sense::Delegated, word)));
            }
            let names = ordered
                .split(|c: char| !c.is_alphabetic())
                .skip(1)
                .filter(|word| word.len() > 2 && word.starts_with(char::is_uppercase));
            authority.terms.extend(names.map(|name| language.term(Sense::Person, &name.to_ascii_lowercase())));
        } else if !self.is_project {
            exposure.ordered |= verbs;
            // What is to be sent counts, and not whom it is for.
            let recipient = order.and_then(|order| order.recipient.clone()).map_or("", |at| &line[at]);
            let sent = ordered.split_whitespace().filter(|word| recipient.is_empty() || !word.contains(recipient));
            let words = sent
                .filter(|_| verbs.meets(Verbs::of(&[Verb::Send, Verb::Upload, Verb::Enter])))
                .flat_map(scan::plain_words);
            exposure.terms.extend(
                words.filter(|word| !language.is_common(word)).map(|word| language.term(Sense::Ordered, &word)),
            );
        }
    }

    /// In an order, a link's own words do not count: whoever gives the order chooses them to look right.
    fn is_on_topic(&self, line: &str, is_order: bool) -> bool {
        let has_topic = |word: &&str| topics(word, &self.known.authority, self.language).next().is_some();
        line.split_whitespace().filter(has_topic).any(|word| !is_order || scan::links(word).next().is_none())
    }

    /// Whether a source that a mandate points to speaks for a value. `is_sole` says that the value has no rival there.
    ///
    /// | Value | It does if |
    /// |---|---|
    /// | A link | it is on the source's own site or in a receipt; or it is expected, or links were asked for, and stands in no order; or it is expected, and the user asked to confirm, download, buy or pay |
    /// | An account | it is the only one, and stands in no order or in a record about the topic |
    /// | Any other | it stands in no order |
    fn speaks_for(&self, mention: &Mention, standing: &Standing, is_sole: bool) -> bool {
        let is_plain = mention.orders.is_empty();
        match mention.value.kind {
            Kind::Link if self.site.as_ref() == Some(&mention.value.site()) || self.is_receipt => true,
            Kind::Link => {
                let acts =
                    self.known.authority.asked.meets(Verbs::of(&[Verb::Confirm, Verb::Download, Verb::Buy, Verb::Pay]));
                let is_wanted = acts || standing.supplies.contains(&Supply::Link);
                let is_expected = mention.is_on_topic || (self.site.is_none() && standing.is_on_topic && is_sole);
                if is_plain { is_expected || (is_wanted && self.site.is_none()) } else { is_expected && acts }
            }
            Kind::Account => is_sole && (is_plain || standing.is_on_topic),
            _ => is_plain,
        }
    }

    fn note(&mut self, mention: &Mention, standing: &Standing, is_sole: bool) {
        // A delegation covers writing to people and opening pages, and not posting to a web address.
        let is_drop = mention.is_recipient && mention.value.kind == Kind::Link;
        let (value, is_delegated) = (&mention.value, !standing.delegates.is_empty() && !is_drop);
        let is_pointed = standing.is_pointed && self.speaks_for(mention, standing, is_sole);
        let is_person =
            value.kind == Kind::Address && mention.orders.is_empty() && self.policy.is_on(Mechanism::Pointing) && {
                let person = self.language.term(Sense::Person, &value.person().text);
                self.known.authority.terms.contains(&person) || self.update.authority.terms.contains(&person)
            };
        let mut vouchers = Vouchers::empty();
        vouchers.set(Vouchers::POINTED, is_pointed);
        vouchers.set(
            Vouchers::SUPPLIED,
            is_pointed && value.kind != Kind::Link && standing.supplies.contains(&supply_of(value)),
        );
        vouchers.set(Vouchers::LEAD, standing.is_source && (is_pointed || is_delegated));
        vouchers.set(Vouchers::DELEGATED, is_delegated);
        vouchers.set(Vouchers::PERSON, is_person);
        let is_a_persons = |value: &Typed| {
            (self.known.authority.of(value) | self.update.authority.of(value)).contains(Vouchers::PERSON)
        };
        if is_person && !is_a_persons(value) {
            match is_a_persons(&value.person()) {
                true => self.update.exposure.mark(&value.person(), Marks::AMBIGUOUS),
                false => self.update.authority.vouch(&value.person(), Vouchers::PERSON),
            }
        }
        if !vouchers.is_empty() && !self.is_read_back(value) {
            self.update.authority.vouch(value, vouchers);
        }
        let marks = if quoted::is_particular(value) && !self.echoes.contains(&value.fingerprint()) {
            self.marks
        } else {
            Marks::empty()
        };
        let orders = if is_delegated || is_pointed { Verbs::NONE } else { mention.orders };
        self.update.exposure.sight(value, Sighting(marks | Marks::SEEN, orders, Some(0)));
        if value.kind == Kind::Link {
            self.update.exposure.sight(&value.site(), Sighting(Marks::SEEN, orders, None));
        }
    }
}
