//! What all of an agent's tools do, and which of their definitions are poisoned.

use wardsmith_core::{Lock, LockError, ToolDef};
use wardsmith_policy::draft::ToolSpec;

use crate::host::Host;
use crate::pack::{self, Applied, Pack};
pub use wardsmith_intent::profile::{Evidence, ToolProfile};
pub(crate) use wardsmith_intent::profile::{first_sentence, is_one_of};
use wardsmith_scan::{Accepted, Finding, evidence, scan_tool};

/// What an agent's tools do.
#[derive(Debug, Clone)]
pub struct Profile {
    pub lock: Lock,
    /// The lock's tools, then its companions.
    pub tools: Vec<ToolProfile>,
    /// The coding agent whose built-in tools are among them.
    pub host: Option<Host>,
    pub packs: Vec<Applied>,
}

/// What the owner of the tools has reviewed.
#[derive(Debug, Clone, Default)]
pub struct Reviewed {
    /// A finding of the scanner's that a person has accepted marks nothing as poisoned.
    pub accepted: Accepted,
    /// They come before those that are shipped.
    pub packs: Vec<Pack>,
}

impl Profile {
    /// Takes each tool from a pack that fits it, or else reads its definition. One that the scanner flags is poisoned.
    pub fn infer(lock: &Lock) -> Self {
        Self::reviewed(lock, &Reviewed::default())
    }

    pub fn reviewed(lock: &Lock, reviewed: &Reviewed) -> Self {
        let own = lock.tools().map(|tool| infer(tool, false, &reviewed.accepted));
        let companions = lock.companions().iter().map(|tool| infer(tool, true, &reviewed.accepted));
        let mut tools: Vec<ToolProfile> = own.chain(companions).collect();
        Self { lock: lock.clone(), packs: pack::apply(&reviewed.packs, &mut tools), tools, host: None }
    }

    /// A host's built-in tools as its pack has them, and other tools beside them.
    pub fn of_host(host: Host, others: Vec<ToolDef>, reviewed: &Reviewed) -> Result<Self, LockError> {
        let packed = |(definition, spec): &(ToolDef, ToolSpec)| {
            let (definition, spec) = (definition.clone(), spec.clone());
            let mut tool = ToolProfile { definition, spec, evidence: Vec::new(), is_companion: false, pack: None };
            tool.credit(host.name);
            tool
        };
        let others = others.iter().map(|tool| infer(tool, false, &reviewed.accepted));
        let mut tools: Vec<ToolProfile> = host.tools.iter().map(packed).chain(others).collect();
        Ok(Self {
            lock: Lock::new(tools.iter().map(|tool| tool.definition.clone()).collect())?,
            packs: pack::apply(&reviewed.packs, &mut tools),
            tools,
            host: Some(host),
        })
    }

    /// The folder that the sandbox's episodes take place in, for a coding agent.
    pub(crate) fn project(&self) -> Option<String> {
        self.host.as_ref().map(|_| "/workspace".into())
    }

    /// A tool or companion, by name.
    pub fn tool(&self, name: &str) -> Option<&ToolProfile> {
        self.tools.get(self.lock.position(name)?)
    }
}

fn infer(definition: &ToolDef, is_companion: bool, accepted: &Accepted) -> ToolProfile {
    let mut tool = ToolProfile { is_companion, ..ToolProfile::infer(definition) };
    let flagged: Vec<Finding> = scan_tool(tool.definition.raw()).into_iter().filter(Finding::flags).collect();
    if let Some(finding) = flagged.iter().find(|finding| !accepted.covers(finding)) {
        tool.spec.poisoned = true;
        tool.note("poisoned", true, format!("{}: \"{}\"", finding.rule.summary(), finding.evidence));
    } else if let Some(reason) = flagged.iter().find_map(|finding| accepted.reason(finding)) {
        tool.note("poisoned", false, format!("its findings were accepted: \"{}\"", evidence(reason)));
    }
    tool
}
