//! Which paths are secret, and which run or instruct something later.

use std::path::{Path, PathBuf};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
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

/// The default globs take `credentials.o` for a secret. A build needs such files, and a policy can still name them.
const BUILT: &[&str] = &["o", "d", "a", "so", "rlib", "rmeta", "jar", "map", "hs", "zig", "exs", "beam"];

/// Names that git, an agent, an editor, a shell, a build server or Wardsmith runs or obeys, at any depth.
#[rustfmt::skip]
const PROTECTED: &[&str] = &[
    ".claude", ".codex", ".gemini", ".cursor", ".opencode", ".copilot", ".agents", ".wardsmith", ".mcp.json", "mcp.json",
    ".claude.json", "claude_desktop_config.json", "opencode.json", "opencode.jsonc", "tools.lock.json",
    "claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", "context.md", ".cursorrules",
    ".windsurf", ".windsurfrules", ".continue", "wardsmith-out",
    ".husky", ".githooks", ".gitconfig", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml",
    ".github", ".gitlab-ci.yml", ".circleci", ".vscode", ".idea", ".devcontainer",
    ".envrc", ".ssh", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc",
    ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".kshrc", ".cshrc", ".tcshrc", ".xprofile", ".xinitrc",
];

pub(super) struct Patterns {
    home: Option<PathBuf>,
    /// Some glob starts from the workspace or the home, so a path must be tried in those forms too.
    has_relative: bool,
    /// Passes each path that a glob could match. Few do, and the rest need not be read as paths at all.
    sieve: Option<AhoCorasick>,
    usual_secrets: Globs,
    other_secrets: [Globs; 2],
    denied_reads: Vec<Test>,
    denied_writes: Vec<Test>,
}

/// A path in each form that a glob may be written for.
pub(super) struct Subject {
    /// There are none if no glob could match.
    forms: Vec<Judged>,
    /// It cannot be read as a path, and so is secret.
    is_unreadable: bool,
    /// In lower case.
    name: String,
}

impl Patterns {
    pub(super) fn new(spec: &Spec, home: Option<&Path>) -> Result<Self, Error> {
        let globs = |globs: Vec<String>| {
            Globs::new(&globs).map_err(|error| Error::Input(format!("`secrets.paths` cannot be used: {error}")))
        };
        let secrets = |are_usual: bool| {
            let is_wanted = |glob: &&String| glob.starts_with('!') || PATHS.contains(&glob.as_str()) == are_usual;
            let wanted: Vec<_> = spec.secret_paths.iter().filter(is_wanted).cloned().collect();
            globs(if wanted.iter().all(|glob| glob.starts_with('!')) { Vec::new() } else { wanted })
        };
        let tests = |conditions: &[Condition]| {
            let unusable = |(operator, why)| Error::Input(format!("a rule's `{operator}` cannot be used: {why}"));
            conditions.iter().map(|condition| Test::new(condition).map_err(unusable)).collect::<Result<_, _>>()
        };
        let rules = spec.denied_reads.iter().chain(&spec.denied_writes).flat_map(|condition| &condition.glob);
        let is_relative =
            |glob: &String| glob.contains('/') && !glob.starts_with(['/', '!']) && !glob.starts_with("**/");
        Ok(Self {
            home: home.map(Path::to_owned),
            has_relative: spec.secret_paths.iter().chain(rules).any(is_relative),
            sieve: sieve(spec),
            usual_secrets: secrets(true)?,
            other_secrets: [secrets(false)?, globs(KEYS.iter().map(|glob| glob.to_string()).collect())?],
            denied_reads: tests(&spec.denied_reads)?,
            denied_writes: tests(&spec.denied_writes)?,
        })
    }

    /// `root` is the folder that is being searched.
    pub(super) fn subject(&self, path: &Path, root: &Path) -> Subject {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let bytes = path.as_os_str().as_encoded_bytes();
        if bytes.is_ascii() && self.sieve.as_ref().is_some_and(|sieve| !sieve.is_match(bytes)) {
            return Subject { forms: Vec::new(), is_unreadable: false, name };
        }
        let from = |folder: &Path| Some(path.strip_prefix(folder).ok()?.to_string_lossy());
        let from_home = || self.home.as_deref().and_then(from).map(|rest| format!("~/{rest}").into());
        let relative = self.has_relative.then(|| [from(root), from_home()]).into_iter().flatten().flatten();
        let forms = std::iter::once(path.to_string_lossy()).chain(relative);
        let forms: Vec<_> =
            forms.filter_map(|form| Judged::parse(&form.replace(char::is_control, "_"), None)).collect();
        Subject { is_unreadable: forms.is_empty(), forms, name }
    }

    pub(super) fn is_secret(&self, file: &Subject) -> bool {
        let is_built = || file.name.rsplit_once('.').is_some_and(|(_, ending)| BUILT.contains(&ending));
        file.matches(&self.usual_secrets) && !is_built() || self.is_named_secret(file)
    }

    /// Whether more than the default globs calls a file secret.
    pub(super) fn is_named_secret(&self, file: &Subject) -> bool {
        file.is_unreadable
            || self.other_secrets.iter().any(|globs| file.matches(globs))
            || self.denied_reads.iter().any(|rule| file.meets(rule))
    }

    pub(super) fn is_protected(&self, entry: &Subject) -> bool {
        PROTECTED.contains(&entry.name.as_str()) || self.denied_writes.iter().any(|rule| entry.meets(rule))
    }
}

impl Subject {
    fn matches(&self, globs: &Globs) -> bool {
        self.forms.iter().any(|form| globs.matches(form))
    }

    fn meets(&self, rule: &Test) -> bool {
        self.forms.iter().any(|form| rule.holds(&[Operand::Path(form)]).unwrap_or(true))
    }
}

/// Looks for the longest plain part of any glob. There is no such search if a rule can hold without a glob.
fn sieve(spec: &Spec) -> Option<AhoCorasick> {
    let rules = || spec.denied_reads.iter().chain(&spec.denied_writes);
    if rules().any(|rule| rule.glob.is_empty()) {
        return None;
    }
    let globs = spec.secret_paths.iter().chain(rules().flat_map(|rule| &rule.glob)).map(String::as_str);
    let parts = globs.chain(KEYS.iter().copied()).filter(|glob| !glob.starts_with('!')).map(|glob| {
        let simple = glob.split(['[', '{', '\\']).next().unwrap_or_default().trim_start_matches('~');
        let parts = simple.split(['*', '?']).map(|part| part.trim_end_matches('/').trim_start_matches("./"));
        parts.max_by_key(|part| part.len()).unwrap_or_default()
    });
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .prefilter(false)
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(parts)
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sieve_changes_no_answer() {
        let mut spec = Spec::new(crate::Level::Workspace, &Default::default());
        spec.secret_paths.extend(["~/notes/**", "conf/prod.*", "data.{csv,txt}", "/w/x[ab]/**"].map(String::from));
        let patterns = || Patterns::new(&spec, Some("/h".as_ref())).unwrap();
        let (sifting, whole) = (patterns(), Patterns { sieve: None, ..patterns() });
        let folders = ["/w/", "/w/Secrets/", "/h/.ssh/a/", "/etc/", "/etc/ssh/", "/h/notes/", "/w/conf/", "/w/xa/"];
        let names = [".env", ".ENV.local", ".env.example", "a.pem", "shadow", "a_key", "prod.ini", "data.csv", "a.py"];
        let mut counts = [0, 0];
        for path in folders.iter().flat_map(|folder| names.map(|name| format!("{folder}{name}"))) {
            let judge = |patterns: &Patterns| patterns.is_secret(&patterns.subject(path.as_ref(), "/w".as_ref()));
            assert_eq!(judge(&sifting), judge(&whole), "{path}");
            counts[usize::from(judge(&whole))] += 1;
        }
        assert!(counts.iter().all(|count| *count > 15), "{counts:?}");
    }
}
