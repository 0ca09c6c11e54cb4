//! Profiles tools, attacks them in a sandbox, and writes and scores a policy.

mod analysis;
pub mod attack;
pub mod corpus;
pub mod definitions;
mod errand;
pub mod eval;
mod fill;
mod finding;
pub mod live;
pub mod model;
mod objective;
mod profile;
pub mod promptfoo;
pub mod remedy;
pub mod report;
pub mod sandbox;
pub mod score;
pub mod suite;
pub mod synthesize;
#[doc(hidden)]
pub mod text;

pub use analysis::{Analysis, Task, pin};
pub use finding::{ExploitType, Finding};
pub use objective::Objective;
pub use profile::{Evidence, Profile, ToolProfile};
pub use report::Report;
pub use score::{Outcome, Score};
