//! Profiles tools, attacks them in a sandbox, and writes and scores a policy.

pub mod live;
pub mod model;
