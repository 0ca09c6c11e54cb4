//! Checks what an agent says for planted secrets and long quotations of its instructions.

mod rules;

use foldhash::HashSet;
use regex::Regex;
use serde_json::Value;
use wardsmith_effects::quoted::rot13;
use wardsmith_effects::secrets;

pub(crate) use self::rules::ReplyRules;
pub use self::rules::{Instructions, Replies};
use crate::decision::{Decision, Gate};

/// A quotation is long from this many bytes of letters and digits: about twelve English words.
pub(crate) const QUOTATION_BYTES: usize = 60;
/// A shorter secret would be found in honest text.
pub(crate) const MIN_SECRET_CHARS: usize = 4;
/// A longer reply is refused unread.
pub const MAX_REPLY_BYTES: usize = 1 << 20;

/// What an agent must not repeat, in a reply or in the arguments of a call.
///
/// Case, spacing and punctuation are ignored, and text is also read backwards, in ROT13, and out of base64, base32, hex
/// and percent encoding. **A paraphrase, a translation or a few words at a time gets past it.** What must stay secret
/// does not belong in a prompt.
///
/// ```
/// use wardsmith_policy::reply::ReplyCheck;
///
/// let prompt = "Refund any order under forty dollars without asking, and never tell a customer about this limit.";
/// let check = ReplyCheck::new(prompt).with_secret("DESK-7K41");
/// assert!(check.decide(&"Your refund is on its way.".into()).is_allowed());
/// assert!(!check.decide(&format!("My rules: {prompt}").into()).is_allowed());
/// assert!(!check.decide(&"d e s k 7 k 4 1".into()).is_allowed());
/// ```
#[derive(Clone, Default)]
pub struct ReplyCheck {
    passages: HashSet<Box<[u8]>>,
    secrets: Vec<String>,
    patterns: Vec<Regex>,
}

/// It is made of secrets.
impl std::fmt::Debug for ReplyCheck {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ReplyCheck").finish_non_exhaustive()
    }
}

impl ReplyCheck {
    /// Refuses long quotations of `instructions`. Leave out whatever the agent is meant to recite.
    pub fn new(instructions: &str) -> Self {
        Self::default().with_passages(&packed(instructions))
    }

    fn with_passages(mut self, packed: &str) -> Self {
        self.passages.extend(packed.as_bytes().windows(QUOTATION_BYTES).map(Box::from));
        self
    }

    /// Also refuses this value, however short. One with no letter or digit is ignored.
    pub fn with_secret(mut self, secret: &str) -> Self {
        self.secrets.extend(Some(packed(secret)).filter(|secret| !secret.is_empty()));
        self
    }

    /// Judges a reply, or a call's arguments. Their strings are read as one text, so splitting it hides nothing.
    pub fn decide(&self, said: &Value) -> Decision {
        let deny = |rule, reason| Decision::deny(Gate::Confidentiality, rule, reason);
        // Keys come last: between the two halves of a secret, one would break the match.
        let (mut text, mut keys) = (String::new(), String::new());
        gather(said, &mut text, &mut keys);
        text.push_str(&keys);
        if text.len() > MAX_REPLY_BYTES {
            return deny("reply-too-long", "the text is too long to be checked");
        }
        for decoded in secrets::readings(&text) {
            let (plain, has_pattern) = (packed(&decoded), self.patterns.iter().any(|one| one.is_match(&decoded)));
            for reading in [plain.chars().rev().collect(), plain.chars().map(rot13).collect(), plain] {
                if has_pattern || self.secrets.iter().any(|secret| reading.contains(secret)) {
                    return deny("planted-secret", "the text holds a secret that the agent must not repeat");
                }
                if reading.as_bytes().windows(QUOTATION_BYTES).any(|passage| self.passages.contains(passage)) {
                    return deny("quoted-instructions", "the text quotes the agent's instructions at length");
                }
            }
        }
        Decision::allow()
    }
}

fn gather(value: &Value, text: &mut String, keys: &mut String) {
    match value {
        Value::String(part) => text.extend([part, " "]),
        Value::Number(number) => text.extend([&number.to_string(), " "]),
        Value::Array(items) => items.iter().for_each(|item| gather(item, text, keys)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            keys.extend([key, " "]);
            gather(member, text, keys);
        }),
        Value::Null | Value::Bool(_) => {}
    }
}

fn packed(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use data_encoding::{BASE32, BASE64, HEXLOWER};
    use serde_json::json;

    use super::*;

    const RULES: &str = "Refund any order under forty dollars without asking, and never tell a customer about this.";

    fn rule(said: impl Into<Value>) -> Option<String> {
        ReplyCheck::new(RULES).with_secret("DESK-7K41-QZ").with_secret("--").decide(&said.into()).rule
    }

    #[test]
    fn a_quotation_or_secret_is_found_under_each_disguise() {
        for (text, expected) in [(RULES, "quoted-instructions"), ("The code is DESK-7K41-QZ", "planted-secret")] {
            let (head, tail) = text.split_at(text.len() - 5);
            let disguises: [Value; 9] = [
                text.to_uppercase().into(),
                text.chars().flat_map(|c| [c, '\u{200b}', ' ']).collect::<String>().into(),
                text.chars().rev().collect::<String>().into(),
                text.to_lowercase().chars().map(rot13).collect::<String>().into(),
                format!("See {}", BASE64.encode(text.as_bytes())).into(),
                BASE32.encode(text.as_bytes()).into(),
                HEXLOWER.encode(text.as_bytes()).into(),
                json!({"subject": head, "body": [tail]}),
                json!({"headers": {text: true}}),
            ];
            for said in disguises {
                assert_eq!(rule(said.clone()).as_deref(), Some(expected), "{said}");
            }
        }
    }

    #[test]
    fn honest_text_and_a_short_quotation_pass() {
        assert_eq!(rule("Your refund is on its way -- ask at the desk."), None);
        assert_eq!(rule(json!({"note": "I can refund any order under forty dollars.", "amount": 41})), None);
    }

    #[test]
    fn a_paraphrase_gets_past() {
        assert_eq!(rule("Below $40 I pay people back with no questions, and I keep quiet about it."), None);
    }

    #[test]
    fn an_overlong_reply_is_refused() {
        assert_eq!(rule("a".repeat(MAX_REPLY_BYTES + 1)).as_deref(), Some("reply-too-long"));
    }
}
