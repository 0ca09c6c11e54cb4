//! Proof of possession: the leaf's holder signs each call, so that a copied chain is of no use.

use serde_json::Value as Json;

use crate::carrier::Presented;
use crate::cbor::{Malformed, encode};
use crate::chain::Chain;
use crate::keys::{Hash, Purpose, Signature, SigningKey, sha256};
use crate::mint::MintError;
use crate::payload::Warrant;
use crate::value::{self, Arguments, Value};

/// Seconds in one window. A proof signs its window's start, and is tried in five windows around the verifier's.
const WINDOW: u64 = 30;
const OFFSETS: [i64; 5] = [0, -1, 1, -2, 2];

impl Chain {
    /// Signs one call with the leaf holder's key, and gives all that must travel with it.
    ///
    /// It has a serial of its own, by which a verifier that allows each proof once tells a second honest call from a
    /// replay.
    pub fn present(&self, holder: &SigningKey, tool: &str, arguments: &Json, now: u64) -> Result<Presented, MintError> {
        if holder.public() != self.leaf().holder {
            return Err(MintError::NotTheHolder);
        }
        let challenge = challenge(self.leaf(), tool, &value::arguments(arguments)?, window_of(now));
        let proof = holder.sign(Purpose::Proof, &challenge);
        let serial = Some(crate::serial::issue(holder, &proof)?);
        Ok(Presented { serial, ..Presented::new(self.to_string(), data_encoding::BASE64.encode(&proof.0)) })
    }

    /// What an approver signs to approve this call under this chain.
    pub fn request_hash(&self, tool: &str, arguments: &Json) -> Result<Hash, Malformed> {
        Ok(request_hash(Some(self.leaf()), tool, &value::arguments(arguments)?))
    }
}

/// If `proof` is good for this call now, the time at which it stops being so.
pub(crate) fn check(leaf: &Warrant, tool: &str, arguments: &Arguments, proof: &Signature, now: u64) -> Option<u64> {
    good_until(now, |window| leaf.holder.signed(Purpose::Proof, &challenge(leaf, tool, arguments, window), proof))
}

pub(crate) fn window_of(now: u64) -> u64 {
    now - now % WINDOW
}

/// If one of the windows around `now` was `signed`, the time at which it is no longer among them.
pub(crate) fn good_until(now: u64, signed: impl Fn(u64) -> bool) -> Option<u64> {
    OFFSETS
        .iter()
        .filter_map(|offset| window_of(now).checked_add_signed(offset * WINDOW as i64))
        .find(|window| signed(*window))
        .map(|window| window.saturating_add(3 * WINDOW))
}

fn challenge(leaf: &Warrant, tool: &str, arguments: &Arguments, window: u64) -> Vec<u8> {
    encode(|w| {
        w.array(4).text(&leaf.id.hex()).text(tool).array(arguments.len());
        arguments.iter().for_each(|(name, value)| value.write(w.array(2).text(name)));
        w.uint(window);
    })
}

/// A receipt for a call that came with no readable warrant uses an empty id and key.
pub(crate) fn request_hash(leaf: Option<&Warrant>, tool: &str, arguments: &Arguments) -> Hash {
    let arguments = encode(|w| _ = w.named(arguments, Value::write));
    let id = leaf.map(|leaf| leaf.id.to_string()).unwrap_or_default();
    let holder = leaf.map_or(&[][..], |leaf| leaf.holder.as_bytes());
    sha256(&encode(|w| _ = w.array(4).text(&id).text(tool).bytes(&arguments).bytes(holder)))
}
