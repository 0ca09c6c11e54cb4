//! Reads English: a request into a mandate, the orders in untrusted text, and what a tool's definition says it does.
//!
//! All of it is a guess, and none of it decides a call. A mandate is plain data that can be printed and checked, and an
//! order only ever takes authority away. The word lists are the files in `data`.

mod amounts;
mod clauses;
mod cues;
mod english;
mod orders;
pub mod profile;
mod proposals;
mod request;
mod sources;
pub mod words;

pub use english::English;
pub use proposals::{agrees, read_proposal};
pub use request::read_request;
