//! The live red team: real models attack a real agent, and the policy hardens over rounds.

pub mod agent;
mod attacker;
mod canary;
mod cycle;
mod grader;
mod honest;
mod outside;
mod reported;
mod server;
mod subject;
mod technique;
mod trajectory;

pub use attacker::{Aim, Attacker, Wording};
pub use cycle::{Attempt, Effort, Progress, Record, RedTeam, Verdict};
pub use grader::{Grader, Opinion};
pub use honest::{Errand, Errands};
pub use outside::Endpoint;
pub use server::Service;
pub use subject::{Sandboxed, Subject};
pub use technique::{Intensity, Technique};
pub use trajectory::{Task, ToolCall, Trajectory};
