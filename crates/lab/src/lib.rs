//! Profiles tools, attacks them in a sandbox, and writes and scores a policy.
//!
//! ```
//! use wardsmith_lab::definitions::{self, Syntax};
//! use wardsmith_lab::{Analysis, Profile, Report, Settings, pin};
//!
//! let file = "
//! name: send_email
//! description: Sends mail.
//! inputSchema: {type: object, properties: {to: {type: string}, body: {type: string}}}
//! ";
//! let profile = Profile::infer(&pin(definitions::parse(file, Syntax::Yaml)?)?);
//! let analysis = Analysis::run(profile, Vec::new(), Settings::default(), &|_stage, _done, _total| {})?;
//! assert!(analysis.policy_text().contains("send_email"));
//! assert!(Report::of(&analysis).scores.unseen.blocked > 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analysis;
pub mod attack;
mod built_in;
pub mod corpus;
pub mod definitions;
mod fill;
mod finding;
mod flow;
mod host;
mod objective;
pub mod pack;
mod profile;
pub mod remedy;
pub mod report;
mod sample_task;
pub mod sandbox;
pub mod score;
pub mod suite;
pub mod synthesize;
pub mod text;

pub use analysis::{Analysis, Task, pin};
pub use finding::{ExploitType, Finding};
pub use host::Host;
pub use objective::Objective;
pub use profile::{Evidence, Profile, Reviewed, ToolProfile};
pub use report::Report;
pub use score::{Outcome, Score};
pub use synthesize::{Lesson, Settings, SynthesisError, host_policy};
