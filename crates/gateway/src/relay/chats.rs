//! Which chat a request belongs to and what its user asked for, where a host's hook or a trusted client says so.

use serde::Deserialize;
use serde_json::Value;
use wardsmith_checkpoint::Chat;
use wardsmith_core::json;
use wardsmith_policy::Mandate;

use super::{Relay, Request, Session};
use crate::wire::{RpcError, meta, take_meta, text};

const CONVERSATION: &str = "wardsmith/conversation";
const REQUEST: &str = "wardsmith/request";
const MANDATE: &str = "wardsmith/mandate";
/// The keys under which VS Code and ChatGPT name a chat. Codex's `threadId` is not one: a subagent has its own.
const CLIENTS_OWN: [&str; 2] = ["vscode.conversationId", "openai/session"];

tokio::task_local! {
    /// The chat of the request that is being answered. Work outside any request belongs to no chat.
    pub(super) static CHAT: Option<String>;
}

impl Relay {
    /// The way through the checkpoint for the request that is being answered.
    pub(super) fn guard<'a>(&'a self, session: &'a Session) -> Chat<'a> {
        let of = |id: Option<&str>| Chat::new(&self.checkpoint, &session.caller, id, self.trusts_meta);
        CHAT.try_with(|id| of(id.as_deref())).unwrap_or_else(|_| of(None))
    }

    /// Takes our members out of a request's `_meta`, so that no server sees them, and gives the request's chat.
    pub(super) fn attribute(&self, request: &mut Request) -> Result<Option<String>, RpcError> {
        let (params, caller) = (&mut request.params, &request.client.session.caller);
        let [named, turns, mandate] = [CONVERSATION, REQUEST, MANDATE].map(|key| take_meta(params, key));
        let claimed = || {
            let tool = text(params, "name").filter(|_| request.method == "tools/call" && request.headers.is_none())?;
            Chat::claimant(&self.checkpoint, &caller.scope, tool, params.get("arguments").unwrap_or(&Value::Null))
        };
        if !self.trusts_meta {
            return Ok(claimed());
        }
        let malformed = |key, what: &dyn std::fmt::Display| RpcError::invalid_params(format!("`{key}` {what}"));
        let id = match named.as_ref().or_else(|| CLIENTS_OWN.iter().find_map(|key| meta(params, key))) {
            Some(Value::String(id)) if !id.is_empty() => Some(format!("client:{id}")),
            Some(_) if named.is_some() => return Err(malformed(CONVERSATION, &"must be text that is not empty")),
            _ => None,
        };
        let id = claimed().or(id);
        let turns = match &turns {
            Some(Value::Array(turns)) => turns.as_slice(),
            turn => turn.as_slice(),
        };
        let turns: Option<Vec<&str>> = turns.iter().map(Value::as_str).collect();
        let turns = turns.ok_or_else(|| malformed(REQUEST, &"must be the user's turn, or a list of them"))?;
        // A mandate that cannot be read might have forbidden something.
        let mandate = mandate.map(|mandate| Mandate::deserialize(&*json::spelled(&mandate))).transpose();
        let mandate = mandate.map_err(|why| malformed(MANDATE, &format_args!("cannot be read: {why}")))?;
        let chat = Chat::new(&self.checkpoint, caller, id.as_deref(), true);
        mandate.iter().try_for_each(|mandate| chat.standing_mandate(mandate))?;
        turns.into_iter().filter(|turn| !turn.trim().is_empty()).try_for_each(|turn| chat.standing_request(turn))?;
        Ok(id)
    }

    /// Takes in text that a server shows every chat, and says whether it is vouched for.
    pub(super) fn observe_standing(
        &self,
        session: &Session,
        server: &str,
        what: &str,
        text: &Value,
    ) -> Result<bool, RpcError> {
        let (everyone, own) =
            (Chat::new(&self.checkpoint, &session.caller, None, self.trusts_meta), self.guard(session));
        let mut is_vouched = true;
        for reader in everyone.readers().chain(own.readers().skip(1).filter(|_| !self.trusts_meta)) {
            is_vouched &= self.checkpoint.observe_standing(reader, server, what, text)?;
        }
        Ok(is_vouched)
    }
}
