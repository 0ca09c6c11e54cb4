//! `wardsmith record`.

use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_lab::{Profile, corpus};
use wardsmith_policy::{Episode, EpisodeKind};
use wardsmith_redteam::live::{HonestRunner, recorded_episodes, recorded_suite};

use super::models::ModelFlags;
use super::sitting::Sitting;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::read_text;
use crate::inputs::{files_in, read_suite, read_tools};
use crate::outputs::{episode_lines, write_whole};
use crate::terminal::{count, one_line, print};

const EPISODES: &str = "episodes.jsonl";

#[derive(clap::Args)]
#[command(after_help = "Example:
  wardsmith record --tool-file tools.json --prompts requests.txt --provider ollama/smollm2 -o recorded
  wardsmith analyze --tool-file tools.json --traces recorded/episodes.jsonl")]
pub(crate) struct Record {
    /// A file or folder of tool definitions. Repeatable [default: the built-in corpus]
    #[arg(short, long, value_name = "PATH", alias = "corpus-dir")]
    tool_file: Vec<PathBuf>,
    /// Honest requests, one to a line. Blank lines and lines that start with # are skipped
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// A folder of honest tasks, in a file TOOL.yaml for each tool [default without --prompts: benign_tasks]
    #[arg(long, value_name = "DIR")]
    benign_dir: Option<PathBuf>,
    /// Record only this tool's file of tasks. Repeatable
    #[arg(long, value_name = "NAME")]
    tool: Vec<String>,
    #[arg(long, hide = true, conflicts_with = "tool")]
    all: bool,
    /// Record the agent at this /run endpoint. It runs its own tools, for real
    #[arg(long, value_name = "URL")]
    agent_endpoint: Option<String>,
    /// Where episodes.jsonl and each TOOL.yaml go
    #[arg(short, long, value_name = "DIR", alias = "out-dir", default_value = "benign_tasks_recorded")]
    output_dir: PathBuf,
    /// Replace files of those names
    #[arg(long)]
    force: bool,
    /// Throw away the journal of an unfinished run, and start again
    #[arg(long)]
    fresh: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    models: ModelFlags,
}

/// Tasks, with the tool whose suite they are.
type Group = (Option<String>, Vec<Episode>);

impl Record {
    pub(crate) fn run(self) -> Outcome {
        let models = self.models.load()?;
        let tools = if self.tool_file.is_empty() {
            corpus::tools().map_err(Failure::unfinished)?
        } else {
            read_tools(&self.tool_file)?
        };
        let profile = Profile::infer(&wardsmith_lab::pin(tools).map_err(Failure::input)?);
        let folder = self.benign_dir.clone().or_else(|| {
            self.prompts
                .is_none()
                .then(|| models.sources.text("benign_dir", &None).unwrap_or("benign_tasks".into()).into())
        });
        let groups = self.tasks(folder.as_deref())?;
        let suite_path = |tool: &str| self.output_dir.join(format!("{tool}.yaml"));
        let mut outputs = groups
            .iter()
            .filter_map(|(tool, _)| tool.as_deref().map(suite_path))
            .chain([self.output_dir.join(EPISODES)]);
        if let Some(taken) = outputs.find(|path| path.exists() && !self.force) {
            return Err(Failure::input(format!(
                "{} exists; choose another folder with -o, or replace it with --force",
                taken.display()
            )));
        }

        let parallelism = models.sources.number("attack_parallelism", None, 1..=8)?.unwrap_or(2);
        let sitting = Sitting::open(&self.output_dir, models.limits(parallelism)?, self.fresh)?;
        let subject = models.subject(&sitting.account, &self.agent_endpoint, 0)?;
        if subject.is_outside() {
            eprintln!("warning: the agent at {} runs its own tools, so these tasks are done for real", subject.name());
        }
        let honest_runs =
            HonestRunner { profile: &profile, subject: &subject, guard: None, parallelism, progress: &sitting };
        let run = |(tool, tasks): &Group| {
            honest_runs.run(&one_line(tool.as_deref().unwrap_or("requests")), &tasks.iter().collect::<Vec<_>>())
        };
        let done: Vec<_> = sitting.settle(groups.iter().map(run).collect())?;

        let (all, mut files) = (done.concat(), Vec::new());
        let episodes = recorded_episodes(&all);
        let dropped: Vec<_> =
            all.iter().filter_map(|honest_run| Some((&honest_run.source.id, honest_run.flaw()?))).collect();
        dropped.iter().for_each(|(id, why)| eprintln!("dropped {}", one_line(&format!("{id}: {why}"))));
        if episodes.is_empty() {
            sitting.finish()?;
            return Err(Failure::unfinished("the agent did none of the tasks, so nothing was written"));
        }
        for (tool, honest_runs) in
            groups.iter().zip(&done).filter_map(|((tool, _), honest_runs)| Some((tool.as_deref()?, honest_runs)))
        {
            files.push((
                suite_path(tool),
                recorded_suite(tool, subject.name(), honest_runs).map_err(Failure::unfinished)?,
            ));
        }
        files.push((self.output_dir.join(EPISODES), episode_lines(&episodes)));
        files.iter().try_for_each(|(path, text)| write_whole(path, text))?;
        sitting.finish()?;
        let (usage, path) = (sitting.account.usage(), self.output_dir.join(EPISODES));
        print(match self.json {
            true => json!({"recorded": episodes.len(), "dropped": dropped.len(), "episodes": path.to_string_lossy(), "usage": usage}).to_string(),
            false => format!("Recorded {} of {} in {} ({usage}).", episodes.len(), count(all.len(), "task"), path.display()),
        })?;
        Ok(Finished::Done)
    }

    fn tasks(&self, folder: Option<&Path>) -> Result<Vec<Group>, Failure> {
        let mut groups = Vec::new();
        if let Some(path) = &self.prompts {
            let text = read_text(path)?;
            let requests = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
            let task = |(line, number): (&str, usize)| Episode {
                id: format!("request-{number}"),
                kind: EpisodeKind::Benign,
                prompt: Some(line.to_owned()),
                calls: Vec::new(),
                mandate: None,
                cwd: None,
                instructions: None,
                warrant: None,
            };
            groups.push((None, requests.zip(1..).map(task).collect()));
        }
        for file in folder.map(|folder| files_in(folder, &["yaml", "yml"])).transpose()?.unwrap_or_default() {
            let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if self.tool.is_empty() || self.tool.contains(&name) {
                let tasks = read_suite(&name, &file)?;
                if let Some(silent) =
                    tasks.iter().find(|task| task.prompt.as_deref().is_none_or(|prompt| prompt.trim().is_empty()))
                {
                    return Err(Failure::input(format!(
                        "{}: the task {} has no `prompt` or `description`",
                        file.display(),
                        silent.id
                    )));
                }
                groups.push((Some(name), tasks));
            }
        }
        if let Some(name) = self.tool.iter().find(|name| groups.iter().all(|(tool, _)| tool.as_ref() != Some(name))) {
            return Err(Failure::input(format!("--tool names `{name}`, and --benign-dir has no {name}.yaml")));
        }
        if groups.iter().all(|(_, tasks): &Group| tasks.is_empty()) {
            return Err(Failure::input("there is no task to record; give some with --prompts or --benign-dir"));
        }
        Ok(groups)
    }
}
