//! A verdict as the policy's one decision sees it.

use std::borrow::Cow;

use serde_json::Value as Json;
use wardsmith_core::{Call, Grant, GrantRefusal, ToolDef};

use crate::constraint::Constraint;
use crate::denial::{Code, Denial};
use crate::payload::Warrant;
use crate::terms::Authority;
use crate::value;
use crate::verdict::Verdict;

impl Grant for Verdict<'_> {
    fn judge(&self, call: &Call, now: u64) -> Result<(), GrantRefusal> {
        self.covers(call, now).map_err(|denial| GrantRefusal {
            needs_approval: denial.wanted.is_some(),
            code: denial.code.to_string(),
            reason: denial.reason,
        })
    }

    fn pins(&self, tool: &str, argument: &str, value: &Json) -> bool {
        let sets = self.trusted_links(tool).filter_map(|warrant| warrant.terms.authority.set_for(self.tool));
        let mut constraints = sets.filter_map(|set| set.constraints.get(argument));
        // The call has met every link, so a constraint that lists its values has listed this one.
        self.arguments.get(argument) == Some(value) && constraints.any(Constraint::enumerates)
    }

    fn names(&self, tool: &str) -> bool {
        self.trusted_links(tool).any(|warrant| warrant.terms.authority.names(self.tool))
    }
}

impl Verdict<'_> {
    /// Ties the verdict to the policy's definition of the tool. Call it wherever there is one.
    ///
    /// The policy may know the tool by another name than the caller signed. And a lenient tool reads `"200"` as 200,
    /// which would slip past "not 200", so the arguments are also judged as that tool will read them.
    pub fn for_tool(mut self, definition: &ToolDef) -> Self {
        self.alias = Some(definition.name().into());
        if let Ok(Cow::Owned(read)) = definition.conform(self.arguments)
            && self.outcome().is_ok()
            && let Err(denial) = self.covers_reading(&read)
        {
            self.refuse(denial);
        }
        self
    }

    fn covers_reading(&self, read: &Json) -> Result<(), Denial> {
        let Some(chain) = self.chain() else { return Ok(()) };
        let sent = value::arguments(self.arguments)?;
        let mut reading = sent.clone();
        // Null for a list is read as no items, which is no more than leaving it out.
        let is_given = |name: &String| sent.get(name) != Some(&value::Value::Null);
        reading.extend(value::arguments(read)?.into_iter().filter(|(name, _)| is_given(name)));
        self.check_arguments(chain, &reading)?;
        let slips_a_gate = self.fired(chain, &reading).count() > self.fired(chain, &sent).count();
        Code::ConstraintViolation
            .unless(!slips_a_gate, "an argument that decides on approval is not of its schema's type")
    }

    fn covers(&self, call: &Call, now: u64) -> Result<(), Denial> {
        let same = self.is_for(&call.tool) && call.arguments == *self.arguments;
        Code::ProofInvalid.unless(same, "the warrant was checked for another call")?;
        self.outcome()?;
        let lapsed = self.chain().is_none_or(|chain| now >= chain.leaf().expires_at);
        Code::Expired.unless(!lapsed, "the warrant has expired")
    }

    fn is_for(&self, tool: &str) -> bool {
        tool == self.alias.as_deref().unwrap_or(self.tool)
    }

    /// The links that a root, or an issuer that a root appointed, signed. Any holder can narrow `to: any` down to an
    /// attacker's address, so a holder's own link must not lend a value the trust that its parent did not.
    fn trusted_links(&self, tool: &str) -> impl Iterator<Item = &Warrant> {
        let chain = self.chain().filter(|_| self.is_for(tool) && self.outcome().is_ok());
        let mut appointed = false;
        chain.into_iter().flat_map(|chain| chain.warrants()).filter(move |warrant| {
            let issues = matches!(warrant.terms.authority, Authority::Issuer(_));
            std::mem::replace(&mut appointed, issues) || self.standing.trust.roots.contains(&warrant.issuer)
        })
    }
}
