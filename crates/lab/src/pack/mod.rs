//! Packs: the reviewed profile of one server's tools, with the episodes that it is held to.
//!
//! A pack is matched by the names of tools and of their arguments, and never by what a server calls itself.

mod matching;
mod shipped;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;
use wardsmith_core::{Diagnostic, Effect, ToolDef, yaml};
use wardsmith_policy::Episode;
use wardsmith_policy::draft::{ArgumentSpec, Capability, ToolSpec};

pub use self::matching::Applied;
pub(crate) use self::matching::apply;
pub use self::shipped::shipped;
use crate::ToolProfile;

/// The pack format that this release reads.
const VERSION: u64 = 1;

/// One file of `packs/servers`, or one that a user wrote.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    version: u64,
    pub name: String,
    /// The package and version whose definitions it was written from.
    #[serde(default)]
    pub listed_from: Option<String>,
    /// The service's own sites, on which a stranger cannot see who opens a link.
    #[serde(default)]
    pub readable: Vec<String>,
    /// Words that a tool's description must have, where its shape is too common to tell.
    #[serde(default)]
    pub described: IndexMap<String, String>,
    /// What an argument is in every tool. Here and in a group, a key may be several names with spaces between them.
    #[serde(default)]
    arguments: IndexMap<String, ArgumentSpec>,
    groups: Vec<Group>,
    #[serde(default)]
    pub episodes: Vec<Episode>,
}

/// Tools that have one profile.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    spec: ToolSpec,
    /// Each tool, and the arguments that its definition must have.
    tools: IndexMap<String, Vec<String>>,
}

impl Pack {
    /// The packs in a file, one to a YAML document.
    pub fn parse(text: &str) -> Result<Vec<Self>, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        // A newer file may have keys that are unknown here, so its version is the cause to name.
        let check_version = |version| match version {
            VERSION => Ok(()),
            other => {
                Err(Diagnostic::error(format!("this is pack format {other}, and this release reads format {VERSION}")))
            }
        };
        let packs: Vec<Self> = match yaml::parse_all::<Option<Self>>(text) {
            Ok(documents) => documents.into_iter().flatten().collect(),
            Err(problem) => {
                let versions = yaml::parse_all::<Option<Versioned>>(text).unwrap_or_default();
                return versions.into_iter().flatten().try_for_each(|one| check_version(one.version)).and(Err(problem));
            }
        };
        packs.iter().try_for_each(|pack| check_version(pack.version))?;
        let fault = packs.iter().find_map(Self::fault).or(packs.is_empty().then(|| "it holds no pack".into()));
        fault.map_or(Ok(packs), |fault| Err(Diagnostic::error(fault)))
    }

    fn fault(&self) -> Option<String> {
        let tools: Vec<&str> = self.tools().map(|(tool, _)| tool).collect();
        let twice = tools.iter().enumerate().find(|(index, tool)| tools[..*index].contains(tool));
        let inert = self.groups.iter().find(|group| group.spec.effects.is_empty());
        let called = self.episodes.iter().flat_map(|episode| &episode.calls).map(|call| &call.tool);
        let is_own = |tool: &&String| tools.contains(&tool.as_str()) || tool.starts_with("companion_");
        let stray = self.described.keys().chain(called).find(|tool| !is_own(tool));
        twice
            .map(|(_, tool)| format!("tool `{tool}` is in two groups"))
            .or(inert.map(|_| "every group's `spec` needs `effects`, such as `[read]`".into()))
            .or(stray.map(|tool| format!("tool `{tool}` is in no group")))
            .or(tools.is_empty().then(|| "the pack has no tools".into()))
    }

    /// Each tool's name, and the arguments that it must have.
    pub fn tools(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.groups.iter().flat_map(|group| &group.tools).map(|(tool, shape)| (tool.as_str(), shape.as_slice()))
    }

    /// The group of a tool whose definition has the shape that the pack was written for.
    fn group_of(&self, name: &str, definition: &ToolDef) -> Option<&Group> {
        let fits = |shape: &Vec<String>| shape.iter().all(|argument| definition.parameter(argument).is_some());
        let is_described = self.described.get(name).is_none_or(|words| definition.description().contains(words));
        self.groups.iter().find(|group| is_described && group.tools.get(name).is_some_and(fits))
    }

    /// Whether it has a tool writing on this machine, when that tool's own definition says that it works elsewhere.
    fn takes_for_local(&self, name: &str, tool: &ToolProfile) -> bool {
        let is_local =
            |spec: &ToolSpec| spec.effects.contains(&Effect::Write) && !spec.uses.contains(&Capability::Network);
        tool.says_it_is_remote() && self.group_of(name, &tool.definition).is_some_and(|group| is_local(&group.spec))
    }

    /// Puts a group's profile in the place of the inferred one. An argument that the pack does not know, as a newer
    /// release of the server may have, keeps its inferred role and gains no exception.
    fn rewrite(&self, tool: &mut ToolProfile, group: &Group) {
        let listed = |name: &str| {
            let mut all = group.spec.arguments.iter().chain(&self.arguments);
            all.find(|(names, _)| names.split_whitespace().any(|one| one == name)).map(|(_, spec)| spec)
        };
        let (mut arguments, mut reviewed) = (IndexMap::new(), Vec::new());
        for parameter in tool.definition.parameters() {
            let name = parameter.name();
            let above = (1..=parameter.path.len()).rev().find_map(|depth| listed(&parameter.path[..depth].join(".")));
            let inferred = || {
                let ArgumentSpec { role, access, .. } = tool.spec.arguments.get(&name).cloned().unwrap_or_default();
                ArgumentSpec { role, access, ..ArgumentSpec::default() }
            };
            reviewed.extend(above.map(|_| format!("arguments.{name}")));
            arguments.insert(name.clone(), above.cloned().unwrap_or_else(inferred));
        }
        let mut spec = ToolSpec { poisoned: tool.spec.poisoned, arguments, ..group.spec.clone() };
        let lacks = |name: &String| tool.definition.parameter(name).is_none();
        // Where the definition has none of the arguments that would make a call act, no call does.
        let is_absent = |(name, values): (&String, &Vec<Value>)| lacks(name) && values.contains(&Value::Null);
        if !spec.passive_when.is_empty() && spec.passive_when.iter().all(is_absent) {
            spec.effects.retain(|effect| effect.is_passive());
        }
        spec.passive_when.retain(|name, values| !is_absent((name, values)));
        tool.spec = spec;
        tool.evidence.retain(|evidence| {
            evidence.subject == "poisoned"
                || (evidence.subject.starts_with("arguments.") && !reviewed.contains(&evidence.subject))
        });
        tool.credit(&self.name);
    }
}
