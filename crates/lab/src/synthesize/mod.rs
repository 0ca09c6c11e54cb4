//! Writes one policy for all of an agent's tools: from their profile, the attacks that worked, and any traces.

mod defaults;
mod guards;
mod habits;
mod learn;
mod render;

use serde::{Deserialize, Serialize};
use wardsmith_core::Diagnostic;
use wardsmith_policy::draft::{Draft, PromptTrust};
use wardsmith_policy::{Episode, Policy};

pub use self::learn::Lesson;
pub use self::learn::{from_traces, task_of};
pub use self::render::render;
use crate::host::Host;
use crate::profile::Profile;

/// What the owner of the tools says about their deployment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Chooses the planted values, the outsider's names, and which attacks are kept from synthesis.
    pub seed: u64,
    pub prompt: PromptTrust,
    /// A source that the user points to gives no authority, and traces never lower what an argument needs.
    pub strict: bool,
    /// Addresses, hosts and names that are not outside.
    pub inside: Vec<String>,
    /// The folders that every path must stay in.
    pub workspace: Vec<String>,
}

/// A policy, and what traces changed in it.
#[derive(Debug, Clone)]
pub struct Synthesis {
    pub policy: Policy,
    pub lessons: Vec<Lesson>,
}

/// The policy that the settings and tools lead to does not load.
#[derive(Debug, thiserror::Error)]
#[error("no policy can be written: {}", .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("; "))]
pub struct SynthesisError(Vec<Diagnostic>);

/// The policy for a profile before any trace is seen. `attacks` are the sandbox's episodes that it may be written from.
pub fn from_attacks(profile: &Profile, settings: &Settings, attacks: &[&Episode]) -> Result<Policy, SynthesisError> {
    let mut draft = defaults::draft(profile, settings);
    guards::adopt(&mut draft, profile, attacks)?;
    check(&draft, profile)
}

/// The policy that guards a host's built-in tools where the user has written none.
pub fn host_policy(host: &str) -> Result<Policy, SynthesisError> {
    let unusable = |problem| SynthesisError(vec![problem]);
    let profile = Profile::of_host(Host::named(host).map_err(unusable)?, Vec::new(), &Default::default());
    from_attacks(&profile.map_err(|error| unusable(Diagnostic::error(error.to_string())))?, &Settings::default(), &[])
}

fn check(draft: &Draft, profile: &Profile) -> Result<Policy, SynthesisError> {
    Policy::check(draft, &profile.lock).map(|(policy, _)| policy).map_err(SynthesisError)
}
