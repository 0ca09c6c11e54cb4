//! Reads a schema as its author meant it, where a slip makes it invalid and the meaning is plain.

use jsonschema::Draft;
use serde_json::{Map, Value};

const HOLDING: &[&str] = &[
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
];
const MAPPING: &[&str] = &["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

pub(super) fn mend(schema: &mut Value) {
    let draft = Draft::default().detect(schema);
    if let (Draft::Unknown, Some(members)) = (draft, schema.as_object_mut()) {
        members.shift_remove("$schema");
    }
    mend_within(schema, draft == Draft::Draft4);
}

fn mend_within(schema: &mut Value, is_draft_4: bool) {
    let members = match schema {
        Value::Array(schemas) => return schemas.iter_mut().for_each(|schema| mend_within(schema, is_draft_4)),
        Value::Object(members) => members,
        _ => return,
    };
    // Go and Python write an unset field as null, and draft 3 marked a property itself as required.
    members.retain(|key, value| match key.as_str() {
        "const" | "default" => true,
        "required" => value.is_array(),
        _ => !value.is_null(),
    });
    match members.get_mut("type") {
        Some(Value::Array(names)) => names.iter_mut().for_each(rename_type),
        Some(name) if name.as_str().is_some_and(|name| name.eq_ignore_ascii_case("any")) => {
            members.shift_remove("type");
        }
        Some(name) => rename_type(name),
        None => {}
    }
    allow_null(members);
    if !is_draft_4 {
        mend_bound(members, "exclusiveMinimum", "minimum");
        mend_bound(members, "exclusiveMaximum", "maximum");
    }
    for (key, value) in members {
        match value {
            Value::Object(named) if MAPPING.contains(&key.as_str()) => {
                named.values_mut().for_each(|schema| mend_within(schema, is_draft_4));
            }
            // PHP writes an empty mapping as a list.
            Value::Array(none) if MAPPING.contains(&key.as_str()) && none.is_empty() => *value = Map::new().into(),
            _ if HOLDING.contains(&key.as_str()) => mend_within(value, is_draft_4),
            _ => {}
        }
    }
}

/// Gemini writes types in capitals, and people write their language's names for them.
fn rename_type(name: &mut Value) {
    let Value::String(name) = name else { return };
    name.make_ascii_lowercase();
    let proper = match name.as_str() {
        "str" | "text" => "string",
        "int" | "int32" | "int64" | "long" => "integer",
        "float" | "double" | "decimal" => "number",
        "bool" => "boolean",
        "list" | "tuple" => "array",
        "dict" | "map" => "object",
        "none" => "null",
        _ => return,
    };
    proper.clone_into(name);
}

/// OpenAPI says `nullable`, and some generators only give null as the default.
fn allow_null(members: &mut Map<String, Value>) {
    if members.get("nullable") != Some(&Value::Bool(true)) && members.get("default") != Some(&Value::Null) {
        return;
    }
    if let Some(name) = members.get_mut("type").filter(|name| name.is_string() && **name != "null") {
        *name = vec![name.take(), "null".into()].into();
    }
}

/// Draft 4 marked a bound as exclusive with a boolean beside it.
fn mend_bound(members: &mut Map<String, Value>, exclusive: &str, inclusive: &str) {
    if let Some(Value::Bool(is_exclusive)) = members.get(exclusive) {
        match members.get(inclusive).filter(|_| *is_exclusive).cloned() {
            Some(bound) => members.insert(exclusive.to_owned(), bound),
            None => members.shift_remove(exclusive),
        };
    }
}
