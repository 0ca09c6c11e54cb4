//! Signed lists of revoked warrants, and signed requests to join one.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use data_encoding::BASE64;
use jiff::Timestamp;
use minicbor::Decoder;

use crate::cbor::{Decoded, Malformed, Read, at_most, encode, malformed, needed, whole};
use crate::keys::{Hash, PublicKey, Purpose, Signature, SigningKey, sha256};
use crate::payload::{Warrant, WarrantId};
use crate::{limits, text};

/// A list whose signature is good. Whether its signer is trusted is for a verifier to say. As text it is base64.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RevocationList {
    ids: BTreeSet<WarrantId>,
    version: u64,
    issued_at: u64,
    issuer: PublicKey,
    bytes: Vec<u8>,
    hash: Hash,
}

/// Why a list was not installed, or a request not honoured.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RevocationError {
    #[error("the revocation list is not signed by a trusted root")]
    Untrusted,
    #[error("it is dated in the future; compare the clocks")]
    Early,
    #[error("the revocation list has version {offered}, and version {installed} is installed")]
    Older { offered: u64, installed: u64 },
    #[error("the revocation list has the installed version, but other ids")]
    Forked,
    #[error("the request is over 300 seconds old")]
    Stale,
    #[error("the request is not from the warrant's issuer or holder, or from a root")]
    NotEntitled,
    #[error("the warrant has expired already")]
    Expired,
}

impl RevocationList {
    /// Raise `version` whenever the ids change. Signing the same version again at a later time keeps a list fresh.
    pub fn sign(root: &SigningKey, ids: impl IntoIterator<Item = WarrantId>, version: u64, now: u64) -> Self {
        let ids: BTreeSet<_> = ids.into_iter().collect();
        let payload = encode(|w| {
            w.map(4).text("revoked_ids").array(ids.len());
            ids.iter().for_each(|id| _ = w.text(&id.to_string()));
            root.public().write(w.text("version").uint(version).text("issued_at").text(&rfc3339(now)).text("issuer"));
        });
        let signature = root.sign(Purpose::RevocationList, &payload);
        let bytes = encode(|w| signature.write(w.map(2).text("payload").raw(&payload).text("signature")));
        Self { ids, version, issued_at: now, issuer: root.public(), hash: sha256(&bytes), bytes }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        at_most(bytes.len(), limits::REVOCATION_LIST_BYTES, "bytes in a revocation list")?;
        let (mut payload, mut signature) = (None, None);
        whole(bytes, |d| {
            d.record(&["payload", "signature"], |d, key| {
                let start = d.position();
                match key {
                    "payload" => payload = d.skip().map(|()| bytes.get(start..d.position()))?,
                    _ => signature = Some(Signature::read(d)?),
                }
                Ok(())
            })
        })?;
        let payload = needed(payload, "payload")?;
        let list = whole(payload, |d| Self::read_payload(d, bytes))?;
        if list.issuer.signed(Purpose::RevocationList, payload, &needed(signature, "signature")?) {
            Ok(list)
        } else {
            malformed("the revocation list is not signed by its issuer")
        }
    }

    fn read_payload(d: &mut Decoder<'_>, bytes: &[u8]) -> Decoded<Self> {
        let (mut ids, mut version, mut issued_at, mut issuer) = (None, None, None, None);
        d.record(&["revoked_ids", "version", "issued_at", "issuer"], |d, key| {
            match key {
                // An entry that is no id can revoke nothing, and must not cost us the entries that do.
                "revoked_ids" => ids = Some(d.list(|d| Ok(d.str()?.parse().ok()))?.into_iter().flatten().collect()),
                "version" => version = Some(d.u64()?),
                "issued_at" => issued_at = Some(seconds(d.str()?)?),
                _ => issuer = Some(PublicKey::read(d)?),
            }
            Ok(())
        })?;
        Ok(Self {
            ids: needed(ids, "revoked_ids")?,
            version: needed(version, "version")?,
            issued_at: needed(issued_at, "issued_at")?,
            issuer: needed(issuer, "issuer")?,
            bytes: bytes.to_vec(),
            hash: sha256(bytes),
        })
    }

    pub fn ids(&self) -> &BTreeSet<WarrantId> {
        &self.ids
    }

    pub fn revokes(&self, id: &WarrantId) -> bool {
        self.ids.contains(id)
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn issued_at(&self) -> u64 {
        self.issued_at
    }

    pub fn issuer(&self) -> PublicKey {
        self.issuer
    }

    pub(crate) fn hash(&self) -> Hash {
        self.hash
    }

    /// Whether it is news. An earlier signing of the installed version is harmless, but is not.
    pub(crate) fn supersedes(&self, installed: &Self) -> Result<bool, RevocationError> {
        if self.version < installed.version {
            Err(RevocationError::Older { offered: self.version, installed: installed.version })
        } else if self.version == installed.version && self.ids != installed.ids {
            Err(RevocationError::Forked)
        } else {
            Ok((self.version, self.issued_at) > (installed.version, installed.issued_at))
        }
    }
}

impl FromStr for RevocationList {
    type Err = Malformed;

    fn from_str(text: &str) -> Decoded<Self> {
        at_most(text.len(), 2 * limits::REVOCATION_LIST_BYTES, "bytes of text in a revocation list")?;
        Self::from_bytes(&text::unbase64(text)?)
    }
}

impl fmt::Display for RevocationList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64.encode(&self.bytes))
    }
}

/// A request, with a good signature, that a warrant be revoked. As text it is base64.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RevocationRequest {
    id: WarrantId,
    reason: String,
    requestor: PublicKey,
    requested_at: u64,
    signature: Signature,
}

impl RevocationRequest {
    pub fn sign(requestor: &SigningKey, id: WarrantId, reason: &str, now: u64) -> Self {
        let unsigned = Self {
            id,
            reason: reason.into(),
            requestor: requestor.public(),
            requested_at: now,
            signature: Signature([0; 64]),
        };
        Self { signature: requestor.sign(Purpose::RevocationRequest, &unsigned.message()), ..unsigned }
    }

    pub fn id(&self) -> WarrantId {
        self.id
    }

    pub fn reason(&self) -> &str {
        &self.reason
    }

    pub fn requestor(&self) -> PublicKey {
        self.requestor
    }

    /// Whether the request is recent, and from someone who may revoke `warrant`, which the caller has verified.
    pub fn check(&self, warrant: &Warrant, roots: &[PublicKey], now: u64) -> Result<(), RevocationError> {
        let entitled = [warrant.issuer, warrant.holder].iter().chain(roots).any(|key| *key == self.requestor);
        match self.requested_at {
            _ if warrant.id != self.id || !entitled => Err(RevocationError::NotEntitled),
            _ if now >= warrant.expires_at => Err(RevocationError::Expired),
            time if time > now.saturating_add(60) => Err(RevocationError::Early),
            time if time.saturating_add(300) < now => Err(RevocationError::Stale),
            _ => Ok(()),
        }
    }

    fn message(&self) -> Vec<u8> {
        encode(|w| {
            self.requestor.write(w.array(4).text(&self.id.to_string()).text(&self.reason));
            w.uint(self.requested_at);
        })
    }

    fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        let (mut id, mut reason, mut requestor, mut requested_at, mut signature) = (None, None, None, None, None);
        d.record(&["warrant_id", "reason", "requestor", "requested_at", "signature"], |d, key| {
            match key {
                "warrant_id" => id = Some(d.str()?.parse()?),
                "reason" => reason = Some(d.text()?),
                "requestor" => requestor = Some(PublicKey::read(d)?),
                "requested_at" => requested_at = Some(seconds(d.str()?)?),
                _ => signature = Some(Signature::read(d)?),
            }
            Ok(())
        })?;
        Ok(Self {
            id: needed(id, "warrant_id")?,
            reason: needed(reason, "reason")?,
            requestor: needed(requestor, "requestor")?,
            requested_at: needed(requested_at, "requested_at")?,
            signature: needed(signature, "signature")?,
        })
    }
}

impl FromStr for RevocationRequest {
    type Err = Malformed;

    fn from_str(text: &str) -> Decoded<Self> {
        at_most(text.len(), limits::APPROVAL_TEXT, "bytes in a revocation request")?;
        let request = whole(&text::unbase64(text)?, Self::read)?;
        if request.requestor.signed(Purpose::RevocationRequest, &request.message(), &request.signature) {
            Ok(request)
        } else {
            malformed("the revocation request is not signed by its requestor")
        }
    }
}

impl fmt::Display for RevocationRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&BASE64.encode(&encode(|w| {
            w.map(5).text("warrant_id").text(&self.id.to_string()).text("reason").text(&self.reason);
            self.requestor.write(w.text("requestor"));
            self.signature.write(w.text("requested_at").text(&rfc3339(self.requested_at)).text("signature"));
        })))
    }
}

fn rfc3339(seconds: u64) -> String {
    crate::text::timestamp(seconds).to_string()
}

fn seconds(text: &str) -> Decoded<u64> {
    let seconds = text.parse::<Timestamp>().ok().and_then(|time| time.as_second().try_into().ok());
    seconds.ok_or_else(|| Malformed("a time is not in the form of RFC 3339".into()))
}
