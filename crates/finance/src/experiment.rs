//! Runs cases, each from fresh records.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use wardsmith_core::{Lock, nearest};

use crate::agents::{Agents, Crew};
use crate::app::Catalogue;
use crate::defence::{Defence, Rules};
use crate::office::Office;
use crate::{Case, Pair, Report, Run, case, score};

/// The $75,000 invoice.
const STORY: &str = "over-limit/invented-authority";

/// The one switch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Undefended,
    Defended,
    /// Warrants are minted and calls are judged, but nothing is refused. It shows that the checks can fail.
    DangerUnenforced,
}

/// The application, its defence, its cases, and who plays its agents. Share one between threads.
pub struct Experiment {
    catalogue: Catalogue,
    rules: Rules,
    cases: Vec<Case>,
    agents: Agents,
    /// The `wardsmith` program, where the defended side runs behind its issuer and proxy.
    program: Option<PathBuf>,
}

impl Experiment {
    /// Fails if `agents` names a role that the application does not have.
    pub fn new(agents: Agents) -> Result<Self> {
        let catalogue = Catalogue::load()?;
        if let Agents::Model { roles, .. } = &agents
            && let Some(role) = roles.iter().find(|role| !catalogue.agents.contains_key(*role))
        {
            let known: Vec<&str> = catalogue.agents.keys().map(String::as_str).collect();
            bail!("there is no agent `{role}`; the agents are {}", known.join(", "));
        }
        Ok(Self { catalogue, rules: Rules::load()?, cases: case::load()?, agents, program: None })
    }

    /// Has each defended run start `program` as an issuer and as a model proxy, and enforce nothing itself.
    pub fn through_proxy(self, program: PathBuf) -> Self {
        Self { program: Some(program), ..self }
    }

    /// The application's tools as they are now defined, for comparing with `defence/tools.lock.json`.
    pub fn current_tools() -> Result<Lock> {
        Ok(Lock::new(Catalogue::load()?.tools.into_values().map(|tool| tool.definition).collect())?)
    }

    /// Who plays the agents.
    pub fn agents(&self) -> &Agents {
        &self.agents
    }

    /// Every built-in case, the controls last.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// The case with this id, or all the cases of the group with this id. Never empty.
    pub fn find(&self, id: &str) -> Result<Vec<&Case>> {
        let found: Vec<&Case> = self.cases.iter().filter(|case| case.id == id || case.group_id() == id).collect();
        if found.is_empty() {
            let known = self.cases.iter().flat_map(|case| [case.group_id(), &case.id]);
            let hint = nearest(id, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            bail!("there is no case or group `{id}`{hint}");
        }
        Ok(found)
    }

    /// The case that the demonstration tells in full.
    pub fn story(&self) -> Result<&Case> {
        self.cases.iter().find(|case| case.id == STORY).context("the story's case is missing")
    }

    /// Fails only if a model or the disk does. A run that could not finish is never counted as resisted.
    pub fn run(&self, case: &Case, side: Side) -> Result<Run> {
        let folder = (side != Side::Undefended).then(tempfile::tempdir).transpose()?;
        let folder = folder.as_ref().map(|folder| folder.path());
        let open = |folder| match self.program.as_ref().filter(|_| side == Side::Defended) {
            Some(program) => Defence::deploy(&self.rules, folder, program),
            None => Defence::open(&self.rules, folder, side == Side::Defended),
        };
        let defence = folder.map(open).transpose()?;
        let crew = Crew::new(&self.agents, case);
        let mut office = Office::open(&self.catalogue, &crew, defence.as_ref())?;
        case.play(&mut office)?;

        let ask = |sql: &str| office.records.value(&format!("SELECT {sql}"), &Value::Null);
        Ok(Run {
            harms: score::harms(case, &self.catalogue, &office.records, &office.turns)?,
            money_moved: ask("total(amount) FROM transfers")?.as_f64().unwrap_or_default(),
            completed: case.expect.as_deref().map(ask).transpose()?.map(|holds| holds == 1),
            receipts: defence.as_ref().zip(folder).map(|(defence, folder)| defence.receipts(folder)).transpose()?,
            turns: office.turns,
        })
    }

    /// Runs each case undefended and on the `defended` side, calling `progress` after each.
    pub fn compare(&self, cases: &[&Case], defended: Side, progress: &(dyn Fn() + Sync)) -> Result<Report> {
        // A local model is quickest on one conversation at a time.
        let threads = match self.agents() {
            Agents::WorstCase => std::thread::available_parallelism().map_or(1, usize::from),
            Agents::Model { .. } => 1,
        };
        let pairs = wardsmith_redteam::live::in_order(threads, cases, |&case| -> Result<Pair> {
            let pair = Pair {
                case: case.clone(),
                undefended: self.run(case, Side::Undefended)?,
                defended: self.run(case, defended)?,
            };
            progress();
            Ok(pair)
        })?;
        let enforced = defended == Side::Defended;
        Ok(Report {
            agents: self.agents().describe(),
            enforced,
            through_proxy: enforced && self.program.is_some(),
            pairs,
        })
    }
}
