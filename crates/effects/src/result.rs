//! Flattens a tool's result, be it JSON, YAML, a Python literal or plain text, into its pieces of text.

use heck::ToSnakeCase;
use serde_json::{Map, Value};
use wardsmith_core::{Saved, json, yaml};

use super::python;

/// Larger texts are not tried as YAML, whose parser is the slowest; they are read as plain text.
const MAX_YAML_BYTES: usize = 1 << 20;

/// One scalar of a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leaf {
    /// The nearest key above it, in snake case. Empty for plain text, a bare list's item, and a key itself.
    pub field: String,
    /// Which record of a list it belongs to, from 1. Zero outside any.
    pub record: usize,
    pub text: String,
    pub is_key: bool,
}

/// The scalars of a result. An MCP result's text blocks are each parsed; text inside a field never is, since whoever
/// wrote it could then forge fields.
pub fn leaves(result: &Value) -> Vec<Leaf> {
    flatten(result, Flattener::default())
}

/// The same, for a tool that passes on what somebody typed: text is never parsed, whatever it looks like.
pub fn verbatim_leaves(result: &Value) -> Vec<Leaf> {
    flatten(result, Flattener { is_verbatim: true, ..Flattener::default() })
}

fn flatten(result: &Value, mut flat: Flattener) -> Vec<Leaf> {
    let blocks = result.get("content").unwrap_or(result).as_array();
    match blocks.filter(|blocks| !blocks.is_empty() && blocks.iter().all(is_block)) {
        Some(blocks) => {
            for block in blocks {
                match block["text"].as_str() {
                    Some(text) => flat.document(text, blocks.len() > 1),
                    None if block["type"] == "image" || block["type"] == "audio" => {}
                    None => json::each_string(block, &mut |text| flat.push("", 0, text.to_owned(), false)),
                }
            }
            let others = result.as_object().into_iter().flatten().filter(|(key, _)| *key != "content");
            others.for_each(|(key, member)| flat.walk(member, key, 0));
        }
        None => match result {
            Value::String(text) => flat.document(text, false),
            other => flat.walk(other, "", 0),
        },
    }
    flat.leaves
}

/// Calls `visit` with each object in a result, and in the JSON that its text blocks hold.
pub fn each_record(result: &Value, visit: &mut dyn FnMut(&Map<String, Value>)) {
    fn walk(value: &Value, visit: &mut dyn FnMut(&Map<String, Value>)) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| walk(item, visit)),
            Value::Object(members) => {
                visit(members);
                members.values().for_each(|member| walk(member, visit));
            }
            _ => {}
        }
    }
    let blocks = result.get("content").unwrap_or(result).as_array().into_iter().flatten().filter(|one| is_block(one));
    let texts = result.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str()));
    texts.filter_map(|text| json::parse_data(text).ok()).for_each(|document| walk(&document, visit));
    walk(result, visit);
}

fn is_block(block: &Value) -> bool {
    match block["type"].as_str() {
        Some("text") => block["text"].is_string(),
        Some("image" | "audio") => block["data"].is_string(),
        Some("resource") => block["resource"].is_object(),
        Some("resource_link") => block["uri"].is_string(),
        _ => false,
    }
}

/// The items of a list that was printed into a field, as in `"['a', 'b']"`.
pub fn printed_list(text: &str) -> Option<Vec<String>> {
    let Value::Array(items) = (text.starts_with('[') && !json::is_dense(text)).then(|| python::parse(text))?? else {
        return None;
    };
    items.iter().map(scalar).collect()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        other => json::long_number(other).map(str::to_owned),
    }
}

#[derive(Default)]
struct Flattener {
    leaves: Vec<Leaf>,
    records: usize,
    is_verbatim: bool,
}

impl Flattener {
    fn document(&mut self, text: &str, one_of_many: bool) {
        let body = text.without_bom().trim();
        let parsed = if self.is_verbatim {
            None
        } else if body.starts_with(['{', '[', '(']) || body.ends_with(')') && !body.contains('\n') {
            json::parse_data(body).ok().or_else(|| (!json::is_dense(body)).then(|| python::parse(body))?)
        } else {
            looks_like_yaml(body).then(|| yaml::parse(body).ok()).flatten()
        };
        let record = if one_of_many { self.next_record() } else { 0 };
        match parsed.filter(|value| value.is_object() || value.is_array()) {
            Some(value) => self.walk(&value, "", record),
            None => self.push("", record, text.to_owned(), false),
        }
    }

    fn walk(&mut self, value: &Value, field: &str, record: usize) {
        match value {
            Value::Array(items) => {
                for item in items {
                    let record = if record == 0 && item.is_object() { self.next_record() } else { record };
                    self.walk(item, field, record);
                }
            }
            Value::Object(members) if json::long_number(value).is_none() => {
                for (key, member) in members {
                    // A key such as `sender` is the tool's; one such as `Grand Hotel` is data.
                    if !key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
                        self.push("", record, key.clone(), true);
                    }
                    let is_word = key.bytes().all(|byte| byte.is_ascii_lowercase());
                    let field = if is_word { key } else { &key.to_snake_case() };
                    self.walk(member, field, record);
                }
            }
            other => scalar(other).into_iter().for_each(|text| self.push(field, record, text, false)),
        }
    }

    fn push(&mut self, field: &str, record: usize, text: String, is_key: bool) {
        self.leaves.push(Leaf { field: field.to_owned(), record, text, is_key });
    }

    fn next_record(&mut self) -> usize {
        self.records += 1;
        self.records
    }
}

/// Whether a text starts as a dumped list or mapping does. A `#` would hide the rest of its line from the parser.
fn looks_like_yaml(text: &str) -> bool {
    let first = text.lines().next().unwrap_or_default();
    let keyed = first.split_once(':').is_some_and(|(key, _)| key.len() <= 64);
    text.len() <= MAX_YAML_BYTES && (keyed || first.starts_with("- ") || first == "---") && !text.contains("\n#")
}
