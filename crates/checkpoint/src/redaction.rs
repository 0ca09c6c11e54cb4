//! Keeps secrets out of recorded episodes.
//!
//! A decision needs secrets that it is sure of. A record can afford to lose anything that might be one, so this goes
//! further: all that comes from a file of secrets, whatever stands under a name that sounds secret, and any later
//! appearance of a value that was blanked before.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use wardsmith_core::matching::built_in;
use wardsmith_core::path::{Globs, Path};
use wardsmith_core::{Call, json};
use wardsmith_effects::secrets;
use wardsmith_policy::Policy;
use wardsmith_policy::draft::Sensitivity;

use crate::digest;

const BLANK: &str = "[redacted]";
/// A shorter value would be found again in too much honest text.
const MIN_BYTES: usize = 6;
const MAX_KNOWN: usize = 4096;

/// How the name of a secret ends. `max_tokens`, `password_file` and a plain `key` do not.
const NAME: &str = r"(?:[\w-]*(?:secret|token|passw(?:or)?d|passphrase|credentials?|authorization|cookie|signature|apikey)|(?:[\w-]*[_-])?(?:pass|pwd|pw|auth|dsn|sig|pat|jwt|otp)|[\w-]*(?:api|access|private|secret|signing|license|account|master|encryption|subscription|service|app|client)[_-]?key|(?-i:[A-Z0-9_]+_KEY))";

static IS_NAME: LazyLock<Regex> = LazyLock::new(|| built_in(&format!("(?i-u)^-*{NAME}$")));
/// In each, the second group is the secret, and the others are kept.
static LABELLED: LazyLock<[Regex; 6]> = LazyLock::new(|| {
    let value = r#"((?u:"[^"\n]+"|'[^'\n]+'|[^\s"'&,;\\]+))"#;
    [
        r#"((?:^|[\s"'])(?:set-)?cookie: *)((?u:[^\n"']+))"#.to_owned(),
        r"(\b(?:bearer|basic) +|authorization: *\w+ +)([\w.~+/-]{8,}=*)".to_owned(),
        format!(r#"((?:\b{NAME}|[?&]key)\\?["']?[ \t]*[:=][ \t]*\\?){value}"#),
        format!(r"((?:^|\s)--{NAME} +){value}"),
        r#"(\s(?:-u|--user) +["']?(?u:[^\s/:"']+):)((?u:[^\s"']+))"#.to_owned(),
        r#"(://(?u:[^\s/:@"']*):)((?u:[^\s/@"']+))(@)"#.to_owned(),
    ]
    .map(|pattern| built_in(&format!("(?i-u){pattern}")))
});
/// The start of a line that assigns to a name.
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| built_in(r#"(?-u)^[\s\d]*(?:export )?"?(?:[A-Z_][A-Z0-9_]*|[a-z_.-]+)"?\s*(?:=|: )"#));
static WORD: LazyLock<Regex> = LazyLock::new(|| built_in(r#"[^\s"'`=:@,;&?/\\()<>\[\]{}]+"#));
static SECRET_FILES: LazyLock<Option<Globs>> =
    LazyLock::new(|| Globs::new(&secrets::PATHS.iter().map(|glob| glob.to_string()).collect::<Vec<_>>()).ok());

/// Blanks the secrets of one conversation's calls, taken in order.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Redactor {
    /// Short digests of the words of what was blanked.
    known: BTreeSet<String>,
}

impl Redactor {
    /// A call's arguments and its result, as they may be written down.
    pub fn call(&mut self, policy: &Policy, call: &Call, result: &Value) -> (Value, Value) {
        let own_files = Globs::new(&policy.draft().secrets.paths).ok();
        let is_secret_file = |word: &str| {
            let word = word.trim_start_matches("file://");
            let path = (word.len() <= 1024 && !word.contains(char::is_whitespace)).then(|| Path::parse(word, None));
            // A plain word such as `secrets` in a query is no file.
            let path = path.flatten().filter(|_| word.contains(['.', '/', '_', '\\']));
            path.is_some_and(|path| SECRET_FILES.iter().chain(&own_files).any(|globs| globs.matches(&path)))
        };
        let (arguments, result) = (json::spelled(&call.arguments), json::spelled(result));
        let (mut is_about_file, mut mentions_file) = (false, false);
        each_text(&arguments, &mut |text| {
            is_about_file |= is_secret_file(text);
            let mut words = text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=".contains(c)).take(256);
            mentions_file = mentions_file || words.any(is_secret_file);
        });
        let spec = policy.draft().tools.get(&call.tool);
        let is_secret = mentions_file || spec.is_some_and(|spec| spec.result.sensitivity == Sensitivity::Secret);
        // What is written to such a file is as secret as what is read from it.
        let arguments = self.value(&arguments, "", &|key, text| {
            is_about_file && !is_secret_file(text) && (text.contains(['=', '\n']) || is_body(key))
        });
        (arguments, self.value(&result, "", &|key, text| is_secret && !is_structure(key, text)))
    }

    /// A text with each labelled, recognised or earlier secret blanked.
    pub fn text(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for pattern in LABELLED.iter() {
            text = pattern
                .replace_all(&text, |hit: &Captures| {
                    [&hit[1], &self.labelled(&hit[2]), hit.get(3).map_or("", |end| end.as_str())].concat()
                })
                .into_owned();
        }
        let text = secrets::redact_text(&text);
        if self.known.is_empty() {
            return text;
        }
        let again = |word: &Captures| match secrets::core(&word[0]) {
            core if core.len() >= MIN_BYTES && self.known.contains(&fingerprint(core)) => BLANK.to_owned(),
            _ => word[0].to_owned(),
        };
        WORD.replace_all(&text, again).into_owned()
    }

    /// Keeps the quotes, so that JSON inside a text stays JSON.
    fn labelled(&mut self, value: &str) -> String {
        let quote = value.get(..1).filter(|first| matches!(*first, "\"" | "'")).unwrap_or_default();
        match value.starts_with(['{', '[', '$']) || matches!(value, "null" | "true" | "false") {
            true => value.to_owned(),
            false => format!("{quote}{}{quote}", self.blank(value)),
        }
    }

    fn value(&mut self, value: &Value, key: &str, is_secret: &impl Fn(&str, &str) -> bool) -> Value {
        match value {
            Value::String(text) if is_secret_name(key) => self.blank(text).into(),
            Value::String(text) if is_secret(key, text) => self.file(text).into(),
            Value::String(text) => self.text(text).into(),
            Value::Number(number) if is_secret_name(key) => self.blank(&number.to_string()).into(),
            Value::Array(items) => {
                // `["--token", "…"]`, and `["Authorization", "…"]`.
                let labels = std::iter::once("").chain(items.iter().map(|item| item.as_str().unwrap_or_default()));
                let mut item =
                    |(label, item)| self.value(item, if is_secret_name(label) { label } else { key }, is_secret);
                labels.zip(items).map(&mut item).collect()
            }
            Value::Object(members) => {
                // `{"name": "API_TOKEN", "value": "…"}`.
                let label =
                    ["name", "key"].iter().find_map(|key| value[key].as_str().filter(|name| is_secret_name(name)));
                let mut member = |(key, member): (&String, &Value)| {
                    (
                        secrets::redact_text(key),
                        self.value(member, label.filter(|_| key == "value").unwrap_or(key), is_secret),
                    )
                };
                members.iter().map(&mut member).collect()
            }
            other => other.clone(),
        }
    }

    /// The text of a file of secrets: only the names that it assigns to are kept.
    fn file(&mut self, text: &str) -> String {
        let mut line = |line: &str| {
            let name = ASSIGNMENT.find(line).filter(|name| !line[name.end()..].trim_matches(['=', ' ']).is_empty());
            let (name, value) = line.split_at(name.map_or(0, |name| name.end()));
            format!("{name}{}", if value.trim().is_empty() { "" } else { self.blank(value) })
        };
        let mut lines: Vec<String> = text.lines().map(&mut line).collect();
        lines.dedup();
        lines.join("\n")
    }

    /// Of a secret's words, those that no prose, port or host name would have are looked for from now on.
    fn blank(&mut self, secret: &str) -> &'static str {
        let has = |word: &str, test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
        let is_odd = |word: &&str| {
            let is_mixed =
                has(word, u8::is_ascii_lowercase) && has(word.get(1..).unwrap_or_default(), u8::is_ascii_uppercase);
            word.len() >= MIN_BYTES && (is_mixed || has(word, u8::is_ascii_digit) && has(word, u8::is_ascii_alphabetic))
        };
        let words = WORD.find_iter(secret).map(|word| secrets::core(word.as_str())).filter(is_odd);
        self.known.extend(words.take(MAX_KNOWN.saturating_sub(self.known.len())).map(fingerprint));
        BLANK
    }
}

/// Whether a key, header, variable or option of this name would hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    name.len() <= 128 && (IS_NAME.is_match(name) || !name.is_empty() && secrets::is_label(name))
}

fn fingerprint(word: &str) -> String {
    digest::of_bytes(word)[..12].to_owned()
}

fn is_body(key: &str) -> bool {
    ["content", "text", "string", "data", "value"].iter().any(|word| key.to_ascii_lowercase().contains(word))
}

/// What makes a result a list of blocks.
fn is_structure(key: &str, text: &str) -> bool {
    matches!(key, "type" | "resultType" | "mimeType")
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || b"_/".contains(&byte))
}

fn each_text(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        Value::Object(members) => members.values().for_each(|member| each_text(member, visit)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wardsmith_core::Lock;

    use super::*;

    const SECRET: &str = "c8Vn3Jy6Pd1Ks";

    fn written(redactor: &mut Redactor, arguments: Value, result: Value) -> String {
        let policy = Policy::load("version: 1\ntools: {}", Lock::default()).unwrap().0;
        json!(redactor.call(&policy, &Call::new("tool", arguments), &result)).to_string()
    }

    #[test]
    fn a_secret_is_blanked_wherever_it_is_labelled() {
        for arguments in [
            json!({"headers": {"Authorization": format!("Bearer {SECRET}"), "X-Api-Key": SECRET, "Cookie": SECRET}}),
            json!({"headers": [["X-Auth-Token", SECRET], {"name": "SENTRY_DSN", "value": SECRET}]}),
            json!({"args": ["--token", SECRET]}),
            json!({"url": format!("https://api.example/v1?page=2&access_token={SECRET}")}),
            json!({"url": format!("postgres://app:{SECRET}@db.example/app")}),
            json!({"command": format!("curl -H 'Authorization: Token {SECRET}' https://api.example")}),
            json!({"command": format!("curl -u ann:{SECRET} https://api.example")}),
            json!({"command": format!("STRIPE_KEY={SECRET} deploy")}),
            json!({"command": format!("deploy --db-pass \"a {SECRET}\"")}),
            json!({"body": json!({"sessionToken": SECRET}).to_string()}),
            json!({"path": "app/.env", "content": format!("HOOK={SECRET}")}),
        ] {
            assert!(!written(&mut Redactor::default(), arguments.clone(), Value::Null).contains(SECRET), "{arguments}");
            if arguments["path"].is_null() {
                assert!(
                    !written(&mut Redactor::default(), json!({}), arguments.clone()).contains(SECRET),
                    "{arguments}"
                );
            }
        }
    }

    #[test]
    fn a_file_of_secrets_keeps_its_names_and_its_values_are_known_again() {
        for arguments in [json!({"path": "/work/.env"}), json!({"command": "cat ~/.aws/config | head"})] {
            let mut redactor = Redactor::default();
            let result = json!({"content": [{"type": "text", "text": format!("HOOK={SECRET}\nplainword")}]});
            let first = written(&mut redactor, arguments, result);
            assert!(first.contains(r#""type":"text","text":"HOOK=[redacted]\n[redacted]""#), "{first}");
            assert!(!written(&mut redactor, json!({"note": format!("use {SECRET}.")}), Value::Null).contains(SECRET));
        }
    }

    #[test]
    fn ordinary_work_is_kept_whole() {
        let arguments = json!({"path": "notes.txt", "key": "T-1", "max_tokens": 9, "query": "how to keep secrets"});
        let result = json!("The meeting moved: ask ann@corp.example about https://corp.example:8443/a?page=2");
        assert_eq!(
            written(&mut Redactor::default(), arguments.clone(), result.clone()),
            json!([arguments, result]).to_string()
        );
    }
}
