//! What a program may touch, as plain data.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wardsmith_core::Condition;
use wardsmith_policy::draft::{Action, ConfinedServer, Draft, Rule};

/// How far a program is confined. Each level includes the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// It cannot touch the `hidden` and `frozen` files. It keeps its network, other files and environment.
    Guard,
    /// Nor can it read the secret files of the home and the current folder.
    Secrets,
    /// It has only the system's programs, its workspace and its hosts.
    Workspace,
}

/// What a program may touch. A relative path starts at the current folder.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Spec {
    pub level: Level,
    /// The folders that it works in. With none, the current folder.
    pub workspace: Vec<PathBuf>,
    /// Further folders that it may change.
    pub write: Vec<PathBuf>,
    /// Further files and folders that it may read.
    pub read: Vec<PathBuf>,
    /// Hosts that it may reach, on a private network too: a name, `*.domain` or an address, with or without a port.
    pub hosts: Vec<String>,
    /// Variables that it is given although they look secret.
    pub variables: Vec<String>,
    /// Files and folders that it can neither read nor change.
    pub hidden: Vec<PathBuf>,
    /// Files and folders that it cannot change.
    pub frozen: Vec<PathBuf>,
    /// A folder under one of `hidden`, where each workspace's caches last between runs.
    pub caches: Option<PathBuf>,
    /// Taken when the spec is made, since a server's own environment may name another.
    pub(crate) home: Option<PathBuf>,
    /// The policy's parties, of which some are hosts.
    pub(crate) inside: Vec<String>,
    pub(crate) known: Vec<String>,
    pub(crate) secret_paths: Vec<String>,
    pub(crate) denied_reads: Vec<Condition>,
    pub(crate) denied_writes: Vec<Condition>,
}

impl Spec {
    /// What a policy says of workspace, hosts and files. A default draft gives the defaults.
    pub fn new(level: Level, policy: &Draft) -> Self {
        // A rule with further conditions is about certain calls, and says nothing of the files as such.
        let denied = |part: fn(&Rule) -> &Option<Condition>| {
            let always = |rule: &&Rule| {
                let parts = [&rule.reads, &rule.writes, &rule.deletes, &rule.reaches, &rule.tables];
                let alone = parts.into_iter().flatten().count() == 1 && rule.when.is_empty() && rule.after.is_empty();
                alone && rule.action == Action::Deny
            };
            policy.rules.iter().filter(always).filter_map(|rule| part(rule).clone()).collect()
        };
        Self {
            level,
            workspace: existing(&policy.workspace),
            write: existing(&policy.confine.write),
            read: existing(&policy.confine.read),
            hosts: policy.confine.hosts.clone(),
            variables: policy.confine.env.clone(),
            hidden: Vec::new(),
            frozen: Vec::new(),
            caches: None,
            home: std::env::home_dir().filter(|home| home.is_absolute()),
            inside: policy.inside.clone(),
            known: policy.known.clone(),
            secret_paths: policy.secrets.paths.clone(),
            denied_reads: denied(|rule| &rule.reads),
            denied_writes: denied(|rule| &rule.writes),
        }
    }

    /// Confines a server to the workspace and hosts of its entry in the policy.
    pub fn narrow_to(&mut self, server: &ConfinedServer) {
        self.level = Level::Workspace;
        if !server.workspace.is_empty() {
            self.workspace = server.workspace.iter().map(|folder| path(folder)).collect();
        }
        if let Some(hosts) = &server.hosts {
            (self.hosts, self.inside, self.known) = (hosts.clone(), Vec::new(), Vec::new());
        }
    }
}

/// A policy is shared between machines, and some of its paths may be another's.
fn existing(paths: &[String]) -> Vec<PathBuf> {
    paths.iter().map(|text| path(text)).filter(|path| path.exists()).collect()
}

/// A path as a policy writes it, where `~` is the home folder.
pub(crate) fn path(text: &str) -> PathBuf {
    let rest = ["~", "$HOME", "${HOME}"].iter().find_map(|home| text.strip_prefix(home));
    match (rest.filter(|rest| rest.is_empty() || rest.starts_with('/')), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest.trim_start_matches('/')),
        _ => text.into(),
    }
}
