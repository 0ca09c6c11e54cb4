//! The terms that travel as extensions: Tenuo's approval gates, and our budgets, single use and optional arguments.

use std::collections::BTreeMap;

use minicbor::Decoder;

use crate::budget::Budget;
use crate::cbor::{Decoded, Read, Writer, at_most, encode, malformed, version_one, whole};
use crate::gate::Gate;
use crate::limits;
use crate::terms::{Authority, Terms};
use crate::value::ANY_TOOL;

const GATES: &str = "tenuo.approval_gates";
const LABELS: [&str; 2] = ["tenuo.session_id", "tenuo.agent_id"];
/// Each of ours is `[version, body]`.
const OURS: &str = "wardsmith.";
const BUDGETS: &str = "wardsmith.budgets";
const OPTIONAL: &str = "wardsmith.optional";
const SINGLE_USE: &str = "wardsmith.single_use";

/// Whether `key` is one that [`pack`] writes from typed terms.
pub(crate) fn is_reserved(key: &str) -> bool {
    key == GATES || key.starts_with(OURS)
}

/// Moves each extension that we know into its typed place in `terms`, and keeps the rest as labels.
pub(crate) fn unpack(extensions: BTreeMap<String, Vec<u8>>, terms: &mut Terms) -> Decoded<()> {
    at_most(extensions.len(), limits::EXTENSIONS, "extensions")?;
    for (key, bytes) in extensions {
        at_most(bytes.len(), limits::EXTENSION_BYTES, "bytes in an extension")?;
        match key.as_str() {
            GATES if bytes.is_empty() => {}
            GATES => terms.gates = whole(&bytes, |d| d.named(Gate::read))?,
            BUDGETS => terms.budgets = ours(&key, &bytes, |d| d.list(Budget::read))?,
            SINGLE_USE => terms.single_use = ours(&key, &bytes, |d| Ok(d.bool()?))?,
            OPTIONAL => mark_optional(ours(&key, &bytes, |d| d.named(|d| d.list(Read::text)))?, &mut terms.authority),
            // It may be a restriction from a later release, and ignoring it would widen the warrant.
            _ if key.starts_with(OURS) => {
                return malformed(format!("the extension `{key:.64}` is not known to this release"));
            }
            _ if LABELS.contains(&key.as_str()) && str::from_utf8(&bytes).is_err() => {
                return malformed(format!("`{key}` is not UTF-8"));
            }
            _ => _ = terms.extensions.insert(key, bytes),
        }
    }
    Ok(())
}

fn ours<T>(key: &str, bytes: &[u8], read: impl FnOnce(&mut Decoder<'_>) -> Decoded<T>) -> Decoded<T> {
    whole(bytes, |d| {
        d.tuple(2)?;
        version_one(d.u64()?, key)?;
        read(d)
    })
}

/// A delegate that knows nothing of this extension may copy it while dropping a tool, so stray names are no error.
fn mark_optional(optional: BTreeMap<String, Vec<String>>, authority: &mut Authority) {
    for (tool, names) in optional {
        let set = match authority {
            Authority::Execution(tools) => tools.get_mut(&tool),
            Authority::Issuer(issuing) => issuing.bounds.as_mut().filter(|_| tool == ANY_TOOL),
        };
        if let Some(set) = set {
            set.optional = names.into_iter().filter(|name| set.constraints.contains_key(name)).collect();
        }
    }
}

pub(crate) fn pack(terms: &Terms) -> BTreeMap<String, Vec<u8>> {
    let mut extensions = terms.extensions.clone();
    if !terms.gates.is_empty() {
        extensions.insert(GATES.into(), encode(|w| _ = w.named(&terms.gates, Gate::write)));
    }
    let mut add = |key: &str, write: &dyn Fn(&mut Writer)| {
        extensions.insert(key.into(), encode(|w| write(w.array(2).uint(1u8))));
    };
    if !terms.budgets.is_empty() {
        add(BUDGETS, &|w| _ = w.list(&terms.budgets, Budget::write));
    }
    if terms.single_use {
        add(SINGLE_USE, &|w| _ = w.bool(true));
    }
    let sets = terms.authority.sets().into_iter().filter(|(_, set)| !set.optional.is_empty());
    let optional: BTreeMap<_, Vec<_>> =
        sets.map(|(tool, set)| (tool.into(), set.optional.iter().cloned().collect())).collect();
    if !optional.is_empty() {
        add(OPTIONAL, &|w| _ = w.named(&optional, |names, w| _ = w.texts(names)));
    }
    extensions
}
