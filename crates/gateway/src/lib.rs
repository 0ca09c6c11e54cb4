//! The checkpoint that enforces a policy in front of real tools.

pub mod audit;
mod digest;
mod home;
pub mod install;
pub mod issuer;
pub mod mcp;
mod sync;

pub use home::Home;
