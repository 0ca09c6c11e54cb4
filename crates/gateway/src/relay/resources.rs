//! Resources, prompts and completions. Their addresses and arguments go out, and their text comes in.

use std::sync::Arc;

use serde_json::{Value, json};
use wardsmith_checkpoint::Attempt;

use super::link::Slot;
use super::rounds::{Cleared, Journey, wants_input};
use super::{Relay, Request, required, unavailable};
use crate::upstream::Outgoing;
use crate::wire::{Reply, RpcError};

impl Relay {
    pub(super) async fn read_resource(self: &Arc<Self>, request: Request) -> Reply {
        let uri = required(&request.params, "uri")?;
        let slot = self.find_resource(&request.client.session, uri).await?;
        let attempt = Attempt::resource(&request.method, uri);
        self.pass(request, &slot, attempt, "a resource").await
    }

    pub(super) async fn get_prompt(self: &Arc<Self>, mut request: Request) -> Reply {
        let (slot, own) = self.find_prompt(&request.client.session, required(&request.params, "name")?).await?;
        let attempt =
            Attempt::outflow(&request.method, json!({"name": own, "arguments": request.params.get("arguments")}));
        request.params.insert("name".into(), own.into());
        self.pass(request, &slot, attempt, "a prompt").await
    }

    pub(super) async fn complete(self: &Arc<Self>, mut request: Request) -> Reply {
        let session = &request.client.session;
        let Some(Value::Object(reference)) = request.params.get_mut("ref") else {
            return Err(RpcError::invalid_params("`ref` must be an object"));
        };
        let slot = if required(reference, "type")? == "ref/prompt" {
            let (slot, own) = self.find_prompt(session, required(reference, "name")?).await?;
            reference.insert("name".into(), own.into());
            slot
        } else {
            self.find_resource(session, required(reference, "uri")?).await?
        };
        let attempt = Attempt::outflow(&request.method, super::prose(&request.params, &["_meta"]).unwrap_or_default());
        self.pass(request, &slot, attempt, "a completion").await
    }

    async fn pass(self: &Arc<Self>, mut request: Request, slot: &Arc<Slot>, attempt: Attempt, what: &str) -> Reply {
        let link = slot.link().await.map_err(|error| unavailable(&slot.server, &error))?;
        let attempt = attempt.on(&slot.server.name);
        let (permit, parked) = if request.method == "completion/complete" {
            (self.authorize(&request.client, &attempt, false).await?, None)
        } else {
            match self.clear(&mut request, attempt).await? {
                Cleared::Go { permit, parked } => (permit, parked),
                Cleared::Asking(result) => return Ok(result),
                Cleared::Refused(refusal) => return Err(refusal.into()),
            }
        };
        let Request { client, params, .. } = request;
        let outgoing = Outgoing::permitted(&permit, params).for_session(client.session.id);
        let reply = self.converse(&Journey { client: &client, slot, link, permit: &permit }, outgoing, parked).await?;
        match (&reply, permit.resource()) {
            _ if wants_input(&reply) => {}
            (Ok(result), Some(uri)) => {
                let contents = result.clone().into();
                self.guard(&client.session).tell(|it| it.read_resource(uri, &contents))?;
            }
            _ => self.note_reply(&client.session, &slot.server, what, &reply)?,
        }
        reply
    }
}
