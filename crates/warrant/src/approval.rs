//! A person's signature on one exact call.

use std::fmt;
use std::str::FromStr;

use data_encoding::BASE64;
use minicbor::Decoder;

use crate::budget::Once;
use crate::cbor::{Decoded, Malformed, Read, at_most, encode, needed, version_one, whole};
use crate::keys::{Envelope, Hash, NoRandomness, PublicKey, Purpose, Signature, SigningKey, random};
use crate::{limits, text};

const ENVELOPE: Envelope = Envelope { version: "approval_version", key: "approver_key" };

/// A signed approval. As text it is standard base64.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Approval {
    terms: ApprovalTerms,
    payload: Vec<u8>,
    approver: PublicKey,
    signature: Signature,
}

/// What an approver agrees to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApprovalTerms {
    /// From [`Chain::request_hash`](crate::Chain::request_hash), or a denial's [`Wanted`](crate::Wanted).
    pub request_hash: Hash,
    /// Who approved, for the record.
    pub external_id: String,
    pub approved_at: u64,
    pub expires_at: u64,
}

impl Approval {
    pub fn sign(approver: &SigningKey, terms: ApprovalTerms) -> Result<Self, NoRandomness> {
        let nonce = random::<16>()?;
        let payload = encode(|w| {
            w.map(6).text("version").uint(1u8).text("request_hash").octets(&terms.request_hash);
            w.text("nonce").octets(&nonce).text("external_id").text(&terms.external_id);
            w.text("approved_at").uint(terms.approved_at).text("expires_at").uint(terms.expires_at);
        });
        Ok(Self { signature: approver.sign(Purpose::Approval, &payload), approver: approver.public(), terms, payload })
    }

    pub fn terms(&self) -> &ApprovalTerms {
        &self.terms
    }

    pub fn approver(&self) -> PublicKey {
        self.approver
    }

    /// Whether it is signed, current, and for the call with this hash.
    pub(crate) fn approves(&self, request_hash: &Hash, now: u64, skew: u64) -> bool {
        let terms = &self.terms;
        terms.request_hash == *request_hash
            && terms.approved_at <= now.saturating_add(skew)
            && terms.approved_at.max(now) < terms.expires_at
            && self.approver.signed(Purpose::Approval, &self.payload, &self.signature)
    }

    /// Keyed by what was signed, so that writing the envelope another way does not make it new.
    pub(crate) fn once(&self) -> Once {
        Once::new("approval", &[self.approver.as_bytes(), self.payload.as_slice()].concat(), self.terms.expires_at)
    }

    pub(crate) fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        let (payload, approver, signature) = ENVELOPE.read(d)?;
        Ok(Self { terms: whole(&payload, read_terms)?, payload, approver, signature })
    }
}

fn read_terms(d: &mut Decoder<'_>) -> Decoded<ApprovalTerms> {
    let (mut version, mut request_hash, mut nonce, mut external_id, mut approved_at, mut expires_at) =
        Default::default();
    d.record(
        &["version", "request_hash", "nonce", "external_id", "approved_at", "expires_at", "extensions"],
        |d, key| {
            match key {
                "version" => version = Some(d.u64()?),
                "request_hash" => request_hash = Some(d.fixed()?),
                "nonce" => nonce = Some(d.fixed::<16>()?),
                "external_id" => external_id = Some(d.text()?),
                "approved_at" => approved_at = Some(d.u64()?),
                "expires_at" => expires_at = Some(d.u64()?),
                _ => d.skip()?,
            }
            Ok(())
        },
    )?;
    version_one(needed(version, "version")?, "approval")?;
    needed(nonce, "nonce")?;
    Ok(ApprovalTerms {
        request_hash: needed(request_hash, "request_hash")?,
        external_id: needed(external_id, "external_id")?,
        approved_at: needed(approved_at, "approved_at")?,
        expires_at: needed(expires_at, "expires_at")?,
    })
}

impl FromStr for Approval {
    type Err = Malformed;

    fn from_str(text: &str) -> Decoded<Self> {
        at_most(text.len(), limits::APPROVAL_TEXT, "bytes in an approval")?;
        whole(&text::unbase64(text)?, Self::read)
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64.encode(&ENVELOPE.write(&self.payload, self.approver, &self.signature)))
    }
}
