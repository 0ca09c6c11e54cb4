//! One small change to a policy, said as a person would make it in the file.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use wardsmith_policy::Policy;
use wardsmith_policy::draft::Draft;

use crate::flow::flow;

/// A change at one place in `policy.yaml`. It serialises as its sentence.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Edit {
    /// Keys from the top of the file; a rule or budget is named by its id. Never empty.
    pub path: Vec<String>,
    pub change: Change,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Change {
    Set(Value),
    /// To a list.
    Add(Value),
    /// From a list: an item, or the rule with this id.
    Take(Value),
    Remove,
}

impl Edit {
    pub fn new(path: &[&str], change: Change) -> Self {
        Self { path: path.iter().map(|key| key.to_string()).collect(), change }
    }

    pub fn set(path: &[&str], value: impl Serialize) -> Self {
        Self::new(path, Change::Set(json!(value)))
    }

    pub fn add(path: &[&str], value: impl Serialize) -> Self {
        Self::new(path, Change::Add(json!(value)))
    }

    /// The one tool whose entry it changes.
    pub fn tool(&self) -> Option<&str> {
        self.path.get(1).filter(|_| self.path[0] == "tools").map(String::as_str)
    }

    /// The edited policy. None if the edit changes nothing, or the result does not load.
    pub fn apply(&self, policy: &Policy) -> Option<Policy> {
        let mut draft = policy.draft().clone();
        match self.tool() {
            Some(name) => {
                let tool = draft.tools.get_mut(name)?;
                *tool = serde_json::from_value(self.change.make(json!(tool), &self.path[2..])?).ok()?;
            }
            None => draft = serde_json::from_value::<Draft>(self.change.make(json!(draft), &self.path)?).ok()?,
        }
        (draft != *policy.draft()).then(|| Policy::check(&draft, policy.lock()).ok())?.map(|(policy, _)| policy)
    }
}

impl Change {
    fn make(&self, mut whole: Value, path: &[String]) -> Option<Value> {
        let (last, parents) = path.split_last()?;
        let mut place = &mut whole;
        for key in parents {
            place = match place {
                Value::Array(items) => items.iter_mut().find(|item| item["id"] == **key)?,
                other => other.as_object_mut()?.entry(key).or_insert_with(|| json!({})),
            };
        }
        let members = place.as_object_mut()?;
        match self {
            Self::Set(value) => drop(members.insert(last.clone(), value.clone())),
            Self::Remove => drop(members.shift_remove(last)),
            Self::Take(value) => {
                members.get_mut(last)?.as_array_mut()?.retain(|item| item != value && item["id"] != *value)
            }
            Self::Add(value) => {
                let items = members.get_mut(last)?.as_array_mut().filter(|items| !items.contains(value))?;
                items.push(value.clone());
            }
        }
        Some(whole)
    }
}

impl fmt::Display for Edit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = self.path.join(".");
        match &self.change {
            Change::Set(value) => write!(formatter, "set `{place}` to `{}`", flow(value)),
            Change::Add(value) => write!(formatter, "add `{}` to `{place}`", flow(value)),
            Change::Take(value) => write!(formatter, "take `{}` out of `{place}`", flow(value)),
            Change::Remove => write!(formatter, "remove `{place}`"),
        }
    }
}

impl Serialize for Edit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
