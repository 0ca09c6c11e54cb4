//! Values as warrants compare and sign them, and a call's arguments read from JSON.

use std::collections::BTreeMap;
use std::fmt;

use minicbor::Decoder;
use minicbor::data::Type;
use serde_json::{Map, Value as Json};

use crate::cbor::{Decoded, Malformed, Read, Writer, at_most, malformed};
use crate::limits;

/// The tool name that stands for any tool without a set of its own. No other name is a pattern.
pub const ANY_TOOL: &str = "*";

/// Equality is by type and content: `1`, `1.0`, `"1"` and `true` are four values.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// Reads JSON as arguments are read: every whole number that fits is an integer, so `5.0` is `5`.
    pub fn from_json(json: &Json) -> Result<Self, Malformed> {
        Reader::default().value(json, 0)
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(value) => (*value).into(),
            Self::Integer(number) => (*number).into(),
            Self::Float(number) => (*number).into(),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(members) => members.iter().map(|(name, value)| (name.clone(), value.to_json())).collect(),
        }
    }

    pub(crate) fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn as_list(&self) -> Option<&[Value]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub(crate) fn as_number(&self) -> Option<f64> {
        match self {
            Self::Integer(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// Roughly the bytes of memory that it holds.
    pub(crate) fn footprint(&self) -> usize {
        32 + match self {
            Self::Text(text) => 16 + text.len(),
            Self::List(items) => items.iter().map(Self::footprint).sum(),
            Self::Map(members) => {
                640 + members.iter().map(|(name, value)| name.len() + 64 + value.footprint()).sum::<usize>()
            }
            _ => 0,
        }
    }

    pub(crate) fn read(d: &mut Decoder<'_>, depth: usize) -> Decoded<Self> {
        at_most(depth, 2 * limits::NESTING, "levels of nesting in a value")?;
        Ok(match d.datatype()? {
            Type::Null => d.null().map(|()| Self::Null)?,
            Type::Bool => Self::Bool(d.bool()?),
            Type::F16 | Type::F32 | Type::F64 => Self::Float(d.f64()?),
            Type::String => Self::Text(d.text()?),
            Type::Array | Type::ArrayIndef => Self::List(d.list(|d| Self::read(d, depth + 1))?),
            Type::Map | Type::MapIndef => Self::Map(d.named(|d| Self::read(d, depth + 1))?),
            _ => Self::Integer(d.i64()?),
        })
    }

    pub(crate) fn write(&self, w: &mut Writer) {
        match self {
            Self::Null => w.null(),
            Self::Bool(value) => w.bool(*value),
            Self::Integer(number) => w.int(*number),
            Self::Float(number) => w.float(*number),
            Self::Text(text) => w.text(text),
            Self::List(items) => w.list(items, Self::write),
            Self::Map(members) => w.named(members, Self::write),
        };
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

/// A call's arguments, in the order in which they are signed.
pub(crate) type Arguments = BTreeMap<String, Value>;

pub(crate) fn arguments(json: &Json) -> Decoded<Arguments> {
    Reader::default().arguments(json)
}

/// The reading in which `5.0` stays a float. Python clients that call over HTTP sign this one.
pub(crate) fn arguments_keeping_floats(json: &Json) -> Decoded<Arguments> {
    Reader { keep_floats: true, ..Reader::default() }.arguments(json)
}

#[derive(Default)]
struct Reader {
    keep_floats: bool,
    nodes: usize,
    text_bytes: usize,
}

impl Reader {
    fn arguments(mut self, json: &Json) -> Decoded<Arguments> {
        json.as_object()
            .map_or_else(|| malformed("the arguments are not an object"), |members| self.members(members, 0))
    }

    fn value(&mut self, json: &Json, depth: usize) -> Decoded<Value> {
        self.nodes += 1;
        at_most(self.nodes + 1, limits::ARGUMENT_NODES, "values in the arguments")?;
        at_most(depth, limits::ARGUMENT_NESTING, "levels of nesting in an argument")?;
        Ok(match json {
            Json::Null => Value::Null,
            Json::Bool(value) => Value::Bool(*value),
            Json::Number(number) => self.number(number)?,
            Json::String(text) => Value::Text(self.text(text)?),
            Json::Array(items) => {
                at_most(items.len(), limits::ARGUMENT_ITEMS, "items in a list")?;
                Value::List(items.iter().map(|item| self.value(item, depth + 1)).collect::<Decoded<_>>()?)
            }
            Json::Object(members) => Value::Map(self.members(members, depth + 1)?),
        })
    }

    fn members(&mut self, members: &Map<String, Json>, depth: usize) -> Decoded<Arguments> {
        at_most(members.len(), limits::ARGUMENT_ITEMS, "members in an object")?;
        members.iter().map(|(name, json)| Ok((self.text(name)?, self.value(json, depth)?))).collect()
    }

    fn text(&mut self, text: &str) -> Decoded<String> {
        self.text_bytes += text.len();
        at_most(self.text_bytes, limits::ARGUMENT_TEXT_BYTES, "bytes of text in the arguments")?;
        Ok(text.to_owned())
    }

    fn number(&self, number: &serde_json::Number) -> Decoded<Value> {
        const INTEGERS: std::ops::Range<f64> = i64::MIN as f64..-(i64::MIN as f64);
        match (number.as_i64(), number.as_f64().filter(|_| number.is_f64())) {
            (Some(integer), _) => Ok(Value::Integer(integer)),
            (_, Some(float)) if !self.keep_floats && float.fract() == 0.0 && INTEGERS.contains(&float) => {
                Ok(Value::Integer(float as i64))
            }
            (_, Some(float)) => Ok(Value::Float(float)),
            _ => malformed("an integer does not fit 64 signed bits"),
        }
    }
}
