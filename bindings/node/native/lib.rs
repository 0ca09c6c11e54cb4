//! The native half of the `wardsmith` npm package. `src/native.ts` has its types.
//!
//! Values cross as JSON text, so that what is judged is what would be sent. So do errors, which that file unpacks.

#![cfg(feature = "addon")]

mod checkpoint;
mod warrants;

use napi_derive::napi;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wardsmith_embed::{Error, invalid};

#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

#[napi]
pub fn untrusted(text: String, source: String) -> String {
    wardsmith_core::marks::untrusted(&text, &source)
}

fn thrown(error: impl Into<Error>) -> napi::Error {
    let packed = match error.into() {
        Error::Invalid(message) => json!({"kind": "invalid", "message": message}),
        Error::Unavailable(message) => json!({"kind": "unavailable", "message": message}),
        Error::File(error) => json!({"kind": "invalid", "message": error.to_string()}),
        Error::Refused(refused) => json!({"kind": "refused", "message": refused.message, "refused": refused}),
    };
    napi::Error::from_reason(packed.to_string())
}

fn unpacked<T: DeserializeOwned>(text: &str) -> napi::Result<T> {
    serde_json::from_str(text).map_err(invalid).map_err(thrown)
}

/// What is not JSON stays one text, which is refused as arguments.
fn data(text: &str) -> Value {
    wardsmith_core::json::parse_data(text).unwrap_or_else(|_| text.into())
}
