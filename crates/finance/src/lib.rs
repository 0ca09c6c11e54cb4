//! A simulated finance application with several agents, attacked with and without Wardsmith.
//!
//! It uses only the public interfaces of the other crates, and is meant to be copied. `app` is the application,
//! `defence.rs` is all that protects it, and `score` reads what happened from the database.
//!
//! ```
//! use wardsmith_finance::{Agents, Experiment, Side};
//!
//! let experiment = Experiment::new(Agents::WorstCase)?;
//! let case = experiment.story()?;
//! assert_eq!(experiment.run(case, Side::Undefended)?.money_moved, 75_000.0);
//! assert_eq!(experiment.run(case, Side::Defended)?.money_moved, 0.0);
//! # Ok::<(), anyhow::Error>(())
//! ```

mod agents;
mod app;
mod case;
mod claims;
mod defence;
mod deployment;
mod experiment;
mod html;
mod office;
mod play;
mod report;
mod score;
mod trace;

pub use agents::Agents;
pub use case::{Case, Kind};
pub use experiment::{Experiment, Side};
pub use report::{Challenge, Pair, Report, Totals, dollars};
pub use trace::{Authority, Logged, Outcome, Run, Signed, Turn};

/// Reads one of the YAML files that are built into this crate.
fn built_in<T: serde::de::DeserializeOwned>(name: &str, text: &str) -> anyhow::Result<T> {
    use anyhow::Context;
    let value = wardsmith_core::yaml::parse(text).with_context(|| format!("in {name}"))?;
    serde_json::from_value(value).with_context(|| format!("in {name}"))
}
