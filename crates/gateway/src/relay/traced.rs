//! Puts requests, and the tool calls that they lead to, in the caller's trace.

use std::sync::Arc;

use wardsmith_telemetry::{Ending, Operation};

use super::rounds::{Journey, Parked};
use super::{Relay, Request};
use crate::upstream::Outgoing;
use crate::wire::{Reply, RpcError, code, text};

impl Relay {
    /// Answers one request. Dropping the future cancels it at the server too.
    pub(crate) async fn handle(self: &Arc<Self>, request: Request) -> Reply {
        let Some(operation) = Operation::served(&request.id, request.params.get("_meta"), request.headers.as_ref())
        else {
            return self.answer(request).await;
        };
        let (method, revision) = (request.method.clone(), request.client.session.greeting.revision.name());
        let tool = text(&request.params, "name").filter(|_| method == "tools/call").map(str::to_owned);
        let reply = operation.within(Box::pin(self.answer(request))).await;
        // A name that nothing answers to is the model's own text.
        let rule = |reply: &Reply| reply.as_ref().ok()?.get("_meta")?.get("wardsmith/decision")?.get("rule").cloned();
        let is_offered = reply.is_ok() && rule(&reply).is_none_or(|rule| rule != "unknown-tool");
        let is_known = reply.as_ref().err().is_none_or(|error| error.code() != code::NO_METHOD);
        let (method, tool) = (is_known.then_some(&*method), tool.as_deref().filter(|_| is_offered));
        operation.end(&Ending { method, tool, revision: Some(revision), ..ending(&reply) });
        reply
    }

    /// Takes a permitted tool call to its server, which is given the trace to continue.
    pub(super) async fn send_call(
        self: &Arc<Self>,
        journey: &Journey<'_>,
        own_name: &str,
        mut outgoing: Outgoing,
        parked: Option<Box<Parked>>,
    ) -> Result<Reply, RpcError> {
        let server = &journey.slot.server;
        let operation =
            Operation::sent(&server.name, server.command_line().is_none(), &journey.permit.call().arguments);
        operation.iter().flat_map(Operation::carried).for_each(|(key, value)| outgoing.set_meta(&key, value.into()));
        let outcome = self.converse(journey, outgoing, parked).await;
        if let Some(operation) = operation {
            let ended = outcome.as_ref().map_or_else(|error| ending(&Err(error.clone())), ending);
            operation.end(&Ending { method: Some("tools/call"), tool: Some(own_name), ..ended });
        }
        outcome
    }
}

fn ending(reply: &Reply) -> Ending<'static> {
    let is_tool_error = reply.as_ref().is_ok_and(|result| result.get("isError").is_some_and(|flag| *flag == true));
    Ending {
        method: None,
        tool: None,
        revision: None,
        is_tool_error,
        error_code: reply.as_ref().err().map(RpcError::code),
    }
}
