//! Reading and changing JSON of any shape, without a panic where it is not the expected one.

use serde_json::Value;
use wardsmith_core::json;

/// A member's text, or nothing.
pub(super) fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

/// A list's items, or none.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The items of a list, or a lone value as the only one.
pub(super) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// The items of a member that is a list, to change.
pub(super) fn items_mut<'a>(holder: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    holder.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

/// Takes a member out of an object. Null counts as absent.
pub(super) fn remove(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.shift_remove(key).filter(|member| !member.is_null())
}

/// Sets a member, if `value` is an object. Indexing anything else would panic.
pub(super) fn set(value: &mut Value, key: &str, member: impl Into<Value>) {
    value.as_object_mut().map(|members| members.insert(key.to_owned(), member.into()));
}

/// Adds to the end of a member's text.
pub(super) fn append(value: &mut Value, key: &str, more: &str) {
    match value.get_mut(key) {
        Some(Value::String(text)) => text.push_str(more),
        _ => set(value, key, more),
    }
}

/// JSON text, with long numbers as they came.
pub(super) fn written(value: &Value) -> String {
    // Cannot fail: JSON is written as UTF-8.
    String::from_utf8(json::to_vec(value)).unwrap_or_default()
}
