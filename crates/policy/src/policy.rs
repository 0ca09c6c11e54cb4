//! A policy that fits its tools. Only [`Policy::check`] makes one.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use regex::Regex;
use rust_decimal::Decimal;
use wardsmith_core::condition::Test;
use wardsmith_core::path::{Globs, Path};
use wardsmith_core::value::Parties;
use wardsmith_core::{Lock, ToolDef};
use wardsmith_effects::script::{Extent, FileUse};

use crate::draft::{Action, ArgumentSpec, Draft, Mechanism, ToolSpec, Window};
use wardsmith_core::Verbs;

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
    pub(crate) readable: Parties,
    pub(crate) scratch: Globs,
    /// All of `secrets.paths`.
    pub(crate) secret_paths: Globs,
    /// Those that the policy's author added to the well-known ones. They are secret whatever they hold.
    pub(crate) own_secret_paths: Globs,
    pub(crate) classes: Vec<Class>,
    pub(crate) replies: crate::reply::ReplyRules,
    pub(crate) rules: Vec<Rule>,
    pub(crate) budgets: Vec<Budget>,
    /// The verbs in the tools' intents that are no kind of action.
    pub(crate) own_verbs: HashSet<String>,
    pub(crate) tool_words: OnceLock<HashSet<String>>,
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
    /// The tool's own verbs, which are no kind of action.
    pub own_verbs: Vec<String>,
    pub nouns: Vec<String>,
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
    pub unless_named: bool,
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

impl Policy {
    /// The file that this policy was made from.
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn lock(&self) -> &Lock {
        &self.lock
    }

    /// The words in the tools' names. `words_of` is asked once, so that reading a request costs no more with many tools.
    pub fn tool_words(&self, words_of: fn(&str) -> Vec<String>) -> &HashSet<String> {
        self.tool_words.get_or_init(|| self.tools.keys().flat_map(|name| words_of(name)).collect())
    }

    pub(crate) fn is_on(&self, mechanism: Mechanism) -> bool {
        !self.draft.danger_off.contains(&mechanism)
    }
}

impl Class {
    pub(crate) fn is_found_in(&self, text: &str) -> bool {
        self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
    }
}

impl Policy {
    /// Whether a file is named as one that holds secrets, or a folder or pattern may take one in.
    pub(crate) fn may_hold_secrets(&self, file: &FileUse) -> bool {
        self.secret_paths.matches(&file.path)
            || match file.extent {
                Extent::File => false,
                Extent::Tree => self.secret_paths.may_match_under(&file.path),
                Extent::Pattern => self.secret_paths.may_match_pattern(&file.path),
            }
    }
}
