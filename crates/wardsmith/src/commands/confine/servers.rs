//! Has the servers that we start run under `wardsmith confine`.

use std::path::{Path, PathBuf};

use wardsmith_checkpoint::{Checkpoint, PolicyFile};
use wardsmith_confine::{Level, Spec};
use wardsmith_core::matching::wildcard;
use wardsmith_gateway::{Endpoint, Server};
use wardsmith_policy::draft::Draft;

use super::guarding;
use crate::exit::Failure;
use crate::terminal::one_line;

/// Keeps each server from the checkpoint's files, and confines it further if the policy says so.
pub(crate) fn behind_a_gateway(
    mut servers: Vec<Server>,
    policy: &PolicyFile,
    checkpoint: &Checkpoint,
) -> Result<Vec<Server>, Failure> {
    let policy = policy.current();
    let entries = &policy.draft().confine.servers;
    for server in &mut servers {
        let mut spec = guarding(Level::Guard, policy.draft());
        for (path, is_readable) in checkpoint.protected().files() {
            if is_readable { &mut spec.frozen } else { &mut spec.hidden }.push(path);
        }
        let (name, is_local) = (server.name.clone(), server.command_line().is_some());
        let entry = entries.iter().find(|(pattern, _)| wildcard(pattern, &name)).map(|(_, entry)| entry);
        let obstacle = match entry.filter(|_| is_local) {
            None => confine(server, spec)?,
            Some(entry) if entry.danger_unconfined => Some("the policy says so".into()),
            Some(entry) => {
                spec.narrow_to(entry);
                if let Some(why) = confine(server, spec)? {
                    return Err(Failure::unfinished(format!(
                        "server `{name}` cannot be confined as the policy asks: {why}"
                    )));
                }
                None
            }
        };
        if let Some(why) = obstacle {
            tracing::warn!("SERVER `{name}` IS NOT CONFINED, and can change Wardsmith's state, logs and policy: {why}");
        }
    }
    let is_unused = |pattern: &&String| !servers.is_empty() && !servers.iter().any(|one| wildcard(pattern, &one.name));
    for pattern in entries.keys().filter(is_unused) {
        tracing::warn!("`confine.servers` names `{pattern}`, and this gateway has no such server; see --name");
    }
    Ok(servers)
}

/// Keeps servers that nobody has judged yet from the user's secret files.
pub(crate) fn to_be_listed(mut servers: Vec<Server>, is_trusted: bool) -> Result<Vec<Server>, Failure> {
    for server in servers.iter_mut().filter(|_| !is_trusted) {
        // The server is in a container then, and the client needs its logins to fetch it.
        let is_docker = program_of(server).is_some_and(|program| program.ends_with("docker"));
        let level = if is_docker { Level::Guard } else { Level::Secrets };
        if let Some(why) = confine(server, guarding(level, &Draft::default()))? {
            let name = one_line(&server.name);
            eprintln!("warning: SERVER `{name}` IS NOT CONFINED, and can read your secret files: {why}");
        }
    }
    Ok(servers)
}

/// Puts our own command before a server's, or says why it cannot.
fn confine(server: &mut Server, mut spec: Spec) -> Result<Option<String>, Failure> {
    // A program that is missing is reported by whoever starts it.
    let Some(program) = program_of(server) else { return Ok(None) };
    let Endpoint::Command { words, env, .. } = &mut server.endpoint else { return Ok(None) };
    let ours = crate::program().and_then(std::path::absolute).map_err(Failure::unfinished)?;
    // A gateway needs its state, and confines its own servers.
    let is_ours = ours.canonicalize().ok() == program.canonicalize().ok();
    if is_ours && spec.level != Level::Workspace && words.get(1).is_some_and(|word| word == "gateway") {
        return Ok(None);
    }
    let support = wardsmith_confine::support();
    if !(if spec.level == Level::Workspace { support.confine } else { support.servers }) {
        return Ok(support.reason);
    }
    if needs_privileges(&program) {
        return Ok(Some("its program gains privileges when it starts, which no confined program can".into()));
    }
    // A container's client only asks a daemon, whose socket a confined program cannot reach.
    if spec.level == Level::Workspace && program.ends_with("docker") {
        return Ok(Some("it runs in a container; limit that with docker's own options".into()));
    }
    spec.variables.extend(env.keys().cloned());
    let spec = serde_json::to_string(&spec).map_err(Failure::unfinished)?;
    let ours = ours.to_str().ok_or_else(|| Failure::unfinished("the path of this program is not UTF-8"))?;
    words.splice(..0, [ours, "confine", "--spec", &spec, "--"].map(str::to_owned));
    Ok(None)
}

/// The file that a server's command runs.
fn program_of(server: &Server) -> Option<PathBuf> {
    let Endpoint::Command { words, env, cwd, .. } = &server.endpoint else { return None };
    let program = Path::new(words.first()?);
    // Other systems find programs by rules of their own, and confine none.
    if !cfg!(target_os = "linux") {
        return Some(program.to_owned());
    }
    let path = env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH")).unwrap_or("/bin:/usr/bin".into());
    let folders = match program.components().count() {
        1 => std::env::split_paths(&path).collect(),
        _ => vec![PathBuf::new()],
    };
    let start = cwd.clone().unwrap_or_default();
    folders.iter().map(|folder| start.join(folder).join(program)).find(|file| file.is_file())
}

/// Whether a program is set-user-id, or is known to start through one that is.
fn needs_privileges(program: &Path) -> bool {
    let real = program.canonicalize().unwrap_or_default();
    #[cfg(unix)]
    if real.metadata().is_ok_and(|about| std::os::unix::fs::MetadataExt::mode(&about) & 0o4000 != 0) {
        return true;
    }
    real.starts_with("/usr") && ["snap", "podman", "flatpak"].iter().any(|name| real.ends_with(name))
}
