//! Flattens a JSON Schema into the arguments that a policy can name.

use referencing::{Draft, Registry, Resolver};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::json;

/// Deeper arguments cannot be named in a policy; each is judged as a namesake above it, or else as its parent.
const MAX_DEPTH: usize = 5;
/// How many subschemas are looked at for one tool, which bounds recursive and exploding references.
const MAX_VISITS: usize = 20_000;
/// The address that the validator gives a schema with no `$id`.
const BASE: &str = "json-schema:///";
const ITEMS: &[&str] = &["items", "prefixItems", "additionalItems", "unevaluatedItems"];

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
    /// It is a mapping with free keys, and the arguments under it are members of its values.
    pub keyed: bool,
    /// Whether its parent requires it.
    pub required: bool,
    /// Whether one of its declared types is null.
    #[serde(skip)]
    pub nullable: bool,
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

/// The values at `path`, passing through lists and free keys and leaving out nulls. `depth` names have been passed.
pub fn select<'a>(
    value: &'a Value,
    path: &[String],
    depth: usize,
    parameters: &[Parameter],
    found: &mut Vec<&'a Value>,
) {
    match (value, path.get(depth)) {
        (Value::Null, _) => {}
        (Value::Array(items), _) => items.iter().for_each(|item| select(item, path, depth, parameters, found)),
        (_, None) => found.push(value),
        (Value::Object(members), Some(name)) => {
            let keyed = depth > 0 && parameters.iter().any(|one| one.keyed && one.path == path[..depth]);
            for (key, member) in members {
                if key == name {
                    select(member, path, depth + 1, parameters, found);
                }
                if keyed {
                    select(member, path, depth, parameters, found);
                }
            }
        }
        _ => {}
    }
}

/// A value, or the items of a list.
fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// What a schema declares.
#[derive(Debug, Default)]
pub struct Shape {
    pub parameters: Vec<Parameter>,
    /// Whether it invites arguments that it does not name.
    pub open: bool,
}

impl Shape {
    /// References are resolved by the validator's own library, so that both read the same schema. None is fetched.
    pub fn of(schema: &Value, draft: Draft) -> Result<Self, referencing::Error> {
        let registry = Registry::new().draft(draft).add(BASE, draft.create_resource_ref(schema))?.prepare()?;
        let root = Scoped { schema, resolver: registry.resolver(referencing::uri::from_str(BASE)?) };
        let mut walk = Walk { draft, visits: 0, found: Vec::new() };
        let top = walk.alternatives(vec![walk.inside(&root, schema)?])?;
        let open = top.iter().any(|Scoped { schema, .. }| {
            schema.get("additionalProperties").is_some_and(|extra| *extra != false)
                || schema.get("patternProperties").is_some()
        });
        // Breadth first, so that the bound on visits never costs a top-level argument.
        let mut level = vec![(Vec::new(), top)];
        for _ in 0..MAX_DEPTH {
            for (path, schemas) in std::mem::take(&mut level) {
                level.extend(walk.members(&path, &schemas)?);
            }
        }
        Ok(Self { parameters: walk.found, open })
    }
}

/// A subschema, and what its references are relative to.
struct Scoped<'a> {
    schema: &'a Value,
    resolver: Resolver<'a>,
}

type Schemas<'a> = Vec<Scoped<'a>>;

fn add_unseen<'a>(all: &mut Schemas<'a>, others: Schemas<'a>) {
    for other in others {
        if !all.iter().any(|known| std::ptr::eq(known.schema, other.schema)) {
            all.push(other);
        }
    }
}

struct Walk {
    draft: Draft,
    visits: usize,
    found: Vec<Parameter>,
}

impl Walk {
    fn inside<'a>(&self, parent: &Scoped<'a>, schema: &'a Value) -> Result<Scoped<'a>, referencing::Error> {
        Ok(Scoped { schema, resolver: parent.resolver.in_subresource(self.draft.create_resource_ref(schema))? })
    }

    /// The subschemas under some keywords: those that hold one or a list, and those that hold a mapping of them.
    fn under<'a>(
        &self,
        parent: &Scoped<'a>,
        held: &[&str],
        mapped: &[&str],
    ) -> Result<Schemas<'a>, referencing::Error> {
        let mut schemas: Vec<_> = held.iter().filter_map(|key| parent.schema.get(key)).flat_map(one_or_many).collect();
        schemas.extend(mapped.iter().filter_map(|key| parent.schema.get(key)?.as_object()).flat_map(Map::values));
        schemas.into_iter().filter(|schema| schema.is_object()).map(|schema| self.inside(parent, schema)).collect()
    }

    /// The schemas, and all that they refer to or combine.
    fn alternatives<'a>(&mut self, mut all: Schemas<'a>) -> Result<Schemas<'a>, referencing::Error> {
        let mut next = 0;
        while let Some(one) = all.get(next).filter(|_| self.visits < MAX_VISITS) {
            next += 1;
            self.visits += 1;
            let target = |key| one.schema.get(key).and_then(Value::as_str);
            let referred = [
                target("$ref").map(|target| one.resolver.lookup(target)),
                target("$dynamicRef").map(|target| one.resolver.lookup_dynamic_ref(target)),
                target("$recursiveRef").map(|_| one.resolver.lookup_recursive_ref()),
            ];
            let mut others = Vec::new();
            for resolved in referred.into_iter().flatten() {
                let (schema, resolver, _) = resolved?.into_inner();
                others.push(Scoped { schema, resolver });
            }
            let combined = ["anyOf", "oneOf", "allOf", "then", "else"];
            others.extend(self.under(one, &combined, &["dependentSchemas", "dependencies"])?);
            add_unseen(&mut all, others);
        }
        Ok(all)
    }

    /// Adds the schemas of a collection's contents, and of theirs in turn.
    fn pass_through<'a>(
        &mut self,
        all: &mut Schemas<'a>,
        held: &[&str],
        mapped: &[&str],
    ) -> Result<(), referencing::Error> {
        let mut next = 0;
        while let Some(one) = all.get(next).filter(|_| self.visits < MAX_VISITS) {
            next += 1;
            let inner = self.alternatives(self.under(one, held, mapped)?)?;
            add_unseen(all, inner);
        }
        Ok(())
    }

    /// Records the properties of an object, and returns each with its schemas.
    fn members<'a>(
        &mut self,
        parent: &[String],
        schemas: &[Scoped<'a>],
    ) -> Result<Vec<(Vec<String>, Schemas<'a>)>, referencing::Error> {
        let mut declared = indexmap::IndexMap::<&String, Schemas>::new();
        for one in schemas {
            for (name, schema) in one.schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
                declared.entry(name).or_default().push(self.inside(one, schema)?);
            }
        }
        let required: Vec<&Value> =
            schemas.iter().filter_map(|one| one.schema.get("required")?.as_array()).flatten().collect();
        let mut members = Vec::new();
        for (name, declared) in declared {
            if self.visits >= MAX_VISITS && !parent.is_empty() {
                break;
            }
            let mut all = self.alternatives(declared)?;
            self.pass_through(&mut all, ITEMS, &[])?;
            let path = [parent, std::slice::from_ref(name)].concat();
            let own: Vec<&Value> = all.iter().map(|one| one.schema).collect();
            self.pass_through(&mut all, &[ITEMS, &["additionalProperties"]].concat(), &["patternProperties"])?;
            let keyed = all.iter().skip(own.len()).any(|one| one.schema.get("properties").is_some());
            self.found
                .push(Parameter { keyed, ..describe(path.clone(), &own, required.iter().any(|key| *key == name)) });
            members.push((path, all));
        }
        Ok(members)
    }
}

fn describe(path: Vec<String>, schemas: &[&Value], required: bool) -> Parameter {
    let each = |key: &'static str| schemas.iter().filter_map(move |schema| schema.get(key));
    let text = |key| each(key).find_map(Value::as_str).map(str::to_owned);
    let names: Vec<&Value> = each("type").flat_map(one_or_many).collect();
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
        list: names.iter().any(|name| *name == "array") || ITEMS.iter().any(|key| each(key).next().is_some()),
        keyed: false,
        required,
        nullable: names.iter().any(|name| *name == "null"),
        description: text("description").unwrap_or_default(),
        format: text("format"),
        default: each("default").next().cloned(),
        constrained: !choices.is_empty() || ["pattern", "maximum", "maxItems"].iter().any(|k| each(k).next().is_some()),
        choices,
    }
}

/// Reads arguments as lenient tools do: `"200"` as 200, `"false"` as false, JSON text as the list or object that it
/// spells, null as an optional argument left out, and null for a list as no items.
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
            let required = find(path).filter(|parameter| parameter.required);
            path.pop();
            // A strict schema lists every argument as required, so a model has only null to leave one out with.
            if member.is_null() && required.is_some_and(|parameter| parameter.list && !parameter.nullable) {
                *member = Value::Array(Vec::new());
            }
            required.is_some() || !member.is_null()
        }),
        _ => {}
    }
}
