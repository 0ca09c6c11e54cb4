//! The checkpoint that enforces a policy in front of real tools.
//!
//! [`checkpoint`] judges calls and records results, on a [`store`] and an [`audit`] log. It is synchronous and knows no
//! protocol. [`mcp`] puts it between MCP clients and servers, and [`service`] is what any HTTP front needs around it.

pub mod approval_page;
pub mod audit;
pub mod checkpoint;
mod digest;
mod home;
pub mod install;
pub mod issuer;
pub mod mcp;
pub mod model_api;
pub mod run;
pub mod service;
pub mod store;
mod sync;

pub use home::Home;
