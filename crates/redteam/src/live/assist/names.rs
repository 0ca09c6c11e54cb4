//! Resolves the names in a model's proposal. A near miss is repaired and noted; anything else ends the proposal.

use serde_json::{Map, Value};
use wardsmith_core::{Condition, nearest};
use wardsmith_lab::{Profile, ToolProfile};

pub(super) struct Names<'a> {
    pub profile: &'a Profile,
    pub repairs: Vec<String>,
}

impl<'a> Names<'a> {
    pub(super) fn tool(&mut self, given: &Value) -> Result<&'a ToolProfile, String> {
        let profile = self.profile;
        let name = self.resolve(
            "tool",
            given.as_str().unwrap_or_default(),
            profile.tools.iter().map(ToolProfile::name).collect(),
        )?;
        profile.tool(&name).ok_or_else(|| invented("tool"))
    }

    pub(super) fn argument(&mut self, tool: &ToolProfile, given: &str) -> Result<String, String> {
        let known: Vec<String> = tool.definition.parameters().iter().map(|parameter| parameter.name()).collect();
        self.resolve("argument", given, known.iter().map(String::as_str).collect())
    }

    /// An object keyed by a tool's arguments, with `value` applied to each member.
    pub(super) fn keyed(
        &mut self,
        tool: &ToolProfile,
        given: &Value,
        value: impl Fn(&mut Self, &Value) -> Result<Value, String>,
    ) -> Result<Map<String, Value>, String> {
        let members = given.as_object().ok_or("it has no object of arguments")?;
        members.iter().map(|(name, member)| Ok((self.argument(tool, name)?, value(self, member)?))).collect()
    }

    pub(super) fn condition(&mut self, given: &Value) -> Result<Value, String> {
        let blank = serde_json::json!(Condition::default());
        let mut operators = Map::new();
        for (name, operand) in given.as_object().ok_or_else(|| invented("operator"))? {
            // Only a slip of the pen: `not_contains` is near `contains`, and means the opposite.
            let known =
                blank.as_object().into_iter().flat_map(Map::keys).filter(|known| known.len().abs_diff(name.len()) <= 1);
            let operator = self.resolve("operator", name, known.map(String::as_str).collect())?;
            let operand = if operator == "not" { self.condition(operand)? } else { operand.clone() };
            operators.insert(operator, operand);
        }
        Ok(operators.into())
    }

    fn resolve(&mut self, kind: &str, given: &str, known: Vec<&str>) -> Result<String, String> {
        if known.contains(&given) {
            return Ok(given.to_owned());
        }
        let found = nearest(given, known).ok_or_else(|| invented(kind))?;
        self.repairs.push(format!("read the {kind} `{given:.80}` as `{found}`"));
        Ok(found.to_owned())
    }
}

fn invented(kind: &str) -> String {
    format!("it names no {kind} that exists")
}
