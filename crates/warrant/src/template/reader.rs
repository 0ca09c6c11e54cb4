//! Walks a template's YAML, and gathers every problem with its place in one pass.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use wardsmith_core::Diagnostic;
use wardsmith_core::yaml::Outline;

use super::facts::FactType;

/// A value, and the keys that lead to it.
#[derive(Clone)]
pub(super) struct Node<'a> {
    pub json: &'a Json,
    path: Vec<String>,
}

impl<'a> Node<'a> {
    pub(super) fn root(json: &'a Json) -> Self {
        Self { json, path: Vec::new() }
    }

    pub(super) fn get(&self, key: &str) -> Option<Self> {
        self.json.get(key).map(|json| self.child(key, json))
    }

    /// The members of a list. Anything else stands for a list of one.
    pub(super) fn items(&self) -> Vec<Self> {
        match self.json {
            Json::Array(items) => {
                items.iter().enumerate().map(|(index, json)| self.child(&index.to_string(), json)).collect()
            }
            _ => vec![self.clone()],
        }
    }

    fn child(&self, key: &str, json: &'a Json) -> Self {
        Self { json, path: [self.path.as_slice(), &[key.to_owned()]].concat() }
    }

    fn name(&self) -> String {
        let key = self.path.iter().rfind(|key| key.parse::<usize>().is_err());
        key.map_or("a template".into(), |key| format!("`{key}`"))
    }
}

pub(super) struct Reader {
    outline: Outline,
    pub problems: Vec<Diagnostic>,
    pub facts: BTreeMap<String, FactType>,
}

impl Reader {
    pub(super) fn new(text: &str) -> Self {
        Self { outline: Outline::of(text), problems: Vec::new(), facts: BTreeMap::new() }
    }

    /// Records a problem, and gives `None` for whatever was being read.
    pub(super) fn report<T>(&mut self, node: &Node<'_>, problem: Diagnostic) -> Option<T> {
        let placed = Diagnostic { position: self.outline.find(&node.path), ..problem };
        if !self.problems.contains(&placed) {
            self.problems.push(placed);
        }
        None
    }

    pub(super) fn note(&mut self, node: &Node<'_>, problem: Diagnostic) {
        self.report::<()>(node, problem);
    }

    /// `read`'s answer, or else a report that the node must be `wanted`.
    pub(super) fn typed<'a, T>(
        &mut self,
        node: &Node<'a>,
        wanted: &str,
        read: impl FnOnce(&'a Json) -> Option<T>,
    ) -> Option<T> {
        read(node.json).or_else(|| self.report(node, Diagnostic::error(format!("{} must be {wanted}", node.name()))))
    }

    pub(super) fn text<'a>(&mut self, node: &Node<'a>) -> Option<&'a str> {
        self.typed(node, "text", Json::as_str)
    }

    pub(super) fn texts(&mut self, node: &Node<'_>) -> Vec<String> {
        node.items().iter().filter_map(|item| self.text(item)).map(Into::into).collect()
    }

    pub(super) fn flag(&mut self, within: &Node<'_>, key: &str) -> Option<bool> {
        self.typed(&within.get(key)?, "true or false", Json::as_bool)
    }

    pub(super) fn whole<T: TryFrom<u64>>(&mut self, node: &Node<'_>, wanted: &str) -> Option<T> {
        self.typed(node, wanted, |json| json.as_u64()?.try_into().ok())
    }

    /// A mapping's keys and values.
    pub(super) fn entries<'a>(&mut self, node: &Node<'a>) -> Vec<(&'a str, Node<'a>)> {
        let members = self.typed(node, "a mapping", Json::as_object).into_iter().flatten();
        members.map(|(key, json)| (key.as_str(), node.child(key, json))).collect()
    }

    /// Reports each key of a mapping that is not `known`.
    pub(super) fn only_keys(&mut self, node: &Node<'_>, known: &[&str]) {
        for (key, child) in self.entries(node).iter().filter(|(key, _)| !known.contains(key)) {
            self.note(child, Diagnostic::error(format!("unknown key `{key}`")).suggesting(key, known.iter().copied()));
        }
    }

    pub(super) fn required<'a>(&mut self, within: &Node<'a>, key: &str) -> Option<Node<'a>> {
        within.get(key).or_else(|| self.report(within, Diagnostic::error(format!("{} needs `{key}`", within.name()))))
    }

    /// One of a few words, and what it stands for.
    pub(super) fn word<T: Copy>(&mut self, node: &Node<'_>, words: &[(&str, T)]) -> Option<T> {
        let word = self.text(node)?;
        words.iter().find(|(known, _)| *known == word).map(|(_, meaning)| *meaning).or_else(|| {
            let problem = Diagnostic::error(format!("unknown value `{word}`"));
            self.report(node, problem.suggesting(word, words.iter().map(|(known, _)| *known)))
        })
    }

    pub(super) fn fact(&mut self, node: &Node<'_>, name: &str) -> Option<FactType> {
        self.facts.get(name).copied().or_else(|| {
            let problem = Diagnostic::error(format!("the fact `{name}` is not declared under `facts`"));
            let problem = problem.suggesting(name, self.facts.keys().map(String::as_str));
            self.report(node, problem)
        })
    }
}
