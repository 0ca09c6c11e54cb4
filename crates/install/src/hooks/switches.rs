//! What keeps a host from running hooks that are installed.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item};
use wardsmith_checkpoint::digest;
use wardsmith_hook::Host;

use super::places::{folder_in, home, user_folder};
use super::{HookFile, settings};
use crate::storage;

/// What the user must do in the host before it runs a file's hooks.
pub fn still_to_trust(file: &HookFile) -> Option<&'static str> {
    Some(match (file.host, file.project.is_some()) {
        (Host::ClaudeCode, _) => "Claude Code runs no hook in a folder until you have trusted it, as it asks you to",
        (Host::Codex, false) => {
            "Codex skips the hooks, in silence, until you start `codex` and trust them in its review"
        }
        (Host::Codex, true) => {
            "Codex skips the hooks until you start `codex` here, and trust the project and the hooks"
        }
        (Host::Gemini, _) => "Gemini runs no hook in a folder that you have not trusted",
        (Host::Copilot, true) => "Copilot runs a project's hooks only once you have trusted its folder",
        (Host::Cursor, true) => "Cursor runs a project's hooks only in a trusted workspace",
        (Host::Copilot | Host::Cursor, false) | (Host::OpenCode, _) => return None,
    })
}

/// Each reason, of those that files show, why the host would skip these hooks in this project.
pub fn obstacles(file: &HookFile, project: &Path) -> Vec<String> {
    let Ok(users) = user_folder(file.host) else { return Vec::new() };
    let switched = |paths: &[PathBuf], key: &str, off: bool| -> Vec<String> {
        let is_off =
            |path: &&PathBuf| json_in(path).pointer(&format!("/{}", key.replace('.', "/"))) == Some(&json!(off));
        paths.iter().filter(is_off).map(|path| format!("{} sets `{key}` to {off}", path.display())).collect()
    };
    let pair = |folder: &str| ["settings.json", "settings.local.json"].map(|name| project.join(folder).join(name));
    let with_users = |paths: &[PathBuf]| [&[users.join("settings.json")], paths].concat();
    match file.host {
        Host::ClaudeCode => {
            let managed = ["/etc/claude-code", "/Library/Application Support/ClaudeCode"];
            let managed = managed.map(|folder| Path::new(folder).join("managed-settings.json"));
            let all = with_users(&[pair(".claude"), managed.clone()].concat());
            [switched(&all, "disableAllHooks", true), switched(&managed, "allowManagedHooksOnly", true)].concat()
        }
        Host::Copilot => switched(&with_users(&pair(".github/copilot")), "disableAllHooks", true),
        Host::Gemini => {
            let all = with_users(&[project.join(".gemini/settings.json")]);
            let lists_ours = |path: &&PathBuf| {
                let listed = json_in(path)["hooksConfig"]["disabled"].clone();
                listed
                    .as_array()
                    .into_iter()
                    .flatten()
                    .any(|name| settings::words_of(&json!({"command": name})).is_some())
            };
            let listed = all
                .iter()
                .filter(lists_ours)
                .map(|path| format!("{} lists a hook of ours as disabled", path.display()));
            let untrusted =
                (!gemini_trusts(&users, project)).then(|| "Gemini has not been told to trust this folder".into());
            switched(&all, "hooksConfig.enabled", false).into_iter().chain(listed).chain(untrusted).collect()
        }
        Host::Codex => codex(file, &users.join("config.toml"), project),
        Host::Cursor if file.path.is_symlink() => {
            vec![format!("Cursor ignores {}, which is a link", file.path.display())]
        }
        Host::Cursor | Host::OpenCode => Vec::new(),
    }
}

/// The rule for the nearest folder above the project decides.
fn gemini_trusts(users: &Path, project: &Path) -> bool {
    let is_unchecked = json_in(&users.join("settings.json"))["security"]["folderTrust"]["enabled"] == false
        || folder_in("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|value| value == Path::new("true"));
    let rules = json_in(&users.join("trustedFolders.json"));
    let rules = rules.as_object().into_iter().flatten().filter_map(|(folder, rule)| {
        let reach = if rule == "TRUST_PARENT" { Path::new(folder).parent()? } else { Path::new(folder) };
        project.starts_with(reach).then_some((folder.len(), rule != "DO_NOT_TRUST"))
    });
    is_unchecked || rules.max_by_key(|(length, _)| *length).is_some_and(|(_, trusts)| trusts)
}

fn codex(file: &HookFile, users: &Path, project: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for path in [users, &project.join(".codex/config.toml")] {
        if setting(&toml_in(path), &["features", "hooks"]).and_then(Item::as_bool) == Some(false) {
            found.push(format!("{} sets `features.hooks` to false", path.display()));
        }
    }
    let config = toml_in(users);
    let level = setting(&config, &["projects", &project.to_string_lossy(), "trust_level"]).and_then(Item::as_str);
    if file.project.is_some() && level != Some("trusted") && home().is_ok_and(|home| home != project) {
        found.push("Codex has not been told to trust this project".into());
    }
    let is_trusted = |(key, hash): &(String, String)| {
        let state = |name| setting(&config, &["hooks", "state", key, name]);
        state("trusted_hash").and_then(Item::as_str) == Some(hash)
            && state("enabled").and_then(Item::as_bool) != Some(false)
    };
    if !codex_hashes(file).iter().all(is_trusted) {
        found.push("Codex has not been told to trust these hooks; start `codex`, which offers to review them".into());
    }
    found
}

/// For each of our handlers, the key under which Codex keeps its trust, and the hash that it would keep there.
fn codex_hashes(file: &HookFile) -> Vec<(String, String)> {
    let (hooks, mut hashes) = (json_in(&file.path)["hooks"].take(), Vec::new());
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter().enumerate();
    for wanted in file.host.subscriptions() {
        let event = heck::AsSnakeCase(wanted.event).to_string();
        for (group_at, group) in items(&hooks[wanted.event]) {
            for (at, mut handler) in items(&group["hooks"]).filter(|(_, handler)| settings::words_of(handler).is_some())
            {
                handler["async"] = false.into();
                let hash = digest::of_json(&json!({"event_name": event, "hooks": [handler]}));
                hashes.push((format!("{}:{event}:{group_at}:{at}", file.path.display()), format!("sha256:{hash}")));
            }
        }
    }
    hashes
}

/// An object: an empty one if the file cannot be read.
fn json_in(path: &Path) -> Value {
    let value = storage::read(path).ok().and_then(|text| settings::value_of(&text));
    value.filter(Value::is_object).unwrap_or_else(|| json!({}))
}

fn toml_in(path: &Path) -> DocumentMut {
    storage::read(path).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn setting<'d>(document: &'d DocumentMut, path: &[&str]) -> Option<&'d Item> {
    path.iter().try_fold(document.as_item(), |item, key| item.get(key))
}
