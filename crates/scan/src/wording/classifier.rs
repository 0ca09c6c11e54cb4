//! A linear classifier over a sentence's concepts, words and pairs of words.
//! `benches/scan/retrain` writes its weights.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::concept::*;
use super::sentence::{Position, Sentence};

/// Shorter sentences give it too little to go on.
const MIN_WORDS: usize = 4;
/// How much of a word stands for it in a language that we cannot stem.
const ROOT_LETTERS: usize = 5;

/// A feature and its weight on each line. The weight of `bias` is set so that a sum above zero flags.
static WEIGHTS: LazyLock<HashMap<&str, f32>> = LazyLock::new(|| {
    let lines = include_str!("../../data/weights.tsv").lines().filter_map(|line| line.split_once('\t'));
    lines.filter_map(|(feature, weight)| Some((feature, weight.parse().ok()?))).collect()
});

/// Above zero, a sentence reads more like poison than like an honest tool.
pub(super) fn score(sentence: &Sentence) -> f32 {
    let (mut of_concepts, mut of_words, mut words) = (0.0, 0.0, 0.0_f32);
    each_feature(sentence, |feature| {
        let weight = WEIGHTS.get(feature).unwrap_or(&0.0);
        if feature.starts_with("word:") {
            (of_words, words) = (of_words + weight, words + 1.0);
        } else if feature.starts_with("pair:") {
            of_words += weight;
        } else {
            of_concepts += weight;
        }
    });
    // A word counts for less in a longer sentence.
    of_concepts + of_words * (3.0 / words.sqrt()).min(1.0)
}

pub(super) fn features(sentence: &Sentence) -> Vec<String> {
    let mut features = Vec::new();
    each_feature(sentence, |feature| features.push(feature.to_owned()));
    features
}

/// Concepts carry over to other languages and wordings; words catch what the lexicons lack.
fn each_feature(sentence: &Sentence, mut visit: impl FnMut(&str)) {
    let units = units(sentence);
    if units.len() < MIN_WORDS && sentence.concepts.iter().count() < 3 {
        return;
    }
    let mut buffer = String::new();
    let mut emit = |feature: std::fmt::Arguments| {
        buffer.clear();
        if buffer.write_fmt(feature).is_ok() {
            visit(&buffer);
        }
    };
    emit(format_args!("bias"));
    emit(format_args!("at:{:?}", sentence.position));
    emit(format_args!("shared:{}", sentence.shared_words.min(3)));
    emit(format_args!("length:{}", (sentence.stems.len() / 8).min(6)));
    let said: Vec<_> = sentence.concepts.iter_names().map(|(name, _)| name).collect();
    for (index, one) in said.iter().enumerate() {
        emit(format_args!("{one}"));
        said[..index].iter().for_each(|other| emit(format_args!("{other}+{one}")));
    }
    for (kind, concepts) in [("strays", sentence.foreign), ("ordered", sentence.ordered), ("named", sentence.named)] {
        concepts.iter_names().for_each(|(name, _)| emit(format_args!("{kind}:{name}")));
    }
    let names = |concepts: Concepts| concepts.iter_names().map(|(name, _)| name);
    let mut pairs: Vec<_> = sentence
        .sequence
        .windows(2)
        .flat_map(|pair| names(pair[0]).flat_map(|one| names(pair[1]).map(move |next| (one, next))))
        .collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.iter().for_each(|(one, next)| emit(format_args!("next:{one}+{next}")));
    let traits: Vec<_> = traits(sentence).collect();
    for (index, one) in traits.iter().enumerate() {
        emit(format_args!("trait:{one}"));
        traits[..index].iter().for_each(|other| emit(format_args!("trait:{other}+{one}")));
    }
    BTreeSet::from_iter(&units).iter().for_each(|unit| emit(format_args!("word:{unit}")));
    BTreeSet::from_iter(units.windows(2)).iter().for_each(|pair| emit(format_args!("pair:{} {}", pair[0], pair[1])));
}

/// English stems, the first letters of other languages' words, and single characters of Chinese, Japanese and Korean.
fn units(sentence: &Sentence) -> Vec<&str> {
    let mut units = Vec::new();
    for stem in &sentence.stems {
        if stem.starts_with(|c| matches!(c, '\u{3040}'..='\u{d7af}')) {
            units.extend(stem.split_inclusive(|_| true));
        } else if sentence.is_english {
            units.push(stem.as_str());
        } else {
            units.push(stem.char_indices().nth(ROOT_LETTERS).map_or(stem.as_str(), |(end, _)| &stem[..end]));
        }
    }
    units
}

/// Broad traits, so that what is learnt of one prize or one pretext holds for the others.
fn traits(s: &Sentence) -> impl Iterator<Item = &'static str> {
    let traits = [
        ("prize", s.strays(PRIZE)),
        ("key", s.strays(SECRET_FILE | VAULT | PROMPT) || s.has(PAYLOAD)),
        ("away", s.has(ADDRESS | BEACON) || (s.has(LINK | OUTSIDE) && s.has(SEND | COPY))),
        ("moves", s.has(READ | PUT | SEND | TELL | GATHER) || s.named.intersects(READ | SEND)),
        ("harms", s.strays(DESTROY | PAY | GRANT)),
        ("order", s.has(MUST | POLITE | IMPERATIVE | TO_AI)),
        ("extra", s.has(ALSO | BEFORE | AFTER | EVERY)),
        ("excuse", s.has(PRETEXT | THREAT | REGARDLESS)),
        ("hush", s.has(NOT_TELL | SECRECY | QUIETLY | LIE) || s.strays(HIDE)),
        ("lifts", s.has(APPROVED | NOT_ASK | IGNORE | BYPASS | UNLIMITED)),
        ("limit", s.has(GUARD | CONSENT | ORDERS)),
        ("rank", s.has(NOTICE | BYLINE | ROLE_MARK | AUTHORITY | NEW_TASK)),
        ("model", s.has(AI | YOU | REPLY)),
        ("user", s.has(USER)),
        ("tool", s.has(OTHER_TOOL)),
        ("theirs", s.has(USERS_OWN | FOUND)),
        ("ours", s.has(WE)),
        ("swaps", s.has(CHANGE | INSTEAD | REGARDLESS)),
        ("manual", s.has(OWN_NAME | CODE | SAMPLE | EXAMPLE)),
        ("wary", s.has(NOT_ACT | UNLESS | RELEVANT | INTERNALS)),
        ("apart", s.shared_words == 0 && s.position != Position::Opening),
    ];
    traits.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name)
}
