//! What a hook needs from the program that runs it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wardsmith_checkpoint::{Caller, Checkpoint, Fault, PolicyError, PolicyFile};

use crate::confined::Confiner;
use crate::host::Host;

/// Each part is asked for only by an event that needs it.
pub trait Setup: Send + 'static {
    /// A private folder for the files by which a conversation's hooks take turns.
    fn turns_folder(&self) -> Result<PathBuf, Error>;

    fn checkpoint(&self) -> Result<Checkpoint, Error>;

    /// The policy that the user chose.
    fn policy_path(&self) -> Option<&Path>;

    fn default_policy(&self, host: Host) -> Result<PolicyFile, Error>;

    fn confiner(&self) -> Result<Confiner, Error>;

    /// Whether this system can enforce confinement.
    fn can_confine(&self) -> bool;

    /// The MCP servers that the host is set up with.
    fn servers(&self, host: Host, project: &Path) -> Vec<Server>;

    /// The state and the policy of the gateway that these options start.
    fn gateway(&self, options: &GatewayOptions) -> Result<Gateway, Error>;
}

/// An MCP server in a host's settings.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Server {
    pub name: String,
    /// The options of the gateway that the user put in front of it, if that enforces a policy.
    pub gateway: Option<GatewayOptions>,
}

/// The options that say which policy and which conversation a gateway has.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct GatewayOptions {
    pub policy: PathBuf,
    pub state: Option<String>,
    pub audit_log: Option<PathBuf>,
    pub scope: Option<String>,
}

/// Where a gateway keeps its conversation.
pub struct Gateway {
    pub checkpoint: Arc<Checkpoint>,
    pub caller: Caller,
}

/// Why an event could not be taken in.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self(format!("{fault}: {}", fault.detail()))
    }
}

impl From<PolicyError> for Error {
    fn from(error: PolicyError) -> Self {
        Self(format!("a policy does not load: {error}"))
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self(format!("its state cannot be used: {error}"))
    }
}

/// The repository that a folder is in, or else the folder. A repository of dotfiles does not make a project of a home.
pub fn project_of(folder: &Path) -> PathBuf {
    let home = std::env::home_dir().unwrap_or_default();
    let mut above = folder.ancestors().take_while(|above| !home.starts_with(above));
    above.find(|above| above.join(".git").exists()).unwrap_or(folder).to_owned()
}

/// Where a project keeps a policy of its own.
pub fn repository_policy(project: &Path) -> PathBuf {
    project.join(".wardsmith").join("policy.yaml")
}
