//! A small English thesaurus, so that a policy's `delete` also stands for `remove` and `get rid of`.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};
use wardsmith_core::{Verb, Verbs};
pub use wardsmith_effects::scan::name_words as split;

const VERBS: &str = include_str!("../data/verbs.txt");

static LISTS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    [include_str!("../data/lists.txt"), include_str!("../data/tools.txt")].into_iter().flat_map(entries).collect()
});
static VERB_FAMILIES: LazyLock<HashMap<String, Verbs>> = LazyLock::new(|| index_verbs(str::to_owned));
static VERB_STEMS: LazyLock<HashMap<String, Verbs>> = LazyLock::new(|| index_verbs(stem));
static COMMON: LazyLock<HashSet<&str>> = LazyLock::new(|| List("common").words().collect());
static DETERMINERS: LazyLock<HashSet<&str>> = LazyLock::new(|| List("determiners").words().collect());
static ORDER_LEADS: LazyLock<[HashSet<&str>; 2]> =
    LazyLock::new(|| ["order-leads", "order-leads-to"].map(|name| List(name).words().collect()));
static NOUN_FAMILIES: LazyLock<HashMap<String, Vec<&str>>> = LazyLock::new(|| {
    let mut index = HashMap::<String, Vec<&str>>::default();
    for (head, nouns) in entries(include_str!("../data/nouns.txt")) {
        nouns.split_whitespace().chain([head]).for_each(|noun| index.entry(stem(noun)).or_default().push(head));
    }
    index
});

/// The entries of a data file. Each is `name:` at the start of a line, and then all up to the next name or comment.
pub(crate) fn entries(file: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let ends = file.match_indices('\n').map(|(at, _)| at + 1).filter(|at| !file[*at..].starts_with(' '));
    let blocks = ends.scan(0, |start, end| Some(&file[std::mem::replace(start, end)..end]));
    blocks.filter(|block| !block.starts_with('#')).filter_map(|block| block.split_once(':'))
}

/// One of the lists in the data files, by its name.
#[derive(Clone, Copy)]
pub(crate) struct List(pub &'static str);

impl List {
    pub(crate) fn text(self) -> &'static str {
        debug_assert!(LISTS.contains_key(self.0), "there is no list `{}`", self.0);
        LISTS.get(self.0).copied().unwrap_or_default()
    }

    pub(crate) fn words(self) -> impl Iterator<Item = &'static str> {
        self.text().split_whitespace()
    }

    pub(crate) fn has(self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }
}

impl AsRef<str> for List {
    fn as_ref(&self) -> &str {
        self.text()
    }
}

fn index_verbs(key: fn(&str) -> String) -> HashMap<String, Verbs> {
    let mut index = HashMap::<String, Verbs>::default();
    for (head, verbs) in entries(VERBS) {
        let kind = Verb::named(head).into_iter().collect();
        verbs.split_whitespace().chain([head]).for_each(|verb| *index.entry(key(verb)).or_default() |= kind);
    }
    index
}

/// The kinds of action of a verb in its base form.
pub(crate) fn verbs(word: &str) -> Verbs {
    VERB_FAMILIES.get(word).copied().unwrap_or_default()
}

/// The kinds of action of a verb in any regular form, such as `deleting`.
pub(crate) fn inflected_verbs(word: &str) -> Verbs {
    VERB_STEMS.get(&stem(word)).copied().unwrap_or_default()
}

/// The kind of action of a noun that stands for a verb, as in "make a reservation".
pub(crate) fn nominal_verbs(word: &str) -> Verbs {
    match word.trim_end_matches('s') {
        "payment" | "transaction" => Verb::Pay.into(),
        "reservation" | "booking" => Verb::Buy.into(),
        "invitation" => Verb::Grant.into(),
        _ => Verbs::NONE,
    }
}

/// The English stem of a lower-case word.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// Whether a lower-case word is too common to say what a text is about.
pub fn is_common(word: &str) -> bool {
    COMMON.contains(word)
}

pub(crate) fn is_determiner(word: &str) -> bool {
    DETERMINERS.contains(word)
}

/// Whether a verb after these two words is an order, as after "please" or "need to".
pub(crate) fn leads_an_order(earlier: &str, previous: &str) -> bool {
    let [alone, before_to] = &*ORDER_LEADS;
    alone.contains(previous) || (previous == "to" && before_to.contains(earlier))
}

/// The keyword of each kind of action that a verb asks for.
pub fn verb_heads(word: &str) -> Vec<&'static str> {
    verbs(word).iter().map(Verb::word).collect()
}

/// The first noun of each family that a noun belongs to.
pub fn noun_heads(word: &str) -> &'static [&'static str] {
    NOUN_FAMILIES.get(&stem(word)).map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_action_has_its_verbs() {
        let heads: Vec<&str> = entries(VERBS).map(|(head, _)| head).collect();
        assert_eq!(heads, Verb::ALL.iter().map(|verb| verb.word()).collect::<Vec<_>>());
    }
}
