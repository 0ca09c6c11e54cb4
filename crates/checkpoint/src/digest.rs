//! Names made from content, and names that cannot be guessed.

use data_encoding::HEXLOWER;
use serde::{Serialize, Serializer};
use serde_json::Value;
use sha2::{Digest, Sha256};

/// SHA-256, in hexadecimal.
pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    HEXLOWER.encode(&Sha256::digest(bytes))
}

/// The digest of compact JSON with sorted keys.
pub fn of_json(value: &Value) -> String {
    // Cannot fail: every key is a string and the writer is memory.
    of_bytes(serde_json::to_vec(&Sorted(value)).unwrap_or_default())
}

/// 128 random bits, in hexadecimal.
pub fn random() -> String {
    HEXLOWER.encode(&rand::random::<[u8; 16]>())
}

struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(members) => {
                let mut sorted: Vec<_> = members.iter().map(|(key, value)| (key, Sorted(value))).collect();
                sorted.sort_unstable_by_key(|(key, _)| *key);
                serializer.collect_map(sorted)
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Sorted)),
            scalar => scalar.serialize(serializer),
        }
    }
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
