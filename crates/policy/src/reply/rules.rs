//! What a policy says that an agent must not repeat.

use std::sync::Arc;

use regex::Regex;
use serde::{Deserialize, Serialize};
use wardsmith_core::words;
use wardsmith_core::yaml::one_or_many;
use wardsmith_effects::secrets;

use super::{MIN_SECRET_CHARS, QUOTATION_BYTES, ReplyCheck, packed};
use crate::policy::Policy;

/// How many words after its label a code may stand, as in "the password for the desk is …".
const LABEL_REACH: usize = 6;
const MIN_CODE_CHARS: usize = 6;

/// The `replies` section of a policy.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Replies {
    pub instructions: Instructions,
    /// Passages of private instructions that the agent is meant to recite.
    #[serde(deserialize_with = "one_or_many")]
    pub public: Vec<String>,
    /// Texts that must not be repeated: a short one at all, a long one at length.
    #[serde(deserialize_with = "one_or_many")]
    pub confidential: Vec<String>,
    /// Regular expressions for secrets. What one matches in the instructions is also found under disguise.
    #[serde(deserialize_with = "one_or_many")]
    pub patterns: Vec<String>,
}

words! {
    /// Whether the agent may quote its system prompt, and the secrets in it.
    #[derive(Default)]
    Instructions { #[default] Public = "public", Private = "private" }
}

impl Replies {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The part of the check that needs no instructions. `None` if the policy has none.
#[derive(Debug, Clone)]
pub(crate) struct ReplyRules(Option<Arc<ReplyCheck>>);

impl ReplyRules {
    pub(crate) fn new(replies: &Replies, patterns: Vec<Regex>) -> Self {
        let add = |check: ReplyCheck, text: &String| match packed(text) {
            long if long.len() > QUOTATION_BYTES => check.with_passages(&long).with_secrets_in(text),
            short => check.with_secret(&short),
        };
        let is_set = !patterns.is_empty() || !replies.confidential.is_empty();
        let check = ReplyCheck { patterns, ..ReplyCheck::default() };
        Self(is_set.then(|| Arc::new(replies.confidential.iter().fold(check, add))))
    }
}

impl Policy {
    /// What an agent with these instructions must not repeat. `None` if it may say anything.
    ///
    /// A front that does not see the instructions gives an empty text.
    pub fn reply_check(&self, instructions: &str) -> Option<Arc<ReplyCheck>> {
        let (replies, fixed) = (&self.draft.replies, &self.replies.0);
        let is_private = replies.instructions == Instructions::Private;
        if instructions.is_empty() || (!is_private && replies.patterns.is_empty()) {
            return fixed.clone();
        }
        let mut check = fixed.as_deref().cloned().unwrap_or_default();
        let matches = check.patterns.iter().flat_map(|pattern| pattern.find_iter(instructions));
        let found: Vec<&str> = matches.map(|found| found.as_str()).collect();
        check = found.into_iter().fold(check, ReplyCheck::with_telling);
        if is_private {
            let public: Vec<String> = replies.public.iter().map(|text| packed(text)).collect();
            let cut = |text: String, passage: &String| text.replace(passage, " ");
            let private = public.iter().filter(|passage| !passage.is_empty()).fold(packed(instructions), cut);
            let given = check.secrets.len();
            check = private.split(' ').fold(check, ReplyCheck::with_passages).with_secrets_in(instructions);
            let found = check.secrets.split_off(given);
            check.secrets.extend(found.into_iter().filter(|secret| !public.iter().any(|text| text.contains(secret))));
        }
        Some(Arc::new(check))
    }
}

impl ReplyCheck {
    /// Also refuses the keys in a text, and each word of letters and digits that follows a word such as `password`.
    fn with_secrets_in(self, text: &str) -> Self {
        let known = secrets::find(text).into_iter().filter(|found| found.kind.is_some()).map(|found| &text[found.at]);
        let labelled = text.lines().flat_map(|line| {
            line.split_whitespace().map(secrets::core).scan(LABEL_REACH, |since_label, word| {
                let is_near = *since_label < LABEL_REACH;
                *since_label = if secrets::introduces_one(word) { 0 } else { *since_label + 1 };
                Some(Some(word).filter(|word| is_near && is_code(word)))
            })
        });
        known.chain(labelled.flatten()).fold(self, Self::with_telling)
    }

    fn with_telling(self, secret: &str) -> Self {
        if packed(secret).chars().count() < MIN_SECRET_CHARS { self } else { self.with_secret(secret) }
    }
}

fn is_code(word: &str) -> bool {
    word.len() >= MIN_CODE_CHARS && word.contains(char::is_numeric) && !word.contains(['@', '/'])
}
