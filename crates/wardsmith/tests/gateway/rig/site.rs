//! A home folder with a policy in it, and the commands that run there.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;
use wardsmith_core::{Lock, ToolDef};

use super::{Client, Era, POLICY, Wire, definitions, eventually};

const PROGRAM: &str = env!("CARGO_BIN_EXE_wardsmith");

pub(crate) struct Site {
    folder: TempDir,
    /// Given to every command, after `--policy`.
    pub flags: Vec<String>,
    pub environment: Vec<(&'static str, &'static str)>,
}

pub(crate) struct Run {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn says(self, status: i32, text: &str) -> Self {
        assert!(self.status == status && self.text.contains(text), "status {}: {}", self.status, self.text);
        self
    }
}

impl Site {
    pub(crate) fn new() -> Self {
        Self::with_policy(POLICY)
    }

    pub(crate) fn with_policy(policy: &str) -> Self {
        let flags = ["--state", "state.db", "--audit-log", "audit.jsonl"].map(str::to_owned).into();
        let site = Self { folder: tempfile::tempdir().unwrap(), flags, environment: Vec::new() };
        site.write("policy/policy.yaml", policy);
        site.pin(definitions());
        site
    }

    /// For several servers, each of which has all the tools.
    pub(crate) fn for_servers(names: &[&str]) -> Self {
        let (head, rest) = POLICY.split_once("tools:\n").unwrap();
        let specs = rest.split_once("rules:").unwrap().0;
        let prefixed =
            |name: &&str| specs.lines().map(|spec| format!("  {name}__{}\n", spec.trim())).collect::<String>();
        let site = Self::with_policy(&format!("{head}tools:\n{}", names.iter().map(prefixed).collect::<String>()));
        let renamed = |name: &str, mut tool: Value| {
            tool["name"] = format!("{name}__{}", tool["name"].as_str().unwrap()).into();
            tool
        };
        site.pin(names.iter().flat_map(|name| definitions().into_iter().map(|tool| renamed(name, tool))).collect());
        site
    }

    pub(crate) fn pin(&self, definitions: Vec<Value>) {
        let lock = Lock::new(definitions.into_iter().map(|raw| ToolDef::new(raw).unwrap()).collect()).unwrap();
        self.write("policy/tools.lock.json", lock.to_json());
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The audit log's entries of one kind.
    pub(crate) fn audit(&self, event: &str) -> Vec<Value> {
        let text = self.read("audit.jsonl");
        let entries = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries.filter(|entry| entry["event"] == event).collect()
    }

    /// Changes the policy under a running gateway, and gives what the gateway made of it.
    pub(crate) fn reload(&self, policy: &str) -> String {
        let before = self.audit("reload").len();
        self.write("policy/policy.yaml", policy);
        eventually("a reload", || Some(self.audit("reload").get(before)?["reason"].to_string()))
    }

    /// `wardsmith` with these words and no others.
    pub(crate) fn bare(&self, words: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command
            .current_dir(self.path(""))
            .env("HOME", self.path(""))
            .env("USER", "impostor")
            .env_remove("WARDSMITH_STATE");
        command.envs(self.environment.iter().copied()).args(words.split(' '));
        command
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = self.bare(words);
        command.args(["--policy", "policy/policy.yaml"]).args(&self.flags);
        command
    }

    pub(crate) fn run(&self, words: &str) -> Run {
        Self::finish(&mut self.command(words))
    }

    pub(crate) fn finish(command: &mut Command) -> Run {
        let output = command.stdin(Stdio::null()).output().unwrap();
        Run {
            status: output.status.code().unwrap(),
            text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        }
    }

    pub(crate) fn json(&self, words: &str) -> Value {
        serde_json::from_slice(&self.command(words).arg("--json").output().unwrap().stdout).unwrap()
    }

    pub(crate) fn gateway(&self, wire: Wire, flags: &[&str], behind: &[String]) -> Gateway {
        let mut command = self.command(if wire == Wire::Http { "gateway --port 0" } else { "gateway" });
        Gateway::start(command.args(flags).args(behind), wire)
    }
}

pub(crate) struct Gateway {
    process: Child,
    log: tempfile::NamedTempFile,
    /// The scheme, host and port, if it serves HTTP.
    pub origin: String,
}

impl Gateway {
    pub(crate) fn start(command: &mut Command, wire: Wire) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let errors = File::options().append(true).open(log.path()).unwrap();
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).spawn().unwrap();
        let mut gateway = Self { process, log, origin: String::new() };
        if wire == Wire::Http {
            gateway.origin = eventually("the gateway's address", || {
                assert_eq!(gateway.process.try_wait().unwrap(), None);
                Some(gateway.log().split_once("listening on ")?.1.split_once("/mcp")?.0.to_owned())
            });
        }
        gateway
    }

    pub(crate) fn client(&mut self) -> Client {
        match self.origin.is_empty() {
            true => Client::over_stdio(self.process.stdin.take().unwrap(), self.process.stdout.take().unwrap()),
            false => Client::over_http(format!("{}/mcp", self.origin)),
        }
    }

    /// A client that has shaken hands.
    pub(crate) fn connect(&mut self) -> Client {
        self.client().open(Era::Handshake, json!({}))
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub(crate) fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.process.id())).status().unwrap().success()
        );
    }

    pub(crate) fn status(&mut self) -> Option<i32> {
        eventually("the gateway's end", || self.process.try_wait().unwrap()).code()
    }
}

/// With SIGKILL, so that no test relies on a tidy end.
impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
        if std::thread::panicking() {
            println!("{}", self.log());
        }
    }
}
