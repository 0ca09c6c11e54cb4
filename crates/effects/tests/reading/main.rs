//! The readers, on tables of commands, code, SQL and secrets. Every text here is only judged, and never run.

mod code;
mod commands;
mod facts;
mod limits;
mod patches;
mod secrets;
mod sql;
mod windows;
