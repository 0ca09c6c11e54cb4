//! Fills in the variables of a client's configuration, as that client would.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use wardsmith_core::matching::built_in;

/// `${…}`; OpenCode's `{env:…}` and `{file:…}`; Gemini's `$NAME`.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"\$\{([^}]*)\}|\{((?:env|file):[^}]+)\}|\$([A-Za-z_][A-Za-z0-9_]*)"));
const EVERYONES: [&str; 8] = ["HOME", "PATH", "USER", "PWD", "TMPDIR", "LANG", "APPDATA", "USERPROFILE"];

#[derive(Default)]
pub(super) struct Variables {
    /// The folder that the file is in.
    pub folder: PathBuf,
    pub workspace: PathBuf,
    /// The defaults of VS Code's `inputs`, by id.
    pub inputs: HashMap<String, String>,
    /// The environment's variables that went into a server's environment, headers or URL.
    pub used: Vec<String>,
    /// Why a variable has no value. The rest are still filled in, so that `used` is whole.
    pub lacking: Option<String>,
}

impl Variables {
    pub(super) fn expand(&mut self, text: &str) -> String {
        let before = self.used.len();
        let filled = self.secret(text);
        self.used.truncate(before);
        filled
    }

    /// As [`expand`](Self::expand), for a value whose variables other servers must not see.
    pub(super) fn secret(&mut self, text: &str) -> String {
        let fill = |found: &Captures| match (found.get(1).or(found.get(2)), found.get(3)) {
            (Some(inside), _) => self.value(inside.as_str()).unwrap_or_else(|why| {
                self.lacking.get_or_insert(why);
                String::new()
            }),
            // Elsewhere, a bare dollar sign is part of a password or of a script.
            (_, Some(name)) if self.folder.ends_with(".gemini") => {
                self.environment(name.as_str()).unwrap_or_else(|| found[0].to_owned())
            }
            _ => found[0].to_owned(),
        };
        VARIABLE.replace_all(text, fill).into_owned()
    }

    /// A path with its variables and a leading `~` filled in.
    pub(super) fn path(&mut self, text: &str) -> PathBuf {
        at_home(&self.expand(text))
    }

    fn value(&mut self, inside: &str) -> Result<String, String> {
        let shown = |path: &Path| path.display().to_string();
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, or)| (name, Some(or.to_owned())));
        if let Some(id) = name.strip_prefix("input:") {
            let variable =
                format!("WARDSMITH_INPUT_{}", id.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"));
            let given = self.environment(&variable).or_else(|| self.inputs.get(id).cloned());
            return given.ok_or_else(|| format!("only the editor can ask for its input `{id}`; set {variable}"));
        }
        if let Some(file) = name.strip_prefix("file:") {
            let text = read(&self.folder.join(at_home(file))).map_err(|error| format!("cannot read `{file}`: {error}"));
            return text.map(|text| text.trim().to_owned());
        }
        let name = name.strip_prefix("env:").unwrap_or(name);
        let value = match name {
            "userHome" => std::env::home_dir().as_deref().map(shown),
            "workspaceFolder" | "workspaceRoot" | "cwd" => Some(shown(&self.workspace)),
            "workspaceFolderBasename" => self.workspace.file_name().map(|name| shown(name.as_ref())),
            "pathSeparator" | "/" => Some(MAIN_SEPARATOR.into()),
            "CLAUDE_PROJECT_DIR" => std::env::var(name).ok().or_else(|| Some(shown(&self.workspace))),
            _ => self.environment(name),
        };
        value.or(default).ok_or_else(|| format!("the variable `{name}` is not set"))
    }

    fn environment(&mut self, name: &str) -> Option<String> {
        self.used.extend(Some(name.to_owned()).filter(|_| !EVERYONES.contains(&name)));
        std::env::var(name).ok()
    }
}

/// A file that an entry names. It may be anything, so only a plain one of a fair size is read.
pub(super) fn read(path: &Path) -> std::io::Result<String> {
    match path.metadata()? {
        file if file.is_file() && file.len() <= 1 << 20 => std::fs::read_to_string(path),
        _ => Err(std::io::Error::other("it is not a file of at most 1 MiB")),
    }
}

pub(super) fn at_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
