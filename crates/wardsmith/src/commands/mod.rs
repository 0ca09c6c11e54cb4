//! One module for each family of commands.

#[cfg(feature = "lab")]
pub(crate) mod analyze;
pub(crate) mod completions;
pub(crate) mod confine;
#[cfg(feature = "lab")]
pub(crate) mod demo;
#[cfg(feature = "lab")]
pub(crate) mod eval;
pub(crate) mod gateway;
pub(crate) mod hook;
#[cfg(feature = "lab")]
pub(crate) mod live;
pub(crate) mod policy;
#[cfg(feature = "lab")]
pub(crate) mod promptfoo;
pub(crate) mod scan;
pub(crate) mod warrant;
