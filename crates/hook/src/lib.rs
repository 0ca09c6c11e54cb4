//! Judges a coding agent's own calls, through its hooks.
//!
//! A host starts one process for each event. [`respond`] reads the event in the host's dialect, takes it through the
//! conversation's stored [`Session`](wardsmith_checkpoint::Session), and words the answer. It refuses, asks, confines
//! or has no opinion: it never grants, so the host's own checks still apply.

mod answer;
mod calls;
mod confined;
mod dialect;
mod event;
mod guard;
mod host;
mod lineage;
mod payload;
pub mod probe;
mod prompts;
mod respond;
mod servers;
mod setup;
mod turn;

pub use answer::Reply;
pub use confined::Confiner;
pub use host::{Host, Subscription};
pub use lineage::CONVERSATION_LIFE;
pub use respond::{DEADLINE, respond};
pub use setup::{Error, Gateway, GatewayOptions, Server, Setup, project_of, repository_policy};
