//! A folder with the samples in it, and keys for a root, an agent, a helper and a controller.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const MINT: &str = "mint --key root.key --holder agent.pub --template pay.yaml --tools tools.lock.json";

pub(crate) struct Desk(TempDir);

impl Desk {
    pub(crate) fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for sample in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/warrant/samples")).unwrap().flatten() {
            fs::copy(sample.path(), desk.0.path().join(sample.file_name())).unwrap();
        }
        for name in ["root", "agent", "helper", "controller"] {
            desk.save(&format!("{name}.pub"), &format!("keygen {name}.key"));
        }
        desk
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap().trim().into()
    }

    pub(crate) fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.read(name).contains(old));
        self.write(name, self.read(name).replace(old, new));
    }

    pub(crate) fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wardsmith"));
        command.current_dir(self.0.path()).args(words.split(' '));
        command
    }

    /// Runs `wardsmith warrant WORDS`, and gives its output, or its errors if the status is 2.
    #[track_caller]
    pub(crate) fn run(&self, words: &str, status: i32) -> String {
        let output = self.command(&format!("warrant {words}")).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
        if status == 2 { stderr } else { stdout }
    }

    #[track_caller]
    pub(crate) fn save(&self, name: &str, words: &str) {
        self.write(name, self.run(words, 0));
    }

    /// `allow`, or the code of the denial, for what `warrant sign SIGNING` prints.
    #[track_caller]
    pub(crate) fn judge(&self, signing: &str, flags: &str) -> String {
        self.save("call.json", &format!("sign {signing}"));
        let checked = self.command(&format!("warrant check call.json --json {flags}")).output().unwrap();
        let answer: Value = serde_json::from_slice(&checked.stdout).unwrap();
        assert_eq!(checked.status.code(), Some((answer["decision"] != "allow").into()));
        answer.get("code").unwrap_or(&answer["decision"]).as_str().unwrap().into()
    }
}

/// The words that sign a payment of invoice 17.
pub(crate) fn paying(chain: &str, holder: &str, amount: u32) -> String {
    format!(r#"{chain} --key {holder}.key --tool pay --arguments {{"invoice":17,"amount":{amount}}}"#)
}
