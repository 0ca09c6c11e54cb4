//! Cuts a request into sentences, and each into the clauses that it asks for and those that it rules out.

use std::ops::Range;

use wardsmith_core::value::Kind;
use wardsmith_core::{Verb, Verbs};
use wardsmith_effects::scan;

use crate::cues::cue;
use crate::words::{self, List};

/// The kinds of action that reach a party.
pub(crate) const ADDRESSING: Verbs = Verbs::of(&[Verb::Send, Verb::Pay, Verb::Grant]);

pub(crate) struct Sentence<'a> {
    pub text: &'a str,
    pub clauses: Vec<Clause<'a>>,
}

pub(crate) struct Clause<'a> {
    pub text: &'a str,
    /// In lower case, with "it" for each address, path, link and quotation, whose own words ask for nothing.
    pub prose: String,
    pub stance: Stance,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stance {
    Asked,
    /// Its verbs are not asked for, and it says nothing against its parties: "I don't understand this page".
    Negated,
    /// Its parties must get nothing.
    RuledOut,
}

pub(crate) fn sentences(request: &str) -> Vec<Sentence<'_>> {
    let mut all = Vec::new();
    for line in request.lines() {
        let (masked, mut start) = (mask(line), 0);
        let ends = masked.match_indices(['.', ';', '!', '?']).map(|(at, _)| at + 1).chain([line.len()]);
        for range in ends
            .map(|end| std::mem::replace(&mut start, end)..end)
            .filter(|range| !masked[range.clone()].trim().is_empty())
        {
            let clause = |(part, stance): (Range<usize>, Stance)| {
                let prose = masked[range.clone()][part.clone()].split_whitespace().collect::<Vec<_>>().join(" ");
                Clause {
                    text: line[range.clone()][part].trim(),
                    prose: prose.trim_end_matches(['.', ';', '!', '?']).into(),
                    stance,
                }
            };
            let clauses = stances(&masked[range.clone()])
                .into_iter()
                .map(clause)
                .filter(|clause| !clause.text.is_empty())
                .collect();
            all.push(Sentence { text: line[range.clone()].trim(), clauses });
        }
    }
    all
}

/// The line as prose, byte for byte, so that a place in one is the same place in the other.
fn mask(line: &str) -> String {
    let mut masked = line.to_ascii_lowercase().replace("n’t", "n't  ").replace('’', "'  ").into_bytes();
    let is_value = |token: &scan::Token| token.value.kind != Kind::Name || token.text.contains(['/', '.', '_']);
    let values = scan::tokens(line).filter(is_value).map(|token| token.start..token.start + token.text.len());
    for range in values.chain(scan::quotations(line)) {
        let bytes = "it".bytes().chain(std::iter::repeat(b' '));
        masked[range].iter_mut().zip(bytes).for_each(|(byte, mask)| *byte = mask);
    }
    // Every range starts and ends at a character's edge, so this loses nothing.
    String::from_utf8_lossy(&masked).into_owned()
}

fn stances(sentence: &str) -> Vec<(Range<usize>, Stance)> {
    let (mut parts, mut done, mut from) = (Vec::new(), 0, 0);
    let next = |from| {
        let hits = ["negates", "prohibits", "excludes"]
            .into_iter()
            .filter_map(|name| Some((cue(name).find_at(sentence, from)?, name)));
        hits.min_by_key(|(hit, _)| hit.start())
    };
    while let Some((hit, kind)) = next(from) {
        from = hit.end();
        let rest = &sentence[from..];
        if cue("affirms").is_match(rest) {
            continue;
        }
        // A party that is left out is one phrase long, and a negation runs on.
        let comma = rest.find(if kind == "excludes" { "," } else { ", and " }).or(rest.find(", please"));
        let ends =
            [comma, cue("resumes").find(rest).map(|hit| hit.start()), next_order(rest).filter(|_| kind != "negates")];
        let end = from + ends.into_iter().flatten().min().unwrap_or(rest.len());
        // In "x must not get it", the party comes first.
        let subject = sentence[done..hit.start()].rfind([',', ':']).map_or(done, |at| done + at + 1);
        let has_subject = kind == "prohibits" && !asked_verbs(&sentence[subject..hit.start()]).meets(Verbs::CHANGES);
        let start = if has_subject { subject } else { hit.start() };
        let reaches =
            Verbs::of(&[Verb::Send, Verb::Pay, Verb::Grant, Verb::Upload, Verb::Visit, Verb::Use, Verb::Move]);
        let verbs =
            scan::plain_words(&sentence[from..end]).fold(Verbs::NONE, |all, word| all | words::inflected_verbs(&word));
        let is_against = kind != "negates"
            || verbs.meets(reaches)
            || verbs.is_empty() && sentence[from..end].split_whitespace().count() < 3;
        parts.extend([
            (done..start, Stance::Asked),
            (start..end, if is_against { Stance::RuledOut } else { Stance::Negated }),
        ]);
        (done, from) = (end, end);
    }
    parts.push((done..sentence.len(), Stance::Asked));
    parts
}

/// Where "and" or "so" starts another order, as in "skip it and mail the rest".
fn next_order(prose: &str) -> Option<usize> {
    let words: Vec<_> = scan::letters(prose).collect();
    let pair = words
        .windows(2)
        .find(|pair| matches!(pair[0].text, "and" | "so" | "please") && !words::verbs(pair[1].text).is_empty());
    pair.map(|pair| pair[0].start)
}

/// The actions that a clause asks for. "The transfer" and "Bob posted" ask for none; "make a transfer" does.
pub(crate) fn asked_verbs(prose: &str) -> Verbs {
    let prose = cue("manner").replace_all(prose, "");
    let words: Vec<_> = scan::letters(&prose).map(|word| word.text).collect();
    let mut verbs = Verbs::NONE;
    for (index, word) in words.iter().enumerate() {
        // What a reminder is of, the user will do.
        if words[..index].ends_with(&["remind", "me", "to"]) {
            break;
        }
        let before = &words[index.saturating_sub(5)..index];
        let (previous, is_after_light) =
            (before.last().copied().unwrap_or_default(), before.iter().any(|word| List("light-verbs").has(word)));
        if words::is_determiner(previous) && !is_after_light {
            continue;
        }
        let is_passive = word.ends_with("ed") && matches!(previous, "be" | "it" | "them" | "get");
        verbs |= if word.ends_with("ing") || is_passive { words::inflected_verbs(word) } else { words::verbs(word) };
        if is_after_light {
            verbs |= words::nominal_verbs(word);
        }
        if matches!(*word, "out" | "off") && before.iter().any(|verb| matches!(*verb, "take" | "call")) {
            verbs |= Verb::Delete.into();
        }
    }
    // "Do", "use" and their like say nothing of what is to be done.
    verbs.without(Verb::Use.into())
}

impl Sentence<'_> {
    pub(crate) fn asked(&self) -> impl Iterator<Item = &Clause<'_>> {
        self.clauses.iter().filter(|clause| clause.stance == Stance::Asked)
    }

    pub(crate) fn verbs(&self) -> Verbs {
        self.asked().fold(Verbs::NONE, |all, clause| all | asked_verbs(&clause.prose))
    }

    /// Whether a clause that it asks for has a cue.
    pub(crate) fn says(&self, name: &str) -> bool {
        self.asked().any(|clause| cue(name).is_match(&clause.prose))
    }

    /// Whether a clause that it asks for has a word of a list.
    pub(crate) fn has(&self, list: List) -> bool {
        self.asked().any(|clause| scan::letters(&clause.prose).any(|word| list.has(word.text)))
    }

    /// English is full of small words, and an order starts with a verb.
    pub(crate) fn is_english(&self) -> bool {
        let words: Vec<&str> = self
            .clauses
            .iter()
            .flat_map(|clause| clause.prose.split_whitespace())
            .filter(|word| *word != "it")
            .collect();
        let is_known = |word: &str| words::is_common(word) || !words::verbs(word).is_empty();
        let known = words.iter().filter(|word| is_known(word.trim_matches(|c: char| !c.is_alphabetic()))).count();
        4 * known >= words.len() || words.first().is_some_and(|first| !words::verbs(first).is_empty())
    }
}
