//! Flattens a JSON Schema into the arguments that a policy can name.

use serde::Serialize;
use serde_json::Value;

use crate::json;

/// Deeper arguments cannot be named in a policy; they are judged as part of their parent.
const MAX_DEPTH: usize = 5;
/// How many subschemas are looked at for one tool, which bounds recursive and exploding references.
const MAX_VISITS: usize = 20_000;

/// A type that a schema can declare.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JsonType {
    String,
    Integer,
    Number,
    Boolean,
    Object,
    Null,
}

/// One argument. For a list, `types`, `choices` and the rest describe its items.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Parameter {
    pub path: Vec<String>,
    /// Empty where the schema allows anything.
    pub types: Vec<JsonType>,
    pub list: bool,
    /// Whether its parent requires it.
    pub required: bool,
    pub description: String,
    pub format: Option<String>,
    /// The only values allowed, where the schema lists them.
    pub choices: Vec<Value>,
    pub default: Option<Value>,
    /// Whether the schema narrows it by a pattern, bound or list of choices.
    pub constrained: bool,
}

impl Parameter {
    /// The dotted path by which a policy names it.
    pub fn name(&self) -> String {
        self.path.join(".")
    }

    pub fn may_be(&self, wanted: JsonType) -> bool {
        self.types.is_empty() || self.types.contains(&wanted)
    }

    pub fn may_be_numeric(&self) -> bool {
        self.may_be(JsonType::Number) || self.may_be(JsonType::Integer)
    }

    pub(crate) fn is_missing_from(&self, arguments: &Value) -> bool {
        self.required && matches!(&self.path[..], [name] if arguments.get(name).is_none())
    }
}

/// The values at `path`, passing through lists and leaving out nulls.
pub(crate) fn select<'a>(value: &'a Value, path: &[String], found: &mut Vec<&'a Value>) {
    match (value, path.split_first()) {
        (Value::Null, _) => {}
        (Value::Array(items), _) => items.iter().for_each(|item| select(item, path, found)),
        (_, None) => found.push(value),
        (_, Some((key, rest))) => value.get(key).into_iter().for_each(|member| select(member, rest, found)),
    }
}

pub(crate) fn parameters(schema: &Value) -> Vec<Parameter> {
    let mut walk = Walk { root: schema, visits: 0, found: Vec::new() };
    // Breadth first, so that the bound on visits never costs a top-level argument.
    let mut level = vec![(Vec::new(), walk.alternatives(&[schema]))];
    for _ in 0..MAX_DEPTH {
        level = level.into_iter().flat_map(|(path, schemas)| walk.members(&path, &schemas)).collect();
    }
    walk.found
}

pub(crate) fn is_open(schema: &Value) -> bool {
    let alternatives = Walk { root: schema, visits: 0, found: Vec::new() }.alternatives(&[schema]);
    alternatives.iter().any(|schema| {
        schema.get("additionalProperties").is_some_and(|extra| *extra != false)
            || schema.get("patternProperties").is_some()
    })
}

struct Walk<'a> {
    root: &'a Value,
    visits: usize,
    found: Vec<Parameter>,
}

impl<'a> Walk<'a> {
    /// The schemas, and all that they refer to or combine.
    fn alternatives(&mut self, schemas: &[&'a Value]) -> Vec<&'a Value> {
        let mut all = schemas.to_vec();
        let mut next = 0;
        while let Some(&schema) = all.get(next).filter(|_| self.visits < MAX_VISITS) {
            next += 1;
            self.visits += 1;
            let pointer = schema.get("$ref").and_then(Value::as_str).and_then(|target| target.strip_prefix('#'));
            let referred = pointer.and_then(|pointer| self.root.pointer(pointer));
            let combined = ["anyOf", "oneOf", "allOf"].into_iter().filter_map(|key| schema.get(key)?.as_array());
            let branches = ["then", "else"].into_iter().filter_map(|key| schema.get(key));
            for other in referred.into_iter().chain(combined.flatten()).chain(branches) {
                if !all.iter().any(|known| std::ptr::eq(*known, other)) {
                    all.push(other);
                }
            }
        }
        all
    }

    /// Records the properties of an object, and returns each with its schemas.
    fn members(&mut self, parent: &[String], schemas: &[&'a Value]) -> Vec<(Vec<String>, Vec<&'a Value>)> {
        let mut declared = indexmap::IndexMap::<&String, Vec<&Value>>::new();
        for (name, schema) in schemas.iter().filter_map(|schema| schema.get("properties")?.as_object()).flatten() {
            declared.entry(name).or_default().push(schema);
        }
        let required: Vec<&Value> = schemas.iter().filter_map(|s| s.get("required")?.as_array()).flatten().collect();
        let mut members = Vec::new();
        for (name, declared) in declared {
            if self.visits >= MAX_VISITS && !parent.is_empty() {
                break;
            }
            let mut all = self.alternatives(&declared);
            let items: Vec<&Value> = all.iter().filter_map(|schema| schema.get("items")).collect();
            all.extend(self.alternatives(&items));
            let path = [parent, std::slice::from_ref(name)].concat();
            self.found.push(describe(path.clone(), &all, required.iter().any(|key| *key == name)));
            members.push((path, all));
        }
        members
    }
}

fn describe(path: Vec<String>, schemas: &[&Value], required: bool) -> Parameter {
    let each = |key: &'static str| schemas.iter().filter_map(move |schema| schema.get(key));
    let text = |key| each(key).find_map(Value::as_str).map(str::to_owned);
    let mut names = Vec::new();
    each("type").for_each(|declared| select(declared, &[], &mut names));
    let mut types = Vec::new();
    for name in names.iter().filter_map(|name| name.as_str()) {
        let declared = match name {
            "string" => JsonType::String,
            "integer" => JsonType::Integer,
            "number" => JsonType::Number,
            "boolean" => JsonType::Boolean,
            "object" => JsonType::Object,
            "null" => JsonType::Null,
            _ => continue,
        };
        if !types.contains(&declared) {
            types.push(declared);
        }
    }
    if types == [JsonType::Null] {
        types.clear();
    }
    let listed = |schema: &&Value| schema.get("enum").or(schema.get("const")).is_some();
    let free_text = schemas.len() > 1 && schemas.iter().any(|schema| schema["type"] == "string" && !listed(schema));
    let choices = each("enum").filter_map(Value::as_array).flatten().chain(each("const"));
    let choices: Vec<Value> = choices.filter(|_| !free_text).cloned().collect();
    Parameter {
        path,
        types,
        list: names.iter().any(|name| *name == "array") || each("items").next().is_some(),
        required,
        description: text("description").unwrap_or_default(),
        format: text("format"),
        default: each("default").next().cloned(),
        constrained: !choices.is_empty() || ["pattern", "maximum", "maxItems"].iter().any(|k| each(k).next().is_some()),
        choices,
    }
}

/// Reads arguments as lenient tools do: `"200"` as 200, `"false"` as false, JSON text as the list or object that it
/// spells, and null as an optional argument left out.
pub(crate) fn coerce(value: &mut Value, path: &mut Vec<String>, parameters: &[Parameter]) {
    let find = |path: &[String]| parameters.iter().find(|parameter| parameter.path == path);
    if let (Some(parameter), Value::String(text)) = (find(path), &*value) {
        let spelled = match text.trim() {
            "True" => Some(Value::Bool(true)),
            "False" => Some(Value::Bool(false)),
            text => json::parse(text).ok(),
        };
        let fits = |spelled: &Value| match spelled {
            Value::Array(_) => parameter.list,
            _ if parameter.may_be(JsonType::String) => false,
            Value::Number(_) => parameter.may_be_numeric(),
            Value::Bool(_) => parameter.may_be(JsonType::Boolean),
            Value::Object(_) => parameter.may_be(JsonType::Object),
            Value::Null => parameter.may_be(JsonType::Null),
            Value::String(_) => false,
        };
        if let Some(spelled) = spelled.filter(fits) {
            *value = spelled;
        }
    }
    match value {
        Value::Number(number) if find(path).is_some_and(|p| !p.may_be_numeric() && p.may_be(JsonType::String)) => {
            *value = Value::String(number.to_string());
        }
        Value::Array(items) => items.iter_mut().for_each(|item| coerce(item, path, parameters)),
        Value::Object(members) => members.retain(|key, member| {
            path.push(key.clone());
            coerce(member, path, parameters);
            let required = find(path).is_some_and(|parameter| parameter.required);
            path.pop();
            required || !member.is_null()
        }),
        _ => {}
    }
}
