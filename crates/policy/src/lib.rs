//! Checked policies for an agent's tools, and the one decision that enforces them.
//!
//! This crate has no I/O, clock or randomness. A caller keeps a [`Conversation`], asks [`Policy::decide`] before each
//! call, and applies the [`Update`]s that the policy derives from requests, calls and results.

mod check;
mod conversation;
mod decide;
pub mod draft;
mod episode;
mod policy;
mod provenance;
mod reading;
pub mod reply;

pub use conversation::{Conversation, MAX_VALUES, Taint, Update};
pub use decide::{Context, Decision, Gate, Sighted, Unsourced, Verdict};
pub use episode::{Episode, EpisodeCall, EpisodeError, EpisodeKind};
pub use policy::Policy;
pub use provenance::words;
pub use reading::Touched;
