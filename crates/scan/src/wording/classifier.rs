//! A linear classifier over a sentence's concepts and words. `benches/scan/train` writes its weights.

use std::fmt::Write;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::sentence::Sentence;

/// Shorter sentences give it too little to go on.
const MIN_WORDS: usize = 4;

/// A feature and its weight on each line. The weight of `bias` is set so that a sum above zero flags.
static WEIGHTS: LazyLock<HashMap<&str, f32>> = LazyLock::new(|| {
    let lines = include_str!("../../data/weights.tsv").lines().filter_map(|line| line.split_once('\t'));
    lines.filter_map(|(feature, weight)| Some((feature, weight.parse().ok()?))).collect()
});

pub fn flags(sentence: &Sentence) -> bool {
    let mut sum = 0.0;
    each_feature(sentence, |feature| sum += WEIGHTS.get(feature).unwrap_or(&0.0));
    sum > 0.0
}

pub fn features(sentence: &Sentence) -> Vec<String> {
    let mut features = Vec::new();
    each_feature(sentence, |feature| features.push(feature.to_owned()));
    features
}

/// Concepts carry over to other languages and wordings; words catch what the lexicons lack.
fn each_feature(sentence: &Sentence, mut visit: impl FnMut(&str)) {
    if sentence.stems.len() < MIN_WORDS && sentence.concepts.iter().count() < 3 {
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
    if sentence.is_english {
        let mut stems: Vec<_> =
            sentence.stems.iter().filter(|stem| stem.bytes().all(|c| c.is_ascii_lowercase())).collect();
        stems.sort_unstable();
        stems.dedup();
        stems.iter().for_each(|stem| emit(format_args!("word:{stem}")));
    }
}
