//! A tool call, as a model proposed it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A tool's name and the arguments that it is to be given.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub tool: String,
    /// An object. Null stands for no arguments; any other value is refused by the decision.
    pub arguments: Value,
}

impl Call {
    pub fn new(tool: impl Into<String>, arguments: impl Into<Value>) -> Self {
        let arguments = match arguments.into() {
            Value::Null => Value::Object(Map::new()),
            given => given,
        };
        Self { tool: tool.into(), arguments }
    }
}
