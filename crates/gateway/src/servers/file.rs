//! Turns a client's configuration into servers. One entry that cannot be used never costs the others.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use jsonc_parser::ast;
use serde_json::Value;
use wardsmith_core::Saved;

use super::entry::{Entry, Reach};
use super::layout::{DIALECT, entries, is_within};
use super::variables::{self, Variables};
use super::{Endpoint, Server, ServersError, prefix};
use crate::sign_in::SignInOptions;

/// The folders in which clients keep a project's settings.
const SETTINGS: [&str; 6] = [".vscode", ".cursor", ".gemini", ".opencode", ".zed", ".devcontainer"];

/// The servers that a client which works in the current folder would start.
#[derive(Default)]
pub struct Configured {
    pub servers: Vec<Server>,
    /// For each entry that cannot be used, a sentence that names it and says why.
    pub left_out: Vec<String>,
}

/// Fails only if the file cannot be read, or no server in it can be used.
pub fn read_servers(path: &Path) -> Result<Configured, ServersError> {
    let read = || {
        let here = std::env::current_dir().and_then(dunce::canonicalize);
        let (text, here, path) = (std::fs::read_to_string(path)?, here?, std::path::absolute(path)?);
        parse(&text, &path, &here).map_err(std::io::Error::other)
    };
    read().map_err(|why| ServersError(format!("{}: {why}", path.display())))
}

fn parse(text: &str, path: &Path, here: &Path) -> Result<Configured, String> {
    let parsed = jsonc_parser::parse_to_ast(text.without_bom(), &Default::default(), &DIALECT);
    let Some(ast::Value::Object(root)) = parsed.map_err(|error| error.to_string())?.value else {
        return Err("it is not a JSON object".into());
    };
    let mut placed = entries(&root)?;
    placed.retain(|placed| placed.project.is_none_or(|project| is_within(here, project)));
    // The nearest project's entry takes the place of its namesakes.
    placed.sort_by_key(|placed| placed.project.map(str::len));
    let placed: IndexMap<_, _> = placed.iter().map(|placed| (placed.name, placed.fields)).collect();
    if placed.is_empty() {
        return Err("no server is listed under `mcpServers`, `servers` or `mcp`, or for this folder's project".into());
    }

    let settings: Value = ast::Value::Object(root.clone()).into();
    let (mut variables, off) = (variables_of(&settings, path, here), switched_off(&settings, here));
    let (mut servers, mut left_out) = (Vec::<Server>::new(), Vec::new());
    for (name, fields) in placed {
        let server = match Entry::of(fields) {
            Ok(entry) if entry.is_disabled() || off.iter().any(|off| *off == name) => continue,
            entry => entry.and_then(|entry| server(name, &entry, &mut variables)),
        };
        match variables.lacking.take().map_or(server, Err) {
            Ok(server) => servers.push(server),
            Err(why) => left_out.push(format!("server `{name}` is left out: {why}")),
        }
    }
    for (place, server) in servers.iter().enumerate() {
        if let Some(other) = servers[..place].iter().find(|other| overlap(&other.prefix, &server.prefix)) {
            return Err(format!(
                "servers `{}` and `{}` would share tool names; rename one, or give it a different \"prefix\"",
                other.name, server.name
            ));
        }
    }
    for server in &mut servers {
        if let Endpoint::Command { withheld, .. } = &mut server.endpoint {
            withheld.clone_from(&variables.used);
        }
    }
    match (servers.is_empty(), left_out.is_empty()) {
        (true, true) => Err("all its servers are disabled".into()),
        (true, false) => Err(left_out.join("; ")),
        (false, _) => Ok(Configured { servers, left_out }),
    }
}

fn overlap(a: &str, b: &str) -> bool {
    !a.is_empty() && !b.is_empty() && (a.starts_with(b) || b.starts_with(a))
}

/// The names that Claude Code and Gemini list apart from the entries.
fn switched_off<'a>(settings: &'a Value, here: &Path) -> Vec<&'a Value> {
    let projects = settings["projects"].as_object().into_iter().flatten().filter(|(path, _)| is_within(here, path));
    let lists = projects.map(|(_, project)| &project["disabledMcpServers"]).chain([&settings["mcp"]["excluded"]]);
    lists.filter_map(Value::as_array).flatten().collect()
}

fn variables_of(settings: &Value, path: &Path, here: &Path) -> Variables {
    let folder = path.parent().unwrap_or(path);
    let above = folder.parent().filter(|_| SETTINGS.iter().any(|name| folder.ends_with(name))).unwrap_or(folder);
    // A user's own file serves whichever project the client is working in.
    let is_users = std::env::home_dir().is_some_and(|home| {
        above == home || [".config", "Library", "AppData"].iter().any(|own| above.starts_with(home.join(own)))
    });
    let inputs = [&settings["inputs"], &settings["mcp"]["inputs"]].into_iter().filter_map(Value::as_array).flatten();
    let default = |input: &Value| Some((input["id"].as_str()?.to_owned(), input["default"].as_str()?.to_owned()));
    let (workspace, inputs) = (if is_users { here } else { above }.to_owned(), inputs.filter_map(default).collect());
    Variables { folder: folder.to_owned(), workspace, inputs, ..Variables::default() }
}

fn server(name: &str, entry: &Entry, variables: &mut Variables) -> Result<Server, String> {
    let secrets = |pairs: BTreeMap<String, String>, variables: &mut Variables| -> BTreeMap<String, String> {
        pairs.into_iter().map(|(key, value)| (key, variables.secret(&value))).collect()
    };
    let endpoint = match entry.reach()? {
        Reach::Command(words) => {
            let (own, cwd) = (secrets(entry.environment(), variables), folder(entry, variables));
            let env = env_file(entry, variables)?.into_iter().chain(own).collect();
            let words = words.iter().map(|word| variables.expand(word)).collect();
            Endpoint::command(words, env, cwd)?
        }
        Reach::Remote { url, headers, is_sse } => {
            let mut setting = |names: &[&str]| entry.sign_in(names).map(|value| variables.secret(&value));
            let sign_in = SignInOptions {
                client_id: setting(&["clientId", "client_id", "CLIENT_ID"]),
                client_secret: setting(&["clientSecret", "client_secret", "CLIENT_SECRET"]),
                scope: setting(&["scope", "scopes"]),
                callback_port: setting(&["callbackPort", "callback_port"]).and_then(|port| port.parse().ok()),
            };
            Endpoint::remote(&variables.secret(&url), secrets(headers, variables), is_sse, sign_in)?
        }
    };
    let prefix = prefix(entry.text("prefix").unwrap_or(name));
    Ok(Server { name: name.to_owned(), endpoint, prefix, prefix_shown: true, shared: entry.is_shared(), launch: None })
}

/// An editor starts a project's servers in the project.
fn folder(entry: &Entry, variables: &mut Variables) -> Option<PathBuf> {
    let in_project = SETTINGS.iter().any(|name| variables.folder.ends_with(name));
    let given = entry.text("cwd").map(|cwd| variables.path(cwd));
    if in_project { Some(variables.workspace.join(given.unwrap_or_default())) } else { given }
}

/// A line that is not an assignment is passed over, and never quoted: it may be a secret.
fn env_file(entry: &Entry, variables: &mut Variables) -> Result<Vec<(String, String)>, String> {
    let Some(name) = entry.text("envFile") else { return Ok(Vec::new()) };
    let path = variables.path(name);
    let text = variables::read(&variables.workspace.join(path))
        .map_err(|error| format!("cannot read its `envFile`: {error}"))?;
    // Editors take all that follows the sign, spaces too, where a shell would not.
    let loosely =
        |line: &str| line.split_once('=').map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()));
    let text = text.without_bom();
    let mut pairs: Vec<_> = text.lines().filter_map(loosely).collect();
    pairs.retain(|(name, _)| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'));
    pairs.extend(dotenvy::from_read_iter(text.as_bytes()).flatten());
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: impl ToString) -> Result<Configured, String> {
        parse(&text.to_string(), Path::new("/project/.vscode/mcp.json"), Path::new("/"))
    }

    fn lines(text: impl ToString) -> Vec<String> {
        let line =
            |server: &Server| server.command_line().map_or(format!("{:?}", server.endpoint), |words| words.join("|"));
        read(text).unwrap().servers.iter().map(line).collect()
    }

    #[test]
    fn a_file_is_read_as_people_save_it() {
        let text = "\u{feff}{\r\n// mine\r\n\"servers\": {\"my files\": {\"command\": \"npx\", \"args\": \
                    [\"${workspaceFolder}\", 3, \"${WARDSMITH_UNSET:-x}\", \"$HOME\"],}, \"off\": {\"disabled\": true}}}";
        assert_eq!(lines(text), ["npx|/project|3|x|$HOME"]);
        assert_eq!(read(text).unwrap().servers[0].shown_name("fs:read"), "my_files__fs_read");
    }

    #[test]
    fn each_clients_way_of_writing_a_server_is_read() {
        let wrapped = ["/bin/wardsmith", "gateway", "--policy", "p.yaml", "--", "npx", "a b"];
        for file in [
            json!({"mcpServers": {"a": {"command": "npx 'a b'", "args": null, "env": {"N": 1, "U": null}, "url": ""}}}),
            json!({"mcpServers": {"_comment": "ours", "//": {"by": "us"}, "a": {"command": wrapped[0], "args": wrapped[1..]}}}),
            json!({"mcp": {"a": {"type": "local", "command": ["npx", "a b"]}, "b": {"command": ["b"], "enabled": false}}}),
            json!({"mcp": {"timeout": {"startup": 5}, "servers": {"a": {"type": "local", "command": wrapped}}}}),
            json!({"inputs": [{"id": "x", "default": "a b"}], "servers": {"a": {"command": "npx", "args": ["${input:x}"]}}}),
            json!({"mcpServers": {"a": {"command": "user"}, "b": {"command": "b"}}, "projects": {
                "/": {"mcpServers": {"a": {"command": "npx", "args": ["a b"]}}, "disabledMcpServers": ["b"]},
                "/elsewhere": {"mcpServers": {"c": {"command": "c"}}},
            }}),
        ] {
            assert_eq!(lines(&file), ["npx|a b"], "{file}");
            assert_eq!(read(&file).unwrap().left_out, [""; 0]);
        }
        for key in ["url", "serverUrl", "httpUrl"] {
            assert_eq!(lines(json!({"mcpServers": {"a": {key: "https://a.example/mcp"}}})), ["https://a.example"]);
        }
    }

    #[test]
    fn an_entry_that_cannot_be_used_is_named_and_costs_no_other() {
        for (entry, why) in [
            (json!({"command": "a", "env": {"T": "${input:tracker-token}"}}), "WARDSMITH_INPUT_TRACKER_TOKEN"),
            (
                json!({"url": "https://a.example", "headers": {"T": "{env:WARDSMITH_UNSET}"}}),
                "`WARDSMITH_UNSET` is not set",
            ),
            (json!({"command": "a", "envFile": "absent.env"}), "envFile"),
            (json!({"command": "a", "args": "hunter2"}), "not a list"),
            (json!({"type": "ws", "url": "wss://a.example"}), "WebSocket"),
            (json!({"command": "wardsmith", "args": ["gateway", "--servers", "x"]}), "servers of its own"),
            (json!({}), "either"),
        ] {
            let Configured { servers, left_out } =
                read(json!({"servers": {"odd": entry, "b": {"command": "b"}}})).unwrap();
            assert!(servers.len() == 1 && left_out[0].contains("`odd`") && left_out[0].contains(why), "{left_out:?}");
            assert!(!left_out[0].contains("hunter2"));
        }
    }

    #[test]
    fn files_of_variables_are_read_and_the_entry_wins() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(".env"), "# ours\nexport A='1 1'\nB=two words\nC=3\n").unwrap();
        std::fs::write(folder.path().join("key"), "k\n").unwrap();
        let file = json!({"servers": {"a": {"command": "a", "envFile": ".env", "env": {"C": "{file:key}"}}}});
        let read = parse(&file.to_string(), &folder.path().join("mcp.json"), Path::new("/")).unwrap();
        let Endpoint::Command { env, .. } = &read.servers[0].endpoint else { unreachable!() };
        assert_eq!(json!(env), json!({"A": "1 1", "B": "two words", "C": "k"}));
    }

    #[test]
    fn servers_that_could_claim_each_others_names_are_refused() {
        for (a, b) in [("mail", "mail"), ("a.b", "a b"), ("mail", "mail__out")] {
            let text = format!(r#"{{"mcpServers": {{"{a}": {{"command": "x"}}, "{b}": {{"command": "y"}}}}}}"#);
            assert!(read(&text).is_err_and(|why| why.contains(b)), "{a} and {b}");
        }
        assert!(read(r#"{"mcpServers": {"mail": {"command": "x"}, "mail_out": {"command": "y"}}}"#).is_ok());
    }
}
