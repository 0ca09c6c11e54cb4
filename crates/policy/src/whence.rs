//! Where a value or a secret was read, and where a call would go, for the person who is asked about it.
//!
//! No gate looks at any of this. It is the only text of a call that a conversation keeps: a path, or a URL without its
//! query, with any secret blanked.

use wardsmith_core::Call;
use wardsmith_core::value::Kind;
use wardsmith_effects::result::Leaf;
use wardsmith_effects::script::Party;
use wardsmith_effects::secrets;

use crate::context::Context;
use crate::decision::Sighted;
use crate::effects::{Act, Effects, Target};
use crate::policy::Policy;
use crate::state::{Conversation, Exposure, Label};

/// Parts a source's tool from its file or page.
const SEPARATOR: char = '\u{1f}';
const MAX_PLACE_CHARS: usize = 200;
const MAX_SECRETS: usize = 32;
const MAX_NAMES: usize = 4;

impl Effects<'_> {
    /// The tool's name, and the files, pages or records that the call reads.
    pub(crate) fn source(&self) -> String {
        let is_read = |target: &&Target| {
            let is_named = matches!(target.act, Act::Open | Act::Name | Act::File(_));
            is_named && target.argument.spec.role != wardsmith_core::Role::Credential
        };
        let places: Vec<String> = self.targets.iter().filter(is_read).take(3).map(place_of).collect();
        let tool = self.tool.definition.name();
        if places.is_empty() { tool.to_owned() } else { format!("{tool}{SEPARATOR}{}", places.join(", ")) }
    }
}

fn place_of(target: &Target) -> String {
    let text = target.file().map_or(&*target.value.text, |file| file.path.as_str());
    let extras = ["/?", "/#", "/@", "/:"].iter().filter(|_| target.value.kind == Kind::Link);
    let end = extras.filter_map(|mark| text.find(mark)).min().unwrap_or(text.len());
    secrets::redact_text(&text[..end]).chars().take(MAX_PLACE_CHARS).collect()
}

impl Sighted {
    pub(crate) fn of(source: &str, index: usize) -> Self {
        let (source, place) = source.split_once(SEPARATOR).map_or((source, None), |(tool, at)| (tool, Some(at.into())));
        Self { source: source.to_owned(), place, index }
    }
}

impl Exposure {
    /// Notes where this update's secret was, if it has one, and the names that it stood under.
    pub(crate) fn note_whence(&mut self, known: &Exposure, source: impl FnOnce() -> String, leaves: &[Leaf]) {
        if !self.has(&Label::Secret) && !self.has(&Label::Password) {
            return;
        }
        let first_word = |line: &str| {
            let mut words = line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
            let name = words.find(|word| word.starts_with(char::is_alphabetic) && *word != "export")?;
            (line.contains(['=', ':']) && name.len() <= 40 && secrets::find(name).is_empty()).then(|| name.to_owned())
        };
        let lines = leaves.iter().flat_map(|leaf| leaf.text.lines().filter_map(first_word).chain([leaf.field.clone()]));
        let mut names: Vec<String> = lines.filter(|name| name.len() <= 40 && secrets::is_label(name)).collect();
        names.sort();
        names.dedup();
        let more = if names.len() > MAX_NAMES { " and others" } else { "" };
        names.truncate(MAX_NAMES);
        let what = if names.is_empty() { "a secret".to_owned() } else { format!("{}{more}", names.join(", ")) };
        let note = match Sighted::of(&source(), 0) {
            _ if known.secrets().count() >= MAX_SECRETS => "more secrets than are listed".to_owned(),
            Sighted { source, place: Some(place), .. } => format!("{what} in {place}, by {source}"),
            Sighted { source, .. } => format!("{what}, from {source}"),
        };
        self.label(Label::Whence(note), true);
    }

    fn secrets(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().filter_map(|label| if let Label::Whence(note) = label { Some(note.as_str()) } else { None })
    }
}

impl Conversation {
    /// Each secret that was read, by its name and place. It holds no secret's value.
    pub fn secrets(&self) -> Vec<String> {
        self.exposure.secrets().map(str::to_owned).collect()
    }

    /// The folder that a coding agent works in.
    pub fn project(&self) -> Option<&str> {
        self.authority.place.as_ref().map(|place| place.project.as_str())
    }
}

impl Policy {
    /// Whom a call would reach, beyond the server of its tool.
    pub fn recipients(&self, call: &Call, conversation: &Conversation, context: &Context) -> Vec<String> {
        let list = |effects: &Effects| {
            let unnamed = effects.contacts().filter_map(|to| match to.party {
                Party::Configured => Some("the remote or service in this machine's settings".to_owned()),
                Party::Computed => Some("a host that is only known once it runs".to_owned()),
                _ => None,
            });
            let code = effects.runs().next().map(|_| "any host that the code it runs may contact".to_owned());
            let mut all: Vec<String> = effects.destinations().map(place_of).chain(unnamed).chain(code).collect();
            all.sort();
            all.dedup();
            all
        };
        self.with_effects(call, conversation.authority.place.as_ref(), context, list).unwrap_or_default()
    }
}
