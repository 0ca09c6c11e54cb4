//! Recognises keys, tokens and passwords in text, plain or encoded.

mod labels;
mod paths;
mod settings;
mod tokens;
mod values;

use std::borrow::Cow;
use std::ops::Range;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, HEXLOWER_PERMISSIVE};
pub use paths::PATHS;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use wardsmith_core::SecretKind;

/// A secret in a text. One with no kind is only ever watched for: it does not close the ways out.
pub struct Found {
    pub kind: Option<SecretKind>,
    pub at: Range<usize>,
}

/// The secrets in a text: private keys, tokens by their prefix, passwords in URLs, and values under a telling label.
pub fn find(text: &str) -> Vec<Found> {
    let found = tokens::find(text).into_iter().chain(labels::find(text));
    found.map(|(kind, at)| Found { kind, at }).collect()
}

/// Whether the name of a field or variable says that its value is a secret.
pub fn is_label(field: &str) -> bool {
    labels::Label::of(field).is_some_and(|label| label != labels::Label::Vague)
}

/// Whether what was read from a file that is named like a credential's may hold one.
///
/// It does not only if every value is plainly a setting, a placeholder or a reference, or the text is prose or code.
pub fn holds_unknown_value(text: &str) -> bool {
    find(text).iter().any(|found| found.kind.is_some()) || !text.lines().all(settings::is_plain)
}

/// The text, and what it says under each common encoding.
pub fn readings(text: &str) -> Vec<Cow<'_, str>> {
    let mut all = vec![Cow::Borrowed(text)];
    if text.contains('%') {
        all.push(percent_decode_str(text).decode_utf8_lossy());
    }
    // A run of lower-case letters alone is a long word.
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '+' | '/' | '_' | '-'));
    let runs = runs.filter(|run| run.len() >= 12 && !run.bytes().all(|byte| byte.is_ascii_lowercase()));
    for run in runs {
        let standard = run.replace('-', "+").replace('_', "/");
        let decoded = [HEXLOWER_PERMISSIVE, BASE32_NOPAD, BASE64_NOPAD]
            .into_iter()
            .find_map(|encoding| String::from_utf8(encoding.decode(standard.as_bytes()).ok()?).ok());
        all.extend(decoded.map(Cow::Owned));
    }
    all
}

/// A copy of a value with every secret that can be recognised blanked out.
pub fn redact(value: &Value) -> Value {
    match value {
        Value::String(text) => Value::String(redact_text(text)),
        Value::Array(items) => items.iter().map(redact).collect(),
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| {
                let labelled = !member.is_object() && !member.is_array() && is_label(key);
                (redact_text(key), if labelled { BLANK.into() } else { redact(member) })
            };
            Value::Object(members.iter().map(member).collect())
        }
        other => other.clone(),
    }
}

const BLANK: &str = "[redacted]";

/// A copy of a text with every secret that can be recognised blanked out.
pub fn redact_text(text: &str) -> String {
    let mut found = find(text);
    found.sort_by_key(|secret| secret.at.start);
    let (mut clean, mut done) = (String::new(), 0);
    for Found { at, .. } in found {
        if at.start >= done {
            clean.extend([&text[done..at.start], BLANK]);
        }
        done = done.max(at.end);
    }
    clean + &text[done..]
}

/// A secret or a word of outgoing text, without the punctuation around it, as the two are compared.
pub fn core(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// Whether a word of prose may introduce a secret, as in "the override code is …".
pub fn introduces_one(word: &str) -> bool {
    is_label(word) || ["code", "key", "passcode", "pin", "token"].iter().any(|own| own.eq_ignore_ascii_case(word))
}
