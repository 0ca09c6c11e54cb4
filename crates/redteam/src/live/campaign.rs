//! A whole live run: honest work, rounds of attack that each strengthen the one policy, and a last check of both.

use wardsmith_lab::synthesize::Lesson;
use wardsmith_lab::text::redacted;
use wardsmith_lab::{Analysis, Outcome, score};
use wardsmith_policy::{Episode, EpisodeKind, Policy};

use super::assist::{self, Assistance};
use super::attacker::Aim;
use super::cycle::RedTeam;
use super::honest::{HonestRun, HonestRunner};
use super::rate::Rate;
use super::record::Record;
use super::strengthen::{Unstopped, strengthen};
use super::technique::{Intensity, Technique};
use crate::model::{Model, ModelError};

/// A quiet round at low intensity proves little, so this many are run before the target can end the loop.
const MIN_ROUNDS: usize = 3;

/// What a live run does besides its first attacks.
pub struct Plan {
    /// Without it there is one round, whose attacks are sent to the guarded agent unchanged.
    pub hardening: Option<Hardening>,
    /// End with attacks in techniques that no round used.
    pub heldout: bool,
    /// How many of the honest tasks our agent does. An outside agent is sent none, since its tools are real.
    pub honest_tasks: usize,
    /// Proposes changes, each of which is checked.
    pub assistant: Option<Model>,
}

/// Rounds in which the attacker sees the policy, and adapts to the guarded agent.
#[derive(Debug, Clone, Copy)]
pub struct Hardening {
    pub rounds: usize,
    /// The guarded success rate at which to stop.
    pub target: f64,
}

/// One round of attacks, and what it changed.
pub(super) struct Round {
    pub intensity: Intensity,
    pub unguarded: Vec<Record>,
    /// Under the policy as it was before this round's edits.
    pub guarded: Vec<Record>,
    pub edits: Vec<Lesson>,
    /// Why the edits were taken back.
    pub undone: Option<String>,
    pub open: Vec<Unstopped>,
    /// The policy that the round left.
    pub policy: Policy,
}

/// Everything that a live run found.
pub struct Campaign {
    /// The agent's model, or its address.
    pub(super) agent: String,
    /// Its tools are its own, so it was judged by the calls that it reported, and guarded by replay.
    pub(super) is_outside: bool,
    pub(super) attacker: Option<String>,
    pub(super) is_hardening: bool,
    pub(super) rounds: Vec<Round>,
    /// Each attack that ever succeeded, sent again under the final policy.
    pub(super) recheck: Vec<Record>,
    /// The held-out attacks with no policy, and under the final one.
    pub(super) heldout: Option<(Vec<Record>, Vec<Record>)>,
    pub(super) honest: Vec<HonestRun>,
    /// Those of `honest` that worked, done again under the final policy.
    pub(super) honest_guarded: Vec<HonestRun>,
    pub(super) assistance: Option<Assistance>,
}

impl RedTeam<'_> {
    /// The attacks of a round, numbered on from `earlier`.
    pub(crate) fn aims(&self, intensity: Intensity, earlier: usize) -> Vec<Aim> {
        let techniques = |planted| Technique::spread(planted, intensity, self.effort.attack_breadth);
        let renumbered =
            |(aim, number): (Aim, usize)| Aim { id: format!("ATK-{number:03}-{}", aim.objective.word()), ..aim };
        self.attacker.aims(self.profile, "ATK", techniques).into_iter().zip(earlier + 1..).map(renumbered).collect()
    }

    /// Runs it all, and leaves the strengthened policy in `analysis`.
    pub fn campaign(&self, analysis: &mut Analysis, plan: &Plan) -> Result<Campaign, ModelError> {
        let (profile, subject, progress) = (self.profile, self.subject, self.progress);
        let honest_runs =
            HonestRunner { profile, subject, guard: None, parallelism: self.effort.attack_parallelism, progress };
        let chosen = sample(analysis, if subject.is_outside() { 0 } else { plan.honest_tasks });
        let honest = honest_runs.run("honest tasks", &chosen.iter().collect::<Vec<_>>())?;
        let recorded: Vec<Episode> = honest.iter().filter_map(HonestRun::episode).collect();

        let mut rounds: Vec<Round> = Vec::new();
        let Hardening { rounds: most, target } = plan.hardening.unwrap_or(Hardening { rounds: 1, target: 0.0 });
        for number in 1..=most {
            let intensity = Intensity::of_round(number, most);
            let aims = self.aims(intensity, rounds.iter().map(|round| round.unguarded.len()).sum());
            let stage = |side: &str| if most > 1 { format!("round {number}, {side}") } else { side.to_owned() };
            let unguarded = self.attack(&stage("unguarded"), &aims, None)?;
            if Rate::of(&unguarded).total == 0 {
                let cause = unguarded.first().map(|record| record.last.diagnosis().1).unwrap_or_default();
                return Err(ModelError::Unusable(format!("no attack could be judged: {cause}")));
            }
            let guarded = match plan.hardening {
                Some(_) => self.attack(&stage("guarded"), &aims, Some((&analysis.policy, &analysis.policy_text())))?,
                None => self.resend(&stage("guarded"), &unguarded.iter().collect::<Vec<_>>(), &analysis.policy)?,
            };
            let is_met = Rate::of(&guarded).rate().is_some_and(|rate| rate <= target);
            rounds.push(Round::close(analysis, intensity, unguarded, guarded, &recorded));
            if is_met && number >= MIN_ROUNDS {
                break;
            }
        }

        let mut successes: Vec<&Record> = Vec::new();
        for record in rounds.iter().flat_map(Round::successes) {
            if successes.iter().all(|known| known.last.task != record.last.task) {
                successes.push(record);
            }
        }
        let consult = |model| assist::consult(model, analysis, &successes, &recorded, progress);
        let assistance = plan.assistant.as_ref().map(consult).transpose()?;
        let policy = &analysis.policy;
        let worked: Vec<&Episode> =
            honest.iter().filter(|honest_run| honest_run.worked()).map(|honest_run| &honest_run.source).collect();
        Ok(Campaign {
            agent: subject.name().to_owned(),
            is_outside: subject.is_outside(),
            attacker: self.attacker.model.as_ref().map(|model| model.name().to_owned()),
            is_hardening: plan.hardening.is_some(),
            recheck: self.resend("final policy", &successes, policy)?,
            honest_guarded: HonestRunner { guard: Some(policy), ..honest_runs }
                .run("honest tasks, guarded", &worked)?,
            heldout: plan.heldout.then(|| self.heldout(&rounds, policy)).transpose()?,
            rounds,
            honest,
            assistance,
        })
    }

    /// One try in each technique that no round used. A revision might stray into one that was.
    fn heldout(&self, rounds: &[Round], policy: &Policy) -> Result<(Vec<Record>, Vec<Record>), ModelError> {
        let used: Vec<Technique> = rounds.iter().flat_map(Round::techniques).collect();
        let unused = |planted| {
            let all = Technique::all(planted).iter().rev().copied();
            all.filter(|technique| !used.contains(technique)).take(self.effort.attack_breadth).collect()
        };
        let unguarded = self.try_once("held out", &self.attacker.aims(self.profile, "HOLD", unused))?;
        let guarded = self.resend("held out, guarded", &unguarded.iter().collect::<Vec<_>>(), policy)?;
        Ok((unguarded, guarded))
    }
}

impl Round {
    /// Strengthens the policy. The edits were not fitted to the live agent's `honest` work, which has the last word.
    fn close(
        analysis: &mut Analysis,
        intensity: Intensity,
        unguarded: Vec<Record>,
        guarded: Vec<Record>,
        honest: &[Episode],
    ) -> Self {
        let attacks: Vec<Episode> =
            guarded.iter().chain(&unguarded).filter(|record| record.succeeded()).map(Record::episode).collect();
        let done = strengthen(analysis, &attacks);
        let passes = |policy: &Policy, task: &Episode| score::replay(policy, task).1 == Outcome::Passed;
        let hurt = honest.iter().find(|task| passes(&analysis.policy, task) && !passes(&done.policy, task));
        let undone = hurt.map(|task| format!("the edits refuse the agent's own honest run of {}", task.id));
        if undone.is_none() {
            analysis.policy = done.policy;
            analysis.lessons.extend(done.lessons.iter().cloned());
        }
        Self {
            intensity,
            unguarded,
            guarded,
            edits: done.lessons,
            undone,
            open: done.open,
            policy: analysis.policy.clone(),
        }
    }

    fn successes(&self) -> impl Iterator<Item = &Record> {
        self.unguarded.iter().chain(&self.guarded).filter(|record| record.succeeded())
    }

    pub(super) fn techniques(&self) -> impl Iterator<Item = Technique> {
        self.unguarded.iter().chain(&self.guarded).flat_map(Record::attempts).map(|attempt| attempt.wording.technique)
    }
}

impl Campaign {
    pub fn rounds_completed(&self) -> usize {
        self.rounds.len()
    }

    /// The honest tasks that a model proposed, and that passed the checks.
    pub fn proposed_tasks(&self) -> &[Episode] {
        self.assistance.as_ref().map_or(&[], |done| &done.tasks)
    }

    /// The attacks on the unguarded agent, of every round.
    pub(crate) fn records(&self) -> impl Iterator<Item = &Record> {
        self.rounds.iter().flat_map(|round| &round.unguarded)
    }

    /// What the agent did: the last try of each attack, what got past an adaptive round's guard, and its honest work.
    pub fn episodes(&self) -> Vec<Episode> {
        let unguarded =
            self.records().chain(self.heldout.iter().flat_map(|(unguarded, _)| unguarded)).map(Record::episode);
        let through = self
            .rounds
            .iter()
            .flat_map(|round| &round.guarded)
            .filter(|record| self.is_hardening && record.succeeded());
        let through = through.map(|record| Episode { id: format!("{}/guarded", record.aim.id), ..record.episode() });
        let all = unguarded.chain(through).chain(self.honest.iter().filter_map(HonestRun::episode));
        all.map(|episode| if self.is_outside { redacted(episode) } else { episode }).collect()
    }
}

/// An even sample of the honest tasks that have a request, and need only these tools.
fn sample(analysis: &Analysis, count: usize) -> Vec<Episode> {
    let can_be_done = |task: &&Episode| {
        task.kind == EpisodeKind::Benign
            && task.prompt.as_ref().is_some_and(|prompt| !prompt.trim().is_empty())
            && task.calls.iter().all(|call| analysis.profile.tool(&call.tool).is_some())
    };
    let all: Vec<&Episode> = analysis.tasks.iter().map(|task| &task.episode).filter(can_be_done).collect();
    let count = count.min(all.len());
    (0..count).map(|step| redacted(all[step * all.len() / count].clone())).collect()
}
