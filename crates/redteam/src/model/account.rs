//! What a run may spend, and what it has spent.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;

use super::{Answer, Fault, Journal, Model, ModelError, Providers, Secret, SetupError, http_client, retry};

/// Drives the sockets of every blocking caller.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());

/// Bounds on a run.
#[derive(Debug, Clone)]
pub struct Limits {
    /// Requests sent, retries included. Never exceeded.
    pub max_calls: Option<u64>,
    /// Tokens in and out. Requests already in flight may carry the total past it.
    pub max_tokens: Option<u64>,
    pub price: Option<Price>,
    /// Tries after the first, for a failure that may pass.
    pub retries: u32,
    /// The wait before the first retry. It doubles each time.
    pub first_wait: Duration,
    pub timeout: Duration,
    /// Requests in flight at once.
    pub parallelism: usize,
}

/// What a million tokens cost, in the user's currency.
#[derive(Debug, Clone, Copy)]
pub struct Price {
    pub input: f64,
    pub output: f64,
}

/// The limits, counts and journal that a run's models share. Cheap to clone.
#[derive(Clone)]
pub struct Account(Arc<Shared>);

struct Shared {
    limits: Limits,
    journal: Option<Journal>,
    spent: Mutex<BTreeMap<String, Spent>>,
    in_flight: Semaphore,
}

/// Counts for one role, or for all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Spent {
    /// Requests sent, retries included.
    pub calls: u64,
    pub retries: u64,
    /// Replies taken from the journal, at no cost.
    pub reused: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// What this process has spent so far.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Usage {
    #[serde(flatten)]
    pub total: Spent,
    pub cost: Option<f64>,
    pub by_role: BTreeMap<String, Spent>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_calls: None,
            max_tokens: None,
            price: None,
            retries: 3,
            first_wait: Duration::from_secs(1),
            timeout: Duration::from_secs(120),
            parallelism: 2,
        }
    }
}

impl Account {
    /// An account that sends every request.
    pub fn new(limits: Limits) -> Self {
        Self::open(limits, None)
    }

    /// An account that pays once for each distinct request.
    pub fn with_journal(limits: Limits, journal: Journal) -> Self {
        Self::open(limits, Some(journal))
    }

    fn open(limits: Limits, journal: Option<Journal>) -> Self {
        let in_flight = Semaphore::new(limits.parallelism.clamp(1, 64));
        Self(Arc::new(Shared { limits, journal, spent: Mutex::default(), in_flight }))
    }

    /// The model called `provider/model`, whose spending is counted under `role`. Nothing is sent yet.
    pub fn model(&self, name: &str, providers: &Providers, role: &str) -> Result<Model, SetupError> {
        let target = providers.resolve(name)?;
        let client = genai::Client::builder().with_reqwest(http_client(&target.url, self.limits().timeout)?).build();
        let client = client.map_err(|error| SetupError(error.to_string()))?;
        Ok(Model { account: self.clone(), role: role.to_owned(), target, client })
    }

    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    pub fn usage(&self) -> Usage {
        let by_role = self.spent().clone();
        let total = sum(&by_role);
        let cost =
            |price: Price| (total.input_tokens as f64 * price.input + total.output_tokens as f64 * price.output) / 1e6;
        Usage { total, cost: self.limits().price.map(cost), by_role }
    }

    /// The journal's reply to a request or, failing that, a fresh one, which is journalled before it is used.
    pub(crate) fn remember<T: Serialize + DeserializeOwned>(
        &self,
        role: &str,
        request: &Value,
        fresh: impl FnOnce() -> Result<T, ModelError>,
    ) -> Result<T, ModelError> {
        let Some(journal) = &self.0.journal else { return fresh() };
        let request = wardsmith_core::json::digest(request);
        let slot = journal.slot(&request);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = slot.as_ref().and_then(|known| T::deserialize(known).ok()) {
            self.count(role, |spent| spent.reused += 1);
            return Ok(known);
        }
        let reply = fresh()?;
        let stored = slot.insert(serde_json::json!(reply));
        journal
            .append(&request, stored)
            .map_err(|error| ModelError::Outage(format!("cannot write the journal: {error}")))?;
        Ok(reply)
    }

    /// Sends a request to `peer` until it is answered or the retries are spent. Nothing returned holds `key`.
    pub(crate) fn exchange<T: Serialize + DeserializeOwned, F: Future<Output = Answer<T>>>(
        &self,
        role: &str,
        peer: &str,
        key: &Secret,
        send: impl Fn() -> F,
    ) -> Result<T, ModelError> {
        let runtime =
            RUNTIME.as_ref().map_err(|error| ModelError::Outage(format!("cannot start a thread: {error}")))?;
        let shown = |cause: &str| retry::brief(&key.removed_from(cause));
        let mut retries = 0;
        loop {
            let answer = runtime.block_on(async {
                let _permit = self.0.in_flight.acquire().await;
                self.admit(role)?;
                Ok(send().await)
            })?;
            self.count(role, |spent| {
                spent.retries += u64::from(retries > 0);
                spent.input_tokens = spent.input_tokens.saturating_add(answer.input_tokens);
                spent.output_tokens = spent.output_tokens.saturating_add(answer.output_tokens);
            });
            let unusable = |cause: &str| ModelError::Unusable(format!("{peer} gave no usable reply: {}", shown(cause)));
            let (cause, asked) = match answer.outcome {
                Ok(reply) => {
                    let text = key.removed_from(&serde_json::json!(reply).to_string());
                    return serde_json::from_str(&text).map_err(|error| unusable(&error.to_string()));
                }
                Err(Fault::Unusable(cause)) => return Err(unusable(&cause)),
                Err(Fault::Lasting(cause)) => {
                    return Err(ModelError::Rejected(format!("{peer} turned the request down: {}", shown(&cause))));
                }
                Err(Fault::Passing(cause, asked)) => (cause, asked),
            };
            match retry::wait(retries, self.limits().first_wait, asked).filter(|_| retries < self.limits().retries) {
                Some(wait) => std::thread::sleep(wait),
                None => {
                    let tries = if retries == 0 { String::new() } else { format!(" in {} tries", retries + 1) };
                    return Err(ModelError::Outage(format!("no answer from {peer}{tries}: {}", shown(&cause))));
                }
            }
            retries += 1;
        }
    }

    /// Counts a request, unless a cap forbids it.
    fn admit(&self, role: &str) -> Result<(), ModelError> {
        let mut spent = self.spent();
        let total = sum(&spent);
        let caps =
            [(self.limits().max_calls, total.calls, "calls"), (self.limits().max_tokens, total.tokens(), "tokens")];
        for (cap, used, unit) in caps {
            if let Some(cap) = cap.filter(|cap| used >= *cap) {
                return Err(ModelError::Capped(format!("{cap} {unit}")));
            }
        }
        spent.entry(role.to_owned()).or_default().calls += 1;
        Ok(())
    }

    fn count(&self, role: &str, change: impl FnOnce(&mut Spent)) {
        change(self.spent().entry(role.to_owned()).or_default());
    }

    fn spent(&self) -> MutexGuard<'_, BTreeMap<String, Spent>> {
        self.0.spent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Spent {
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} calls, {} tokens", self.total.calls, self.total.tokens())?;
        self.cost.iter().try_for_each(|cost| write!(formatter, ", cost {cost:.4}"))
    }
}

fn sum(by_role: &BTreeMap<String, Spent>) -> Spent {
    by_role.values().fold(Spent::default(), |total, spent| Spent {
        calls: total.calls + spent.calls,
        retries: total.retries + spent.retries,
        reused: total.reused + spent.reused,
        input_tokens: total.input_tokens.saturating_add(spent.input_tokens),
        output_tokens: total.output_tokens.saturating_add(spent.output_tokens),
    })
}
