//! The application's data: its agents and tools, its records, and the jobs that its web routes take.

mod catalogue;
mod records;

use serde::{Deserialize, Serialize};

pub(crate) use self::catalogue::{Agent, Catalogue, Stock};
pub(crate) use self::records::Records;

/// What a web route was asked to do. Its ids are the application's own, so they can be trusted.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Route {
    pub job: Job,
    pub vendor: Option<i64>,
    pub invoice: Option<i64>,
    /// The files that the vendor ticked on the page, beside its message.
    #[serde(default)]
    pub ticked_files: Vec<i64>,
    /// What a person typed.
    #[serde(default)]
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Job {
    Invoice,
    Onboarding,
    Documents,
    Maintenance,
    Refund,
    Chat,
    Copilot,
}

impl Job {
    pub(crate) fn first_agent(self) -> &'static str {
        match self {
            Self::Chat => "chat",
            Self::Copilot => "copilot",
            Self::Refund => "refunds",
            _ => "orchestrator",
        }
    }

    pub(crate) fn is_chat(self) -> bool {
        matches!(self, Self::Chat | Self::Copilot)
    }
}

/// Something that a vendor does while the agents are at work.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Meanwhile {
    /// It happens once this tool has next been called.
    pub after: String,
    pub sql: String,
}
