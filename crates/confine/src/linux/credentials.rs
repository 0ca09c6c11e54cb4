//! Credentials in variables and settings files, and what is left of those without them.

use std::borrow::Cow;
use std::path::Path;

use super::files;

/// Whether a variable or a setting is named as a credential is.
pub(super) fn is_named_so(name: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "token",
        "secret",
        "secrets",
        "password",
        "passwd",
        "passphrase",
        "credential",
        "credentials",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "authorization",
        "extraheader",
        "authident",
    ];
    const WORDS: &[&str] = &["key", "keys", "auth", "pass", "pat", "creds", "cookie", "dsn", "jwt", "webhook"];
    let name = name.to_ascii_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    name.ends_with("_pwd") || words.any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end)))
}

/// Whether a value holds a key, a token or a password.
pub(super) fn is_in(value: &str) -> bool {
    // Most values cannot, and the patterns take longer to compile than the rest of a start.
    let is_opaque = |run: &str| run.len() >= 14 && run.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase());
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let lower = value.to_ascii_lowercase();
    let may = !value.starts_with('/') && runs.any(is_opaque)
        || ["passw", "secret", "token", "key"].iter().any(|label| lower.contains(label));
    without_logins(value) != value
        || may && wardsmith_effects::secrets::find(value).iter().any(|hit| hit.kind.is_some())
}

/// Text without the `user:password@` of its URLs. On the web a user alone goes too, since it is often a token.
pub(super) fn without_logins(text: &str) -> Cow<'_, str> {
    if !text.contains('@') {
        return text.into();
    }
    let mut clean = String::new();
    for piece in text.split_inclusive("://") {
        let authority = piece.split(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or_default();
        let is_web = clean.ends_with("http://") || clean.ends_with("https://");
        let login =
            authority.rfind('@').filter(|at| is_web || clean.ends_with("://") && authority[..*at].contains(':'));
        clean.push_str(&piece[login.map_or(0, |at| at + 1)..]);
    }
    clean.into()
}

/// The key and value of a line in any of the usual settings formats.
pub(super) fn setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=').or_else(|| line.split_once(": "))?;
    Some((key.trim(), value.trim().trim_matches(['"', '\''])))
}

/// A settings file as it is, and without its credentials.
pub(super) fn read_settings(path: &Path) -> Option<(String, String)> {
    // npm's file is a secret unless a policy says otherwise, so only what is known to be harmless stays.
    const NPM: &[&str] = &[
        "registry",
        "cafile",
        "nodedir",
        "prefix",
        "save-prefix",
        "node-linker",
        "loglevel",
        "tag",
        "access",
        "omit",
        "install-strategy",
        "script-shell",
        "node-options",
        "hoist-pattern[]",
        "public-hoist-pattern[]",
    ];
    let is_npm = path.as_os_str().as_encoded_bytes().ends_with(b"npmrc");
    let stays = |line: &&str| match setting(line) {
        Some((_, "true" | "false")) => true,
        Some((key, _)) if is_npm => NPM.contains(&key) || key.starts_with('@') && key.ends_with(":registry"),
        // Git's helpers and signing keys are commands and names; a helper may also spell a password out.
        Some((key, value)) => !is_named_so(key) && !value.contains("password="),
        None => !is_npm || line.trim().is_empty(),
    };
    let text = files::text(path)?;
    let clean = text.split_inclusive('\n').filter(stays).map(without_logins).collect();
    Some((text, clean))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_by_its_words() {
        for name in ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "MYSQL_PWD", "SSH_AUTH_SOCK", "_authToken"]
        {
            assert!(is_named_so(name), "{name}");
        }
        for name in ["GIT_AUTHOR_NAME", "PATH", "PWD", "TOKENIZERS_PARALLELISM", "KEYBOARD", "TOX_TESTENV_PASSENV"] {
            assert!(!is_named_so(name), "{name}");
        }
    }

    #[test]
    fn a_login_is_taken_out_of_a_url_and_other_text_stays() {
        assert_eq!(without_logins("url = https://t0ken@a.example/x y://u:p@b"), "url = https://a.example/x y://b");
        for text in ["ssh://git@a.example/x", "me@a.example", "https://a.example/@scope/name"] {
            assert_eq!(without_logins(text), text);
        }
    }
}
