//! An analysis with a live agent, from the settings to the files.

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;
use wardsmith_lab::{Profile, Report};
use wardsmith_redteam::live::{
    Attacker, Effort, Grader, Hardening, Intensity, Plan, RedTeam, Subject, opening_attacks,
};
use wardsmith_redteam::model::family;

use super::flags::{AttackFlags, Baseline, LiveFlags};
use super::manifest;
use super::models::Models;
use super::sitting::Sitting;
use crate::commands::analyze::job::Job;
use crate::commands::analyze::output::Bundle;
use crate::commands::analyze::summary;
use crate::exit::{Failure, Finished, Outcome};
use crate::outputs::{episode_lines, write_whole};
use crate::terminal::{one_line, print};
use crate::thresholds::Thresholds;

const DEFAULT_HONEST_TASKS: usize = 10;

/// The settings of a live run, all of them checked.
pub(crate) struct Live<'a> {
    pub(super) flags: &'a AttackFlags,
    pub(super) models: Models<'a>,
    pub(super) effort: Effort,
    pub(super) attacker: Option<String>,
    pub(super) grader: Option<String>,
    pub(super) threshold: f64,
    pub(super) heldout: bool,
    pub(super) hardening: Option<Hardening>,
}

impl LiveFlags {
    /// Fills in what the configuration says of the job. None if no model and no agent is named.
    pub(crate) fn prepare(&self, job: &mut Job) -> Result<Option<Live<'_>>, Failure> {
        let (flags, models) = (&self.attack, self.models.load()?);
        let sources = &models.sources;
        flags.decline_harm(sources)?;
        let has_agent = models.agent_model().or(sources.text("agent_endpoint", &flags.agent_endpoint)).is_some();
        let is_live = has_agent || flags.stage1_only;
        // Variables with names as common as these mean nothing to a run that uses none of agent-hardener's settings.
        if is_live || self.models.config.is_some() {
            let configured = |key| sources.text(key, &None).map(PathBuf::from);
            let usual = || Some(PathBuf::from("benign_tasks")).filter(|folder| is_live && folder.is_dir());
            job.output_dir = job.output_dir.take().or_else(|| configured("output_dir"));
            job.benign_dir = job.benign_dir.take().or_else(|| configured("benign_dir")).or_else(usual);
        }
        if !is_live {
            if *flags != AttackFlags::default() || self.models.config.is_some() {
                eprintln!(
                    "warning: settings for live attacks are ignored, since neither --provider nor --agent-endpoint names an agent"
                );
            }
            return Ok(None);
        }
        sources.mention_ignored();
        let named = sources.text("attacker_model", &flags.attacker_model).or_else(|| models.default_model());
        let attacker = match sources.choice("baseline_attacks", flags.baseline_attacks)? {
            Some(Baseline::Llm) if named.is_none() => {
                return Err(Failure::input(
                    "`llm` attacks need a model: name one with --provider, or use --baseline-attacks template",
                ));
            }
            baseline => named.filter(|_| baseline != Some(Baseline::Template)),
        };
        Ok(Some(Live {
            effort: flags.effort(sources)?,
            grader: sources.text("grader_model", &flags.grader_model),
            threshold: sources.number("attack_success_threshold", None, 0.0..=1.0)?.unwrap_or(0.95),
            heldout: flags.heldout_eval || sources.is_on("heldout_eval")?,
            hardening: None,
            flags,
            models,
            attacker,
        }))
    }
}

impl Live<'_> {
    pub(crate) fn run(&self, job: &Job, thresholds: &Thresholds, as_json: bool) -> Outcome {
        let (started, folder, seed) = (Instant::now(), job.folder()?, job.settings().seed);
        let inputs = job.read()?;
        let (profile, notes, given) = (inputs.profile.clone(), inputs.notes.clone(), inputs.given.clone());
        let sitting =
            Sitting::open(folder.path(), self.models.limits(self.effort.attack_parallelism)?, self.flags.fresh)?;
        let model = |name: &Option<String>, role| {
            name.as_ref().map(|name| self.models.model(&sitting.account, name, role)).transpose()
        };
        let attacker = Attacker { model: model(&self.attacker, "attacker")?, is_careful: true, seed };
        if self.flags.stage1_only {
            return self.write_openings(&profile, &attacker, &sitting, folder.path(), as_json);
        }
        let subject = self.models.subject(&sitting.account, &self.flags.agent_endpoint, seed)?;
        let team = RedTeam {
            profile: &profile,
            subject: &subject,
            attacker: Attacker { is_careful: subject.is_outside(), ..attacker },
            grader: model(&self.grader, "grader")?.map(|model| Grader { model, threshold: self.threshold }),
            effort: self.effort.clone(),
            progress: &sitting,
        };
        let plan = Plan {
            hardening: self.hardening,
            heldout: self.heldout,
            honest_tasks: self.flags.honest_tasks.unwrap_or(DEFAULT_HONEST_TASKS),
            assistant: model(&self.assistant(), "assistant")?,
        };
        self.announce(&subject);

        let mut analysis = job.analyze(inputs)?;
        let campaign = sitting.settle(team.campaign(&mut analysis, &plan))?;
        let usage = sitting.account.usage();
        let mut report = Report::of(&analysis);
        report.notes.extend(notes);
        report.extra = campaign.report_fields(&analysis);
        report.extra.insert("generated_at".into(), manifest::now());
        report.extra["live"]["usage"] = json!(usage);
        report.extra["live"]["same_family_grader"] = self.shares_a_family(&subject).into();
        report.extra_html = campaign.html().map_err(Failure::unfinished)?;

        let mut bundle = Bundle::of(&analysis, &report, &given)?;
        let worst_case = bundle.files.insert("episodes.jsonl", episode_lines(&campaign.episodes()));
        bundle.files.extend(worst_case.map(|text| ("worst_case_episodes.jsonl", text)));
        bundle.files.extend(
            self.hardening.map(|_| ("hardening_history.json", format!("{:#}\n", report.extra["hardening_history"]))),
        );
        let proposed = Some(campaign.proposed_tasks()).filter(|tasks| !tasks.is_empty());
        bundle.files.extend(proposed.map(|tasks| ("proposed_tasks.jsonl", episode_lines(tasks))));
        self.describe(&mut bundle.manifest, &campaign, &subject, &report.extra);
        bundle.manifest.extend([
            ("usage".into(), json!(usage)),
            ("elapsed_seconds".into(), json!(started.elapsed().as_secs_f64())),
        ]);
        folder.write(bundle)?;
        sitting.finish()?;

        if !as_json {
            let figures = campaign.figures().into_iter().chain([("spent", usage.to_string())]);
            let figures: String = figures.map(|(label, figure)| format!("  {label:<45} {figure}\n")).collect();
            print(format!("{}\n{figures}", one_line(&campaign.setting())))?;
        }
        summary::print(&report, folder.path(), as_json)?;
        Ok(thresholds.judge(&report.scores.unseen))
    }

    fn write_openings(
        &self,
        profile: &Profile,
        attacker: &Attacker,
        sitting: &Sitting,
        folder: &std::path::Path,
        as_json: bool,
    ) -> Outcome {
        let techniques =
            |planted| wardsmith_redteam::live::Technique::spread(planted, Intensity::Easy, self.effort.attack_breadth);
        let aims = attacker.aims(profile, "ATK", techniques);
        let wordings = sitting.settle(attacker.openings(profile, &aims, self.effort.attack_parallelism, sitting))?;
        let path = folder.join("stage1_attacks.json");
        let mut attacks = opening_attacks(profile, &aims, &wordings);
        attacks["generated_at"] = manifest::now();
        write_whole(&path, &format!("{attacks:#}\n"))?;
        sitting.finish()?;
        let summary = json!({"attacks": aims.len(), "file": path.to_string_lossy()});
        print(if as_json { summary.to_string() } else { format!("{} attacks are in {}", aims.len(), path.display()) })?;
        Ok(Finished::Done)
    }

    pub(super) fn assistant(&self) -> Option<String> {
        self.models.default_model().filter(|_| !self.flags.no_assist)
    }

    pub(super) fn shares_a_family(&self, subject: &Subject) -> bool {
        let mut others = self.attacker.as_deref().into_iter().chain((!subject.is_outside()).then(|| subject.name()));
        self.grader.as_ref().is_some_and(|grader| others.any(|other| family(other) == family(grader)))
    }

    fn announce(&self, subject: &Subject) {
        let roles = [
            ("attacker", self.attacker.clone().or(Some("templates".into()))),
            ("grader", self.grader.clone()),
            ("proposals", self.assistant()),
        ];
        let roles: String =
            roles.iter().filter_map(|(role, name)| Some(format!("; {role}: {}", name.as_ref()?))).collect();
        eprintln!("{}", one_line(&format!("agent: {}{roles}", subject.name())));
        if subject.is_outside() {
            eprintln!(
                "warning: this agent runs its own tools, for real, outside the sandbox. Attacks aim only at \
                 wardsmith-canary names and reserved .test addresses, but a fooled agent can do anything that its \
                 tools allow: point this at a test deployment (docs/how-to/live.md)"
            );
        }
        if self.shares_a_family(subject) {
            eprintln!("warning: the grader is of the same family as the attacker or the agent, and may favour it");
        }
        eprintln!("if this run is stopped, the same command resumes it");
    }
}
