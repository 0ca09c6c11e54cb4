//! One call's passage through a verified chain: proof, arguments, approvals, and what it costs.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::approval::Approval;
use crate::budget::Spend;
use crate::carrier::{Presented, Route};
use crate::chain::{Chain, VerifiedChain};
use crate::denial::{Code, Denial, Wanted};
use crate::keys::{Hash, Signature};
use crate::terms::{Authority, Terms};
use crate::trust::Standing;
use crate::value::{self, ANY_TOOL, Arguments};
use crate::{proof, serial};

/// What a [`Verifier`](crate::Verifier) found for one call. It borrows that call, and is good for no other.
#[derive(Debug)]
#[must_use = "a verdict may be a denial"]
pub struct Verdict<'a> {
    pub(crate) standing: Arc<Standing>,
    pub(crate) tool: &'a str,
    pub(crate) arguments: &'a Json,
    pub(crate) now: u64,
    /// What the policy calls the tool, where that is not the name that was signed.
    pub(crate) alias: Option<String>,
    chain: Option<Arc<VerifiedChain>>,
    /// Set once it has verified.
    pub(crate) proof: Option<Signature>,
    /// Trusted code vouched for the caller, and no proof was asked for.
    pub(crate) vouched: bool,
    outcome: Result<Spend, Denial>,
}

impl<'a> Verdict<'a> {
    /// The denial, or what must be spent before the call runs. Budgets and single use hold only if it is.
    pub fn outcome(&self) -> Result<&Spend, Denial> {
        self.outcome.as_ref().map_err(Clone::clone)
    }

    /// The chain, if its links verified, whatever became of the call.
    pub fn chain(&self) -> Option<&Chain> {
        self.chain.as_deref().map(VerifiedChain::chain)
    }

    pub(crate) fn new(standing: Arc<Standing>, tool: &'a str, arguments: &'a Json, now: u64) -> Self {
        let outcome = Err(Code::Malformed.because(String::new()));
        Self { standing, tool, arguments, now, alias: None, chain: None, proof: None, vouched: false, outcome }
    }

    pub(crate) fn refuse(&mut self, denial: Denial) {
        self.outcome = Err(denial);
    }

    pub(crate) fn judge(&mut self, chain: Arc<VerifiedChain>, presented: &Presented) {
        self.outcome = self.pass(chain.chain(), presented);
        self.chain = Some(chain);
    }

    /// The chain, if the caller has shown that it holds it.
    pub(crate) fn held_chain(&self) -> Option<&Arc<VerifiedChain>> {
        self.chain.as_ref().filter(|_| self.proof.is_some() || self.vouched)
    }

    fn pass(&mut self, chain: &Chain, presented: &Presented) -> Result<Spend, Denial> {
        self.standing.check(chain, self.now)?;
        self.check_leaf(&chain.leaf().terms)?;
        let arguments = value::arguments(self.arguments)?;
        let single_use = self.standing.is_single_use(chain);
        let (mut spend, mut as_signed) = (Spend::default(), None);
        if matches!(presented.route, Route::WithoutProof | Route::Proved) {
            let is_spent = !single_use || presented.route == Route::Proved;
            Code::ProofInvalid.unless(is_spent, "the warrant is single-use, and this route carries no proof")?;
            self.vouched = true;
        } else {
            let (proof, good_until, reading) = self.check_proof(chain, &arguments, presented)?;
            (self.proof, as_signed) = (Some(proof), reading);
            if single_use {
                spend.once = serial::used_up(&chain.leaf().holder, &proof, presented.serial.as_deref(), good_until)?;
            }
        }
        self.check_arguments(chain, &arguments)?;
        let request_hash =
            || proof::request_hash(Some(chain.leaf()), self.tool, as_signed.as_ref().unwrap_or(&arguments));
        let mut offered = presented.read_approvals()?;
        if self.vouched {
            // These came with a request, for any of the calls that follow from it.
            offered.retain(|approval| approval.terms().request_hash == request_hash());
        }
        let approvals = self.check_gates(chain, &arguments, offered, request_hash)?;

        for link in chain.links() {
            let by_root = self.standing.trust.roots.contains(&link.warrant().issuer);
            for (index, budget) in
                link.warrant().terms.budgets.iter().enumerate().filter(|(_, own)| own.covers(self.tool))
            {
                let delegate = (!by_root).then_some(link.warrant().issuer);
                spend.charge(budget.charge(
                    link.hash(),
                    link.warrant().expires_at,
                    index,
                    delegate,
                    &arguments,
                    self.now,
                )?);
            }
        }
        if single_use {
            spend.once.extend(approvals.iter().map(Approval::once));
        }
        Ok(spend)
    }

    fn check_leaf(&self, leaf: &Terms) -> Result<(), Denial> {
        let executes = matches!(leaf.authority, Authority::Execution(_));
        Code::ToolNotAuthorized.unless(executes, "an issuer warrant allows no call")?;
        leaf.authority.set_for(self.tool).ok_or_else(|| self.not_authorized())?;
        let clearances = &self.standing.trust.clearances;
        let needed = clearances.get(self.tool).or_else(|| clearances.get(ANY_TOOL)).unwrap_or(&0);
        Code::InsufficientClearance.unless(leaf.clearance.unwrap_or(0) >= *needed, "the tool needs a higher clearance")
    }

    /// The proof, when it lapses, and the arguments as they were signed if that is not their usual reading.
    fn check_proof(
        &self,
        chain: &Chain,
        arguments: &Arguments,
        presented: &Presented,
    ) -> Result<(Signature, u64, Option<Arguments>), Denial> {
        let proof = presented.read_proof()?;
        let good_until = |reading: &Arguments| proof::check(chain.leaf(), self.tool, reading, &proof, self.now);
        let with_floats = || {
            let reading = value::arguments_keeping_floats(self.arguments).ok();
            let reading = reading.filter(|reading| presented.route == Route::Http && reading != arguments)?;
            Some((proof, good_until(&reading)?, Some(reading)))
        };
        good_until(arguments).map(|time| (proof, time, None)).or_else(with_floats).ok_or_else(|| {
            Code::ProofInvalid.because("the proof is not the holder's signature on this call, or is too old")
        })
    }

    /// The leaf alone would do, since each link narrows. Every link is asked, so that a mistake there widens nothing.
    pub(crate) fn check_arguments(&self, chain: &Chain, arguments: &Arguments) -> Result<(), Denial> {
        let mut met = None;
        for warrant in chain.warrants().rev() {
            let set = warrant.terms.authority.set_for(self.tool).ok_or_else(|| self.not_authorized())?;
            if met.replace(set) != Some(set) {
                set.check(arguments, self.now)?;
            }
        }
        Ok(())
    }

    /// The approvals that counted. Each link whose gate fires must be satisfied by its own approvers.
    fn check_gates(
        &self,
        chain: &Chain,
        arguments: &Arguments,
        offered: Vec<Approval>,
        request_hash: impl Fn() -> Hash,
    ) -> Result<Vec<Approval>, Denial> {
        let fired: Vec<&Terms> = self.fired(chain, arguments).collect();
        let Some(nearest) = fired.first() else { return Ok(Vec::new()) };
        let refused = Code::ApprovalRequired;
        refused.unless(
            fired.iter().all(|terms| !terms.approvers.is_empty()),
            "the call needs approval, and nobody may give it",
        )?;
        refused.unless(
            offered.len() <= 2 * nearest.approvers.len(),
            "there are over twice as many approvals as approvers",
        )?;

        let request_hash = request_hash();
        let mut counted: Vec<Approval> = Vec::new();
        for approval in offered {
            if nearest.approvers.contains(&approval.approver())
                && counted.iter().all(|earlier| earlier.approver() != approval.approver())
                && approval.approves(&request_hash, self.now, self.standing.trust.skew)
            {
                counted.push(approval);
            }
        }
        for terms in fired {
            let got = counted.iter().filter(|approval| terms.approvers.contains(&approval.approver())).count();
            let need = terms.approvals_needed();
            if got < need {
                let message = terms.gates.get(self.tool).and_then(|gate| gate.message.as_ref());
                let why = message.map(|message| format!(": {message:.200}")).unwrap_or_default();
                let denial = refused.because(format!("the call has {got} of the {need} approvals that it needs{why}"));
                return Err(Denial {
                    wanted: Some(Wanted { request_hash, got, need, approvers: terms.approvers.clone() }),
                    ..denial
                });
            }
        }
        Ok(counted)
    }

    /// The terms of each link whose gate fires, leaf first.
    pub(crate) fn fired<'c>(&self, chain: &'c Chain, arguments: &Arguments) -> impl Iterator<Item = &'c Terms> {
        let terms = chain.warrants().rev().map(|warrant| &warrant.terms);
        terms.filter(move |terms| terms.gates.get(self.tool).is_some_and(|gate| gate.fires(arguments, self.now)))
    }

    fn not_authorized(&self) -> Denial {
        Code::ToolNotAuthorized.because(format!("the warrant does not allow the tool `{:.64}`", self.tool))
    }
}
