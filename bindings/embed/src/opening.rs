//! Opens the store, log and receipts that a gateway on the same policy would, and keeps policy and trust current.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use tokio::sync::oneshot;
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::store::Store;
use wardsmith_checkpoint::{Checkpoint, Home, PolicyFile, Receipts, Settings};
use wardsmith_issuer::key_file;
use wardsmith_service::{Config, Followed};
use wardsmith_warrant::{PublicKey, Verifier};

use crate::error::{Result, in_file, invalid, unavailable};

/// What a `Guard` was given.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub policy: PathBuf,
    pub roots: Vec<PublicKey>,
    pub config: Option<PathBuf>,
    pub state: Option<String>,
    pub audit_log: Option<PathBuf>,
    pub caller: String,
    pub observe: Option<PathBuf>,
    /// The flags with which a person's commands find its state.
    pub flags: String,
}

pub(crate) struct Open {
    pub checkpoint: Arc<Checkpoint>,
    process: u32,
    /// Dropping it ends the thread that does the upkeep.
    running: Option<oneshot::Sender<()>>,
}

impl Plan {
    pub(crate) fn open(&self, policy: &Arc<PolicyFile>) -> Result<Open> {
        let mut config = self.config.as_deref().map(Config::read).transpose().map_err(invalid)?.unwrap_or_default();
        config.warrants.roots.extend_from_slice(&self.roots);
        let checkpoint = Arc::new(Checkpoint::new(self.settings(&config)?));
        checkpoint.watch(policy);
        self.config.as_deref().into_iter().chain(config.key_files()).for_each(|path| checkpoint.protected().hide(path));
        config.trust_files().for_each(|path| checkpoint.protected().freeze(path));

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unavailable)?;
        runtime.block_on(config.warrants.load_revocations(checkpoint.verifier()));
        if let Some(path) = self.config.clone() {
            let (checkpoint, roots) = (checkpoint.clone(), self.roots.clone());
            runtime.spawn(async move {
                Followed { checkpoint: &checkpoint, callers: None, extra_roots: &roots }.follow(&path, &config).await;
            });
        }
        let ((running, mut closed), kept) = (oneshot::channel(), checkpoint.clone());
        let upkeep = async move {
            while tokio::time::timeout(Checkpoint::UPKEEP_PERIOD, &mut closed).await.is_err() {
                kept.upkeep();
            }
        };
        std::thread::Builder::new()
            .name("wardsmith".into())
            .spawn(move || runtime.block_on(upkeep))
            .map_err(unavailable)?;
        Ok(Open { checkpoint, process: std::process::id(), running: Some(running) })
    }

    fn settings(&self, config: &Config) -> Result<Settings> {
        let home = || Home::of(Some(&self.policy)).map_err(in_file(&self.policy));
        let log = |path: &PathBuf| LineLog::open(path).map_err(in_file(path));
        let store = match &self.state {
            Some(place) => Store::open(place),
            None => Store::open_file(&home()?.state()),
        };
        let audit = log(&self.audit_log.clone().map_or_else(|| home().map(|home| home.audit_log()), Ok)?)?;
        let receipts = config.warrants.receipts.as_ref().zip(config.warrants.receipt_key.as_ref());
        let receipts = receipts
            .map(|(path, key)| Receipts::open(path, key_file::read(key).map_err(in_file(key))?).map_err(in_file(path)));
        Ok(Settings {
            verifier: Verifier::new(config.warrants.trust()),
            receipts: receipts.transpose()?,
            observe: self.observe.as_ref().map(log).transpose()?,
            flags: self.flags.clone(),
            ..Settings::new(store.map_err(unavailable)?, audit)
        })
    }
}

impl Open {
    /// Whether it came through a fork, which neither SQLite's locks nor the thread survive.
    pub(crate) fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(self.running.take());
        } else {
            self.checkpoint.finish();
        }
    }
}
