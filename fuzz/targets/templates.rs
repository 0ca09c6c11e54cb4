//! Any text loads as a template or is refused, and whatever is minted from it reads back and verifies.

#![no_main]

use serde_json::json;
use wardsmith_fuzz::NOW;
use wardsmith_warrant::{Chain, SigningKey, Template};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok((template, _)) = Template::load(text, None) else { return };
    let key = SigningKey::from_seed(&[1; 32]).unwrap();
    let Ok(filled) = template.fill(&json!({"limit": 1200, "payee": "lead@acme.example"}), key.public(), NOW) else {
        return;
    };
    if let Ok(chain) = Chain::mint(&key, filled.draft, NOW) {
        assert_eq!(Chain::from_bytes(&chain.to_bytes()).unwrap().verify(&[key.public()]).unwrap().chain(), &chain);
    }
});
