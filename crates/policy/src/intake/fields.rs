//! Which parts of a result the policy trusts.

use wardsmith_core::matching;
use wardsmith_effects::scan::MAX_VALUE_BYTES;

use crate::draft::{FieldTrust, Mechanism, Trust};
use crate::policy::{Policy, Tool};

/// A field with more words than this is prose, whatever the policy says of it.
const MAX_FIELD_WORDS: usize = 8;

/// Which values in a field of a result have a trusted origin.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Vouches {
    Nothing,
    /// Its whole value, unless that is an address, link or account: a file's name or a message's id can look like one.
    Names,
    Value,
    /// Every value in its text.
    Everything,
}

impl Policy {
    pub(crate) fn vouches(&self, tool: &Tool, field: &str) -> Vouches {
        let result = &tool.spec.result;
        let is_id =
            matches!(field.rsplit('_').next(), Some("id" | "ids" | "name" | "filename" | "path" | "sha" | "ts"))
                || matches!(field, "number" | "key" | "slug");
        let whole = if is_id { Vouches::Names } else { Vouches::Value };
        match (result.fields.get(field), result.trust) {
            (Some(FieldTrust::Untrusted), _) => Vouches::Nothing,
            (_, Trust::Trusted) => Vouches::Everything,
            _ if !self.is_on(Mechanism::Fields) => Vouches::Nothing,
            (Some(FieldTrust::Trusted), _) => whole,
            _ if result.listing && field.is_empty() && result.trust != Trust::Project => Vouches::Names,
            (None, Trust::Untrusted | Trust::Project) => Vouches::Nothing,
            (None, Trust::Inbound) if !is_id => Vouches::Nothing,
            _ if self.draft.trusted_fields.iter().any(|pattern| matching::wildcard(pattern, field)) => whole,
            _ if self.draft.id_fields.iter().any(|pattern| matching::wildcard(pattern, field)) => Vouches::Names,
            _ => Vouches::Nothing,
        }
    }
}

/// Whether a text is short enough to be one value.
pub(super) fn is_atom(text: &str) -> bool {
    text.len() <= MAX_VALUE_BYTES && !text.trim().contains('\n') && text.split_whitespace().count() <= MAX_FIELD_WORDS
}

/// The entries of a plain listing, each with and without its label, such as `[FILE] `.
///
/// Whoever names an entry can put a line break into the name. So a heading such as `Names: ` counts on the first line
/// alone, and the listing ends at the first line that is too long for a name.
pub(super) fn listed(text: &str) -> Vec<&str> {
    let lines =
        text.lines().map(|line| line.trim().trim_start_matches(['-', '*', ' '])).take_while(|line| is_atom(line));
    let entries = lines.enumerate().flat_map(|(index, line)| {
        let label = line.find(": ").filter(|_| index == 0).or(line.find("] ").filter(|_| line.starts_with('[')));
        [Some(line), label.map(|at| &line[at + 2..])]
    });
    entries.flatten().collect()
}
