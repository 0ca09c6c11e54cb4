//! Where each client keeps its servers.

use std::io;
use std::path::{Path, PathBuf};

/// An MCP client whose files can be found without being named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Gemini,
    OpenCode,
    VsCode,
}

/// A file that may list servers.
#[derive(Debug, Clone)]
pub struct ConfigFile {
    pub path: PathBuf,
    /// The folder that the user is working in. `None` means every project that the file has servers for.
    folder: Option<PathBuf>,
}

impl ConfigFile {
    /// A file that the user named, with every server in it.
    pub fn named(path: PathBuf) -> Self {
        Self { path, folder: None }
    }

    /// Claude Code keeps all projects' private servers in one file, and a policy is written for one project.
    pub(super) fn covers(&self, project: Option<&str>) -> bool {
        let (Some(folder), Some(project)) = (&self.folder, project) else { return true };
        wardsmith_gateway::layout::is_within(folder, project)
    }
}

impl Client {
    /// The files that it reads for this user and for the project in the current folder. Some may not exist.
    pub fn files(self) -> io::Result<Vec<ConfigFile>> {
        let home = std::env::home_dir().ok_or_else(|| io::Error::other("this user has no home folder"))?;
        let here = dunce::canonicalize(std::env::current_dir()?)?;
        let paths = match self {
            Self::ClaudeDesktop => vec![applications(&home).join("Claude/claude_desktop_config.json")],
            Self::ClaudeCode => {
                let own = folder_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.clone()).join(".claude.json");
                [own].into_iter().chain(upward(&here, &home).map(|folder| folder.join(".mcp.json"))).collect()
            }
            Self::Gemini => vec![home.join(".gemini/settings.json"), here.join(".gemini/settings.json")],
            Self::OpenCode => {
                let own = folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")).join("opencode");
                let projects = upward(&here, &home).flat_map(|folder| [folder.to_owned(), folder.join(".opencode")]);
                let folders = [own.clone()].into_iter().chain(folder_in("OPENCODE_CONFIG_DIR")).chain(projects);
                let files =
                    folders.flat_map(|folder| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
                files.chain([own.join("config.json")]).chain(folder_in("OPENCODE_CONFIG")).collect()
            }
            Self::Cursor => vec![home.join(".cursor/mcp.json"), here.join(".cursor/mcp.json")],
            Self::VsCode => {
                let mut folders = Vec::new();
                for edition in ["Code", "Code - Insiders"] {
                    let user = applications(&home).join(edition).join("User");
                    let profiles = user.join("profiles").read_dir().into_iter().flatten().flatten();
                    folders.push(user);
                    folders.extend(profiles.map(|profile| profile.path()));
                }
                folders.sort();
                folders.push(here.join(".vscode"));
                let own = folders.iter().flat_map(|folder| [folder.join("mcp.json"), folder.join("settings.json")]);
                own.chain([here.join(".mcp.json")]).collect()
            }
        };
        Ok(paths.into_iter().map(|path| ConfigFile { path, folder: Some(here.clone()) }).collect())
    }
}

/// A folder, and those above it that a client searches too. Those above the home folder are not this user's to edit.
fn upward<'a>(here: &'a Path, home: &'a Path) -> impl Iterator<Item = &'a Path> {
    here.ancestors().take_while(move |folder| *folder == here || *folder == home || !home.starts_with(folder))
}

/// Where desktop applications keep their settings.
fn applications(home: &Path) -> PathBuf {
    if cfg!(target_os = "macos") {
        home.join("Library/Application Support")
    } else if cfg!(windows) {
        folder_in("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming"))
    } else {
        folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"))
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}
