//! One server's entry: its text with a gateway in front, and without.

use std::path::Path;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use url::{Host, Url};

use super::document::{Document, Edit, keys, refuse_repeats, span};

/// Settings by which a client, and not its file, supplies a remote server's credentials.
const SIGN_IN_KEYS: [&str; 3] = ["oauth", "auth", "headersHelper"];

/// What starts a gateway, short of naming its server.
pub(super) struct Launcher {
    pub program: String,
    pub words: Vec<String>,
}

pub(super) struct Entry<'a> {
    document: Document<'a>,
    fields: Object<'a>,
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn text_of<'v>(value: &'v Value) -> Option<&'v str> {
    value.as_string_lit().map(|literal| literal.value.as_ref())
}

impl<'a> Entry<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let mut document = Document::parse(text)?;
        let fields = document.root.take().ok_or("it is empty")?;
        refuse_repeats(keys(&fields))?;
        Ok(Self { document, fields })
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.fields.get(key).and_then(|field| text_of(&field.value))
    }

    fn arguments(&self) -> &[Value<'a>] {
        self.fields.get_array("args").map_or(&[], |args| &args.elements)
    }

    /// What the policy puts before its tools' names, if that is not the server's name.
    pub fn prefix(&self) -> Option<&str> {
        self.text("prefix")
    }

    pub fn is_disabled(&self) -> bool {
        self.fields.get_boolean("disabled").is_some_and(|disabled| disabled.value)
    }

    pub fn means_the_same(&self, other: &Entry) -> bool {
        serde_json::Value::from(Value::Object(self.fields.clone()))
            == serde_json::Value::from(Value::Object(other.fields.clone()))
    }

    pub fn is_gateway(&self) -> bool {
        let program = self.text("command").and_then(|command| Path::new(command).file_name()?.to_str());
        program.is_some_and(|name| name.starts_with("wardsmith"))
            && self.arguments().first().and_then(text_of) == Some("gateway")
    }

    /// The gateway that this entry has in front of one server.
    pub fn launcher(&self) -> Option<Launcher> {
        let arguments = self.arguments();
        let own = arguments.iter().position(|word| matches!(text_of(word), Some("--" | "--mcp-url")))?;
        let words = arguments[..own].iter().map(|word| text_of(word).map(str::to_owned)).collect::<Option<_>>()?;
        let launcher = Launcher { program: self.text("command")?.to_owned(), words };
        (self.is_gateway() && own + 1 < arguments.len()).then_some(launcher)
    }

    /// What may go wrong once it is wrapped, and cannot be told from the file.
    pub fn caution(&self) -> Option<&'static str> {
        let is_local = match Url::parse(self.text("url")?).ok()?.host()? {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        };
        (!is_local && self.fields.get("headers").is_none())
            .then_some("the gateway cannot sign in through a browser; if this server needs that, give it `headers`")
    }

    /// The entry's text with a gateway in front of its server.
    pub fn wrapped(&self, launcher: &Launcher) -> Result<String, String> {
        if self.is_gateway() {
            return Err("it is a gateway already".into());
        }
        let words: Vec<String> = launcher.words.iter().map(|word| quoted(word)).collect();
        let field = |key| self.fields.get(key).filter(|field| text_of(&field.value).is_some());
        let mut edits = match (field("command"), field("url")) {
            (Some(command), None) => self.wrap_command(command, words)?,
            (None, Some(url)) => self.wrap_url(url, words)?,
            _ => return Err("it needs either a `command` or a `url`".into()),
        };
        edits.extend(field("command").or(field("url")).map(|field| (span(&field.value), quoted(&launcher.program))));
        Ok(self.document.edited(edits))
    }

    fn wrap_command(&self, command: &ObjectProp, mut words: Vec<String>) -> Result<Vec<Edit>, String> {
        let program = text_of(&command.value).unwrap_or_default();
        // Cursor splits such a command into words, and the gateway never does.
        let is_whole_line = program.contains(' ') && !program.contains("${") && !Path::new(program).exists();
        if is_whole_line && self.arguments().is_empty() {
            return Err("its `command` is a whole command line; move all but the program into `args`".into());
        }
        words.extend([quoted("--"), self.document.source(&command.value).to_owned()]);
        let Some(args) = self.fields.get("args") else { return Ok(vec![self.new_args(command, &words)]) };
        let args = args.value.as_array().ok_or("its `args` is not a list")?;
        let inside = args.start() + 1;
        if args.elements.is_empty() {
            return Ok(vec![(inside..inside, words.join(", "))]);
        }
        let first = self.document.next_token(inside);
        Ok(vec![(first..first, format!("{},{}", words.join(", "), self.document.gap_before(first)))])
    }

    fn wrap_url(&self, url: &ObjectProp, mut words: Vec<String>) -> Result<Vec<Edit>, String> {
        let address = text_of(&url.value).unwrap_or_default();
        let path = address.split('?').next().unwrap_or_default().trim_end_matches('/');
        if self.text("type").map_or(path.ends_with("/sse"), |transport| matches!(transport, "sse" | "ws")) {
            return Err("the gateway does not speak its transport; use the server's Streamable HTTP address".into());
        }
        if let Some(key) = SIGN_IN_KEYS.iter().find(|key| self.fields.get(key).is_some()) {
            return Err(format!("the gateway cannot sign in by `{key}`; give it a token in `headers`"));
        }
        if let Some(key) = ["command", "args", "env"].iter().find(|key| self.fields.get(key).is_some()) {
            return Err(format!("it has `{key}` beside its `url`; remove one of them"));
        }
        words.extend([quoted("--mcp-url"), self.document.source(&url.value).to_owned()]);
        let mut edits = vec![(span(&url.name), quoted("command"))];
        edits.extend(self.fields.get("type").map(|transport| (span(&transport.value), quoted("stdio"))));
        if let Some(headers) = self.fields.get("headers") {
            // Values go by the environment, where the client still fills in its variables and `ps` does not look.
            edits.push((span(&headers.name), quoted("env")));
            let headers = headers.value.as_object().ok_or("its `headers` is not an object")?;
            for (number, header) in (1..).zip(&headers.properties) {
                let variable = format!("WARDSMITH_HEADER_{number}");
                words.extend([quoted("--header-env"), quoted(&format!("{}={variable}", header.name.as_str()))]);
                edits.push((span(&header.name), quoted(&variable)));
            }
        }
        edits.push(self.new_args(url, &words));
        Ok(edits)
    }

    fn new_args(&self, after: &ObjectProp, words: &[String]) -> Edit {
        let gap = self.document.gap_before(after.start());
        (after.end()..after.end(), format!(",{gap}\"args\": [{}]", words.join(", ")))
    }

    /// The entry's text without its gateway, worked out from that text alone.
    pub fn unwrapped(&self) -> Result<String, String> {
        let edits = self.launcher().and_then(|launcher| {
            let (command, arguments) = (self.fields.get("command")?, self.arguments());
            let [marker, server, rest @ ..] = &arguments[launcher.words.len()..] else { return None };
            let mut edits = match text_of(marker)? {
                "--" => vec![self.document.removal(arguments[0].start()..server.end())],
                _ if launcher.words.iter().any(|word| word.starts_with("--header")) => return None,
                _ => self.unwrap_url(command, rest)?,
            };
            edits.push((span(&command.value), self.document.source(server).to_owned()));
            Some(edits)
        });
        let edits = edits.ok_or("its gateway has settings that a plain `url` entry cannot hold; edit it by hand")?;
        Ok(self.document.edited(edits))
    }

    fn unwrap_url(&self, command: &ObjectProp, header_words: &[Value]) -> Option<Vec<Edit>> {
        let mut edits =
            vec![(span(&command.name), quoted("url")), self.document.removal(span(self.fields.get("args")?))];
        edits.extend(self.fields.get("type").map(|transport| (span(&transport.value), quoted("http"))));
        edits.extend(self.fields.get("env").map(|env| (span(&env.name), quoted("headers"))));
        let variables = self.fields.get_object("env").map_or(&[][..], |env| &env.properties);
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
            "{\n  \"type\": \"http\",\n  \"url\": \"${URL}\",\n  \"headers\": {\"A\": \"1\", /* b */ \"B\": \"2\"}\n}",
        ] {
            let wrapped = wrap(text).unwrap();
            assert!(Entry::parse(&wrapped).unwrap().is_gateway(), "{wrapped}");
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
            (r#"{"type": "sse", "url": "https://tools.example.com/a"}"#, "transport"),
            (r#"{"url": "https://tools.example.com/sse?key=1"}"#, "transport"),
            (r#"{"url": "https://tools.example.com/mcp", "oauth": {}}"#, "sign in"),
            (r#"{"command": "npx -y server"}"#, "whole command line"),
            (r#"{"command": "npx", "args": "server"}"#, "not a list"),
            (r#"{"command": "a", "command": "b"}"#, "repeated"),
            (r#"{"command": 3}"#, "either"),
        ] {
            assert!(wrap(text).unwrap_err().contains(why), "{text}");
        }
    }
}
