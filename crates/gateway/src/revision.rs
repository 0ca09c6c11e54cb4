//! The revisions of the protocol, and the `_meta` keys that stand in for the handshake in the newest.

use serde_json::{Value, json};

pub(crate) mod key {
    pub(crate) const VERSION: &str = "io.modelcontextprotocol/protocolVersion";
    pub(crate) const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
    pub(crate) const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
    pub(crate) const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
    pub(crate) const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
    pub(crate) const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";
    pub(crate) const TASKS: &str = "io.modelcontextprotocol/tasks";
    pub(crate) const PROGRESS: &str = "progressToken";
}

/// A revision that we speak. Later ones compare greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Revision(&'static str);

impl Revision {
    pub(crate) const STATELESS: Self = Self("2026-07-28");
    pub(crate) const LAST_HANDSHAKE: Self = Self("2025-11-25");
    pub(crate) const ALL: [Self; 5] =
        [Self::STATELESS, Self::LAST_HANDSHAKE, Self("2025-06-18"), Self("2025-03-26"), Self("2024-11-05")];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.0 == name)
    }

    pub(crate) fn name(self) -> &'static str {
        self.0
    }

    pub(crate) fn is_stateless(self) -> bool {
        self >= Self::STATELESS
    }

    /// Whether this revision's tool definitions have no place for a field that another's have.
    pub(crate) fn lacks_tool_field(self, field: &str) -> bool {
        match field {
            "annotations" => self.0 < "2025-03-26",
            "title" | "outputSchema" | "_meta" => self.0 < "2025-06-18",
            "icons" => self < Self::LAST_HANDSHAKE,
            "execution" => self != Self::LAST_HANDSHAKE,
            _ => false,
        }
    }
}

/// How we name ourselves, as a client or a server.
pub(crate) fn our_info() -> Value {
    json!({"name": "wardsmith", "version": env!("CARGO_PKG_VERSION")})
}
