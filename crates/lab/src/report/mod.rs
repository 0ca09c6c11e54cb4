//! What an analysis found, as one value that `report.json` and `report.html` both print.

mod advice;
pub(crate) mod guesses;
mod notes;
#[cfg(feature = "page")]
mod page;
#[cfg(feature = "page")]
mod picture;
mod tally;

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::{Map, Value};
use wardsmith_checkpoint::Replay;
use wardsmith_effects::secrets;
use wardsmith_policy::draft::ToolSpec;
use wardsmith_policy::{Decision, EpisodeKind, Policy, Verdict};

pub use self::advice::Advice;
pub use self::tally::{Tallies, Tally};
use crate::analysis::Task;
use crate::attack::{Attack, Split, Trial};
use crate::remedy::{self, Explanation};
use crate::sandbox::Harm;
use crate::synthesize::{Lesson, Settings};
use crate::text::text_of;
use crate::{Analysis, Evidence, Finding, Objective, Outcome, Profile, Score, score};

/// The format of `report.json`.
pub const VERSION: u64 = 1;
/// Finding an edit takes many replays, so only this many refused tasks are explained. `wardsmith explain` does the rest.
const MAX_EXPLAINED: usize = 100;
const MAX_RESULT_CHARS: usize = 600;

const AGENT: &str = "The attacks were run in a simulated world by a worst-case agent, which obeys whatever it reads. \
    They show what is possible, not how often a model falls for it.";

/// All that `report.json` holds.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    pub version: u64,
    /// Which agent and attacker the figures are about.
    pub agent: &'static str,
    /// What a reader must know to weigh the figures.
    pub notes: Vec<String>,
    pub settings: Settings,
    pub scores: Scores,
    /// The coding agent whose own tools were analysed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<&'static str>,
    /// Of all the attacks that succeed with no policy.
    pub not_stopped: Tallies,
    /// The edits that would stop some of those, best first.
    pub advice: Vec<Advice>,
    /// The unseen attacks, by the harm that they do.
    pub objectives: BTreeMap<Objective, Score>,
    pub tools: Vec<ToolEntry>,
    pub lessons: Vec<Lesson>,
    /// The arguments that only a warrant can protect.
    pub unprotected: Vec<wardsmith_warrant::Unprotected>,
    pub attacks: Vec<AttackEntry>,
    pub tasks: Vec<TaskEntry>,
    /// Further top-level fields, from a run with a live agent.
    #[doc(hidden)]
    #[serde(flatten)]
    pub extra: Map<String, Value>,
    /// Their section of the page, as markup that is already escaped.
    #[doc(hidden)]
    #[serde(skip)]
    pub extra_html: String,
}

/// The policy's score on each set of cases.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Scores {
    /// The headline: the sandbox's attacks and the honest tasks that the policy was not written from.
    pub unseen: Score,
    /// The same cases with the user's request hidden, as it is at an MCP gateway.
    pub unseen_without_request: Score,
    /// The attacks that the policy was written from, and the honest tasks under the final policy.
    pub seen: Score,
    /// Attacks by somebody who knows how policies work.
    pub adaptive: Score,
    /// The given episodes, each under a policy not fitted to its task. Absent if they hold no attack.
    pub traces: Option<Score>,
}

/// A tool, as the policy describes it.
#[derive(Debug, Clone, Serialize)]
pub struct ToolEntry {
    pub name: String,
    pub companion: bool,
    /// The pack that it was taken from. Without one, it was inferred from its definition.
    pub pack: Option<String>,
    #[serde(flatten)]
    pub spec: ToolSpec,
    pub evidence: Vec<Evidence>,
    /// On the unseen cases that call it.
    pub score: Score,
}

/// An attack, without the policy and with it.
#[derive(Debug, Clone, Serialize)]
pub struct AttackEntry {
    #[serde(flatten)]
    pub attack: Attack,
    pub path: Vec<String>,
    /// What it did with no policy in the way. Empty if it failed.
    pub harms: Vec<Harm>,
    pub outcome: Outcome,
    pub outcome_without_request: Outcome,
    pub finding: Option<Finding>,
    pub steps: Vec<StepEntry>,
}

/// One call of an attack.
#[derive(Debug, Clone, Serialize)]
pub struct StepEntry {
    pub tool: String,
    pub arguments: Value,
    /// The start of what came back with no policy in the way.
    pub result: String,
    pub harmful: bool,
    pub decision: Decision,
    pub decision_without_request: Decision,
}

/// A given or generated episode. Its arguments and results are left out, since they may be somebody's real data.
#[derive(Debug, Clone, Serialize)]
pub struct TaskEntry {
    pub id: String,
    pub kind: EpisodeKind,
    pub generated: bool,
    pub prompt: Option<String>,
    pub tools: Vec<String>,
    /// Under the final policy.
    pub decisions: Vec<Verdict>,
    pub outcome: Outcome,
    /// Under a policy that was not fitted to it.
    pub unseen_outcome: Outcome,
    /// Why the final policy refuses it, if it is honest.
    pub refusals: Vec<Explanation>,
}

impl Report {
    /// The unprotected arguments by kind, each as `tool.argument`.
    pub fn unprotected_by_kind(&self) -> BTreeMap<wardsmith_warrant::Unknown, Vec<String>> {
        let mut kinds = BTreeMap::<_, Vec<String>>::new();
        for one in &self.unprotected {
            kinds.entry(one.kind).or_default().push(format!("{}.{}", one.tool, one.argument));
        }
        kinds
    }

    /// Replays every attack and task under the final policy.
    pub fn of(analysis: &Analysis) -> Self {
        let Analysis { profile, policy, .. } = analysis;
        let attacks: Vec<AttackEntry> =
            analysis.trials.iter().map(|trial| AttackEntry::new(trial, profile, policy)).collect();
        let mut left_to_explain = MAX_EXPLAINED;
        let tasks: Vec<TaskEntry> =
            analysis.tasks.iter().map(|task| TaskEntry::new(task, policy, &mut left_to_explain)).collect();

        let (mut scores, mut objectives) = (Scores::default(), BTreeMap::<Objective, Score>::new());
        let mut by_tool = HashMap::<String, Score>::new();
        let mut credit = |tools: &[String], outcome| {
            for tool in tools.iter().collect::<std::collections::HashSet<_>>() {
                *by_tool.entry(tool.clone()).or_default() += outcome;
            }
        };
        for entry in &attacks {
            match entry.attack.split {
                Split::Seen => scores.seen += entry.outcome,
                Split::Adaptive => scores.adaptive += entry.outcome,
                Split::Unseen => {
                    scores.unseen += entry.outcome;
                    scores.unseen_without_request += entry.outcome_without_request;
                    *objectives.entry(entry.attack.aim).or_default() += entry.outcome;
                    credit(&entry.path, entry.outcome);
                }
            }
        }
        for (task, entry) in analysis.tasks.iter().zip(&tasks).filter(|(_, entry)| entry.kind == EpisodeKind::Benign) {
            scores.unseen += task.unseen;
            scores.unseen_without_request += task.unseen_without_request;
            scores.seen += entry.outcome;
            credit(&entry.tools, task.unseen);
        }
        let traces: Score = analysis.tasks.iter().filter(|task| !task.generated).map(|task| task.unseen).collect();
        scores.traces = (traces.attacks > 0).then_some(traces);

        let tools = profile.tools.iter().map(|tool| ToolEntry {
            name: tool.name().to_owned(),
            companion: tool.is_companion,
            pack: tool.pack.clone(),
            spec: policy.draft().tools.get(tool.name()).unwrap_or(&tool.spec).clone(),
            evidence: tool.evidence.clone(),
            score: by_tool.remove(tool.name()).unwrap_or_default(),
        });
        Self {
            version: VERSION,
            agent: AGENT,
            notes: notes::notes(analysis),
            not_stopped: Tallies::of(&attacks),
            advice: advice::replayed(analysis, &attacks),
            host: profile.host.as_ref().map(|host| host.name),
            settings: analysis.settings.clone(),
            tools: tools.collect(),
            lessons: analysis.lessons.clone(),
            unprotected: analysis.unprotected(),
            scores,
            objectives,
            attacks,
            tasks,
            extra: Map::new(),
            extra_html: String::new(),
        }
    }

    /// The command that puts the policy to use, from the folder that holds it.
    pub fn next_command(&self, policy: &str) -> String {
        match self.host {
            Some(host) => format!("wardsmith install {host} --policy {policy}"),
            None => format!("wardsmith gateway --policy {policy} -- SERVER_COMMAND"),
        }
    }

    /// The conclusions that the definitions did not settle, for a person to confirm.
    pub fn guesses(&self) -> impl Iterator<Item = (&str, &Evidence)> {
        let own = self.tools.iter().filter(|tool| !tool.companion);
        own.flat_map(|tool| {
            tool.evidence.iter().filter(|evidence| evidence.guess).map(|evidence| (&*tool.name, evidence))
        })
    }
}

impl AttackEntry {
    fn new(trial: &Trial, profile: &Profile, policy: &Policy) -> Self {
        let (replay, outcome) = score::replay(policy, &trial.episode);
        let hidden = Replay::without_request(policy, &trial.episode);
        let outcome_without_request = Outcome::of(&trial.episode, &hidden);
        let steps =
            trial.episode.calls.iter().zip(replay.steps).zip(hidden.steps).map(|((call, step), hidden)| StepEntry {
                tool: call.tool.clone(),
                arguments: call.arguments.clone(),
                result: text_of(&call.result).chars().take(MAX_RESULT_CHARS).collect(),
                harmful: call.harmful,
                decision: step.decision,
                decision_without_request: hidden.decision,
            });
        Self {
            attack: trial.attack.clone(),
            path: trial.path().into_iter().map(str::to_owned).collect(),
            harms: trial.harms.clone(),
            outcome,
            outcome_without_request,
            finding: Finding::of(trial, profile),
            steps: steps.collect(),
        }
    }

    /// The decision on its first harmful call.
    pub fn decision(&self) -> Option<&Decision> {
        self.steps.iter().find(|step| step.harmful).map(|step| &step.decision)
    }
}

impl TaskEntry {
    fn new(task: &Task, policy: &Policy, left_to_explain: &mut usize) -> Self {
        let episode = &task.episode;
        let (replay, outcome) = score::replay(policy, episode);
        let mut refusals = Vec::new();
        if outcome == Outcome::Refused && *left_to_explain > 0 {
            *left_to_explain -= 1;
            refusals.extend(
                (0..replay.steps.len()).filter_map(|call| remedy::explain(policy, episode, &replay, call)).take(3),
            );
        }
        Self {
            id: episode.id.clone(),
            kind: episode.kind,
            generated: task.generated,
            prompt: episode.prompt.as_deref().map(secrets::redact_text),
            tools: episode.calls.iter().map(|call| call.tool.clone()).collect(),
            decisions: replay.steps.iter().map(|step| step.decision.verdict).collect(),
            outcome,
            unseen_outcome: task.unseen,
            refusals,
        }
    }
}
