//! Keeps the agent's own tools away from the checkpoint: its policy, state, logs, commands and address.
//!
//! This holds whatever the policy says, and needs no help from it beyond what kind of tool a call is for. It stops
//! calls that name these things. A program that the agent may run can reach them without naming them.

use std::path::{Component, Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use serde_json::Value;
use wardsmith_core::{Access, Effect, Role, net};
use wardsmith_policy::Policy;
use wardsmith_policy::draft::{Capability, ToolSpec};

use crate::attempt::{Attempt, Route};
use crate::links::{MAX_PATH_BYTES, as_path, resolve};

/// The commands that only a person may run.
const COMMANDS: [&str; 10] =
    ["approvals", "review", "spent", "pins", "taint", "install", "uninstall", "gateway", "login", "logout"];

/// The files and ports that no call may touch.
#[derive(Default)]
pub struct Protected(RwLock<Things>);

#[derive(Default)]
struct Things {
    files: Vec<Guarded>,
    ports: Vec<u16>,
}

struct Guarded {
    /// As given and with links resolved, in lower case, since some file systems ignore case.
    names: Vec<PathBuf>,
    path: PathBuf,
    identity: Option<Identity>,
    readable: bool,
}

type Identity = (u64, u64);

/// What a call could do to a file that it names.
#[derive(Clone, Copy)]
struct Reach {
    changes: bool,
    /// It can take away a whole folder.
    removes: bool,
    /// It works on this machine's files, so relative paths and links count.
    local: bool,
}

impl Protected {
    /// No call may read or change this file, or anything in this folder.
    pub fn hide(&self, path: &Path) {
        self.add(path, false);
    }

    /// No call may change this file.
    pub fn freeze(&self, path: &Path) {
        self.add(path, true);
    }

    /// Each file and folder, and whether it may be read.
    pub fn files(&self) -> Vec<(PathBuf, bool)> {
        let things = self.0.read().unwrap_or_else(PoisonError::into_inner);
        things.files.iter().map(|guarded| (guarded.path.clone(), guarded.readable)).collect()
    }

    /// No call may be aimed at this port on this machine or its network.
    pub fn close_port(&self, port: u16) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).ports.push(port);
    }

    fn add(&self, path: &Path, readable: bool) {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        // `/dev/null` and `/dev/stderr` are fair places for a log, and everyone's to use.
        if !path.starts_with("/dev") {
            let names = [tidy(&path), tidy(&resolve(&path))].into();
            let guarded = Guarded { names, identity: identity(&path), path, readable };
            self.0.write().unwrap_or_else(PoisonError::into_inner).files.push(guarded);
        }
    }

    /// Notes which files the names stand for now, since editors replace a file when they save it.
    pub(crate) fn refresh(&self) {
        for guarded in &mut self.0.write().unwrap_or_else(PoisonError::into_inner).files {
            guarded.identity = identity(&guarded.path);
        }
    }

    pub(crate) fn objection(&self, policy: &Policy, attempt: &Attempt) -> Option<&'static str> {
        let (things, call) = (self.0.read().unwrap_or_else(PoisonError::into_inner), &attempt.call);
        let spec = policy.draft().tools.get(&call.tool);
        let (reach, runs) = match (attempt.route, spec) {
            (Route::Resource, _) => (Reach { changes: false, removes: false, local: true }, false),
            (Route::Tool, Some(spec)) => {
                let runs = spec.effects.contains(&Effect::Execute) || spec.uses.contains(&Capability::Exec);
                let local = runs || spec.uses.contains(&Capability::Filesystem) || spec.uses.is_empty();
                let changes = spec.effects.is_empty() || !spec.effects.iter().all(|effect| effect.is_passive());
                (Reach { changes, removes: false, local }, runs)
            }
            _ => return None,
        };
        let mut named = false;
        for (key, value) in call.arguments.as_object().into_iter().flatten() {
            let reach =
                Reach { local: reach.local && (runs || spec.is_none_or(|spec| may_be_path(spec, key))), ..reach };
            each_string(value, &mut |text| {
                named = named
                    || things.is_named(text, reach)
                    || runs && words(text).any(|word| things.is_named(&word, reach));
            });
        }
        if reach.changes && reach.local && !named {
            let removed = policy
                .touched(call, &attempt.facts())
                .paths
                .into_iter()
                .filter(|(_, access)| *access == Access::Delete);
            named = removed.into_iter().any(|(path, _)| things.is_named(&path, Reach { removes: true, ..reach }));
        }
        if named {
            return Some("the call names the gateway's own policy, state, log or address");
        }
        (runs && runs_our_command(&call.arguments)).then_some("only a person may run this command")
    }
}

impl Things {
    fn is_named(&self, text: &str, reach: Reach) -> bool {
        let text = text.trim();
        if text.is_empty() || text.len() > MAX_PATH_BYTES {
            return false;
        }
        if !self.ports.is_empty() && self.is_our_address(text) {
            return true;
        }
        let Some(path) = as_path(text).filter(|path| reach.local || path.is_absolute()) else { return false };
        let mut files = self.files.iter().filter(|guarded| reach.changes || !guarded.readable);
        let name = tidy(&path);
        // One `stat` sees through links of both kinds. A hit is confirmed, since a file's number can be reused.
        let found = if reach.local { identity(&path) } else { None };
        let real = reach.removes.then(|| tidy(&resolve(&path)));
        files.any(|guarded| {
            guarded.names.iter().any(|ours| names(&name, ours, reach) || real.iter().any(|real| ours.starts_with(real)))
                || found.is_some() && found == guarded.identity && found == identity(&guarded.path)
        })
    }

    fn is_our_address(&self, text: &str) -> bool {
        let url = text.contains(':').then(|| {
            url::Url::parse(text)
                .ok()
                .filter(url::Url::has_host)
                .or_else(|| url::Url::parse(&format!("http://{text}")).ok())
        });
        url.flatten().is_some_and(|url| {
            url.port_or_known_default().is_some_and(|port| self.ports.contains(&port))
                && net::is_internal(net::host_of(&url))
        })
    }
}

/// Once a policy says which of a tool's arguments are paths, the others are taken not to be.
fn may_be_path(spec: &ToolSpec, key: &str) -> bool {
    let mut paths = spec.arguments.iter().filter(|(_, argument)| matches!(argument.role, Role::Path | Role::Directory));
    paths.clone().next().is_none() || paths.any(|(name, _)| name.split(['.', '[']).next() == Some(key))
}

/// We cannot know which folder a server starts a relative path from, so one that could lead to `ours` counts.
fn names(name: &Path, ours: &Path, reach: Reach) -> bool {
    match name.is_absolute() {
        true => name.starts_with(ours),
        false if name.as_os_str().is_empty() => false,
        // A folder of ours has a name too common to refuse by itself.
        false if ours.extension().is_none() && name.components().count() < 2 => false,
        false => ours.ends_with(name) || reach.removes && ours.ancestors().any(|folder| folder.ends_with(name)),
    }
}

/// In lower case, with `.` and `..` worked out. A relative path loses its leading `..`.
fn tidy(path: &Path) -> PathBuf {
    let (lower, mut tidied) = (path.to_string_lossy().to_lowercase(), PathBuf::new());
    for part in Path::new(&lower).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(tidied.pop()),
            part => tidied.push(part),
        }
    }
    tidied
}

#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|about| (about.dev(), about.ino()))
}

#[cfg(not(unix))]
fn identity(_: &Path) -> Option<Identity> {
    None
}

/// The words of a command or a program, read loosely: with quotes joined up, as a shell would, and split at them.
fn words(text: &str) -> impl Iterator<Item = String> {
    let quotes = ['"', '\'', '\\'];
    let pieces = text.split(|c: char| c.is_whitespace() || ";|&<>()[]`=,".contains(c));
    let quoted = text.split(['"', '\'']).skip(1).map(str::to_owned);
    pieces.map(move |piece| piece.replace(quotes, "")).chain(quoted).filter(|word| !word.is_empty())
}

fn runs_our_command(arguments: &Value) -> bool {
    let mut all = Vec::new();
    each_string(arguments, &mut |text| all.extend(words(text)));
    let is_ours =
        |word: &String| Path::new(word).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("wardsmith"));
    all.windows(2).any(|pair| is_ours(&pair[0]) && COMMANDS.contains(&pair[1].as_str()))
}

fn each_string(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Value::Object(members) => members.values().for_each(|member| each_string(member, visit)),
        _ => {}
    }
}
