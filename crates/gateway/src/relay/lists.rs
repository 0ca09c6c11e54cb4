//! The lists of prompts and resources, and finding which server an entry belongs to.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::Value;

use super::link::{Link, Slot};
use super::pool::PATIENCE;
use super::{Relay, Request, Session, unavailable};
use crate::upstream::{List, Listed, UpstreamError};
use crate::wire::{Object, Reply, RpcError, code};

impl Relay {
    /// All pages of all servers' lists, as one page.
    pub(super) async fn list(&self, request: Request) -> Reply {
        let session = &request.client.session;
        let kind = [List::Prompts, List::Resources]
            .into_iter()
            .find(|kind| kind.method() == request.method)
            .unwrap_or(List::Templates);
        let meta = request.params.get("_meta");
        let (links, lists): (Vec<_>, Vec<_>) = self
            .pool
            .read_each(session, |link| async move { read(&link, kind, meta).await })
            .await?
            .into_iter()
            .unzip();
        if !self.capabilities(session, &links).contains_key(kind.capability()) {
            return Err(RpcError::no_method());
        }
        let (mut result, mut all) = (Object::new(), Vec::new());
        for (Link { server, .. }, listed) in links.iter().map(Arc::as_ref).zip(lists) {
            let Listed { items, rest } = match listed.map_err(|error| unavailable(server, &error)) {
                Ok(listed) => listed,
                Err(error) if self.pool.is_single() => return Err(error),
                Err(_) => continue,
            };
            if self.pool.is_single() {
                result = self.note_margin(session, server, kind.method(), rest)?;
            }
            if !items.is_empty() {
                self.observe_standing(session, &server.name, kind.field(), &items.clone().into())?;
            }
            all.extend(items.into_iter().map(|mut item| {
                if let (true, Some(own)) = (kind == List::Prompts, item["name"].as_str()) {
                    item["name"] = server.shown_name(own).into();
                }
                item
            }));
        }
        result.insert(kind.field().into(), all.into());
        Ok(result)
    }

    /// The server that has a prompt, and its own name for it.
    pub(super) async fn find_prompt(&self, session: &Session, shown: &str) -> Result<(Arc<Slot>, String), RpcError> {
        let slots = self.pool.slots(session);
        if let [only] = slots
            && only.server.shown_name(shown) == shown
        {
            return Ok((only.clone(), shown.to_owned()));
        }
        let mut found = Vec::new();
        for slot in slots.iter().filter(|slot| slot.server.may_own(shown)) {
            let names = strings(slot, List::Prompts, "name").await.into_iter();
            found.extend(names.filter(|own| slot.server.shown_name(own) == shown).map(|own| (slot.clone(), own)));
        }
        let rivals: Vec<&str> = found.iter().map(|(slot, _)| slot.server.name.as_str()).collect();
        if rivals.len() > 1 {
            return Err(RpcError::invalid_params(super::tools::collision(shown, &rivals)));
        }
        found.pop().ok_or_else(|| RpcError::invalid_params("Unknown prompt"))
    }

    /// The one server with the best claim to a URI. It is never tried on each in turn: that would tell it to all.
    pub(super) async fn find_resource(&self, session: &Session, uri: &str) -> Result<Arc<Slot>, RpcError> {
        let slots = self.pool.slots(session);
        if let [only] = slots {
            return Ok(only.clone());
        }
        let claims = join_all(slots.iter().map(|slot| claim(slot, uri))).await;
        let best = claims.iter().flatten().max();
        let owners: Vec<_> =
            slots.iter().zip(&claims).filter(|(_, claim)| best.is_some() && claim.as_ref() == best).collect();
        match (owners.as_slice(), best) {
            ([(slot, _)], _) => Ok((*slot).clone()),
            (_, None | Some(Claim::HasResources)) => {
                Err(RpcError::new(code::NO_RESOURCE, "Resource not found").with_data(serde_json::json!({"uri": uri})))
            }
            _ => {
                let names: Vec<&str> = owners.iter().map(|(slot, _)| slot.server.name.as_str()).collect();
                let names = names.join("` and `");
                Err(RpcError::invalid_params(format!("Wardsmith cannot tell which of `{names}` has this resource")))
            }
        }
    }
}

/// Weakest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    HasResources,
    Scheme,
    /// With the length of the template's fixed start.
    Template(usize),
    Listed,
}

async fn claim(slot: &Arc<Slot>, uri: &str) -> Option<Claim> {
    slot.link_if_prompt().await?.upstream.hello().capabilities.get(List::Resources.capability())?;
    let (listed, templates) =
        tokio::join!(strings(slot, List::Resources, "uri"), strings(slot, List::Templates, "uriTemplate"));
    let starts = templates.iter().filter_map(|template| template.split('{').next());
    let same_scheme = |other: &String| other.split(':').next() == uri.split(':').next();
    [
        listed.iter().any(|listed| listed == uri).then_some(Claim::Listed),
        starts.filter(|start| uri.starts_with(start)).map(|start| Claim::Template(start.len())).max(),
        listed.iter().chain(&templates).any(same_scheme).then_some(Claim::Scheme),
        Some(Claim::HasResources),
    ]
    .into_iter()
    .flatten()
    .next()
}

/// One field of every item, or nothing from a server that is down.
async fn strings(slot: &Arc<Slot>, kind: List, field: &str) -> Vec<String> {
    let Some(link) = slot.link_if_prompt().await else { return Vec::new() };
    let items = read(&link, kind, None).await.unwrap_or_default().items;
    items.iter().filter_map(|item| item[field].as_str().map(str::to_owned)).collect()
}

async fn read(link: &Link, kind: List, meta: Option<&Value>) -> Result<Listed, UpstreamError> {
    if !link.upstream.hello().capabilities.contains_key(kind.capability()) {
        return Ok(Listed::default());
    }
    let listing = tokio::time::timeout(PATIENCE, link.upstream.list(kind, meta));
    listing.await.map_err(|_| UpstreamError::Silent(PATIENCE))?
}
