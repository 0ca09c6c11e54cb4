//! The servers behind a gateway: how each is reached, and the names that its tools go by.

pub mod entry;
mod file;
pub mod layout;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;
use wardsmith_checkpoint::digest;

pub use self::file::{Configured, read_servers};
use self::variables::Variables;
use crate::sign_in::SignInOptions;

/// The longest tool name that every client accepts.
const MAX_NAME: usize = 64;
const MAX_PREFIX: usize = 32;

/// One MCP server.
#[derive(Debug, Clone)]
pub struct Server {
    /// What messages and the audit log call it.
    pub name: String,
    pub endpoint: Endpoint,
    /// Put before its tools' names in the policy. Empty, or ending in two underscores.
    prefix: String,
    /// Whether clients see the prefix too.
    prefix_shown: bool,
    /// One connection serves every caller.
    pub(crate) shared: bool,
    /// For a server that is known only by a program such as `python3` or `npx`: that, and its script or package.
    pub(crate) launch: Option<String>,
}

/// How a server is reached.
#[derive(Clone)]
pub enum Endpoint {
    Command {
        /// The program and its arguments.
        words: Vec<String>,
        env: BTreeMap<String, String>,
        cwd: Option<PathBuf>,
        /// Variables of ours that hold other servers' credentials.
        withheld: Vec<String>,
    },
    Http {
        url: Url,
        headers: HeaderMap,
        /// It is said to speak the older HTTP+SSE transport. The other is tried too.
        is_sse: bool,
        sign_in: SignInOptions,
    },
}

/// Leaves out everything that may hold a credential.
impl std::fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Command { words, .. } => f.write_str(words.first().map_or("", String::as_str)),
            Self::Http { url, .. } => f.write_str(&url.origin().ascii_serialization()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ServersError(String);

impl Server {
    /// A server to start and speak to over stdio. Its tools keep their own names.
    pub fn command(words: Vec<String>) -> Result<Self, ServersError> {
        let mut server =
            Self::new(String::new(), Endpoint::command(words, BTreeMap::new(), None).map_err(ServersError)?);
        let program = server.command_line().and_then(<[_]>::first).and_then(|program| Path::new(program).file_name());
        server.name = program.unwrap_or_default().to_string_lossy().into_owned();
        server.launch = server.describe_launch();
        Ok(server)
    }

    /// A remote server. Each header is `Name: value`, where `${VAR}` is read from the environment.
    pub fn url(url: &str, headers: &[String]) -> Result<Self, ServersError> {
        let mut variables = Variables::default();
        let pairs = headers.iter().map(|header| {
            let (name, value) = header.split_once(':').ok_or("a header must be written `Name: value`")?;
            let value = variables.expand(value.trim());
            variables.lacking.take().map_or(Ok((name.trim().to_owned(), value)), Err)
        });
        let pairs = pairs.collect::<Result<_, String>>();
        let endpoint = pairs.and_then(|pairs| Endpoint::remote(url, pairs, false, SignInOptions::default()));
        endpoint.map(|endpoint| Self::new(format!("{endpoint:?}"), endpoint)).map_err(ServersError)
    }

    /// Has a remote server tried with the older HTTP+SSE transport first.
    pub fn preferring_sse(mut self) -> Self {
        if let Endpoint::Http { is_sse, .. } = &mut self.endpoint {
            *is_sse = true;
        }
        self
    }

    /// Has the policy know this server's tools as an `mcpServers` file would name them. Clients still see their own.
    pub fn known_as(self, name: &str) -> Self {
        Self { name: name.to_owned(), prefix: prefix(name), launch: None, ..self }
    }

    fn new(name: String, endpoint: Endpoint) -> Self {
        Self { name, endpoint, prefix: String::new(), prefix_shown: false, shared: false, launch: None }
    }

    /// The program and its arguments, for a server that is started locally.
    pub fn command_line(&self) -> Option<&[String]> {
        match &self.endpoint {
            Endpoint::Command { words, .. } => Some(words),
            Endpoint::Http { .. } => None,
        }
    }

    fn describe_launch(&self) -> Option<String> {
        const LAUNCHERS: [&str; 13] =
            ["python", "py", "node", "npx", "bun", "bunx", "deno", "uv", "uvx", "pipx", "ruby", "java", "dotnet"];
        let launcher = self
            .name
            .trim_end_matches(".exe")
            .trim_end_matches(".cmd")
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let words = self.command_line().filter(|_| LAUNCHERS.contains(&launcher))?;
        // An option's value may be a credential, so nothing is taken from behind an option that may have one.
        let is_known = |word: &&String| ["-y", "--yes", "-m", "-u", "-jar", "run"].contains(&word.as_str());
        let what = words.iter().skip(1).find(|word| !is_known(word)).filter(|word| !word.starts_with('-'))?;
        // A script may be called `index.js`, in a folder called `dist`.
        let parts: Vec<&str> = what.split(['/', '\\']).collect();
        let short = parts[parts.len().saturating_sub(3)..].join("/");
        (!what.contains("://")).then(|| format!("{} {short}", self.name))
    }

    /// The policy's name for one of its tools. It depends on nothing but the two names, so it is stable.
    pub fn policy_name(&self, own: &str) -> String {
        if self.prefix.is_empty() { own.to_owned() } else { fit(&format!("{}{own}", self.prefix), MAX_NAME) }
    }

    /// The client's name for one of its tools or prompts.
    pub(crate) fn shown_name(&self, own: &str) -> String {
        if self.prefix_shown { self.policy_name(own) } else { own.to_owned() }
    }

    /// A client's name without its prefix.
    pub(crate) fn own_name<'a>(&self, shown: &'a str) -> &'a str {
        shown.strip_prefix(&self.prefix).filter(|_| self.prefix_shown).unwrap_or(shown)
    }

    /// Whether a name that a client used could be one of this server's.
    pub(crate) fn may_own(&self, shown: &str) -> bool {
        !self.prefix_shown || shown.starts_with(&self.prefix)
    }
}

fn prefix(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!("{}__", fit(name, MAX_PREFIX)) }
}

/// Keeps to `[A-Za-z0-9_-]`, and ends a name that had to be cut with a digest of the whole.
fn fit(name: &str, length: usize) -> String {
    let plain: String = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect();
    if plain.len() <= length { plain } else { format!("{}-{}", &plain[..length - 9], &digest::of_bytes(name)[..8]) }
}

impl Endpoint {
    fn command(mut words: Vec<String>, env: BTreeMap<String, String>, cwd: Option<PathBuf>) -> Result<Self, String> {
        let program = words.first().ok_or("the server's command is empty")?;
        // Cursor takes a whole command line for the program. A program that is there is one, spaces or not.
        let is_there = |program: &str| cwd.clone().unwrap_or_default().join(variables::at_home(program)).exists();
        let line = (program.contains(' ') && !is_there(program)).then(|| split(program)).flatten();
        let mut line = line.unwrap_or_else(|| vec![program.clone()]);
        line[0] = variables::at_home(&line[0]).display().to_string();
        words.splice(..1, line);
        Ok(Self::Command { words, env, cwd, withheld: Vec::new() })
    }

    fn remote(
        url: &str,
        pairs: BTreeMap<String, String>,
        is_sse: bool,
        sign_in: SignInOptions,
    ) -> Result<Self, String> {
        let url = Url::parse(url).map_err(|error| format!("the server's URL is not valid: {error}"))?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err("the server's URL must start with http:// or https://".into());
        }
        let mut headers = HeaderMap::new();
        for (name, value) in pairs {
            let (Ok(key), Ok(mut value)) = (HeaderName::try_from(&name), HeaderValue::try_from(value)) else {
                return Err(format!("the header `{name}` holds a character that HTTP does not allow"));
            };
            value.set_sensitive(true);
            headers.insert(key, value);
        }
        Ok(Self::Http { url, headers, is_sse, sign_in })
    }
}

/// The words of a command line. On Windows, a backslash is part of a path.
fn split(line: &str) -> Option<Vec<String>> {
    shlex::split(&if cfg!(windows) { line.replace('\\', "/") } else { line.to_owned() })
        .filter(|words| !words.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_fit_and_stay_apart() {
        let server = Server::command(vec!["x".into()]).unwrap().known_as(&"s".repeat(90));
        let [a, b] = ["a", "b"].map(|end| server.policy_name(&format!("{}{end}", "t".repeat(70))));
        assert!(a != b && a.len() == MAX_NAME && a.starts_with(&server.prefix));
    }
}
