//! What one entry of a client's configuration says, in whichever client's words, with no variable filled in yet.

use std::collections::BTreeMap;
use std::path::Path;

use jsonc_parser::ast::{self, Object};
use serde_json::Value;

use super::layout::{keys, refuse_repeats};

/// The keys under which clients keep a remote server's address.
pub const URL_KEYS: [&str; 3] = ["httpUrl", "serverUrl", "url"];

pub struct Entry(Value);

/// How an entry's server is reached.
pub(super) enum Reach {
    Command(Vec<String>),
    Remote { url: String, headers: BTreeMap<String, String>, is_sse: bool },
}

impl Entry {
    pub fn of(fields: &Object) -> Result<Self, String> {
        refuse_repeats(keys(fields))?;
        Ok(Self(ast::Value::Object(fields.clone()).into()))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0[key].as_str()
    }

    pub fn is_disabled(&self) -> bool {
        spelled(&self.0["disabled"]) == "true" || spelled(&self.0["enabled"]) == "false"
    }

    pub(super) fn is_shared(&self) -> bool {
        self.0["shared"] == true
    }

    pub fn transport(&self) -> Option<&str> {
        self.text("type").or(self.text("transport")).or(self.text("transportType"))
    }

    /// The address, and the key that it stands under.
    pub fn url(&self) -> Option<(&'static str, &str)> {
        URL_KEYS.into_iter().find_map(|key| Some((key, self.text(key).filter(|url| !url.is_empty())?)))
    }

    /// The program and its arguments. OpenCode has them in one list.
    fn words(&self) -> Result<Vec<String>, String> {
        let list = |key: &str| match &self.0[key] {
            Value::Array(words) => Ok(words.iter().map(spelled).collect()),
            Value::Null => Ok(Vec::new()),
            Value::String(program) if key == "command" => {
                Ok(Vec::from_iter(Some(program.clone()).filter(|it| !it.is_empty())))
            }
            _ => Err(format!("its `{key}` is not a list")),
        };
        let command = list("command")?;
        Ok(if command.is_empty() { command } else { [command, list("args")?].concat() })
    }

    /// The words after `wardsmith gateway`, if that is what it starts.
    pub fn gateway_words(&self) -> Option<Vec<String>> {
        let words = self.words().ok()?;
        let [program, command, rest @ ..] = words.as_slice() else { return None };
        let name = Path::new(program).file_name()?;
        // This program may have been given another name.
        let is_ours = name.to_str()?.starts_with("wardsmith")
            || std::env::current_exe().is_ok_and(|own| own.file_name() == Some(name));
        (is_ours && command == "gateway").then(|| rest.to_vec())
    }

    /// A member that is null stands for a variable that is unset, or a header that is not sent.
    pub(super) fn pairs(&self, keys: &[&str]) -> BTreeMap<String, String> {
        let members = keys.iter().filter_map(|key| self.0[key].as_object()).flatten();
        members.filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.clone(), spelled(value))).collect()
    }

    pub(super) fn environment(&self) -> BTreeMap<String, String> {
        self.pairs(&["env", "environment"])
    }

    /// One setting of its sign-in, under any of these names.
    pub(super) fn sign_in(&self, names: &[&str]) -> Option<String> {
        let mut given = ["oauth", "auth"].iter().flat_map(|key| names.iter().map(move |name| &self.0[key][name]));
        Some(match given.find(|value| !value.is_null())? {
            Value::Array(words) => words.iter().map(spelled).collect::<Vec<_>>().join(" "),
            other => spelled(other),
        })
    }

    /// For an entry that `install` wrapped, the server behind the gateway.
    pub(super) fn reach(&self) -> Result<Reach, String> {
        if let Some(words) = self.gateway_words() {
            return self.behind_gateway(words);
        }
        let (words, headers) = (self.words()?, self.pairs(&["headers"]));
        match (words.is_empty(), self.url(), self.transport()) {
            (_, _, Some("ws" | "websocket")) => Err("the gateway does not speak WebSocket".into()),
            (false, None, _) | (false, _, Some("stdio" | "local")) => Ok(Reach::Command(words)),
            (true, Some((_, url)), transport) | (_, Some((_, url)), transport @ Some(_)) => {
                Ok(Reach::Remote { url: url.to_owned(), headers, is_sse: transport == Some("sse") })
            }
            _ => Err("it needs either a `command` or a `url`".into()),
        }
    }

    fn behind_gateway(&self, words: Vec<String>) -> Result<Reach, String> {
        let (mut words, mut url, mut headers, mut is_sse) = (words.into_iter(), None, BTreeMap::new(), false);
        while let Some(word) = words.next() {
            match word.as_str() {
                "--" => return Ok(Reach::Command(words.collect())),
                "--mcp-url" => url = words.next(),
                "--sse" => is_sse = true,
                "--header" => {
                    let header = words.next().unwrap_or_default();
                    headers.extend(header.split_once(':').map(|(name, value)| (name.into(), value.trim().to_owned())));
                }
                "--header-env" => {
                    let pair = words.next().unwrap_or_default();
                    headers.extend(pair.split_once('=').map(|(name, from)| (name.into(), format!("${{{from}}}"))));
                }
                _ => {}
            }
        }
        // The gateway would have read a header's variables from the entry's own environment.
        for (key, value) in self.environment() {
            headers.values_mut().for_each(|header| *header = header.replace(&format!("${{{key}}}"), &value));
        }
        let url = url.ok_or("it is a gateway with servers of its own; give that gateway's file instead")?;
        Ok(Reach::Remote { url, headers, is_sse })
    }
}

fn spelled(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
