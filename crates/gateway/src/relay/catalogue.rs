//! The tools that a server offers now, and whether they are the ones that were pinned.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use serde_json::Value;
use wardsmith_checkpoint::PolicyFile;
use wardsmith_core::{json, same_definition};

use super::link::Link;
use super::pool::PATIENCE;
use crate::revision::Revision;
use crate::upstream::{List, Listed, UpstreamError};
use crate::wire::Object;

/// A server need not announce a change, so before a call, a list older than this is read again.
const FRESH_FOR: Duration = Duration::from_secs(10);
/// The same while other calls are in flight, since some servers answer one request at a time.
const FRESH_WHILE_BUSY: Duration = Duration::from_secs(300);

pub(super) struct Catalogue {
    pub tools: Vec<Offered>,
    /// The other fields of the server's answer.
    pub rest: Object,
    /// Where each shown name is in `tools`. Two places mean a collision.
    places: HashMap<String, Vec<usize>>,
    changes: u64,
    read: Instant,
}

pub(super) struct Offered {
    /// The server's name for it.
    pub own: String,
    /// The client's name for it.
    pub shown: String,
    /// The definition, under the policy's name for it.
    pub definition: Value,
    digest: String,
    revision: Revision,
}

impl Link {
    /// The server's tools, read again if they may have changed.
    pub(super) async fn tools(&self) -> Result<Arc<Catalogue>, UpstreamError> {
        let mut cached = self.catalogue.lock().await;
        let fresh = |catalogue: &&Arc<Catalogue>| {
            let age = catalogue.read.elapsed();
            catalogue.changes == self.changes.load(Relaxed)
                && (age < FRESH_FOR || age < FRESH_WHILE_BUSY && self.upstream.is_busy())
        };
        match cached.as_ref().filter(fresh) {
            Some(catalogue) => Ok(catalogue.clone()),
            None => Box::pin(self.read_tools(&mut cached, None)).await,
        }
    }

    /// The server's tools, read now.
    pub(super) async fn tools_now(&self, meta: Option<&Value>) -> Result<Arc<Catalogue>, UpstreamError> {
        self.read_tools(&mut *self.catalogue.lock().await, meta).await
    }

    async fn read_tools(
        &self,
        cached: &mut Option<Arc<Catalogue>>,
        meta: Option<&Value>,
    ) -> Result<Arc<Catalogue>, UpstreamError> {
        *cached = None;
        let changes = self.changes.load(Relaxed);
        let listing = tokio::time::timeout(PATIENCE, self.upstream.list(List::Tools, meta));
        let listed = listing.await.map_err(|_| UpstreamError::Silent(PATIENCE))??;
        Ok(cached.insert(self.catalogue_of(listed, changes)).clone())
    }

    /// A catalogue of one tool, of which only the name is known.
    pub(super) fn unlisted(&self, shown: &str) -> Arc<Catalogue> {
        let items = vec![serde_json::json!({"name": self.server.own_name(shown)})];
        self.catalogue_of(Listed { items, ..Listed::default() }, 0)
    }

    fn catalogue_of(&self, listed: Listed, changes: u64) -> Arc<Catalogue> {
        let offered = |mut definition: Value| {
            let own = definition.get("name")?.as_str()?.to_owned();
            definition["name"] = self.server.policy_name(&own).into();
            let (shown, digest) = (self.server.shown_name(&own), json::digest(&definition));
            Some(Offered { own, shown, definition, digest, revision: self.upstream.hello().revision })
        };
        let tools: Vec<Offered> = listed.items.into_iter().filter_map(offered).collect();
        let mut places = HashMap::<_, Vec<_>>::new();
        for (place, tool) in tools.iter().enumerate() {
            places.entry(tool.shown.clone()).or_default().push(place);
        }
        Arc::new(Catalogue { tools, rest: listed.rest, places, changes, read: Instant::now() })
    }
}

impl Catalogue {
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        let has = |tool: &Offered| {
            other.places(&tool.shown).iter().any(|&at| same_definition(&tool.definition, &other.tools[at].definition))
        };
        self.tools.len() == other.tools.len() && self.tools.iter().all(has)
    }

    pub(super) fn places(&self, shown: &str) -> &[usize] {
        self.places.get(shown).map_or(&[], Vec::as_slice)
    }
}

impl Offered {
    pub(super) fn policy_name(&self) -> &str {
        self.definition["name"].as_str().unwrap_or_default()
    }

    /// Whether this is the pinned definition, but for order, dates, and fields that the revision cannot carry.
    pub(super) fn is_pinned_in(&self, policy: &PolicyFile) -> bool {
        let Some(pinned) = policy.pinned(self.policy_name()) else { return false };
        self.digest == pinned.digest() || {
            let carried = |(field, _): &(&String, &Value)| {
                self.definition.get(field).is_some() || !self.revision.lacks_tool_field(field)
            };
            let fields = pinned.raw().as_object().into_iter().flatten().filter(carried);
            same_definition(&self.definition, &fields.map(|(field, value)| (field.clone(), value.clone())).collect())
        }
    }
}
