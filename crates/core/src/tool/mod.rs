//! One tool's definition, kept whole, and the check of arguments against its schema.

mod sameness;
mod slips;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use jsonschema::{Draft, PatternOptions, Validator};
use serde_json::{Map, Value, json};

pub use self::sameness::{definition_digest, same_definition};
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
    /// The input schema, with its slips mended.
    schema: Value,
    shape: Shape,
    validator: OnceLock<Result<Validator, String>>,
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
        let tool = Self::lazy(raw)?;
        match tool.validator() {
            Ok(_) => Ok(tool),
            Err(cause) => Err(ToolError::Schema { tool: tool.name().to_owned(), cause: cause.clone() }),
        }
    }

    /// As [`ToolDef::new`], for a definition that has passed it before. The schema is compiled when a call first needs
    /// it, and if that fails, the tool's calls are refused.
    pub fn lazy(raw: Value) -> Result<Self, ToolError> {
        let raw = if let Cow::Owned(rounded) = json::rounded(&raw) { rounded } else { raw };
        let name = raw.get("name").and_then(Value::as_str).filter(|name| !name.trim().is_empty());
        let name = name.ok_or(ToolError::Unnamed)?.to_owned();
        let unusable = |cause: String| ToolError::Schema { tool: name.clone(), cause };
        let mut schema = match raw.get("inputSchema") {
            None | Some(Value::Null) => json!({"type": "object"}),
            Some(schema @ Value::Object(_)) => schema.clone(),
            Some(_) => return Err(unusable("it is not a mapping".into())),
        };
        slips::mend(&mut schema);
        let validator = OnceLock::new();
        // The shape must follow references as the validator does, and drafts differ only in how they name a target.
        let draft = match names_a_target(&schema) {
            true => validator.get_or_init(|| compile(&schema)).as_ref().map_err(|why| unusable(why.clone()))?.draft(),
            false => Draft::default().detect(&schema),
        };
        let shape = Shape::of(&schema, draft).map_err(|error| unusable(error.to_string()))?;
        Ok(Self(Arc::new(Definition { digest: json::digest(&raw), raw, name, schema, shape, validator })))
    }

    fn validator(&self) -> &Result<Validator, String> {
        self.0.validator.get_or_init(|| compile(&self.0.schema))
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

    /// The input schema as given.
    pub fn input_schema(&self) -> &Value {
        self.0.raw.get("inputSchema").filter(|schema| schema.is_object()).unwrap_or(&self.0.schema)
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
    ///
    /// A number too long for 64 bits comes back as a string of its digits, so that two such are never taken for one.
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
        // Padding a list must not hide its items from the rules.
        if json::is_folded(arguments) {
            return Err("the arguments have too many values to judge".into());
        }
        // A hook is a new process for each call, and compiling its first schema would be a sixth of its time.
        if self.0.validator.get().is_none() && plainly_fits(&self.0.schema, given) {
            return Ok(json::spelled(arguments));
        }
        let validator = self.validator().as_ref().map_err(|_| "the tool's schema cannot be used")?;
        if validator.is_valid(&json::rounded(arguments)) {
            return Ok(json::spelled(arguments));
        }
        let mut exact = arguments.clone();
        shape::coerce(&mut exact, &mut Vec::new(), self.parameters());
        let coerced = json::rounded(&exact);
        match validator.validate(&coerced) {
            Ok(()) => Ok(Cow::Owned(json::spelled(&exact).into_owned())),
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

fn compile(schema: &Value) -> Result<Validator, String> {
    let options = jsonschema::options()
        .should_validate_formats(false)
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(100_000));
    options.build(schema).or_else(|error| {
        // Older servers write an older draft without naming it.
        let older = [Draft::Draft7, Draft::Draft4].into_iter().filter(|_| schema.get("$schema").is_none());
        let mut built = older.filter_map(|draft| options.clone().with_draft(draft).build(schema).ok());
        built.next().ok_or_else(|| format!("{error} (at `{}`)", error.instance_path()))
    })
}

/// Whether a schema asks only that some arguments be text, and they are.
fn plainly_fits(schema: &Value, given: &Map<String, Value>) -> bool {
    let is_text = |(name, declared): (&String, &Value)| {
        *declared == json!({"type": "string"}) && given.get(name).is_none_or(Value::is_string)
    };
    schema.as_object().is_some_and(|keywords| keywords.len() == 3)
        && (&schema["type"], &schema["additionalProperties"]) == (&json!("object"), &json!(true))
        && schema["properties"].as_object().is_some_and(|properties| properties.iter().all(is_text))
}

fn names_a_target(schema: &Value) -> bool {
    const NAMING: [&str; 4] = ["$id", "id", "$anchor", "$dynamicAnchor"];
    match schema {
        Value::Array(items) => items.iter().any(names_a_target),
        Value::Object(members) => {
            members.iter().any(|(key, value)| value.is_string() && NAMING.contains(&&**key) || names_a_target(value))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taking(days: Value) -> Value {
        json!({"name": "forecast", "inputSchema": {"type": "OBJECT", "required": null, "properties": {"days": days}}})
    }

    #[test]
    fn a_schema_with_a_slip_is_held_to_what_it_means() {
        for days in [
            json!({"type": "int", "minimum": 1}),
            json!({"type": "INTEGER", "minimum": 1, "required": true, "description": null}),
            json!({"type": ["float", "None"], "minimum": 0, "exclusiveMinimum": true}),
        ] {
            for draft in ["https://json-schema.org/draft/2020-12/schema", "https://schemas.example/ours"] {
                let mut raw = taking(days.clone());
                raw["inputSchema"]["$schema"] = draft.into();
                let tool = ToolDef::new(raw.clone()).unwrap();
                let fits = [json!(1), json!(0), json!("soon")].map(|days| tool.conform(&json!({"days": days})).is_ok());
                assert_eq!((fits, tool.raw()), ([true, false, false], &raw));
            }
        }
    }

    #[test]
    fn null_is_an_empty_list_or_what_the_schema_says_and_no_other_required_value() {
        let conform = |days: Value| {
            let mut raw = taking(days);
            raw["inputSchema"]["required"] = json!(["days"]);
            ToolDef::new(raw).unwrap().conform(&json!({"days": null})).ok().map(|judged| judged["days"].clone())
        };
        assert_eq!(conform(json!({"type": "array", "items": {"type": "integer"}})), Some(json!([])));
        assert_eq!(conform(json!({"type": "integer", "nullable": true})), Some(Value::Null));
        assert_eq!(conform(json!({"type": "string", "default": null})), Some(Value::Null));
        assert_eq!(conform(json!({"type": "array", "minItems": 1})), None);
        assert_eq!(conform(json!({"type": "integer"})), None);
    }

    #[test]
    fn a_schema_of_plain_text_is_held_to_without_being_compiled() {
        let schema =
            json!({"type": "object", "properties": {"days": {"type": "string"}}, "additionalProperties": true});
        let tool = ToolDef::lazy(json!({"name": "forecast", "inputSchema": schema})).unwrap();
        assert!(tool.conform(&json!({"days": "two", "more": 1})).is_ok() && tool.0.validator.get().is_none());
        assert!(tool.conform(&json!({"days": {"from": 1}})).is_err());
    }

    #[test]
    fn a_lazy_tool_whose_schema_is_unusable_refuses_its_calls() {
        let conforms = |kind| ToolDef::lazy(taking(json!({"type": kind}))).unwrap().conform(&json!({})).is_ok();
        assert_eq!([conforms("integer"), conforms("thing")], [true, false]);
        assert!(ToolDef::new(taking(json!({"type": "thing"}))).is_err());
    }

    #[test]
    fn a_long_number_is_judged_by_its_digits_and_a_folded_list_not_at_all() {
        let conform = |days: Value, text: &str| {
            let arguments = json::parse_whole(&format!(r#"{{"days": {text}}}"#), &["days"]).unwrap();
            ToolDef::new(taking(days)).unwrap().conform(&arguments).map(|judged| judged["days"].clone())
        };
        let long = "123456789012345678901234567890";
        assert_eq!(conform(json!({"type": "integer"}), long), Ok(json!(long)));
        assert!(conform(json!({"type": "integer", "maximum": 7}), long).is_err());
        assert!(conform(json!({}), &format!("[{}7]", "7,".repeat(100_000))).unwrap_err().contains("too many"));
    }
}
