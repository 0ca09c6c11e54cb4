//! Confinement on Linux. Three processes of ours surround the command:
//!
//! | Process | Where | Job |
//! |---|---|---|
//! | supervisor | outside | plans, serves the proxy, passes signals on, tidies up |
//! | understudy | outside, in its own session | tidies up if the supervisor is killed |
//! | first | inside | builds the mounts and keeps them; when it ends, so does all that the command started |

mod channel;
mod credentials;
mod files;
mod git;
mod inside;
mod kernel;
mod net;
mod newcomers;
mod notes;
mod patterns;
mod plan;
mod supervisor;
mod survey;
mod sys;

pub(crate) use kernel::probe;
pub(crate) use supervisor::run;
