//! Ed25519 keys and signatures, checked strictly, and the contexts that keep one kind of message from passing as another.

use std::fmt;
use std::str::FromStr;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use data_encoding::{BASE64, HEXLOWER, HEXLOWER_PERMISSIVE};
use minicbor::Decoder;
use num_bigint::BigUint;
use sha2::{Digest, Sha256};

use crate::cbor::{Decoded, Malformed, Read, Writer, encode, malformed, needed, version_one};
use crate::text;

/// A SHA-256 digest.
pub type Hash = [u8; 32];

pub(crate) fn sha256(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}

/// The system could not supply random bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the system's random number generator failed")]
pub struct NoRandomness;

pub(crate) fn random<const N: usize>() -> Result<[u8; N], NoRandomness> {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| NoRandomness)?;
    Ok(bytes)
}

/// What a signature is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Warrant,
    Proof,
    Approval,
    RevocationList,
    RevocationRequest,
    Receipt,
    Request,
    Serial,
}

impl Purpose {
    fn message(self, body: &[u8]) -> Vec<u8> {
        let context: &[u8] = match self {
            Self::Warrant => b"\x01",
            Self::Proof => b"tenuo-pop-v1",
            Self::Approval => b"tenuo-approval-v1\x01",
            Self::RevocationList => b"tenuo-srl-v1",
            Self::RevocationRequest => b"tenuo-revocation-request-v1",
            Self::Receipt => b"tenuo-receipt-v1\x01",
            Self::Request => b"wardsmith-request-v1",
            Self::Serial => b"wardsmith-serial-v1",
        };
        [b"tenuo-warrant-v1", context, body].concat()
    }
}

/// A private key. It has no `Display`, and its `Debug` shows only the public half.
pub struct SigningKey {
    pair: Ed25519KeyPair,
    public: PublicKey,
}

impl SigningKey {
    pub fn generate() -> Result<Self, NoRandomness> {
        Self::from_seed(&random()?).map_err(|_| NoRandomness)
    }

    pub fn from_seed(seed: &[u8; 32]) -> Result<Self, Malformed> {
        let unusable = || Malformed("not an Ed25519 private key".into());
        let pair = Ed25519KeyPair::from_seed_unchecked(seed).map_err(|_| unusable())?;
        let public = PublicKey(pair.public_key().as_ref().try_into().map_err(|_| unusable())?);
        Ok(Self { pair, public })
    }

    /// Reads PKCS #8, as we, OpenSSL and Tenuo write it.
    pub fn from_pem(pem: &str) -> Result<Self, Malformed> {
        use aws_lc_rs::encoding::AsBigEndian;
        let blocks = text::pem_blocks(pem)?;
        let [("PRIVATE KEY", der)] = blocks.as_slice() else {
            return malformed("expected one PEM block labelled PRIVATE KEY");
        };
        let seed = Ed25519KeyPair::from_pkcs8(der).ok().and_then(|pair| pair.seed().ok()?.as_be_bytes().ok());
        match seed.as_ref().and_then(|seed| seed.as_ref().try_into().ok()) {
            Some(seed) => Self::from_seed(seed),
            None => malformed("not an Ed25519 private key"),
        }
    }

    /// The secret itself, as PKCS #8. Write it only to a file that is private to its owner.
    pub fn danger_to_pem(&self) -> Result<String, Malformed> {
        let der = self.pair.to_pkcs8v1().map_err(|_| Malformed("the key cannot be exported".into()))?;
        Ok(text::pem("PRIVATE KEY", &BASE64.encode(der.as_ref())))
    }

    pub fn public(&self) -> PublicKey {
        self.public
    }

    pub(crate) fn sign(&self, purpose: Purpose, body: &[u8]) -> Signature {
        let mut signature = [0; 64];
        signature.copy_from_slice(self.pair.sign(&purpose.message(body)).as_ref());
        Signature(signature)
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SigningKey(for {})", self.public())
    }
}

/// A public key. Its text form is 64 hex digits; a PEM `PUBLIC KEY` block is read too.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey([u8; 32]);

/// What comes before the key in an Ed25519 `SubjectPublicKeyInfo` (RFC 8410).
const KEY_INFO: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

impl PublicKey {
    pub fn from_bytes(bytes: [u8; 32]) -> Result<Self, Malformed> {
        if !is_on_the_curve(&bytes) {
            return malformed("a public key is not a point on the curve");
        }
        Self::of_large_order(bytes)
    }

    fn of_large_order(bytes: [u8; 32]) -> Decoded<Self> {
        if has_small_order(&bytes) { malformed("a public key has small order") } else { Ok(Self(bytes)) }
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The library refuses an unreduced S and a key off the curve; a small-order R is ours to refuse.
    pub(crate) fn signed(&self, purpose: Purpose, body: &[u8], signature: &Signature) -> bool {
        signature.0.first_chunk().is_some_and(|r| !has_small_order(r))
            && UnparsedPublicKey::new(&ED25519, &self.0).verify(&purpose.message(body), &signature.0).is_ok()
    }

    /// Leaves the costly on-curve check to `signed`, which every key that matters goes through.
    pub(crate) fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        Self::of_large_order(ed25519_bytes(d)?)
    }

    pub(crate) fn write(&self, w: &mut Writer) {
        w.array(2).uint(1u8).bytes(&self.0);
    }
}

impl FromStr for PublicKey {
    type Err = Malformed;

    fn from_str(text: &str) -> Decoded<Self> {
        let bytes = match text::pem_blocks(text)?.as_slice() {
            [] => HEXLOWER_PERMISSIVE.decode(text.trim().as_bytes()).ok(),
            [("PUBLIC KEY", der)] => der.strip_prefix(KEY_INFO).map(<[u8]>::to_vec),
            _ => None,
        };
        match bytes.and_then(|bytes| bytes.try_into().ok()) {
            Some(bytes) => Self::from_bytes(bytes),
            None => malformed("a public key is 64 hex digits, or an Ed25519 PEM block labelled PUBLIC KEY"),
        }
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&HEXLOWER.encode(&self.0))
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PublicKey({self})")
    }
}

impl serde::Serialize for PublicKey {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for PublicKey {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Signature(pub [u8; 64]);

impl Signature {
    pub(crate) fn read(d: &mut Decoder<'_>) -> Decoded<Self> {
        ed25519_bytes(d).map(Self)
    }

    pub(crate) fn write(&self, w: &mut Writer) {
        w.array(2).uint(1u8).bytes(&self.0);
    }
}

/// The record around a signed payload. Approvals and receipts differ only in the names of two keys.
pub(crate) struct Envelope {
    pub version: &'static str,
    pub key: &'static str,
}

impl Envelope {
    pub(crate) fn read(&self, d: &mut Decoder<'_>) -> Decoded<(Vec<u8>, PublicKey, Signature)> {
        let (mut version, mut payload, mut signer, mut signature) = (None, None, None, None);
        d.record(&[self.version, "payload", self.key, "signature"], |d, key| {
            match key {
                "payload" => payload = Some(d.octets()?),
                "signature" => signature = Some(Signature::read(d)?),
                _ if key == self.key => signer = Some(PublicKey::read(d)?),
                _ => version = Some(version_one(d.u64()?, self.version.trim_end_matches("_version"))?),
            }
            Ok(())
        })?;
        needed(version, self.version)?;
        Ok((needed(payload, "payload")?, needed(signer, self.key)?, needed(signature, "signature")?))
    }

    pub(crate) fn write(&self, payload: &[u8], signer: PublicKey, signature: &Signature) -> Vec<u8> {
        encode(|w| {
            signer.write(w.map(4).text(self.version).uint(1u8).text("payload").bytes(payload).text(self.key));
            signature.write(w.text("signature"));
        })
    }
}

fn ed25519_bytes<const N: usize>(d: &mut Decoder<'_>) -> Decoded<[u8; N]> {
    d.tuple(2)?;
    match d.u64()? {
        1 => d.fixed(),
        other => malformed(format!("signature algorithm {other} is not supported; 1 is Ed25519")),
    }
}

/// Whether some x goes with this y, that is, whether (y² - 1) / (dy² + 1) is a square (RFC 8032, 5.1.3). The library
/// asks this only while it checks a signature, and a mistyped key should be refused where it is written.
fn is_on_the_curve(point: &[u8; 32]) -> bool {
    let prime = (BigUint::from(1u8) << 255u8) - 19u8;
    let mut y = BigUint::from_bytes_le(point);
    y.set_bit(255, false);
    let square = &y * &y;
    // With d = -121665/121666, this differs from the quotient by a square factor.
    let product = (&square + &prime - 1u8) * ((&prime - 121_665u32) * &square + 121_666u32) * 121_666u32;
    product.modpow(&(&prime >> 1u8), &prime) <= BigUint::from(1u8)
}

/// Whether `point` is one of the eight points under which anyone can sign, in any of their spellings.
/// Comparing the y coordinate spares a square root for each key and signature.
fn has_small_order(point: &[u8; 32]) -> bool {
    const ORDER_EIGHT: [&[u8; 32]; 2] = [
        b"\x26\xe8\x95\x8f\xc2\xb2\x27\xb0\x45\xc3\xf4\x89\xf2\xef\x98\xf0\xd5\xdf\xac\x05\xd3\xc6\x33\x39\xb1\x38\x02\x88\x6d\x53\xfc\x05",
        b"\xc7\x17\x6a\x70\x3d\x4d\xd8\x4f\xba\x3c\x0b\x76\x0d\x10\x67\x0f\x2a\x20\x53\xfa\x2c\x39\xcc\xc6\x4e\xc7\xfd\x77\x92\xac\x03\x7a",
    ];
    let mut y = *point;
    y[31] &= 0x7f;
    let zero_or_one = y[0] <= 1 && y[1..] == [0; 31];
    let next_to_the_prime = (0xec..=0xee).contains(&y[0]) && y[1..31] == [0xff; 30] && y[31] == 0x7f;
    zero_or_one || next_to_the_prime || ORDER_EIGHT.contains(&&y)
}
