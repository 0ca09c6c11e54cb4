//! A first template for a policy's tools, for a person to cut down to one task.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use wardsmith_core::{Effect, JsonType, Parameter, Role, ToolDef};

use super::facts::{FactType, type_name};
use super::unprotected::Unknown;
use crate::limits;

const HEADING: &str = "\
# A starting template for warrants. Copy it for each kind of task, and delete the tools that the task does not need.
# The facts come from your own records, never from text that a model or an outsider wrote.
# A tool is left out of the warrant unless the facts for its required arguments are given.
# A comment marks each argument that a policy alone cannot protect.
version: 1
lifetime: 15m
single_use: true
";

/// What a tool does, and what its arguments mean.
pub struct ToolUse<'a> {
    pub definition: &'a ToolDef,
    pub effects: &'a [Effect],
    pub roles: BTreeMap<String, Role>,
}

/// The YAML of a template that loads against these tools.
///
/// Each argument that bears authority is tied to a fact, each amount is capped by one, and each tool whose effect is
/// hard to undo gets a budget. With no facts at all, it grants nothing that changes the world.
pub fn suggest_template<'a>(tools: impl IntoIterator<Item = ToolUse<'a>>) -> String {
    let mut draft = Suggestion::default();
    tools.into_iter().take(limits::TOOLS).for_each(|tool| draft.add_tool(&tool));
    let facts: String = draft.facts.iter().map(|(name, kind)| format!("  {}: {kind}\n", quoted(name))).collect();
    let section = |name: &str, body: &str| if body.is_empty() { String::new() } else { format!("\n{name}:\n{body}") };
    let tools = if draft.tools.is_empty() { "  {}\n" } else { &draft.tools };
    [HEADING, &section("facts", &facts), &section("tools", tools), &section("budgets", &draft.budgets)].concat()
}

#[derive(Default)]
struct Suggestion {
    facts: BTreeMap<String, FactType>,
    tools: String,
    budgets: String,
}

impl Suggestion {
    fn add_tool(&mut self, spec: &ToolUse) {
        let definition = spec.definition;
        let name = quoted(definition.name());
        let acts = !spec.effects.iter().all(|effect| effect.is_passive());
        let parameters: Vec<_> = definition.parameters().iter().filter(|parameter| parameter.path.len() == 1).collect();
        let (mut arguments, mut is_tied) = (String::new(), false);
        for parameter in parameters.iter().filter(|_| parameters.len() <= limits::ARGUMENTS) {
            let role = spec.roles.get(&parameter.name()).copied().unwrap_or_default();
            let unknown = spec.unknown_of(parameter);
            // A decision is one of the values that the records allow, as an id is.
            let as_role = if unknown == Some(Unknown::Decision) { Role::Id } else { role };
            let Some(rule) = self.rule(definition.name(), parameter, as_role) else { continue };
            let note = unknown.map(|kind| format!("  # {kind}")).unwrap_or_default();
            let optional = if parameter.required { "" } else { ", optional: true" };
            arguments += &format!("      {}: {{{rule}{optional}}}{note}\n", quoted(&parameter.name()));
            is_tied |= parameter.required;
            if role == Role::Amount && parameter.required && spec.effects.contains(&Effect::Pay) {
                let max = self.fact(&format!("max_{}", parameter.name()), JsonType::Number, false);
                self.budgets += &format!("  - {{tool: {name}, sum: {}, max: {max}}}\n", quoted(&parameter.name()));
            }
        }
        if spec.effects.iter().any(|effect| effect.is_grave() || *effect == Effect::Send) {
            self.budgets += &format!("  - {{tool: {name}, max: 5}}\n");
        }
        let mut body = String::new();
        if acts && !is_tied {
            let switch = format!("may_{}", definition.name()).replace('.', "_");
            self.facts.insert(switch.clone(), FactType { item: JsonType::Boolean, list: false });
            body += &format!("    when: {{{}: {{equals: true}}}}\n", quoted(&switch));
        }
        if !arguments.is_empty() {
            body += &format!("    arguments:\n{arguments}");
        }
        self.tools +=
            &if body.is_empty() { format!("  {name}: any\n") } else { format!("  {name}:\n{body}    others: any\n") };
    }

    /// The operators for one argument, if its role bears authority and its type can be tied to a fact.
    fn rule(&mut self, tool: &str, parameter: &Parameter, role: Role) -> Option<String> {
        let kinds = [JsonType::String, JsonType::Integer, JsonType::Number];
        let kind = kinds.into_iter().find(|kind| parameter.may_be(*kind))?;
        let (name, is_text, list) = (parameter.name(), kind == JsonType::String, parameter.list);
        let listed = if list { "only" } else { "one_of" };
        Some(match role {
            Role::Path | Role::Directory if is_text => format!("within: {}", self.fact("folder", kind, false)),
            Role::Url if is_text && !list => format!("public_url: {{hosts: {}}}", self.fact("hosts", kind, true)),
            Role::Amount if !is_text && !list => {
                format!("at_least: 0, at_most: {}", self.fact(&format!("max_{name}"), JsonType::Number, false))
            }
            Role::Command | Role::Sql | Role::Code => {
                format!("{listed}: {}", self.fact(&format!("{tool}_{name}"), kind, true))
            }
            Role::Destination | Role::Id | Role::Url => {
                format!("{listed}: {}", self.fact(&format!("allowed_{name}"), kind, true))
            }
            _ => return None,
        })
    }

    /// Declares a fact and gives the reference to it. Tools share a fact where its name and type agree.
    fn fact(&mut self, name: &str, item: JsonType, list: bool) -> String {
        let (mut name, kind) = (name.replace('.', "_"), FactType { item, list });
        while *self.facts.entry(name.clone()).or_insert(kind) != kind {
            name = format!("{name}_{}", type_name(item));
        }
        format!("{{fact: {}}}", quoted(&name))
    }
}

/// A name as a YAML scalar that reads back as the same text.
fn quoted(name: &str) -> String {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))
        && !matches!(name.to_lowercase().as_str(), "true" | "false" | "null");
    if is_word { name.into() } else { Json::from(name).to_string() }
}
