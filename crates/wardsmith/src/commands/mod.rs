//! One module for each family of commands.

#[cfg(feature = "lab")]
pub mod analyze;
pub mod completions;
pub mod confine;
#[cfg(feature = "lab")]
pub mod demo;
#[cfg(feature = "lab")]
pub mod eval;
pub mod gateway;
pub mod hook;
#[cfg(feature = "lab")]
pub mod live;
pub mod policy;
#[cfg(feature = "lab")]
pub mod promptfoo;
pub mod scan;
pub mod warrant;
