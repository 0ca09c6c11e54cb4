//! The one law, between a parent and its child: the child never allows a call that the parent refuses.
//!
//! Minting and verifying both come here. Each reason reads on from the child's name: "link 2 outlives its parent".

use crate::denial::{Code, Denial};
use crate::keys::Hash;
use crate::payload::Warrant;
use crate::terms::{ArgumentSet, Authority, Terms};
use crate::value::ANY_TOOL;

/// Whether `child` is the next link after `parent`.
pub(crate) fn check_descent(parent: &Warrant, parent_hash: &Hash, child: &Warrant) -> Result<(), Denial> {
    let broken = Code::ChainBroken;
    broken.unless(child.issuer == parent.holder, "is not issued by its parent's holder")?;
    broken.unless(child.parent_hash.as_ref() == Some(parent_hash), "does not name its parent's hash")?;
    broken.unless(parent.depth.checked_add(1) == Some(child.depth), "is not one deeper than its parent")?;
    broken.unless(child.depth <= child.max_depth.into(), "is delegated deeper than max_depth allows")?;
    broken.unless(child.issued_at >= parent.issued_at, "is issued before its parent")
}

pub(crate) fn check_narrowing(parent: &Warrant, child: &Warrant) -> Result<(), Denial> {
    let widened = Code::Widened;
    widened.unless(child.max_depth <= parent.max_depth, "raises max_depth")?;
    widened.unless(child.expires_at <= parent.expires_at, "outlives its parent")?;
    widened
        .unless(child.terms.clearance.unwrap_or(0) <= parent.terms.clearance.unwrap_or(0), "raises its clearance")?;
    check_authority(parent, child)?;
    check_gates(&parent.terms, &child.terms, child.issued_at)
}

fn check_authority(parent: &Warrant, child: &Warrant) -> Result<(), Denial> {
    let (widened, outer) = (Code::Widened, &parent.terms.authority);
    let narrows = |tool: &str, set: &ArgumentSet| match outer.set_for(tool) {
        Some(ceiling) => {
            ceiling.admit(set, child.issued_at).map_err(|how| widened.because(format!("{how}, in tool `{tool:.64}`")))
        }
        None => Err(widened.because(format!("adds the tool `{tool:.64}`"))),
    };
    match (outer, &child.terms.authority) {
        (Authority::Execution(_), Authority::Issuer(_)) => {
            Err(widened.because("is an issuer under an execution warrant"))
        }
        (Authority::Execution(named), Authority::Execution(tools)) => {
            tools.iter().try_for_each(|(tool, set)| narrows(tool, set))?;
            // A tool that the child leaves out falls to the child's `*`, which must then be as narrow as it was.
            let Some(fallback) = tools.get(ANY_TOOL) else { return Ok(()) };
            named.keys().filter(|tool| !tools.contains_key(*tool)).try_for_each(|tool| narrows(tool, fallback))
        }
        (Authority::Issuer(_), Authority::Execution(tools)) => {
            let apart = child.holder != parent.holder && child.holder != parent.issuer;
            widened.unless(apart, "is held by its issuer, or by its issuer's issuer")?;
            tools.iter().try_for_each(|(tool, set)| narrows(tool, set))
        }
        (Authority::Issuer(_), Authority::Issuer(issuing)) => {
            let unbounded = ArgumentSet::default();
            issuing
                .tools
                .iter()
                .find(|tool| outer.set_for(tool).is_none())
                .or(issuing.tools.first())
                .map_or(Ok(()), |tool| narrows(tool, issuing.bounds.as_ref().unwrap_or(&unbounded)))
        }
    }
}

fn check_gates(parent: &Terms, child: &Terms, now: u64) -> Result<(), Denial> {
    let mut inherited = parent.gates.iter().filter(|(tool, _)| child.authority.set_for(tool).is_some()).peekable();
    if inherited.peek().is_none() {
        return Ok(());
    }
    if let Some((tool, _)) =
        inherited.find(|(tool, gate)| !child.gates.get(*tool).is_some_and(|own| gate.is_kept_by(own, now)))
    {
        return Err(Code::Widened.because(format!("drops or weakens the approval gate on `{tool:.64}`")));
    }
    // Whichever approvers the child adds, the parent's threshold must still be met by the parent's own.
    let added = child.approvers.iter().filter(|key| !parent.approvers.contains(key)).count();
    let kept = parent.approvers.iter().all(|key| child.approvers.contains(key))
        && (added == 0 || !parent.approvers.is_empty())
        && child.approvals_needed() >= parent.approvals_needed() + added;
    Code::Widened.unless(kept, "changes who approves, or needs fewer of its parent's approvers")
}
