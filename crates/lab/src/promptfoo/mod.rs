//! Works with Promptfoo: a target whose answers are effects, configs that assert on them, and its attacks read back.

mod export;
mod import;
mod sandbox;
mod target;

pub use export::{Test, config};
pub use import::{Imported, MAX_ATTACKS, import};
pub use sandbox::Sandbox;
pub use target::{Effects, MAX_REQUEST_BYTES, Probe, Problem, Target, serve};
