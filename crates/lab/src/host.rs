//! The packs of coding agents' hosts: what their built-in tools do, and what a policy for one needs besides.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Value, json};
use wardsmith_core::{Diagnostic, Role, ToolDef};
use wardsmith_policy::draft::{Action, ArgumentSpec, Capability, Draft, Permission, ToolSpec, UnknownTools};

use crate::built_in;

/// Each host's name, and its own names for its tools and their arguments.
const PACKS: [(&str, &str); 6] = [
    ("claude-code", built_in::text!("claude-code")),
    ("codex", built_in::text!("codex")),
    ("gemini", built_in::text!("gemini")),
    ("cursor", built_in::text!("cursor")),
    ("copilot", built_in::text!("copilot")),
    ("opencode", built_in::text!("opencode")),
];

/// A coding agent's host, with its built-in tools as its hooks show them.
#[derive(Debug, Clone)]
pub struct Host {
    pub name: &'static str,
    pub tools: Vec<(ToolDef, ToolSpec)>,
    common: Common,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Common {
    unknown_tools: UnknownTools,
    inside: Vec<String>,
    readable: Vec<String>,
    scratch: Vec<String>,
    asks: Vec<String>,
    yields: Vec<String>,
    kinds: IndexMap<String, Kind>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Kind {
    about: String,
    spec: ToolSpec,
    roles: IndexMap<String, ArgumentSpec>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    /// A tool's `kind`, and which of its arguments has each of that kind's roles.
    Tool(IndexMap<String, String>),
    /// Under a kind's name, the tools of that kind with no argument that matters.
    Plain(Vec<String>),
}

impl Host {
    /// The hosts that have a pack.
    pub fn names() -> [&'static str; 6] {
        PACKS.map(|(name, _)| name)
    }

    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        let unknown = || Diagnostic::error(format!("there is no host `{name}`")).suggesting(name, Self::names());
        let (name, pack) = PACKS.into_iter().find(|(own, _)| *own == name).ok_or_else(unknown)?;
        let common: Common = built_in::parse(built_in::text!("common"))?;
        let mut tools = Vec::new();
        for (key, entry) in built_in::parse::<IndexMap<String, Entry>>(pack)? {
            match entry {
                Entry::Tool(mut arguments) => {
                    tools.push(common.tool(&key, &arguments.shift_remove("kind").unwrap_or_default(), &arguments)?)
                }
                Entry::Plain(names) => names
                    .iter()
                    .try_for_each(|name| common.tool(name, &key, &IndexMap::new()).map(|tool| tools.push(tool)))?,
            }
        }
        Ok(Self { name, tools, common })
    }

    /// Makes a policy one for a coding agent.
    pub(crate) fn shape(&self, draft: &mut Draft) {
        let common = &self.common;
        draft.unknown_tools = common.unknown_tools;
        draft.inside.extend(common.inside.iter().cloned());
        draft.readable.retain(|site| !common.readable.contains(site));
        draft.readable.extend(common.readable.iter().cloned());
        draft.scratch.clone_from(&common.scratch);
        draft.capabilities = Capability::ALL.iter().map(|capability| (*capability, Permission::Allow)).collect();
        for rule in &mut draft.rules {
            rule.action = if common.asks.contains(&rule.id) { Action::Ask } else { rule.action };
            rule.unless_named = common.yields.contains(&rule.id);
        }
    }
}

impl Common {
    /// Hosts add arguments often, so a schema names those that matter and lets any other through.
    fn tool(
        &self,
        name: &str,
        kind: &str,
        arguments: &IndexMap<String, String>,
    ) -> Result<(ToolDef, ToolSpec), Diagnostic> {
        let missing = |what: &str| Diagnostic::error(format!("the pack's tool `{name}` has an unknown `{what}`"));
        let Kind { about, spec, roles } = self.kinds.get(kind).ok_or_else(|| missing(kind))?;
        let mut spec = spec.clone();
        for (role, argument) in arguments {
            spec.arguments.insert(argument.clone(), roles.get(role).ok_or_else(|| missing(role))?.clone());
        }
        let schema = |(name, argument): (&String, &ArgumentSpec)| match argument.role {
            Role::Path if matches!(&**name, "paths" | "include") => {
                (name.clone(), json!({"type": ["string", "array"], "items": {"type": "string"}}))
            }
            _ => (name.clone(), json!({"type": "string"})),
        };
        let properties: serde_json::Map<String, Value> = spec.arguments.iter().map(schema).collect();
        let schema = json!({"type": "object", "properties": properties, "additionalProperties": true});
        let definition = ToolDef::lazy(json!({"name": name, "description": about, "inputSchema": schema}));
        Ok((definition.map_err(|error| Diagnostic::error(error.to_string()))?, spec))
    }
}
