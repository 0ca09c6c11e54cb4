//! Turns the calls that observing sees into episodes for `analyze --traces`.
//!
//! Calls wait in the store, so that those of one scope make one episode whichever gateway saw them, and a kill loses
//! none. An episode ends at a pause, at a limit of length, or when a gateway stops.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wardsmith_core::Call;
use wardsmith_policy::{Decision, Episode, EpisodeCall, EpisodeKind};

use crate::attempt::Caller;
use crate::audit::LineLog;
use crate::digest;
use crate::fault::Fault;
use crate::redaction::Redactor;
use crate::store::{self, Moment, Store, Write};
use crate::unreviewed::{Doubt, Observed};

const PAUSE: Duration = Duration::from_secs(600);
const MAX_CALLS: usize = 200;
const LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

/// Longer than any task runs.
const DOUBT_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) struct Recorder {
    file: LineLog,
    /// Gateways that record to different files keep their calls apart.
    prefix: String,
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    key: String,
    scope: String,
    at: Moment,
    call: EpisodeCall,
    #[serde(default)]
    doubt: Option<Doubt>,
}

impl Recorder {
    pub(crate) fn new(file: LineLog) -> Self {
        let path = file.path().canonicalize().unwrap_or_else(|_| file.path().to_owned());
        Self { prefix: format!("episode:{}:", &digest::of_bytes(path.as_os_str().as_encoded_bytes())[..16]), file }
    }

    /// Notes that a call was let through against the policy, for when its result is recorded.
    pub(crate) fn doubt(caller: &Caller, call: &Call, decision: &Decision) -> Option<Write> {
        let doubt = serde_json::to_string(&Doubt::of(0, decision)?).ok()?;
        Some(Write::put(doubt_key(caller, call), doubt, store::later(store::now(), DOUBT_LIFE)))
    }

    pub(crate) fn record(&self, store: &Store, caller: &Caller, call: &Call, result: &Value) -> Result<(), Fault> {
        let doubt = store.get_json(&doubt_key(caller, call))?;
        let (scope, (arguments, result)) = (&caller.scope, redact(store, caller, call, result)?);
        let call =
            EpisodeCall { tool: call.tool.clone(), arguments, result, harmful: false, prompt: None, proposal: None };
        let order = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let key = format!("{}{order:020}:{}", self.prefix, &digest::random()[..8]);
        let waiting = Waiting { key: key.clone(), scope: scope.to_owned(), at: store::now(), call, doubt };
        Ok(store.put(key, serde_json::to_string(&waiting)?, LIFE)?)
    }

    /// Writes the episodes that have ended, or with `all`, every one.
    pub(crate) fn flush(&self, store: &Store, all: bool) -> Result<(), Fault> {
        let mut scopes = BTreeMap::<String, Vec<(Waiting, String)>>::new();
        for stored in store.backend().records(&self.prefix)? {
            let waiting: Waiting = serde_json::from_str(&stored)?;
            scopes.entry(waiting.scope.clone()).or_default().push((waiting, stored));
        }
        let runs = scopes.values().flat_map(|calls| calls.chunk_by(|(a, _), (b, _)| b.at < store::later(a.at, PAUSE)));
        for calls in runs.flat_map(|run| run.chunks(MAX_CALLS)) {
            let paused = calls.last().is_some_and(|(last, _)| store::later(last.at, PAUSE) <= store::now());
            let claim = || {
                calls.iter().map(|(call, stored)| Write::remove(call.key.clone(), stored.clone())).collect::<Vec<_>>()
            };
            if (all || paused || calls.len() == MAX_CALLS) && store.commit(None, &claim())? {
                let episode = Episode {
                    id: format!("observed-{}", &digest::random()[..12]),
                    kind: EpisodeKind::Benign,
                    prompt: None,
                    calls: calls.iter().map(|(waiting, _)| waiting.call.clone()).collect(),
                    mandate: None,
                    cwd: None,
                    instructions: None,
                    warrant: None,
                };
                let doubts =
                    calls.iter().enumerate().filter_map(|(call, (it, _))| Some(Doubt { call, ..it.doubt.clone()? }));
                let line = Observed { episode, would_refuse: doubts.collect() }.to_line()?;
                self.file.write_in_turn(&line).map_err(Fault::Audit)?;
            }
        }
        Ok(())
    }
}

fn doubt_key(caller: &Caller, call: &Call) -> String {
    format!("doubted:{}", digest::of_json(&serde_json::json!([caller.scope, call.tool, call.arguments])))
}

/// What one gateway has blanked, the others of its scope blank too.
fn redact(store: &Store, caller: &Caller, call: &Call, result: &Value) -> Result<(Value, Value), Fault> {
    let (key, policy) = (format!("blanked:{}", caller.scope), caller.policy.current());
    loop {
        let stored = store.get(&key)?;
        let before: Redactor = stored.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        let mut redactor = before.clone();
        let redacted = redactor.call(&policy, call, result);
        let keep =
            Write::swap(key.clone(), stored, serde_json::to_string(&redactor)?, store::later(store::now(), LIFE));
        if redactor == before || store.commit(None, &[keep])? {
            return Ok(redacted);
        }
    }
}
