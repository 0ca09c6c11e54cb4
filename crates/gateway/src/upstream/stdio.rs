//! The stdio transport, towards a server that we start.

use std::process::Stdio as Pipe;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use wardsmith_checkpoint::sync::lock;

use super::UpstreamError;
use super::inbox::Inbox;
use super::process::{GUARDED_MARK, Group};
use crate::lines::{Lines, write_lines};
use crate::servers::Endpoint;
use crate::wire::Message;

/// How long a server has to leave after its input ends, and again after SIGTERM.
const GRACE: Duration = Duration::from_millis(750);

pub(super) struct Stdio {
    input: mpsc::Sender<Message>,
    writer: AbortHandle,
    group: Arc<Mutex<Option<Group>>>,
    exited: CancellationToken,
}

impl Stdio {
    pub(super) fn start(endpoint: &Endpoint, max_bytes: usize, inbox: Arc<Inbox>) -> Result<Arc<Self>, UpstreamError> {
        let failed = |why: String| UpstreamError::Start(format!("`{endpoint:?}`: {why}"));
        let mut command = command_for(endpoint).ok_or_else(|| failed("the command is empty".into()))?;
        let (mut child, group) = Group::start(&mut command).map_err(|error| failed(error.to_string()))?;
        let (Some(stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(failed("it has no pipes".into()));
        };
        let (input, messages) = mpsc::channel(1024);
        let writer = tokio::spawn(write_lines(stdin, messages)).abort_handle();
        let (group, exited) = (Arc::new(Mutex::new(Some(group))), CancellationToken::new());
        let stdio = Arc::new(Self { input, writer, group: group.clone(), exited: exited.clone() });
        tokio::spawn(async move {
            let why = attend(child, Lines::new(stdout, max_bytes).lenient(), inbox.clone()).await;
            inbox.close(UpstreamError::Ended(why));
            lock(&group).take();
            exited.cancel();
        });
        Ok(stdio)
    }

    pub(super) async fn write(&self, message: Message) {
        // If the server is gone, its inbox says so to whoever waits.
        let _ = self.input.send(message).await;
    }

    pub(super) async fn close(&self) {
        self.writer.abort();
        if timeout(GRACE, self.exited.cancelled()).await.is_err() {
            lock(&self.group).iter().for_each(Group::terminate);
            let _ = timeout(GRACE, self.exited.cancelled()).await;
        }
        self.kill();
    }

    pub(super) fn kill(&self) {
        self.writer.abort();
        lock(&self.group).take();
    }
}

fn command_for(endpoint: &Endpoint) -> Option<Command> {
    let Endpoint::Command { words, env, cwd, withheld } = endpoint else { return None };
    let (program, arguments) = words.split_first()?;
    // `npx` is `npx.cmd` there, which only a shell would find.
    #[cfg(windows)]
    let program = which::which_global(program).unwrap_or_else(|_| program.into());
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("WARDSMITH_") || withheld.iter().any(|w| w == name)) {
            command.env_remove(name);
        }
    }
    command.args(arguments).envs(env).env(GUARDED_MARK, "1").stdin(Pipe::piped()).stdout(Pipe::piped());
    if let Some(cwd) = cwd {
        command.current_dir(cwd);
    }
    Some(command)
}

/// Delivers the server's output until it ends or the server does, and says which.
async fn attend(mut child: Child, mut lines: Lines<ChildStdout>, inbox: Arc<Inbox>) -> String {
    let mut reading = tokio::spawn(async move {
        while let Some(message) = lines.next().await {
            inbox.deliver(message, None);
        }
    });
    let status = tokio::select! {
        _ = &mut reading => timeout(GRACE, child.wait()).await.ok(),
        // A grandchild may hold the pipe open, so its end cannot be waited for.
        status = child.wait() => {
            let _ = timeout(GRACE, &mut reading).await;
            Some(status)
        }
    };
    reading.abort();
    match status {
        Some(Ok(status)) => format!("ended ({status})"),
        _ => "closed its output".to_owned(),
    }
}
