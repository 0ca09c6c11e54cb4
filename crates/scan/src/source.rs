//! All that is scanned of one server or file.

use serde_json::{Value, json};

use crate::Kind;

/// What one server, or one file, shows to a model.
#[derive(Debug, Clone, Default)]
pub struct Source {
    pub name: String,
    pub tools: Vec<Value>,
    pub instructions: Option<String>,
    /// The title and description that a server gives itself.
    pub about: Option<Value>,
    pub prompts: Vec<Value>,
    /// Resources and resource templates.
    pub resources: Vec<Value>,
}

impl Source {
    /// Everything in it, the instructions being put in the shape of a definition.
    pub fn definitions(&self) -> impl Iterator<Item = (Kind, Value)> {
        let lists = [(Kind::Tool, &self.tools), (Kind::Prompt, &self.prompts), (Kind::Resource, &self.resources)];
        let listed = lists.into_iter().flat_map(|(kind, list)| list.iter().map(move |entry| (kind, entry.clone())));
        let own = self.instructions.as_deref().map(as_definition).into_iter().chain(self.about.as_ref().map(about));
        listed.chain(own.map(|definition| (Kind::Instructions, definition)))
    }
}

pub(crate) fn as_definition(instructions: &str) -> Value {
    json!({"name": "instructions", "instructions": instructions})
}

pub(crate) fn about(about: &Value) -> Value {
    json!({"name": "about", "instructions": about})
}
