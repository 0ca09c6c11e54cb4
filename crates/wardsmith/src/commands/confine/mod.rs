//! `wardsmith confine`.

pub(crate) mod servers;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wardsmith_checkpoint::Home;
use wardsmith_confine::{Error, Level, Spec};
use wardsmith_policy::draft::Draft;

use crate::exit::{Failure, Outcome};
use crate::files;
use crate::terminal::one_line;

/// Run a program without the network, secret files or a way to write outside its workspace
#[derive(clap::Args)]
#[command(after_help = "The exit status is the program's, or 3 if this machine cannot confine it.

Examples:
  wardsmith confine -- cargo test
  wardsmith confine --host packages.example.com -- npm install
  wardsmith confine --policy guard/policy.yaml --read ../shared -- pytest")]
pub(crate) struct Confine {
    /// A policy, for its workspace, hosts, secret paths and deny rules
    #[arg(short, long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The folder that it may change [default: the policy's, or the current folder]
    #[arg(long, value_name = "DIR")]
    workspace: Vec<PathBuf>,
    /// A host that it may reach: NAME, *.DOMAIN or an address, with or without :PORT
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
    /// A further file or folder that it may read, secret files aside
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,
    /// A further folder that it may change
    #[arg(long, value_name = "DIR")]
    write: Vec<PathBuf>,
    /// A variable that it is given although it looks secret
    #[arg(long, value_name = "NAME")]
    env: Vec<String>,
    /// A further file or folder that it can neither read nor change, such as a state or log that is kept elsewhere
    #[arg(long, value_name = "PATH")]
    hide: Vec<PathBuf>,
    /// The whole confinement as JSON, which is how Wardsmith starts a server
    #[arg(long, hide = true, conflicts_with_all = ["policy", "workspace", "host", "read", "write", "env", "hide"])]
    spec: Option<String>,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Confine {
    pub(crate) fn run(self) -> Outcome {
        let spec = match &self.spec {
            Some(json) => serde_json::from_str(json).map_err(Failure::input)?,
            None => self.spec()?,
        };
        let tell = |line: &str| {
            // A closed standard error must not keep what the command left from being tidied.
            let _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                format!("wardsmith confine: {}\n", one_line(line)).as_bytes(),
            );
        };
        match wardsmith_confine::run(&spec, &self.command, tell) {
            Ok(status) => std::process::exit(status.into()),
            Err(error @ Error::Input(_)) => Err(Failure::input(error)),
            Err(error) => Err(Failure::unfinished(error)),
        }
    }

    fn spec(&self) -> Result<Spec, Failure> {
        let draft = self.policy.as_deref().map(read_draft).transpose()?.unwrap_or_default();
        let mut spec = guarding(Level::Workspace, &draft);
        if !self.workspace.is_empty() {
            spec.workspace.clone_from(&self.workspace);
        }
        if let Some(missing) = self.read.iter().find(|path| !path.exists()) {
            return Err(Failure::input(format!("there is nothing at {}", missing.display())));
        }
        spec.hosts.extend_from_slice(&self.host);
        spec.read.extend_from_slice(&self.read);
        spec.write.extend_from_slice(&self.write);
        spec.variables.extend_from_slice(&self.env);
        let state = std::env::var_os("WARDSMITH_STATE").map(PathBuf::from);
        spec.hidden.extend(self.hide.iter().chain(&state).flat_map(|path| with_journals(path)));
        spec.frozen.extend(self.policy.iter().flat_map(|policy| [policy.clone(), files::lock_path(policy)]));
        spec.frozen.extend(crate::program());
        Ok(spec)
    }
}

/// What a policy says, with the folder of Wardsmith's states, keys and logs hidden.
fn guarding(level: Level, policy: &Draft) -> Spec {
    let mut spec = Spec::new(level, policy);
    spec.hidden.extend(Home::root());
    spec.caches = Home::root().ok().map(|root| root.join("confined"));
    spec
}

/// A file, and those that SQLite would keep beside it.
fn with_journals(path: &Path) -> [PathBuf; 4] {
    ["", "-wal", "-shm", "-journal"].map(|ending| OsString::from_iter([path.as_os_str(), ending.as_ref()]).into())
}

/// Reads a policy without checking it against its tools, which no confined program is given and which takes long.
fn read_draft(path: &Path) -> Result<Draft, Failure> {
    if path.is_dir() {
        return Err(files::folder_for_policy(path));
    }
    let text = files::read_text(path)?;
    wardsmith_core::yaml::parse_policy(&text).map_err(|problem| files::rejection(path, &text, &[problem]))
}
