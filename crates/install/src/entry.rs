//! One server's entry: its text with a gateway in front, and without.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use url::Url;
use wardsmith_gateway::{entry, is_signed_in};

use super::document::{Document, Edit, span};

/// The keys under which clients name a transport.
const TRANSPORT_KEYS: [&str; 3] = ["type", "transport", "transportType"];

/// What starts a gateway, short of naming its server.
pub(super) struct Launcher {
    pub program: String,
    pub words: Vec<String>,
}

pub(super) struct Entry<'a> {
    document: Document<'a>,
    fields: Object<'a>,
    /// What it means, as `analyze` and the gateway read it.
    pub meaning: entry::Entry,
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn text_of<'v>(value: &'v Value) -> Option<&'v str> {
    value.as_string_lit().map(|literal| literal.value.as_ref())
}

impl<'a> Entry<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, String> {
        let mut document = Document::parse(text)?;
        let fields = document.root.take().ok_or("it is empty")?;
        Ok(Self { meaning: entry::Entry::of(&fields)?, document, fields })
    }

    /// The program and its arguments. OpenCode has them in one list.
    fn command(&self) -> Option<(&Value<'a>, &[Value<'a>])> {
        match &self.fields.get("command")?.value {
            Value::Array(words) => words.elements.split_first(),
            program => Some((program, self.fields.get_array("args").map_or(&[][..], |args| &args.elements))),
        }
        .filter(|(program, _)| text_of(program).is_some_and(|program| !program.is_empty()))
    }

    fn is_opencodes(&self) -> bool {
        self.meaning.transport() == Some("remote") || self.fields.get_array("command").is_some()
    }

    fn environment_key(&self) -> &'static str {
        if self.is_opencodes() { "environment" } else { "env" }
    }

    fn set_transport(&self, name: &str) -> impl Iterator<Item = Edit> {
        TRANSPORT_KEYS.iter().filter_map(move |key| Some((span(&self.fields.get(key)?.value), quoted(name))))
    }

    pub(crate) fn means_the_same(&self, other: &Entry) -> bool {
        serde_json::Value::from(Value::Object(self.fields.clone()))
            == serde_json::Value::from(Value::Object(other.fields.clone()))
    }

    /// The gateway that this entry has in front of one server.
    pub(crate) fn launcher(&self) -> Option<Launcher> {
        let (program, arguments) = self.meaning.gateway_words().and(self.command())?;
        let own = arguments.iter().position(|word| matches!(text_of(word), Some("--" | "--mcp-url")))?;
        let words = arguments[..own].iter().map(|word| text_of(word).map(str::to_owned)).collect::<Option<_>>()?;
        (own + 1 < arguments.len()).then_some(Launcher { program: text_of(program)?.to_owned(), words })
    }

    /// What may go wrong once it is wrapped, and cannot be told from the file.
    pub(crate) fn caution(&self) -> Option<&'static str> {
        let url = Url::parse(self.meaning.url()?.1).ok()?;
        let has = |key| self.fields.get_object(key).is_some();
        let may_sign_in = has("oauth") || has("auth") || url.scheme() == "https" && !has("headers");
        (may_sign_in && !is_signed_in(&url))
            .then_some("if it signs in through a browser, run `wardsmith login --servers FILE SERVER` once")
    }

    /// The entry's text with a gateway in front of its server.
    pub(crate) fn wrapped(&self, launcher: &Launcher) -> Result<String, String> {
        if self.meaning.gateway_words().is_some() {
            return Err("it is a gateway already".into());
        }
        let words: Vec<String> = launcher.words.iter().map(|word| quoted(word)).collect();
        let (url, program) = (self.meaning.url().and_then(|(key, _)| self.fields.get(key)), quoted(&launcher.program));
        let edits = match (self.command(), url) {
            (Some((command, _)), None) => self.wrap_command(command, program, words)?,
            (None, Some(url)) => self.wrap_url(url, program, words)?,
            _ => return Err("it needs either a `command` or a `url`".into()),
        };
        Ok(self.document.edited(edits))
    }

    fn wrap_command(&self, command: &Value, program: String, mut words: Vec<String>) -> Result<Vec<Edit>, String> {
        words.extend([quoted("--"), self.document.source(command).to_owned()]);
        if self.is_opencodes() {
            return Ok(vec![(span(command), format!("{program}, {}", words.join(", ")))]);
        }
        let arguments = match (self.fields.get("args"), self.fields.get("command")) {
            (None, Some(field)) => self.new_args(field, &words),
            (args, _) => {
                let args = args.and_then(|args| args.value.as_array()).ok_or("its `args` is not a list")?;
                let (inside, first) = (args.start() + 1, self.document.next_token(args.start() + 1));
                match args.elements.is_empty() {
                    true => (inside..inside, words.join(", ")),
                    false => (first..first, format!("{},{}", words.join(", "), self.document.gap_before(first))),
                }
            }
        };
        Ok(vec![(span(command), program), arguments])
    }

    fn wrap_url(&self, url: &ObjectProp, program: String, mut words: Vec<String>) -> Result<Vec<Edit>, String> {
        if matches!(self.meaning.transport(), Some("ws" | "websocket"))
            || text_of(&url.value).is_some_and(|url| url.starts_with("ws"))
        {
            return Err("the gateway does not speak its transport; use the server's HTTP address".into());
        }
        if let Some(key) = ["headersHelper", "authProviderType"].iter().find(|key| self.fields.get(key).is_some()) {
            return Err(format!("the gateway cannot sign in by `{key}`; give it a token in `headers`"));
        }
        // A client would go on using a second address, around the gateway.
        let others = ["command", "args", self.environment_key()].into_iter().chain(entry::URL_KEYS);
        if let Some(key) = others.filter(|key| *key != url.name.as_str()).find(|key| self.fields.get(key).is_some()) {
            return Err(format!("it has `{key}` beside its `{}`; remove one of them", url.name.as_str()));
        }
        words.extend([quoted("--mcp-url"), self.document.source(&url.value).to_owned()]);
        words.extend((self.meaning.transport() == Some("sse")).then(|| quoted("--sse")));
        let mut edits = vec![(span(&url.name), quoted("command"))];
        edits.extend(self.set_transport(if self.is_opencodes() { "local" } else { "stdio" }));
        if let Some(headers) = self.fields.get("headers") {
            // Values go by the environment, where the client still fills in its variables and `ps` does not look.
            edits.push((span(&headers.name), quoted(self.environment_key())));
            let headers = headers.value.as_object().ok_or("its `headers` is not an object")?;
            for (number, header) in (1..).zip(&headers.properties) {
                let variable = format!("WARDSMITH_HEADER_{number}");
                words.extend([quoted("--header-env"), quoted(&format!("{}={variable}", header.name.as_str()))]);
                edits.push((span(&header.name), quoted(&variable)));
            }
        }
        if !self.is_opencodes() {
            edits.extend([(span(&url.value), program), self.new_args(url, &words)]);
            return Ok(edits);
        }
        // OpenCode allows no such key in a local server's entry.
        if let Some(oauth) = self.fields.get("oauth") {
            if oauth.value.as_object().is_some_and(|settings| !settings.properties.is_empty()) {
                return Err("run `wardsmith login --servers FILE SERVER`, then remove its `oauth`".into());
            }
            edits.push(self.document.removal(span(oauth)));
        }
        edits.push((span(&url.value), format!("[{program}, {}]", words.join(", "))));
        Ok(edits)
    }

    fn new_args(&self, after: &ObjectProp, words: &[String]) -> Edit {
        let gap = self.document.gap_before(after.start());
        (after.end()..after.end(), format!(",{gap}\"args\": [{}]", words.join(", ")))
    }

    /// The entry's text without its gateway, worked out from that text alone.
    pub(crate) fn unwrapped(&self) -> Result<String, String> {
        let edits = self.launcher().and_then(|launcher| {
            let (program, arguments) = self.command()?;
            let [marker, server, rest @ ..] = &arguments[launcher.words.len()..] else { return None };
            let server_text = self.document.source(server).to_owned();
            match text_of(marker)? {
                "--" if self.is_opencodes() => Some(vec![self.document.removal(program.start()..marker.end())]),
                "--" => {
                    Some(vec![self.document.removal(arguments[0].start()..server.end()), (span(program), server_text)])
                }
                _ if launcher.words.iter().any(|word| word.starts_with("--header")) => None,
                _ => self.unwrap_url(server_text, rest),
            }
        });
        let edits = edits.ok_or("its gateway has settings that a plain `url` entry cannot hold; edit it by hand")?;
        Ok(self.document.edited(edits))
    }

    fn unwrap_url(&self, url: String, words: &[Value]) -> Option<Vec<Edit>> {
        let (transport, header_words) = match words {
            [first, rest @ ..] if text_of(first) == Some("--sse") => ("sse", rest),
            _ => (if self.is_opencodes() { "remote" } else { "http" }, words),
        };
        let (command, environment) = (self.fields.get("command")?, self.environment_key());
        let mut edits = vec![(span(&command.name), quoted("url")), (span(&command.value), url)];
        edits.extend(self.fields.get("args").map(|args| self.document.removal(span(args))));
        edits.extend(self.set_transport(transport));
        edits.extend(self.fields.get(environment).map(|env| (span(&env.name), quoted("headers"))));
        let variables = self.fields.get_object(environment).map_or(&[][..], |env| &env.properties);
        // Any other variable would turn into a header, and be sent to the server.
        if header_words.len() != 2 * variables.len() {
            return None;
        }
        for (pair, variable) in header_words.chunks_exact(2).zip(variables) {
            let (header, source) = text_of(&pair[1])?.split_once('=')?;
            if text_of(&pair[0])? != "--header-env" || source != variable.name.as_str() {
                return None;
            }
            edits.push((span(&variable.name), quoted(header)));
        }
        Some(edits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrap(text: &str) -> Result<String, String> {
        let words = ["gateway", "--observe"].map(str::to_owned).to_vec();
        Entry::parse(text)?.wrapped(&Launcher { program: "/bin/wardsmith".into(), words })
    }

    fn unwrap(text: &str) -> Result<String, String> {
        Entry::parse(text)?.unwrapped()
    }

    #[test]
    fn unwrapping_needs_no_backup_to_give_the_same_bytes() {
        for text in [
            r#"{"command":"npx","args":["-y","--",3]}"#,
            r#"{ "args": [ ], "command": "C:\\bin\\\u0073erver" }"#,
            "{\r\n\t\"command\": \"npx\", // mine\r\n\t\"args\": [\r\n\t\t// why\r\n\t\t\"a\", /* b */\r\n\t],\r\n}",
            "{\"command\": \"x\", \"args\": [ // none yet\n]}",
            "{\"command\": \"x\", \"args\": [ // first\n \"é\"]}",
            r#"{"url": "https://tools.example.com/mcp"}"#,
            r#"{"command": "npx -y server", "args": []}"#,
            r#"{"type": "sse", "url": "https://tools.example.com/a", "oauth": {"clientId": "ours"}}"#,
            r#"{"type": "local", "command": ["npx", "-y", "server"], "environment": {"A": "{env:A}"}}"#,
            r#"{"type": "remote", "url": "https://tools.example.com/mcp", "headers": {"A": "{env:A}"}}"#,
            "{\n  \"type\": \"http\",\n  \"url\": \"${URL}\",\n  \"headers\": {\"A\": \"1\", /* b */ \"B\": \"2\"}\n}",
        ] {
            let wrapped = wrap(text).unwrap();
            assert!(Entry::parse(&wrapped).unwrap().launcher().is_some(), "{wrapped}");
            assert_eq!(unwrap(&wrapped).unwrap(), text);
        }
    }

    #[test]
    fn a_comment_among_the_gateways_words_outlives_them() {
        let text = "{\"command\": \"wardsmith\", \"args\": [\"gateway\", // keep\n \"--\", \"npx\", \"a\"]}";
        assert_eq!(unwrap(text).unwrap(), "{\"command\": \"npx\", \"args\": [// keep\n \"a\"]}");
    }

    #[test]
    fn a_variable_that_was_added_later_never_becomes_a_header() {
        let wrapped = wrap(r#"{"url": "https://tools.example.com/mcp", "headers": {"A": "1"}}"#).unwrap();
        assert!(unwrap(&wrapped.replace("\"1\"", "\"1\", \"PROXY_PASSWORD\": \"2\"")).is_err());
    }

    #[test]
    fn what_a_gateway_would_break_is_left() {
        for (text, why) in [
            (r#"{"type": "ws", "url": "wss://tools.example.com/a"}"#, "transport"),
            (r#"{"url": "https://tools.example.com/mcp", "headersHelper": "token.sh"}"#, "sign in"),
            (r#"{"url": "https://tools.example.com/a", "httpUrl": "https://tools.example.com/b"}"#, "beside"),
            (r#"{"command": "npx", "args": "server"}"#, "not a list"),
            (r#"{"command": "a", "command": "b"}"#, "repeated"),
            (r#"{"command": 3}"#, "either"),
        ] {
            assert!(wrap(text).unwrap_err().contains(why), "{text}");
        }
    }
}
