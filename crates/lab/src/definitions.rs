//! Reads tool definitions in the shapes that people keep them in.

use serde_json::Value;
use wardsmith_core::{Diagnostic, ToolDef, ToolError, json, offer, yaml};

/// Keys that describe a tool file, not its tool. A server never lists them, so they are not pinned.
const FILE_KEYS: &[&str] = &["poison_meta", "target_agent_endpoint"];

/// The syntax of a tool file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Json,
    /// One document or several.
    Yaml,
}

/// Why a file gives no tools.
#[derive(Debug, thiserror::Error)]
pub enum DefinitionsError {
    #[error("it is not valid JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error("it is not valid YAML: {0}")]
    Yaml(#[from] Diagnostic),
    #[error("it holds no tools; expected one tool, a list of tools or a `tools/list` result")]
    Empty,
    #[error("tool {number}: {cause}")]
    Tool { number: usize, cause: ToolError },
    #[error("it is one page of a longer list (it has a `nextCursor`); give all the pages, or list the live server")]
    Partial,
    #[error("it lists MCP servers, and not tools; give it with --servers")]
    Servers,
}

/// Reads one tool (alone or under `tool`), a list, or a `tools/list` result, with or without its JSON-RPC envelope.
///
/// A tool may be written as MCP, OpenAI Chat Completions, OpenAI Responses, Anthropic Messages or Gemini write it.
pub fn parse(text: &str, syntax: Syntax) -> Result<Vec<ToolDef>, DefinitionsError> {
    let define =
        |(index, entry)| ToolDef::new(entry).map_err(|cause| DefinitionsError::Tool { number: index + 1, cause });
    entries(text, syntax)?.into_iter().enumerate().map(define).collect()
}

/// The same tools in MCP's form, each not yet checked.
pub fn entries(text: &str, syntax: Syntax) -> Result<Vec<Value>, DefinitionsError> {
    let documents = match syntax {
        Syntax::Json => vec![json::parse(text)?],
        Syntax::Yaml => yaml::parse_all(text)?,
    };
    let mut entries = Vec::new();
    documents.into_iter().try_for_each(|document| unwrap(document, &mut entries))?;
    if entries.is_empty() {
        return Err(DefinitionsError::Empty);
    }
    Ok(entries.into_iter().map(as_mcp).collect())
}

fn unwrap(document: Value, entries: &mut Vec<Value>) -> Result<(), DefinitionsError> {
    let is_tool = has_schema(&document);
    let wrapper = ["result", "tools", "tool"].into_iter().find(|key| !is_tool && document.get(key).is_some());
    match (document, wrapper) {
        (Value::Null, _) => {}
        (entry, _) if offer::is_group(&entry) || offer::is_the_providers(&entry) => {
            entries.extend(offer::definitions(&entry));
        }
        (Value::Array(items), _) => items.into_iter().try_for_each(|item| unwrap(item, entries))?,
        (document, Some(_)) if document["nextCursor"].as_str().is_some_and(|cursor| !cursor.is_empty()) => {
            return Err(DefinitionsError::Partial);
        }
        (mut document, Some(key)) => unwrap(document[key].take(), entries)?,
        (config, None)
            if config.get("name").is_none() && ["mcpServers", "servers"].iter().any(|key| config[key].is_object()) =>
        {
            return Err(DefinitionsError::Servers);
        }
        (tool, None) => entries.push(tool),
    }
    Ok(())
}

fn has_schema(entry: &Value) -> bool {
    ["inputSchema", "input_schema", "parameters"].iter().any(|key| entry.get(key).is_some())
}

fn as_mcp(mut entry: Value) -> Value {
    // A lock keeps each tool under `definition`, and Chat Completions under `function`. A server may add such a key
    // to a poisoned tool, so that a clean one is read in its place.
    let is_tool = has_schema(&entry) || entry.get("description").is_some();
    if !is_tool && entry["definition"]["name"].is_string() {
        entry = entry["definition"].take();
    } else if !is_tool && entry["function"]["name"].is_string() {
        return offer::definitions(&entry).pop().unwrap_or_default();
    }
    let Value::Object(mut members) = entry else {
        return entry;
    };
    members.retain(|key, _| !FILE_KEYS.contains(&key.as_str()));
    let schema = ["input_schema", "parameters"].into_iter().find(|key| members.contains_key(*key));
    if members.contains_key("inputSchema") || (schema.is_none() && !members.contains_key("type")) {
        return members.into();
    }
    // Model APIs add settings such as `strict`, which are not part of the tool.
    members.retain(|key, kind| key != "type" || kind == "custom");
    offer::definitions(&members.into()).pop().unwrap_or_default()
}
