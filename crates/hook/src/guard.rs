//! One conversation, under the user's policy and any that its repository adds.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wardsmith_checkpoint::{Caller, Checkpoint, Fault, PolicyFile, Session};
use wardsmith_policy::Place;

use crate::host::Host;
use crate::lineage::Record;
use crate::setup::{Error, Setup, repository_policy};

pub(crate) struct Guard<'a> {
    pub setup: &'a dyn Setup,
    pub host: Host,
    pub checkpoint: &'a Arc<Checkpoint>,
    /// The host's id for the conversation.
    pub root: &'a str,
    pub project: &'a Path,
    /// Where the event happened.
    pub cwd: PathBuf,
    /// The user's policy, and then the repository's. Each has a state of its own, so that what a lax one trusts is not
    /// trusted by the other.
    policies: Vec<Arc<PolicyFile>>,
    /// The user's own policy file, unless the default one is in force.
    pub chosen: Option<&'a Path>,
}

impl<'a> Guard<'a> {
    /// `default` is the host's default policy, if it has been loaded already.
    pub(crate) fn open(
        setup: &'a dyn Setup,
        host: Host,
        checkpoint: &'a Arc<Checkpoint>,
        Record { root, project, .. }: &'a Record,
        default: Option<PolicyFile>,
        cwd: Option<PathBuf>,
    ) -> Result<Self, Error> {
        // Whoever can push to the repository can change a policy in it, however it came to be named.
        let (chosen, named) = match setup.policy_path() {
            Some(path) if is_in_repository(path, project) => (None, Some(path.to_owned())),
            path => (path, None),
        };
        let users = match (chosen, default) {
            (Some(path), _) => PolicyFile::open(path)?,
            (None, Some(loaded)) => loaded,
            (None, None) => setup.default_policy(host)?,
        };
        let usual = repository_policy(project);
        usual.parent().inspect(|folder| checkpoint.protected().freeze(folder));
        let is_another = |path: &PathBuf| {
            path.exists() && chosen.into_iter().chain(named.as_deref()).all(|other| !is_same(path, other))
        };
        let usual = Some(usual).filter(is_another);
        let added = named.iter().chain(&usual).map(|path| PolicyFile::open(path));
        let policies = [Ok(users)].into_iter().chain(added).map(|policy| policy.map(Arc::new));
        let policies = policies.collect::<Result<Vec<_>, _>>()?;
        policies.iter().for_each(|policy| checkpoint.watch(policy));
        let cwd = cwd.unwrap_or_else(|| project.to_owned());
        let guard = Self { setup, host, checkpoint, root, project, cwd, policies, chosen };
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let place = Place { project: text(project), home: std::env::home_dir().as_deref().map(text) };
        guard.tell(|session| session.begin(&place))?;
        Ok(guard)
    }

    /// Drops it without the work of freeing its policies.
    pub(crate) fn abandon(self) {
        std::mem::forget(self.policies);
    }

    /// A session for each policy, the user's first.
    pub(crate) fn sessions(&self) -> impl Iterator<Item = Session<'static>> {
        self.sessions_of(self.root)
    }

    /// Has every policy take something in.
    pub(crate) fn tell(&self, lesson: impl Fn(&mut Session<'static>) -> Result<(), Fault>) -> Result<(), Fault> {
        self.sessions().try_for_each(|mut session| lesson(&mut session))
    }

    /// Takes in what another conversation has read, and none of what it was allowed.
    pub(crate) fn inherit(&self, other: &str) -> Result<(), Fault> {
        self.sessions()
            .zip(self.sessions_of(other))
            .try_for_each(|(mut ours, theirs)| ours.inherit(&theirs.conversation()?.cautions()))
    }

    /// Whether the user's policy has this tool. A repository's must have no say in what a call is called.
    pub(crate) fn lists(&self, tool: &str) -> bool {
        self.policies.first().is_some_and(|policy| policy.current().lock().get(tool).is_some())
    }

    fn sessions_of(&self, root: &str) -> impl Iterator<Item = Session<'static>> {
        self.policies.iter().enumerate().map(move |(rank, policy)| {
            // The rank comes first, so that no id can be chosen to name another policy's state.
            let layer = if rank == 0 { String::new() } else { format!("repository-{rank}:") };
            let scope = format!("{layer}{}:{root}", self.host);
            Session::stored(self.checkpoint, &Caller { name: self.host.name().into(), scope, policy: policy.clone() })
        })
    }
}

fn is_in_repository(path: &Path, project: &Path) -> bool {
    let is_home = std::env::home_dir().is_some_and(|home| home.starts_with(project));
    let real = path.canonicalize().ok().zip(project.canonicalize().ok());
    !is_home
        && project.join(".git").exists()
        && (std::path::absolute(path)
            .is_ok_and(|path| path.starts_with(project) && !path.iter().any(|part| part == ".."))
            || real.is_some_and(|(path, project)| path.starts_with(project)))
}

fn is_same(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
