//! A user with a home folder and a project of their own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use wardsmith_core::{Lock, ToolDef};

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_wardsmith");

pub(crate) struct User(TempDir);

pub(crate) struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn ends_with(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl User {
    pub(crate) fn new() -> Self {
        let user = Self(tempfile::tempdir().unwrap());
        fs::create_dir(user.path("project")).unwrap();
        user
    }

    /// A path under the home folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Writes `policy.yaml` in the project, for tools that only read.
    pub(crate) fn write_policy(&self, tools: &[&str]) {
        let definition = |name| ToolDef::new(json!({"name": name, "inputSchema": {"type": "object"}})).unwrap();
        let specs: String = tools.iter().map(|name| format!("  {name}: {{effects: [read]}}\n")).collect();
        self.write("project/policy.yaml", format!("version: 1\ntools:\n{specs}"));
        self.write("project/tools.lock.json", Lock::new(tools.iter().map(definition).collect()).unwrap().to_json());
    }

    /// A program as this user would start it, in the project.
    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("project")).env("HOME", self.path(""));
        let moved = ["XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"];
        for variable in moved.into_iter().chain(["CLAUDE_PROJECT_DIR", "GEMINI_CLI_TRUST_WORKSPACE"]) {
            command.env_remove(variable);
        }
        command
    }

    pub(crate) fn run(&self, words: &str) -> Run {
        let output = self.command(PROGRAM).args(words.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
