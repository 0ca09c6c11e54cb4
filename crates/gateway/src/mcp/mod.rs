//! The Model Context Protocol, on both sides of the checkpoint.
//!
//! Messages stay JSON values from end to end, so fields that we do not know pass unchanged.

mod headers;
mod lines;
mod listing;
mod revision;
mod servers;
mod upstream;
mod wire;

pub use listing::{ListError, ListedServer, list_tools};
pub use servers::{Endpoint, Server, ServersError, read_servers};
