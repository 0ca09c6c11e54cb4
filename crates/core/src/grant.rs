//! What a decision needs to know of a warrant.

use serde_json::Value;

use crate::Call;

/// Authority for one task, such as a verified warrant.
pub trait Grant {
    /// Whether the grant covers a call at a time.
    fn judge(&self, call: &Call, now: u64) -> Result<(), GrantRefusal>;

    /// Whether the grant confines a top-level argument to values that its issuer chose, which gives them a trusted origin.
    fn pins(&self, tool: &str, argument: &str, value: &Value) -> bool;

    /// Whether the grant names the tool, which counts as the request asking for it.
    fn names(&self, tool: &str) -> bool;
}

/// Why a grant does not cover a call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GrantRefusal {
    /// It would, given signed approvals.
    pub needs_approval: bool,
    pub code: String,
    pub reason: String,
}
