//! Follows a gateway's configuration file and its revocation list while it runs.

use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use wardsmith_checkpoint::Checkpoint;
use wardsmith_checkpoint::audit::Entry;
use wardsmith_checkpoint::sync::lock;
use wardsmith_warrant::PublicKey;

use crate::{Callers, Config, WarrantSettings};

const PERIOD: Duration = Duration::from_millis(500);

/// What is kept in step with the file.
pub struct Followed<'a> {
    pub checkpoint: &'a Checkpoint,
    /// Absent over stdio.
    pub callers: Option<&'a Callers>,
    /// Trusted whatever the file says.
    pub extra_roots: &'a [PublicKey],
}

impl Followed<'_> {
    /// Runs for as long as it is polled. `config` is in force. A file that no longer loads changes nothing.
    pub async fn follow(&self, path: &Path, config: &Config) {
        let warrants = Mutex::new(config.warrants.clone());
        let lists = async {
            loop {
                let period = lock(&warrants).trust().max_list_age.map_or(5, |age| age / 4).clamp(1, 5);
                tokio::time::sleep(Duration::from_secs(period)).await;
                let settings = lock(&warrants).clone();
                if !settings.revocations.is_empty() {
                    let is_renewed = settings.load_revocations(self.checkpoint.verifier()).await;
                    self.checkpoint.metrics().count_reload("revocations", is_renewed);
                }
            }
        };
        let file = async {
            let (mut loaded, mut last_seen) = (Some(config.text.clone()), None);
            loop {
                tokio::time::sleep(PERIOD).await;
                // Half of a file may well load, so it must have stood still.
                let text = std::fs::read_to_string(path).ok();
                if std::mem::replace(&mut last_seen, text.clone()) == text && loaded != text {
                    loaded = text;
                    self.reload(path, config, &mut lock(&warrants));
                }
            }
        };
        tokio::join!(lists, file);
    }

    fn reload(&self, path: &Path, first: &Config, warrants: &mut WarrantSettings) {
        let outcome = Config::read(path).and_then(|mut config| {
            self.callers.iter().try_for_each(|callers| callers.set(&config.callers, self.checkpoint))?;
            config.warrants.roots.extend_from_slice(self.extra_roots);
            note_roots(self.checkpoint, &warrants.roots, &config.warrants.roots);
            self.checkpoint.verifier().set_trust(config.warrants.trust());
            warrants.clone_from(&config.warrants);
            Ok(config.needs_a_restart_after(first))
        });
        self.checkpoint.metrics().count_reload("config", outcome.is_ok());
        let reason = match outcome {
            Ok(false) => format!("{} is in force", path.display()),
            Ok(true) => format!("the callers and roots of {} are in force; the rest needs a restart", path.display()),
            Err(error) => format!("the old configuration stays in force: {error}"),
        };
        tracing::warn!("{reason}");
        let _ = self.checkpoint.audit(Entry { reason: Some(reason), ..Entry::new("reload") });
    }
}

/// Audits a change in whose warrants are trusted. At a gateway's start, `before` is empty.
pub fn note_roots(checkpoint: &Checkpoint, before: &[PublicKey], after: &[PublicKey]) {
    let missing = |from: &[PublicKey], verb: &str, all: &[PublicKey]| -> Vec<String> {
        all.iter().filter(|key| !from.contains(key)).map(|key| format!("{verb} {key}")).collect()
    };
    let changes = [missing(before, "trusted", after), missing(after, "no longer trusted", before)].concat();
    if !changes.is_empty() {
        let roots = after.iter().map(ToString::to_string).collect();
        let _ = checkpoint.audit(Entry { reason: Some(changes.join("; ")), roots, ..Entry::new("roots") });
    }
}
