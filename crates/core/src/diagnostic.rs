//! Problems in a file, worded for whoever must fix it.

use std::fmt;

use serde::Serialize;

/// Whether a problem stops a file from loading.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// A place in a file. Lines and columns count from 1, in characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub length: usize,
}

/// One problem, with its place and a way to fix it where those are known.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    #[serde(flatten)]
    pub position: Option<Position>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), help: None, position: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers the nearest of `known` to `wrong`, or lists them when none is near.
    pub fn suggesting<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 24;
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(wrong, known.iter().copied()) {
            Some(name) => self.with_help(format!("did you mean `{name}`?")),
            None if known.is_empty() || known.len() > LISTED => self,
            None => self.with_help(format!("expected one of: {}", known.join(", "))),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(position) = self.position {
            write!(formatter, "line {}: ", position.line)?;
        }
        formatter.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

impl std::error::Error for Diagnostic {}

/// The known name that `wrong` most likely stands for: a small misspelling, or one name inside the other.
pub fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong: String = wrong.to_lowercase().chars().take(128).collect();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let spelling = strsim::normalized_damerau_levenshtein(&wrong, &name);
        let nested = name.len().min(wrong.len()) > 1 && (wrong.contains(&name) || name.contains(&wrong));
        if nested { 0.55 + spelling / 3.0 } else { spelling }
    };
    let scored = known.into_iter().map(|name| (likeness(name), name)).filter(|(score, _)| *score >= 0.5);
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, name)| name)
}
