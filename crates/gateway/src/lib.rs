//! The Model Context Protocol, on both sides of the checkpoint.
//!
//! A front takes requests from clients, the [`Relay`] puts each to the checkpoint, and an upstream connection takes
//! it on to a server. Messages stay JSON values from end to end, so fields that we do not know pass unchanged.

mod front;
mod headers;
mod lines;
mod listing;
mod relay;
mod revision;
mod servers;
mod sign_in;
mod upstream;
mod wire;

pub use front::{serve_http, serve_stdio};
pub use listing::{ListError, ListedServer, Listing, Survey, list_tools, survey};
pub use relay::{Asking, Relay};
pub use servers::{Configured, Endpoint, Server, ServersError, entry, layout, read_servers};
pub use sign_in::{SignInOptions, is_signed_in, sign_in, sign_out};
pub use upstream::GUARDED_MARK;
