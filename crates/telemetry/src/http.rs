//! Spans for requests that are not MCP's: the model proxy's, the issuer's and the approvals page's.

use std::time::Instant;

use axum::body::{Body, HttpBody};
use axum::extract::{MatchedPath, Request};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use opentelemetry::context::FutureExt;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use opentelemetry_http::HeaderExtractor;
use opentelemetry_sdk::propagation::TraceContextPropagator;

use crate::ACTIVE;

/// MCP has spans of its own, and the rest are asked for every few seconds by machines.
const UNTRACED: [&str; 6] = ["/mcp", "/live", "/ready", "/health", "/metrics", "/approvals/api/requests"];
const METHODS: [Method; 7] =
    [Method::GET, Method::POST, Method::PUT, Method::DELETE, Method::PATCH, Method::HEAD, Method::OPTIONS];

/// A layer for axum. It records a request's route and never its path or query, which may hold a key.
pub async fn trace_http(request: Request, next: Next) -> Response {
    let Some(active) = ACTIVE.get().filter(|_| !UNTRACED.contains(&request.uri().path())) else {
        return next.run(request).await;
    };
    let (started, method) =
        (Instant::now(), METHODS.iter().find(|known| *known == request.method()).map(Method::to_string));
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str).to_owned();
    let name = format!("{} {route}", method.as_deref().unwrap_or("HTTP"));
    let mut attributes = vec![
        KeyValue::new("http.request.method", method.unwrap_or_else(|| "_OTHER".into())),
        KeyValue::new("http.route", route),
    ];
    let mut context =
        TraceContextPropagator::new().extract_with_context(&Context::new(), &HeaderExtractor(request.headers()));
    if let Some(tracer) = &active.tracer {
        context = context
            .with_span(tracer.span_builder(name).with_kind(SpanKind::Server).start_with_context(tracer, &context));
    }
    let response = next.run(request).with_context(context.clone()).await;

    attributes.push(KeyValue::new("http.response.status_code", i64::from(response.status().as_u16())));
    if response.status().is_server_error() {
        attributes.push(KeyValue::new("error.type", response.status().as_str().to_owned()));
        context.span().set_status(Status::error(""));
    }
    active.instruments.iter().for_each(|all| all.time("http.server.request.duration", started.elapsed(), &attributes));
    context.span().set_attributes(attributes);
    match response.body().size_hint().exact() {
        Some(_) => response,
        // The calls in a streamed reply are judged as it is read, and the span ends with it.
        None => response.map(|body| {
            Body::from_stream(futures::stream::unfold(body.into_data_stream(), move |mut rest| {
                async move { Some((futures::StreamExt::next(&mut rest).await?, rest)) }.with_context(context.clone())
            }))
        }),
    }
}

/// Keeps work that is handed to another task in the trace that it came from.
pub fn in_this_trace<T>(work: impl Future<Output = T>) -> impl Future<Output = T> {
    work.with_current_context()
}
