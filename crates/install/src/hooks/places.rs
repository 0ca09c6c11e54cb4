//! Where each host keeps its hooks.

use std::io;
use std::path::{Path, PathBuf};

use wardsmith_hook::Host;

/// A file that holds, or would hold, our hooks for one host.
#[derive(Debug, Clone)]
pub struct HookFile {
    pub host: Host,
    pub path: PathBuf,
    /// The project that it is for. `None` means all of the user's.
    pub project: Option<PathBuf>,
}

impl HookFile {
    pub fn new(host: Host, project: Option<&Path>) -> io::Result<Self> {
        let (users, projects) = match host {
            // The hook names this machine's paths, so it goes in the file that is not shared.
            Host::ClaudeCode => ("settings.json", ".claude/settings.local.json"),
            Host::Codex => ("hooks.json", ".codex/hooks.json"),
            Host::Gemini => ("settings.json", ".gemini/settings.json"),
            Host::Copilot => ("hooks/wardsmith.json", ".github/hooks/wardsmith.json"),
            Host::OpenCode => ("plugins/wardsmith.js", ".opencode/plugins/wardsmith.js"),
            Host::Cursor => ("hooks.json", ".cursor/hooks.json"),
        };
        let path = match project {
            Some(project) => project.join(projects),
            None => user_folder(host)?.join(users),
        };
        Ok(Self { host, path, project: project.map(Path::to_owned) })
    }

    /// Each file in which a host that works in this project could find our hooks.
    pub fn all(host: Host, project: &Path) -> io::Result<Vec<Self>> {
        let mut files = vec![Self::new(host, None)?, Self::new(host, Some(project))?];
        if host == Host::ClaudeCode {
            files.push(Self { host, path: project.join(".claude/settings.json"), project: Some(project.to_owned()) });
        }
        // In the home folder, a project's file is the user's.
        let users = files[0].path.clone();
        files.retain(|file| file.project.is_none() || file.path != users);
        Ok(files)
    }
}

/// Whether this user seems to have the host: its settings, or its program.
pub fn is_present(host: Host) -> bool {
    let programs: &[&str] = match host {
        Host::ClaudeCode => &["claude"],
        Host::Cursor => &["cursor", "cursor-agent"],
        _ => &[host.name()],
    };
    let is_there = |program: &Path| ["", "exe", "cmd"].iter().any(|end| program.with_extension(end).is_file());
    let path = std::env::var_os("PATH").unwrap_or_default();
    user_folder(host).is_ok_and(|folder| folder.is_dir())
        || std::env::split_paths(&path).any(|folder| programs.iter().any(|program| is_there(&folder.join(program))))
}

pub(super) fn home() -> io::Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| io::Error::other("this user has no home folder"))
}

pub(super) fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The folder of the user's own settings.
pub(super) fn user_folder(host: Host) -> io::Result<PathBuf> {
    let home = home()?;
    Ok(match host {
        Host::ClaudeCode => folder_in("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")),
        Host::Codex => folder_in("CODEX_HOME").unwrap_or(home.join(".codex")),
        Host::Gemini => folder_in("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini"),
        Host::Copilot => folder_in("COPILOT_HOME").unwrap_or(home.join(".copilot")),
        Host::OpenCode => folder_in("XDG_CONFIG_HOME").unwrap_or(home.join(".config")).join("opencode"),
        Host::Cursor => home.join(".cursor"),
    })
}
