//! Spans and durations for MCP requests, by OpenTelemetry's conventions for MCP and for tool calls.

use std::collections::HashMap;
use std::time::Instant;

use axum::http::HeaderMap;
use opentelemetry::context::FutureExt;
use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use opentelemetry_http::HeaderExtractor;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use serde_json::Value;
use wardsmith_effects::secrets;

use crate::{ACTIVE, Active};

const MAX_ARGUMENT_CHARS: usize = 8192;
const MAX_ID_CHARS: usize = 64;

/// One request, as it is served to a client or sent to a server.
pub struct Operation {
    active: &'static Active,
    context: Context,
    started: Instant,
    duration: &'static str,
    transport: &'static str,
}

/// How a request came out. Its names become labels, so give only those that are known to exist.
pub struct Ending<'a> {
    pub method: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub revision: Option<&'static str>,
    pub is_tool_error: bool,
    pub error_code: Option<i64>,
}

impl Operation {
    /// A client's request, which continues the trace in its `_meta` or else in its headers. `None` if telemetry is off.
    pub fn served(id: &Value, meta: Option<&Value>, headers: Option<&HeaderMap>) -> Option<Self> {
        let (active, propagator, mut parent) = (ACTIVE.get()?, TraceContextPropagator::new(), Context::new());
        if let Some(headers) = headers {
            parent = propagator.extract_with_context(&parent, &HeaderExtractor(headers));
        }
        if let Some(meta) = meta {
            parent = propagator.extract_with_context(&parent, &Meta(meta));
        }
        let served = Self::new(active, parent, SpanKind::Server, headers.is_some());
        if served.context.span().is_recording() {
            let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
            served
                .context
                .span()
                .set_attribute(KeyValue::new("jsonrpc.request.id", id.chars().take(MAX_ID_CHARS).collect::<String>()));
        }
        Some(served)
    }

    /// A call that is passed on to a server, within the request that is being served.
    pub fn sent(server: &str, is_http: bool, arguments: &Value) -> Option<Self> {
        let sent = Self::new(ACTIVE.get()?, Context::current(), SpanKind::Client, is_http);
        let span = sent.context.span();
        if span.is_recording() {
            span.set_attribute(KeyValue::new("wardsmith.server", server.to_owned()));
        }
        if span.is_recording() && sent.active.keeps_arguments {
            let text: String = blanked(arguments).to_string().chars().take(MAX_ARGUMENT_CHARS).collect();
            span.set_attribute(KeyValue::new("gen_ai.tool.call.arguments", text));
        }
        Some(sent)
    }

    fn new(active: &'static Active, parent: Context, kind: SpanKind, is_http: bool) -> Self {
        let duration =
            if kind == SpanKind::Server { "mcp.server.operation.duration" } else { "mcp.client.operation.duration" };
        let context = match &active.tracer {
            Some(tracer) => parent.with_span(
                tracer.span_builder("cancelled MCP request").with_kind(kind).start_with_context(tracer, &parent),
            ),
            None => parent,
        };
        Self { active, context, started: Instant::now(), duration, transport: if is_http { "tcp" } else { "pipe" } }
    }

    /// What to put in `_meta`, so that a server continues the trace.
    pub fn carried(&self) -> impl Iterator<Item = (String, String)> {
        let mut fields = HashMap::new();
        TraceContextPropagator::new().inject_context(&self.context, &mut fields);
        fields.into_iter().filter(|(_, value)| !value.is_empty())
    }

    /// Runs work as part of it, so that decisions are recorded on its span.
    pub fn within<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        work.with_context(self.context.clone())
    }

    pub fn end(self, ending: &Ending) {
        let (span, method) = (self.context.span(), ending.method.unwrap_or("_OTHER"));
        if !span.is_recording() && self.active.instruments.is_none() {
            return;
        }
        let code = ending.error_code.map(|code| code.to_string());
        let error = code.clone().or_else(|| ending.is_tool_error.then(|| "tool_error".into()));
        let mut attributes = Vec::with_capacity(8);
        attributes.extend([
            KeyValue::new("mcp.method.name", method.to_owned()),
            KeyValue::new("network.transport", self.transport),
        ]);
        attributes.extend((method == "tools/call").then(|| KeyValue::new("gen_ai.operation.name", "execute_tool")));
        attributes.extend(ending.tool.map(|tool| KeyValue::new("gen_ai.tool.name", tool.to_owned())));
        attributes.extend(ending.revision.map(|revision| KeyValue::new("mcp.protocol.version", revision)));
        attributes.extend(code.map(|code| KeyValue::new("rpc.response.status_code", code)));
        if let Some(error) = error {
            attributes.push(KeyValue::new("error.type", error));
            // A server's own words are left out, as results are.
            span.set_status(Status::error(""));
        }
        self.active.instruments.iter().for_each(|all| all.time(self.duration, self.started.elapsed(), &attributes));
        if span.is_recording() {
            span.update_name(ending.tool.map_or_else(|| method.to_owned(), |tool| format!("{method} {tool}")));
            span.set_attributes(attributes);
            span.end();
        }
    }
}

/// With the secrets that can be recognised blanked, by their shape or by their names.
fn blanked(value: &Value) -> Value {
    let member = |(name, value): (&String, &Value)| {
        (name.clone(), if secrets::is_label(name) { "[redacted]".into() } else { blanked(value) })
    };
    match value {
        Value::String(text) => secrets::redact_text(text).to_string().into(),
        Value::Array(items) => items.iter().map(blanked).collect(),
        Value::Object(members) => Value::Object(members.iter().map(member).collect()),
        other => other.clone(),
    }
}

struct Meta<'a>(&'a Value);

impl Extractor for Meta<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect()
    }
}
