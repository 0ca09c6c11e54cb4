//! Checks the tools that a request offers the model.
//!
//! A tool that is not as it was pinned is taken out, so that none of its text reaches the model. So is one that the
//! provider runs itself, which has run before any reply is seen, unless the policy allows it.

mod mentions;

use std::collections::HashSet;

use regex::Regex;
use serde_json::{Value, json};
use wardsmith_checkpoint::PolicyFile;
use wardsmith_core::offer::{DECLARATIONS, Offer};
use wardsmith_core::{ToolDef, same_definition};
use wardsmith_policy::Policy;

use crate::dialect::Dialect;
use crate::members::{items, items_mut, one_or_many, remove, text};
use crate::rejection::Rejection;

/// Members of a request that switch on a provider's own tools, each with its name in `provider_tools`.
const SWITCHES: [(&str, &str); 4] = [
    ("web_search_options", "web_search"),
    ("mcp_servers", "mcp"),
    ("data_sources", "data_sources"),
    ("prompt", "prompt"),
];

/// What came of the check.
#[derive(Default)]
pub(super) struct Offered {
    /// Tools that are new or changed, as an MCP server would list them.
    pub unpinned: Vec<Value>,
    /// The provider may run tools of its own, whose results the model reads unseen.
    pub has_provider_tools: bool,
    /// The provider's tools that the policy does not allow, by type.
    pub barred: Vec<String>,
    pub is_changed: bool,
    /// The application has a tool of its own on offer.
    has_own_tools: bool,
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
    pub(crate) fn run(mut self, request: &mut Value) -> Result<Offered, Rejection> {
        for (key, kind) in SWITCHES {
            let is_on = !request[key].is_null() && request[key] != json!([]);
            if is_on && (key != "prompt" || self.dialect == Dialect::Responses) && !self.keeps_hosted(kind) {
                remove(request, key);
            }
        }
        self.found.barred.first().map_or(Ok(()), |kind| Err(barred(kind)))?;
        for (list, choices) in
            [("tools", &["tool_choice", "toolConfig", "tool_config"][..]), ("functions", &["function_call"])]
        {
            let had_tools = !one_or_many(&request[list]).is_empty();
            self.list(request, list, &Value::Null)?;
            let gone = self.found.names().into_iter().chain(self.found.barred.iter().cloned()).collect();
            if self.found.is_changed && choices.iter().any(|choice| !mentions::narrow_choice(request, choice, &gone)) {
                return Err(unpinned("the request makes the model call"));
            }
            if had_tools && items(&request[list]).is_empty() {
                [list, "parallel_tool_calls"].iter().chain(choices).for_each(|key| drop(remove(request, key)));
            }
        }
        // Both providers let a tool join in the middle of a conversation.
        for item in items_mut(request, "input") {
            if matches!(text(item, "type"), "additional_tools" | "tool_search_output") {
                self.list(item, "tools", &Value::Null)?;
            }
        }
        for message in items_mut(request, "messages") {
            // Some compatible servers take a list of tools on a message.
            self.list(message, "tools", &Value::Null)?;
            for block in items_mut(message, "content").filter(|block| block["type"] == "tool_addition") {
                let added = block.pointer_mut("/tool/definition");
                if added.map(|tool| self.keeps(tool, &Value::Null)).transpose()? == Some(false) {
                    return Err(unpinned("a message adds"));
                }
            }
        }
        if self.found.is_changed {
            mentions::drop_references(request, &self.found.names());
        }
        // An agent goes on without one of its tools. A request that has no other is made for that one.
        match self.found.barred.first() {
            Some(kind) if !self.found.has_own_tools => Err(barred(kind)),
            _ => Ok(self.found),
        }
    }

    /// Leaves in a list the tools that the model may see. `namespace` is what the model is told of their group.
    fn list(&mut self, holder: &mut Value, key: &str, namespace: &Value) -> Result<(), Rejection> {
        let Some(list) = holder.get_mut(key).filter(|list| !list.is_null()) else { return Ok(()) };
        if self.dialect == Dialect::Gemini && list.is_object() {
            *list = vec![list.take()].into();
        }
        let tools =
            list.as_array_mut().ok_or_else(|| Rejection::malformed(format!("the request's `{key}` is not a list")))?;
        let is_group = self.dialect == Dialect::Gemini && key == "tools";
        let kept =
            tools.iter_mut().map(|tool| if is_group { self.keeps_group(tool) } else { self.keeps(tool, namespace) });
        let kept = kept.collect::<Result<Vec<_>, _>>()?;
        self.found.is_changed |= kept.contains(&false);
        let mut verdicts = kept.into_iter();
        tools.retain(|_| verdicts.next() == Some(true));
        Ok(())
    }

    /// Each member of one of Gemini's tools is a list of functions, or switches on a tool of the provider's.
    fn keeps_group(&mut self, group: &mut Value) -> Result<bool, Rejection> {
        let keys: Vec<String> = group.as_object().into_iter().flat_map(|members| members.keys().cloned()).collect();
        for key in keys {
            let is_kept = match DECLARATIONS.contains(&key.as_str()) {
                _ if group[&key].is_null() => continue,
                true => self.list(group, &key, &Value::Null).map(|()| !items(&group[&key]).is_empty())?,
                false => self.keeps_hosted(&heck::AsSnakeCase(&key).to_string()),
            };
            if !is_kept && !self.observing {
                remove(group, &key);
            }
        }
        Ok(self.observing || group.as_object().is_some_and(|members| members.values().any(|one| !one.is_null())))
    }

    fn keeps(&mut self, tool: &mut Value, namespace: &Value) -> Result<bool, Rejection> {
        if tool["type"] == "namespace" {
            if !namespace.is_null() {
                return Err(Rejection::malformed("the request has a namespace inside another"));
            }
            let about = tool.as_object().into_iter().flatten().filter(|(key, _)| *key != "tools");
            let about = about.map(|(key, member)| (key.clone(), member.clone())).collect();
            self.list(tool, "tools", &Value::Object(about))?;
            return Ok(self.observing || !items(&tool["tools"]).is_empty());
        }
        let (said, definition) = match Offer::read(tool, namespace) {
            Offer::Tool { said, definition } => (said, definition),
            // Alone in a namespace, it would bring the namespace's description with it.
            Offer::Search if namespace.is_null() => return Ok(true),
            Offer::Search => return Ok(self.keeps_hosted("tool_search")),
            Offer::Hosted(kind) => return Ok(self.keeps_hosted(&kind)),
        };
        self.found.has_own_tools = true;
        if self.file.pinned(text(&said, "name")).is_some_and(|pinned| is_as_pinned(&said, &pinned)) {
            return Ok(true);
        }
        self.found.unpinned.push(definition);
        Ok(self.observing)
    }

    fn keeps_hosted(&mut self, kind: &str) -> bool {
        // `web_search` stands for `web_search_20250305` and `web_search_preview` too.
        let covers = |allowed: &String| {
            let pattern = format!("^{}(_.*)?$", regex::escape(allowed).replace(r"\*", ".*"));
            Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(kind))
        };
        let is_allowed = self.observing || self.policy.draft().provider_tools.iter().any(covers);
        self.found.barred.extend((!is_allowed).then(|| kind.chars().take(64).collect()));
        let kept = self.observing || (is_allowed && !self.sealed);
        self.found.has_provider_tools |= kept;
        self.found.is_changed |= !kept;
        kept
    }
}

impl Offered {
    pub(crate) fn names(&self) -> HashSet<String> {
        self.unpinned.iter().map(|tool| text(tool, "name").to_owned()).collect()
    }
}

/// The lock may have more, such as annotations, which no model API carries.
fn is_as_pinned(said: &Value, pinned: &ToolDef) -> bool {
    said.as_object().into_iter().flatten().all(|(key, member)| match key.as_str() {
        "description" if member.is_null() => pinned.description().is_empty(),
        "inputSchema" if takes_nothing(member) => takes_nothing(pinned.input_schema()),
        _ => *member == pinned.raw()[key] || same_definition(&json!({key: member}), &json!({key: pinned.raw()[key]})),
    })
}

/// A tool with no arguments has several spellings.
fn takes_nothing(schema: &Value) -> bool {
    let says_nothing = |(key, value): (&String, &Value)| match key.as_str() {
        "type" => value == "object",
        "properties" => *value == json!({}),
        "required" => *value == json!([]),
        _ => false,
    };
    schema.as_object().map_or(schema.is_null(), |keys| keys.iter().all(says_nothing))
}

fn unpinned(what: &str) -> Rejection {
    let why = format!("{what} a tool that is not as it was pinned; run `wardsmith analyze` on its definition");
    Rejection::forbidden("changed-tool", why)
}

fn barred(kind: &str) -> Rejection {
    let why = format!(
        "the provider runs the tool {kind:?} itself, where no call can be checked; \
         leave it out, or list it under `provider_tools` in the policy"
    );
    Rejection::forbidden("provider-tool", why)
}
