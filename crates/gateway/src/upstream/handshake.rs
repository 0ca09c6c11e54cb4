//! Finds out which era a server speaks, and what it offers.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Exchange, Free, Outgoing, Transport, Upstream, UpstreamError};
use crate::revision::{Revision, key};
use crate::wire::{Object, meta, object, set_meta, text};

/// How long a stdio server may stay silent about `server/discover` before it is also offered the handshake.
const PATIENCE: Duration = Duration::from_secs(2);

/// What a client says of itself.
#[derive(Debug, Clone)]
pub(crate) struct Greeting {
    pub revision: Revision,
    pub capabilities: Value,
    pub info: Value,
}

/// What a server says of itself.
#[derive(Debug, Clone)]
pub(crate) struct Hello {
    pub revision: Revision,
    pub capabilities: Object,
    pub info: Option<Value>,
    pub instructions: Option<String>,
    /// The fields of its answer that we do not know.
    pub rest: Object,
}

impl Default for Hello {
    fn default() -> Self {
        let (capabilities, rest) = Default::default();
        Self { revision: Revision::LAST_HANDSHAKE, capabilities, info: None, instructions: None, rest }
    }
}

impl Hello {
    /// What it says of itself in words. A name or a version of a few words is none.
    pub(crate) fn about(&self) -> Option<Value> {
        let is_prose = |(key, value): &(&String, &Value)| match key.as_str() {
            "name" | "version" | "websiteUrl" => value.as_str().is_some_and(|text| text.split_whitespace().count() > 4),
            _ => {
                *key != "icons"
                    && (value.is_object() || value.is_array() || value.as_str().is_some_and(|text| !text.is_empty()))
            }
        };
        let fields = self.info.as_ref()?.as_object()?.iter().filter(is_prose);
        let about: Object = fields.map(|(key, value)| (key.clone(), value.clone())).collect();
        (!about.is_empty()).then(|| about.into())
    }
}

impl Greeting {
    /// Gives a request the `_meta` of the stateless era, keeping what its client put there.
    pub(super) fn stamp(&self, params: &mut Object) {
        set_meta(params, key::VERSION, Revision::STATELESS.name().into());
        for (key, value) in [(key::CAPABILITIES, &self.capabilities), (key::CLIENT_INFO, &self.info)] {
            if meta(params, key).is_none() {
                set_meta(params, key, value.clone());
            }
        }
    }
}

/// Tries the client's own era first, so that a server which speaks both needs no bridging.
pub(super) async fn negotiate(open: impl Fn() -> Result<Upstream, UpstreamError>) -> Result<Upstream, UpstreamError> {
    let mut upstream = open()?;
    let stateless_first = upstream.greeting.revision.is_stateless();
    let first = if stateless_first { discover_patiently(&upstream).await } else { initialize(&upstream).await };
    upstream.hello = match first {
        Ok(hello) => hello,
        Err(
            error @ (UpstreamError::Unreachable(_)
            | UpstreamError::Status(401 | 403)
            | UpstreamError::SignIn
            | UpstreamError::Elsewhere),
        ) => return Err(error),
        // Dying of `initialize` says nothing about the era. Dying of `server/discover` is what some old servers do.
        Err(error @ UpstreamError::Ended(_)) if !stateless_first => return Err(error),
        Err(_) if stateless_first => {
            if !upstream.is_open() {
                upstream = open()?;
            }
            match initialize(&upstream).await {
                Err(UpstreamError::Ended(_)) => {
                    upstream = open()?;
                    initialize(&upstream).await?
                }
                other => other?,
            }
        }
        Err(error) => discovered(&mut discover(&upstream).await).await.map_err(|_| error)?,
    };
    if let Transport::Http(http) = &upstream.transport {
        http.settle(upstream.hello.revision);
    }
    if !upstream.hello.revision.is_stateless() {
        upstream.notify("initialized", Object::new()).await;
        if let (Transport::Http(http), true) = (&upstream.transport, upstream.inbox.has_audience()) {
            http.listen().await;
        }
    }
    Ok(upstream)
}

/// Silence may mean an old server or one that is slow to start, so after a while both questions stand.
async fn discover_patiently(upstream: &Upstream) -> Result<Hello, UpstreamError> {
    let mut exchange = discover(upstream).await;
    if matches!(upstream.transport, Transport::Http(_)) {
        return discovered(&mut exchange).await;
    }
    if let Ok(answer) = tokio::time::timeout(PATIENCE, discovered(&mut exchange)).await {
        return answer;
    }
    tokio::select! {
        biased;
        Ok(hello) = discovered(&mut exchange) => Ok(hello),
        answer = initialize(upstream) => match answer {
            Ok(hello) => Ok(hello),
            Err(error) => tokio::time::timeout(PATIENCE, discovered(&mut exchange)).await.unwrap_or(Err(error)),
        },
    }
}

async fn discover(upstream: &Upstream) -> Exchange {
    let mut request = Outgoing::new(Free::Discover, Object::new());
    upstream.greeting.stamp(&mut request.params);
    upstream.send_as_is(request).await
}

async fn discovered(exchange: &mut Exchange) -> Result<Hello, UpstreamError> {
    let result = exchange.result().await?;
    let versions = result.get("supportedVersions").and_then(Value::as_array);
    if !versions.is_some_and(|versions| versions.contains(&Revision::STATELESS.name().into())) {
        return Err(UpstreamError::Protocol("it supports no stateless revision that we know".into()));
    }
    Ok(hello(Revision::STATELESS, meta(&result, key::SERVER_INFO).cloned(), result))
}

async fn initialize(upstream: &Upstream) -> Result<Hello, UpstreamError> {
    let Greeting { revision, capabilities, info } = &upstream.greeting;
    let wanted = Revision::LAST_HANDSHAKE.min(*revision).name();
    let params = json!({"protocolVersion": wanted, "capabilities": capabilities, "clientInfo": info});
    let result = upstream.send_as_is(Outgoing::new(Free::Initialize, object(params))).await.result().await?;
    let revision = text(&result, "protocolVersion").and_then(Revision::named);
    let revision = revision.ok_or_else(|| UpstreamError::Protocol("it chose a revision that we do not know".into()))?;
    Ok(hello(revision.min(Revision::LAST_HANDSHAKE), result.get("serverInfo").cloned(), result))
}

fn hello(revision: Revision, info: Option<Value>, mut result: Object) -> Hello {
    let instructions = text(&result, "instructions").filter(|text| !text.trim().is_empty()).map(str::to_owned);
    let capabilities = object(result.shift_remove("capabilities").unwrap_or_default());
    for known in
        ["protocolVersion", "supportedVersions", "serverInfo", "instructions", "resultType", "ttlMs", "cacheScope"]
    {
        result.shift_remove(known);
    }
    crate::wire::take_meta(&mut result, key::SERVER_INFO);
    Hello { revision, capabilities, info, instructions, rest: result }
}
