//! JSON that two readers cannot read differently.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// Parses JSON, refusing a repeated key at any depth and nesting beyond 128 levels.
pub fn parse(text: &str) -> Result<Value, serde_json::Error> {
    serde_json::from_str::<Strict>(text).map(|strict| strict.0)
}

/// The SHA-256 of a value with its keys sorted, in hex.
pub fn digest(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    data_encoding::HEXLOWER.encode(&Sha256::digest(sorted.to_string()))
}

/// Visits every string in a value, keys included.
pub fn each_string<'a>(value: &'a Value, visit: &mut impl FnMut(&'a str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_string(item, visit)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            visit(key);
            each_string(member, visit);
        }),
        _ => {}
    }
}

struct Strict(Value);

impl<'de> Deserialize<'de> for Strict {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(StrictVisitor).map(Strict)
    }
}

struct StrictVisitor;

impl<'de> Visitor<'de> for StrictVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Strict(item)) = sequence.next_element()? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            match members.entry(key) {
                Entry::Vacant(place) => place.insert(entries.next_value::<Strict>()?.0),
                Entry::Occupied(taken) => {
                    return Err(de::Error::custom(format_args!("repeated key `{}`", taken.key())));
                }
            };
        }
        Ok(Value::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_is_refused_at_any_depth() {
        assert!(parse(r#"{"a": [{"to": 1, "t\u006f": 2}]}"#).unwrap_err().to_string().contains("repeated key `to`"));
        assert!(parse(r#"{"a": [{"to": 1}, {"to": 2}]}"#).is_ok());
    }

    #[test]
    fn the_digest_ignores_key_order_only() {
        let of = |text| digest(&parse(text).unwrap());
        assert_eq!(of(r#"{"a": {"x": 1, "y": 2}, "b": 0}"#), of(r#"{"b": 0, "a": {"y": 2, "x": 1}}"#));
        assert_ne!(of("[1, 2]"), of("[2, 1]"));
    }
}
