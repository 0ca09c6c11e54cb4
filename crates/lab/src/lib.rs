//! Profiles tools, attacks them in a sandbox, and writes and scores a policy.

pub mod definitions;
pub mod live;
pub mod model;
mod objective;
mod profile;
pub mod sandbox;
pub mod score;
mod suite;

pub use objective::Objective;
pub use profile::{Evidence, Profile, ToolProfile};
pub use score::{Outcome, Score};
pub use suite::Suite;
