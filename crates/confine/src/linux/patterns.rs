//! Which paths are secret, and which run or instruct something later.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use wardsmith_core::Condition;
use wardsmith_core::condition::{Operand, Test};
use wardsmith_core::path::{Globs, Path as Judged};
use wardsmith_effects::secrets::PATHS;

use crate::{Error, Spec};

/// Keys of the machine and its user, which are secret whatever a policy lists.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "**/.ssh/**", "!*.pub", "!known_hosts", "**/.aws/**", "**/.azure/**", "**/.config/gcloud/**", "**/.config/gh/**",
    "**/.kube/**", "**/.gnupg/**", "**/.docker/config.json", ".netrc", ".git-credentials", ".vault-token",
    "**/.password-store/**", "**/.local/share/keyrings/**", "**/.cache/huggingface/token", "**/.codex/auth.json",
    "**/.gemini/oauth_creds.json", "**/opencode/auth.json", ".claude.json", "**/.mozilla/**",
    "**/.config/google-chrome/**", "**/.config/chromium/**", "/etc/shadow*", "/etc/gshadow*", "/etc/ssh/*_key",
    "/etc/ssl/private/**", "/etc/pki/tls/private/**", "/etc/kubernetes/**", "/etc/rancher/**", "/etc/wireguard/**",
    "/etc/networkmanager/system-connections/**", "/etc/krb5.keytab", "/etc/security/opasswd", "**/run/secrets/**",
];

/// The default globs take `credentials.c` for a secret. A build needs such files, and a policy can still name them.
#[rustfmt::skip]
const CODE: &[&str] = &[
    "c", "h", "cc", "cpp", "hpp", "cs", "kt", "scala", "swift", "rb", "ex", "hs", "zig", "dart", "proto", "jsx", "tsx",
    "mjs", "cjs", "mts", "vue", "svelte", "pyi", "pyc", "o", "d", "a", "so", "rlib", "class", "jar", "snap",
];

/// Names that git, an agent, an editor, a shell, a build server or Wardsmith runs or obeys, at any depth.
#[rustfmt::skip]
const PROTECTED: &[&str] = &[
    ".claude", ".codex", ".gemini", ".cursor", ".opencode", ".copilot", ".agents", ".wardsmith", ".mcp.json", "mcp.json",
    ".claude.json", "claude_desktop_config.json", "opencode.json", "opencode.jsonc", "tools.lock.json",
    "claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", "context.md", ".cursorrules",
    ".husky", ".githooks", ".gitconfig", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml",
    ".github", ".gitlab-ci.yml", ".circleci", ".vscode", ".idea", ".devcontainer",
    ".envrc", ".ssh", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc",
    ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".xprofile", ".xinitrc",
];

pub struct Patterns {
    home: Option<PathBuf>,
    usual_secrets: List,
    other_secrets: [List; 2],
    denied_reads: Vec<Denial>,
    denied_writes: Vec<Denial>,
}

/// A path in the forms that a glob may be written for: whole, from the folder that is searched, and from the home.
pub struct Subject {
    forms: Vec<String>,
    /// The whole path, in lower case.
    lower: String,
    name_at: usize,
}

impl Subject {
    fn name(&self) -> &str {
        &self.lower[self.name_at..]
    }

    fn judged(&self) -> impl Iterator<Item = Judged> {
        self.forms.iter().filter_map(|form| Judged::parse(&form.replace(char::is_control, "?"), None))
    }
}

impl Patterns {
    pub fn new(spec: &Spec, home: Option<&Path>) -> Result<Self, Error> {
        let paths = || spec.secret_paths.iter().map(String::as_str);
        let denials = |conditions: &[Condition]| conditions.iter().map(Denial::new).collect::<Result<_, _>>();
        Ok(Self {
            home: home.map(Path::to_owned),
            usual_secrets: List::new(paths().filter(|glob| glob.starts_with('!') || PATHS.contains(glob))),
            other_secrets: [
                List::new(paths().filter(|glob| glob.starts_with('!') || !PATHS.contains(glob))),
                List::new(KEYS.iter().copied()),
            ],
            denied_reads: denials(&spec.denied_reads)?,
            denied_writes: denials(&spec.denied_writes)?,
        })
    }

    pub fn subject(&self, path: &Path, root: &Path) -> Subject {
        let whole = path.to_string_lossy().into_owned();
        let lower = whole.to_lowercase();
        let from = |folder: &Path| {
            let rest = path.as_os_str().as_encoded_bytes().strip_prefix(folder.as_os_str().as_encoded_bytes())?;
            Some(String::from_utf8_lossy(rest.strip_prefix(b"/")?))
        };
        let from_home = self.home.as_deref().and_then(from).map(|rest| format!("~/{rest}"));
        let forms = [Some(whole), from(root).map(String::from), from_home].into_iter().flatten().collect();
        Subject { forms, name_at: lower.rfind('/').map_or(0, |at| at + 1), lower }
    }

    pub fn is_secret(&self, file: &Subject) -> bool {
        let is_code = || file.name().rsplit_once('.').is_some_and(|(_, ending)| CODE.contains(&ending));
        self.usual_secrets.matches(file) && !is_code() || self.is_named_secret(file)
    }

    /// Whether more than the default globs calls a file secret.
    pub fn is_named_secret(&self, file: &Subject) -> bool {
        self.other_secrets.iter().any(|list| list.matches(file))
            || self.denied_reads.iter().any(|rule| rule.holds(file))
    }

    pub fn is_protected(&self, entry: &Subject) -> bool {
        PROTECTED.contains(&entry.name()) || self.denied_writes.iter().any(|rule| rule.holds(entry))
    }
}

/// A rule's condition on a path.
enum Denial {
    Globs(List),
    Other(Test),
}

impl Denial {
    fn new(condition: &Condition) -> Result<Self, Error> {
        if *condition == (Condition { glob: condition.glob.clone(), ..Condition::default() }) {
            return Ok(Self::Globs(List::new(condition.glob.iter().map(String::as_str))));
        }
        let unusable = |(operator, why)| Error::Input(format!("a rule's `{operator}` cannot be used: {why}"));
        Test::new(condition).map(Self::Other).map_err(unusable)
    }

    fn holds(&self, subject: &Subject) -> bool {
        match self {
            Self::Globs(list) => list.matches(subject),
            Self::Other(test) => {
                subject.judged().next().is_none_or(|path| test.holds(&[Operand::Path(&path)]).unwrap_or(true))
            }
        }
    }
}

/// Globs, each compiled only once a path holds its longest plain part. Compiling all would double the time to start.
struct List {
    wanted: Vec<Glob>,
    excepted: Vec<Glob>,
}

struct Glob {
    text: String,
    plain: String,
    is_for_names: bool,
    compiled: OnceCell<Option<Globs>>,
}

impl List {
    fn new<'a>(globs: impl Iterator<Item = &'a str>) -> Self {
        let (excepted, wanted): (Vec<_>, Vec<_>) = globs.partition(|glob| glob.starts_with('!'));
        let excepted = excepted.into_iter().map(|glob| Glob::new(&glob[1..])).collect();
        Self { wanted: wanted.into_iter().map(Glob::new).collect(), excepted }
    }

    /// A glob that does not compile covers every path that it might, and excepts none.
    fn matches(&self, subject: &Subject) -> bool {
        self.wanted.iter().any(|glob| glob.matches(subject).unwrap_or(true))
            && !self.excepted.iter().any(|glob| glob.matches(subject).unwrap_or(false))
    }
}

impl Glob {
    fn new(text: &str) -> Self {
        let lower = text.to_lowercase();
        let simple = lower.split(['[', '{', '\\']).next().unwrap_or_default().trim_start_matches('~');
        let plain = simple.split(['*', '?']).map(|part| part.trim_matches('/')).max_by_key(|part| part.len());
        let plain = plain.unwrap_or_default().to_owned();
        Self { text: text.to_owned(), plain, is_for_names: !text.contains('/'), compiled: OnceCell::new() }
    }

    fn matches(&self, subject: &Subject) -> Option<bool> {
        if !(if self.is_for_names { subject.name() } else { &subject.lower }).contains(&self.plain) {
            return Some(false);
        }
        let globs = self.compiled.get_or_init(|| Globs::new(std::slice::from_ref(&self.text)).ok()).as_ref()?;
        Some(subject.judged().any(|path| globs.matches(&path)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compiling_late_changes_no_answer() {
        let patterns = Patterns::new(&Spec::new(crate::Level::Workspace, &Default::default()), None).unwrap();
        let folders = ["/", "/w/", "/w/secrets/", "/w/.ssh/a/", "/etc/", "/etc/ssh/", "/w/.config/gh/", "/w/Secrets/"];
        let names = [".env", ".ENV.local", ".env.example", "a.pem", "shadow", "shadow-", "a_key", "id_rsa.pub", "a.py"];
        let mut matched = 0;
        for globs in [PATHS, KEYS, &["*.{pem,py}", "/w/[s]ecrets/**", "!?.py"]] {
            let all = Globs::new(&globs.iter().map(|glob| glob.to_string()).collect::<Vec<_>>()).unwrap();
            let late = List::new(globs.iter().copied());
            for path in folders.iter().flat_map(|folder| names.map(|name| format!("{folder}{name}"))) {
                let expected = all.matches(&Judged::parse(&path, None).unwrap());
                assert_eq!(late.matches(&patterns.subject(path.as_ref(), "/none".as_ref())), expected, "{path}");
                matched += usize::from(expected);
            }
        }
        assert!(matched > 50);
    }
}
