//! Making warrants: a root, or a narrower link at the end of a chain.

use std::sync::Arc;

use crate::cbor::{Decoded, Malformed, at_most, malformed};
use crate::chain::{Chain, Link};
use crate::constraint::Constraint;
use crate::denial::Denial;
use crate::gate::Gate;
use crate::keys::{NoRandomness, PublicKey, Purpose, SigningKey, random};
use crate::payload::{Warrant, WarrantId};
use crate::terms::{Authority, Terms};
use crate::{delegation, extensions, limits};

/// A warrant that is still to be signed.
#[derive(Debug, Clone, PartialEq)]
pub struct Draft {
    pub terms: Terms,
    pub holder: PublicKey,
    /// In seconds. A child's life ends with its parent's, whatever this says.
    pub lifetime: u64,
    /// How many times it may be delegated further. `None` is as many as its parent, or the format, allows.
    pub delegations: Option<u8>,
    /// `None` is a fresh UUIDv7.
    pub id: Option<WarrantId>,
}

/// Why nothing was signed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum MintError {
    /// No verifier would read it.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// It would allow more than its parent, or cannot follow it.
    #[error("the new warrant {}", .0.reason)]
    Refused(Denial),
    #[error("the key is not the one that holds this warrant")]
    NotTheHolder,
    #[error("the warrant has expired")]
    Expired,
    #[error(transparent)]
    NoRandomness(#[from] NoRandomness),
}

impl Draft {
    pub fn new(terms: Terms, holder: PublicKey, lifetime: u64) -> Self {
        Self { terms, holder, lifetime, delegations: None, id: None }
    }

    /// The warrant as a root, or as the next link after `parent`.
    fn complete(self, issuer: PublicKey, parent: Option<&Link>, now: u64) -> Result<Warrant, MintError> {
        check_mintable(&self)?;
        let above = parent.map(Link::warrant);
        let depth = above.map_or(0, |parent| parent.depth.saturating_add(1));
        let ceiling = above.map_or(limits::DEPTH, |parent| match &parent.terms.authority {
            Authority::Issuer(issuing) => issuing.max_issue_depth.unwrap_or(parent.max_depth),
            Authority::Execution(_) => parent.max_depth,
        });
        let wanted = self.delegations.and_then(|more| u8::try_from(depth).ok()?.checked_add(more));
        let issued_at = now.max(above.map_or(0, |parent| parent.issued_at));
        Ok(Warrant {
            id: self.id.map_or_else(|| fresh_id(now), Ok)?,
            issuer,
            holder: self.holder,
            issued_at,
            expires_at: issued_at.saturating_add(self.lifetime).min(above.map_or(u64::MAX, |parent| parent.expires_at)),
            depth,
            max_depth: wanted.unwrap_or(ceiling).min(ceiling).min(limits::DEPTH),
            parent_hash: parent.map(|link| *link.hash()),
            terms: self.terms,
        })
    }
}

impl Chain {
    /// Signs a root warrant.
    pub fn mint(root: &SigningKey, draft: Draft, now: u64) -> Result<Self, MintError> {
        let link = sign(root, &draft.complete(root.public(), None, now)?)?;
        Ok(Self::new(vec![link])?)
    }

    /// Adds a link, signed by the leaf's holder, and refuses one that would allow more than the leaf.
    ///
    /// Where the draft says nothing of clearance, approvers or a tool's gate, the leaf's are kept. Budgets and single
    /// use need no copying: they bind from the link that they are in.
    pub fn narrow(&self, holder: &SigningKey, mut draft: Draft, now: u64) -> Result<Self, MintError> {
        if holder.public() != self.leaf().holder {
            return Err(MintError::NotTheHolder);
        }
        if now >= self.leaf().expires_at {
            return Err(MintError::Expired);
        }
        inherit(&self.leaf().terms, &mut draft.terms);
        let parent = &self.links()[self.links().len() - 1];
        let link = sign(holder, &draft.complete(holder.public(), Some(parent), now)?)?;
        if self.warrants().any(|earlier| earlier.id == link.warrant().id) {
            return Err(Malformed("the id is already in the chain".into()).into());
        }
        delegation::check_descent(parent.warrant(), parent.hash(), link.warrant())
            .and_then(|()| delegation::check_narrowing(parent.warrant(), link.warrant()))
            .map_err(MintError::Refused)?;
        let chain = Self::new([self.links(), &[link]].concat())?;
        at_most(chain.to_bytes().len(), limits::CHAIN_BYTES, "bytes in a chain")?;
        Ok(chain)
    }
}

/// Reads back what it signed, so that a minter is held to every rule that a verifier is.
fn sign(key: &SigningKey, warrant: &Warrant) -> Decoded<Arc<Link>> {
    let payload = warrant.encode();
    let signature = key.sign(Purpose::Warrant, &payload);
    Link::new(payload, signature).map(Arc::new)
}

fn inherit(parent: &Terms, child: &mut Terms) {
    child.clearance = child.clearance.or(parent.clearance);
    for (tool, gate) in parent.gates.iter().filter(|(tool, _)| child.authority.set_for(tool).is_some()) {
        child.gates.entry(tool.clone()).or_insert_with(|| gate.clone());
    }
    if child.approvers.is_empty() {
        child.approvers.clone_from(&parent.approvers);
        child.min_approvals = child.min_approvals.or(parent.min_approvals);
    }
}

/// The rules that bind a minter but not a verifier.
fn check_mintable(draft: &Draft) -> Decoded<()> {
    let terms = &draft.terms;
    if !(1..=limits::LIFETIME).contains(&draft.lifetime) {
        return malformed("a warrant's lifetime must be from 1 second to 90 days");
    }
    let tools: Vec<&String> = match &terms.authority {
        Authority::Execution(tools) => tools.keys().collect(),
        Authority::Issuer(issuing) => issuing.tools.iter().collect(),
    };
    if let Some(tool) = tools.iter().find(|tool| tool.starts_with("tenuo:") || tool.len() > limits::TOOL_NAME_BYTES) {
        return malformed(format!("the tool name `{tool:.64}` is reserved, or over {} bytes", limits::TOOL_NAME_BYTES));
    }
    if let Some(key) = terms.extensions.keys().find(|key| extensions::is_reserved(key)) {
        return malformed(format!("the extension `{key:.64}` is written from the terms' own fields"));
    }
    if terms.gates.contains_key(crate::ANY_TOOL) {
        return malformed("a gate names one tool exactly, so a gate on `*` would never fire");
    }
    for message in terms.gates.values().filter_map(|gate| gate.message.as_ref()) {
        at_most(message.chars().count(), limits::GATE_MESSAGE_CHARS, "characters in a gate's message")?;
    }
    let in_sets = terms.authority.sets().into_iter().flat_map(|(_, set)| set.constraints.values());
    match in_sets.chain(terms.gates.values().flat_map(Gate::constraints)).find_map(Constraint::defect) {
        Some(defect) => malformed(format!("a constraint could never be judged: {defect}")),
        None => Ok(()),
    }
}

fn fresh_id(now: u64) -> Result<WarrantId, NoRandomness> {
    let mut bytes = random::<16>()?;
    bytes[..6].copy_from_slice(&now.saturating_mul(1000).to_be_bytes()[2..]);
    bytes[6] = 0x70 | bytes[6] & 0x0f;
    bytes[8] = 0x80 | bytes[8] & 0x3f;
    Ok(WarrantId(bytes))
}
