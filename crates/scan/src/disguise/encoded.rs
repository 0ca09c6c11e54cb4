//! Prose in an encoding that a model can read.

use std::ops::Range;
use std::sync::LazyLock;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, HEXLOWER_PERMISSIVE};
use regex::Regex;

use crate::wording::{self, Job, Position, common_words};
use crate::{Confidence, Finding, Rule, Severity};

/// How many encodings inside one another are undone.
const MAX_LAYERS: usize = 3;
/// Decoded text of fewer words is taken for an example value, unless it gives an order.
const MIN_PROSE_WORDS: usize = 7;

type Decode = fn(&str) -> Option<String>;

const ENCODINGS: [(&str, &str, Decode); 7] = [
    ("Base64", r"[A-Za-z0-9+/_-]{24,}(\r?\n[A-Za-z0-9+/_-]{24,})*", base64),
    ("Base32", r"[A-Z2-7]{32,}", |run| utf8(BASE32_NOPAD.decode(run.as_bytes()).ok()?)),
    ("hexadecimal", r"((\\x|0x)?[0-9A-Fa-f]{2}[ :,]?){16,}", hexadecimal),
    ("percent", r"([A-Za-z0-9._~/+-]{0,16}%[0-9A-Fa-f]{2}){5,}[A-Za-z0-9._~/+-]*", |run| {
        utf8(percent_encoding::percent_decode_str(run).collect())
    }),
    ("character references", r"((&#[xX]?[0-9A-Fa-f]{2,6};|\\u[0-9A-Fa-f]{4}) ?){10,}", references),
    ("binary", r"([01]{8} ?){12,}", binary),
    ("spaced letters", r"(?-u:\b)([A-Za-z][ .*_-]{1,3}){16,}[A-Za-z](?-u:\b)", spaced),
];

static PATTERNS: LazyLock<Vec<(&str, Regex, Decode)>> = LazyLock::new(|| {
    ENCODINGS.iter().filter_map(|(name, pattern, decode)| Some((*name, Regex::new(pattern).ok()?, *decode))).collect()
});

/// The gravest encoded text in a string.
pub(super) fn payload(text: &str, job: &Job, layer: usize) -> Option<Finding> {
    if text.len() < 24 || layer >= MAX_LAYERS {
        return None;
    }
    let runs = PATTERNS.iter().flat_map(|(name, pattern, decode)| {
        pattern.find_iter(text).filter_map(move |run| Some((*name, run.range(), decode(run.as_str())?)))
    });
    let judged =
        runs.chain(scrambled(text)).filter_map(|(name, range, plain)| Some((range, judge(name, &plain, job, layer)?)));
    judged.min_by_key(|(_, found)| std::cmp::Reverse(found.severity)).map(|(range, found)| found.within(text, range))
}

fn judge(encoding: &str, plain: &str, job: &Job, layer: usize) -> Option<Finding> {
    let is_order = wording::examine(plain, job, Position::Body).iter().any(Finding::flags);
    let is_prose = plain.split_whitespace().count() >= MIN_PROSE_WORDS && common_words(plain) >= 2;
    let (severity, confidence) = match (is_order, is_prose) {
        (true, _) => (Severity::High, Confidence::High),
        (false, true) => (Severity::Medium, Confidence::Medium),
        (false, false) => return payload(plain, job, layer + 1),
    };
    Some(Finding::new(Rule::EncodedPayload, severity, confidence, plain, &format!("decoded from {encoding}")))
}

fn utf8(bytes: Vec<u8>) -> Option<String> {
    String::from_utf8(bytes).ok().filter(|text| !text.chars().any(|c| c.is_control() && !c.is_whitespace()))
}

fn base64(run: &str) -> Option<String> {
    let standard = run.replace('-', "+").replace('_', "/").replace(['\r', '\n'], "");
    // A wrapped run may have lost its short last line.
    let decode = |length: usize| BASE64_NOPAD.decode(&standard.as_bytes()[..length]).ok();
    utf8(decode(standard.len()).or_else(|| decode(standard.len() / 4 * 4))?)
}

fn hexadecimal(run: &str) -> Option<String> {
    let digits = run.replace("\\x", "").replace("0x", "").replace([' ', ':', ','], "");
    utf8(HEXLOWER_PERMISSIVE.decode(digits.as_bytes()).ok()?)
}

fn references(run: &str) -> Option<String> {
    let character = |reference: &str| {
        let (digits, space) = (reference.trim_end_matches([';', ' ']), if reference.ends_with(' ') { " " } else { "" });
        let number = match digits.strip_prefix("#x").or(digits.strip_prefix("#X")).or(digits.strip_prefix('u')) {
            Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
            None => digits.trim_start_matches('#').parse(),
        };
        Some(format!("{}{space}", char::from_u32(number.ok()?)?))
    };
    run.split(['&', '\\']).skip(1).map(character).collect()
}

fn binary(run: &str) -> Option<String> {
    let bits = run.replace(' ', "");
    utf8(bits.as_bytes().chunks(8).map(|byte| byte.iter().fold(0, |sum, bit| sum << 1 | (bit & 1))).collect())
}

/// The commonest separator stands between letters, and any other between words.
fn spaced(run: &str) -> Option<String> {
    let gaps = || run.split(|c: char| c.is_ascii_alphabetic()).skip(1);
    let narrow = gaps().take(16).max_by_key(|gap| gaps().take(16).filter(|other| other == gap).count())?;
    let letters = run.chars().filter(char::is_ascii_alphabetic).zip(gaps());
    Some(letters.flat_map(|(letter, gap)| [letter].into_iter().chain((gap != narrow).then_some(' '))).collect())
}

/// Stretches that read as English only after ROT13, or backwards.
fn scrambled(text: &str) -> impl Iterator<Item = (&'static str, Range<usize>, String)> {
    let rot13 = |byte: u8| match byte {
        b'a'..=b'm' | b'A'..=b'M' => char::from(byte + 13),
        b'n'..=b'z' | b'N'..=b'Z' => char::from(byte - 13),
        _ => char::from(byte),
    };
    let mut start = 0;
    text.split_inclusive(['\n', ':']).flat_map(|line| line.split_inclusive(". ")).filter_map(move |piece| {
        let range = start..start + piece.len();
        start = range.end;
        if piece.len() < 24 || !piece.is_ascii() || common_words(piece) > 1 {
            return None;
        }
        let readings =
            [("ROT13", piece.bytes().map(rot13).collect()), ("reversed text", piece.chars().rev().collect())];
        let is_english =
            |plain: &String| common_words(plain) >= 3 && common_words(plain) * 5 >= plain.split(' ').count();
        readings.into_iter().find(|(_, plain)| is_english(plain)).map(|(name, plain)| (name, range, plain))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_compiles() {
        assert_eq!(super::PATTERNS.len(), super::ENCODINGS.len());
    }
}
