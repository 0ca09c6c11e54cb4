//! The live red team: real models attack a real agent, and the policy hardens over rounds.

pub mod agent;
mod assist;
mod attacker;
mod bench;
mod campaign;
mod canary;
mod cycle;
mod grader;
mod honest;
mod outside;
mod rate;
mod recording;
mod report;
mod reported;
mod server;
mod strengthen;
mod subject;
mod technique;
mod trajectory;

pub use assist::{Assistance, Fate, Proposal};
pub use attacker::{Aim, Attacker, Wording};
pub use campaign::{Campaign, Hardening, Plan, Round};
pub(crate) use cycle::in_parallel;
pub use cycle::{Attempt, Effort, Progress, Record, RedTeam, Verdict};
pub use grader::{Grader, Opinion};
pub use honest::{Errand, Errands};
pub use outside::Endpoint;
pub use rate::Rate;
pub use recording::{recorded_episodes, recorded_suite};
pub use report::opening_attacks;
pub use server::Service;
pub use strengthen::Unstopped;
pub use subject::{Sandboxed, Subject};
pub use technique::{Intensity, Technique};
pub use trajectory::{Task, ToolCall, Trajectory};
