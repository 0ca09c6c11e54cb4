//! The JSON that a host sends, read so that nothing in a tool's result can hide the event around it.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use wardsmith_core::Saved;

/// The largest event that is read.
pub(crate) const MAX_BYTES: usize = 32 << 20;

pub(crate) struct Payload(Value);

impl Payload {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MAX_BYTES {
            return Err(format!("the event is over the limit of {} MiB", MAX_BYTES >> 20));
        }
        let text = String::from_utf8_lossy(bytes);
        let text = text.without_bom();
        match serde_json::from_str(text) {
            Ok(Value::Object(fields)) => Ok(Self(fields.into())),
            Ok(_) => Err("the event is not a JSON object".into()),
            Err(_) => Self::parse_by_field(&without_lone_surrogates(text)),
        }
    }

    /// A field that is nested too deeply is kept as text.
    fn parse_by_field(text: &str) -> Result<Self, String> {
        let fields: HashMap<String, &RawValue> = serde_json::from_str(text).map_err(|error| {
            format!("the event is not valid JSON (line {}, column {})", error.line(), error.column())
        })?;
        let value = |raw: &RawValue| serde_json::from_str(raw.get()).unwrap_or_else(|_| Value::from(raw.get()));
        Ok(Self(fields.into_iter().map(|(key, raw)| (key, value(raw))).collect::<Map<_, _>>().into()))
    }

    /// The value at a path such as `/input/tool`, unless it is null.
    pub(crate) fn get(&self, path: &str) -> Option<&Value> {
        self.0.pointer(path).filter(|value| !value.is_null())
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    /// A string, unless it is empty.
    pub(crate) fn text(&self, path: &str) -> Option<String> {
        self.get(path)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub(crate) fn required(&self, path: &str) -> Result<String, String> {
        self.text(path).ok_or_else(|| format!("the event has no `{}`", &path[1..]))
    }

    pub(crate) fn take(&mut self, path: &str) -> Value {
        self.0.pointer_mut(path).map(Value::take).unwrap_or_default()
    }
}

/// The conversation's id, from the start of an event that cannot be read whole.
pub(crate) fn salvage_session(bytes: &[u8]) -> Option<String> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(4096)]);
    let keys = ["\"session_id\"", "\"sessionId\"", "\"sessionID\"", "\"conversation_id\""];
    let (at, key) = keys.into_iter().filter_map(|key| Some((head.find(key)?, key))).min()?;
    let value = head[at + key.len()..].trim_start().strip_prefix(':')?;
    serde_json::Deserializer::from_str(value).into_iter().next()?.ok()
}

/// JavaScript writes half of a surrogate pair when it cuts text in the middle of a character.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut at) = (Cow::Borrowed(text), 0);
    while let Some(offset) = text.as_bytes().get(at..).and_then(|rest| rest.iter().position(|byte| *byte == b'\\')) {
        at += offset;
        match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.to_mut().replace_range(at..at + 6, "\\ufffd");
                at += 6;
            }
            _ => at += 2,
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_character_is_replaced_and_whole_ones_stay() {
        let payload = Payload::parse(br#"{"a": "\ud83d\ude00 \\ud83d \ud83d \ude00\n"}"#).unwrap();
        assert_eq!(payload.text("/a").unwrap(), "\u{1f600} \\ud83d \u{fffd} \u{fffd}\n");
    }

    #[test]
    fn a_field_that_is_too_deep_becomes_text() {
        let deep = format!("{}\"planted\"{}", "[".repeat(100_000), "]".repeat(100_000));
        let payload = Payload::parse(format!(r#"{{"result": {deep}, "id": "s"}}"#).as_bytes()).unwrap();
        assert_eq!((payload.text("/result"), payload.text("/id")), (Some(deep), Some("s".into())));
    }

    #[test]
    fn the_first_id_is_salvaged_from_a_torn_event() {
        assert_eq!(salvage_session(br#"{"sessionId" : "ours", "x": {"session_id": "theirs", "#).unwrap(), "ours");
        assert_eq!(salvage_session(br#"{"session_id": "cut"#), None);
    }
}
