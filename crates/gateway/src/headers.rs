//! The HTTP headers that repeat parts of a message's body.
//!
//! Decisions rest on the body alone. Headers that come in are only compared with it, and those that go out are made
//! from the body that was judged.

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderName, HeaderValue};
use data_encoding::BASE64;
use serde_json::Value;
use wardsmith_core::json::long_number;

use super::wire::{Object, RpcError, code, text};

pub(crate) const VERSION: &str = "mcp-protocol-version";
pub(crate) const SESSION: &str = "mcp-session-id";
const METHOD: &str = "mcp-method";
const NAME: &str = "mcp-name";
const PARAM: &str = "mcp-param-";

/// The media type of a body, in lower case and without parameters. `None` unless its text is UTF-8.
pub(crate) fn media_type(headers: &HeaderMap) -> Option<String> {
    let parsed: mime::Mime = headers.get(CONTENT_TYPE)?.to_str().ok()?.parse().ok()?;
    parsed.get_param(mime::CHARSET).is_none_or(|set| set == mime::UTF_8).then(|| parsed.essence_str().to_owned())
}

/// Adds `Mcp-Method` and `Mcp-Name`.
pub(crate) fn describe(headers: &mut HeaderMap, method: &str, params: &Object) {
    headers.extend(encode(method).map(|value| (HeaderName::from_static(METHOD), value)));
    headers.extend(subject(method, params).and_then(encode).map(|value| (HeaderName::from_static(NAME), value)));
}

/// Checks `Mcp-Method` and `Mcp-Name` against the body.
pub(crate) fn check(headers: &HeaderMap, method: &str, params: &Object) -> Result<(), RpcError> {
    if decoded(headers, METHOD).as_deref() != Some(method) {
        return Err(mismatch("Mcp-Method"));
    }
    match subject(method, params) {
        Some(name) if decoded(headers, NAME).as_deref() != Some(name) => Err(mismatch("Mcp-Name")),
        _ => Ok(()),
    }
}

/// The `Mcp-Param-*` headers among `headers`.
pub(crate) fn params_of(headers: &HeaderMap) -> HeaderMap {
    let params = headers.iter().filter(|(name, _)| name.as_str().starts_with(PARAM));
    params.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// The `Mcp-Param-*` headers to send with a call: those that its schema asks for, and any others that came with it.
///
/// `received` is `None` where the client's transport or revision has no such headers.
pub(crate) fn for_call(schema: &Value, arguments: &Value, received: Option<&HeaderMap>) -> Result<HeaderMap, RpcError> {
    let mut headers = received.cloned().unwrap_or_default();
    let mut places = vec![(schema, arguments)];
    while let Some((schema, value)) = places.pop() {
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        places.extend(properties.map(|(name, property)| (property, &value[name])));
        let Some(suffix) = schema.get("x-mcp-header").and_then(Value::as_str) else { continue };
        let Ok(name) = HeaderName::try_from(format!("{PARAM}{suffix}")) else { continue };
        let spelled = match value {
            Value::String(text) => Some(text.clone()),
            Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
            other => long_number(other).map(str::to_owned),
        };
        let agrees = |received: &HeaderMap| match decoded(received, name.as_str()) {
            Some(sent) if value.is_number() => sent.parse().ok() == value.as_f64(),
            Some(sent) => Some(sent) == spelled,
            None => spelled.is_none() && !received.contains_key(&name),
        };
        if !received.is_none_or(agrees) {
            return Err(mismatch(name.as_str()));
        }
        if let Some(value) = spelled.as_deref().and_then(encode) {
            headers.insert(name, value);
        }
    }
    Ok(headers)
}

pub(crate) fn mismatch(header: &str) -> RpcError {
    RpcError::new(code::HEADER_MISMATCH, format!("the header {header} is missing or differs from the body"))
}

fn subject<'a>(method: &str, params: &'a Object) -> Option<&'a str> {
    match method {
        "tools/call" | "prompts/get" => text(params, "name"),
        "resources/read" => text(params, "uri"),
        "tasks/get" | "tasks/update" | "tasks/cancel" => text(params, "taskId"),
        _ => None,
    }
}

fn wrapped(text: &str) -> Option<&str> {
    text.strip_prefix("=?base64?")?.strip_suffix("?=")
}

fn encode(text: &str) -> Option<HeaderValue> {
    let plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && text.trim() == text;
    if plain && wrapped(text).is_none() {
        text.parse().ok()
    } else {
        format!("=?base64?{}?=", BASE64.encode(text.as_bytes())).parse().ok()
    }
}

/// `None` for a header that is missing, repeated or badly encoded.
fn decoded(headers: &HeaderMap, name: &str) -> Option<String> {
    let mut values = headers.get_all(name).iter();
    let (Some(value), None) = (values.next(), values.next()) else { return None };
    let text = value.to_str().ok()?.trim();
    match wrapped(text) {
        Some(encoded) => String::from_utf8(BASE64.decode(encoded.as_bytes()).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn awkward_values_survive_a_header() {
        for text in ["plain", " padded ", "line\r\nInjected: 1", "naïve", "=?base64?AA==?="] {
            let headers = HeaderMap::from_iter([(HeaderName::from_static(NAME), encode(text).unwrap())]);
            assert_eq!(decoded(&headers, NAME).as_deref(), Some(text));
        }
    }

    #[test]
    fn a_parameter_header_must_agree_with_its_argument() {
        let schema = json!({"properties": {"at": {"properties": {"region": {"x-mcp-header": "Region"}}}}});
        let europe = json!({"at": {"region": "eu"}});
        let made = for_call(&schema, &europe, None).unwrap();
        assert_eq!(made["mcp-param-region"], "eu");
        assert!(for_call(&schema, &europe, Some(&made)).is_ok());
        assert!(for_call(&schema, &europe, Some(&HeaderMap::new())).is_err());
        assert!(for_call(&schema, &json!({"at": {"region": "us"}}), Some(&made)).is_err());
        assert!(for_call(&schema, &json!({}), Some(&made)).is_err());
    }
}
