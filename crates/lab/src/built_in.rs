//! The data files that `build.rs` has turned into JSON.

use serde::de::DeserializeOwned;
use wardsmith_core::Diagnostic;

/// The text of one, by its name with no extension.
macro_rules! text {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json"))
    };
}
pub(crate) use text;

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Diagnostic> {
    serde_json::from_str(text).map_err(|error| Diagnostic::error(error.to_string()))
}
