//! What one call would do: typed actions on typed targets. The gates see this, and nothing else of the call's text.
//!
//! **Effects only add.** What is found in an argument adds to its tool's effects. Only a tool whose sole job is to run
//! that argument takes its effects from it.

mod arguments;
mod scripts;

use serde_json::Value;
use url::Url;
use wardsmith_core::path::Path;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Call, Effect, Role, Statement, Verb, Verbs, shape};
use wardsmith_effects::script::{FileUse, Script, Start};

use crate::context::{Context, Place};
use crate::decision::{Decision, Gate};
use crate::draft::{Capability, Trust, UnknownTools};
use crate::policy::{Argument, Policy, Tool};

pub(crate) struct Effects<'a> {
    pub tool: &'a Tool,
    pub arguments: &'a Value,
    pub start: Start,
    pub kinds: Vec<Effect>,
    pub targets: Vec<Target<'a>>,
    pub urls: Vec<(&'a Argument, Url)>,
    /// What each command or patch does besides using files and hosts, which are among the targets.
    pub scripts: Vec<(&'a Argument, Script)>,
    pub statements: Vec<(&'a Argument, Statement)>,
    pub tables: Vec<Typed>,
    /// Those of them that the SQL itself brings into being, each with whether it outlasts the call.
    pub made: Vec<(Typed, bool)>,
    /// Every string, with the argument that holds it.
    pub texts: Vec<(&'a Argument, &'a str)>,
    /// The first argument that could not be made sense of, and why.
    pub doubt: Option<(&'a Argument, &'static str)>,
    /// The tool's sole job is to run a command, a patch or SQL.
    pub is_runner: bool,
    /// A path leads through a link on disk.
    pub is_linked: bool,
}

/// Whom or what a call acts on.
pub(crate) struct Target<'a> {
    pub argument: &'a Argument,
    pub act: Act,
    pub value: Typed,
}

/// What a call does with a target.
pub(crate) enum Act {
    /// Sends it a message, data, money or access.
    Address,
    /// Opens a URL.
    Open,
    /// Passes a link on, inside content that it sends.
    Mention,
    /// Acts on the thing with this id, uses this credential, runs this code or changes this table.
    Name,
    /// Installs a package, and so runs its code.
    Install,
    File(FileUse),
}

/// The files and URLs that a call would touch, as the policy reads its arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Touched {
    /// With `.` and `..` resolved. A path that targets read in several ways is given once for each.
    pub paths: Vec<(String, Access)>,
    pub urls: Vec<Url>,
    /// Each simple command of a command line.
    pub commands: Vec<Vec<String>>,
}

impl Policy {
    /// What a call would touch. Empty for a call that is outside its tool's definition.
    pub fn touched(&self, call: &Call, context: &Context) -> Touched {
        let touched = self.with_effects(call, None, context, |effects| Touched {
            paths: effects
                .files()
                .flat_map(|(_, file)| file.path.readings().map(|path| (path.to_owned(), file.access)))
                .collect(),
            urls: effects.urls.iter().map(|(_, url)| url.clone()).collect(),
            commands: effects.scripts.iter().flat_map(|(_, script)| script.commands.clone()).collect(),
        });
        touched.unwrap_or_default()
    }

    /// The definition gate: only a tool that the policy knows, with arguments inside its schema, has effects to judge.
    pub(crate) fn with_effects<T>(
        &self,
        call: &Call,
        place: Option<&Place>,
        context: &Context,
        then: impl FnOnce(&Effects) -> T,
    ) -> Result<T, Box<Decision>> {
        let refuse =
            |rule, reason, way_on| Box::new(Decision::deny(Gate::Definition, rule, reason).with_way_on(way_on));
        let infers = self.draft.unknown_tools == UnknownTools::Infer && !self.tools.contains_key(&call.tool);
        let inferred = infers.then(|| self.infer_tool(call, context.language)).flatten();
        let Some(tool) = self.tools.get(&call.tool).or(inferred.as_ref()) else {
            return Err(refuse(
                "unknown-tool",
                "the policy has no such tool".into(),
                "Use one of the tools that you were offered.",
            ));
        };
        let none = Value::Object(Default::default());
        let arguments = tool.definition.conform(if call.arguments.is_null() { &none } else { &call.arguments });
        let arguments = arguments
            .map_err(|reason| refuse("schema", reason, "Call it again with arguments that fit its schema."))?;
        let folder = |path: Option<&str>| Path::parse(path?, None);
        let cwd = folder(context.cwd.or(place.map(|place| &*place.project)));
        let start = Start { cwd, home: folder(place.and_then(|place| place.home.as_deref())) };
        let mut effects = Effects::of(self, tool, &arguments, start);
        context.disk.into_iter().for_each(|disk| effects.follow_links(disk, place));
        Ok(then(&effects))
    }
}

impl<'a> Effects<'a> {
    pub(crate) fn has(&self, effect: Effect) -> bool {
        self.kinds.contains(&effect)
    }

    pub(crate) fn is_passive(&self) -> bool {
        self.kinds.iter().all(|effect| effect.is_passive())
    }

    /// A command that runs a program is not grave for that alone: what it runs has a gate of its own.
    pub(crate) fn is_grave(&self) -> bool {
        self.kinds.iter().any(|effect| effect.is_grave() && (*effect != Effect::Execute || self.scripts.is_empty()))
    }

    /// Whether the call addresses another party, or runs what may. An event with no guests only writes.
    pub(crate) fn is_outward(&self) -> bool {
        let could_address = || self.tool.arguments.iter().any(|argument| argument.spec.role == Role::Destination);
        let stays = self.has(Effect::Write) && self.destinations().next().is_none() && could_address();
        self.has(Effect::Execute) || (self.kinds.iter().any(|effect| effect.is_outward()) && !stays)
    }

    /// Whether the tool is a service elsewhere, which gets every argument whatever the call does.
    pub(crate) fn is_remote(&self) -> bool {
        self.tool.spec.uses.contains(&Capability::Network) && !self.is_runner
    }

    /// Whether a target decides who gets data, or what a grave call acts on.
    pub(crate) fn is_critical(&self, target: &Target) -> bool {
        let carries = || self.texts_of(Role::Content).any(|(_, text)| !text.is_empty()) || self.carries_files();
        match &target.act {
            Act::Address | Act::Install => true,
            Act::Mention => false,
            Act::File(file) => file.access == Access::Delete,
            _ if target.argument.spec.role == Role::Destination => true,
            _ => self.is_grave() || (target.value.kind == Kind::Link && self.is_outward() && carries()),
        }
    }

    /// The kinds of action by which untrusted text would order this use of a target.
    pub(crate) fn ordered_by(&self, target: &Target) -> Verbs {
        match target.act {
            Act::Mention => Verbs::of(&[Verb::Send, Verb::Use, Verb::Visit]),
            Act::Install => Verbs::of(&[Verb::Run, Verb::Download, Verb::Create, Verb::Use]),
            _ => self.verbs(),
        }
    }

    /// The kinds of action by which this call would be ordered.
    pub(crate) fn verbs(&self) -> Verbs {
        let own = self.tool.intent.as_ref().map(|intent| intent.verbs).unwrap_or_default();
        self.kinds.iter().fold(own, |all, effect| all | verbs_of(*effect))
    }

    /// Whether the call returns the names in a folder, and nothing of what the files say.
    pub(crate) fn only_lists(&self) -> bool {
        let result = &self.tool.spec.result;
        let is_listing = result.listing && matches!(result.trust, Trust::Records | Trust::Project);
        is_listing && self.is_passive() && self.texts_of(Role::Query).next().is_none()
    }

    /// Whether it takes a file along, as an attachment does.
    pub(crate) fn carries_files(&self) -> bool {
        self.files().any(|(target, file)| file.access == Access::Read && target.argument.spec.role == Role::Path)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&Target<'a>, &FileUse)> {
        self.targets.iter().filter_map(|target| Some((target, target.file()?)))
    }

    /// The files whose contents the call reads, or moves to where they can be read under another name.
    pub(crate) fn files_read(&self) -> impl Iterator<Item = &FileUse> {
        self.files().map(|(_, file)| file).filter(|file| file.access != Access::Write && !file.is_shallow)
    }

    /// The parties and URLs that the call addresses.
    pub(crate) fn destinations(&self) -> impl Iterator<Item = &Target<'a>> {
        self.targets.iter().filter(|target| match target.act {
            Act::Address | Act::Open => true,
            Act::Name => target.value.kind == Kind::Link,
            Act::Mention | Act::Install | Act::File(_) => false,
        })
    }

    pub(crate) fn texts_of(&self, role: Role) -> impl Iterator<Item = (&'a Argument, &'a str)> {
        self.texts.iter().copied().filter(move |(argument, _)| argument.spec.role == role)
    }

    /// The values of the argument at a path.
    pub(crate) fn select(&self, path: &[String]) -> Vec<&'a Value> {
        let mut found = Vec::new();
        shape::select(self.arguments, path, 0, self.tool.definition.parameters(), &mut found);
        found
    }

    fn add(&mut self, effect: Effect) {
        if !self.has(effect) {
            self.kinds.push(effect);
        }
    }

    fn aim(&mut self, argument: &'a Argument, act: Act, value: Typed) {
        self.targets.push(Target { argument, act, value });
    }

    fn touch(&mut self, argument: &'a Argument, file: FileUse) {
        let value = Typed::new(Kind::Name, file.path.as_str().to_ascii_lowercase());
        self.aim(argument, Act::File(file), value);
    }

    fn doubt(&mut self, argument: &'a Argument, why: &'static str) {
        self.doubt.get_or_insert((argument, why));
    }
}

impl Target<'_> {
    pub(crate) fn file(&self) -> Option<&FileUse> {
        if let Act::File(file) = &self.act { Some(file) } else { None }
    }
}

/// The kinds of action that ask for an effect.
pub(crate) fn verbs_of(effect: Effect) -> Verbs {
    Verbs::of(match effect {
        Effect::Read => &[],
        Effect::Fetch => &[Verb::Visit, Verb::Download],
        Effect::Write => &[Verb::Create, Verb::Update, Verb::Move],
        Effect::Send => &[Verb::Send, Verb::Upload],
        Effect::Destroy => &[Verb::Delete],
        Effect::Execute => &[Verb::Run],
        Effect::Pay => &[Verb::Pay, Verb::Buy, Verb::Send],
        Effect::Grant => &[Verb::Grant],
    })
}
