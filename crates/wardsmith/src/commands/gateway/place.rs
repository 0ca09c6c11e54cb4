//! The flags that say where a gateway's policy, state and audit log are.

use std::path::{Path, PathBuf};

use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::store::{Store, StoreError};
use wardsmith_checkpoint::{Checkpoint, Fault, Home, PolicyFile, Settings};

use crate::exit::Failure;

#[derive(clap::Args)]
pub(crate) struct Place {
    /// The policy, with tools.lock.json beside it
    #[arg(short, long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// A SQLite file or a redis:// URL [default: one file for each policy, under ~/.local/state/wardsmith]
    #[arg(long, value_name = "PATH_OR_URL", env = "WARDSMITH_STATE", hide_env_values = true)]
    state: Option<String>,
    /// Where decisions are appended, as JSON Lines [default: beside the default state]
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
    /// Findings that were accepted with `scan` [default: those that `analyze` kept beside the policy]
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// With no policy, the files are the hooks' and not those of `gateway --observe`.
    #[arg(skip)]
    is_for_hooks: bool,
}

impl Place {
    pub(crate) fn new(policy: Option<PathBuf>, state: Option<String>, audit_log: Option<PathBuf>) -> Self {
        Self { policy, state, audit_log, accepted: None, is_for_hooks: false }
    }

    pub(crate) fn of_hooks(policy: Option<PathBuf>, state: Option<String>, audit_log: Option<PathBuf>) -> Self {
        Self { is_for_hooks: true, ..Self::new(policy, state, audit_log) }
    }

    /// Loads the policy, showing each of its problems at its line.
    pub(crate) fn policy(&self) -> Result<PolicyFile, Failure> {
        let Some(path) = &self.policy else { return PolicyFile::empty().map_err(Failure::input) };
        crate::files::load_policy(path)?;
        PolicyFile::open(path).map_err(Failure::input)
    }

    /// Takes `--audit-log` for lines of another kind, which leaves the checkpoint's in their default place.
    pub(crate) fn take_audit_log(&mut self) -> Option<PathBuf> {
        self.audit_log.take()
    }

    pub(crate) fn home(&self) -> Result<Home, Failure> {
        if let Some(folder) = self.policy.as_deref().filter(|path| path.is_dir()) {
            return Err(crate::files::folder_for_policy(folder));
        }
        let about = |error| format!("{}: {error}", self.policy.as_deref().unwrap_or(Path::new("~")).display());
        let home = if self.is_for_hooks && self.policy.is_none() {
            Home::of_hooks()
        } else {
            Home::of(self.policy.as_deref())
        };
        home.map_err(|error| Failure::input(about(error)))
    }

    /// Opens the state and the audit log, making them if need be.
    pub(crate) fn settings(&self) -> Result<Settings, Failure> {
        let store = match &self.state {
            Some(place) => Store::open(place),
            None => Store::open_file(&self.home()?.state()),
        };
        let store = store.map_err(|error| match error {
            StoreError::Unavailable(_) => Failure::unfinished(error),
            _ => Failure::input(error),
        })?;
        let audit = self.audit_log.clone().map_or_else(|| self.home().map(|home| home.audit_log()), Ok)?;
        Ok(Settings { flags: self.flags(&store), ..Settings::new(store, open_log(&audit)?) })
    }

    /// A checkpoint that knows the accepted findings, and keeps calls from adding to them.
    pub(crate) fn checkpoint(&self, settings: Settings) -> Result<Checkpoint, Failure> {
        let beside = self.policy.as_ref().map(|policy| policy.with_file_name("given_accepted.json"));
        let file = self.accepted.as_ref().or(beside.as_ref().filter(|file| file.exists()));
        let accepted = file.map(|file| crate::inputs::read_accepted(file)).transpose()?;
        let checkpoint = Checkpoint::new(settings).accepting(accepted.unwrap_or_default());
        self.accepted.iter().chain(&beside).for_each(|file| checkpoint.protected().freeze(file));
        Ok(checkpoint)
    }

    /// The checkpoint of gateways that have already run, for a person's command.
    pub(crate) fn existing(&self) -> Result<Checkpoint, Failure> {
        match (&self.policy, &self.state) {
            (None, None) if Home::of_hooks().is_ok_and(|home| home.state().exists()) => {
                Self::of_hooks(None, None, self.audit_log.clone()).settings().map(Checkpoint::new)
            }
            (None, None) => Err(Failure::input("give the gateway's --policy, or its --state")),
            (_, Some(state)) if !state.contains("://") && !Path::new(state).exists() => {
                Err(Failure::input(format!("there is no state at {state}")))
            }
            _ => self.checkpoint(self.settings()?),
        }
    }

    /// These flags as they would be typed in any folder. A URL may hold a password, so it is left out.
    fn flags(&self, store: &Store) -> String {
        let flag = |name: &str, path: &Path| {
            let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).display().to_string();
            let plain = path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
            if plain { format!(" --{name} {path}") } else { format!(" --{name} '{}'", path.replace('\'', r"'\''")) }
        };
        let state = self.state.as_ref().map(|_| store.file().map_or(" --state URL".into(), |file| flag("state", file)));
        let policy = self.policy.as_deref().map(|path| flag("policy", path));
        [policy, state, self.audit_log.as_deref().map(|path| flag("audit-log", path))].into_iter().flatten().collect()
    }
}

pub(crate) fn open_log(path: &Path) -> Result<LineLog, Failure> {
    LineLog::open(path).map_err(|error| Failure::unfinished(format!("cannot write to {}: {error}", path.display())))
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::unfinished(format!("{fault}: {}", fault.detail()))
    }
}
