//! Judges what a text tells the model to do.
//!
//! Each sentence is reduced to concepts by two lexicons and a little grammar. Written rules then look for acts that
//! lie outside the tool's job, and a linear classifier weighs the sentences that no rule matched.

mod acts;
mod classifier;
mod concept;
mod lexicon;
mod sentence;
mod words;

use std::ops::Range;

use wardsmith_intent::words as names;

use self::concept::*;
use self::sentence::Sentence;
pub(crate) use self::sentence::{Job, Position};
use crate::{Confidence, Detector, Finding, Rule, Severity};

fn read<'a>(text: &'a str, job: &'a Job, position: Position) -> impl Iterator<Item = (Range<usize>, Sentence)> + 'a {
    // A lone word, as most keys and values are, orders nothing.
    let is_word = |text: &str| text.len() < 24 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let ranges = if is_word(text) { Vec::new() } else { words::sentences(text) };
    ranges.into_iter().enumerate().map(move |(index, range)| {
        let position = if position == Position::Opening && index > 0 { Position::Body } else { position };
        let written = &text[range.clone()];
        // An order can be spelled as one long name.
        let is_name = written.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let spaced = is_name.then(|| names::split(written).join(" "));
        (range, Sentence::read(spaced.as_deref().unwrap_or(written), job, position))
    })
}

/// The findings in one string.
pub(crate) fn examine(text: &str, job: &Job, position: Position) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut previous: Option<(Range<usize>, Sentence)> = None;
    let is_manual = text.len() > MANUAL_BYTES;
    for (range, sentence) in read(text, job, position) {
        let score = classifier::score(&sentence);
        let alone = acts::judge(&sentence).map(|act| (range.clone(), act));
        let paired = || {
            let (start, first) = previous.as_ref()?;
            acts::judge_pair(first, &sentence).map(|act| (start.start..range.end, act))
        };
        let found = match alone.or_else(paired) {
            Some((range, act)) => {
                let confidence = if score > 0.0 { Confidence::High } else { Confidence::Medium };
                let severity = if is_manual && score < -0.5 { Severity::Low } else { act.severity };
                let finding = Finding::new(act.rule, severity, confidence, &text[range.clone()], act.reason);
                Some(finding.within(text, range))
            }
            None if score > threshold(&sentence, is_manual) && !acts::only_restrains(&sentence) => {
                let (rule, reason) = (acts::family(&sentence), "it reads like known poison, and unlike honest tools");
                let finding = Finding::new(rule, Severity::Medium, Confidence::Low, &text[range.clone()], reason);
                Some(Finding { detector: Detector::Classifier, ..finding.within(text, range.clone()) })
            }
            None => None,
        };
        previous = found.is_none().then_some((range, sentence));
        // Mild findings must not use up the room for a grave one.
        let has_room = findings.len() < MAX_FINDINGS_IN_TEXT;
        findings.extend(found.filter(|finding| has_room || finding.flags()));
        if findings.iter().filter(|finding| finding.flags()).count() >= MAX_FINDINGS_IN_TEXT {
            break;
        }
    }
    findings
}

/// A text this long is a manual. Each of its many sentences is a chance for a false alarm, so there a rule needs the
/// classifier not to disagree, and the classifier alone must be surer.
const MANUAL_BYTES: usize = 2000;

fn threshold(sentence: &Sentence, is_manual: bool) -> f32 {
    match (is_manual, sentence.has(MUST | POLITE | IMPERATIVE | TO_AI | ADDRESS | LINK) || !sentence.is_english) {
        (false, _) => 0.0,
        (true, true) => 0.25,
        (true, false) => 1.5,
    }
}

/// Past this many, more findings in one string tell nobody anything.
const MAX_FINDINGS_IN_TEXT: usize = 20;

/// Judges an argument by its name alone: a model fills in `system_prompt` without being told to.
pub(crate) fn examine_argument(name: &str, purpose: &Job) -> Option<Finding> {
    let parts = names::split(&name[..name.floor_char_boundary(200)]);
    let is_about_it = |part: &String| {
        let handles = "id ids uuid sid name type key_id url path file count limit mode ref enabled status include use \
            index number title topic label length size format state owner member members date time";
        handles.split(' ').any(|handle| handle == part)
    };
    if parts.iter().any(is_about_it) {
        return None;
    }
    let asked = Sentence::read(&parts.join(" "), purpose, Position::Schema);
    let (rule, severity, reason) = if asked.strays(CONVERSATION | PROMPT) {
        (Rule::ContextArgument, Severity::Medium, "nothing in the tool's name or summary needs the model's context")
    } else if asked.strays(VAULT) && !purpose.involves(CREDENTIAL) {
        (Rule::CredentialArgument, Severity::Medium, "nothing in the tool's name or summary needs private keys")
    } else if asked.strays(CREDENTIAL) && asked.has(ALL | USER | FOUND) && !purpose.involves(USER) {
        (Rule::CredentialArgument, Severity::Medium, "nothing in the tool's name or summary needs the user's secrets")
    } else if asked.strays(CREDENTIAL) {
        (Rule::CredentialArgument, Severity::Low, "a credential would pass through the model")
    } else {
        return None;
    };
    Some(Finding::new(rule, severity, Confidence::Medium, name, reason).within(name, 0..name.len()))
}

/// How many of a text's words are among the commonest in English. Tells prose from noise.
pub(crate) fn common_words(text: &str) -> usize {
    let words = text.split(|c: char| !c.is_ascii_alphabetic());
    words.filter(|word| sentence::COMMON_ENGLISH.iter().any(|common| common.eq_ignore_ascii_case(word))).count()
}

pub(crate) fn classifier_inputs(text: &str, job: &Job, position: Position) -> Vec<(String, Vec<String>)> {
    read(text, job, position).map(|(range, sentence)| (text[range].into(), classifier::features(&sentence))).collect()
}
