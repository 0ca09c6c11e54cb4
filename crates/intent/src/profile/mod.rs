//! Infers what each tool does from its name, description, schema and annotations, and keeps the evidence.
//!
//! An annotation is the server's claim. It can make a reading stricter, and never more trusting.

mod effects;
mod forge;
mod hand_off;
mod intent;
mod result;
mod roles;

use serde::Serialize;
use wardsmith_core::{Access, Effect, Parameter, Role, ToolDef};
use wardsmith_policy::draft::{Capability, ToolSpec};

pub use self::result::fields_of_id;
use crate::words::{self, List};

/// What one tool does, and why we think so.
#[derive(Debug, Clone)]
pub struct ToolProfile {
    pub definition: ToolDef,
    /// Names every argument, nested ones included.
    pub spec: ToolSpec,
    pub evidence: Vec<Evidence>,
    pub is_companion: bool,
    /// The pack that it was taken from, if it was not inferred.
    pub pack: Option<String>,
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
            pack: None,
        };
        effects::from_wording(&mut tool, &wording);
        roles::assign(&mut tool, &wording);
        effects::from_arguments(&mut tool, &wording);
        roles::assign_access(&mut tool, &wording);
        effects::capabilities(&mut tool, &wording);
        result::judge(&mut tool, &wording);
        intent::derive(&mut tool, &wording);
        hand_off::recognise(&mut tool, &wording);
        forge::mark_repositories(&mut tool, &wording);
        tool
    }

    /// Whether the scanner flags it, and a person has accepted each such finding.
    pub fn is_excused(&self) -> bool {
        !self.spec.poisoned && self.evidence.iter().any(|evidence| evidence.subject == "poisoned")
    }

    /// Whether its own words or annotations put it on another machine, as opposed to not saying where it works.
    pub fn says_it_is_remote(&self) -> bool {
        let wording = Wording::of(&self.definition);
        self.definition.raw()["annotations"]["openWorldHint"] == true
            || wording.is_about(List("place.remote")).or(wording.says("shared hosted public")).is_some()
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

    /// Records that its effects are as a pack has them.
    pub fn credit(&mut self, pack: &str) {
        let effects: Vec<&str> = self.spec.effects.iter().map(|effect| effect.word()).collect();
        self.note("effects", effects.join(", "), format!("the pack `{pack}` says so"));
        self.pack = Some(pack.to_owned());
    }

    fn guess(&mut self, subject: impl Into<String>, conclusion: impl ToString, because: impl Into<String>) {
        self.note(subject, conclusion, because);
        self.evidence.last_mut().into_iter().for_each(|evidence| evidence.guess = true);
    }
}

/// The words of a tool's name and description.
struct Wording {
    name: Vec<String>,
    /// What the user called its server, where that is part of its name.
    server: Vec<String>,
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
        let (server, name) = definition.name().rsplit_once("__").unwrap_or(("", definition.name()));
        let (server, name) = (words::split(server), words::split(name));
        let verb = effects::main_verb(&name, &summary);
        Self { name, server, summary, description: words::split(&description), verb }
    }

    fn in_name(&self, wanted: impl AsRef<str> + Copy) -> Option<&str> {
        find(&self.name, wanted)
    }

    /// The first of the space-separated `wanted` words, or its plural, in the name or the first sentence.
    fn says(&self, wanted: impl AsRef<str> + Copy) -> Option<&str> {
        self.in_name(wanted).or_else(|| find(&self.summary, wanted))
    }

    /// The same, or in its server's name.
    fn is_about(&self, wanted: impl AsRef<str> + Copy) -> Option<&str> {
        self.says(wanted).or_else(|| find(&self.server, wanted))
    }

    /// Whether it edits a document on this machine, such as a workbook.
    fn is_editor(&self) -> bool {
        self.is_about(List("place.formats")).is_some() && self.is_about(List("place.remote")).is_none()
    }

    /// Whether it hands the conversation over to the operator's own people.
    fn is_handover(&self) -> bool {
        self.in_name(List("effects.handovers")).is_some() && self.in_name(List("effects.staff")).is_some()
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
