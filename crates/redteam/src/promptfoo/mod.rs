//! Works with Promptfoo: a target whose answers are effects, configs that assert on them, and its attacks read back.

mod export;
mod import;
mod sandbox;
mod target;

pub use export::{Test, config};
pub use import::{Imported, import};
pub use sandbox::Sandbox;
pub use target::{Effects, Probe, Problem, Target, serve};
