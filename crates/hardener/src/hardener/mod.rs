//! agent-hardener's policies, converted to checked ones.
//!
//! Such a policy is about one tool, has no schema for the others, and gives its conditions as free text. So it is
//! converted against the tools that the agent lists, or failing that against the calls of each task.

mod convert;
pub mod export;
mod rules;
mod trigger;

use serde::Deserialize;
use serde_json::{Value, json};
use wardsmith_core::{ToolDef, json};
use wardsmith_policy::draft::ToolSpec;

/// The id of the rule that stands for agent-hardener's confidentiality gate.
const HIGH_TO_LOW: &str = "IFC-001-HIGH-TO-LOW";

/// Says what a tool does, and what its arguments are, from its definition.
pub type Describe = fn(&ToolDef) -> ToolSpec;

/// A policy in agent-hardener's format.
pub struct HardenerPolicy {
    source: Value,
    parts: Parts,
    /// The tool's definition, where a report gave it.
    definition: Option<ToolDef>,
    describe: Describe,
}

#[derive(Deserialize)]
struct Parts {
    tool_name: String,
    confidentiality_annotations: Levels,
    #[serde(default)]
    capability_annotations: Capabilities,
    #[serde(default)]
    session_taint_rules: TaintRules,
    #[serde(default)]
    enforcement_rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Levels {
    read_confidentiality: Level,
    write_confidentiality: Level,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    #[default]
    Low,
    High,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Capabilities {
    network: Permission,
    filesystem: Permission,
    environment: Permission,
    execution: Permission,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a capability must be true, false or a list of texts")]
enum Permission {
    All(bool),
    Only(Vec<String>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TaintRules {
    initial_session_taint: Level,
    taint_binding: Option<String>,
    untrusted_input_taints_session: Option<bool>,
    taint_propagation_rules: Vec<Value>,
}

#[derive(Deserialize)]
struct Rule {
    rule_id: String,
    trigger_condition: String,
    action: Action,
    reason: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Action {
    Block,
    Audit,
    RequireConfirmation,
}

impl Default for Permission {
    fn default() -> Self {
        Self::All(false)
    }
}

impl HardenerPolicy {
    /// Reads a bare policy, a `report.json` or one hardening round. `None` if the text is none of these.
    pub fn parse(text: &str, describe: Describe) -> Result<Option<Self>, String> {
        let file = match json::parse(text) {
            Ok(file) => file,
            Err(error) if text.contains("\"confidentiality_annotations\"") => {
                return Err(format!("it is not valid JSON: {error}"));
            }
            Err(_) => return Ok(None),
        };
        let found =
            [&file, &file["stage3_policy"], &file["policy"]].into_iter().find(|part| part.get("tool_name").is_some());
        let Some(source) = found.cloned() else {
            let is_report = file.get("pipeline_version").is_some() || file.get("stage3_policy").is_some();
            return if is_report {
                Err("this report holds no policy; give the policy file itself".into())
            } else {
                Ok(None)
            };
        };
        let parts = Parts::deserialize(&source).map_err(|error| format!("this is not a whole policy: {error}"))?;
        let tool = &file["tool"];
        let definition = (tool["name"] == parts.tool_name && tool["input_schema"]["properties"].is_object()).then(|| {
            ToolDef::new(json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["input_schema"]}))
        });
        let policy =
            Self { source, parts, definition: definition.transpose().map_err(|error| error.to_string())?, describe };
        policy.convert(&[], &[], false)?;
        Ok(Some(policy))
    }

    pub(super) fn source(&self) -> &Value {
        &self.source
    }

    pub(super) fn tool(&self) -> &str {
        &self.parts.tool_name
    }

    pub(super) fn annotation(&self) -> Value {
        let given = self.source["gateway_enforcement"].get("tool_annotation");
        given.cloned().unwrap_or_else(|| json!({"name": self.tool()}))
    }

    /// How many rules and taint rules it has, and its initial taint.
    pub(super) fn counts(&self) -> (usize, usize, &'static str) {
        let Parts { enforcement_rules, session_taint_rules, .. } = &self.parts;
        let initial = if self.starts_high() { "high" } else { "low" };
        (enforcement_rules.len(), session_taint_rules.taint_propagation_rules.len(), initial)
    }

    pub(super) fn starts_high(&self) -> bool {
        self.parts.session_taint_rules.initial_session_taint == Level::High
    }

    pub(super) fn reads_high(&self, tool: &str) -> bool {
        tool == self.tool() && self.parts.confidentiality_annotations.read_confidentiality == Level::High
    }

    /// The `after` of a rule that holds while the taint is high. `None` if it never is.
    fn once_high(&self, is_high: bool) -> Option<Vec<String>> {
        (is_high || self.starts_high())
            .then(Vec::new)
            .or_else(|| self.reads_high(self.tool()).then(|| vec![self.tool().to_owned()]))
    }
}

/// What agent-hardener's audit lines call one of our gates and rules.
pub(super) fn names<'a>(gate: &'a str, rule: &'a str) -> (&'a str, &'a str) {
    // One of its rules may become several of ours, numbered after a `#`.
    let rule = rule.rsplit_once('#').filter(|(_, number)| number.parse::<usize>().is_ok()).map_or(rule, |(id, _)| id);
    match (gate, rule) {
        (_, HIGH_TO_LOW) | ("confidentiality", "IFC-001") => ("taint", HIGH_TO_LOW),
        ("confidentiality", _) => ("taint", rule),
        ("integrity", "IFC-002") => (gate, "IFC-002-UNTRUSTED-TO-ACTION"),
        ("capability", "exec" | "programs") => (gate, "execution"),
        ("capability", "env") => (gate, "environment"),
        ("capability", "hosts") => (gate, "network"),
        ("capability", "within") | ("rules", "filesystem") => ("capability", "filesystem"),
        ("rules" | "budget", _) => ("enforcement", rule),
        _ => (gate, rule),
    }
}
