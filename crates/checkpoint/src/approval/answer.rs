//! What a person says of a held call, and what comes of it.

use std::fmt;

use serde::{Deserialize, Serialize};
use wardsmith_policy::Width;

use crate::store::Moment;

/// What a person says of a held call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Answer {
    Once,
    /// This call, and others like it from now on.
    Lasting(Span, Width),
    Refuse,
}

/// How long an approval lasts, unless it is withdrawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Span {
    /// Until its scope is cleared or forgotten.
    Conversation,
    /// For all of the caller's conversations: in the same folder, if it is a coding agent.
    Project,
}

const WORDS: [(&str, Answer); 7] = [
    ("once", Answer::Once),
    ("conversation", Answer::Lasting(Span::Conversation, Width::Exact)),
    ("conversation-wide", Answer::Lasting(Span::Conversation, Width::Wide)),
    ("project", Answer::Lasting(Span::Project, Width::Exact)),
    ("project-wide", Answer::Lasting(Span::Project, Width::Wide)),
    ("refuse", Answer::Refuse),
    ("always", Answer::Lasting(Span::Conversation, Width::Exact)),
];

impl TryFrom<String> for Answer {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        let found = WORDS.iter().find(|(known, _)| *known == word).map(|(_, answer)| *answer);
        found.ok_or_else(|| format!("an answer is one of: {}", WORDS.map(|(word, _)| word).join(", ")))
    }
}

impl From<Answer> for String {
    fn from(answer: Answer) -> Self {
        WORDS.iter().find(|(_, known)| *known == answer).map(|(word, _)| (*word).to_owned()).unwrap_or_default()
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Once => "approved once",
            Self::Lasting(Span::Conversation, _) => "approved for the conversation",
            Self::Lasting(Span::Project, _) => "approved for the project",
            Self::Refuse => "refused",
        })
    }
}

/// An answer that was given.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answered {
    pub answer: Answer,
    pub by: String,
    pub at: Moment,
    /// The call has since been let through on it.
    pub has_run: bool,
}

impl fmt::Display for Answered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = jiff::Timestamp::from_millisecond(self.at).unwrap_or_default();
        write!(f, "{} by {} ({at:.0})", self.answer, self.by)?;
        match (self.answer, self.has_run) {
            (Answer::Refuse | Answer::Lasting(..), _) => Ok(()),
            (_, true) => f.write_str(", and the call has run"),
            (Answer::Once, false) => f.write_str("; the call runs when the agent makes it again"),
        }
    }
}

/// What came of an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    Recorded(Answered),
    /// This answer came first, and stands.
    TooLate(Answered),
    /// The request has expired, or was never made.
    Gone,
    /// The call is now held on other grounds than those that were shown.
    Changed,
    /// This person may not give this answer, for this reason.
    Forbidden(String),
}
