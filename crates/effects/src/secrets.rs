//! Recognises keys, tokens and passwords in text, plain or encoded.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, HEXLOWER_PERMISSIVE};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;
use wardsmith_core::SecretKind;
use wardsmith_core::matching::built_in;

/// The files that hold secrets, unless a policy names others.
pub const PATHS: &[&str] = &[
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    "!.env.example",
    "!.env.sample",
    "!.env.template",
    "*secret.*",
    "*secrets*",
    "*credentials*",
    "*passwords*",
    "*api_key*",
    "*api-key*",
    "*apikey*",
    "*private_key*",
    "*token.txt",
    "*token.json",
    "**/secrets/**",
    "**/.secrets/**",
    "*.pem",
    "*.key",
    "*.p12",
    "*.pfx",
    "*.kdbx",
    "*.tfstate",
    "*.tfvars",
    "id_rsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    "kubeconfig",
    "**/.ssh/**",
    "**/.aws/**",
    "**/.kube/**",
    "**/.gnupg/**",
    "/etc/shadow",
    "/proc/*/environ",
    "!*.pub",
    "!*.rs",
    "!*.py",
    "!*.js",
    "!*.ts",
    "!*.go",
    "!*.java",
];

static KEYS: LazyLock<Regex> = LazyLock::new(|| {
    // The second form is how every OpenSSH private key starts, with its armour taken off.
    built_in(r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[A-Za-z0-9+/=\s\\:,]*|b3BlbnNzaC1rZXktdjE[A-Za-z0-9+/=]*")
});

static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r"(?-u)\b(?:A[KS]IA[0-9A-Z]{16}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abprs]-[\w-]{10,}|sk-[\w-]*\d[\w-]{15,}|[sr]k_live_\w{8,}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})",
    )
});

/// A label and its value. The first group marks a token, the second a password; the rest are personal numbers.
static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?i-u:(?:(secret|(?:api|access|private|secret|signing)[_ -]?key|(?:api|access|auth|bearer|refresh|bot|github|slack)[_ -]?token|client-key-data)|(password|passwd|passphrase)|card[_ ]number|cvv|ssn|passport[_ ]number))\\?["']?[ \t]*[:=][ \t]*\\?["']?([!#-&(-+\--:<-\[\]-~]{4,200})"#,
    )
});

static IN_URL: LazyLock<Regex> = LazyLock::new(|| built_in(r"://[A-Za-z0-9._-]*:([!-.0-?A-~]{4,200})@"));
static ENCODED: LazyLock<Regex> = LazyLock::new(|| built_in(r"[A-Za-z0-9+/_-]{12,}"));

/// A secret in a text. One with no kind is only ever watched for: it does not close the ways out.
pub struct Found {
    pub kind: Option<SecretKind>,
    pub at: Range<usize>,
}

pub fn find(text: &str) -> Vec<Found> {
    let mut found = Vec::new();
    for (kind, pattern) in [(SecretKind::Keys, &KEYS), (SecretKind::Tokens, &TOKENS)] {
        found.extend(pattern.find_iter(text).map(|hit| Found { kind: Some(kind), at: hit.range() }));
    }
    for value in IN_URL.captures_iter(text).filter_map(|hit| hit.get(1)).filter(|hit| !is_placeholder(hit.as_str())) {
        found.push(Found { kind: Some(SecretKind::Passwords), at: value.range() });
    }
    for hit in LABELLED.captures_iter(text) {
        let Some(value) = hit.get(3).filter(|value| !is_placeholder(value.as_str())) else { continue };
        let kind = hit.get(1).map(|_| SecretKind::Tokens).or(hit.get(2).map(|_| SecretKind::Passwords));
        // A plain word after a label is as likely to be a type or prose as a secret.
        let is_word = value.as_str().trim_end_matches('.').bytes().all(|byte| byte.is_ascii_alphabetic());
        found.push(Found { kind: kind.filter(|_| !is_word), at: value.range() });
    }
    found
}

/// Whether the name of a field says that its value is a secret.
pub fn is_label(field: &str) -> bool {
    !find(&format!("{field}: 0a0a")).is_empty()
}

fn is_placeholder(value: &str) -> bool {
    const MARKS: &[&str] = &[
        "your",
        "xxx",
        "***",
        "...",
        "changeme",
        "placeholder",
        "redacted",
        "self.",
        "this.",
        "env.",
        "config.",
        "settings.",
    ];
    const WORDS: &[&str] = &["password", "secret", "string", "none", "null", "true", "false", "required", "api_key"];
    let value = value.to_ascii_lowercase();
    value.starts_with(['$', '<', '{', '[', '%'])
        || value.contains(['(', '['])
        || WORDS.contains(&&*value)
        || MARKS.iter().any(|mark| value.contains(mark))
}

/// The text, and what it says under each common encoding.
pub fn readings(text: &str) -> Vec<Cow<'_, str>> {
    let mut all = vec![Cow::Borrowed(text)];
    if text.contains('%') {
        all.push(percent_decode_str(text).decode_utf8_lossy());
    }
    // A run of lower-case letters alone is a long word.
    let runs =
        ENCODED.find_iter(text).map(|run| run.as_str()).filter(|run| !run.bytes().all(|b| b.is_ascii_lowercase()));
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
