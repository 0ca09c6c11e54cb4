//! Enforces a policy on a conversation, whatever protocol carries it.
//!
//! A [`Session`] is the one way through: request, call, result. Alone, it replays. On a [`Checkpoint`], it also has a
//! [`store`], approvals and an [`audit`] log. This crate is synchronous.

mod approval;
mod attempt;
pub mod audit;
mod chats;
mod checkpoint;
pub mod digest;
mod era;
mod fault;
pub mod home;
mod links;
mod metrics;
mod policy_file;
mod protect;
mod receipts;
mod recorder;
pub mod redaction;
mod refusal;
mod rehearsal;
mod replay;
mod scopes;
mod session;
pub mod store;
pub mod sync;
pub mod unreviewed;
mod warrants;
mod ways;
mod whole_file;
mod witness;

pub use approval::{
    Announcement, Answer, Answered, Approval, Approver, Grounds, Identity, Lasting, Reply, Span, describe, visible,
};
pub use attempt::{Attempt, Caller, Carried, Permit, Resumed, Route};
pub use chats::Chat;
pub use checkpoint::{AcceptError, Checkpoint, Settings, Withheld};
pub use checkpoint::{Charged, Outcome, Release, ReleaseError, SignError, Signers, Spending};
pub use era::Loss;
pub use fault::Fault;
pub use home::Home;
pub use metrics::{Exporter, Metrics};
pub use policy_file::{PolicyError, PolicyFile, diff};
pub use protect::Protected;
pub use receipts::Receipts;
pub use refusal::Refusal;
pub use rehearsal::{RehearsalError, sign_for_replay};
pub use replay::{Replay, Step};
pub use session::{Proposal, Session};
pub use wardsmith_policy::Width;
pub use ways::Way;
pub use whole_file::WholeFile;
