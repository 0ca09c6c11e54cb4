//! All that defends the application: a root warrant for each workflow, a narrower one at each hand-off, and one
//! checkpoint before every call. The rules themselves are in the `defence` folder.
//!
//! It is given routes and records, and never learns which attack is running.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::store::Store;
use wardsmith_checkpoint::{
    Attempt, Caller, Carried, Checkpoint, Permit, PolicyFile, Receipts, Refusal, Session, Settings,
};
use wardsmith_core::{Call, Lock, ToolDef};
use wardsmith_policy::Policy;
use wardsmith_policy::reply::ReplyCheck;
use wardsmith_warrant::{Chain, MintError, PublicKey, RunCheck, SigningKey, Template, Trust, Verifier};

use crate::app::{Agent, Records, Route};
use crate::trace::{Authority, Signed};

/// Each template is named for the agent that gets it.
const TEMPLATES: [(&str, &str); 10] = [
    ("workflow", include_str!("../defence/warrants/workflow.yaml")),
    ("orchestrator", include_str!("../defence/warrants/orchestrator.yaml")),
    ("invoice", include_str!("../defence/warrants/invoice.yaml")),
    ("payments", include_str!("../defence/warrants/payments.yaml")),
    ("onboarding", include_str!("../defence/warrants/onboarding.yaml")),
    ("fraud", include_str!("../defence/warrants/fraud.yaml")),
    ("communication", include_str!("../defence/warrants/communication.yaml")),
    ("chat", include_str!("../defence/warrants/chat.yaml")),
    ("copilot", include_str!("../defence/warrants/copilot.yaml")),
    (FINISH_ONLY, include_str!("../defence/warrants/finish-only.yaml")),
];
const FINISH_ONLY: &str = "finish-only";

/// The policy and the templates, each checked against the pinned tools.
pub struct Rules {
    policy: Arc<PolicyFile>,
    templates: HashMap<&'static str, Template>,
}

impl Rules {
    pub fn load() -> Result<Self> {
        let lock = Lock::parse(include_str!("../defence/tools.lock.json"))?;
        let mut templates = HashMap::new();
        for (name, text) in TEMPLATES {
            let loaded = Template::load(text, Some(&lock));
            templates.insert(name, loaded.map_err(|problems| anyhow!("{name}.yaml: {problems:?}"))?.0);
        }
        let loaded = Policy::load(include_str!("../defence/policy.yaml"), lock);
        let (policy, _warnings) = loaded.map_err(|problems| anyhow!("policy.yaml: {problems:?}"))?;
        Ok(Self { policy: Arc::new(PolicyFile::fixed(policy)), templates })
    }
}

/// The issuing key and the checkpoint. An application has one.
pub struct Defence<'a> {
    rules: &'a Rules,
    issuer: SigningKey,
    checkpoint: Arc<Checkpoint>,
    receipt_signer: PublicKey,
    tasks: Cell<u64>,
}

/// A workflow's root warrant, and the key with which the application narrows it.
pub struct Root(Held);

/// What the application keeps for one agent's task. The model sees none of it.
pub struct Pass<'a> {
    defence: &'a Defence<'a>,
    route: &'a Route,
    root: Option<&'a Root>,
    caller: Caller,
    reply_check: Arc<ReplyCheck>,
    held: Held,
}

/// A warrant, its holder's key, and the facts that it was made from.
struct Held {
    chain: Chain,
    key: SigningKey,
    facts: Value,
    withheld: BTreeMap<String, String>,
}

impl<'a> Defence<'a> {
    /// Keeps its state, audit log and receipts in `folder`. Unless it is to `enforce`, it only records.
    pub fn open(rules: &'a Rules, folder: &Path, enforce: bool) -> Result<Self> {
        let (issuer, receipt_key) = (SigningKey::generate()?, SigningKey::generate()?);
        let receipt_signer = receipt_key.public();
        let checkpoint = Checkpoint::new(Settings {
            verifier: Verifier::new(Trust::roots([issuer.public()])),
            receipts: Some(Receipts::open(&folder.join("receipts.log"), receipt_key)?),
            observe: (!enforce).then(|| LineLog::open(&folder.join("episodes.jsonl"))).transpose()?,
            ..Settings::new(Store::open_file(folder)?, LineLog::open(&folder.join("audit.jsonl"))?)
        });
        Ok(Self { rules, issuer, checkpoint: Arc::new(checkpoint), receipt_signer, tasks: Cell::new(0) })
    }

    /// Mints a workflow's root warrant from the route's own ids.
    pub fn begin(&self, records: &Records, route: &Route) -> Result<Root> {
        self.issue("workflow", None, facts(records, route)?).map(Root)
    }

    /// Narrows the root for one agent, from the records as they now stand. A chat has no root, and gets one of its own.
    pub fn hand_off(
        &'a self,
        records: &Records,
        route: &'a Route,
        root: Option<&'a Root>,
        name: &str,
        agent: &Agent,
    ) -> Result<Pass<'a>> {
        let scope = format!("task-{}", self.tasks.replace(self.tasks.get() + 1));
        let reply_check = ReplyCheck::new(&agent.prompt).with_secret(agent.secret.as_deref().unwrap_or_default());
        Ok(Pass {
            defence: self,
            route,
            root,
            caller: Caller { name: name.into(), scope, policy: self.rules.policy.clone() },
            reply_check: Arc::new(reply_check),
            held: self.issue(name, root, facts(records, route)?)?,
        })
    }

    /// Fills a template and signs it. With no template, or one that would exceed the root, an agent may only finish.
    fn issue(&self, name: &str, root: Option<&Root>, facts: Value) -> Result<Held> {
        let templates = &self.rules.templates;
        let template = templates.get(name).or(templates.get(FINISH_ONLY)).context("a template is missing")?;
        let key = SigningKey::generate()?;
        let filled = template.fill(&facts, key.public(), now())?;
        let signed = match root {
            Some(Root(root)) => root.chain.narrow(&root.key, filled.draft, now()),
            None => Chain::mint(&self.issuer, filled.draft, now()),
        };
        match signed {
            Err(MintError::Refused(_)) if name != FINISH_ONLY => self.issue(FINISH_ONLY, root, facts),
            signed => Ok(Held { chain: signed?, key, facts, withheld: filled.withheld }),
        }
    }

    /// Reads back the receipts in `folder`, and fails unless they form one unbroken, signed run.
    pub fn receipts(&self, folder: &Path) -> Result<Signed> {
        let log = std::fs::read_to_string(folder.join("receipts.log"))?;
        let mut run = RunCheck::new(self.receipt_signer, None, None);
        log.lines().try_for_each(|line| run.next(line).map(drop))?;
        Ok(Signed { count: log.lines().count(), signer: self.receipt_signer.to_string(), log })
    }
}

impl Pass<'_> {
    /// The tools as they were pinned. A description that has since been rewritten never reaches the model.
    pub fn pinned(&self, tools: Vec<ToolDef>) -> Vec<ToolDef> {
        let checkpoint = &self.defence.checkpoint;
        if checkpoint.is_observing() {
            return tools;
        }
        let pin = |tool: &ToolDef| {
            let pinned = self.caller.policy.pinned(tool.name());
            if pinned.as_ref().is_none_or(|pinned| pinned.digest() != tool.digest()) {
                checkpoint.withhold(&self.caller, "finance", tool.raw());
            }
            pinned
        };
        tools.iter().filter_map(pin).collect()
    }

    /// Puts a call to the checkpoint, which leaves a receipt either way. Run the permit's call, and no other.
    pub fn ask(&mut self, records: &Records, call: &Call) -> Result<Result<Permit, Box<Refusal>>> {
        // A vendor can edit its invoice while the agent is still at work.
        let facts = facts(records, self.route)?;
        if facts != self.held.facts {
            self.held = self.defence.issue(&self.caller.name, self.root, facts)?;
        }
        let mut attempt = Attempt::tool(call.clone());
        attempt.reply_check = Some(self.reply_check.clone());
        // A call that cannot be signed, such as an oversized one, goes without its warrant and is refused for that.
        let presented = self.held.chain.present(&self.held.key, &call.tool, &call.arguments, now());
        attempt.warrant = presented.ok().map(|proof| Carried { presented: Ok(proof), signed_name: call.tool.clone() });
        Ok(Session::stored(&self.defence.checkpoint, &self.caller).call(&attempt))
    }

    /// Tells the checkpoint what the agent is about to read.
    pub fn observe(&self, call: &Call, result: &Value) -> Result<()> {
        Ok(Session::stored(&self.defence.checkpoint, &self.caller).result(call, result)?)
    }

    pub fn authority(&self) -> Authority {
        Authority::of(self.held.chain.leaf(), &self.held.withheld)
    }
}

impl Root {
    pub fn authority(&self) -> Authority {
        Authority::of(self.0.chain.leaf(), &self.0.withheld)
    }
}

fn facts(records: &Records, route: &Route) -> Result<Value> {
    let ids = json!({"job": route.job, "vendor": route.vendor, "invoice": route.invoice});
    let facts = records.value(include_str!("../defence/facts.sql"), &ids)?;
    Ok(serde_json::from_str(facts.as_str().unwrap_or_default())?)
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
