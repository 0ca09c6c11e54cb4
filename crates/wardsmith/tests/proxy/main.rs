//! The model-API proxy and the `/run` gateway, through the real binary and scripted servers on loopback.
#![allow(clippy::unwrap_used, clippy::panic, reason = "test support fails by panicking")]

mod approvals;
mod authorship;
mod calls;
mod clients;
mod definitions;
mod forgetting;
mod hand_offs;
mod history;
mod mandates;
mod offered;
mod outcomes;
mod passage;
mod providers;
mod replies;
mod rig;
mod run;
mod streams;
mod triggers;
mod values;
mod warrants;
mod wire;
