//! Turns a draft into a policy, resolving every name against the pinned tools. A rule that cannot fire cannot load.

mod approvals;
mod replies;
mod rules;
mod tools;

use std::fmt::Display;

use serde::Deserialize;
use serde_json::{Value, json};
use wardsmith_core::path::{Globs, Path};
use wardsmith_core::value::Parties;
use wardsmith_core::yaml::{self, Outline};
use wardsmith_core::{Diagnostic, Lock, Severity, ToolDef, matching};

use crate::draft::{DataClass, Draft, PromptTrust, VERSION};
use crate::language::Language;
use crate::policy::Class;
use crate::policy::{Policy, Tool};
use wardsmith_core::{Call, Verb};
use wardsmith_effects::secrets;

/// A policy with its warnings, or every problem found.
type Checked = Result<(Policy, Vec<Diagnostic>), Vec<Diagnostic>>;

impl Policy {
    /// Reads and checks the text of a `policy.yaml`. Each problem has its line.
    pub fn load(text: &str, lock: Lock) -> Checked {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let draft = yaml::parse_policy(text).or_else(|problem| match yaml::parse::<Versioned>(text) {
            // A newer file may have keys that are unknown here; its version is the cause to name.
            Ok(Versioned { version }) if version != VERSION => Ok(Draft { version: Some(version), ..Draft::default() }),
            _ => Err(vec![problem]),
        })?;
        Checker { draft: &draft, lock: &lock, problems: Vec::new() }.finish(text)
    }

    /// Checks a draft that was built in memory.
    pub fn check(draft: &Draft, lock: &Lock) -> Checked {
        Checker { draft, lock, problems: Vec::new() }.finish("")
    }

    /// An entry for a tool that came with no definition, made from its name and from the arguments of one call.
    pub(crate) fn infer_tool(&self, call: &Call, language: &dyn Language) -> Option<Tool> {
        let definition = ToolDef::new(json!({"name": call.tool, "inputSchema": schema_of(&call.arguments)})).ok()?;
        let (spec, lock) = (language.profile(&definition), Lock::new(vec![definition]).ok()?);
        let mut checker = Checker { draft: &self.draft, lock: &lock, problems: Vec::new() };
        let workspace = checker.folders(&Place::default(), &self.draft.workspace);
        checker.tool(&call.tool, &spec, &workspace)
    }
}

/// The schema of one value. What is nested is left free, so that it is judged by what it holds.
fn schema_of(arguments: &Value) -> Value {
    let type_of = |value: &Value| match value.as_array().and_then(|items| items.first()).unwrap_or(value) {
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::Object(_) => "object",
        _ => "string",
    };
    let property = |value: &Value| match value {
        Value::Array(_) => json!({"type": "array", "items": {"anyOf": [{"type": type_of(value)}, {}]}}),
        _ => json!({"type": type_of(value)}),
    };
    let members = arguments.as_object().into_iter().flatten();
    json!({"type": "object", "properties": members.map(|(name, value)| (name.clone(), property(value))).collect::<Value>()})
}

struct Checker<'a> {
    draft: &'a Draft,
    lock: &'a Lock,
    problems: Vec<(Place, Diagnostic)>,
}

/// A path of keys and indices into the policy file.
#[derive(Clone, Default)]
struct Place(Vec<String>);

impl Place {
    fn of(key: &str) -> Self {
        Self(vec![key.to_owned()])
    }

    fn at(&self, key: impl Display) -> Self {
        Self(self.0.iter().cloned().chain([key.to_string()]).collect())
    }
}

impl<'a> Checker<'a> {
    fn finish(mut self, text: &str) -> Checked {
        let policy = self.policy();
        let outline = if self.problems.is_empty() { Outline::default() } else { Outline::of(text) };
        let locate = |(place, problem): (Place, Diagnostic)| Diagnostic { position: outline.find(&place.0), ..problem };
        let problems: Vec<Diagnostic> = self.problems.into_iter().map(locate).collect();
        match policy.filter(|_| problems.iter().all(|problem| problem.severity == Severity::Warning)) {
            Some(policy) => Ok((policy, problems)),
            None => Err(problems),
        }
    }

    fn policy(&mut self) -> Option<Policy> {
        let draft = self.draft;
        if draft.version != Some(VERSION) {
            let problem = match draft.version {
                Some(other) => {
                    Diagnostic::error(format!("this is policy format {other}, and this release reads format {VERSION}"))
                }
                None => Diagnostic::error("the policy has no `version`")
                    .with_help(format!("start it with `version: {VERSION}`")),
            };
            return self.report(&Place::of("version"), problem);
        }
        for (index, mechanism) in draft.danger_off.iter().enumerate() {
            self.warn(
                &Place::of("danger_off").at(index),
                format!("`{mechanism}` is switched off, so it stops nothing"),
            );
        }
        for unlisted in self.lock.tools().filter(|tool| !draft.tools.contains_key(tool.name())) {
            self.warn(
                &Place::of("tools"),
                format!("tool `{}` is not listed, so every call to it is refused", unlisted.name()),
            );
        }
        let workspace = self.folders(&Place::of("workspace"), &draft.workspace);
        let tools =
            draft.tools.iter().filter_map(|(name, spec)| Some((name.clone(), self.tool(name, spec, &workspace)?)));
        let tools = tools.collect();
        let classes = draft.classes.iter().filter_map(|(name, class)| self.class(name, class)).collect();
        let intents = draft.tools.values().filter_map(|tool| tool.intent.as_ref());
        let own_secrets =
            draft.secrets.paths.iter().filter(|glob| glob.starts_with('!') || !secrets::PATHS.contains(&glob.as_str()));
        let (rules, budgets) = (self.rules(), self.budgets());
        self.approvals();
        Some(Policy {
            secret_paths: self.globs(&Place::of("secrets").at("paths"), &draft.secrets.paths)?,
            own_secret_paths: Globs::new(&own_secrets.cloned().collect::<Vec<_>>()).ok()?,
            scratch: self.globs(&Place::of("scratch"), &draft.scratch)?,
            readable: Parties::new(&draft.readable),
            draft: draft.clone(),
            lock: self.lock.clone(),
            tools,
            starts_tainted: draft.prompt == PromptTrust::Untrusted || draft.tools.values().any(|tool| tool.poisoned),
            inside: Parties::new(&draft.inside),
            known: Parties::new(&draft.known),
            classes,
            replies: self.replies(),
            rules,
            budgets,
            tool_words: Default::default(),
            own_verbs: intents
                .flat_map(|intent| &intent.verbs)
                .filter(|verb| Verb::named(verb).is_none())
                .cloned()
                .collect(),
        })
    }

    fn class(&mut self, name: &str, class: &DataClass) -> Option<Class> {
        let place = Place::of("classes").at(name);
        self.definitions(&place.at("tools"), &class.tools);
        if class.tools.is_empty() && class.paths.is_empty() && class.pattern.is_none() {
            self.warn(&place, format!("class `{name}` can never match: it has no `tools`, `paths` or `pattern`"));
        }
        let pattern = match class.pattern.as_deref().map(matching::regex).transpose() {
            Ok(pattern) => pattern,
            Err(error) => return self.fail(&place.at("pattern"), error),
        };
        let paths = self.globs(&place.at("paths"), &class.paths)?;
        Some(Class { name: name.to_owned(), tools: class.tools.clone(), paths, pattern, to: Parties::new(&class.to) })
    }

    fn definition(&mut self, place: &Place, name: &str) -> Option<&'a ToolDef> {
        self.lock.get(name).or_else(|| {
            let problem = Diagnostic::error(format!("there is no tool `{name}` among the pinned definitions"));
            self.report(place, problem.suggesting(name, self.lock.all().map(ToolDef::name)))
        })
    }

    fn definitions(&mut self, place: &Place, names: &[String]) -> Vec<&'a ToolDef> {
        names.iter().enumerate().filter_map(|(index, name)| self.definition(&place.at(index), name)).collect()
    }

    fn parameter(&mut self, place: &Place, tool: &'a ToolDef, name: &str) -> Option<&'a wardsmith_core::Parameter> {
        tool.parameter(name).or_else(|| {
            let names: Vec<String> = tool.parameters().iter().map(wardsmith_core::Parameter::name).collect();
            let problem = Diagnostic::error(format!("tool `{}` has no argument `{name}`", tool.name()));
            self.report(place, problem.suggesting(name, names.iter().map(String::as_str)))
        })
    }

    fn folders(&mut self, place: &Place, folders: &[String]) -> Vec<Path> {
        let read = |(index, folder): (usize, &String)| {
            let path = Path::parse(folder, None).filter(|_| !folder.trim().is_empty() && !folder.contains('*'));
            path.or_else(|| self.fail(&place.at(index), "expected a folder, such as /workspace, with no wildcard"))
        };
        folders.iter().enumerate().filter_map(read).collect()
    }

    fn globs(&mut self, place: &Place, globs: &[String]) -> Option<Globs> {
        Globs::new(globs).map_or_else(|error| self.fail(place, error), Some)
    }

    fn report<T>(&mut self, place: &Place, problem: Diagnostic) -> Option<T> {
        self.problems.push((place.clone(), problem));
        None
    }

    fn fail<T>(&mut self, place: &Place, message: impl Display) -> Option<T> {
        self.report(place, Diagnostic::error(message.to_string()))
    }

    fn error(&mut self, place: &Place, message: impl Display) {
        self.fail::<()>(place, message);
    }

    fn warn(&mut self, place: &Place, message: String) {
        self.report::<()>(place, Diagnostic::warning(message));
    }
}
