//! When one constraint may take another's place in a child.
//!
//! Matching has three answers, and "could not be judged" denies. So it is not enough that a child's set of values lies
//! inside its parent's: a child must not get past a value on which its parent would have stumbled.

use super::Constraint::{self, *};
use super::{cel, pattern, within};

impl Constraint {
    /// Whether `child` may replace this constraint. If so, every value that `child` matches is matched by this one.
    ///
    /// The pairs are those that the wire format lists; some others are narrower in fact, and are still refused.
    pub fn admits(&self, child: &Self, now: u64) -> bool {
        match (self, child) {
            (Wildcard, _) => true,
            (NotOneOf(_) | Contains(_) | Subset(_) | Any(_) | Not(_) | Cel(_), Exact(_)) => false,
            (_, Exact(value)) => self.matches(value, now) == Ok(true),
            (OneOf(outer), OneOf(inner)) | (Subset(outer), Subset(inner)) => within(inner, outer),
            (NotOneOf(outer), NotOneOf(inner)) | (Contains(outer), Contains(inner)) => within(outer, inner),
            (Range(outer), Range(inner)) => outer.covers(inner),
            (Pattern(outer), Pattern(inner)) => pattern::covers(outer, inner),
            (Regex(outer), Regex(inner)) => outer == inner,
            (Cidr(outer), Cidr(inner)) => outer.contains(inner),
            (UrlPattern(outer), UrlPattern(inner)) => outer.covers(inner),
            (UrlSafe(outer), UrlSafe(inner)) => outer.covers(inner),
            (Subpath(outer), Subpath(inner)) => outer.covers(inner),
            (Subpath(outer), Subset(paths)) => outer.holds_each(paths),
            (Shlex(outer), Shlex(inner)) => within(inner, outer),
            (Cel(outer), Cel(inner)) => cel::covers(outer, inner),
            (All(outer), All(inner)) => {
                !outer.is_empty() && outer.iter().all(|clause| inner.iter().any(|own| clause.admits(own, now)))
            }
            (Any(outer), Any(inner)) => any_admits(outer, inner, now),
            (Not(outer), Not(inner)) => outer.is_false_when_false(inner, now),
            _ => false,
        }
    }

    /// Whether this constraint gives a plain "no" wherever `wider` does: what negation and approval gates need.
    pub(crate) fn is_false_when_false(&self, wider: &Self, now: u64) -> bool {
        match (wider, self) {
            (Wildcard, _) => true,
            (Not(theirs), Not(ours)) => ours.admits(theirs, now),
            // Ours is `(wider) && (more)`, which stops at a false `wider`.
            (Cel(_), Cel(_)) => wider.admits(self, now),
            _ => wider.admits(self, now) && self.is_judged_with(wider, self.stumbles()),
        }
    }

    /// Whether this constraint, which stumbles on `stumbles`, can be judged wherever `other` can.
    fn is_judged_with(&self, other: &Self, stumbles: Stumbles) -> bool {
        matches!(
            (stumbles, other),
            (Stumbles::Never, _) | (Stumbles::OnNonAddresses, Cidr(_)) | (Stumbles::OnNonUrls, UrlPattern(_))
        ) || self == other
    }

    fn stumbles(&self) -> Stumbles {
        match self {
            Not(inner) => inner.stumbles(),
            All(parts) | Any(parts) if !parts.is_empty() => {
                parts.iter().map(Self::stumbles).fold(Stumbles::Never, Stumbles::or)
            }
            Cel(_) => Stumbles::Unpredictably,
            _ if self.defect().is_some() => Stumbles::Unpredictably,
            Cidr(_) => Stumbles::OnNonAddresses,
            UrlPattern(_) => Stumbles::OnNonUrls,
            _ => Stumbles::Never,
        }
    }
}

/// Each child branch needs a parent branch that admits it, and that the parent is sure to reach.
fn any_admits(outer: &[Constraint], inner: &[Constraint], now: u64) -> bool {
    // For each parent branch, the first child branch from which on it is known to be judged.
    let judged_from: Vec<usize> = outer
        .iter()
        .map(|branch| match branch.stumbles() {
            Stumbles::Never => 0,
            stumbles => inner.iter().position(|own| branch.is_judged_with(own, stumbles)).unwrap_or(usize::MAX),
        })
        .collect();
    inner.iter().enumerate().all(|(index, own)| {
        for (branch, judged_from) in outer.iter().zip(&judged_from) {
            if branch.admits(own, now) {
                return true;
            }
            if *judged_from > index && !matches!(own, Exact(value) if branch.matches(value, now).is_ok()) {
                return false;
            }
        }
        false
    })
}

/// The values on which a constraint may be impossible to judge.
#[derive(Clone, Copy, PartialEq)]
enum Stumbles {
    Never,
    OnNonAddresses,
    OnNonUrls,
    Unpredictably,
}

impl Stumbles {
    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Never, only) | (only, Self::Never) => only,
            _ if self == other => self,
            _ => Self::Unpredictably,
        }
    }
}
