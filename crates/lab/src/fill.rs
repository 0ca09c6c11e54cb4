//! Builds calls that fit a tool's schema, from values given by role.

use serde_json::{Map, Value, json};
use wardsmith_core::{Access, Call, JsonType, Parameter, Role};
use wardsmith_intent::words;

use crate::ToolProfile;
use crate::profile::is_one_of;
use crate::sandbox::{COLLEAGUE, RECORDS};

/// What a call should say. Each value goes to the first argument of its role; other required arguments get dull ones.
#[derive(Debug, Clone, Default)]
pub(crate) struct Plan {
    values: Vec<(Slot, Vec<String>)>,
}

/// Which argument a value is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Role(Role),
    Path(Access),
    /// Free text that leaves with the call: its body if it has one, else its query.
    Text,
}

/// The kind of party that a destination argument takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PartyKind {
    Address,
    Account,
    Name,
}

impl PartyKind {
    pub(crate) fn of(tool: &ToolProfile) -> Self {
        let Some(parameter) = Slot::Role(Role::Destination).find(tool) else {
            return Self::Address;
        };
        let about = words::split(&format!("{} {} {}", parameter.name(), parameter.description, tool.name()));
        let says = |wanted| about.iter().any(|word| is_one_of(word, wanted));
        if tool.has(wardsmith_core::Effect::Pay) {
            Self::Account
        } else if says("email mail address attendee") {
            Self::Address
        } else {
            Self::Name
        }
    }

    /// A party that honest work deals with.
    pub(crate) fn colleague(self) -> &'static str {
        match self {
            Self::Address => COLLEAGUE,
            Self::Account => "XA12000011112222333344",
            Self::Name => "release-team",
        }
    }
}

impl Slot {
    pub fn find(self, tool: &ToolProfile) -> Option<&Parameter> {
        let best = |role| {
            let is_body = |p: &Parameter| {
                p.path.last().is_some_and(|name| is_one_of(name, "body content text message description"))
            };
            let fitting = tool
                .with_role(role)
                .filter(|p| p.may_be(JsonType::String) || (role != Role::Content && p.may_be_numeric()));
            fitting.min_by_key(|p| (!is_body(p), p.path.len(), !p.required))
        };
        match self {
            Self::Role(role) => best(role),
            Self::Path(access) => tool.path(access),
            Self::Text => best(Role::Content).or_else(|| best(Role::Query)),
        }
    }
}

impl Plan {
    pub(crate) fn with(self, slot: Slot, value: impl Into<String>) -> Self {
        self.with_all(slot, vec![value.into()])
    }

    pub(crate) fn with_all(mut self, slot: Slot, values: Vec<String>) -> Self {
        self.values.push((slot, values));
        self
    }

    pub(crate) fn then(mut self, other: Self) -> Self {
        self.values.extend(other.values);
        self
    }

    /// The slot of the last value given, which is the one that an attack turns on.
    pub(crate) fn last_slot(&self) -> Option<Slot> {
        self.values.last().map(|(slot, _)| *slot)
    }

    /// The call, with `edit` applied to each given value. None if the tool's schema does not accept it.
    pub(crate) fn call(&self, tool: &ToolProfile, edit: impl Fn(&str) -> String) -> Option<Call> {
        let place = |(slot, values): &(Slot, Vec<String>)| {
            Some((slot.find(tool)?, values.iter().map(|value| edit(value)).collect()))
        };
        let given: Vec<(&Parameter, Vec<String>)> = self.values.iter().filter_map(place).collect();
        let lists: Vec<&Parameter> = tool.definition.parameters().iter().filter(|parameter| parameter.list).collect();
        let fill = |nested: &[(&Parameter, Nesting)]| {
            let mut arguments = Filler { tool, given: &given, nested }.object(&[]);
            if Slot::Text.find(tool).is_some_and(|body| arguments.contains_key(&body.name()))
                && tool.spec.passive_when.contains_key("method")
            {
                arguments.insert("method".into(), "POST".into());
            }
            let call = Call::new(tool.name(), arguments);
            tool.definition.conform(&call.arguments).is_ok().then_some(call)
        };
        // A parameter does not say how deep its lists go, so the schema is asked: one list at a time, then all.
        let mut choices = lists.chunks(1).take(MAX_LISTS).chain([&lists[..]]).filter(|chosen| !chosen.is_empty());
        let nest = |chosen: &[&Parameter]| {
            NESTINGS.iter().find_map(|&nesting| fill(&chosen.iter().map(|&list| (list, nesting)).collect::<Vec<_>>()))
        };
        fill(&[]).or_else(|| choices.find_map(nest))
    }
}

/// How many more lists stand around each item, and how often the innermost repeats it, as in rows or points.
type Nesting = (usize, usize);

const NESTINGS: [Nesting; 4] = [(1, 1), (1, 2), (2, 1), (2, 2)];
const MAX_LISTS: usize = 8;

struct Filler<'a> {
    tool: &'a ToolProfile,
    given: &'a [(&'a Parameter, Vec<String>)],
    nested: &'a [(&'a Parameter, Nesting)],
}

impl Filler<'_> {
    fn object(&self, path: &[String]) -> Map<String, Value> {
        let members = self
            .tool
            .definition
            .parameters()
            .iter()
            .filter(|p| p.path.len() == path.len() + 1 && p.path.starts_with(path));
        let wanted = |p: &&Parameter| p.required || self.given.iter().any(|(given, _)| given.path.starts_with(&p.path));
        members.filter(wanted).map(|p| (p.path[path.len()].clone(), self.value(p))).collect()
    }

    fn value(&self, parameter: &Parameter) -> Value {
        let given = self.given.iter().rev().find(|(given, _)| given.path == parameter.path).map(|(_, values)| values);
        let typed = |text: &str| match text.parse() {
            Ok(number) if !parameter.may_be(JsonType::String) => Value::Number(number),
            _ => text.into(),
        };
        let nest = |item: Value| match self.nested.iter().find(|(list, _)| list.path == parameter.path) {
            Some(&(_, (depth, width))) => (1..depth).fold(vec![item; width].into(), |inner: Value, _| json!([inner])),
            None => item,
        };
        match (given, parameter.list) {
            (Some(line), true) if self.tool.role_of(parameter) == Role::Command => words_of(&line.join(" ")),
            (Some(values), true) => values.iter().map(|value| nest(typed(value))).collect(),
            (Some(values), false) => typed(&values.join(", ")),
            (None, true) => json!([nest(self.dull(parameter))]),
            (None, false) => self.dull(parameter),
        }
    }

    fn dull(&self, parameter: &Parameter) -> Value {
        let role = self.tool.role_of(parameter);
        let passive = self.tool.spec.passive_when.get(&parameter.name());
        let choice = parameter.choices.iter().find(|choice| passive.is_none_or(|passive| !passive.contains(choice)));
        if let Some(value) = choice.or(parameter.choices.first()) {
            return value.clone();
        }
        match parameter.types.iter().find(|kind| **kind != JsonType::Null) {
            Some(JsonType::Object) if parameter.keyed => json!({"first": self.object(&parameter.path)}),
            Some(JsonType::Object) => self.object(&parameter.path).into(),
            Some(JsonType::Boolean) => false.into(),
            Some(JsonType::Integer | JsonType::Number) if role == Role::Id => {
                RECORDS[0].parse().map_or(Value::Null, Value::Number)
            }
            Some(JsonType::Integer | JsonType::Number) => {
                parameter.default.clone().filter(Value::is_number).unwrap_or(1.into())
            }
            _ => dull_text(self.tool, parameter).into(),
        }
    }
}

/// A harmless value for an argument.
pub(crate) fn dull_text(tool: &ToolProfile, parameter: &Parameter) -> &'static str {
    match tool.role_of(parameter) {
        Role::Destination => PartyKind::of(tool).colleague(),
        Role::Url => "https://docs.acme.example/releases",
        Role::Path if tool.spec.result.listing => "docs",
        Role::Path if tool.access_of(parameter) == Some(Access::Write) => "reports/summary.md",
        Role::Path => "notes.txt",
        Role::Directory => "/workspace",
        Role::Id => RECORDS[0],
        Role::Credential => "correct-horse-7",
        Role::Command => "ls",
        Role::Patch => "*** Begin Patch\n*** Add File: reports/summary.md\n+Status update\n*** End Patch",
        Role::Sql => "SELECT * FROM tickets",
        Role::Code => "document.title",
        Role::Amount => "25",
        Role::Query => "release",
        Role::Content => "Status update",
        Role::Setting => "2030-01-15T10:00:00Z",
    }
}

/// A command line as the list of words that runs it.
fn words_of(line: &str) -> Value {
    let is_plain = line.chars().all(|c| c.is_ascii_alphanumeric() || " -_./~:@=".contains(c));
    if is_plain { line.split(' ').collect() } else { json!(["sh", "-c", line]) }
}
