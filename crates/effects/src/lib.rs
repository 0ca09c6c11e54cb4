//! Reads arguments the way their targets will, and results the way a model will.
//!
//! This crate has no I/O, clock or randomness, and decides nothing.

pub mod code;
pub mod command;
mod marks;
pub mod patch;
pub mod powershell;
mod python;
pub mod quoted;
pub mod result;
pub mod scan;
pub mod script;
pub mod secrets;
pub mod sql;
