//! The one place where calls are judged and results recorded, whatever protocol carries them.
//!
//! The order is what makes it safe. A call is decided, what it spends is stored, and it is written to the audit log,
//! before a permit exists. A result is stored before a session returns from taking it in. If any step fails, the call
//! or the result is refused.

mod approvals;
mod candidate;
mod judge;
mod loss;
mod pins;
mod readiness;
mod remedy;
mod requests;
mod signatures;
mod spending;

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::{Handle, RuntimeFlavor};
use wardsmith_core::Call;
use wardsmith_policy::{Conversation, Policy, Taint, Update};
use wardsmith_scan::Accepted;
use wardsmith_warrant::Verifier;

pub use self::pins::{AcceptError, Withheld};
pub use self::signatures::{SignError, Signers};
pub use self::spending::{Charged, Outcome, Release, ReleaseError, Spending};
use crate::attempt::Caller;
use crate::audit::{Entry, LineLog};
use crate::fault::Fault;
use crate::metrics::Metrics;
use crate::policy_file::PolicyFile;
use crate::protect::Protected;
use crate::receipts::Receipts;
use crate::recorder::Recorder;
use crate::scopes::{Scopes, Step};
use crate::store::{self, Store, Write};
use crate::sync::lock;
use crate::witness::Witness;

/// What a checkpoint is made of.
pub struct Settings {
    pub store: Store,
    pub audit: LineLog,
    /// A scope that sees no call for this long starts clean.
    pub forget_after: Duration,
    /// How long a held call waits for an answer.
    pub approval_life: Duration,
    /// Refuse nothing, and record episodes here.
    pub observe: Option<LineLog>,
    /// Checks the warrants that calls carry. With no roots, it refuses them all.
    pub verifier: Verifier,
    pub receipts: Option<Receipts>,
    /// The flags with which a person's commands find this checkpoint's state, for refusals to quote.
    pub flags: String,
}

impl Settings {
    /// Enforces, trusts no warrant, and forgets a scope after a day without calls.
    pub fn new(store: Store, audit: LineLog) -> Self {
        let verifier = Verifier::new(wardsmith_warrant::Trust::roots([]));
        let (forget_after, approval_life) = (Duration::from_secs(24 * 3600), Duration::from_secs(8 * 3600));
        Self {
            store,
            audit,
            forget_after,
            approval_life,
            observe: None,
            verifier,
            receipts: None,
            flags: String::new(),
        }
    }
}

/// Judges calls and records results. Share one between threads.
pub struct Checkpoint {
    store: Store,
    audit: LineLog,
    scopes: Scopes,
    approval_life: Duration,
    /// Sent to when a call is held.
    held: tokio::sync::watch::Sender<()>,
    replica: Option<String>,
    recorder: Option<Recorder>,
    verifier: Verifier,
    receipts: Option<Receipts>,
    flags: String,
    accepted: Accepted,
    protected: Protected,
    policies: Mutex<Vec<Arc<PolicyFile>>>,
    metrics: Metrics,
    upkeeps: AtomicU64,
    /// When the store last took a write that was made to see if it would.
    last_written: AtomicI64,
}

impl Checkpoint {
    /// How often [`upkeep`](Self::upkeep) should be called.
    pub const UPKEEP_PERIOD: Duration = Duration::from_millis(250);

    pub fn new(settings: Settings) -> Self {
        let Settings { store, audit, forget_after, approval_life, observe, verifier, receipts, flags } = settings;
        let protected = Protected::default();
        let logs = [Some(&audit), observe.as_ref()].into_iter().flatten().map(LineLog::path);
        logs.chain(receipts.as_ref().map(Receipts::path)).for_each(|path| protected.hide(path));
        for suffix in ["", "-wal", "-shm", "-journal"] {
            let mut name = store.file().map(|file| file.as_os_str().to_owned());
            name.iter_mut().for_each(|name| name.push(suffix));
            name.inspect(|name| protected.hide(&PathBuf::from(name)));
        }
        crate::home::Home::root().iter().for_each(|root| protected.hide(root));
        std::env::current_exe().iter().for_each(|program| protected.freeze(program));
        let witness = Witness::new(&store, audit.path());
        witness.folder().inspect(|folder| protected.hide(folder));
        let (scopes, recorder) = (Scopes::new(forget_after, witness), observe.map(Recorder::new));
        let (accepted, policies, metrics, upkeeps) = Default::default();
        Self {
            store,
            audit,
            scopes,
            approval_life,
            held: tokio::sync::watch::Sender::new(()),
            replica: None,
            last_written: AtomicI64::new(0),
            recorder,
            verifier,
            receipts,
            flags,
            accepted,
            protected,
            policies,
            metrics,
            upkeeps,
        }
    }

    /// Names this process in each line that it audits.
    pub fn named(self, replica: String) -> Self {
        Self { replica: Some(replica), ..self }
    }

    /// Keeps calls away from a policy's files, and reloads it when they change.
    pub fn watch(&self, policy: &Arc<PolicyFile>) {
        policy.files().for_each(|file| self.protected.freeze(&file));
        lock(&self.policies).push(policy.clone());
        policy.candidate().inspect(|candidate| self.watch(candidate));
    }

    /// The files and ports that no call may touch.
    pub fn protected(&self) -> &Protected {
        &self.protected
    }

    pub fn verifier(&self) -> &Verifier {
        &self.verifier
    }

    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// Whether calls go through whatever the decision.
    pub fn is_observing(&self) -> bool {
        self.recorder.is_some()
    }

    /// Keeps a call and its result for `analyze --traces`, when observing.
    pub(crate) fn record_episode(&self, caller: &Caller, call: &Call, result: &Value) -> Result<(), Fault> {
        let Some(recorder) = &self.recorder else { return Ok(()) };
        self.tolerate(self.using_store(|store| recorder.record(store, caller, call, result)))
    }

    pub(crate) fn conversation(&self, scope: &str) -> Result<Conversation, Fault> {
        self.using_store(|store| self.scopes.read(store, scope, Conversation::clone))
    }

    pub(crate) fn learn(
        &self,
        caller: &Caller,
        lesson: impl Fn(&Policy, &Conversation) -> Update,
    ) -> Result<(), Fault> {
        self.teach_candidate(caller, &lesson);
        let policy = caller.policy.current();
        let step = |conversation: &Conversation| Ok(Step::new(()).learning(lesson(&policy, conversation)));
        self.tolerate(self.using_store(|store| self.scopes.transact(store, &caller.scope, step)))
    }

    /// Observing blocks nothing, not even when the store is down.
    fn tolerate(&self, outcome: Result<(), Fault>) -> Result<(), Fault> {
        outcome.or_else(|fault| if self.is_observing() { Ok(()) } else { Err(fault) })
    }

    /// Every scope that has seen a call and has not expired, and what it has read.
    pub fn scopes(&self) -> Result<Vec<(String, Taint)>, Fault> {
        let names = self.using_store(|store| Ok(Scopes::names(store)?))?;
        names
            .into_iter()
            .filter(|name| !candidate::is_shadow(name))
            .map(|name| self.taint(&name).map(|taint| (name, taint)))
            .collect()
    }

    pub fn taint(&self, scope: &str) -> Result<Taint, Fault> {
        self.using_store(|store| self.scopes.read(store, scope, Conversation::taint))
    }

    /// Starts a scope afresh in every gateway that shares the store. It is audited first, or not done.
    pub fn clear(&self, scope: &str, by: &str) -> Result<(), Fault> {
        self.write_audit(&Entry { scope: Some(scope.into()), by: Some(by.into()), ..Entry::new("clear") })?;
        self.using_store(|store| {
            let shadow = candidate::shadow(scope);
            if store.read(&Scopes::log(&shadow), &store::Mark::default())?.end.length > 0 {
                self.scopes.clear(store, &shadow)?;
            }
            approvals::forget(store, scope).and_then(|()| self.scopes.clear(store, scope))
        })
    }

    /// Stores a front's own record, which other gateways on this store can read.
    pub fn keep(&self, key: String, value: &impl Serialize, life: Duration) -> Result<(), Fault> {
        self.using_store(|store| Ok(store.put(key, serde_json::to_string(value)?, life)?))
    }

    /// Stores several of a front's own records in one commit.
    pub fn keep_all(&self, records: Vec<(String, String)>, life: Duration) -> Result<(), Fault> {
        let expires = store::later(store::now(), life);
        let writes: Vec<Write> = records.into_iter().map(|(key, value)| Write::put(key, value, expires)).collect();
        self.using_store(|store| Ok(store.commit(None, &writes).map(drop)?))
    }

    pub fn recall<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Fault> {
        self.using_store(|store| Ok(store.get_json(key)?))
    }

    /// Makes a record, unless there is one. Of many who try at once, one is told true.
    pub fn claim(&self, key: &str, life: Duration) -> Result<bool, Fault> {
        let write = Write::swap(key.to_owned(), None, false.to_string(), store::later(store::now(), life));
        self.using_store(|store| Ok(store.get(key)?.is_none() && store.commit(None, &[write])?))
    }

    /// Removes a record. Of many who try at once, one gets it.
    pub fn take<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Fault> {
        self.using_store(|store| Ok(store.take(key)?.as_deref().map(serde_json::from_str).transpose()?))
    }

    /// Reloads changed policies, follows a rotated audit log and drops what has expired. True if a policy changed.
    pub fn upkeep(&self) -> bool {
        let (count, mut changed) = (self.upkeeps.fetch_add(1, Relaxed), false);
        for policy in lock(&self.policies).clone() {
            let Some(outcome) = policy.reload_if_changed() else { continue };
            changed |= outcome.is_ok();
            self.metrics.count_reload("policy", outcome.is_ok());
            let reason = match outcome {
                Ok(()) => format!("{policy} is in force"),
                Err(error) => format!("the old policy stays in force: {error}"),
            };
            tracing::warn!("{reason}");
            let _ = self.write_audit(&Entry {
                reason: Some(reason),
                policy_sha256: policy.sha256(),
                ..Entry::new("reload")
            });
        }
        if changed || count.is_multiple_of(4) {
            self.protected.refresh();
            let _ = self.audit.reopen();
            // A replica that gets no calls may be the only one that can tell that the store has forgotten.
            let _ = self.loss();
        }
        if count.is_multiple_of(240) {
            self.scopes.forget_idle();
            self.scopes.witness.sweep();
            let _ = self.using_store(|store| {
                self.recorder.iter().try_for_each(|recorder| recorder.flush(store, false))?;
                Ok(store.backend().sweep()?)
            });
        }
        changed
    }

    /// Writes out the episodes that observing has recorded so far.
    pub fn finish(&self) {
        if let Some(recorder) = &self.recorder {
            let _ = self.using_store(|store| recorder.flush(store, true));
        }
    }

    /// Writes a line to the audit log, and hands it to the exporter.
    pub fn audit(&self, mut entry: Entry) -> Result<(), Fault> {
        let exporter = self.metrics.exporter();
        (entry.replica, entry.trace_id) = (self.replica.clone(), exporter.and_then(|exporter| exporter.trace_id()));
        let written = self.audit.write(&entry).map_err(Fault::Audit).inspect_err(|fault| self.report(fault));
        if written.is_err() && entry.event == "decision" && !entry.observed {
            let refusal = [Some("deny"), Some("checkpoint"), Some("audit-unavailable"), None];
            [entry.decision, entry.gate, entry.rule, entry.reason] = refusal.map(|word| word.map(str::to_owned));
        }
        exporter.inspect(|exporter| exporter.audited(&entry));
        written
    }

    fn write_audit(&self, entry: &Entry) -> Result<(), Fault> {
        self.audit(entry.clone())
    }

    /// Runs work on the store. One across a network must not stall the other tasks of an async caller's thread.
    fn using_store<T>(&self, work: impl FnOnce(&Store) -> Result<T, Fault>) -> Result<T, Fault> {
        let can_step_aside =
            || Handle::try_current().is_ok_and(|now| now.runtime_flavor() == RuntimeFlavor::MultiThread);
        let outcome = match self.store.file().is_none() && can_step_aside() {
            true => tokio::task::block_in_place(|| work(&self.store)),
            false => work(&self.store),
        };
        self.scopes.witness.take_news().iter().for_each(|entry| drop(self.write_audit(entry)));
        outcome.inspect_err(|fault| self.report(fault))
    }

    fn report(&self, fault: &Fault) {
        self.metrics.count_fault();
        tracing::error!("{fault}: {}", fault.detail());
    }
}
