//! Builds a [`Value`] within a budget of memory. Two bytes of text can make 72 of value, or 300.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{literal, tokens};

const MAX_DEPTH: usize = 128;
/// What a text's values may take: so many bytes, or so many times the text if that is more.
const ALL: (usize, usize) = (32 << 20, 12);
/// The part of that which data may take before it is folded. Whoever reads data copies it a few times.
const DATA: (usize, usize) = (4 << 20, 3);

/// What is charged, in bytes: a value's place, a member's key and index, and a collection's first allocation.
const VALUE: usize = size_of::<Value>();
const MEMBER: usize = 96;
const ARRAY: usize = 32;
const OBJECT: usize = 272;
const STRING: usize = 32;

fn allowance((least, times): (usize, usize), text: &str) -> usize {
    least.max(text.len().saturating_mul(times))
}

pub(super) fn is_dense(text: &str) -> bool {
    let cost = |byte| match byte {
        b',' | b'[' | b'(' => VALUE + STRING,
        b'{' => OBJECT,
        b':' => MEMBER,
        _ => 0,
    };
    text.bytes().map(cost).sum::<usize>() > allowance(DATA, text)
}

pub(super) fn build(text: &str, data: &[&str]) -> Result<Value, serde_json::Error> {
    let [left, left_for_data] = [ALL, DATA].map(|limit| Budget::of(allowance(limit, text)));
    Builder { left: &left, left_for_data: &left_for_data, data, depth: 0 }.read(text)
}

pub(super) fn build_data(text: &str) -> Result<Value, serde_json::Error> {
    let [left, left_for_data] = [ALL, DATA].map(|limit| Budget::of(allowance(limit, text)));
    let valid = serde_json::from_str::<&RawValue>(text)?.get();
    Builder { left: &left, left_for_data: &left_for_data, data: &[], depth: 0 }.read_or_fold(valid)
}

/// The bytes that are left, or `None` once it is overdrawn.
struct Budget(Cell<Option<usize>>);

impl Budget {
    fn of(bytes: usize) -> Self {
        Self(Cell::new(Some(bytes)))
    }

    fn spend<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        self.0.set(self.0.get().and_then(|left| left.checked_sub(bytes)));
        self.0.get().map(drop).ok_or_else(|| E::custom("it has too many values for its size"))
    }
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    left: &'a Budget,
    left_for_data: &'a Budget,
    data: &'a [&'a str],
    depth: usize,
}

impl Builder<'_> {
    fn read(self, text: &str) -> Result<Value, serde_json::Error> {
        let mut reader = serde_json::Deserializer::from_str(text);
        let value = self.deserialize(&mut reader)?;
        reader.end().map(|()| value)
    }

    fn read_or_fold(self, text: &str) -> Result<Value, serde_json::Error> {
        let (budget, before) = (self.left_for_data, self.left_for_data.0.get());
        // However much data went before, a scalar is no smaller folded.
        if !text.starts_with(['[', '{']) {
            return self.read(text);
        }
        match (Self { left: budget, data: &[], ..self }).read(text) {
            Err(_) if budget.0.get().is_none() => {
                budget.0.set(before);
                self.left.spend(OBJECT + MEMBER + VALUE + STRING)?;
                tokens::flatten(text).map(literal::of)
            }
            read => read,
        }
    }

    fn inside<E: de::Error>(self, cost: usize) -> Result<Self, E> {
        self.left.spend(cost)?;
        match self.depth < MAX_DEPTH {
            true => Ok(Self { depth: self.depth + 1, ..self }),
            false => Err(E::custom("recursion limit exceeded")),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.left.spend(VALUE)?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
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

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Value, E> {
        self.left.spend(STRING).map(|()| value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let (inside, mut items) = (self.inside(ARRAY)?, Vec::new());
        while let Some(item) = sequence.next_element_seed(inside)? {
            items.push(item);
        }
        items.shrink_to_fit();
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let (inside, mut members) = (self.inside(OBJECT)?, Map::new());
        while let Some(key) = entries.next_key::<String>()? {
            self.left.spend(MEMBER)?;
            match members.entry(key) {
                Entry::Vacant(place) if self.data.contains(&place.key().as_str()) => {
                    let text = entries.next_value::<&RawValue>()?.get();
                    place.insert(inside.read_or_fold(text).map_err(de::Error::custom)?)
                }
                Entry::Vacant(place) => place.insert(entries.next_value_seed(inside)?),
                Entry::Occupied(taken) => {
                    return Err(de::Error::custom(format_args!("repeated key `{}`", taken.key())));
                }
            };
        }
        Ok(Value::Object(members))
    }
}
