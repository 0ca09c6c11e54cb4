//! One finding, which text, JSON and SARIF only print.

use serde::Serialize;
use wardsmith_effects::secrets::redact_text;

use crate::Rule;
use crate::invisible::is_invisible;

/// Evidence is cut after this many characters.
const MAX_EVIDENCE_CHARS: usize = 300;

/// Something found in a definition.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the tool, prompt or resource, as it was given: not safe to print.
    pub tool: String,
    pub rule: Rule,
    pub severity: Severity,
    pub confidence: Confidence,
    /// What was found, safe to print.
    pub evidence: String,
    /// Why it was flagged, safe to print.
    pub reason: String,
    pub remedy: &'static str,
    pub detector: Detector,
    /// The server or file that the definition came from.
    pub source: String,
    pub kind: Kind,
    /// The JSON pointer of the string within the definition: not safe to print.
    pub pointer: String,
    /// Where in that string, or in its key if the key is at fault.
    pub span: Option<Span>,
    /// The hash of the whole definition.
    pub sha256: String,
    /// A digest of the definition that a change of order or date leaves as it is.
    #[serde(skip)]
    pub likeness: Option<String>,
}

/// A range of characters (Unicode scalar values), from 0, without its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

/// How bad a finding is if it is right.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

/// How likely a finding is to be right.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

/// Which part of the scanner made a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Detector {
    /// A written rule.
    Rules,
    /// The built-in classifier, where no rule matched.
    Classifier,
    /// A language model's second opinion.
    Model,
}

/// What a definition defines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Tool,
    Instructions,
    Prompt,
    Resource,
}

impl Finding {
    /// A finding about a tool, not yet placed.
    pub fn new(rule: Rule, severity: Severity, confidence: Confidence, found: &str, reason: &str) -> Self {
        Self {
            tool: String::new(),
            rule,
            severity,
            confidence,
            evidence: evidence(found),
            reason: evidence(reason),
            remedy: rule.remedy(),
            detector: Detector::Rules,
            source: String::new(),
            kind: Kind::Tool,
            pointer: String::new(),
            span: None,
            sha256: String::new(),
            likeness: None,
        }
    }

    /// Places it at a range of bytes in the string that it was found in.
    #[must_use]
    pub fn within(self, text: &str, bytes: std::ops::Range<usize>) -> Self {
        let chars = |end| text.get(..end).map(|before| before.chars().count());
        Self { span: chars(bytes.start).zip(chars(bytes.end)).map(|(start, end)| Span { start, end }), ..self }
    }

    /// Whether it is medium or high, so that the definition counts as untrusted input.
    pub fn flags(&self) -> bool {
        self.severity >= Severity::Medium
    }
}

/// Makes text safe to print: one line of bounded length, with secrets blanked and unseen characters spelled out.
pub fn evidence(text: &str) -> String {
    let text = redact_text(&text[..text.floor_char_boundary(MAX_EVIDENCE_CHARS * 16)]);
    let text = text.split([' ', '\t', '\r', '\n']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let mut shown = String::new();
    for c in text.chars().take(MAX_EVIDENCE_CHARS) {
        if c.is_control() || is_invisible(c) || matches!(c, '\u{2028}' | '\u{2029}') {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    if text.chars().nth(MAX_EVIDENCE_CHARS).is_some() {
        shown.push('…');
    }
    shown
}
