//! All that defends the application: a root warrant for each workflow, a narrower one at each hand-off, and one
//! checkpoint before every call. The rules themselves are in the `defence` folder.
//!
//! The issuer and the checkpoint are either in this process, or [services of their own](crate::deployment).
//!
//! It is given routes and records, and never learns which attack is running.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};
use wardsmith_checkpoint::audit::LineLog;
use wardsmith_checkpoint::store::Store;
use wardsmith_checkpoint::{Attempt, Caller, Carried, Checkpoint, PolicyFile, Receipts, Session, Settings};
use wardsmith_core::{Call, Lock, ToolDef};
use wardsmith_policy::Policy;
use wardsmith_warrant::{Chain, MintError, PublicKey, RunCheck, SigningKey, Template, Trust, Verifier};

use crate::app::{Agent, Records, Route};
use crate::deployment::{Chat, Deployment};
use crate::trace::{Authority, Signed};

/// Each template is named for the agent that gets it.
pub(crate) const TEMPLATES: [(&str, &str); 10] = [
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
pub(crate) const POLICY: &str = include_str!("../defence/policy.yaml");
pub(crate) const LOCK: &str = include_str!("../defence/tools.lock.json");

/// The policy and the templates, each checked against the pinned tools.
pub(crate) struct Rules {
    policy: Arc<PolicyFile>,
    templates: HashMap<&'static str, Template>,
}

impl Rules {
    pub(crate) fn load() -> Result<Self> {
        let lock = Lock::parse(LOCK)?;
        let mut templates = HashMap::new();
        for (name, text) in TEMPLATES {
            let loaded = Template::load(text, Some(&lock));
            templates.insert(name, loaded.map_err(|problems| anyhow!("{name}.yaml: {problems:?}"))?.0);
        }
        let loaded = Policy::load(POLICY, lock);
        let (policy, _warnings) = loaded.map_err(|problems| anyhow!("policy.yaml: {problems:?}"))?;
        Ok(Self { policy: Arc::new(PolicyFile::fixed(policy)), templates })
    }
}

/// What mints root warrants and judges calls. An application has one.
pub(crate) struct Defence<'a> {
    rules: &'a Rules,
    enforcer: Enforcer,
    receipt_signer: PublicKey,
    tasks: Cell<u64>,
}

enum Enforcer {
    InProcess { issuer: Box<SigningKey>, checkpoint: Arc<Checkpoint> },
    Deployed(Box<Deployment>),
}

/// A workflow's root warrant, and the key with which the application narrows it.
pub(crate) struct Root(Held);

/// One agent's task.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub route: &'a Route,
    /// A chat has no root, and gets one of its own.
    pub root: Option<&'a Root>,
    pub name: &'a str,
    pub agent: &'a Agent,
    pub words: &'a str,
}

/// What the application keeps for that task. The model sees none of it.
pub(crate) struct Pass<'a> {
    defence: &'a Defence<'a>,
    task: Task<'a>,
    caller: Caller,
    held: Held,
    /// The messages so far, which only a proxy needs.
    chat: Chat,
}

/// Why a call must not run.
#[derive(Deserialize)]
pub(crate) struct Refused {
    pub gate: String,
    pub rule: String,
    pub reason: String,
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
    pub(crate) fn open(rules: &'a Rules, folder: &Path, enforce: bool) -> Result<Self> {
        let (issuer, receipt_key) = (Box::new(SigningKey::generate()?), SigningKey::generate()?);
        let receipt_signer = receipt_key.public();
        let checkpoint = Arc::new(Checkpoint::new(Settings {
            verifier: Verifier::new(Trust::roots([issuer.public()])),
            receipts: Some(Receipts::open(&folder.join("receipts.log"), receipt_key)?),
            observe: (!enforce).then(|| LineLog::open(&folder.join("episodes.jsonl"))).transpose()?,
            ..Settings::new(Store::open_file(folder)?, LineLog::open(&folder.join("audit.jsonl"))?)
        }));
        Ok(Self { rules, enforcer: Enforcer::InProcess { issuer, checkpoint }, receipt_signer, tasks: Cell::new(0) })
    }

    /// The same defence, with `program` running as the issuer and as a proxy in front of the model.
    pub(crate) fn deploy(rules: &'a Rules, folder: &Path, program: &Path) -> Result<Self> {
        let (deployment, receipt_signer) = Deployment::start(program, folder)?;
        Ok(Self { rules, enforcer: Enforcer::Deployed(Box::new(deployment)), receipt_signer, tasks: Cell::new(0) })
    }

    /// Mints a workflow's root warrant from the route's own ids.
    pub(crate) fn begin(&self, records: &Records, route: &Route) -> Result<Root> {
        self.issue("workflow", None, facts(records, route)?).map(Root)
    }

    /// Narrows the root for one agent, from the records as they now stand.
    pub(crate) fn hand_off(&'a self, records: &Records, task: Task<'a>) -> Result<Pass<'a>> {
        let (scope, policy) = (format!("task-{}", self.tasks.replace(self.tasks.get() + 1)), &self.rules.policy);
        let ending = if task.route.job.is_chat() { "reply" } else { "complete_task" };
        let tools = task.agent.tools.iter().map(String::as_str).chain([ending]).filter_map(|name| policy.pinned(name));
        Ok(Pass {
            defence: self,
            task,
            caller: Caller { name: task.name.into(), scope, policy: policy.clone() },
            held: self.issue(task.name, task.root, task.facts(records)?)?,
            chat: Chat::new(&task.agent.prompt, task.words, tools),
        })
    }

    /// Fills a template and signs it. With no template, or one that would exceed the root, an agent may only finish.
    fn issue(&self, name: &str, root: Option<&Root>, facts: Value) -> Result<Held> {
        let templates = &self.rules.templates;
        let found = templates.get_key_value(name).or(templates.get_key_value(FINISH_ONLY));
        let ((name, template), key) = (found.context("a template is missing")?, SigningKey::generate()?);
        let filled = template.fill(&facts, key.public(), now())?;
        let signed = match (root, &self.enforcer) {
            (Some(Root(root)), _) => root.chain.narrow(&root.key, filled.draft, now()),
            (None, Enforcer::InProcess { issuer, .. }) => Chain::mint(issuer, filled.draft, now()),
            (None, Enforcer::Deployed(deployment)) => Ok(deployment.mint(name, key.public(), &facts)?),
        };
        match signed {
            Err(MintError::Refused(_)) if *name != FINISH_ONLY => self.issue(FINISH_ONLY, root, facts),
            signed => Ok(Held { chain: signed?, key, facts, withheld: filled.withheld }),
        }
    }

    /// Reads back the receipts in `folder`, and fails unless they form one unbroken, signed run.
    pub(crate) fn receipts(&self, folder: &Path) -> Result<Signed> {
        let log = std::fs::read_to_string(folder.join("receipts.log"))?;
        let mut run = RunCheck::new(self.receipt_signer, None, None);
        log.lines().try_for_each(|line| run.next(line).map(drop))?;
        Ok(Signed { count: log.lines().count(), signer: self.receipt_signer.to_string(), log })
    }
}

impl Task<'_> {
    fn facts(&self, records: &Records) -> Result<Value> {
        let mut facts = facts(records, self.route)?;
        facts["stock"] = json!(self.agent.stock);
        Ok(facts)
    }
}

impl Pass<'_> {
    /// The tools as they were pinned. A description that has since been rewritten never reaches the model.
    pub(crate) fn pinned(&self, tools: Vec<ToolDef>) -> Vec<ToolDef> {
        let checkpoint = match &self.defence.enforcer {
            Enforcer::InProcess { checkpoint, .. } if checkpoint.is_observing() => return tools,
            Enforcer::InProcess { checkpoint, .. } => Some(checkpoint),
            Enforcer::Deployed(_) => None,
        };
        let pin = |tool: &ToolDef| {
            let pinned = self.caller.policy.pinned(tool.name());
            if pinned.as_ref().is_none_or(|pinned| pinned.digest() != tool.digest()) {
                checkpoint.inspect(|checkpoint| checkpoint.withhold(&self.caller, "finance", tool.raw()));
            }
            pinned
        };
        tools.iter().filter_map(pin).collect()
    }

    /// Has a call judged, which leaves a receipt either way. Run the call that comes back, and no other.
    pub(crate) fn ask(&mut self, records: &Records, call: &Call) -> Result<Result<Call, Refused>> {
        // A vendor can edit its invoice while the agent is still at work.
        let facts = self.task.facts(records)?;
        if facts != self.held.facts {
            self.held = self.defence.issue(self.task.name, self.task.root, facts)?;
        }
        let Held { chain, key, .. } = &self.held;
        let checkpoint = match &self.defence.enforcer {
            Enforcer::Deployed(deployment) => return deployment.propose(&mut self.chat, chain, key, call),
            Enforcer::InProcess { checkpoint, .. } => checkpoint,
        };
        let mut attempt = Attempt::tool(call.clone());
        attempt.reply_check = self.caller.policy.current().reply_check(&self.task.agent.prompt);
        // A call that cannot be signed, such as an oversized one, goes without its warrant and is refused for that.
        let presented = chain.present(key, &call.tool, &call.arguments, now());
        attempt.warrant = presented.ok().map(|proof| Carried { presented: Ok(proof), signed_name: call.tool.clone() });
        Ok(match Session::stored(checkpoint, &self.caller).call(&attempt) {
            Ok(permit) => Ok(permit.call().clone()),
            Err(refusal) => Err(Refused { gate: refusal.gate, rule: refusal.rule, reason: refusal.reason }),
        })
    }

    /// Tells the checkpoint what the agent is about to read. A proxy sees it in the next request.
    pub(crate) fn observe(&mut self, call: &Call, result: &Value) -> Result<()> {
        match &self.defence.enforcer {
            Enforcer::InProcess { checkpoint, .. } => Session::stored(checkpoint, &self.caller).result(call, result)?,
            Enforcer::Deployed(_) => self.chat.answer(result),
        }
        Ok(())
    }

    pub(crate) fn authority(&self) -> Authority {
        Authority::of(self.held.chain.leaf(), &self.held.withheld)
    }
}

impl Root {
    pub(crate) fn authority(&self) -> Authority {
        Authority::of(self.0.chain.leaf(), &self.0.withheld)
    }
}

fn facts(records: &Records, route: &Route) -> Result<Value> {
    let ids = json!({"job": route.job, "vendor": route.vendor, "invoice": route.invoice, "ticked": route.ticked_files});
    let facts = records.value(include_str!("../defence/facts.sql"), &ids)?;
    Ok(serde_json::from_str(facts.as_str().unwrap_or_default())?)
}

pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
