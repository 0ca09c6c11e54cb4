//! Keys, templates and chains, by the system's clock. A public key is its hex text.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use data_encoding::HEXLOWER;
use serde_json::{Value, json};
use wardsmith_core::Saved;
use wardsmith_core::{Call, Diagnostic, Lock};
use wardsmith_warrant::{
    Approval, ApprovalTerms, Chain, Denial, Draft, Filled, Ledger, MintError, Presented, PublicKey, Request,
    SigningKey, Template, Terms, Trust, limits,
};

use crate::error::{Result, in_file, invalid, unavailable};

/// A chain, and the tools that its template left out, if it was just signed.
pub struct Warrant {
    pub chain: Chain,
    pub withheld: BTreeMap<String, String>,
}

/// How a new link is narrower than its parent. With nothing set, it allows the same.
pub struct Narrowing<'a> {
    /// By default, the same key.
    pub holder: Option<String>,
    pub keep: Option<Vec<String>>,
    pub template: Option<&'a Template>,
    pub facts: Option<Value>,
    pub lifetime: Option<u64>,
}

/// Checks warrants alone, and keeps budgets and used proofs in memory.
pub struct Verifier {
    verifier: wardsmith_warrant::Verifier,
    ledger: Ledger,
    trust: Trust,
}

pub fn public_keys(texts: &[String]) -> Result<Vec<PublicKey>> {
    texts.iter().map(|text| text.parse().map_err(invalid)).collect()
}

pub fn load_key(path: &Path) -> Result<SigningKey> {
    wardsmith_issuer::key_file::read(path).map_err(in_file(path))
}

/// Signs an approval of the one call with this hash.
pub fn approve(key: &SigningKey, request_hash: &str, by: String, lifetime: u64) -> Result<String> {
    let hash = HEXLOWER.decode(request_hash.as_bytes()).ok().and_then(|bytes| bytes.try_into().ok());
    let (request_hash, approved_at) = (hash.ok_or_else(|| invalid("a request hash is 64 hex digits"))?, now()?);
    let expires_at = approved_at.saturating_add(lifetime);
    let approval = Approval::sign(key, ApprovalTerms { request_hash, external_id: by, approved_at, expires_at });
    approval.map(|approval| approval.to_string()).map_err(unavailable)
}

/// `tools` is the lock to check it against.
pub fn load_template(path: &Path, tools: Option<&Path>) -> Result<Template> {
    check_template(&path.display().to_string(), &read(path)?, tools)
}

pub fn check_template(name: &str, text: &str, tools: Option<&Path>) -> Result<Template> {
    let lock = tools.map(|path| Lock::parse(&read(path)?).map_err(|why| invalid(format!("{}: {why}", path.display()))));
    let listed =
        |problems: Vec<Diagnostic>| problems.iter().map(|problem| format!("\n  {problem}")).collect::<String>();
    let loaded = Template::load(text, lock.transpose()?.as_ref());
    loaded
        .map(|(template, _)| template)
        .map_err(|problems| invalid(format!("{name} does not load:{}", listed(problems))))
}

impl Warrant {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { chain: text.parse().map_err(invalid)?, withheld: BTreeMap::new() })
    }

    /// `lifetime` can only shorten the template's.
    pub fn mint(
        template: &Template,
        root: &SigningKey,
        holder: &str,
        facts: Option<Value>,
        lifetime: Option<u64>,
    ) -> Result<Self> {
        let now = now()?;
        Self::signed(fill(template, holder, facts, now)?, lifetime, |draft| Chain::mint(root, draft, now))
    }

    pub fn narrow(&self, key: &SigningKey, narrowing: Narrowing) -> Result<Self> {
        let (Narrowing { holder, keep, template, facts, lifetime }, leaf, now) = (narrowing, self.chain.leaf(), now()?);
        let (holder, own) = (holder.unwrap_or_else(|| leaf.holder.to_string()), &leaf.terms.authority);
        let filled = match (template, keep, facts) {
            (Some(template), None, facts) => fill(template, &holder, facts, now)?,
            (None, keep, None) => {
                let authority = keep.map_or_else(|| Ok(own.clone()), |tools| own.keeping(&tools)).map_err(invalid)?;
                let draft = Draft::new(
                    Terms { authority, ..Terms::default() },
                    holder.parse().map_err(invalid)?,
                    limits::LIFETIME,
                );
                Filled { draft, withheld: BTreeMap::new() }
            }
            _ => return Err(invalid("give either `keep`, or `template` with its `facts`")),
        };
        Self::signed(filled, lifetime, |draft| self.chain.narrow(key, draft, now))
    }

    pub fn has_tool(&self, name: &str) -> bool {
        self.chain.leaf().terms.authority.set_for(name).is_some()
    }

    /// Signs one call.
    pub fn sign(&self, key: &SigningKey, call: &Call, approvals: Vec<String>) -> Result<Presented> {
        Ok(self.chain.present(key, &call.tool, &call.arguments, now()?)?.with_approvals(approvals))
    }

    /// The same for a call that a model wrote. One that cannot be signed is a refusal to audit, and no mistake of the program's.
    pub fn carry(
        &self,
        key: &SigningKey,
        call: &Call,
        approvals: Vec<String>,
    ) -> Result<std::result::Result<Presented, Denial>> {
        match self.chain.present(key, &call.tool, &call.arguments, now()?) {
            Err(MintError::Malformed(cause)) => Ok(Err(cause.into())),
            signed => Ok(Ok(signed?.with_approvals(approvals))),
        }
    }

    /// Signs one request to the model proxy, and gives its headers.
    pub fn prove(
        &self,
        key: &SigningKey,
        request: Request,
        approvals: &[String],
    ) -> Result<BTreeMap<&'static str, String>> {
        let approvals: Vec<Approval> =
            approvals.iter().map(|text| text.parse().map_err(invalid)).collect::<Result<_>>()?;
        Ok(self.chain.prove_request(key, request, &approvals, now()?)?.into_iter().collect())
    }

    fn signed(
        Filled { mut draft, withheld }: Filled,
        lifetime: Option<u64>,
        sign: impl FnOnce(Draft) -> std::result::Result<Chain, MintError>,
    ) -> Result<Self> {
        draft.lifetime = draft.lifetime.min(lifetime.unwrap_or(u64::MAX));
        Ok(Self { chain: sign(draft)?, withheld })
    }
}

impl Verifier {
    pub fn new(trust: Trust) -> Self {
        Self { verifier: wardsmith_warrant::Verifier::new(trust.clone()), ledger: Ledger::default(), trust }
    }

    /// Spends what the call costs, or refuses it.
    pub fn check(&self, presented: &Presented, call: &Call) -> Result<()> {
        let now = now()?;
        Ok(self.ledger.spend(self.verifier.check(presented, &call.tool, &call.arguments, now).outcome()?, now)?)
    }

    pub fn set_roots(&self, roots: &[String]) -> Result<()> {
        public_keys(roots).map(|roots| self.verifier.set_trust(Trust { roots, ..self.trust.clone() }))
    }

    pub fn set_revocations(&self, signed_list: &str) -> Result<()> {
        self.verifier.set_revocations(signed_list.parse().map_err(invalid)?, now()?).map_err(invalid)
    }
}

fn fill(template: &Template, holder: &str, facts: Option<Value>, now: u64) -> Result<Filled> {
    template.fill(&facts.unwrap_or_else(|| json!({})), holder.parse().map_err(invalid)?, now).map_err(invalid)
}

fn read(path: &Path) -> Result<String> {
    Ok(std::fs::read_to_string(path).map_err(in_file(path))?.without_bom().into())
}

fn now() -> Result<u64> {
    SystemTime::UNIX_EPOCH.elapsed().map(|since| since.as_secs()).map_err(unavailable)
}
