//! The servers behind a gateway: how each is reached, and the names that its tools go by.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::Value;
use url::Url;
use wardsmith_checkpoint::digest;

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
        let program = words.first().ok_or_else(|| ServersError("the server's command is empty".into()))?;
        let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self::new(name, Endpoint::Command { words, env: BTreeMap::new(), cwd: None, withheld: Vec::new() }))
    }

    /// A Streamable HTTP server. Each header is `Name: value`, where `${VAR}` is read from the environment.
    pub fn url(url: &str, headers: &[String]) -> Result<Self, ServersError> {
        let mut variables = Variables::default();
        let pairs = headers.iter().map(|header| {
            let (name, value) = header.split_once(':').ok_or("a header must be written `Name: value`")?;
            Ok((name.trim().to_owned(), variables.expand(value.trim())?))
        });
        let endpoint = pairs.collect::<Result<_, String>>().and_then(|pairs| http(url, pairs)).map_err(ServersError)?;
        Ok(Self::new(format!("{endpoint:?}"), endpoint))
    }

    /// Has the policy know this server's tools as an `mcpServers` file would name them. Clients still see their own.
    pub fn known_as(self, name: &str) -> Self {
        Self { name: name.to_owned(), prefix: prefix(name), ..self }
    }

    fn new(name: String, endpoint: Endpoint) -> Self {
        Self { name, endpoint, prefix: String::new(), prefix_shown: false, shared: false }
    }

    /// The program and its arguments, for a server that is started locally.
    pub fn command_line(&self) -> Option<&[String]> {
        match &self.endpoint {
            Endpoint::Command { words, .. } => Some(words),
            Endpoint::Http { .. } => None,
        }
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

fn http(url: &str, pairs: BTreeMap<String, String>) -> Result<Endpoint, String> {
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
    Ok(Endpoint::Http { url, headers })
}

/// Reads the `mcpServers` (or, for VS Code, `servers`) of a client's configuration. Comments are allowed.
pub fn read_servers(path: &Path) -> Result<Vec<Server>, ServersError> {
    let read = std::fs::read_to_string(path).map_err(|error| error.to_string());
    read.and_then(|text| parse_servers(&text, path)).map_err(|why| ServersError(format!("{}: {why}", path.display())))
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Entry {
    #[serde(rename = "type")]
    transport: Option<String>,
    command: Option<String>,
    args: Vec<Value>,
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: BTreeMap<String, String>,
    disabled: bool,
    prefix: Option<String>,
    shared: bool,
}

fn parse_servers(text: &str, path: &Path) -> Result<Vec<Server>, String> {
    let text = text.trim_start_matches('\u{feff}');
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let root = parsed.map_err(|error| error.to_string())?.value;
    let root = root.as_ref().and_then(|root| root.as_object());
    let listed = root
        .and_then(|root| {
            let servers = root.get_object("mcpServers").or_else(|| root.get_object("servers"));
            servers.or_else(|| root.get_object("mcp")?.get_object("servers"))
        })
        .ok_or("there is no `mcpServers` or `servers` object")?;
    let mut variables = Variables { workspace: workspace_of(path), used: Vec::new() };
    let mut servers: Vec<Server> = Vec::new();
    for property in &listed.properties {
        let name = property.name.as_str();
        let about = |why: String| format!("server `{name}`: {why}");
        let entry: Entry = serde_json::from_value(property.value.clone().into()).map_err(|e| about(e.to_string()))?;
        if entry.disabled {
            continue;
        }
        let (prefix, shared) = (prefix(entry.prefix.as_deref().unwrap_or(name)), entry.shared);
        let endpoint = entry.endpoint(&mut variables).map_err(about)?;
        let server = Server { name: name.to_owned(), endpoint, prefix, prefix_shown: true, shared };
        if let Some(other) = servers.iter().find(|other| other.name == name || overlap(&other.prefix, &server.prefix)) {
            return Err(format!(
                "servers `{}` and `{name}` would share tool names; rename one, or give it a different \"prefix\"",
                other.name
            ));
        }
        servers.push(server);
    }
    for server in &mut servers {
        if let Endpoint::Command { withheld, .. } = &mut server.endpoint {
            withheld.clone_from(&variables.used);
        }
    }
    if servers.is_empty() { Err("no server is listed, or all are disabled".into()) } else { Ok(servers) }
}

fn overlap(a: &str, b: &str) -> bool {
    !a.is_empty() && !b.is_empty() && (a.starts_with(b) || b.starts_with(a))
}

/// The folder that `${workspaceFolder}` means: the file's own, or the one above `.vscode` or `.cursor`.
fn workspace_of(path: &Path) -> Option<PathBuf> {
    let mut folder = std::path::absolute(path).ok()?.parent()?.to_owned();
    if folder.ends_with(".vscode") || folder.ends_with(".cursor") {
        folder.pop();
    }
    Some(folder)
}

impl Entry {
    fn endpoint(mut self, variables: &mut Variables) -> Result<Endpoint, String> {
        self.see_through_gateway();
        if self.transport.as_deref() == Some("sse") {
            return Err("the deprecated HTTP+SSE transport is not supported; use its Streamable HTTP address".into());
        }
        match (self.command, self.url) {
            (Some(program), None) => {
                let words = std::iter::once(program).chain(self.args.iter().map(spelled));
                let words = words.map(|word| variables.expand(&word)).collect::<Result<_, _>>()?;
                let cwd = self.cwd.map(|cwd| variables.expand(&cwd)).transpose()?.map(PathBuf::from);
                let env = self.env.iter().map(|(key, value)| Ok((key.clone(), variables.secret(&spelled(value))?)));
                Ok(Endpoint::Command { words, env: env.collect::<Result<_, String>>()?, cwd, withheld: Vec::new() })
            }
            (None, Some(url)) => {
                let url = variables.secret(&url)?;
                let headers = self.headers.into_iter().map(|(name, value)| Ok((name, variables.secret(&value)?)));
                http(&url, headers.collect::<Result<_, String>>()?)
            }
            _ => Err("give either `command` or `url`".into()),
        }
    }

    /// Turns an entry that `install` wrapped back into the server that it stands for.
    fn see_through_gateway(&mut self) {
        let program = self.command.as_deref().and_then(|command| Path::new(command).file_stem());
        if program.is_none_or(|stem| stem != "wardsmith") || self.args.first().is_none_or(|word| word != "gateway") {
            return;
        }
        let mut words = std::mem::take(&mut self.args).into_iter();
        self.command = None;
        while let Some(word) = words.next() {
            match word.as_str() {
                Some("--") => {
                    self.command = words.next().as_ref().map(spelled);
                    self.args = words.by_ref().collect();
                }
                Some("--mcp-url") => self.url = words.next().as_ref().map(spelled),
                Some("--header") => {
                    let header = words.next().as_ref().map(spelled).unwrap_or_default();
                    self.headers.extend(header.split_once(':').map(|(name, value)| (name.into(), value.trim().into())));
                }
                Some("--header-env") => {
                    let pair = words.next().as_ref().map(spelled).unwrap_or_default();
                    self.headers.extend(pair.split_once('=').map(|(name, from)| (name.into(), format!("${{{from}}}"))));
                }
                _ => {}
            }
        }
        // The gateway would have read a header's variables from the entry's own environment.
        for (key, value) in &self.env {
            for header in self.headers.values_mut() {
                *header = header.replace(&format!("${{{key}}}"), &spelled(value));
            }
        }
    }
}

fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Fills in `${VAR}`, `${VAR:-default}`, `${env:VAR}`, `${userHome}` and `${workspaceFolder}`, as clients do.
#[derive(Default)]
struct Variables {
    workspace: Option<PathBuf>,
    /// The variables that went into a server's environment, headers or URL.
    used: Vec<String>,
}

impl Variables {
    fn expand(&mut self, text: &str) -> Result<String, String> {
        self.fill(text).map(|(filled, _)| filled)
    }

    fn secret(&mut self, text: &str) -> Result<String, String> {
        const EVERYONES: [&str; 8] = ["HOME", "PATH", "USER", "PWD", "TMPDIR", "LANG", "APPDATA", "USERPROFILE"];
        let (filled, names) = self.fill(text)?;
        self.used.extend(names.into_iter().filter(|name| !EVERYONES.contains(&name.as_str())));
        Ok(filled)
    }

    fn fill(&self, text: &str) -> Result<(String, Vec<String>), String> {
        let (mut filled, mut names, mut rest) = (String::new(), Vec::new(), text);
        while let Some((before, (inside, after))) =
            rest.split_once("${").and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
        {
            let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, or)| (name, Some(or)));
            let name = name.strip_prefix("env:").unwrap_or(name);
            let value = match name {
                "userHome" => std::env::home_dir().map(|home| home.display().to_string()),
                "workspaceFolder" => self.workspace.as_ref().map(|folder| folder.display().to_string()),
                _ => std::env::var(name).ok(),
            };
            let value = value.as_deref().or(default).ok_or_else(|| format!("the variable `{name}` is not set"))?;
            filled.extend([before, value]);
            names.push(name.to_owned());
            rest = after;
        }
        Ok((filled + rest, names))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Vec<Server>, String> {
        parse_servers(text, Path::new("/project/.vscode/mcp.json"))
    }

    #[test]
    fn a_file_is_read_as_people_save_it() {
        let text = "\u{feff}{\r\n// mine\r\n\"servers\": {\"my files\": {\"command\": \"npx\", \"args\": \
                    [\"${workspaceFolder}\", 3, \"${WARDSMITH_UNSET:-x}\",],}, \"off\": {\"disabled\": true}}}";
        let servers = parse(text).unwrap();
        assert_eq!(servers.len(), 1);
        assert_eq!(servers[0].command_line().unwrap(), ["npx", "/project", "3", "x"]);
        assert_eq!(servers[0].shown_name("fs:read"), "my_files__fs_read");
    }

    #[test]
    fn long_names_fit_and_stay_apart() {
        let server = Server::command(vec!["x".into()]).unwrap().known_as(&"s".repeat(90));
        let [a, b] = ["a", "b"].map(|end| server.policy_name(&format!("{}{end}", "t".repeat(70))));
        assert!(a != b && a.len() == MAX_NAME && a.starts_with(&server.prefix));
    }

    #[test]
    fn servers_that_could_claim_each_others_names_are_refused() {
        for (a, b) in [("mail", "mail"), ("a.b", "a b"), ("mail", "mail__out")] {
            let text = format!(r#"{{"mcpServers": {{"{a}": {{"command": "x"}}, "{b}": {{"command": "y"}}}}}}"#);
            assert!(parse(&text).unwrap_err().contains("would share tool names"), "{a} and {b}");
        }
        assert!(parse(r#"{"mcpServers": {"mail": {"command": "x"}, "mail_out": {"command": "y"}}}"#).is_ok());
    }

    #[test]
    fn an_installed_entry_stands_for_its_server() {
        let text = r#"{"mcpServers": {"fs": {"command": "/bin/wardsmith",
            "args": ["gateway", "--policy", "p.yaml", "--name", "fs", "--", "npx", "server"]}}}"#;
        assert_eq!(parse(text).unwrap()[0].command_line().unwrap(), ["npx", "server"]);
    }
}
