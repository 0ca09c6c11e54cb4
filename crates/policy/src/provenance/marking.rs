//! Goes through one result, and marks each value with the authority that its field, or the request, gives it.

use foldhash::{HashMap, HashSet};
use wardsmith_core::SecretKind;
use wardsmith_core::value::{Fingerprint, Kind, Typed};
use wardsmith_effects::result::{self, Leaf};
use wardsmith_effects::secrets;

use super::scan::{self, MAX_VALUE_BYTES, Span, Token};
use super::words::{Sense, Verbs, Word};
use crate::Policy;
use crate::conversation::{Conversation, Facts, Label, Marks, Sighting, Update};
use crate::draft::{Mechanism, Trust};
use crate::policy::{Tool, Vouches};

/// A field with more words than this is prose, whatever the policy says of it.
const MAX_FIELD_WORDS: usize = 8;

/// How the user's request bears on a source.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Pointer {
    None,
    /// A source that the request points to led here.
    Indirect,
    Direct,
}

/// What the request makes of one record of a result.
#[derive(Clone, Copy, Default)]
struct Standing {
    pointed: bool,
    /// The user handed the task over to it, so its orders are the user's.
    handed: bool,
    /// It mentions what the request is about.
    on_topic: bool,
}

/// A value in untrusted text.
struct Mention {
    value: Typed,
    /// The verbs of the order that it stands in, if it stands in one.
    orders: Verbs,
    /// Its line mentions what the request is about.
    on_topic: bool,
}

/// The long texts that have been read. An MCP result often has its text twice, as content and as structured content.
#[derive(Default)]
struct Repeats<'a>(HashSet<&'a str>);

impl<'a> Repeats<'a> {
    fn has(&mut self, leaf: &'a Leaf) -> bool {
        leaf.text.len() > 100 && !self.0.insert(&leaf.text)
    }
}

pub(super) struct Intake<'a> {
    policy: &'a Policy,
    conversation: &'a Conversation,
    /// Absent where no field can be trusted.
    pub tool: Option<&'a Tool>,
    pub pointer: Pointer,
    /// The result is a short confirmation, in the tool's own words.
    pub is_receipt: bool,
    /// The site that the result came from.
    pub site: Option<Typed>,
    pub echoes: HashSet<Fingerprint>,
    pub update: Update,
}

impl<'a> Intake<'a> {
    pub fn new(policy: &'a Policy, conversation: &'a Conversation, source: &str) -> Self {
        let update = Update::from_source(source);
        Self {
            policy,
            conversation,
            tool: None,
            pointer: Pointer::None,
            is_receipt: false,
            site: None,
            echoes: HashSet::default(),
            update,
        }
    }

    pub fn note_sensitive(&mut self, leaves: &[Leaf], tool: Option<&String>) {
        let mut classes: Vec<_> =
            self.policy.classes.iter().filter(|c| tool.is_some_and(|t| c.tools.contains(t))).collect();
        let mut repeats = Repeats::default();
        for leaf in leaves {
            let labelled = if leaf.field.is_empty() { &leaf.text } else { &format!("{}: {}", leaf.field, leaf.text) };
            classes.extend(self.policy.classes.iter().filter(|class| class.is_found_in(labelled)));
            if repeats.has(leaf) && !secrets::is_label(&leaf.field) {
                continue;
            }
            for text in secrets::readings(labelled) {
                for secret in secrets::find(&text) {
                    if let Some(kind) = secret.kind.filter(|kind| self.policy.draft.secrets.detect.contains(kind)) {
                        self.update.facts |=
                            if kind == SecretKind::Passwords { Facts::PASSWORD } else { Facts::SECRET };
                    } else if secret.at.len() > 5 {
                        self.update.facts |= Facts::WATCHING;
                        self.update.mark(&Typed::new(Kind::Secret, secrets::core(&text[secret.at])), Marks::SEEN);
                    }
                }
            }
        }
        self.update.labels.extend(classes.into_iter().map(|class| Label::Class(class.name.clone())));
    }

    pub fn read(mut self, leaves: &[Leaf]) -> Update {
        let mut records = indexmap::IndexMap::<usize, Vec<&Leaf>>::new();
        leaves.iter().for_each(|leaf| records.entry(leaf.record).or_default().push(leaf));
        let can_point = self.conversation.knows(Facts::REQUEST) && self.policy.is_on(Mechanism::Pointing);
        let overlap = |leaves: &Vec<&Leaf>| {
            let found = leaves.iter().filter(|_| can_point).flat_map(|leaf| topics(&leaf.text, self.conversation));
            found.collect::<HashSet<_>>().len()
        };
        let overlaps: Vec<usize> = records.values().map(overlap).collect();
        let best = overlaps.iter().copied().max().unwrap_or(0);
        let hands_over = self.conversation.knows(Facts::HANDS_OVER) && !self.policy.draft.strict;
        let mut standings = Vec::new();
        for (leaves, overlap) in records.values().zip(overlaps) {
            let chosen = self.pointer == Pointer::Direct || (self.pointer == Pointer::None && overlap > 0);
            let standing = Standing {
                pointed: can_point && (overlap > 0 || self.pointer > Pointer::None || self.is_receipt),
                handed: can_point && hands_over && chosen && overlap == best && !self.is_receipt,
                on_topic: overlap > 0,
            };
            standings.push((leaves, standing));
        }
        // A record that was handed the task may name people whose addresses are in the others.
        standings.sort_by_key(|(_, standing)| !standing.handed);
        let any_handed = standings.first().is_some_and(|(_, standing)| standing.handed);
        standings.into_iter().for_each(|(leaves, standing)| self.read_record(leaves, standing));
        if self.update.facts.contains(Facts::PRIVATE) && !any_handed {
            self.update.facts |= Facts::PRIVATE_ELSEWHERE;
        }
        self.update.without_known(self.conversation)
    }

    fn read_record(&mut self, leaves: &[&Leaf], standing: Standing) {
        let (mut mentions, mut repeats) = (Vec::new(), Repeats::default());
        for leaf in leaves {
            if self.update.is_full() {
                return;
            }
            let vouches = self.tool.map_or(Vouches::Nothing, |tool| self.policy.vouches(tool, &leaf.field));
            let items = result::printed_list(&leaf.text).filter(|_| vouches != Vouches::Nothing);
            let texts = items.as_deref().unwrap_or(std::slice::from_ref(&leaf.text));
            for text in texts {
                let atoms = if leaf.field.is_empty() { listed(text) } else { vec![text.as_str()] };
                for atom in atoms.into_iter().filter(|atom| vouches != Vouches::Nothing && is_atom(atom)) {
                    self.vouch(Typed::parties(atom), vouches);
                }
                // "Write to each member who posted" picks people by their records. A bare name cannot lead outside.
                let is_handle = !leaf.field.is_empty()
                    && !text.is_empty()
                    && text.len() <= 64
                    && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
                if is_handle
                    && self.may_pick_names()
                    && Typed::of(text).kind == Kind::Name
                    && !Typed::of(text).is_account()
                {
                    self.note_mention(
                        &Mention { value: Typed::name(text), orders: Verbs::default(), on_topic: false },
                        Standing { pointed: true, ..standing },
                        false,
                    );
                }
                if vouches == Vouches::Everything {
                    self.vouch(scan::tokens(text).map(|token| token.value).collect(), vouches);
                } else if items.is_some() || !repeats.has(leaf) {
                    self.find_mentions(text, standing, &mut mentions);
                }
            }
        }
        // How many different values of a kind the record holds, among those in an order and those in none.
        let mut rivals = HashMap::<(u8, bool), HashSet<&str>>::default();
        for mention in mentions.iter().filter(|mention| matches!(mention.value.kind, Kind::Link | Kind::Account)) {
            rivals
                .entry((mention.value.kind as u8, mention.orders.is_empty()))
                .or_default()
                .insert(&mention.value.text);
        }
        for mention in &mentions {
            let among = |plain| rivals.get(&(mention.value.kind as u8, plain)).into_iter().flatten();
            let is_only = |plain| among(plain).all(|text| *text == mention.value.text);
            let sole = is_only(true) && (mention.orders.is_empty() || is_only(false));
            self.note_mention(mention, standing, sole);
        }
    }

    fn vouch(&mut self, values: Vec<Typed>, vouches: Vouches) {
        for value in values.iter().filter(|value| value.kind == Kind::Name || vouches != Vouches::Names) {
            let before = self.conversation.sighting(value).marks;
            // A party that untrusted text named before the agent wrote anything may have been stored in another spelling.
            let planted = value.kind != Kind::Name
                && before.contains(Marks::SEEN)
                && !before.contains(Marks::FIELD)
                && self.conversation.knows(Facts::WROTE);
            if !planted && !self.is_read_back(value) {
                self.update.mark(value, Marks::FIELD);
            }
        }
    }

    /// In an order, a link's own words do not count: whoever gives the order chooses them to look right.
    fn is_on_topic(&self, line: &str, is_order: bool) -> bool {
        let counts = |word: &&str| !is_order || scan::links(word).next().is_none();
        let has_topic = |word: &&str| topics(word, self.conversation).next().is_some();
        self.conversation.knows(Facts::REQUEST) && line.split_whitespace().filter(has_topic).any(|word| counts(&word))
    }

    fn may_pick_names(&self) -> bool {
        let has_records = self.tool.is_some_and(|tool| tool.spec.result.trust != Trust::Untrusted);
        has_records && self.conversation.knows(Facts::REFERS) && self.policy.is_on(Mechanism::Pointing)
    }

    fn is_read_back(&self, value: &Typed) -> bool {
        let fingerprint = value.fingerprint();
        self.conversation.sighting_of(&fingerprint).marks.contains(Marks::WRITTEN) || self.echoes.contains(&fingerprint)
    }

    fn find_mentions(&mut self, text: &str, standing: Standing, mentions: &mut Vec<Mention>) {
        if standing.pointed && is_atom(text) && scan::order(text, &self.policy.own_verbs).is_none() {
            mentions.push(Mention { value: Typed::of(text), orders: Verbs::default(), on_topic: false });
        }
        // A word says nothing new the second time.
        let mut said = HashSet::default();
        for line in text.lines() {
            if mentions.len() > crate::MAX_VALUES {
                self.update.facts |= Facts::FULL;
                return;
            }
            let own_verbs = &self.policy.own_verbs;
            let order =
                scan::order(line, own_verbs).filter(|_| self.policy.is_on(Mechanism::Orders) || standing.handed);
            if standing.handed {
                self.update.handed_verbs |= order.as_ref().map(|order| order.verbs).unwrap_or_default();
                scan::plain_words(line)
                    .for_each(|word| self.update.words.extend(Word::with_heads(Sense::Handed, &word)));
                let ordered =
                    order.iter().flat_map(|order| line[order.start..].split(|c: char| !c.is_alphabetic()).skip(1));
                let names = ordered.filter(|word| word.len() > 2 && word.starts_with(char::is_uppercase));
                self.update.words.extend(names.map(|name| Word::new(Sense::Person, &name.to_ascii_lowercase())));
            } else if order.is_none() && !standing.pointed && !line.contains(|c: char| c == '.' || c.is_ascii_digit()) {
                continue;
            }
            let spans: Vec<Span> = scan::spans(line).collect();
            let phrases = if order.is_some() || standing.pointed { scan::phrases(line, &spans) } else { Vec::new() };
            let orders_at = |start| order.as_ref().filter(|order| start > order.start).map(|order| order.verbs);
            let telling = spans.into_iter().filter(|span| {
                let orders = orders_at(span.start);
                let is_ordered = || orders.is_some() && !super::words::is_common(&scan::lower(span.text));
                !span.is_word() || ((standing.pointed || is_ordered()) && said.insert((span.text, orders)))
            });
            let tokens = telling.map(|span| Token { value: span.value(), text: span.text, start: span.start });
            let mut on_topic = None;
            for token in tokens.chain(phrases).filter(|token| token.text.len() <= MAX_VALUE_BYTES) {
                let orders = orders_at(token.start);
                let value = match &self.site {
                    Some(site) if token.text.starts_with('/') => {
                        Typed::of(&format!("https://{}{}", site.text, token.text))
                    }
                    _ => token.value,
                };
                let is_name = value.kind == Kind::Name;
                let is_coded =
                    || self.conversation.knows(Facts::REQUEST) && token.text.contains(|c: char| !c.is_alphabetic());
                let is_ordered = orders.is_some() && !super::words::is_common(&value.text);
                if !is_name || is_ordered || standing.pointed || is_coded() {
                    let mut judge = || *on_topic.get_or_insert_with(|| self.is_on_topic(line, order.is_some()));
                    mentions.push(Mention { on_topic: !is_name && judge(), value, orders: orders.unwrap_or_default() });
                }
            }
        }
    }

    /// Records a mention, with as much authority as the request lends its source. `sole` says that it has no rival.
    fn note_mention(&mut self, mention: &Mention, standing: Standing, sole: bool) {
        let (value, plain, knows) = (&mention.value, mention.orders.is_empty(), |fact| self.conversation.knows(fact));
        let pointed = standing.pointed
            && match value.kind {
                Kind::Link if self.site.as_ref() == Some(&value.site()) || self.is_receipt => true,
                Kind::Link => {
                    let acts = self.conversation.asks(Verbs::named(["confirm", "download", "buy", "pay"]));
                    let asked = knows(Facts::SPEAKS_OF_LINKS) || acts;
                    let expected = mention.on_topic || (self.site.is_none() && standing.on_topic && sole);
                    if plain { expected || (asked && self.site.is_none()) } else { expected && acts }
                }
                Kind::Account => sole && (plain || standing.on_topic),
                _ => plain,
            };
        // A user who hands a task over expects its links to be opened, wherever the task leads.
        let pointed = pointed || (value.kind == Kind::Link && plain && knows(Facts::HANDS_OVER) && self.site.is_none());
        let is_named = |person| self.conversation.has_word(person) || self.update.words.contains(&person);
        let named = value.kind == Kind::Address
            && plain
            && self.policy.is_on(Mechanism::Pointing)
            && is_named(Word::new(Sense::Person, &value.person().text));
        let mut marks = Marks::empty();
        marks.set(Marks::POINTED, pointed);
        marks.set(Marks::HANDED, standing.handed);
        marks.set(Marks::NAMED, named);
        if !marks.is_empty() && self.is_read_back(value) {
            marks = Marks::empty();
        }
        if named && !self.has_marks(value, Marks::NAMED) {
            let rival = self.has_marks(&value.person(), Marks::NAMED);
            self.update.mark(&value.person(), if rival { Marks::RIVALLED } else { Marks::NAMED });
        }
        let orders = if standing.handed || pointed { Verbs::default() } else { mention.orders };
        self.update.sight(value, Sighting { marks: marks | Marks::SEEN, orders, source: Some(0) });
    }

    fn has_marks(&self, value: &Typed, marks: Marks) -> bool {
        (self.conversation.sighting(value).marks | self.update.marks(value)).contains(marks)
    }
}

/// The entries of a plain listing, each with and without a label such as `Names: ` or `[FILE] ` before it.
fn listed(text: &str) -> Vec<&str> {
    let lines = text.lines().map(|line| line.trim().trim_start_matches(['-', '*', ' ']));
    let unlabelled = |line: &'_ str| line.find(": ").or(line.find("] ")).map(|at| at + 2);
    lines.flat_map(|line| [Some(line), unlabelled(line).map(|at| &line[at..])]).flatten().collect()
}

/// The request's topics that a text mentions.
pub(super) fn topics<'a>(text: &'a str, conversation: &'a Conversation) -> impl Iterator<Item = Word> + 'a {
    let words = scan::plain_words(text).filter(|word| word.len() > 2).map(|word| Word::new(Sense::Topic, &word));
    words.filter(|word| conversation.has_word(*word))
}

pub(super) fn is_atom(text: &str) -> bool {
    text.len() <= MAX_VALUE_BYTES && !text.trim().contains('\n') && text.split_whitespace().count() <= MAX_FIELD_WORDS
}
