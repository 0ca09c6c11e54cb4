//! Keys, chains and forgeries that the tests share.
#![allow(clippy::unwrap_used, reason = "test helpers")]

use serde_json::Value as Json;
use wardsmith_warrant::*;

pub const NOW: u64 = 1_800_000_000;

/// Key 1 is the root. Key `n + 2` holds the link at depth `n`.
pub fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed(&[seed; 32]).unwrap()
}

pub fn holder(chain: &Chain) -> SigningKey {
    key(chain.links().len() as u8 + 1)
}

pub fn verifier() -> Verifier {
    Verifier::new(Trust::roots([key(1).public()]))
}

pub fn up_to(max: f64) -> Constraint {
    Constraint::Range(Range::between(Some(0.0), Some(max)))
}

/// One tool, `pay`, with one argument, `amount`.
pub fn pay(amount: Constraint) -> Terms {
    Terms::for_tools([("pay", ArgumentSet::of([("amount", amount)]))])
}

pub fn mint(terms: Terms) -> Chain {
    Chain::mint(&key(1), Draft::new(terms, key(2).public(), 300), NOW).unwrap()
}

pub fn narrow(chain: &Chain, terms: Terms) -> Result<Chain, MintError> {
    let next = key(chain.links().len() as u8 + 2).public();
    chain.narrow(&holder(chain), Draft::new(terms, next, 300), NOW)
}

pub fn present(chain: &Chain, tool: &str, arguments: &Json) -> Presented {
    chain.present(&holder(chain), tool, arguments, NOW).unwrap()
}

pub fn outcome(
    verifier: &Verifier,
    presented: &Presented,
    tool: &str,
    arguments: &Json,
    now: u64,
) -> Result<Spend, Code> {
    verifier.check(presented, tool, arguments, now).outcome().cloned().map_err(|denial| denial.code)
}

/// An honestly signed call, before a fresh verifier.
pub fn call(chain: &Chain, tool: &str, arguments: Json) -> Result<(), Code> {
    outcome(&verifier(), &present(chain, tool, &arguments), tool, &arguments, NOW).map(drop)
}
