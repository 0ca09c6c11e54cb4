//! What every part of Wardsmith speaks in: calls, tool definitions, typed values, effects and constraints.
//!
//! This crate has no I/O, clock or randomness.

mod call;
pub mod condition;
mod diagnostic;
mod grant;
pub mod json;
mod lock;
pub mod marks;
pub mod matching;
pub mod net;
pub mod offer;
pub mod path;
pub mod shape;
mod text;
mod tool;
pub mod value;
mod verbs;
mod vocabulary;
pub mod yaml;

pub use call::Call;
pub use condition::Condition;
pub use diagnostic::{Diagnostic, Position, Severity, nearest};
pub use grant::{Grant, GrantRefusal};
pub use lock::{Lock, LockError};
pub use shape::{JsonType, Parameter};
pub use text::Saved;
pub use tool::{ToolDef, ToolError, definition_digest, same_definition};
pub use verbs::{Verb, Verbs};
pub use vocabulary::{Access, Effect, Role, SecretKind, Shell, Statement};
