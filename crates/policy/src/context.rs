//! The facts that a decision is given, besides the call and the conversation.

use serde::{Deserialize, Serialize};
use wardsmith_core::Grant;

use crate::language::Language;

/// What is true at the moment of one event. Whatever needs I/O to find out comes in here.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub language: &'a dyn Language,
    /// Unix seconds.
    pub now: u64,
    /// The warrant presented with the call.
    pub grant: Option<&'a dyn Grant>,
    /// A person approved this very call, which lifts every `ask` of the policy's and no `deny`.
    pub approved: bool,
    /// What people have approved for this conversation or its project, besides the policy's own `approved`.
    pub standing: Option<&'a crate::Approved>,
    /// The server now defines the tool differently from the lock.
    pub definition_changed: bool,
    /// The folder that relative paths start from. By default, the conversation's project.
    pub cwd: Option<&'a str>,
    /// The front can have the call run confined by the kernel.
    pub can_confine: bool,
    /// For a tool that works on this machine.
    pub disk: Option<&'a dyn Disk>,
}

impl<'a> Context<'a> {
    /// No warrant, approval or disk, at time zero.
    pub const fn new(language: &'a dyn Language) -> Self {
        let (grant, standing, cwd, disk) = (None, None, None, None);
        Self {
            language,
            now: 0,
            grant,
            approved: false,
            standing,
            definition_changed: false,
            cwd,
            can_confine: false,
            disk,
        }
    }
}

/// The links on a machine's disk.
pub trait Disk {
    /// Where a path really leads, if that is elsewhere. A root that is itself a link keeps its name, and a relative path
    /// starts from the first.
    fn follow(&self, path: &str, roots: &[&str]) -> Option<String>;
}

/// Where a coding agent works. Both paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The agent may change what is under it without being told which file.
    pub project: String,
    pub home: Option<String>,
}
