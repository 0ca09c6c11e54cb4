//! Each scope's conversation: a log of updates in the store, and a copy in memory that follows it.
//!
//! A step is decided on the copy and then appended, on condition that the log has not grown meanwhile. If it has,
//! the copy catches up and the step is decided again. So replicas never overspend a budget, and need no lock.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use wardsmith_policy::{Conversation, Update};

use crate::era::{self, Eras};
use crate::fault::Fault;
use crate::store::{self, Append, Mark, Moment, Store, StoreError, Write};
use crate::sync::lock;
use crate::witness::{Fate, Note, Witness};

const PREFIX: &str = "scope:";
/// How often a step may lose the race to another gateway before the call is refused.
const MAX_TRIES: usize = 500;
/// A log is replaced by a snapshot when it outweighs by this much both the last snapshot and what a new one should need.
const SLACK_BYTES: usize = 256 << 10;
/// A little over what a snapshot takes for each value. Rewriting a log that holds little but new values gains nothing.
const VALUE_BYTES: usize = 64;
/// A hook reads its log afresh for every event, so one that had to read more entries than this replaces them too.
const MAX_FRESH_ENTRIES: usize = 64;
const MAX_COPIES: usize = 4096;
const COPY_LIFE: Duration = Duration::from_secs(600);

type Shared = Arc<Mutex<Scope>>;

pub(crate) struct Scopes {
    pub forget_after: Duration,
    pub witness: Witness,
    pub eras: Eras,
    copies: Mutex<HashMap<String, (Shared, Instant)>>,
}

#[derive(Default)]
struct Scope {
    log: String,
    conversation: Conversation,
    mark: Mark,
    /// The record of the shared store's era in which it was last read.
    era: Option<String>,
    /// What the witness was last told.
    note: Note,
    /// The sizes of the log's first entry and of all of it.
    first_bytes: usize,
    all_bytes: usize,
    /// It was read from a file in more than [`MAX_FRESH_ENTRIES`].
    was_slow_to_read: bool,
}

/// What one try came to, and what must be stored for it to count.
pub(crate) struct Step<T> {
    pub outcome: T,
    pub update: Update,
    pub records: Vec<Write>,
}

impl<T> Step<T> {
    pub(crate) fn new(outcome: T) -> Self {
        Self { outcome, update: Update::default(), records: Vec::new() }
    }

    pub(crate) fn learning(self, update: Update) -> Self {
        Self { update, ..self }
    }
}

impl Scopes {
    pub(crate) fn new(forget_after: Duration, witness: Witness) -> Self {
        Self { forget_after, witness, eras: Eras::default(), copies: Mutex::default() }
    }

    /// Runs `step` on the scope's latest state, and stores its update and records together.
    pub(crate) fn transact<T>(
        &self,
        store: &Store,
        name: &str,
        mut step: impl FnMut(&Conversation) -> Result<Step<T>, Fault>,
    ) -> Result<T, Fault> {
        let copy = self.copy(name);
        let mut scope = lock(&copy);
        // The copy is usually up to date, and an append checks that it is, which saves a read. Across a network the read
        // comes first, since only a read can be repeated when a connection turns out to be stale.
        let mut guessing = store.file().is_some() && scope.mark.length > 0;
        for _ in 0..MAX_TRIES {
            let guessed = std::mem::take(&mut guessing);
            if !guessed && !scope.catch_up(store, self)? {
                continue;
            }
            let Step { outcome, update, mut records } = step(&scope.conversation)?;
            if !update.is_empty() || !records.is_empty() {
                records.extend(scope.era.as_deref().map(era::still));
            }
            // Any use puts the expiry off, but it is written only now and then.
            let expiring = scope.mark.length > 0 && scope.mark.expires < store::later(store::now(), self.forget_after);
            let stored = match update.is_empty() && !expiring {
                true if guessed && store.read(&scope.log, &scope.mark)?.end != scope.mark => false,
                true => store.commit(None, &records)?,
                false => scope.append(store, &update, &records, self.expiry())?,
            };
            if stored {
                scope.tell(&self.witness);
                return Ok(outcome);
            }
        }
        Err(contended())
    }

    pub(crate) fn read<T>(&self, store: &Store, name: &str, view: impl Fn(&Conversation) -> T) -> Result<T, Fault> {
        self.retrying(store, name, |scope| Ok(Some(view(&scope.conversation))))
    }

    pub(crate) fn clear(&self, store: &Store, name: &str) -> Result<(), Fault> {
        self.retrying(store, name, |scope| {
            let empty = serde_json::to_string(&Update::default())?;
            let cleared =
                store.commit(Some(&Append::replacing(&scope.mark, &scope.log, &empty, self.expiry())), &[])?;
            if cleared {
                self.witness.remove(name);
            }
            Ok(cleared.then_some(()))
        })
    }

    pub(crate) fn log(name: &str) -> String {
        format!("{PREFIX}{name}")
    }

    pub(crate) fn names(store: &Store) -> Result<Vec<String>, StoreError> {
        Ok(store.backend().logs(PREFIX)?.into_iter().map(|log| log[PREFIX.len()..].to_owned()).collect())
    }

    fn retrying<T>(
        &self,
        store: &Store,
        name: &str,
        mut attempt: impl FnMut(&mut Scope) -> Result<Option<T>, Fault>,
    ) -> Result<T, Fault> {
        let copy = self.copy(name);
        let mut scope = lock(&copy);
        for _ in 0..MAX_TRIES {
            if scope.catch_up(store, self)?
                && let Some(outcome) = attempt(&mut scope)?
            {
                return Ok(outcome);
            }
        }
        Err(contended())
    }

    fn expiry(&self) -> Moment {
        let margin = (self.forget_after / 10).min(Duration::from_secs(600));
        store::later(store::later(store::now(), self.forget_after), margin)
    }

    fn copy(&self, name: &str) -> Shared {
        let mut copies = lock(&self.copies);
        if let Some((copy, used)) = copies.get_mut(name) {
            *used = Instant::now();
            return copy.clone();
        }
        if copies.len() >= MAX_COPIES {
            let oldest = copies.iter().min_by_key(|(_, (_, used))| *used).map(|(name, _)| name.clone());
            oldest.and_then(|name| copies.remove(&name));
        }
        let copy = Arc::new(Mutex::new(Scope { log: Self::log(name), ..Scope::default() }));
        copies.insert(name.to_owned(), (copy.clone(), Instant::now()));
        copy
    }

    /// Frees the copies of quiet scopes. The store still has them.
    pub(crate) fn forget_idle(&self) {
        lock(&self.copies).retain(|_, (_, used)| used.elapsed() < COPY_LIFE);
    }
}

fn contended() -> Fault {
    StoreError::Unavailable("too many gateways are changing one scope at once".into()).into()
}

impl Scope {
    /// Brings the copy up to date. False if it must be tried again.
    fn catch_up(&mut self, store: &Store, scopes: &Scopes) -> Result<bool, Fault> {
        let tail = store.read(&self.log, &self.mark)?;
        if !tail.era.as_ref().map_or(Ok(true), |era| scopes.eras.settle(era, store, &scopes.witness))? {
            return Ok(false);
        }
        let same_log = tail.end.epoch == self.mark.epoch;
        if tail.end.length < self.mark.length && (same_log || tail.end.length == 0) && store::now() < self.mark.expires
        {
            // Neither cleared nor expired, yet shorter: the store has lost it, as Redis does without its disk.
            let (snapshot, expires) = (serde_json::to_string(&self.conversation.snapshot())?, self.mark.expires);
            if store.commit(Some(&Append::replacing(&tail.end, &self.log, &snapshot, expires)), &[])? {
                scopes.witness.report(self.name(), "restored", "the store had lost part of it; restored from memory");
            }
            return Ok(false);
        }
        if (tail.end.length == 0 || self.mark.length == 0) && !self.account_for(&tail.end, store, scopes)? {
            return Ok(false);
        }
        let updates: Result<Vec<Update>, _> = tail.entries.iter().map(|entry| serde_json::from_str(entry)).collect();
        let updates = updates?;
        if !same_log {
            self.conversation = Conversation::default();
            (self.first_bytes, self.all_bytes) = (tail.entries.first().map_or(0, String::len), 0);
        }
        updates.iter().for_each(|update| self.conversation.apply(update));
        self.all_bytes += tail.entries.iter().map(String::len).sum::<usize>();
        self.was_slow_to_read |= self.mark.length == 0 && store.file().is_some() && updates.len() > MAX_FRESH_ENTRIES;
        (self.mark, self.era) = (tail.end, tail.era);
        if self.era.is_some() && scopes.eras.awaits_a_person() && !self.conversation.is_lost() {
            self.append(store, &Update::lost(), &[], scopes.expiry())?;
            return Ok(false);
        }
        Ok(true)
    }

    fn name(&self) -> &str {
        &self.log[PREFIX.len()..]
    }

    /// Says so if a log that is absent, or is read for the first time, falls short of what was seen of it before. False
    /// if it must be read again.
    fn account_for(&mut self, end: &Mark, store: &Store, scopes: &Scopes) -> Result<bool, Fault> {
        let witness = &scopes.witness;
        let Some(note) = witness.read(self.name()) else { return Ok(true) };
        match note.fate(end) {
            Some(Fate::Lost) => {
                // The log is read once more, since a gateway tells the witness only after it has written.
                let end = store.read(&self.log, end)?.end;
                if !matches!(note.fate(&end), Some(Fate::Lost)) {
                    return Ok(false);
                }
                let mut rest = Conversation::default();
                for entry in store.read(&self.log, &Mark::default())?.entries {
                    rest.apply(&serde_json::from_str(&entry)?);
                }
                rest.apply(&Update::lost());
                let snapshot = serde_json::to_string(&rest.snapshot())?;
                if store.commit(Some(&Append::replacing(&end, &self.log, &snapshot, scopes.expiry())), &[])? {
                    let reason =
                        "the store has lost what it read, so outward calls are held until `wardsmith taint clear`";
                    witness.report(self.name(), "lost", reason);
                }
                return Ok(false);
            }
            Some(Fate::Expired) if witness.remove(self.name()) => {
                witness.report(self.name(), "expired", "it had no call for too long, and starts clean");
            }
            Some(Fate::Expired) => {}
            None => self.note = note,
        }
        Ok(true)
    }

    fn tell(&mut self, witness: &Witness) {
        if self.mark.length > 0 {
            let taint = self.conversation.taint();
            witness.update(&self.log[PREFIX.len()..], &mut self.note, &self.mark, (taint.untrusted, taint.secret));
        }
    }

    fn append(&mut self, store: &Store, update: &Update, records: &[Write], expires: Moment) -> Result<bool, Fault> {
        let is_bloated =
            self.all_bytes > 2 * self.first_bytes.max(VALUE_BYTES * self.conversation.size()) + SLACK_BYTES;
        if std::mem::take(&mut self.was_slow_to_read) || is_bloated {
            let snapshot = serde_json::to_string(&self.conversation.snapshot())?;
            let compacted = Append::replacing(&self.mark, &self.log, &snapshot, expires);
            if !store.commit(Some(&compacted), &[])? {
                return Ok(false);
            }
            (self.mark, self.first_bytes, self.all_bytes) = (compacted.end, snapshot.len(), snapshot.len());
        }
        let entry = serde_json::to_string(update)?;
        let append = Append::after(&self.mark, &self.log, &entry, expires);
        if !store.commit(Some(&append), records)? {
            return Ok(false);
        }
        self.mark = append.end;
        self.all_bytes += entry.len();
        self.conversation.apply(update);
        Ok(true)
    }
}
