//! Tools as model APIs offer them, read into the form that a lock pins.
//!
//! All that a model reads of a tool is part of its definition. Only switches, such as `strict`, are left out.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};

/// Members that are text, or hold some, and that the model never reads.
const SETTINGS: &[&str] = &["type", "cache_control", "allowed_callers", "behavior"];
const SCHEMA: &[&str] = &["parameters", "input_schema", "parametersJsonSchema", "parameters_json_schema"];
const OUTPUT_SCHEMA: &[&str] = &["output_schema", "response", "responseJsonSchema", "response_json_schema"];
const ENVIRONMENTS: &[&str] = &["local", "browser", "linux", "mac", "ubuntu", "windows"];
/// The members in which Gemini lists functions.
pub const DECLARATIONS: [&str; 2] = ["functionDeclarations", "function_declarations"];

/// Definitions for the tools that a provider defines and the application runs, by how their type starts.
static STAND_INS: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("stand_ins.json")).unwrap_or_default());

/// One entry of a request's list of tools.
#[derive(Debug, PartialEq)]
pub enum Offer {
    /// A tool that the application runs.
    Tool {
        /// What the request says of it, which must be as it was pinned.
        said: Value,
        /// What to pin: the same, with a description and schema of ours where the provider keeps its own.
        definition: Value,
    },
    /// The provider's search among the request's own deferred tools. It reads and sends nothing else.
    Search,
    /// Any other tool that the provider runs, by its type.
    Hosted(String),
}

impl Offer {
    /// `namespace` is the entry that the tool is listed in, or null.
    pub fn read(tool: &Value, namespace: &Value) -> Self {
        let kind = tool["type"].as_str().unwrap_or_default();
        if matches!(kind, "" | "function" | "custom") {
            return function(tool, kind, namespace);
        }
        if kind.starts_with("tool_search") && tool["execution"] != "client" {
            return if texts(tool).all(|(key, _)| key == "name" || key == "execution") {
                Self::Search
            } else {
                Self::Hosted(kind.into())
            };
        }
        let environment = tool["environment"].as_str().or(tool["environment"]["type"].as_str());
        let stand_in = STAND_INS.iter().find(|(start, _)| kind.starts_with(*start)).map(|(_, stand_in)| stand_in);
        let Some(stand_in) = stand_in.filter(|_| environment.is_none_or(|place| ENVIRONMENTS.contains(&place))) else {
            return Self::Hosted(kind.into());
        };
        let mut said = Map::from_iter([("name".into(), tool.get("name").unwrap_or(&stand_in["name"]).clone())]);
        let is_plain_place = |place: &Value| place.is_string() || texts(place).next().is_none();
        let is_setting =
            |key: &str, value| key == "name" || key == "execution" || (key == "environment" && is_plain_place(value));
        texts(tool).filter(|(key, value)| !is_setting(key, value)).for_each(|(key, value)| add(&mut said, key, value));
        completed(said, stand_in)
    }
}

/// The definitions in one entry of a request's list of tools, which may be a group.
pub fn definitions(entry: &Value) -> Vec<Value> {
    let pinned = |tool, namespace| match Offer::read(tool, namespace) {
        Offer::Tool { definition, .. } => Some(definition),
        Offer::Search | Offer::Hosted(_) => None,
    };
    let listed = |key: &str| entry[key].as_array().into_iter().flatten();
    match entry["type"] == "namespace" {
        true => listed("tools").filter_map(|tool| pinned(tool, entry)).collect(),
        false if is_group(entry) => {
            DECLARATIONS.into_iter().flat_map(listed).filter_map(|tool| pinned(tool, &Value::Null)).collect()
        }
        false => pinned(entry, &Value::Null).into_iter().collect(),
    }
}

/// Whether an entry is an OpenAI namespace, or a list of Gemini's functions.
pub fn is_group(entry: &Value) -> bool {
    entry["type"] == "namespace"
        || (entry.get("name").is_none() && DECLARATIONS.iter().any(|key| entry[key].is_array()))
}

/// Whether an entry is a tool that the provider defines, which is known by its type alone.
pub fn is_the_providers(entry: &Value) -> bool {
    let kind = entry["type"].as_str().unwrap_or_default();
    let has_own_text = ["description", "inputSchema"].iter().chain(SCHEMA).any(|key| entry.get(key).is_some());
    kind == "tool_search" || !(has_own_text || matches!(kind, "" | "function" | "custom"))
}

/// The name under which a lock knows a tool of a group, as it does a tool of an MCP server.
pub fn qualified(group: &Value, name: &str) -> String {
    // `functions` is the namespace of the tools that have none, and calls may leave it out.
    let group = group.as_str().filter(|group| !matches!(*group, "" | "functions"));
    group.map_or_else(|| name.to_owned(), |group| format!("{group}__{name}"))
}

fn function(tool: &Value, kind: &str, namespace: &Value) -> Offer {
    // Chat Completions has the tool inside a wrapper.
    let wrapper = if kind.is_empty() { "function" } else { kind };
    let inner = tool.get(wrapper).filter(|inner| inner.is_object());
    let own = inner.unwrap_or(tool);
    let name = qualified(&namespace["name"], own["name"].as_str().unwrap_or_default());
    let mut said = Map::from_iter([("name".into(), name.into())]);
    texts(own).filter(|(key, _)| *key != "name").for_each(|(key, value)| add(&mut said, key, value));
    let outer = texts(tool).filter(|(key, _)| inner.is_some() && *key != wrapper);
    outer.for_each(|(key, value)| add(&mut said, key, value));
    let around: Map<_, _> = texts(namespace)
        .filter(|(key, _)| !matches!(key.as_str(), "name" | "tools"))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    if !around.is_empty() {
        add(&mut said, "namespace", &around.into());
    }
    // That a tool has no description or no arguments is said of it too.
    said.entry("description").or_insert(Value::Null);
    if kind == "custom" && !said.contains_key("inputSchema") {
        return completed(
            said,
            &json!({"inputSchema": {"type": "object", "properties": {"input": {"type": "string"}}}}),
        );
    }
    said.entry("inputSchema").or_insert(Value::Null);
    completed(said, &Value::Null)
}

/// The members that could hold words for the model.
fn texts(holder: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let has_text =
        |value: &Value| value.as_str().map_or(value.is_object() || value.is_array(), |text| !text.is_empty());
    holder
        .as_object()
        .into_iter()
        .flatten()
        .filter(move |(key, value)| has_text(value) && !SETTINGS.contains(&key.as_str()))
}

/// Adds a member under MCP's name for it. One that is said twice is kept twice, since the model may read either.
fn add(said: &mut Map<String, Value>, key: &str, value: &Value) {
    let mut value = value.clone();
    let mut key = match key {
        _ if SCHEMA.contains(&key) => "inputSchema",
        _ if OUTPUT_SCHEMA.contains(&key) => "outputSchema",
        _ => key,
    }
    .to_owned();
    if key.ends_with("Schema") {
        lower_types(&mut value);
    }
    while said.contains_key(&key) {
        key.push('_');
    }
    said.insert(key, value);
}

/// Gemini's SDKs write a schema's types in capitals.
fn lower_types(schema: &mut Value) {
    const TYPES: &[&str] = &["OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL"];
    match schema {
        Value::Array(items) => items.iter_mut().for_each(lower_types),
        Value::Object(members) => members.iter_mut().for_each(|(key, member)| match member {
            Value::String(kind) if key == "type" && TYPES.contains(&kind.as_str()) => kind.make_ascii_lowercase(),
            _ => lower_types(member),
        }),
        _ => {}
    }
}

fn completed(said: Map<String, Value>, stand_in: &Value) -> Offer {
    let mut definition = stand_in.as_object().cloned().unwrap_or_default();
    definition
        .extend(said.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.clone(), value.clone())));
    Offer::Tool { said: said.into(), definition: definition.into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ToolDef;

    #[test]
    fn every_api_gives_the_same_definition() {
        let schema = json!({"type": "object", "properties": {"type": {"type": "string"}}});
        let shouted = json!({"type": "OBJECT", "properties": {"type": {"type": "STRING"}}});
        for entry in [
            json!({"type": "function", "function": {"name": "a", "description": "A.", "parameters": schema, "strict": true}}),
            json!({"type": "function", "name": "a", "description": "A.", "parameters": schema, "defer_loading": true}),
            json!({"name": "a", "description": "A.", "input_schema": schema, "cache_control": {"type": "ephemeral"}}),
            json!({"function_declarations": [{"name": "a", "description": "A.", "parameters": shouted}]}),
            json!({"type": "namespace", "name": "functions", "description": "", "tools": [{"name": "a", "description": "A.", "parameters": schema}]}),
        ] {
            assert_eq!(definitions(&entry), [json!({"name": "a", "description": "A.", "inputSchema": schema})]);
        }
    }

    #[test]
    fn each_stand_in_is_a_usable_tool_and_a_hosted_tool_has_none() {
        assert_eq!(STAND_INS.len(), 8);
        for kind in STAND_INS.keys() {
            ToolDef::new(definitions(&json!({"type": kind, "execution": "client"})).remove(0)).unwrap();
        }
        let hosted = json!({"type": "shell", "environment": {"type": "container_auto"}});
        assert_eq!(Offer::read(&hosted, &Value::Null), Offer::Hosted("shell".into()));
    }
}
