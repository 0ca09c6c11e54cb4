//! JSON text that stands inside a [`Value`], for what a `Value` cannot hold.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::tokens::unflatten;

/// A noncharacter, which Unicode sets aside for a program's own use.
pub(super) const KEY: &str = "\u{fdd0}";

pub(super) fn of(text: String) -> Value {
    Value::Object(Map::from_iter([(KEY.to_owned(), text.into())]))
}

fn text_of(value: &Value) -> Option<&str> {
    let (key, text) = value.as_object().filter(|members| members.len() == 1)?.iter().next()?;
    text.as_str().filter(|_| key == KEY)
}

/// The digits of a number that was too long for a [`Value`].
pub fn long_number(value: &Value) -> Option<&str> {
    text_of(value).filter(|text| text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)))
}

/// Whether any part of a value was left as text because it had too many parts.
pub fn is_folded(value: &Value) -> bool {
    holds(value, &|part| text_of(part).is_some() && long_number(part).is_none())
}

/// A value with each literal as a string, for a person or a search to read.
pub fn spelled(value: &Value) -> Cow<'_, Value> {
    replaced(value, &|text| text.into())
}

/// A value with no literals: a long number is the nearest double, and what was folded is taken apart if it can be.
pub fn rounded(value: &Value) -> Cow<'_, Value> {
    replaced(value, &|text| match text.parse::<f64>() {
        Ok(number) => number.clamp(f64::MIN, f64::MAX).into(),
        Err(_) => super::parse(&unflatten(text)).unwrap_or_else(|_| text.into()),
    })
}

fn holds(value: &Value, wanted: &impl Fn(&Value) -> bool) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds(item, wanted)),
        Value::Object(members) => wanted(value) || members.values().any(|member| holds(member, wanted)),
        _ => false,
    }
}

fn replaced<'a>(value: &'a Value, with: &impl Fn(&str) -> Value) -> Cow<'a, Value> {
    fn copy(value: &Value, with: &impl Fn(&str) -> Value) -> Value {
        match (text_of(value), value) {
            (Some(text), _) => with(text),
            (_, Value::Array(items)) => items.iter().map(|item| copy(item, with)).collect(),
            (_, Value::Object(members)) => members.iter().map(|(key, member)| (key, copy(member, with))).collect(),
            (_, scalar) => scalar.clone(),
        }
    }
    if holds(value, &|part| text_of(part).is_some()) { Cow::Owned(copy(value, with)) } else { Cow::Borrowed(value) }
}

/// Compact JSON, with each literal as it came.
pub fn to_vec(value: &Value) -> Vec<u8> {
    // Cannot fail: every key is a string and the writer is memory.
    serde_json::to_vec(&Whole(value)).unwrap_or_default()
}

/// Has `serde_json` write a [`Value`] or a [`Map`] with each literal as it came.
pub struct Whole<'a, T>(pub &'a T);

impl Serialize for Whole<'_, Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (text_of(self.0).and_then(|text| RawValue::from_string(unflatten(text)).ok()), self.0) {
            (Some(literal), _) => literal.serialize(serializer),
            (_, Value::Array(items)) => serializer.collect_seq(items.iter().map(Whole)),
            (_, Value::Object(members)) => Whole(members).serialize(serializer),
            (_, scalar) => scalar.serialize(serializer),
        }
    }
}

impl Serialize for Whole<'_, Map<String, Value>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, member)| (key, Whole(member))))
    }
}
