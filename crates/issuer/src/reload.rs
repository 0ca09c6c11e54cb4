//! Follows the configuration, and the files that it names, while the issuer runs.

use std::sync::Arc;
use std::time::SystemTime;

use wardsmith_checkpoint::sync::lock;

use super::metrics::Count;
use super::{Config, Issuer};

type Stamp = Vec<Option<(SystemTime, u64)>>;

/// The files' times and sizes when they were last loaded, and when they were last looked at.
#[derive(Default)]
pub(super) struct Stamps {
    loaded: Option<Stamp>,
    last_seen: Stamp,
}

impl Issuer {
    /// Loads the files again once they have changed and then stood still from one call to the next.
    pub(super) fn reload_if_changed(&self, stamps: &mut Stamps) {
        let old = self.config();
        let now = stamp(&old);
        let is_still = std::mem::replace(&mut stamps.last_seen, now.clone()) == now;
        // A file that a failed load lacked is not among those that are watched, so such a load is tried again.
        if !is_still || stamps.loaded.as_ref() == Some(&now) {
            return;
        }
        let outcome = old.load_again();
        let problem = outcome.as_ref().err().map(ToString::to_string);
        stamps.loaded = outcome.as_ref().ok().filter(|_| stamp(&old) == now).map(stamp);
        let new = outcome.unwrap_or_else(|_| old.without_removed_tokens(problem.clone()));
        if (&new.digest, &new.problem, new.callers.len()) == (&old.digest, &old.problem, old.callers.len()) {
            return;
        }
        self.metrics.count(Count::Reloads, &[("outcome", if problem.is_none() { "ok" } else { "failed" })]);
        match problem {
            Some(problem) => {
                tracing::error!(problem, "the old configuration stays in force, less any token that it no longer lists")
            }
            None => tracing::info!(root = %new.key.public(), callers = new.callers.len(), "reloaded"),
        }
        *lock(&self.config) = Arc::new(new);
    }
}

fn stamp(config: &Config) -> Stamp {
    config
        .files
        .iter()
        .map(|file| file.metadata().and_then(|about| Ok((about.modified()?, about.len()))).ok())
        .collect()
}
