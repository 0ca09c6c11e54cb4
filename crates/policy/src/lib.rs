//! Checked policies for an agent's tools, and the one decision that enforces them.
//!
//! This crate has no I/O, clock, randomness or natural language. [`Policy::judge`] reduces a call to its effects and
//! puts them to the gates, which see a [`Mandate`]'s authority and what the model has been exposed to. Each event gives
//! an [`Update`] to the [`Conversation`]. A front never sequences these itself: `wardsmith_checkpoint::Session` does.

mod approved;
mod approvers;
mod check;
mod context;
mod decide;
mod decision;
pub mod draft;
mod effects;
mod episode;
mod intake;
pub mod language;
mod lookups;
mod mandate;
mod origin;
mod places;
mod planted;
mod policy;
pub mod reply;
mod spending;
mod state;
mod whence;

pub use approved::{Approved, Cover, Width};
pub use approvers::Approvers;
pub use context::{Context, Disk, Place};
pub use decision::{Decision, Gate, Sighted, Unsourced, Verdict};
pub use effects::Touched;
pub use episode::{Episode, EpisodeCall, EpisodeError, EpisodeKind, EpisodeWarrant};
pub use mandate::{Delegation, Mandate, Source, Supply};
pub use policy::Policy;
pub use state::{Conversation, MAX_VALUES, Taint, Update};
