//! `initialize` and `server/discover`: many servers, presented as one.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use serde_json::{Value, json};

use super::link::Link;
use super::{Relay, Request, Session};
use crate::revision::{Revision, key, our_info};
use crate::upstream::Hello;
use crate::wire::{Object, Reply, RpcError, set_meta};

impl Relay {
    pub(super) async fn greet(&self, request: Request) -> Reply {
        let session = &request.client.session;
        if !session.is_stateless() {
            self.attach(session);
        }
        let links = self.pool.links(session).await?;
        let only = links.first().filter(|_| self.pool.is_single()).map(|link| link.upstream.hello());
        let mut result = only.map(|hello| hello.rest.clone()).unwrap_or_default();
        if let [link] = links.as_slice() {
            result = self.note_margin(session, &link.server, "greeting", result)?;
        }
        let info = only.and_then(|hello| hello.info.clone()).unwrap_or_else(our_info);
        if let (Some(about), [link]) = (only.and_then(Hello::about), links.as_slice()) {
            self.observe_standing(session, &link.server.name, "description", &about)?;
        }
        if session.is_stateless() {
            result.insert("supportedVersions".into(), json!(Revision::ALL.map(Revision::name)));
            set_meta(&mut result, key::SERVER_INFO, info);
        } else {
            let revision = only.map_or(Revision::STATELESS, |hello| hello.revision).min(session.greeting.revision);
            result.insert("protocolVersion".into(), revision.name().into());
            result.insert("serverInfo".into(), info);
        }
        result.insert("capabilities".into(), self.capabilities(session, &links).into());
        if let Some(instructions) = self.instructions(session, &links)? {
            result.insert("instructions".into(), instructions.into());
        }
        Ok(result)
    }

    /// Has a session hear what its servers send unasked.
    pub(crate) fn attach(&self, session: &Arc<Session>) {
        self.pool.slots(session).iter().for_each(|slot| slot.add_listener(session));
    }

    pub(super) fn capabilities(&self, session: &Session, links: &[Arc<Link>]) -> Object {
        let mut all = Object::new();
        links.iter().for_each(|link| unite(&mut all, &link.upstream.hello().capabilities));
        // Pins and reloads change the tools, and a server that comes up late changes every list.
        for list in ["tools", "prompts", "resources"] {
            let late = links.len() < self.pool.slots(session).len();
            if late || list == "tools" && all.contains_key(list) {
                unite(&mut all, &Object::from_iter([(list.to_owned(), json!({"listChanged": true}))]));
            }
        }
        // The two eras' tasks differ. A task of the other kind is waited for here, and its result passed on.
        if session.is_stateless() {
            all.shift_remove("tasks");
        } else if let Some(Value::Object(extensions)) = all.get_mut("extensions") {
            extensions.shift_remove(key::TASKS);
        }
        all
    }

    fn instructions(&self, session: &Session, links: &[Arc<Link>]) -> Result<Option<String>, RpcError> {
        let mut parts = Vec::new();
        for Link { server, upstream, .. } in links.iter().map(Arc::as_ref) {
            let Some(text) = &upstream.hello().instructions else { continue };
            self.observe_standing(session, &server.name, "instructions", &text.as_str().into())?;
            parts.push(if self.pool.is_single() { text.clone() } else { format!("# {}\n\n{text}", server.name) });
        }
        Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
    }

    /// A client shows the instructions to each new chat, so a scope that has started afresh has read them again.
    pub(super) fn restate_instructions(&self, session: &Session) -> Result<(), RpcError> {
        let links = self.pool.slots(session).iter().filter_map(|slot| slot.current());
        for link in links.filter(|link| !link.vouched.load(Relaxed)) {
            let Some(text) = link.upstream.hello().instructions.as_deref() else { continue };
            // If the store is down, judging the call will say so.
            if self.checkpoint.taint(&self.guard(session).caller().scope).map_or(true, |taint| taint.untrusted) {
                break;
            }
            let vouched = self.observe_standing(session, &link.server.name, "instructions", &text.into())?;
            link.vouched.store(vouched, Relaxed);
        }
        Ok(())
    }
}

/// Adds to `all` whatever `more` can do.
fn unite(all: &mut Object, more: &Object) {
    for (name, value) in more {
        match (all.get_mut(name), value) {
            (Some(Value::Object(known)), Value::Object(value)) => unite(known, value),
            (None | Some(Value::Bool(false) | Value::Null), _) => drop(all.insert(name.clone(), value.clone())),
            _ => {}
        }
    }
}
