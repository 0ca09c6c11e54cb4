//! Where a hook finds its state, its policies and the rest of Wardsmith.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wardsmith_checkpoint::{Caller, Checkpoint, Home, PolicyFile, Settings};
use wardsmith_hook::{CONVERSATION_LIFE, Confiner, Error, Gateway, GatewayOptions, Host, Server, Setup};

use super::Hook;
use crate::commands::gateway::place::Place;
use crate::exit::Failure;

const TURNS: &str = "turns";

impl Hook {
    fn place(&self) -> Place {
        Place::of_hooks(self.policy.clone(), self.state.clone(), self.audit_log.clone())
    }

    /// The SQLite file that `--state` names.
    fn state_file(&self) -> Option<PathBuf> {
        let path = Path::new(self.state.as_deref().filter(|state| !state.contains("://"))?);
        Some(if path.is_dir() { path.join("state.db") } else { path.to_owned() })
    }
}

impl Setup for Hook {
    fn turns_folder(&self) -> Result<PathBuf, Error> {
        // Not in the policy's own folder: one that has gone missing has none, and what is missed meanwhile still counts.
        let state = self.state_file().map_or_else(|| Home::of_hooks().map(|home| home.state()), Ok)?;
        Ok(state.with_added_extension(TURNS))
    }

    fn checkpoint(&self) -> Result<Checkpoint, Error> {
        Ok(Checkpoint::new(Settings { forget_after: CONVERSATION_LIFE, ..self.place().settings()? }))
    }

    fn policy_path(&self) -> Option<&Path> {
        self.policy.as_deref()
    }

    fn default_policy(&self, host: Host) -> Result<PolicyFile, Error> {
        wardsmith_lab::host_policy(host.name()).map(PolicyFile::fixed).map_err(|error| Error(error.to_string()))
    }

    fn confiner(&self) -> Result<Confiner, Error> {
        let policy = self.policy.as_deref().map(std::path::absolute).transpose()?;
        let state = self.state_file().map(|file| [file.with_added_extension(TURNS), file]);
        let hidden = state.into_iter().flatten().chain(self.audit_log.clone()).map(std::path::absolute);
        let hidden = hidden.collect::<Result<_, _>>()?;
        Ok(Confiner { program: std::path::absolute(crate::program()?)?, policy, hidden })
    }

    fn can_confine(&self) -> bool {
        wardsmith_confine::support().confine
    }

    fn servers(&self, host: Host, project: &Path) -> Vec<Server> {
        wardsmith_install::hooks::servers(host, project)
    }

    fn gateway(&self, options: &GatewayOptions) -> Result<Gateway, Error> {
        let GatewayOptions { policy, state, audit_log, scope } = options.clone();
        let (scope, file) = (scope.unwrap_or_else(|| "local".into()), Arc::new(PolicyFile::open(&policy)?));
        let checkpoint = Arc::new(Checkpoint::new(Place::new(Some(policy), state, audit_log).settings()?));
        Ok(Gateway { checkpoint, caller: Caller { name: "local".into(), scope, policy: file } })
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (Failure::Input(why) | Failure::Unfinished(why)) = failure;
        Self(why)
    }
}
