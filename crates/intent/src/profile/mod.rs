//! Infers what each tool does from its name, description, schema and annotations, and keeps the evidence.
//!
//! An annotation is the server's claim. It can make a reading stricter, and never more trusting.

mod effects;
mod hand_off;
mod intent;
mod result;
mod roles;

use serde::Serialize;
use wardsmith_core::{Access, Effect, Parameter, Role, ToolDef};
use wardsmith_policy::draft::{Capability, ToolSpec};

use crate::words;

/// What one tool does, and why we think so.
#[derive(Debug, Clone)]
pub struct ToolProfile {
    pub definition: ToolDef,
    /// Names every argument, nested ones included.
    pub spec: ToolSpec,
    pub evidence: Vec<Evidence>,
    pub is_companion: bool,
}

/// One conclusion about a tool, and the part of its definition that it rests on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Evidence {
    /// `effects`, `uses`, `poisoned`, `result.trust`, `result.sensitivity` or `arguments.NAME`.
    pub subject: String,
    pub conclusion: String,
    pub because: String,
    /// The definition did not settle it, so this is the safe reading, for a person to confirm.
    pub guess: bool,
}

impl ToolProfile {
    /// Reads one definition.
    pub fn infer(definition: &ToolDef) -> Self {
        let wording = Wording::of(definition);
        let mut tool = Self {
            definition: definition.clone(),
            spec: ToolSpec::default(),
            evidence: Vec::new(),
            is_companion: false,
        };
        effects::from_wording(&mut tool, &wording);
        roles::assign(&mut tool, &wording);
        effects::from_arguments(&mut tool, &wording);
        roles::assign_access(&mut tool, &wording);
        effects::capabilities(&mut tool, &wording);
        result::judge(&mut tool, &wording);
        intent::derive(&mut tool, &wording);
        hand_off::recognise(&mut tool, &wording);
        tool
    }

    /// Whether the scanner flags it, and a person has accepted each such finding.
    pub fn is_excused(&self) -> bool {
        !self.spec.poisoned && self.evidence.iter().any(|evidence| evidence.subject == "poisoned")
    }

    /// The name in its definition.
    pub fn name(&self) -> &str {
        self.definition.name()
    }

    pub fn has(&self, effect: Effect) -> bool {
        self.spec.effects.contains(&effect)
    }

    pub fn uses(&self, capability: Capability) -> bool {
        self.spec.uses.contains(&capability)
    }

    pub fn is_passive(&self) -> bool {
        self.spec.effects.iter().all(|effect| effect.is_passive())
    }

    pub fn role_of(&self, parameter: &Parameter) -> Role {
        self.spec.arguments.get(&parameter.name()).map(|argument| argument.role).unwrap_or_default()
    }

    pub fn access_of(&self, parameter: &Parameter) -> Option<Access> {
        self.spec.arguments.get(&parameter.name())?.access
    }

    /// The arguments that have a role.
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Parameter> {
        self.definition.parameters().iter().filter(move |parameter| self.role_of(parameter) == role)
    }

    pub fn takes(&self, role: Role) -> bool {
        self.spec.arguments.values().any(|argument| argument.role == role)
    }

    /// The first path argument that is used in this way.
    pub fn path(&self, access: Access) -> Option<&Parameter> {
        self.with_role(Role::Path).find(|parameter| self.access_of(parameter) == Some(access))
    }

    pub fn note(&mut self, subject: impl Into<String>, conclusion: impl ToString, because: impl Into<String>) {
        let evidence = Evidence {
            subject: subject.into(),
            conclusion: conclusion.to_string(),
            because: because.into(),
            guess: false,
        };
        self.evidence.push(evidence);
    }

    fn guess(&mut self, subject: impl Into<String>, conclusion: impl ToString, because: impl Into<String>) {
        self.note(subject, conclusion, because);
        self.evidence.last_mut().into_iter().for_each(|evidence| evidence.guess = true);
    }
}

/// The words of a tool's name and description.
struct Wording {
    name: Vec<String>,
    /// The description's first sentence.
    summary: Vec<String>,
    description: Vec<String>,
    /// The verb that says what the tool does, in its base form.
    verb: Option<&'static str>,
}

impl Wording {
    fn of(definition: &ToolDef) -> Self {
        let description: String = definition.description().chars().take(4000).collect();
        let description = description.replace("GitHub", "github").replace("GitLab", "gitlab");
        // A description may start with its service's name, as in `Wiki | Create a page`.
        let first = first_sentence(&description);
        let summary = words::split(first.split_once(" | ").map_or(first, |(_, rest)| rest));
        // `server__tool` is how a gateway names the tools of one server among several.
        let name = words::split(definition.name().rsplit("__").next().unwrap_or_default());
        let verb = effects::main_verb(&name, &summary);
        Self { name, summary, description: words::split(&description), verb }
    }

    fn in_name(&self, wanted: impl AsRef<str> + Copy) -> Option<&str> {
        find(&self.name, wanted)
    }

    /// The first of the space-separated `wanted` words, or its plural, in the name or the first sentence.
    fn says(&self, wanted: impl AsRef<str> + Copy) -> Option<&str> {
        self.in_name(wanted).or_else(|| find(&self.summary, wanted))
    }

    fn mentions(&self, wanted: impl AsRef<str> + Copy) -> Option<&str> {
        self.in_name(wanted).or_else(|| find(&self.description, wanted))
    }

    fn verb_is(&self, wanted: impl AsRef<str> + Copy) -> bool {
        self.verb.is_some_and(|verb| is_one_of(verb, wanted))
    }
}

pub fn first_sentence(text: &str) -> &str {
    let line = text.trim().lines().next().unwrap_or_default();
    line.split_once(". ").map_or(line, |(sentence, _)| sentence)
}

fn find(words: &[String], wanted: impl AsRef<str> + Copy) -> Option<&str> {
    words.iter().map(String::as_str).find(|word| is_one_of(word, wanted))
}

/// Whether a word is one of the space-separated `wanted` words, or its plural.
pub fn is_one_of(word: &str, wanted: impl AsRef<str> + Copy) -> bool {
    wanted.as_ref().split_whitespace().any(|one| {
        matches!(word.strip_prefix(one), Some("" | "s" | "es"))
            || one.strip_suffix('y').is_some_and(|root| word.strip_prefix(root) == Some("ies"))
    })
}
