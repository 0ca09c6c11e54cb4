//! Signed receipts of decisions, each naming the one before, and the offline check of a run of them.

use std::fmt;
use std::str::FromStr;

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};
use minicbor::Decoder;
use serde_json::Value as Json;

use crate::cbor::{Decoded, Fields, Malformed, Read, Writer, at_most, malformed, needed, version_one, whole};
use crate::keys::{Envelope, Hash, PublicKey, Purpose, Signature, SigningKey, sha256};
use crate::verdict::Verdict;
use crate::{Chain, limits, proof, value};

const ENVELOPE: Envelope = Envelope { version: "receipt_version", key: "signer_key" };

/// A receipt whose signature is good. As text it is hex.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Receipt {
    fields: ReceiptFields,
    signer: PublicKey,
    bytes: Vec<u8>,
}

/// What a receipt says. It holds a hash of the arguments, never the arguments.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReceiptFields {
    pub authorizer: Option<String>,
    /// The chain's bytes. Empty when the call had no chain that verified, or was not asked for a proof: the format
    /// has no allow with a chain and no proof.
    pub chain: Vec<u8>,
    pub tool: String,
    /// `None` is an allow; otherwise the code of the denial.
    pub denied: Option<String>,
    pub time: i64,
    /// The root's key in hex.
    pub root: Option<String>,
    pub request_hash: Option<Hash>,
    pub proof: Option<[u8; 64]>,
    pub request_id: String,
    pub policy_hash: Option<Hash>,
    pub revocations_version: Option<u64>,
    pub revocations_hash: Option<Hash>,
    /// The [hash](Receipt::hash) of the same signer's last receipt.
    pub previous: Option<Hash>,
    pub roots_hash: Option<Hash>,
}

impl ReceiptFields {
    /// The fields for a call that came with no warrant, as an allow. Set `denied` if it was refused.
    pub fn without_warrant(tool: &str, arguments: &Json, now: u64) -> Self {
        let request_hash =
            value::arguments(arguments).ok().map(|arguments| proof::request_hash(None, tool, &arguments));
        Self { tool: tool.into(), time: now.try_into().unwrap_or(i64::MAX), request_hash, ..Self::default() }
    }

    /// The fields for a checked call. Set `denied` if the policy or a budget went on to refuse it.
    pub fn of(verdict: &Verdict<'_>) -> Self {
        let mut roots: Vec<[u8; 32]> = verdict.standing.trust.roots.iter().map(|key| *key.as_bytes()).collect();
        roots.sort_unstable();
        roots.dedup();
        let (chain, list) = (verdict.chain(), verdict.standing.newest_list());
        let bare = Self::without_warrant(verdict.tool, verdict.arguments, verdict.now);
        Self {
            chain: chain.filter(|_| !verdict.vouched).map(Chain::to_bytes).unwrap_or_default(),
            denied: verdict.outcome().err().map(|denial| denial.code.to_string()),
            root: chain.map(|chain| chain.root().issuer.to_string()),
            request_hash: chain
                .map_or(bare.request_hash, |chain| chain.request_hash(verdict.tool, verdict.arguments).ok()),
            proof: verdict.proof.map(|proof| proof.0),
            revocations_version: list.map(|list| list.version()),
            revocations_hash: list.map(|list| list.hash()),
            roots_hash: Some(sha256(roots.as_flattened())),
            ..bare
        }
    }

    fn encode(&self) -> Vec<u8> {
        let mut fields = Fields::default();
        fields.field(0).uint(1u8);
        fields.optional(1, self.authorizer.as_deref(), Writer::text);
        fields.field(2).bytes(&self.chain);
        fields.field(3).text(&self.tool);
        fields.field(4).text(if self.denied.is_some() { "deny" } else { "allow" });
        fields.field(5).int(self.time);
        fields.optional(6, self.root.as_deref(), Writer::text);
        fields.optional(7, self.request_hash, |w, hash| w.bytes(&hash));
        fields.optional(8, self.proof, |w, proof| w.bytes(&proof));
        fields.field(9).text(&self.request_id);
        fields.optional(10, self.denied.as_deref(), Writer::text);
        fields.optional(11, self.policy_hash, |w, hash| w.bytes(&hash));
        fields.optional(12, self.revocations_version, Writer::uint);
        for (key, hash) in [(13, self.revocations_hash), (14, self.previous), (15, self.roots_hash)] {
            fields.optional(key, hash, |w, hash| w.bytes(&hash));
        }
        fields.finish()
    }

    fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        let (mut fields, mut outcome, mut seen) = (Self::default(), "", Vec::new());
        d.numbered(|d, key| {
            seen.push(key);
            match key {
                0 => version_one(d.u64()?, "receipt")?,
                1 => fields.authorizer = Some(d.text()?),
                2 => fields.chain = d.octets()?,
                3 => fields.tool = d.text()?,
                4 => outcome = d.str()?,
                5 => fields.time = d.i64()?,
                6 => fields.root = Some(d.text()?),
                7 => fields.request_hash = Some(d.fixed()?),
                8 => fields.proof = Some(d.fixed()?),
                9 => fields.request_id = d.text()?,
                10 => fields.denied = Some(d.text()?),
                11 => fields.policy_hash = Some(d.fixed()?),
                12 => fields.revocations_version = Some(d.u64()?),
                13 => fields.revocations_hash = Some(d.fixed()?),
                14 => fields.previous = Some(d.fixed()?),
                15 => fields.roots_hash = Some(d.fixed()?),
                _ => return malformed(format!("a receipt has the unknown field {key}")),
            }
            Ok(())
        })?;
        if let Some(key) = [0, 2, 3, 4, 5, 9].iter().find(|key| !seen.contains(key)) {
            return malformed(format!("a receipt lacks field {key}"));
        }
        match outcome {
            "deny" => needed(fields.denied.as_ref(), "decision code").map(drop).map(|()| fields),
            "allow" if fields.proof.is_some() || fields.chain.is_empty() => Ok(Self { denied: None, ..fields }),
            "allow" => malformed("a receipt allows a call under a warrant, but has no proof"),
            _ => malformed("a receipt's outcome is neither `allow` nor `deny`"),
        }
    }
}

impl Receipt {
    /// Set `fields.previous` to the hash of the signer's last receipt, so that the run can be checked.
    pub fn sign(signer: &SigningKey, fields: ReceiptFields) -> Self {
        let payload = fields.encode();
        let signature: Signature = signer.sign(Purpose::Receipt, &payload);
        Self { bytes: ENVELOPE.write(&payload, signer.public(), &signature), signer: signer.public(), fields }
    }

    pub fn fields(&self) -> &ReceiptFields {
        &self.fields
    }

    pub fn signer(&self) -> PublicKey {
        self.signer
    }

    /// What the next receipt names. Keep the latest somewhere else, and a cut tail will show.
    pub fn hash(&self) -> Hash {
        sha256(&self.bytes)
    }
}

impl FromStr for Receipt {
    type Err = Malformed;

    fn from_str(text: &str) -> Decoded<Self> {
        at_most(text.len(), 4 * limits::CHAIN_BYTES, "bytes of text in a receipt")?;
        let bytes = HEXLOWER_PERMISSIVE.decode(text.trim().as_bytes()).or(malformed("a receipt is not hex"))?;
        let (payload, signer, signature) = whole(&bytes, |d| ENVELOPE.read(d))?;
        if !signer.signed(Purpose::Receipt, &payload, &signature) {
            return malformed("the signature does not fit what the receipt says");
        }
        Ok(Self { fields: whole(&payload, ReceiptFields::read)?, signer, bytes })
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&HEXLOWER.encode(&self.bytes))
    }
}

/// Checks one signer's receipts in order, one at a time, so that a run need not fit in memory.
#[derive(Debug)]
pub struct RunCheck {
    signer: PublicKey,
    last: Option<Hash>,
    awaited: Option<Hash>,
}

/// How a run of receipts was tampered with.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    #[error("the receipt is edited or damaged: {0}")]
    Edited(#[from] Malformed),
    #[error("the receipt is signed by another key")]
    OtherSigner,
    #[error("the receipt does not follow the one before it: one is removed, repeated or out of order")]
    Gap,
    #[error("the run does not reach the last known receipt: its end is cut off")]
    CutShort,
}

impl RunCheck {
    /// A run that starts at the signer's first receipt, or just `after` the given one, and must include `last_known`.
    pub fn new(signer: PublicKey, after: Option<Hash>, last_known: Option<Hash>) -> Self {
        Self { signer, last: after, awaited: last_known.filter(|_| last_known != after) }
    }

    pub fn next(&mut self, text: &str) -> Result<Receipt, RunError> {
        let receipt: Receipt = text.parse()?;
        if receipt.signer != self.signer {
            return Err(RunError::OtherSigner);
        }
        if receipt.fields.previous != self.last {
            return Err(RunError::Gap);
        }
        self.last = Some(receipt.hash());
        self.awaited = self.awaited.filter(|_| self.awaited != self.last);
        Ok(receipt)
    }

    /// The hash to keep for the next check.
    pub fn finish(self) -> Result<Option<Hash>, RunError> {
        if self.awaited.is_some() { Err(RunError::CutShort) } else { Ok(self.last) }
    }
}
