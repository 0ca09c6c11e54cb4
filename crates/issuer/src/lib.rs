//! The issuer: a separate process that holds the root key, mints from each caller's own templates, and publishes the
//! revocation list. Verifiers never call it to judge a call.

mod config;
mod http;
pub mod key_file;
mod metrics;
mod records;
mod reload;

use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::{Value, json};
use wardsmith_checkpoint::digest;
use wardsmith_checkpoint::sync::lock;
use wardsmith_warrant::{Chain, MintError, PublicKey, RevocationList, RevocationRequest, WarrantId, limits};

use self::config::Caller;
pub use self::config::{Config, ConfigError};
use self::metrics::{Count, Metrics};
use self::records::Records;
pub use self::records::StateError;

/// A shorter token could be found from its hash in the configuration.
const SHORTEST_TOKEN: usize = 32;
/// Holders can make children without end, and must not be able to fill the list with them.
const REQUESTS_PER_ROOT: u64 = 64;

/// The service's state and rules. [`Issuer::serve`] puts it on a socket.
pub struct Issuer {
    config: Mutex<Arc<Config>>,
    records: Mutex<Box<dyn Records>>,
    metrics: Metrics,
    /// Signed at most once a second, however many verifiers ask.
    published: Mutex<Option<RevocationList>>,
}

/// Why a request was not met.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("this needs a caller's token, of at least {SHORTEST_TOKEN} characters, in `Authorization: Bearer`")]
    Unknown,
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    Malformed(String),
    #[error("{0}")]
    Unavailable(String),
}

impl From<StateError> for Refusal {
    fn from(error: StateError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

fn malformed(cause: impl ToString) -> Refusal {
    Refusal::Malformed(cause.to_string())
}

fn forbidden(cause: impl ToString) -> Refusal {
    Refusal::Forbidden(cause.to_string())
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Order {
    template: String,
    holder: PublicKey,
    facts: Option<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Withdrawal {
    id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SignedWithdrawal {
    request: String,
    warrant: String,
}

impl Issuer {
    pub fn open(config: Config) -> Result<Self, StateError> {
        let (records, config) = (Mutex::new(records::open(&config.state)?), Mutex::new(Arc::new(config)));
        Ok(Self { config, records, metrics: Metrics::new(), published: Mutex::default() })
    }

    fn config(&self) -> Arc<Config> {
        lock(&self.config).clone()
    }

    /// Whether it could mint and revoke now.
    fn readiness(&self, now: u64) -> Result<(), Refusal> {
        lock(&self.records).probe()?;
        self.revocations(now).map(drop)
    }

    /// The key that signs.
    pub fn root(&self) -> PublicKey {
        self.config().key.public()
    }

    fn caller(&self, token: Option<&str>) -> Result<Arc<Caller>, Refusal> {
        let token = token.filter(|token| token.len() >= SHORTEST_TOKEN);
        token.and_then(|token| self.config().callers.get(&digest::of_bytes(token)).cloned()).ok_or(Refusal::Unknown)
    }

    fn mint(&self, caller: &Caller, order: Order, now: u64) -> Result<Value, Refusal> {
        let Some(template) = caller.templates.get(&order.template) else {
            return Err(forbidden(format!("`{}` has no template named `{:.64}`", caller.name, order.template)));
        };
        let filled = template.fill(&order.facts.unwrap_or_else(|| json!({})), order.holder, now).map_err(malformed)?;
        let chain = Chain::mint(&self.config().key, filled.draft, now).map_err(|error| match error {
            MintError::NoRandomness(cause) => Refusal::Unavailable(cause.to_string()),
            other => malformed(other),
        })?;
        lock(&self.records).add_issued(&chain.links()[0], &caller.name)?;
        let (id, expires_at) = (chain.leaf().id.to_string(), chain.leaf().expires_at);
        tracing::info!(caller = caller.name, template = order.template, id, holder = %order.holder, "minted");
        self.metrics.count(Count::Minted, &[("caller", &caller.name), ("template", &order.template)]);
        Ok(json!({"warrant": chain.to_string(), "id": id, "expires_at": expires_at, "withheld": filled.withheld}))
    }

    fn revoke(&self, caller: &Caller, withdrawal: &Withdrawal, now: u64) -> Result<Value, Refusal> {
        let id: WarrantId = withdrawal.id.parse().map_err(malformed)?;
        let mut records = lock(&self.records);
        let expires_at = match records.issued(id)? {
            Some(issued) if issued.caller == caller.name || caller.may_revoke_any => issued.expires_at,
            // A child that we never saw lives no longer than any root can.
            None if caller.may_revoke_any => now + limits::LIFETIME,
            _ => return Err(forbidden(format!("`{}` did not mint a live warrant with this id", caller.name))),
        };
        records.revoke(id, None, expires_at)?;
        tracing::info!(caller = caller.name, %id, "revoked");
        self.metrics.count(Count::Revoked, &[("by", "caller")]);
        Ok(json!({"revoked": id.to_string(), "version": records.list_version()?}))
    }

    /// The request's signature and the chain stand in for a token.
    fn honour(&self, withdrawal: &SignedWithdrawal, now: u64) -> Result<Value, Refusal> {
        let request: RevocationRequest = withdrawal.request.parse().map_err(malformed)?;
        let chain: Chain = withdrawal.warrant.parse().map_err(malformed)?;
        let root = chain.root().clone();
        let issued = lock(&self.records).issued(root.id)?;
        if issued.is_none_or(|issued| issued.hash != *chain.links()[0].hash()) {
            return Err(forbidden("the chain does not start with a live warrant from this issuer"));
        }
        let verified = chain.verify(&[root.issuer]).map_err(forbidden)?;
        let target = verified.chain().warrants().find(|warrant| warrant.id == request.id());
        let target = target.ok_or_else(|| malformed("the request names no warrant in the chain"))?;
        request.check(target, &[self.root()], now).map_err(forbidden)?;

        let mut records = lock(&self.records);
        if target.id != root.id {
            // A holder picks its children's ids, and could pick another task's.
            if records.issued(target.id)?.is_some() {
                return Err(forbidden("the id belongs to another warrant"));
            }
            if records.revoked_under(root.id)? >= REQUESTS_PER_ROOT {
                return Err(forbidden(format!(
                    "{REQUESTS_PER_ROOT} of this root's descendants are revoked; revoke the root"
                )));
            }
        }
        records.revoke(target.id, Some(root.id), target.expires_at)?;
        tracing::info!(requestor = %request.requestor(), id = %target.id, reason = ?request.reason(), "revoked");
        self.metrics.count(Count::Revoked, &[("by", "holder")]);
        Ok(json!({"revoked": target.id.to_string(), "version": records.list_version()?}))
    }

    fn revocations(&self, now: u64) -> Result<String, Refusal> {
        let (mut records, mut published) = (lock(&self.records), lock(&self.published));
        let (version, key) = (records.list_version()?, self.config().key.clone());
        if let Some(list) = published
            .as_ref()
            .filter(|list| (list.version(), list.issued_at(), list.issuer()) == (version, now, key.public()))
        {
            return Ok(format!("{list}\n"));
        }
        let (version, ids) = records.list(now)?;
        Ok(format!("{}\n", published.insert(RevocationList::sign(&key, ids, version, now))))
    }

    /// The key that signs, and each earlier one that verifiers must still trust.
    fn roots(&self, now: u64) -> Result<Value, Refusal> {
        let current = self.root().to_string();
        let live = lock(&self.records).live_roots(now)?;
        let retired = live.into_iter().filter(|(key, _)| *key != current);
        let retired: Vec<_> = retired.map(|(key, until)| json!({"key": key, "needed_until": until})).collect();
        Ok(json!({"current": current, "retired": retired}))
    }
}
