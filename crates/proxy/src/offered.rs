//! Checks the tools that a request offers the model.
//!
//! A tool that is not as it was pinned is taken out, so that its description never reaches the model. A tool that the
//! provider runs itself has run before any reply is seen, so the request is refused unless the policy allows it.

use std::collections::HashSet;

use regex::Regex;
use serde_json::{Map, Value, json};
use wardsmith_checkpoint::PolicyFile;
use wardsmith_core::ToolDef;
use wardsmith_policy::Policy;

use super::dialect::{Dialect, items, qualified, remove, text};
use super::rejection::Rejection;

/// Members of a request that switch on a provider's own tools, each with its name in `provider_tools`.
const SWITCHES: [(&str, &str); 3] =
    [("web_search_options", "web_search"), ("mcp_servers", "mcp"), ("prompt", "prompt")];
/// Tools that the provider defines and the application runs, by how their type starts.
const APPLICATION_RUN: [&str; 7] =
    ["bash_", "text_editor_", "memory_", "computer", "local_shell", "shell", "apply_patch"];

/// What came of the check.
#[derive(Default)]
pub(super) struct Offered {
    /// Tools that are new or changed, as an MCP server would list them.
    pub unpinned: Vec<Value>,
    /// The provider may run tools of its own, whose results the model reads unseen.
    pub has_provider_tools: bool,
    pub is_changed: bool,
}

pub(super) struct Screen<'a> {
    pub dialect: Dialect,
    pub file: &'a PolicyFile,
    pub policy: &'a Policy,
    /// Nothing is taken out or refused.
    pub observing: bool,
    /// A secret has been read, which a provider's tool could carry out.
    pub sealed: bool,
    pub found: Offered,
}

impl Screen<'_> {
    pub fn run(mut self, request: &mut Value) -> Result<Offered, Rejection> {
        for (key, kind) in SWITCHES {
            let is_on = !request[key].is_null() && request[key] != json!([]);
            if is_on && (key != "prompt" || self.dialect == Dialect::Responses) && !self.keeps_provider_tool(kind)? {
                remove(request, key);
            }
        }
        for (list, choice) in [("tools", "tool_choice"), ("functions", "function_call")] {
            if self.list(request, list, &Value::Null)? {
                if forces_any(&request[choice], &self.found.names()) {
                    return Err(unpinned("the request makes the model call"));
                }
                if items(&request[list]).is_empty() {
                    [list, choice, "parallel_tool_calls"].iter().for_each(|key| drop(remove(request, key)));
                }
            }
        }
        // Both providers let a tool join in the middle of a conversation.
        for item in request.get_mut("input").and_then(Value::as_array_mut).into_iter().flatten() {
            if matches!(text(item, "type"), "additional_tools" | "tool_search_output") {
                self.list(item, "tools", &Value::Null)?;
            }
        }
        for block in items(&request["messages"]).iter().flat_map(|message| items(&message["content"])) {
            let added = block["tool"].get("definition").filter(|_| block["type"] == "tool_addition");
            if added.map(|tool| self.keeps(&mut tool.clone(), &Value::Null)).transpose()? == Some(false) {
                return Err(unpinned("a message adds"));
            }
        }
        Ok(self.found)
    }

    /// True if a tool was taken out.
    fn list(&mut self, holder: &mut Value, key: &str, group: &Value) -> Result<bool, Rejection> {
        let tools = match holder.get_mut(key) {
            None | Some(Value::Null) => return Ok(false),
            Some(Value::Array(tools)) => tools,
            Some(_) => return Err(Rejection::malformed(format!("the request's `{key}` is not a list"))),
        };
        let kept = tools.iter_mut().map(|tool| self.keeps(tool, group)).collect::<Result<Vec<_>, _>>()?;
        let mut verdicts = kept.iter();
        tools.retain(|_| verdicts.next() == Some(&true));
        Ok(kept.contains(&false))
    }

    fn keeps(&mut self, tool: &mut Value, group: &Value) -> Result<bool, Rejection> {
        let kind = text(tool, "type").to_owned();
        if kind == "namespace" {
            self.list(tool, "tools", &tool["name"].clone())?;
            return Ok(self.observing || !items(&tool["tools"]).is_empty());
        }
        if !matches!(&*kind, "" | "function" | "custom") {
            let name = tool["name"].as_str().unwrap_or(if kind.starts_with("computer") { "computer" } else { &kind });
            let runs_here = APPLICATION_RUN.iter().any(|start| kind.starts_with(start))
                && matches!(text(&tool["environment"], "type"), "" | "local");
            return if runs_here && self.file.pinned(name).is_some() {
                Ok(true)
            } else {
                self.keeps_provider_tool(&kind)
            };
        }
        let own = tool.get(if kind.is_empty() { "function" } else { &kind }).unwrap_or(tool);
        let name = qualified(group, text(own, "name"));
        let free_text = json!({"type": "object", "properties": {"input": {"type": "string"}}});
        let takes_text = kind == "custom" && self.dialect != Dialect::Messages;
        let schema = if self.dialect == Dialect::Messages { &own["input_schema"] } else { &own["parameters"] };
        let is_same = |pinned: ToolDef| {
            pinned.description() == text(own, "description") && (takes_text || same(pinned.input_schema(), schema))
        };
        if self.file.pinned(&name).is_some_and(is_same) {
            return Ok(true);
        }
        let members =
            [("description", &own["description"]), ("inputSchema", if takes_text { &free_text } else { schema })];
        let members =
            members.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value.clone()));
        self.found
            .unpinned
            .push([("name".into(), name.into())].into_iter().chain(members).collect::<Map<_, _>>().into());
        self.found.is_changed |= !self.observing;
        Ok(self.observing)
    }

    fn keeps_provider_tool(&mut self, kind: &str) -> Result<bool, Rejection> {
        // `web_search` stands for `web_search_20250305` and `web_search_preview` too.
        let covers = |allowed: &String| {
            let pattern = format!("^{}(_.*)?$", regex::escape(allowed).replace(r"\*", ".*"));
            Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(kind))
        };
        if !self.observing && !self.policy.draft().provider_tools.iter().any(covers) {
            let kind: String = kind.chars().take(64).collect();
            let why = format!(
                "the provider runs the tool {kind:?} itself, where no call can be checked; \
                 leave it out, or list it under `provider_tools` in the policy"
            );
            return Err(Rejection::forbidden("provider-tool", why));
        }
        let kept = self.observing || !self.sealed;
        self.found.has_provider_tools |= kept;
        self.found.is_changed |= !kept;
        Ok(kept)
    }
}

impl Offered {
    pub fn names(&self) -> HashSet<String> {
        self.unpinned.iter().map(|tool| text(tool, "name").to_owned()).collect()
    }
}

/// A tool with no arguments has several spellings. Objects are equal in any order.
fn same(pinned: &Value, offered: &Value) -> bool {
    let says_nothing = |(key, value): (&String, &Value)| match key.as_str() {
        "type" => value == "object",
        "properties" => *value == json!({}),
        "required" => *value == json!([]),
        _ => false,
    };
    let is_empty = |schema: &Value| schema.as_object().map_or(schema.is_null(), |keys| keys.iter().all(says_nothing));
    pinned == offered || (is_empty(pinned) && is_empty(offered))
}

fn forces_any(choice: &Value, names: &HashSet<String>) -> bool {
    [choice, &choice["function"], &choice["custom"]].iter().any(|choice| names.contains(text(choice, "name")))
}

fn unpinned(what: &str) -> Rejection {
    let why = format!("{what} a tool that is not as it was pinned; run `wardsmith analyze` on its definition");
    Rejection::forbidden("changed-tool", why)
}
