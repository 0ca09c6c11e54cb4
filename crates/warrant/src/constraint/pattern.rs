//! Globs, and the two shapes of glob that a child may make more specific.

use super::Undecided;
use crate::limits;

pub(super) fn compile(glob: &str) -> Result<glob::Pattern, Undecided> {
    if glob.len() > limits::PATTERN_BYTES || glob.matches('*').count() > 256 {
        return Err(Undecided("a glob is over 4 KiB or has over 256 stars"));
    }
    glob::Pattern::new(glob).or(Err(Undecided("a glob has an open `[`, or a `**` that is not a whole path component")))
}

/// `P*` admits a longer prefix, and `*S` a longer suffix. Any other glob admits only itself.
pub(super) fn covers(outer: &str, inner: &str) -> bool {
    let is_literal = |piece: &str| piece.len() <= limits::PATTERN_BYTES && !piece.contains('[');
    // A piece that compiles alone does not end inside a `[…]` class, so it reads the same with more after it.
    let plain = |piece: &str| !piece.contains('*') && (is_literal(piece) || compile(piece).is_ok());
    if outer == inner {
        true
    } else if outer.len() > limits::PATTERN_BYTES {
        false
    } else if let Some(prefix) = outer.strip_suffix('*') {
        let inner = inner.strip_suffix('*').unwrap_or(inner);
        inner.starts_with(prefix) && !inner.contains('*') && plain(prefix)
    } else if let Some(suffix) = outer.strip_prefix('*') {
        let inner = inner.strip_prefix('*').unwrap_or(inner);
        inner.strip_suffix(suffix).is_some_and(|added| plain(added) && plain(suffix))
    } else {
        false
    }
}
