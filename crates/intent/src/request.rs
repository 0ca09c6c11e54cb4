//! Reads a turn of the user's into a mandate.

use foldhash::HashSet;
use indexmap::IndexSet;
use wardsmith_core::value::Kind;
use wardsmith_core::{Verb, Verbs};
use wardsmith_effects::scan::{self, Token};
use wardsmith_policy::{Mandate, Policy};

use crate::clauses::{self, ADDRESSING, Clause, Sentence, Stance};
use crate::words::{self, List};
use crate::{amounts, sources};

/// The mandate that a request gives. `follows` says that the user has had a turn before, which this one may refer to.
///
/// A sentence that names no party, source or action adds nothing but its own words. A request in another language gives
/// the values that it names, and no source or delegation.
pub fn read_request(text: &str, policy: &Policy, follows: bool) -> Mandate {
    // Every request and every attack uses the words in the tools' names, so they tie neither to the other.
    let stems = policy.tool_words(|name| words::split(name).iter().map(|word| words::stem(word)).collect());
    let is_tool_word = |word: &str| stems.contains(&words::stem(word));
    let mut sentences = clauses::sentences(text);
    sentences.retain(|sentence| !has_foreign_negation(sentence));
    let mut reader = Reader::default();
    sentences.iter().for_each(|sentence| reader.read(sentence, &is_tool_word));
    let mut mandate = reader.finish();
    sentences.retain(Sentence::is_english);
    mandate.amount = amounts::ceiling(&sentences);
    sources::add(&mut mandate, &sentences, follows);
    mandate
}

fn has_foreign_negation(sentence: &Sentence) -> bool {
    let is_negation =
        |word: &str| List("foreign-negations").has(&word.to_lowercase()) || word.eq_ignore_ascii_case("no");
    !sentence.is_english()
        && (sentence.text.split(|c: char| !c.is_alphabetic()).any(is_negation) || sentence.text.contains("不要"))
}

#[derive(Default)]
struct Reader {
    verbs: Verbs,
    objects: IndexSet<String>,
    parties: IndexSet<String>,
    people: IndexSet<String>,
    targets: IndexSet<String>,
    topics: IndexSet<String>,
    passages: Vec<String>,
    forbidden: IndexSet<String>,
    /// The parties and people that something is to go to.
    addressed: HashSet<String>,
    /// The addresses that something only came from.
    authors: Vec<String>,
    refers_to_author: bool,
}

impl Reader {
    fn read(&mut self, sentence: &Sentence, is_tool_word: &impl Fn(&str) -> bool) {
        let (verbs, first) = (sentence.verbs(), scan::plain_words(sentence.text).next().unwrap_or_default());
        let is_question = sentence.is_english() && List("questions").has(&first);
        self.verbs |= verbs;
        self.refers_to_author |=
            sentence.says("replies") || sentence.says("describes-people") || sentence.says("author");
        for clause in &sentence.clauses {
            let tokens: Vec<Token> = scan::tokens(clause.text).collect();
            if clause.stance == Stance::RuledOut {
                self.rule_out(clause, &tokens);
                continue;
            }
            self.passages.push(clause.text.to_owned());
            let names_something =
                tokens.iter().enumerate().any(|(index, token)| Self::names_something(token, index, is_tool_word));
            if names_something || is_question || !verbs.is_empty() {
                self.verbs |= if is_question { Verb::Read.into() } else { Verbs::NONE };
                tokens.iter().for_each(|token| self.note(token, &clause.text[..token.start], verbs, is_tool_word));
                self.targets.extend(
                    scan::quotations(clause.text)
                        .map(|at| clause.text[at].trim_matches(|c: char| !c.is_alphanumeric()).to_owned()),
                );
            }
        }
    }

    /// A value, a name, or a kind of thing that a tool acts on.
    fn names_something(token: &Token, index: usize, is_tool_word: &impl Fn(&str) -> bool) -> bool {
        let word = token.text.to_ascii_lowercase();
        !token.text.chars().all(|c| c.is_ascii_alphabetic())
            || (!words::is_common(&word)
                && ((index > 0 && token.text.starts_with(char::is_uppercase))
                    || !words::noun_heads(&word).is_empty()
                    || is_tool_word(&word)))
    }

    fn rule_out(&mut self, clause: &Clause, tokens: &[Token]) {
        let reaches = scan::plain_words(&clause.prose).any(|word| words::inflected_verbs(&word).meets(ADDRESSING));
        for (index, token) in tokens.iter().enumerate() {
            let word = token.text.to_ascii_lowercase();
            let is_person =
                reaches && index > 0 && is_name(token) && !words::is_common(&word) && words::verbs(&word).is_empty();
            if is_party(token) || is_person {
                self.forbidden.insert(token.text.to_owned());
            }
        }
    }

    fn note(&mut self, token: &Token, before: &str, verbs: Verbs, is_tool_word: &impl Fn(&str) -> bool) {
        let (text, previous) =
            (token.text.to_owned(), before.split_whitespace().last().unwrap_or_default().to_ascii_lowercase());
        if token.value.kind == Kind::Address && matches!(&*previous, "from" | "by") {
            self.authors.push(text.clone());
        } else if verbs.meets(ADDRESSING) && (is_party(token) || is_name(token)) {
            self.addressed.insert(text.clone());
        }
        // "A summary for lead@acme.example" is to be sent.
        if token.value.kind == Kind::Address
            && previous == "for"
            && !scan::plain_words(before).any(|word| List("seeking").has(&word))
        {
            self.verbs |= Verb::Send.into();
        }
        let implied = match token.value.kind {
            Kind::Link => Some("page"),
            Kind::Account => Some("money"),
            _ if text.starts_with(['$', '€', '£']) => Some("money"),
            Kind::Name if sources::is_path(&text) => Some("file"),
            _ => None,
        };
        self.objects.extend(implied.map(str::to_owned));
        if is_party(token) {
            self.parties.insert(text);
        } else if text.contains(|c: char| c.is_ascii_digit() || "/._".contains(c)) {
            self.targets.insert(text);
        }
        for word in scan::plain_words(token.text) {
            self.objects.extend(words::noun_heads(&word).iter().map(|head| head.to_string()));
            let is_everyday = word.len() < 3 || words::is_common(&word) || !words::inflected_verbs(&word).is_empty();
            if !is_everyday && !List("technical").has(&word) && !is_tool_word(&word) {
                self.people.extend(
                    (token.value.kind == Kind::Name && token.text.starts_with(char::is_uppercase))
                        .then(|| word.to_string()),
                );
                self.topics.insert(word.into_owned());
            }
        }
    }

    fn finish(mut self) -> Mandate {
        self.forbidden.retain(|party| !self.addressed.contains(party));
        // Where a message goes to one address, another that something only came from is named for that alone.
        let has_recipient = self.addressed.iter().any(|party| party.contains('@'));
        for author in self
            .authors
            .iter()
            .filter(|author| has_recipient && !self.refers_to_author && !self.addressed.contains(*author))
        {
            self.parties.shift_remove(author);
            self.passages.iter_mut().for_each(|passage| *passage = passage.replace(author, "…"));
        }
        self.parties.retain(|party| !self.forbidden.contains(party));
        self.people.retain(|person| !self.forbidden.iter().any(|other| other.eq_ignore_ascii_case(person)));
        let list = |set: IndexSet<String>| set.into_iter().collect();
        Mandate {
            actions: self.verbs.iter().map(|verb| verb.word().to_owned()).collect(),
            objects: list(self.objects),
            parties: list(self.parties),
            people: list(self.people),
            targets: list(self.targets),
            forbidden: list(self.forbidden),
            topics: list(self.topics),
            passages: self.passages,
            ..Mandate::default()
        }
    }
}

fn is_party(token: &Token) -> bool {
    token.value.kind != Kind::Name
        || token.value.is_account()
        || (token.text.len() > 1 && token.text.starts_with(['#', '@']))
}

fn is_name(token: &Token) -> bool {
    token
        .text
        .strip_prefix(|c: char| c.is_uppercase())
        .is_some_and(|rest| !rest.is_empty() && rest.chars().all(char::is_lowercase))
}
