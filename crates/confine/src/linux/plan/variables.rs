//! The environment of a confined program.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use crate::linux::credentials;

/// They lead to programs outside, which cannot be reached.
#[rustfmt::skip]
const WAYS_OUT: &[&str] = &[
    "DOCKER_HOST", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "TMUX",
    "GPG_AGENT_INFO", "SSH_AGENT_PID", "SSH_ASKPASS", "GIT_ASKPASS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
];

/// Where the files that git is to ignore are listed, inside.
pub(super) const GIT_EXCLUDES: &str = "/.wardsmith/git-excludes";

#[derive(Default)]
pub(crate) struct Variables {
    pub given: BTreeMap<OsString, OsString>,
    /// The names of those left out as secrets.
    pub withheld: BTreeSet<String>,
}

impl Variables {
    pub(crate) fn without_secrets(kept: &[String]) -> Self {
        let mut variables = Self::default();
        for (key, value) in std::env::vars_os() {
            let (name, text) = (key.to_string_lossy().into_owned(), value.to_string_lossy().into_owned());
            if kept.contains(&name) || name == "WARDSMITH_GUARDED" || name.starts_with("GIT_CONFIG_KEY_") {
                variables.given.insert(key, value);
            } else if name.starts_with("WARDSMITH_") || WAYS_OUT.contains(&&*name.to_ascii_uppercase()) {
            } else if let Some(number) = name.strip_prefix("GIT_CONFIG_VALUE_") {
                // Git stops if one of these is missing.
                let setting = std::env::var(format!("GIT_CONFIG_KEY_{number}")).unwrap_or_default();
                let is_secret = credentials::is_named_so(&setting) || credentials::is_in(&text);
                variables.given.insert(key, if is_secret { OsString::new() } else { value });
            } else if credentials::is_named_so(&name) || credentials::is_in(&text) {
                variables.withheld.insert(name);
            } else {
                variables.given.insert(key, value);
            }
        }
        variables.set(crate::CONFINED_MARK, "1");
        variables
    }

    pub(crate) fn set(&mut self, name: &str, value: &str) {
        self.given.insert(name.into(), value.into());
    }

    /// Adds to the settings that git takes from the environment.
    pub(crate) fn set_for_git(&mut self, key: &str, value: &str) {
        let count = self.given.get(&OsString::from("GIT_CONFIG_COUNT")).and_then(|count| count.to_str()?.parse().ok());
        let count: u32 = count.unwrap_or(0);
        self.set(&format!("GIT_CONFIG_KEY_{count}"), key);
        self.set(&format!("GIT_CONFIG_VALUE_{count}"), value);
        self.set("GIT_CONFIG_COUNT", &count.saturating_add(1).to_string());
    }
}
