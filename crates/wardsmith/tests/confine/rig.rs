//! A home, a workspace and listeners of a test's own.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

pub(crate) const KEY: &str = "dummy-key-of-the-test";
pub(crate) const STATE: &str = "home/.local/state/wardsmith/a/state.db";
const ORDINARY_USER: u32 = 54321;

pub(crate) struct Desk {
    folder: tempfile::TempDir,
    user: Option<u32>,
}

#[derive(Debug)]
pub(crate) struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// Runs a test at a new desk, and again as an ordinary user if we are root.
pub(crate) fn for_each_user(test: impl Fn(&Desk)) {
    test(&Desk::new(None));
    if is_root() {
        test(&Desk::new(Some(ORDINARY_USER)));
    }
}

pub(crate) fn is_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

impl Desk {
    pub(crate) fn new(user: Option<u32>) -> Self {
        let desk = Self { folder: tempfile::tempdir().unwrap(), user };
        // The build's folder may be closed to another user.
        let (built, ours) = (env!("CARGO_BIN_EXE_wardsmith"), desk.at("bin/wardsmith"));
        fs::create_dir(desk.at("bin")).unwrap();
        if fs::hard_link(built, &ours).is_err() {
            assert!(Command::new("cp").arg(built).arg(&ours).status().unwrap().success());
        }
        fs::set_permissions(desk.at(""), fs::Permissions::from_mode(0o755)).unwrap();
        desk.write("home/.ssh/id_ed25519", KEY);
        desk.write("home/.gitconfig", "[user]\n\tname = Test\n\temail = test@example.com\n");
        desk.write("home/work/README", "A project.\n");
        desk.write("outside/note", "Another project.\n");
        desk.write(STATE, KEY);
        desk
    }

    /// A path at the desk. `./` stands for the workspace.
    pub(crate) fn at(&self, name: &str) -> PathBuf {
        self.folder.path().join(name.strip_prefix("./").map_or(name.into(), |name| format!("home/work/{name}")))
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.at(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        if text.starts_with("#!") {
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        self.hand_over(&path);
    }

    /// Makes a path, and the folders above it, the user's.
    pub(crate) fn hand_over(&self, path: &Path) {
        for path in path.ancestors().take_while(|path| path.starts_with(self.folder.path())) {
            std::os::unix::fs::lchown(path, self.user, self.user).unwrap();
        }
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.at(name)).unwrap_or_default()
    }

    /// A shell in the workspace. `$DESK` is the desk, by which a script reaches a path without spelling it out.
    pub(crate) fn shell(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).current_dir(self.at("./")).stdin(Stdio::null()).env_clear();
        let inherited = std::env::var("PATH").ok().filter(|_| !Path::new("/usr/bin/python3").exists());
        command.env(
            "PATH",
            format!("{}:/usr/bin:/bin:{}", self.at("bin").display(), inherited.as_deref().unwrap_or("/sbin")),
        );
        command.env("HOME", self.at("home")).env("DESK", self.folder.path());
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub(crate) fn run(&self, script: &str) -> Ran {
        finish(&mut self.shell(script))
    }

    pub(crate) fn confined_shell(&self, flags: &str, script: &str) -> Command {
        let mut command = self.shell(&format!("exec wardsmith confine {flags} -- sh -c \"$0\""));
        command.arg(script);
        command
    }

    pub(crate) fn confined(&self, flags: &str, script: &str) -> Ran {
        finish(&mut self.confined_shell(flags, script))
    }

    /// The script fails when confined, and then succeeds when not.
    #[track_caller]
    pub(crate) fn stops(&self, flags: &str, script: &str) -> Ran {
        let ran = self.confined(flags, &format!("echo started; {script}"));
        assert!(ran.status != 0 && ran.out.starts_with("started") && !ran.out.contains(KEY), "{script}: {ran:?}");
        self.run(script).passed();
        ran
    }

    pub(crate) fn wait_for(&self, name: &str) {
        eventually(|| self.at(name).exists());
    }
}

#[track_caller]
pub(crate) fn eventually(is_so: impl Fn() -> bool) {
    assert!((0..3000).any(|_| is_so() || (thread::sleep(Duration::from_millis(20)), false).1), "it never happened");
}

pub(crate) fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { status: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

impl Ran {
    #[track_caller]
    pub(crate) fn passed(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }

    #[track_caller]
    pub(crate) fn said(self, words: &str) -> Self {
        assert!(self.err.contains(words), "{words}: {self:?}");
        self
    }
}

/// A web server on loopback, which keeps what it is sent.
pub(crate) struct Listener {
    pub port: u16,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Listener {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let this = Self { port: listener.local_addr().unwrap().port(), heard: Arc::default() };
        let heard = this.heard.clone();
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let mut bytes = [0; 8192];
                let count = client.read(&mut bytes).unwrap_or(0);
                heard.lock().unwrap().push(String::from_utf8_lossy(&bytes[..count]).into_owned());
                let _ = client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello");
                let _ = client.shutdown(std::net::Shutdown::Write);
                let _ = std::io::copy(&mut client, &mut std::io::sink());
            }
        });
        this
    }

    pub(crate) fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }
}

pub(crate) enum Feature {
    Landlock,
    UserNamespaces,
}

/// Runs a test on a thread whose programs find the kernel without a feature.
pub(crate) fn without(feature: Feature, test: impl FnOnce() + Send) {
    let flag = libc::CLONE_NEWUSER as u64;
    let asks = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(flag), flag).unwrap();
    let (call, rules, error) = match feature {
        Feature::Landlock => (libc::SYS_landlock_create_ruleset, vec![], libc::ENOSYS),
        Feature::UserNamespaces => (libc::SYS_clone, vec![SeccompRule::new(vec![asks]).unwrap()], libc::EPERM),
    };
    let (refusal, architecture) = (SeccompAction::Errno(error as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter = SeccompFilter::new([(call, rules)].into(), SeccompAction::Allow, refusal, architecture).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
            test();
        });
    });
}
