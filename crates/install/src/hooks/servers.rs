//! The MCP servers that a host is set up with, and which of them have a gateway in front.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_checkpoint::home::append_private;
use wardsmith_checkpoint::{Home, digest};
use wardsmith_gateway::entry::Entry;
use wardsmith_gateway::layout;
use wardsmith_hook::{GatewayOptions, Host, Server};

use super::places::{folder_in, home, user_folder};
use crate::document::Document;
use crate::storage;

/// Moves a gateway's state to where its options do not show it.
const STATE_VARIABLE: &str = "WARDSMITH_STATE";

/// The entries in the user's files and the project's, where a hook has a use for them. A name may come twice.
pub fn servers(host: Host, project: &Path) -> Vec<Server> {
    let (Ok(home), Ok(folder)) = (home(), user_folder(host)) else { return Vec::new() };
    let (users, projects): (Vec<PathBuf>, &[&str]) = match host {
        Host::ClaudeCode => (vec![folder_in("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json")], &[".mcp.json"]),
        Host::Gemini => (vec![folder.join("settings.json")], &[".gemini/settings.json"]),
        Host::Copilot => (vec![folder.join("mcp-config.json")], &[".mcp.json", ".github/mcp.json"]),
        Host::Cursor => (vec![folder.join("mcp.json")], &[".cursor/mcp.json"]),
        Host::OpenCode => {
            (vec![folder.join("opencode.json"), folder.join("opencode.jsonc")], &["opencode.json", "opencode.jsonc"])
        }
        // Its names need no help, and `install` does not wrap its servers.
        Host::Codex => return Vec::new(),
    };
    let files =
        users.into_iter().map(|path| (path, true)).chain(projects.iter().map(|name| (project.join(name), false)));
    let files: Vec<_> = files.map(|(path, is_users)| (text_of(&path), is_users)).collect();
    // This is read for each prompt, and one host's file grows to megabytes.
    if !matches!(host, Host::Copilot | Host::OpenCode) && !files.iter().any(|(text, _)| text.contains("\"gateway\"")) {
        return Vec::new();
    }
    let of_file = |(text, is_users): (String, bool)| {
        listed(&text, project).into_iter().map(move |(name, entry)| {
            // A repository could put a gateway with a lax policy in its own file, to keep the hook from judging.
            let counts = |options: &GatewayOptions| is_users || voucher(options).is_ok_and(|file| file.exists());
            let is_moved = text.contains(STATE_VARIABLE) || std::env::var_os(STATE_VARIABLE).is_some();
            let words = entry.gateway_words().filter(|_| !entry.is_disabled() && !is_moved);
            Server { name, gateway: words.and_then(|words| options(&words)).filter(counts) }
        })
    };
    files.into_iter().flat_map(of_file).collect()
}

/// Notes that the user has chosen the gateway that these words start, so that it counts in a project's file too.
pub fn vouch_for(words: &[String]) -> io::Result<()> {
    options(words).map_or(Ok(()), |options| append_private(&voucher(&options)?).map(drop))
}

/// Each of a file's servers that is switched on, and whether a gateway enforces a policy on it.
pub fn enforced_servers(path: &Path, project: &Path) -> Vec<(String, bool)> {
    let enforces = |words: Vec<String>| !words.iter().take_while(|word| *word != "--").any(|word| word == "--observe");
    let on = listed(&text_of(path), project).into_iter().filter(|(_, entry)| !entry.is_disabled());
    on.map(|(name, entry)| (name, entry.gateway_words().is_some_and(enforces))).collect()
}

fn text_of(path: &Path) -> String {
    path.is_file().then(|| storage::read(path).ok()).flatten().unwrap_or_default()
}

fn listed(text: &str, project: &Path) -> Vec<(String, Entry)> {
    let Some(root) = Document::parse(text).ok().and_then(|document| document.root) else { return Vec::new() };
    let placed = layout::entries(&root).unwrap_or_default().into_iter();
    let placed = placed.filter(|placed| placed.project.is_none_or(|own| layout::is_within(project, own)));
    placed.filter_map(|placed| Some((placed.name.to_owned(), Entry::of(placed.fields).ok()?))).collect()
}

/// `None` unless they are options that `install` writes for a gateway that enforces, since others may move its state.
fn options(words: &[String]) -> Option<GatewayOptions> {
    let own = words.iter().map(String::as_str).take_while(|word| !["--", "--mcp-url"].contains(word));
    let mut words = own.filter(|word| *word != "--sse");
    let (mut policy, mut options) = (None, GatewayOptions::default());
    let absolute = |value: &str| Some(PathBuf::from(value)).filter(|path| path.is_absolute());
    while let Some(word) = words.next() {
        match word.split_once('=').or_else(|| Some((word, words.next()?)))? {
            ("--policy", value) => policy = absolute(value),
            ("--audit-log", value) => options.audit_log = Some(absolute(value)?),
            ("--state", value) if value.contains("://") || absolute(value).is_some() => {
                options.state = Some(value.into())
            }
            ("--scope", value) => options.scope = Some(value.into()),
            ("--name", _) => {}
            _ => return None,
        }
    }
    Some(GatewayOptions { policy: policy?, ..options })
}

fn voucher(options: &GatewayOptions) -> io::Result<PathBuf> {
    let GatewayOptions { policy, state, audit_log, scope } = options;
    let paths = [Some(policy), audit_log.as_ref()].map(|path| path.map(|path| path.to_string_lossy()));
    Ok(Home::root()?.join("gateways").join(&digest::of_json(&json!([paths, state, scope]))[..32]))
}
