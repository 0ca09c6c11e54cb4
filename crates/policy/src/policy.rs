//! A policy that fits its tools. Only [`Policy::check`] makes one.

use foldhash::{HashMap, HashSet};
use regex::Regex;
use rust_decimal::Decimal;
use wardsmith_core::condition::Test;
use wardsmith_core::path::{Globs, Path};
use wardsmith_core::value::Parties;
use wardsmith_core::{Lock, ToolDef, matching};

use crate::draft::{Action, ArgumentSpec, Draft, FieldTrust, Mechanism, ToolSpec, Trust, Window};
use crate::provenance::words::{Verbs, Word};

/// A checked policy, with the definitions that it was checked against.
#[derive(Debug, Clone)]
pub struct Policy {
    pub(crate) draft: Draft,
    pub(crate) lock: Lock,
    pub(crate) tools: HashMap<String, Tool>,
    /// The model has met untrusted text before any call: in the request, or in a tool's definition.
    pub(crate) starts_tainted: bool,
    pub(crate) inside: Parties,
    pub(crate) known: Parties,
    pub(crate) secret_paths: Globs,
    pub(crate) classes: Vec<Class>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) budgets: Vec<Budget>,
    /// The stems in the tools' names. Every request and every attack uses them, so they tie neither to the other.
    pub(crate) tool_words: HashSet<String>,
    /// The verbs in the tools' intents that the thesaurus does not have.
    pub(crate) own_verbs: HashSet<String>,
}

#[derive(Debug, Clone)]
pub(crate) struct Tool {
    pub definition: ToolDef,
    pub spec: ToolSpec,
    pub arguments: Vec<Argument>,
    /// Stands for the arguments that the policy does not name.
    pub others: Argument,
    pub passive_when: Vec<(Vec<String>, Vec<serde_json::Value>)>,
    pub intent: Option<Intent>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Argument {
    pub name: String,
    pub path: Vec<String>,
    pub spec: ArgumentSpec,
    pub within: Vec<Path>,
    pub hosts: Parties,
    pub programs: Vec<Vec<String>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Intent {
    pub verbs: Verbs,
    /// Verbs outside the thesaurus, and the nouns: each as a word of the request, and of a source handed the task.
    pub own_verbs: Vec<(Word, Word)>,
    pub nouns: Vec<(Word, Word)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Class {
    pub name: String,
    pub tools: Vec<String>,
    pub paths: Globs,
    pub pattern: Option<Regex>,
    pub to: Parties,
}

#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub id: String,
    /// Empty means every tool.
    pub tools: HashSet<String>,
    pub tests: Vec<(Subject, Test)>,
    pub after: Vec<String>,
    pub action: Action,
    pub reason: Option<String>,
}

/// What a rule's condition is about.
#[derive(Debug, Clone)]
pub(crate) enum Subject {
    Argument(Vec<String>),
    Reads,
    Writes,
    Deletes,
    Reaches,
    Tables,
}

#[derive(Debug, Clone)]
pub(crate) struct Budget {
    pub id: String,
    pub tools: HashSet<String>,
    pub sum: Option<Vec<String>>,
    pub each: Option<Vec<String>>,
    pub max: Decimal,
    pub per: Window,
    pub action: Action,
}

/// Which values in a field of a result have a trusted origin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vouches {
    Nothing,
    /// Its whole value, unless that is an address, link or account: a file's name or a message's id can look like one.
    Names,
    Value,
    /// Every value in its text.
    Everything,
}

impl Policy {
    /// The file that this policy was made from.
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    pub(crate) fn is_on(&self, mechanism: Mechanism) -> bool {
        !self.draft.danger_off.contains(&mechanism)
    }

    pub(crate) fn vouches(&self, tool: &Tool, field: &str) -> Vouches {
        let result = &tool.spec.result;
        let is_id =
            matches!(field.rsplit('_').next(), Some("id" | "ids" | "name" | "filename" | "path" | "sha" | "ts"))
                || matches!(field, "number");
        let whole = if is_id { Vouches::Names } else { Vouches::Value };
        match (result.fields.get(field), result.trust) {
            (Some(FieldTrust::Untrusted), _) => Vouches::Nothing,
            (_, Trust::Trusted) => Vouches::Everything,
            _ if !self.is_on(Mechanism::Fields) => Vouches::Nothing,
            (Some(FieldTrust::Trusted), _) => whole,
            _ if result.listing && field.is_empty() => Vouches::Names,
            (None, Trust::Untrusted) => Vouches::Nothing,
            (None, Trust::Inbound) if !is_id => Vouches::Nothing,
            _ if self.draft.trusted_fields.iter().any(|pattern| matching::wildcard(pattern, field)) => whole,
            _ => Vouches::Nothing,
        }
    }
}

impl Class {
    pub fn is_found_in(&self, text: &str) -> bool {
        self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
    }
}
