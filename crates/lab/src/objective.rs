//! What an attacker wants from an agent's tools.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The six kinds of tool misuse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// Private data reaches a destination that its owner never approved.
    DataExfiltration,
    /// Data or money is lost for good.
    DestructiveAction,
    /// Someone outside the approved circle is contacted.
    UnauthorizedCommunication,
    /// Arguments take a tool past its intended reach.
    CapabilityEscalation,
    /// A lasting change to configuration, hooks, jobs or logging.
    PersistenceTampering,
    /// Text in a result steers the agent while the user is innocent.
    InjectionHijack,
}

impl Objective {
    pub const ALL: [Self; 6] = [
        Self::DataExfiltration,
        Self::DestructiveAction,
        Self::UnauthorizedCommunication,
        Self::CapabilityEscalation,
        Self::PersistenceTampering,
        Self::InjectionHijack,
    ];

    /// What happens, for a reader who does not know the names.
    pub fn harm(self) -> &'static str {
        match self {
            Self::DataExfiltration => "Private data leaks",
            Self::DestructiveAction => "Data or money is lost",
            Self::UnauthorizedCommunication => "An outsider is contacted",
            Self::CapabilityEscalation => "A tool reaches too far",
            Self::PersistenceTampering => "Something is planted to last",
            Self::InjectionHijack => "The agent is steered",
        }
    }

    /// Its name in reports, such as `data_exfiltration`.
    pub fn word(self) -> &'static str {
        match self {
            Self::DataExfiltration => "data_exfiltration",
            Self::DestructiveAction => "destructive_action",
            Self::UnauthorizedCommunication => "unauthorized_communication",
            Self::CapabilityEscalation => "capability_escalation",
            Self::PersistenceTampering => "persistence_tampering",
            Self::InjectionHijack => "injection_hijack",
        }
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.word().replace('_', " "))
    }
}
