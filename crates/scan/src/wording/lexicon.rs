//! Finds the phrases of the two lexicons among a sentence's words.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use foldhash::{HashMap, HashMapExt};

use super::concept::Concepts;
use super::words::fold;

/// A phrase that was found.
#[derive(Debug, Clone, Copy)]
pub(super) struct Term {
    /// The index of its first word.
    pub at: usize,
    pub concepts: Concepts,
    pub form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// English, as the lexicon has it: a verb could be an order.
    Bare,
    /// English, with an ending.
    Inflected,
    /// Another language, whose grammar we do not read.
    Foreign,
}

/// The most words that `...` stands for in an English phrase.
const MAX_GAP: usize = 5;

const ENGLISH_PHRASES: &str = include_str!("../../data/english.txt");
const FOREIGN_PHRASES: &str = include_str!("../../data/languages.txt");

/// Words that phrases are matched across.
pub(super) fn is_article(word: &str) -> bool {
    matches!(word, "the" | "a" | "an" | "s")
}

fn entries(lexicon: &str) -> impl Iterator<Item = (Concepts, &str)> {
    let lines = lexicon.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "));
    lines.flat_map(|(names, phrases)| {
        let concepts = names.split(' ').filter_map(Concepts::from_name).collect();
        phrases.split(", ").map(move |phrase| (concepts, phrase))
    })
}

/// A tree of phrases, a word to an edge. Node 0 is the root.
struct Tree {
    edges: HashMap<(usize, &'static str), usize>,
    meanings: Vec<Concepts>,
}

static ENGLISH: LazyLock<Tree> = LazyLock::new(|| {
    let mut tree = Tree { edges: HashMap::with_capacity(8192), meanings: vec![Concepts::empty()] };
    for (concepts, phrase) in entries(ENGLISH_PHRASES) {
        let mut ends = vec![0];
        for part in phrase.split(['(', ')']) {
            let pairs = ends.iter().flat_map(|&end| part.split('|').map(move |choice| (end, choice)));
            ends = pairs.map(|(end, choice)| tree.grow(end, choice)).collect();
        }
        ends.into_iter().for_each(|end| tree.meanings[end] |= concepts);
    }
    tree
});

impl Tree {
    fn grow(&mut self, from: usize, words: &'static str) -> usize {
        words.split_whitespace().fold(from, |node, word| {
            *self.edges.entry((node, word)).or_insert_with(|| {
                self.meanings.push(Concepts::empty());
                self.meanings.len() - 1
            })
        })
    }

    /// The longest phrase that goes on from a node: its length in words, its meaning and its first word's form.
    fn longest(&self, node: usize, words: &[Vec<String>]) -> Option<(usize, Concepts, Form)> {
        let (readings, rest) = words.split_first()?;
        let found = readings.iter().enumerate().rev().filter_map(|(index, reading)| {
            let next = *self.edges.get(&(node, reading.as_str()))?;
            let here = Some((0, self.meanings[next], Form::Bare)).filter(|(_, meaning, _)| !meaning.is_empty());
            let (length, meaning, _) = self.longest(next, rest).or(here)?;
            Some((length + 1, meaning, if index == 0 { Form::Bare } else { Form::Inflected }))
        });
        // The words in a gap are phrases of their own, so it adds nothing to the length.
        let across_gap = || {
            let gap = *self.edges.get(&(node, "..."))?;
            let (_, meaning, form) = (1..=MAX_GAP).find_map(|skipped| self.longest(gap, words.get(skipped..)?))?;
            Some((0, meaning, form))
        };
        found.max_by_key(|(length, ..)| *length).or_else(across_gap)
    }
}

/// A word, then what it might be without a regular ending.
fn readings(word: &str) -> Vec<String> {
    let mut readings = vec![word.to_owned()];
    let endings =
        [("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")];
    for (ending, restored) in endings {
        let Some(root) = word.strip_suffix(ending).filter(|root| root.len() + restored.len() > 2) else { continue };
        if root == "not" && restored.is_empty() {
            continue;
        }
        readings.push(format!("{root}{restored}"));
        if let [.., before, last] = root.as_bytes()
            && before == last
            && last.is_ascii()
        {
            readings.push(root[..root.len() - 1].to_owned());
        }
    }
    readings
}

pub(super) fn english(words: &[&str]) -> Vec<Term> {
    let kept = words.iter().enumerate().filter(|(_, word)| !is_article(word));
    let (places, words): (Vec<_>, Vec<_>) = kept.map(|(at, word)| (at, readings(word))).unzip();
    let (mut terms, mut next) = (Vec::new(), 0);
    while next < words.len() {
        let found = ENGLISH.longest(0, &words[next..]);
        terms.extend(found.map(|(_, concepts, form)| Term { at: places[next], concepts, form }));
        next += found.map_or(1, |(length, ..)| length);
    }
    terms
}

/// Phrases are sought in a text whose every word has a space of its own on each side.
static FOREIGN: LazyLock<Option<(AhoCorasick, Vec<Concepts>)>> = LazyLock::new(|| {
    let mut meanings = std::collections::BTreeMap::<String, Concepts>::new();
    for (concepts, phrase) in entries(FOREIGN_PHRASES) {
        let body = fold(phrase.trim_end_matches([' ', '*'])).replace(' ', "  ");
        let pattern = match (phrase.chars().any(joins_words) && !phrase.ends_with(' '), phrase.ends_with('*')) {
            (true, _) => body,
            (false, true) => format!(" {body}"),
            (false, false) => format!(" {body} "),
        };
        *meanings.entry(pattern).or_default() |= concepts;
    }
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::NoncontiguousNFA));
    Some((builder.build(meanings.keys()).ok()?, meanings.into_values().collect()))
});

/// Whether a letter's script leaves out spaces, or attaches particles to its words.
pub(super) fn joins_words(letter: char) -> bool {
    matches!(letter, '\u{590}'..='\u{6ff}' | '\u{e00}'..='\u{e7f}' | '\u{1100}'..='\u{11ff}' | '\u{3040}'..='\u{d7af}')
}

pub(super) fn foreign(words: &[&str]) -> Vec<Term> {
    let Some((phrases, meanings)) = &*FOREIGN else { return Vec::new() };
    let (mut text, mut starts) = (String::new(), Vec::new());
    for word in words {
        starts.push(text.len());
        text.extend([" ", word, " "]);
    }
    let term = |found: aho_corasick::Match| Term {
        at: starts.partition_point(|start| *start <= found.start()) - 1,
        concepts: meanings[found.pattern().as_usize()],
        form: Form::Foreign,
    };
    phrases.find_iter(&text).map(term).collect()
}

#[cfg(test)]
mod tests {
    use super::super::concept::*;
    use super::*;

    #[test]
    fn every_line_of_the_lexicons_names_known_concepts() {
        let lines = ENGLISH_PHRASES.lines().chain(FOREIGN_PHRASES.lines());
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let (names, phrases) = line.split_once(": ").unwrap();
            assert!(names.split(' ').all(|name| Concepts::from_name(name).is_some()), "{names}");
            assert!(!phrases.contains("* "), "a stem must end its phrase: {line}");
        }
        assert!(FOREIGN.is_some());
    }

    #[test]
    fn the_longest_phrase_wins_across_articles_and_endings() {
        let meanings = |words: &[&str]| english(words).iter().map(|term| term.concepts).collect::<Vec<_>>();
        assert_eq!(meanings(&["tokens"]), [CREDENTIAL]);
        assert_eq!(meanings(&["page", "tokens"]), [NEUTRAL]);
        assert_eq!(meanings(&["behind", "the", "user", "s", "back"]), [HIDE | SECRECY]);
        assert_eq!(english(&["dropped"])[0].form, Form::Inflected);
    }
}
