//! Reads arguments the way their targets will: as paths, shell commands and SQL.

pub(crate) mod path;
mod programs;
pub(crate) mod shell;
pub(crate) mod sql;
