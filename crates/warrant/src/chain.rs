//! Chains of signed links: their bytes and text forms, and the check that turns one into a verified chain.

use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use data_encoding::{BASE64, BASE64URL_NOPAD};
use minicbor::Decoder;
use minicbor::data::Type;

use crate::cbor::{Decoded, Malformed, Read, Writer, at_most, encode, malformed, version_one, whole};
use crate::denial::{Code, Denial};
use crate::keys::{Hash, PublicKey, Purpose, Signature, sha256};
use crate::payload::Warrant;
use crate::{delegation, limits, text};

/// One warrant with its signature, over the very bytes that were received.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    warrant: Warrant,
    payload: Vec<u8>,
    hash: Hash,
    signature: Signature,
}

/// Links from the root to the leaf. It can be read and printed, but grants nothing until it is verified.
/// As text it is standard base64; URL-safe base64 and PEM are read too.
#[derive(Debug, Clone)]
pub struct Chain {
    /// Never empty.
    links: Vec<Arc<Link>>,
    /// Kept once written, since it travels with every call.
    text: OnceLock<Arc<str>>,
}

/// A chain whose links are all signed, and each narrower than the one before. Trust in its root, its expiry and
/// revocation can all change, so a [`Verifier`](crate::Verifier) judges those again for every call.
#[derive(Debug)]
pub struct VerifiedChain(Chain);

impl Link {
    pub(crate) fn new(payload: Vec<u8>, signature: Signature) -> Decoded<Self> {
        const ENVELOPE_BYTES: usize = 73;
        at_most(payload.len() + ENVELOPE_BYTES, limits::LINK_BYTES, "bytes in a warrant")?;
        Ok(Self { warrant: Warrant::decode(&payload)?, hash: sha256(&payload), payload, signature })
    }

    pub fn warrant(&self) -> &Warrant {
        &self.warrant
    }

    /// What a child names as its parent.
    pub fn hash(&self) -> &Hash {
        &self.hash
    }

    fn read(d: &mut Decoder<'_>) -> Decoded<Arc<Self>> {
        d.tuple(3)?;
        version_one(d.u64()?, "envelope")?;
        Self::new(d.bytes()?.to_vec(), Signature::read(d)?).map(Arc::new)
    }

    fn write(&self, w: &mut Writer) {
        self.signature.write(w.array(3).uint(1u8).bytes(&self.payload));
    }
}

impl Chain {
    pub(crate) fn new(links: Vec<Arc<Link>>) -> Decoded<Self> {
        if links.is_empty() { malformed("the chain has no warrant") } else { Ok(Self { links, text: OnceLock::new() }) }
    }

    /// Reads a stack, or a lone warrant.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Malformed> {
        at_most(bytes.len(), limits::CHAIN_BYTES, "bytes in a chain")?;
        if bytes.is_empty() {
            return Self::new(Vec::new());
        }
        let mut ahead = Decoder::new(bytes);
        let lone = ahead.array().and_then(|_| ahead.datatype()).is_ok_and(|first| first == Type::U8);
        let chain = Self::new(whole(bytes, |d| if lone { Ok(vec![Link::read(d)?]) } else { d.list(Link::read) })?)?;
        if chain.to_bytes()[usize::from(lone)..] != *bytes {
            return malformed("the chain's CBOR is not in its shortest form");
        }
        Ok(chain)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        encode(|w| _ = w.list(&self.links, |link, w| link.write(w)))
    }

    pub fn to_pem(&self) -> String {
        text::pem("TENUO WARRANT CHAIN", &BASE64URL_NOPAD.encode(&self.to_bytes()))
    }

    pub fn links(&self) -> &[Arc<Link>] {
        &self.links
    }

    pub fn root(&self) -> &Warrant {
        &self.links[0].warrant
    }

    pub fn leaf(&self) -> &Warrant {
        &self.links[self.links.len() - 1].warrant
    }

    pub fn warrants(&self) -> impl DoubleEndedIterator<Item = &Warrant> + ExactSizeIterator {
        self.links.iter().map(|link| &link.warrant)
    }

    /// Checks the root, then the signatures, and only then what the links say: strangers get little work from us.
    pub fn verify(self, roots: &[PublicKey]) -> Result<VerifiedChain, Denial> {
        self.check_root(roots)?;
        let root = self.root();
        let starts_at_the_top = self.links.len() == 1 || (root.depth == 0 && root.parent_hash.is_none());
        Code::ChainBroken.unless(starts_at_the_top, "the first link is not a root")?;
        for (index, link) in self.links.iter().enumerate() {
            let at = |denial: Denial| Denial { reason: format!("link {} {}", index + 1, denial.reason), ..denial };
            let earlier = &self.links[..index];
            let repeats = earlier.iter().any(|other| other.warrant.id == link.warrant.id);
            Code::ChainBroken.unless(!repeats, "repeats an earlier link's id").map_err(at)?;
            earlier
                .last()
                .map_or(Ok(()), |parent| delegation::check_descent(parent.warrant(), parent.hash(), &link.warrant))
                .map_err(at)?;
            let signed = link.warrant.issuer.signed(Purpose::Warrant, &link.payload, &link.signature);
            Code::SignatureInvalid.unless(signed, "is not signed by its issuer").map_err(at)?;
            earlier
                .last()
                .map_or(Ok(()), |parent| delegation::check_narrowing(&parent.warrant, &link.warrant))
                .map_err(at)?;
        }
        Ok(VerifiedChain(self))
    }

    pub(crate) fn check_root(&self, roots: &[PublicKey]) -> Result<(), Denial> {
        Code::UntrustedRoot.unless(roots.contains(&self.root().issuer), "the chain's root is not a trusted key")
    }
}

impl FromStr for Chain {
    type Err = Malformed;

    fn from_str(text: &str) -> Decoded<Self> {
        at_most(text.len(), 2 * limits::CHAIN_BYTES, "bytes of text in a chain")?;
        if !text.contains("-----BEGIN ") {
            return Self::from_bytes(&text::unbase64(text)?);
        }
        let mut links = Vec::new();
        for (label, bytes) in text::pem_blocks(text)? {
            if !matches!(label, "TENUO WARRANT" | "TENUO WARRANT CHAIN") {
                return malformed(format!("a PEM block labelled {label:.32} is not a warrant"));
            }
            links.extend(Self::from_bytes(&bytes)?.links);
        }
        let chain = Self::new(links)?;
        at_most(chain.to_bytes().len(), limits::CHAIN_BYTES, "bytes in a chain").map(|()| chain)
    }
}

impl fmt::Display for Chain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.get_or_init(|| BASE64.encode(&self.to_bytes()).into()))
    }
}

impl PartialEq for Chain {
    fn eq(&self, other: &Self) -> bool {
        self.links == other.links
    }
}

impl VerifiedChain {
    pub fn chain(&self) -> &Chain {
        &self.0
    }
}
