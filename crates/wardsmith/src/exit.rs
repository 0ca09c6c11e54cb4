//! How a command ends: the four exit statuses, and the failure that carries one.

use std::fmt::Display;

/// What a command returns.
pub(crate) type Outcome = Result<Finished, Failure>;

/// A command that ran to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Finished {
    /// Status 0.
    Done,
    /// Status 1: there are findings, or a threshold was missed.
    Findings,
}

/// A command that could not do its job, and what to tell the user.
#[derive(Debug)]
pub enum Failure {
    /// Status 2: bad usage or input.
    Input(String),
    /// Status 3: a model, server or disk let us down.
    Unfinished(String),
}

impl Failure {
    pub fn input(cause: impl Display) -> Self {
        Self::Input(cause.to_string())
    }

    pub fn unfinished(cause: impl Display) -> Self {
        Self::Unfinished(cause.to_string())
    }
}
