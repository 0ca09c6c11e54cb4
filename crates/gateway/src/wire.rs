//! JSON-RPC messages: reading them strictly, and writing them afresh.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use wardsmith_core::Saved;
use wardsmith_core::json::{Whole, long_number, parse_whole};

/// The members that are only ever passed on and searched, so that they may stay text if they have too many parts.
const DATA: &[&str] = &["content", "structuredContent", "contents", "messages", "data"];

pub(crate) type Object = Map<String, Value>;

/// What a request comes to.
pub(crate) type Reply = Result<Object, RpcError>;

pub(crate) mod code {
    pub(crate) const PARSE: i64 = -32700;
    pub(crate) const INVALID_REQUEST: i64 = -32600;
    pub(crate) const NO_METHOD: i64 = -32601;
    pub(crate) const INVALID_PARAMS: i64 = -32602;
    pub(crate) const INTERNAL: i64 = -32603;
    pub(crate) const NO_RESOURCE: i64 = -32002;
    pub(crate) const HEADER_MISMATCH: i64 = -32020;
    pub(crate) const MISSING_CAPABILITY: i64 = -32021;
    pub(crate) const UNSUPPORTED_VERSION: i64 = -32022;
    // Ours lie outside the range that JSON-RPC and MCP reserve.
    pub(crate) const REFUSED: i64 = -31403;
    pub(crate) const BUSY: i64 = -31429;
    pub(crate) const UNAVAILABLE: i64 = -31503;
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Message {
    Request { id: Value, method: String, params: Object },
    Notification { method: String, params: Object },
    Response { id: Value, reply: Reply },
}

/// A JSON-RPC error object, with whatever fields its author gave it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RpcError(pub Box<Value>);

/// A message that was not understood, and the id to answer it under, if one could be found.
#[derive(Debug)]
pub(crate) struct Malformed {
    pub id: Value,
    pub error: RpcError,
}

impl RpcError {
    pub(crate) fn new(code: i64, message: impl Display) -> Self {
        Self(json!({"code": code, "message": message.to_string()}).into())
    }

    pub(crate) fn invalid_params(message: impl Display) -> Self {
        Self::new(code::INVALID_PARAMS, message)
    }

    pub(crate) fn no_method() -> Self {
        Self::new(code::NO_METHOD, "Method not found")
    }

    pub(crate) fn with_data(mut self, data: Value) -> Self {
        self.0["data"] = data;
        self
    }

    pub(crate) fn code(&self) -> i64 {
        self.0["code"].as_i64().unwrap_or(code::INTERNAL)
    }

    pub(crate) fn message(&self) -> &str {
        self.0["message"].as_str().unwrap_or_default()
    }
}

impl Message {
    /// Refuses batches, repeated keys and anything else that two readers could take differently.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, Malformed> {
        let parsed = std::str::from_utf8(bytes).map_err(|error| error.to_string()).and_then(|text| {
            let text = text.without_bom();
            let again = |error| parse_whole(text, &[DATA, &bulky_members(text).ok_or(error)?].concat());
            parse_whole(text, DATA).or_else(again).map_err(|error| error.to_string())
        });
        match parsed {
            Ok(Value::Object(members)) => Self::from_members(members),
            Ok(Value::Array(_)) => Err(invalid(Value::Null, "batches are not accepted; send one message at a time")),
            Ok(_) => Err(invalid(Value::Null, "a message must be a JSON object")),
            Err(cause) => Err(Malformed {
                id: salvage_id(bytes),
                error: RpcError::new(code::PARSE, format!("the message is not acceptable JSON: {cause}")),
            }),
        }
    }

    /// As [`parse`](Self::parse), for what a server sends. Bytes that are not UTF-8 become U+FFFD, and a message may
    /// follow a banner or a prompt that lacked its line break. Clients get only what is written afresh from the result.
    pub(crate) fn parse_leniently(bytes: &[u8]) -> Result<Self, Malformed> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.without_bom().trim_start();
        match text.find('{').filter(|start| !matches!(text[..*start].trim(), "" | "[")) {
            // A log line may quote a request, which is neither a question for us nor the end of that request.
            Some(start) => match Self::parse(&text.as_bytes()[start..]) {
                Ok(response @ Self::Response { .. }) => Ok(response),
                _ => Err(invalid(Value::Null, "it is not a message")),
            },
            // A line of a log in JSON may have an `id` too.
            None => Self::parse(text.as_bytes()).map_err(|malformed| match text.contains("\"jsonrpc\"") {
                true => malformed,
                false => Malformed { id: Value::Null, ..malformed },
            }),
        }
    }

    fn from_members(mut members: Object) -> Result<Self, Malformed> {
        let id = members.swap_remove("id");
        let usable = id.clone().filter(|id| id.is_string() || id.is_number() || long_number(id).is_some());
        let refuse = |why| invalid(usable.clone().unwrap_or_default(), why);
        if members.get("jsonrpc").and_then(Value::as_str) != Some("2.0") {
            return Err(refuse("`jsonrpc` must be \"2.0\""));
        }
        let error = members.swap_remove("error").filter(|error| !error.is_null());
        let result = members.swap_remove("result").filter(|result| !result.is_null());
        match (members.swap_remove("method"), result, error) {
            (Some(Value::String(method)), None, None) => {
                let params = match members.swap_remove("params") {
                    None | Some(Value::Null) => Object::new(),
                    Some(Value::Object(params)) => params,
                    Some(_) => return Err(refuse("`params` must be an object")),
                };
                match id {
                    None => Ok(Self::Notification { method, params }),
                    Some(id) if usable.is_some() => Ok(Self::Request { id, method, params }),
                    Some(_) => Err(refuse("`id` must be a string or a number")),
                }
            }
            (None, Some(Value::Object(result)), None) => {
                Ok(Self::Response { id: id.unwrap_or_default(), reply: Ok(result) })
            }
            (None, None, Some(error @ Value::Object(_))) => {
                Ok(Self::Response { id: id.unwrap_or_default(), reply: Err(RpcError(error.into())) })
            }
            _ => Err(refuse("a message needs exactly one of `method`, `result` and `error`")),
        }
    }

    pub(crate) fn notification(method: &str, params: Object) -> Self {
        Self::Notification { method: method.to_owned(), params }
    }

    /// One line of JSON, without the line break.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        #[derive(Serialize, Default)]
        struct Envelope<'a> {
            jsonrpc: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            id: Option<Whole<'a, Value>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            method: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            params: Option<Whole<'a, Object>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            result: Option<Whole<'a, Object>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            error: Option<Whole<'a, Value>>,
        }
        let blank = Envelope { jsonrpc: "2.0", ..Envelope::default() };
        let envelope = match self {
            Self::Request { id, method, params } => {
                Envelope { id: Some(Whole(id)), method: Some(method), params: Some(Whole(params)), ..blank }
            }
            Self::Notification { method, params } => Envelope {
                method: Some(method),
                params: Some(params).filter(|params| !params.is_empty()).map(Whole),
                ..blank
            },
            Self::Response { id, reply } => {
                let (result, error) =
                    (reply.as_ref().ok().map(Whole), reply.as_ref().err().map(|error| Whole(&*error.0)));
                Envelope { id: Some(Whole(id)), result, error, ..blank }
            }
        };
        let mut bytes = Vec::with_capacity(512);
        // Cannot fail: every key is a string and the writer is memory.
        let _ = serde_json::to_writer(&mut bytes, &envelope);
        bytes
    }
}

impl Malformed {
    /// For a message of which only the two ends were kept.
    pub(crate) fn too_large(ends: &[u8], limit: usize) -> Self {
        invalid(salvage_id(ends), &format!("the message is larger than the limit of {limit} bytes"))
    }

    pub(crate) fn into_response(self) -> Message {
        Message::Response { id: self.id, reply: Err(self.error) }
    }
}

/// The large members of a result, and of its `_meta`, that mean nothing to us. They are data too.
fn bulky_members(text: &str) -> Option<Vec<&str>> {
    const READ: [&str; 10] = [
        "result",
        "_meta",
        "tools",
        "prompts",
        "resources",
        "resourceTemplates",
        "task",
        "tasks",
        "inputRequests",
        "capabilities",
    ];
    let members = |text| serde_json::from_str::<BTreeMap<&str, &RawValue>>(text).ok();
    let result = members(members(text)?.get("result")?.get())?;
    let meta = result.get("_meta").and_then(|meta| members(meta.get())).unwrap_or_default();
    let is_bulky = |(key, value): &(&str, &RawValue)| value.get().len() > 64 << 10 && !READ.contains(key);
    Some(result.into_iter().chain(meta).filter(is_bulky).map(|(key, _)| key).collect())
}

fn invalid(id: Value, why: &str) -> Malformed {
    Malformed { id, error: RpcError::new(code::INVALID_REQUEST, why) }
}

/// Finds the id of a message that cannot be read, so that its request fails instead of hanging.
///
/// Writers put the id either ahead of all nested members or behind them, so only those two places are searched.
fn salvage_id(bytes: &[u8]) -> Value {
    let inner = bytes.trim_ascii();
    let inner = inner.strip_prefix(b"{").unwrap_or(inner);
    let inner = inner.strip_suffix(b"}").unwrap_or(inner);
    let head = inner.split(|byte| matches!(byte, b'{' | b'[')).next();
    let tail = inner.rsplit(|byte| matches!(byte, b'}' | b']')).next();
    let find = |part: &[u8]| {
        let key = part.windows(4).position(|window| window == b"\"id\"")?;
        let rest = part[key + 4..].trim_ascii_start().strip_prefix(b":")?;
        let literal = rest.split(|byte| *byte == b',').next()?;
        serde_json::from_slice::<Value>(literal).ok().filter(|id| id.is_string() || id.is_number())
    };
    head.and_then(find).or_else(|| tail.and_then(find)).unwrap_or_default()
}

/// The members of a `json!` object.
pub(crate) fn object(value: Value) -> Object {
    match value {
        Value::Object(members) => members,
        _ => Object::new(),
    }
}

pub(crate) fn text<'a>(members: &'a Object, key: &str) -> Option<&'a str> {
    members.get(key)?.as_str()
}

/// One entry of a message's `_meta`.
pub(crate) fn meta<'a>(members: &'a Object, key: &str) -> Option<&'a Value> {
    members.get("_meta")?.get(key)
}

pub(crate) fn set_meta(members: &mut Object, key: &str, value: Value) {
    match members.get_mut("_meta") {
        Some(Value::Object(meta)) => meta.insert(key.to_owned(), value),
        _ => members.insert("_meta".to_owned(), json!({key: value})),
    };
}

/// Takes an entry out of `_meta`, and `_meta` too if that leaves it empty.
pub(crate) fn take_meta(members: &mut Object, key: &str) -> Option<Value> {
    let meta = members.get_mut("_meta")?.as_object_mut()?;
    let taken = meta.shift_remove(key)?;
    if meta.is_empty() {
        members.shift_remove("_meta");
    }
    Some(taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_id_of_a_broken_message_is_never_a_nested_one() {
        assert_eq!(salvage_id(br#"{"jsonrpc":"2.0","id": 7,"result":{"id":1,"#), json!(7));
        assert_eq!(salvage_id(br#"{"result":{"id":1,"a":[ ... {"id":2}]},"jsonrpc":"2.0","id":"x"}"#), json!("x"));
        assert_eq!(salvage_id(br#"{"method":"m","params":{"id":1, ... "id":2}}"#), Value::Null);
    }

    #[test]
    fn a_servers_chatter_neither_hides_nor_fails_an_answer() {
        let answer = r#"{"jsonrpc":"2.0","id":1,"result":{}}"#;
        for banner in ["", "Ready> ", "\u{1b}[0m", "[db] up"] {
            assert!(Message::parse_leniently(format!("{banner}{answer}").as_bytes()).is_ok(), "{banner}");
        }
        for log in [r#"{"level":"info","id":1}"#, r#"got {"jsonrpc":"2.0","id":1,"method":"ping"}"#, r#"{ "id": 1, up"#]
        {
            assert_eq!(Message::parse_leniently(log.as_bytes()).unwrap_err().id, Value::Null, "{log}");
        }
        assert_eq!(Message::parse_leniently(br#"{"jsonrpc":"2.0","id":1,"result":7}"#).unwrap_err().id, 1);
    }

    #[test]
    fn a_result_passes_whole_wherever_its_many_values_stand_but_a_list_of_tools_is_never_left_as_text() {
        let many = format!("[{}7]", "7,".repeat(600_000));
        let message = |result: &str| format!(r#"{{"jsonrpc":"2.0","id":1,"result":{}}}"#, result.replace('*', &many));
        for text in [r#"{"rows":*}"#, r#"{"_meta":{"widget":*}}"#].map(message) {
            assert!(Message::parse(text.as_bytes()).unwrap().to_bytes() == text.as_bytes());
        }
        assert!(Message::parse(message(r#"{"tools":*}"#).as_bytes()).is_err());
    }

    #[test]
    fn a_message_cannot_be_both_request_and_response() {
        let refused = Message::parse(br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","result":{}}"#).unwrap_err();
        assert_eq!((refused.id, refused.error.code()), (json!(1), code::INVALID_REQUEST));
        assert!(Message::parse(br#"{"jsonrpc":"2.0","id":1,"method":"tools/call"}"#).is_ok());
    }
}
