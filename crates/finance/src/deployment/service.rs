//! One of Wardsmith's services, as a child process.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};

pub(super) struct Service {
    pub url: String,
    child: Child,
}

impl Service {
    /// Starts it on a free port, with all of its files in `folder`, and waits until it listens.
    pub(super) fn start(program: &Path, folder: &Path, words: &str) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).args(["--port", "0"]).current_dir(folder);
        command.env("XDG_STATE_HOME", folder).env("NO_COLOR", "1");
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
        let child = child.with_context(|| format!("{} could not be started", program.display()))?;
        let (mut service, mut said) = (Self { url: String::new(), child }, Vec::new());
        let mut lines = BufReader::new(service.child.stderr.take().context("it has no log")?).lines();
        while let Some(line) = lines.next().transpose()? {
            if let Some(url) = line.split_once("listening on ").and_then(|(_, rest)| rest.split_whitespace().next()) {
                service.url = url.into();
                // A full pipe would stall it.
                std::thread::spawn(move || lines.map_while(Result::ok).count());
                return Ok(service);
            }
            said.push(line);
        }
        bail!("`wardsmith {words}` did not start: {}", said.join(" "))
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
