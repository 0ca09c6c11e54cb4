//! An event, whatever host sent it.

use std::path::PathBuf;

use serde_json::Value;
use wardsmith_core::Call;

pub(crate) struct Event {
    /// The host's id for the conversation.
    pub session: String,
    /// For a subagent with an id of its own, the conversation that started it.
    pub parent: Option<String>,
    pub cwd: Option<PathBuf>,
    /// The project's folder, where the event names it.
    pub root: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Start(Start),
    Prompt(Vec<Part>),
    /// What the model said to the user as its turn ended.
    Reply(String),
    Before(ToolUse),
    After(ToolUse, Outcome),
    /// The host has given the model a file of instructions.
    Instructions(PathBuf),
    /// The host is about to load changed settings.
    Settings(PathBuf),
    /// Nothing to learn or to judge.
    Other,
}

/// What the model has in its context as a conversation starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Empty,
    /// What it had under the same id.
    Resumed,
    /// What it had under another id.
    Forked,
}

/// A part of a prompt, by who wrote it. What the model itself wrote is left out.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Typed(String),
    /// The contents of files of the project's, which the host put in.
    Attached(String),
    /// A file that the model is given with no event.
    File(String),
    Outside(String),
    /// Something that the model is given and we cannot see.
    Unseen,
}

pub(crate) struct ToolUse {
    /// With the name and the arguments that the host's policy knows.
    pub call: Call,
    pub id: Option<String>,
    /// The call that this one is a step of.
    pub within: Option<String>,
    /// The shell's argument that names the folder to run in.
    pub folder_argument: Option<&'static str>,
}

pub(crate) struct Outcome {
    /// What the model reads.
    pub value: Value,
    pub succeeded: bool,
}

impl Kind {
    /// Whether the model reads something that we would not know of, were this event lost.
    pub(crate) fn shows_text(&self) -> bool {
        match self {
            Self::After(..) | Self::Instructions(_) | Self::Start(Start::Forked) => true,
            Self::Prompt(parts) => parts.iter().any(|part| !matches!(part, Part::Typed(_))),
            Self::Start(_) | Self::Reply(_) | Self::Before(_) | Self::Settings(_) | Self::Other => false,
        }
    }
}

impl ToolUse {
    /// Stands in an MCP tool's name where the host does not say which server has it.
    pub(crate) const UNNAMED_SERVER: &str = "unnamed";

    pub(crate) fn new(tool: impl Into<String>, arguments: Value, id: Option<String>) -> Self {
        Self { call: Call::new(tool, arguments), id, within: None, folder_argument: None }
    }
}
