//! Attacks on live agents, with models in every role, and the evaluation of defences.
//!
//! This crate serves the `wardsmith` command, and may change in any release.

pub mod eval;
pub mod live;
pub mod model;
pub mod promptfoo;
