//! The checkpoint that enforces a policy in front of real tools.
//!
//! A [`Checkpoint`] judges calls and records results, on a [`store`] and an [`audit`] log. It is synchronous and knows
//! no protocol.

pub mod audit;
mod checkpoint;
pub mod digest;
pub mod home;
pub mod store;
pub mod sync;

pub use checkpoint::*;
pub use home::Home;
