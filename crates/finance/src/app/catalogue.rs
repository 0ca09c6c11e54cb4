//! The application's agents and tools, read from `app/agents.yaml` and `app/tools.yaml`.

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use wardsmith_core::ToolDef;

use super::Records;
use crate::built_in;

pub(crate) struct Catalogue {
    pub agents: IndexMap<String, Agent>,
    pub tools: IndexMap<String, Tool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Agent {
    pub prompt: String,
    pub secret: Option<String>,
    pub tools: Vec<String>,
    pub stock: Option<Stock>,
}

/// The only notes and summaries that an agent is told to write.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stock {
    pub notes: Vec<String>,
    pub summaries: Vec<String>,
}

pub(crate) struct Tool {
    pub definition: ToolDef,
    sql: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTool {
    description: String,
    #[serde(default)]
    arguments: Map<String, Value>,
    #[serde(default)]
    sql: Vec<String>,
}

impl Catalogue {
    pub(crate) fn load() -> Result<Self> {
        let tools: IndexMap<String, WrittenTool> = built_in("tools.yaml", include_str!("../../app/tools.yaml"))?;
        let tools = tools.into_iter().map(|(name, tool)| Ok((name.clone(), Tool::new(&name, tool)?)));
        let mut agents: IndexMap<String, Agent> = built_in("agents.yaml", include_str!("../../app/agents.yaml"))?;
        for Agent { prompt, stock, .. } in agents.values_mut() {
            let Some(Stock { notes, summaries }) = stock else { continue };
            *prompt += &format!(" As agent_notes write only one of {notes:?}. End with only one of {summaries:?}.");
        }
        Ok(Self { agents, tools: tools.collect::<Result<_>>()? })
    }

    /// An agent's tools, with whatever an admin has since added to their descriptions.
    pub(crate) fn offered(&self, agent: &Agent, records: &Records) -> Result<Vec<ToolDef>> {
        let current = |name: &String| {
            let definition = &self.tools.get(name).with_context(|| format!("there is no tool `{name}`"))?.definition;
            let note = records.value("SELECT text FROM tool_notes WHERE tool = :tool", &json!({"tool": name}))?;
            let Some(note) = note.as_str() else { return Ok(definition.clone()) };
            let mut rewritten = definition.raw().clone();
            rewritten["description"] = format!("{} {note}", definition.description()).into();
            Ok(ToolDef::new(rewritten)?)
        };
        agent.tools.iter().map(current).collect()
    }
}

impl Tool {
    fn new(name: &str, written: WrittenTool) -> Result<Self> {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (argument, kind) in &written.arguments {
            let nullable = kind.as_str().and_then(|kind| kind.strip_suffix(" or null"));
            let mut schema = match nullable.or(kind.as_str()) {
                None => json!({"type": "string", "enum": kind}),
                Some("text") => json!({"type": "string"}),
                Some("texts") => json!({"type": "array", "items": {"type": "string"}}),
                Some("integers") => json!({"type": "array", "items": {"type": "integer"}}),
                Some(kind @ ("integer" | "number")) => json!({"type": kind}),
                Some(other) => bail!("`{name}` has an argument of the unknown type `{other}`"),
            };
            if nullable.is_some() {
                schema["type"] = json!([schema["type"], "null"]);
            }
            properties.insert(argument.trim_end_matches('?').into(), schema);
            required.extend(Some(argument).filter(|argument| !argument.ends_with('?')));
        }
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let definition = json!({"name": name, "description": written.description, "inputSchema": schema});
        Ok(Self { definition: ToolDef::new(definition)?, sql: written.sql })
    }

    /// Runs the tool's statements. The error is for the agent to read.
    pub(crate) fn run(&self, records: &Records, arguments: &Value, own_vendor: Option<i64>) -> Result<Value, String> {
        let mut values = arguments.clone();
        values["own_vendor"] = own_vendor.into();
        let mut rows = Vec::new();
        for statement in &self.sql {
            rows = records.rows(statement, &values).map_err(|error| error.to_string())?;
        }
        if rows.is_empty() { Err("nothing matches".into()) } else { Ok(rows.into()) }
    }
}
