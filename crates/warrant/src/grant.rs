//! A verdict as the policy's one decision sees it.

use crate::payload::Warrant;
use crate::terms::Authority;
use crate::verdict::Verdict;

impl Verdict<'_> {
    /// Whether trusted code spelled out this argument's value.
    pub fn pins_argument(&self, argument: &str) -> bool {
        let sets = self.trusted_links().filter_map(|warrant| warrant.terms.authority.set_for(self.tool));
        sets.filter_map(|set| set.constraints.get(argument)).any(|constraint| constraint.enumerates())
    }

    /// The links that a root, or an issuer that a root appointed, signed. Any holder can narrow `to: any` down to an
    /// attacker's address, so a holder's own link must not lend a value the trust that its parent did not.
    fn trusted_links(&self) -> impl Iterator<Item = &Warrant> {
        let mut appointed = false;
        self.chain().filter(|_| self.outcome().is_ok()).into_iter().flat_map(|chain| chain.warrants()).filter(
            move |warrant| {
                let issues = matches!(warrant.terms.authority, Authority::Issuer(_));
                std::mem::replace(&mut appointed, issues) || self.standing.trust.roots.contains(&warrant.issuer)
            },
        )
    }
}
