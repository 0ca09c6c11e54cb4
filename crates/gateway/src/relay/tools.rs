//! Listing and calling tools.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Value, json};
use wardsmith_checkpoint::{Attempt, Carried, Refusal};
use wardsmith_core::Call;
use wardsmith_warrant::{Denial, Presented};

use super::catalogue::Catalogue;
use super::link::{Link, Slot};
use super::rounds::{Cleared, Journey};
use super::{Relay, Request, Session, required, unavailable};
use crate::headers;
use crate::upstream::{List, Outgoing, UpstreamError};
use crate::wire::{Object, Reply, RpcError, object};

/// A tool that a server offers.
struct Found {
    slot: Arc<Slot>,
    link: Arc<Link>,
    catalogue: Arc<Catalogue>,
    place: usize,
}

impl Relay {
    /// Offers the pinned tools of every server that answers. The rest are withheld until a person accepts them.
    pub(super) async fn list_tools(&self, request: Request) -> Reply {
        let session = &request.client.session;
        let meta = request.params.get("_meta");
        let lists = self.pool.read_each(session, |link| async move { link.tools_now(meta).await }).await?;
        let mut catalogues = Vec::new();
        for (link, read) in lists {
            match read.map_err(|error| unavailable(&link.server, &error)) {
                Ok(catalogue) => catalogues.push((link, catalogue)),
                Err(error) if self.pool.is_single() => return Err(error),
                Err(_) => {}
            }
        }
        let offered = || catalogues.iter().flat_map(|(link, all)| all.tools.iter().map(move |tool| (link, tool)));
        let mut owners = HashMap::<&str, Vec<&str>>::new();
        offered().for_each(|(link, tool)| owners.entry(&tool.shown).or_default().push(&link.server.name));

        let (policy, mut tools) = (&session.caller.policy, Vec::new());
        for (link, tool) in offered() {
            if let Some(rivals) = owners.get(tool.shown.as_str()).filter(|rivals| rivals.len() > 1) {
                tracing::error!("{}", collision(&tool.shown, rivals));
            } else if self.checkpoint.is_observing() || tool.is_pinned_in(policy) {
                let mut shown = tool.definition.clone();
                shown["name"] = tool.shown.as_str().into();
                tools.push(shown);
            } else {
                self.checkpoint.withhold(&session.caller, &link.server.name, &tool.definition);
            }
        }
        let mut result = match catalogues.as_slice() {
            [(link, only)] => self.note_margin(session, &link.server, List::Tools.method(), only.rest.clone())?,
            _ => Object::new(),
        };
        // A reload or an accepted pin changes the list, whatever the server thinks of it.
        result.shift_remove("ttlMs");
        result.insert("tools".into(), tools.into());
        Ok(result)
    }

    pub(super) async fn call_tool(self: &Arc<Self>, mut request: Request) -> Reply {
        let session = request.client.session.clone();
        let shown = required(&request.params, "name")?.to_owned();
        let warrant = take_warrant(&mut request);
        let arguments = request.params.get_mut("arguments").map(Value::take).unwrap_or_default();
        let Some(Found { slot, link, catalogue, place }) = self.find_tool(&session, &shown).await? else {
            return Ok(tool_error(&self.checkpoint.refuse_unoffered(&session.caller, Call::new(shown, arguments))));
        };
        let tool = &catalogue.tools[place];
        let received = request.headers.as_ref().filter(|_| session.is_stateless()).map(headers::params_of);
        let headers = headers::for_call(&tool.definition["inputSchema"], &arguments, received.as_ref())?;

        let mut attempt = Attempt::tool(Call::new(tool.policy_name(), arguments)).on(&slot.server.name);
        attempt.server_shown.clone_from(&slot.server.launch);
        attempt.local = slot.server.command_line().is_some();
        attempt.warrant = warrant.map(|presented| Carried { presented, signed_name: shown });
        attempt.definition_changed = !tool.is_pinned_in(&session.caller.policy);
        if attempt.definition_changed && !self.checkpoint.is_observing() {
            self.checkpoint.withhold(&session.caller, &slot.server.name, &tool.definition);
        }
        self.restate_instructions(&session)?;
        let (permit, parked) = match self.clear(&mut request, attempt).await? {
            Cleared::Go { permit, parked } => (permit, parked),
            Cleared::Asking(result) => return Ok(result),
            Cleared::Refused(refusal) => return Ok(tool_error(&refusal)),
        };

        let mut params = request.params;
        let needs_task = tool.definition["execution"]["taskSupport"] == "required";
        let bridged = super::tasks::bridge(&session, &link, &mut params, needs_task);
        let mut outgoing = Outgoing::call(&permit, &tool.own, params).for_session(session.id);
        outgoing.headers = headers;
        let journey = Journey { client: &request.client, slot: &slot, link, permit: &permit };
        let mut reply = self.send_call(&journey, &tool.own, outgoing, parked).await?;
        if super::rounds::wants_input(&reply) {
            return reply;
        }
        if let Some(task) = reply.as_ref().ok().and_then(super::tasks::created).map(str::to_owned) {
            match bridged {
                true => reply = Box::pin(self.see_task_through(&journey, &task)).await?,
                false => self.remember_task(&session, &slot.server, &task, &permit)?,
            }
        }
        self.observe_reply(&session, permit.call(), reply)
    }

    /// Records a tool's result or error, and gives it back only once that is stored.
    pub(super) fn observe_reply(&self, session: &Session, call: &Call, reply: Reply) -> Reply {
        match reply {
            Ok(result) => {
                let result = Value::Object(result);
                self.guard(session).tell(|it| it.result(call, &result))?;
                Ok(object(result))
            }
            Err(error) => {
                let text = format!("{}\n{}", error.message(), error.0["data"]);
                let as_result = json!({"content": [{"type": "text", "text": text}], "isError": true});
                self.guard(session).tell(|it| it.result(call, &as_result))?;
                Err(error)
            }
        }
    }

    async fn find_tool(&self, session: &Session, shown: &str) -> Result<Option<Found>, RpcError> {
        let (mut found, mut down, mut lacking) = (Vec::new(), None, Vec::new());
        for slot in self.pool.slots(session).iter().filter(|slot| slot.server.may_own(shown)) {
            let read = async || -> Result<_, UpstreamError> {
                let link = slot.link().await?;
                Ok((link.tools().await?, link))
            };
            let read = match read().await {
                Err(UpstreamError::SessionExpired) => Box::pin(read()).await,
                read => read,
            };
            match read {
                Ok((catalogue, link)) if catalogue.places(shown).is_empty() => lacking.push((slot, link)),
                Ok((catalogue, link)) => found.extend(catalogue.places(shown).iter().map(|&place| Found {
                    slot: slot.clone(),
                    link: link.clone(),
                    catalogue: catalogue.clone(),
                    place,
                })),
                Err(error) => down = Some(unavailable(&slot.server, &error)),
            }
        }
        match found.len() {
            0 => match (down, lacking.as_slice()) {
                (Some(error), _) => Err(error),
                // Observing blocks nothing, so a server answers for a tool that it does not list.
                (None, [(slot, link)]) if self.checkpoint.is_observing() => Ok(Some(Found {
                    slot: Arc::clone(slot),
                    link: link.clone(),
                    catalogue: link.unlisted(shown),
                    place: 0,
                })),
                (None, _) => Ok(None),
            },
            1 => Ok(found.pop()),
            _ => {
                let rivals: Vec<&str> = found.iter().map(|found| found.slot.server.name.as_str()).collect();
                Err(RpcError::invalid_params(collision(shown, &rivals)))
            }
        }
    }
}

/// Takes a warrant out of the call, or else from its headers. No server ever sees one.
fn take_warrant(request: &mut Request) -> Option<Result<Presented, Denial>> {
    let mut params = Value::Object(std::mem::take(&mut request.params));
    let in_body = Presented::take_from_mcp(&mut params).transpose();
    request.params = object(params);
    in_body.or_else(|| {
        let headers = request.headers.as_ref()?.iter();
        Presented::from_headers(headers.map(|(name, value)| (name.as_str(), value.as_bytes()))).transpose()
    })
}

pub(super) fn collision(name: &str, servers: &[&str]) -> String {
    format!(
        "Wardsmith withholds `{name}`, which is offered more than once (by `{}`); give each server a different \"prefix\"",
        servers.join("` and `")
    )
}

/// A refusal as a result that the model can read and work around.
fn tool_error(refusal: &Refusal) -> Object {
    let content = json!([{"type": "text", "text": refusal.to_string()}]);
    object(json!({"content": content, "isError": true, "_meta": {"wardsmith/decision": refusal.to_json()}}))
}
