//! Bytes decode as a chain only in their one spelling, a changed chain never verifies, and narrowing never widens.

#![no_main]

use serde_json::json;
use wardsmith_fuzz::NOW;
use wardsmith_warrant::*;

/// Minted by `wardsmith warrant` from `seeds/templates`, with keys that were then thrown away.
const HONEST: &[u8] = include_bytes!("../seeds/warrants/chain.cbor");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(chain) = Chain::from_bytes(bytes) {
        assert_eq!(chain.to_string().parse(), Ok(chain.clone()));
        never_widens(&chain);
        let honest = Chain::from_bytes(HONEST).unwrap();
        if let Ok(verified) = chain.verify(&[honest.root().issuer]) {
            assert!(honest.links().starts_with(verified.chain().links()), "a forged chain verified");
        }
    }
    let _ = RevocationList::from_bytes(bytes);
    // As it is, to reach the readers of text; and encoded, to reach the CBOR behind them.
    for text in [String::from_utf8_lossy(bytes).into_owned(), data_encoding::BASE64.encode(bytes)] {
        let _ = (text.parse::<Chain>(), text.parse::<Approval>(), text.parse::<Receipt>());
        let _ = (text.parse::<RevocationRequest>(), text.parse::<PublicKey>(), SigningKey::from_pem(&text));
        let _ = serde_json::from_str(&text).map(|mut params| Presented::take_from_mcp(&mut params));
    }
});

/// Signatures would stop a changed constraint before it is judged, so this judges them directly.
fn never_widens(chain: &Chain) {
    let constraints = |warrant: &Warrant| -> Vec<(String, Constraint)> {
        warrant.terms.authority.sets().into_iter().flat_map(|(_, set)| set.constraints.clone()).collect()
    };
    let texts = ["", "ls -l", "/workspace/a/b", "/etc", "10.1.2.3", "lead@acme.example", "https://docs.acme.example/a"];
    let others = [json!(0), json!(-1), json!(50.5), json!(1200), json!(true), json!(null), json!([]), json!(["a"])];
    let values = texts.map(|text| json!(text)).into_iter().chain(others).map(|json| Value::from_json(&json).unwrap());
    let (values, children): (Vec<Value>, _) = (values.collect(), constraints(chain.leaf()));
    for (name, parent) in constraints(chain.root()) {
        for (_, child) in children.iter().filter(|(other, child)| *other == name && parent.admits(child, NOW)) {
            for value in values.iter().filter(|value| child.matches(value, NOW) == Ok(true)) {
                assert_ne!(parent.matches(value, NOW), Ok(false), "{child:?} lets {value:?} past {parent:?}");
            }
        }
    }
}
