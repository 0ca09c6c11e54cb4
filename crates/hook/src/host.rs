//! The coding agents, and what each one's hooks can do.

use std::fmt;

/// A coding agent that has hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    Copilot,
    OpenCode,
    Cursor,
}

/// An event that a hook must be sent.
#[derive(Debug, Clone, Copy)]
pub struct Subscription {
    pub event: &'static str,
    /// A call waits on the answer, so a hook that fails must stop it.
    pub decides: bool,
}

impl Host {
    pub const ALL: [Self; 6] =
        [Self::ClaudeCode, Self::Codex, Self::Gemini, Self::Copilot, Self::OpenCode, Self::Cursor];

    /// Its name on our command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
            Self::OpenCode => "opencode",
            Self::Cursor => "cursor",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|host| host.name() == name)
    }

    /// The tool that runs a shell command.
    pub fn shell_tool(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Codex => "Bash",
            Self::Gemini => "run_shell_command",
            Self::Copilot | Self::OpenCode => "bash",
            Self::Cursor => "Shell",
        }
    }

    pub fn subscriptions(self) -> impl Iterator<Item = Subscription> {
        let others: &[&str] = match self {
            Self::ClaudeCode => &[
                "PostToolUse",
                "PostToolUseFailure",
                "UserPromptSubmit",
                "SessionStart",
                "InstructionsLoaded",
                "ConfigChange",
                "Stop",
            ],
            Self::Codex => &["PostToolUse", "UserPromptSubmit", "SessionStart", "Stop"],
            Self::Gemini => &["AfterTool", "BeforeAgent", "SessionStart", "AfterAgent"],
            Self::Copilot => {
                &["postToolUse", "postToolUseFailure", "userPromptSubmitted", "sessionStart", "subagentStart"]
            }
            Self::OpenCode => &["tool.execute.after", "chat.message", "event"],
            Self::Cursor => &[
                "postToolUse",
                "postToolUseFailure",
                "beforeReadFile",
                "beforeSubmitPrompt",
                "afterAgentResponse",
                "sessionStart",
                "subagentStart",
            ],
        };
        let others = others.iter().map(|event| Subscription { event, decides: false });
        std::iter::once(Subscription { event: self.call_event(), decides: true }).chain(others)
    }

    /// The event that comes before every call.
    pub fn call_event(self) -> &'static str {
        match self {
            Self::ClaudeCode | Self::Codex => "PreToolUse",
            Self::Gemini => "BeforeTool",
            Self::Copilot | Self::Cursor => "preToolUse",
            Self::OpenCode => "tool.execute.before",
        }
    }

    /// Whether `ask` reaches a person. In the others it lets the call run, or hangs.
    pub fn asks(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Copilot)
    }

    /// Whether it runs a rewritten call that has not been allowed. Codex wants `allow` with it.
    pub fn takes_rewrites(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Gemini | Self::Copilot | Self::OpenCode)
    }

    /// The tool that reads a file, and the argument that names it.
    pub(crate) fn read_tool(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::ClaudeCode | Self::Cursor => Some(("Read", "file_path")),
            Self::Gemini => Some(("read_file", "file_path")),
            Self::Copilot => Some(("view", "path")),
            Self::OpenCode => Some(("read", "filePath")),
            Self::Codex => None,
        }
    }

    /// The project's files that it gives the model with no event.
    pub(crate) fn instruction_files(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &[],
            Self::Codex => &["AGENTS.md", "AGENTS.override.md"],
            Self::Gemini => &["GEMINI.md"],
            Self::Copilot => &["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md"],
            Self::OpenCode | Self::Cursor => &["AGENTS.md", "CLAUDE.md"],
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
