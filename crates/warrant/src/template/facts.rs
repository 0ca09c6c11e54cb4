//! Facts: the typed values that trusted code gives to a template.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value as Json;
use wardsmith_core::JsonType;

use crate::value::Value;

/// Facts that do not fit their template. No fact's value is quoted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FactError(pub(super) String);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct FactType {
    pub item: JsonType,
    pub list: bool,
}

pub(super) const TYPE_NAMES: [(&str, JsonType); 4] = [
    ("text", JsonType::String),
    ("integer", JsonType::Integer),
    ("number", JsonType::Number),
    ("boolean", JsonType::Boolean),
];

pub(super) fn type_name(kind: JsonType) -> &'static str {
    let other = if kind == JsonType::Null { "null" } else { "object" };
    TYPE_NAMES.iter().find(|(_, known)| *known == kind).map_or(other, |(name, _)| name)
}

/// The type of a value that is not a list.
pub(super) fn type_of(value: &Value) -> JsonType {
    match value {
        Value::Null => JsonType::Null,
        Value::Bool(_) => JsonType::Boolean,
        Value::Integer(_) => JsonType::Integer,
        Value::Float(_) => JsonType::Number,
        Value::Text(_) => JsonType::String,
        Value::List(_) | Value::Map(_) => JsonType::Object,
    }
}

impl FactType {
    fn fits(self, value: &Value) -> bool {
        let item =
            |value| type_of(value) == self.item || (self.item, type_of(value)) == (JsonType::Number, JsonType::Integer);
        if self.list { value.as_list().is_some_and(|items| items.iter().all(item)) } else { item(value) }
    }
}

impl fmt::Display for FactType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.list { write!(f, "[{}]", type_name(self.item)) } else { f.write_str(type_name(self.item)) }
    }
}

/// The declared facts that are present, each of its declared type.
pub(super) struct Facts {
    values: BTreeMap<String, Value>,
    pub now: u64,
}

impl Facts {
    /// A name such as `invoice.id` is a path through nested objects. What is not declared is never read.
    pub(super) fn read(declared: &BTreeMap<String, FactType>, json: &Json, now: u64) -> Result<Self, FactError> {
        if !json.is_object() {
            return Err(FactError("the facts are not a JSON object".into()));
        }
        let mut values = BTreeMap::new();
        for (name, kind) in declared {
            let nested = name.split('.').try_fold(json, |within, key| within.get(key));
            let found = match (nested, json.get(name)) {
                (Some(nested), Some(flat)) if nested != flat => {
                    return Err(FactError(format!("the fact `{name}` is given twice, nested and flat")));
                }
                (nested, flat) => nested.or(flat).filter(|found| !found.is_null()),
            };
            // Item by item, since a list of facts may be longer than a call's.
            let value = match found {
                Some(Json::Array(items)) => {
                    items.iter().map(Value::from_json).collect::<Result<_, _>>().map(Value::List)
                }
                Some(other) => Value::from_json(other),
                None => continue,
            };
            match value {
                Ok(value) if kind.fits(&value) => _ = values.insert(name.clone(), value),
                Ok(_) => return Err(FactError(format!("the fact `{name}` is not of its declared type, {kind}"))),
                Err(cause) => return Err(FactError(format!("the fact `{name}` cannot be used: {cause}"))),
            }
        }
        Ok(Self { values, now })
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }
}
