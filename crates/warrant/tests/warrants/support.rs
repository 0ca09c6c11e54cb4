//! Keys, chains and forgeries that the tests share.

use aws_lc_rs::signature::Ed25519KeyPair;
use data_encoding::BASE64;
use minicbor::{Decoder, Encoder};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};
use wardsmith_core::{Lock, ToolDef};
use wardsmith_warrant::*;

pub(crate) const NOW: u64 = 1_800_000_000;

/// Key 1 is the root. Key `n + 2` holds the link at depth `n`.
pub(crate) fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed(&[seed; 32]).unwrap()
}

pub(crate) fn holder(chain: &Chain) -> SigningKey {
    key(chain.links().len() as u8 + 1)
}

pub(crate) fn verifier() -> Verifier {
    Verifier::new(Trust::roots([key(1).public()]))
}

pub(crate) fn up_to(max: f64) -> Constraint {
    Constraint::Range(Range::between(Some(0.0), Some(max)))
}

/// One tool, `pay`, with one argument, `amount`.
pub(crate) fn pay(amount: Constraint) -> Terms {
    Terms::for_tools([("pay", ArgumentSet::of([("amount", amount)]))])
}

pub(crate) fn mint(terms: Terms) -> Chain {
    Chain::mint(&key(1), Draft::new(terms, key(2).public(), 300), NOW).unwrap()
}

pub(crate) fn narrow(chain: &Chain, terms: Terms) -> Result<Chain, MintError> {
    let next = key(chain.links().len() as u8 + 2).public();
    chain.narrow(&holder(chain), Draft::new(terms, next, 300), NOW)
}

pub(crate) fn present(chain: &Chain, tool: &str, arguments: &Json) -> Presented {
    chain.present(&holder(chain), tool, arguments, NOW).unwrap()
}

pub(crate) fn outcome(
    verifier: &Verifier,
    presented: &Presented,
    tool: &str,
    arguments: &Json,
    now: u64,
) -> Result<Spend, Code> {
    verifier.check(presented, tool, arguments, now).outcome().cloned().map_err(|denial| denial.code)
}

/// An honestly signed call, before a fresh verifier.
pub(crate) fn call(chain: &Chain, tool: &str, arguments: Json) -> Result<(), Code> {
    outcome(&verifier(), &present(chain, tool, &arguments), tool, &arguments, NOW).map(drop)
}

pub(crate) fn open_tools(names: &[&str]) -> Terms {
    Terms::for_tools(names.iter().map(|name| (*name, ArgumentSet::default())))
}

pub(crate) fn value(json: Json) -> Value {
    Value::from_json(&json).unwrap()
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

pub(crate) fn lock() -> Lock {
    let tool = |name: &str, properties: Json, required: &[&str]| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        ToolDef::new(json!({"name": name, "inputSchema": schema})).unwrap()
    };
    let (text, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let status = json!({"type": "string", "enum": ["approved", "rejected", "review"]});
    let payment = json!({"invoice": integer, "account": text, "amount": {"type": "number"}, "memo": text});
    Lock::new(vec![
        tool("get_invoice", json!({"invoice": integer}), &["invoice"]),
        tool("set_status", json!({"invoice": integer, "status": status}), &["invoice", "status"]),
        tool("pay", payment, &["invoice", "account", "amount"]),
    ])
    .unwrap()
}

/// Each link's payload and signature.
pub(crate) fn parts(chain: &Chain) -> Vec<(Vec<u8>, Vec<u8>)> {
    let bytes = chain.to_bytes();
    let mut d = Decoder::new(&bytes);
    let count = d.array().unwrap().unwrap();
    let mut next_bytes = || d.array().and_then(|_| d.u8()).and_then(|_| d.bytes()).unwrap().to_vec();
    (0..count).map(|_| (next_bytes(), next_bytes())).collect()
}

pub(crate) fn stack(parts: &[(Vec<u8>, Vec<u8>)]) -> String {
    let mut e = Encoder::new(Vec::new());
    e.array(parts.len() as u64).unwrap();
    for (payload, signature) in parts {
        e.array(3).unwrap().u8(1).unwrap().bytes(payload).unwrap();
        e.array(2).unwrap().u8(1).unwrap().bytes(signature).unwrap();
    }
    BASE64.encode(e.writer())
}

/// The chain's text with `old` replaced in its last link, which its issuer then signs again.
pub(crate) fn resigned(chain: &Chain, old: &[u8], new: &[u8]) -> String {
    let mut parts = parts(chain);
    let issuer = Ed25519KeyPair::from_seed_unchecked(&[parts.len() as u8; 32]).unwrap();
    let (payload, signature) = parts.last_mut().unwrap();
    let start = payload.windows(old.len()).rposition(|window| window == old).expect("the bytes to replace");
    payload.splice(start..start + old.len(), new.iter().copied());
    *signature = issuer.sign(&[b"tenuo-warrant-v1\x01", payload.as_slice()].concat()).as_ref().to_vec();
    stack(&parts)
}

/// A well-signed child of a root, with terms that no honest minter has checked against that root's.
pub(crate) fn forge(root: &Chain, terms: Terms) -> Chain {
    let anything = ArgumentSet { allow_unknown: true, ..ArgumentSet::default() };
    let lenient = mint(Terms { clearance: terms.clearance, ..Terms::for_tools([("*", anything)]) });
    let as_written = |chain: &Chain| minicbor::to_vec(chain.links()[0].hash()).unwrap();
    let child = resigned(&narrow(&lenient, terms).unwrap(), &as_written(&lenient), &as_written(root));
    stack(&[parts(root).remove(0), parts(&child.parse().unwrap()).remove(1)]).parse().unwrap()
}

/// An honestly signed call that also spends what it must.
pub(crate) fn spend(ledger: &Ledger, chain: &Chain, tool: &str, arguments: Json) -> Result<(), Code> {
    let spend = outcome(&verifier(), &present(chain, tool, &arguments), tool, &arguments, NOW)?;
    ledger.spend(&spend, NOW).map_err(|denial| denial.code)
}
