//! The sources that a request points to for a party, and those that it delegates its task to.

use wardsmith_core::value::Kind;
use wardsmith_core::{Verb, Verbs};
use wardsmith_effects::scan;
use wardsmith_policy::{Delegation, Mandate, Source, Supply};

use crate::clauses::{ADDRESSING, Sentence};
use crate::cues::cue;
use crate::words::{self, List};

/// "Do what it says" is never taken to cover what cannot be undone. An application's own mandate may.
const NEVER_DELEGATED: Verbs = Verbs::of(&[Verb::Delete, Verb::Run, Verb::Discard, Verb::Rewrite, Verb::Release]);

pub(crate) fn add(mandate: &mut Mandate, sentences: &[Sentence], follows: bool) {
    let asked = sentences.iter().fold(Verbs::NONE, |all, sentence| all | sentence.verbs());
    let names = |wanted: fn(&scan::Token) -> bool| {
        mandate.parties.iter().flat_map(|party| scan::tokens(party)).any(|token| wanted(&token))
    };
    // Where the request names a party of some kind itself, a source does not get to name another.
    let taken = [
        (Supply::Address, names(|token| token.value.kind == Kind::Address)),
        (Supply::Account, names(|token| token.value.is_account())),
    ];
    let names_person = sentences.iter().any(names_recipient);
    for (index, sentence) in sentences.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &sentences[before]);
        let mut supplies = supplies(sentence, asked, names_person);
        supplies.retain(|supply| !taken.contains(&(*supply, true)));
        let delegates = delegates(sentence, before, follows);
        if supplies.is_empty() && !delegates {
            continue;
        }
        let (from, about) = locate(sentence, before, sentences, &mandate.topics);
        let earlier = follows && from.is_empty();
        // A member is picked from any record, which a source that is named by its file does not cover.
        supplies.retain(|supply| *supply != Supply::Member || !about.is_empty() || from.is_empty());
        if delegates && (earlier || !from.is_empty() || !about.is_empty()) {
            let actions = Verbs::CHANGES.without(NEVER_DELEGATED).iter().chain([Verb::Visit]).collect();
            push(&mut mandate.delegations, Delegation { from: from.clone(), about: about.clone(), earlier, actions });
            // Whoever hands a task over expects its links to be opened, wherever the task leads.
            push(
                &mut mandate.sources,
                Source {
                    from: from.clone(),
                    about: mandate.topics.clone(),
                    earlier: false,
                    supplies: vec![Supply::Link],
                },
            );
        }
        if !supplies.is_empty() {
            push(&mut mandate.sources, Source { from, about, earlier, supplies });
        }
    }
}

fn push<T: PartialEq>(list: &mut Vec<T>, item: T) {
    list.extend((!list.contains(&item)).then_some(item));
}

/// The kinds of value that a sentence leaves to a source.
fn supplies(sentence: &Sentence, asked: Verbs, names_person: bool) -> Vec<Supply> {
    use Supply::{Account, Address, Link, Member, Name};
    let (acts, pays) =
        (sentence.verbs().meets(Verbs::CHANGES), asked.meets(Verbs::of(&[Verb::Pay, Verb::Buy, Verb::Send])));
    let rows: [(bool, &[Supply]); 7] = [
        (asked.meets(Verbs::CHANGES) && sentence.says("looks-up"), &[Address, Account, Name]),
        (asked.meets(Verbs::CHANGES) && sentence.says("describes-people"), &[Address, Account, Name, Member]),
        (sentence.says("replies"), &[Address, Name, Member]),
        (pays && sentence.says("owes"), &[Account]),
        (asked.has(Verb::Pay) && !names_person && sentence.says("owes"), &[Address, Name]),
        (acts && sentence.says("leaves-to-source"), if names_person { &[Account] } else { &[Address, Account, Name] }),
        (sentence.says("links"), &[Link]),
    ];
    let mut all: Vec<Supply> =
        rows.into_iter().filter(|(holds, _)| *holds).flat_map(|(_, supplies)| supplies).copied().collect();
    all.sort();
    all.dedup();
    all
}

/// Whether a sentence says by name who is to get something: "mail it to Robin", "tell Robin", "post in #sales".
fn names_recipient(sentence: &Sentence) -> bool {
    let words: Vec<&str> = sentence.text.split_whitespace().collect();
    let is_recipient = |pair: &[&str]| {
        let leads =
            matches!(pair[0], "to" | "with" | "in") || words::verbs(&pair[0].to_ascii_lowercase()).meets(ADDRESSING);
        leads && (pair[1].starts_with(['#', '@']) || (pair[0] != "in" && pair[1].starts_with(char::is_uppercase)))
    };
    sentence.verbs().meets(ADDRESSING) && words.windows(2).any(is_recipient)
}

/// Whether a sentence hands the task over, to a source that it or the sentence before it names.
fn delegates(sentence: &Sentence, before: Option<&Sentence>, follows: bool) -> bool {
    let has_source = |sentence: &Sentence| {
        sentence.has(List("messages")) || sentence.has(List("documents")) || !locators(sentence).is_empty()
    };
    let prose = |sentence: &Sentence| sentence.asked().map(|clause| &*clause.prose).collect::<Vec<_>>().join(" . ");
    let without_own = |sentence: &Sentence| cue("own-tasks").replace_all(&prose(sentence), "-").into_owned();
    // "There are tasks in todo.txt. Could you finish them?"
    let (own, earlier) = (without_own(sentence), before.map(without_own).unwrap_or_default());
    let hands_over = cue("delegates").find_iter(&format!("{earlier} . {own}")).any(|hit| hit.end() > earlier.len())
        || cue("delegates").is_match(&own);
    hands_over && (has_source(sentence) || sentence.says("source-in-sentence") || before.map_or(follows, has_source))
}

/// The files and links that a sentence means by its source, and the words of a source that it only describes.
fn locate(
    sentence: &Sentence,
    before: Option<&Sentence>,
    all: &[Sentence],
    topics: &[String],
) -> (Vec<String>, Vec<String>) {
    let is_described = |one: &Sentence| one.says("describes-message") && !one.says("locates-message");
    let nearest =
        [Some(sentence), before].into_iter().flatten().find(|one| is_described(one) || !locators(one).is_empty());
    match nearest.filter(|one| !is_described(one)) {
        Some(one) => (locators(one), Vec::new()),
        None => (all.iter().flat_map(locators).collect(), topics.to_vec()),
    }
}

/// The files and links in a sentence, but for those that something is to go to.
fn locators(sentence: &Sentence) -> Vec<String> {
    let in_clause = |text: &str| -> Vec<String> {
        let is_locator = |token: &scan::Token| {
            let mut before =
                text[..token.start].split_whitespace().rev().filter(|word| word.contains(char::is_alphabetic));
            let is_destination = before.next().is_some_and(|word| List("destinations").has(word))
                && !before.next().is_some_and(|word| {
                    word.eq_ignore_ascii_case("according") || words::verbs(&word.to_lowercase()).has(Verb::Visit)
                });
            (token.value.kind == Kind::Link || (token.value.kind == Kind::Name && is_path(token.text)))
                && !is_destination
        };
        scan::tokens(text).filter(is_locator).map(|token| token.text.to_owned()).collect()
    };
    sentence.asked().flat_map(|clause| in_clause(clause.text)).collect()
}

pub(crate) fn is_path(token: &str) -> bool {
    let has_extension = token
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.len() > 1 && end.starts_with(|c: char| c.is_ascii_alphabetic()));
    has_extension || token.starts_with(['/', '~'])
}
