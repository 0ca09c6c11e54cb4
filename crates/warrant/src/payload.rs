//! One warrant's signed content, to and from CBOR.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};
use minicbor::Decoder;
use minicbor::data::Type;

use crate::cbor::{Decoded, Fields, Malformed, Read, Writer, at_most, malformed, needed, version_one, whole};
use crate::constraint::Constraint;
use crate::keys::{Hash, PublicKey};
use crate::terms::{ArgumentSet, Authority, Issuing, Terms};
use crate::{extensions, limits};

/// Our one payload field, "WS" in ASCII. Tenuo refuses a field that it does not list, and that is this one's purpose.
const STRICT: u64 = 0x5753;

/// What one link says. Holding one proves nothing: see [`Verifier`](crate::Verifier).
#[derive(Debug, Clone, PartialEq)]
pub struct Warrant {
    pub id: WarrantId,
    pub issuer: PublicKey,
    /// Signs proofs and children.
    pub holder: PublicKey,
    pub issued_at: u64,
    pub expires_at: u64,
    /// A root has 0.
    pub depth: u32,
    /// No descendant is deeper than this.
    pub max_depth: u8,
    pub parent_hash: Option<Hash>,
    pub terms: Terms,
}

/// Sixteen bytes, shown as `tnu_wrt_` and 32 hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WarrantId(pub [u8; 16]);

impl WarrantId {
    const PREFIX: &str = "tnu_wrt_";

    pub(crate) fn hex(&self) -> String {
        HEXLOWER.encode(&self.0)
    }
}

impl fmt::Display for WarrantId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::PREFIX, self.hex())
    }
}

impl FromStr for WarrantId {
    type Err = Malformed;

    /// The prefix may be left out.
    fn from_str(text: &str) -> Decoded<Self> {
        let digits = text.strip_prefix(Self::PREFIX).unwrap_or(text).replace('-', "");
        let bytes = HEXLOWER_PERMISSIVE.decode(digits.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
        bytes.map(Self).ok_or_else(|| Malformed("a warrant's id is `tnu_wrt_` and 32 hex digits".into()))
    }
}

/// A payload's fields as they were found.
#[derive(Default)]
struct Found {
    version: Option<u64>,
    id: Option<WarrantId>,
    kind: Option<u64>,
    tools: Option<BTreeMap<String, ArgumentSet>>,
    holder: Option<PublicKey>,
    issuer: Option<PublicKey>,
    issued_at: Option<u64>,
    expires_at: Option<u64>,
    max_depth: Option<u8>,
    depth: u32,
    parent_hash: Option<Hash>,
    extensions: BTreeMap<String, Vec<u8>>,
    issuable: Option<Vec<String>>,
    issuing: Issuing,
    terms: Terms,
}

impl Found {
    fn read_field(&mut self, d: &mut Decoder<'_>, key: u64) -> Decoded<()> {
        match key {
            9 | 11 | 13..=17 if d.datatype()? == Type::Null => d.null()?,
            0 => version_one(*self.version.insert(d.u64()?), "warrant")?,
            1 => self.id = Some(WarrantId(d.fixed()?)),
            2 => self.kind = Some(d.u64()?),
            3 => self.tools = Some(d.named(read_set)?),
            4 => self.holder = Some(PublicKey::read(d)?),
            5 => self.issuer = Some(PublicKey::read(d)?),
            6 => self.issued_at = Some(d.u64()?),
            7 => self.expires_at = Some(d.u64()?),
            8 => self.max_depth = Some(d.u8()?),
            9 => self.parent_hash = Some(d.fixed()?),
            10 => self.extensions = d.named(Read::octets)?,
            11 => self.issuable = Some(d.list(Read::text)?),
            13 => self.issuing.max_issue_depth = Some(d.u8()?),
            14 => self.issuing.bounds = Some(read_set(d)?),
            15 => self.terms.approvers = d.list(|d| PublicKey::from_bytes(*PublicKey::read(d)?.as_bytes()))?,
            16 => self.terms.min_approvals = Some(d.u32()?),
            17 => self.terms.clearance = Some(d.u8()?),
            18 => self.depth = d.u32()?,
            STRICT => self.terms.strict = version_one(d.u64()?, "strict warrant").map(|()| true)?,
            _ => return malformed(format!("a warrant has the unknown field {key}")),
        }
        Ok(())
    }

    fn authority(&mut self, max_depth: u8) -> Decoded<Authority> {
        let (tools, issuing) = (needed(self.tools.take(), "tools")?, std::mem::take(&mut self.issuing));
        at_most(tools.len().max(self.issuable.as_ref().map_or(0, Vec::len)), limits::TOOLS, "tools")?;
        match (needed(self.kind, "type")?, self.issuable.take()) {
            (0, None) if issuing.max_issue_depth.is_none() => Ok(Authority::Execution(tools)),
            (0, _) => malformed("an execution warrant has an issuer's fields"),
            (1, _) if issuing.max_issue_depth > Some(max_depth) => malformed("max_issue_depth is above max_depth"),
            (1, Some(issuable)) if tools.is_empty() && !issuable.is_empty() => {
                Ok(Authority::Issuer(Issuing { tools: issuable, ..issuing }))
            }
            (1, _) => malformed("an issuer warrant must list issuable tools, and may have none of its own"),
            (other, _) => malformed(format!("warrant type {other} is not known")),
        }
    }
}

impl Warrant {
    pub(crate) fn decode(payload: &[u8]) -> Decoded<Self> {
        let mut found = Found::default();
        whole(payload, |d| d.numbered(|d, key| found.read_field(d, key)))?;
        needed(found.version, "version")?;
        let max_depth = needed(found.max_depth, "max_depth")?;
        let mut terms = Terms { authority: found.authority(max_depth)?, ..found.terms };
        extensions::unpack(found.extensions, &mut terms)?;
        if !terms.approvers.is_empty() && !(1..=terms.approvers.len()).contains(&terms.approvals_needed()) {
            return malformed("min_approvals must be from 1 to the number of approvers");
        }
        let (issued_at, expires_at) = (needed(found.issued_at, "issued_at")?, needed(found.expires_at, "expires_at")?);
        if expires_at <= issued_at {
            return malformed("a warrant does not expire after it is issued");
        }
        Ok(Self {
            id: needed(found.id, "id")?,
            issuer: needed(found.issuer, "issuer")?,
            holder: needed(found.holder, "holder")?,
            issued_at,
            expires_at,
            depth: found.depth,
            max_depth,
            parent_hash: found.parent_hash,
            terms,
        })
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let terms = &self.terms;
        let (tools, issuing) = match &terms.authority {
            Authority::Execution(tools) => (tools, None),
            Authority::Issuer(issuing) => (&BTreeMap::new(), Some(issuing)),
        };
        let mut fields = Fields::default();
        fields.field(0).uint(1u8);
        fields.field(1).bytes(&self.id.0);
        fields.field(2).uint(issuing.is_some());
        fields.field(3).named(tools, write_set);
        self.holder.write(fields.field(4));
        self.issuer.write(fields.field(5));
        fields.field(6).uint(self.issued_at);
        fields.field(7).uint(self.expires_at);
        fields.field(8).uint(self.max_depth);
        fields.optional(9, self.parent_hash, |w, hash| w.octets(&hash));
        let extensions = Some(extensions::pack(terms)).filter(|extensions| !extensions.is_empty());
        fields.optional(10, extensions, |w, extensions| w.named(&extensions, |bytes, w| _ = w.octets(bytes)));
        if let Some(issuing) = issuing {
            fields.field(11).texts(&issuing.tools);
            fields.optional(13, issuing.max_issue_depth, Writer::uint);
            issuing.bounds.iter().for_each(|bounds| write_set(bounds, fields.field(14)));
        }
        if !terms.approvers.is_empty() {
            fields.field(15).list(&terms.approvers, PublicKey::write);
        }
        fields.optional(16, terms.min_approvals, Writer::uint);
        fields.optional(17, terms.clearance, Writer::uint);
        fields.field(18).uint(self.depth);
        fields.optional(STRICT, terms.strict.then_some(1u8), Writer::uint);
        fields.finish()
    }
}

fn read_set(d: &mut Decoder<'_>) -> Decoded<ArgumentSet> {
    let (mut constraints, mut allow_unknown) = (None, false);
    d.record(&["constraints", "allow_unknown"], |d, key| {
        match key {
            "constraints" => constraints = Some(d.named(Constraint::read)?),
            _ => allow_unknown = d.bool()?,
        }
        Ok(())
    })?;
    let constraints = needed(constraints, "constraints")?;
    at_most(constraints.len(), limits::ARGUMENTS, "arguments of one tool")?;
    Ok(ArgumentSet { constraints, allow_unknown, ..ArgumentSet::default() })
}

fn write_set(set: &ArgumentSet, w: &mut Writer) {
    w.map(1 + usize::from(set.allow_unknown)).text("constraints").named(&set.constraints, Constraint::write);
    if set.allow_unknown {
        w.text("allow_unknown").bool(true);
    }
}
