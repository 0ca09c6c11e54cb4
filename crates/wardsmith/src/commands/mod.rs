//! One module for each family of commands.

pub mod analyze;
pub mod completions;
pub mod confine;
pub mod demo;
pub mod eval;
pub mod gateway;
pub mod hook;
pub mod live;
pub mod policy;
pub mod promptfoo;
pub mod scan;
pub mod warrant;
