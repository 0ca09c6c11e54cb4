//! One tool's definition, kept whole, and the check of arguments against its schema.

use std::borrow::Cow;
use std::sync::Arc;

use jsonschema::{Draft, PatternOptions, Validator};
use serde_json::{Value, json};

use crate::shape::{self, Parameter, Shape};
use crate::{json, nearest};

/// A tool as its server defines it. Cheap to clone.
#[derive(Debug, Clone)]
pub struct ToolDef(Arc<Definition>);

#[derive(Debug)]
struct Definition {
    raw: Value,
    name: String,
    digest: String,
    schema: Value,
    shape: Shape,
    validator: Validator,
}

/// Why a JSON value is not a usable tool definition.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("a tool must be a mapping with a `name`")]
    Unnamed,
    #[error("the input schema of tool `{tool}` cannot be used: {cause}")]
    Schema { tool: String, cause: String },
}

impl ToolDef {
    /// Takes one entry of an MCP `tools/list` result. No `$ref` is ever fetched.
    pub fn new(raw: Value) -> Result<Self, ToolError> {
        let name = raw.get("name").and_then(Value::as_str).filter(|name| !name.trim().is_empty());
        let name = name.ok_or(ToolError::Unnamed)?.to_owned();
        let unusable = |cause: String| ToolError::Schema { tool: name.clone(), cause };
        let schema = match raw.get("inputSchema") {
            None | Some(Value::Null) => json!({"type": "object"}),
            Some(schema @ Value::Object(_)) => schema.clone(),
            Some(_) => return Err(unusable("it is not a mapping".into())),
        };
        let options = jsonschema::options()
            .should_validate_formats(false)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(100_000));
        let validator = options.build(&schema).or_else(|error| {
            // Older servers write an older draft without naming it.
            let older = [Draft::Draft7, Draft::Draft4].into_iter().filter(|_| schema.get("$schema").is_none());
            let mut built = older.filter_map(|draft| options.clone().with_draft(draft).build(&schema).ok());
            built.next().ok_or_else(|| unusable(format!("{error} (at `{}`)", error.instance_path())))
        })?;
        let shape = Shape::of(&schema, validator.draft()).map_err(|error| unusable(error.to_string()))?;
        Ok(Self(Arc::new(Definition { digest: json::digest(&raw), raw, name, schema, shape, validator })))
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn description(&self) -> &str {
        self.0.raw.get("description").and_then(Value::as_str).unwrap_or_default()
    }

    /// The definition exactly as given, unknown fields included.
    pub fn raw(&self) -> &Value {
        &self.0.raw
    }

    pub fn input_schema(&self) -> &Value {
        &self.0.schema
    }

    /// The SHA-256 of the whole definition, so that any change to it shows.
    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    /// Every argument, nested ones too, each after its parent.
    pub fn parameters(&self) -> &[Parameter] {
        &self.0.shape.parameters
    }

    /// The argument at a dotted path. Lists are passed through: `files.path` and `files[].path` are the same.
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        let name = name.replace("[]", "");
        self.parameters().iter().find(|parameter| parameter.name() == name)
    }

    /// The fields of the tool's declared result, if it declares one.
    pub fn result_fields(&self) -> Vec<Parameter> {
        let shape = |schema| Shape::of(schema, Draft::default().detect(schema)).ok();
        self.0.raw.get("outputSchema").and_then(shape).unwrap_or_default().parameters
    }

    /// The arguments as the tool will read them, or why they are outside its schema. The reason quotes no value.
    pub fn conform<'a>(&self, arguments: &'a Value) -> Result<Cow<'a, Value>, String> {
        let Value::Object(given) = arguments else {
            return Err("the arguments are not an object".into());
        };
        let declared = || self.parameters().iter().filter(|p| p.path.len() == 1).map(|p| p.path[0].as_str());
        // A tool may honour an argument that it never declared, such as a blind copy, and no rule would see it.
        let undeclared = given.iter().find(|(key, value)| !value.is_null() && !declared().any(|name| name == *key));
        if let Some((key, _)) = undeclared.filter(|_| !self.0.shape.open) {
            return Err(match nearest(key, declared()) {
                Some(name) => format!("an argument is not in the tool's schema; the nearest is `{name}`"),
                None => "an argument is not in the tool's schema".into(),
            });
        }
        if self.0.validator.is_valid(arguments) {
            return Ok(Cow::Borrowed(arguments));
        }
        let mut coerced = arguments.clone();
        shape::coerce(&mut coerced, &mut Vec::new(), self.parameters());
        match self.0.validator.validate(&coerced) {
            Ok(()) => Ok(Cow::Owned(coerced)),
            Err(error) => {
                let place = error.instance_path().as_str().split('/').nth(1).unwrap_or_default();
                Err(match declared().find(|name| *name == place) {
                    Some(name) => format!("`{name}` breaks the `{}` of the tool's schema", error.kind().keyword()),
                    None => match self.parameters().iter().find(|p| p.is_missing_from(&coerced)) {
                        Some(missing) => format!("the required argument `{}` is missing", missing.name()),
                        None => format!("the arguments break the `{}` of the tool's schema", error.kind().keyword()),
                    },
                })
            }
        }
    }
}
