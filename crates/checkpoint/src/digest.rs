//! Names made from content, and names that cannot be guessed.

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};
pub use wardsmith_core::json::digest as of_json;

/// SHA-256, in hexadecimal.
pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    HEXLOWER.encode(&Sha256::digest(bytes))
}

/// 128 random bits, in hexadecimal.
pub fn random() -> String {
    HEXLOWER.encode(&rand::random::<[u8; 16]>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn key_order_does_not_change_a_digest() {
        let value = json!({"b": [{"z": 1, "y": 2}], "a": null});
        assert_eq!(of_json(&value), of_bytes(r#"{"a":null,"b":[{"y":2,"z":1}]}"#));
    }
}
