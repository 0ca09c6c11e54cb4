//! What to analyse, under which settings, and where the results go.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use wardsmith_core::Lock;
use wardsmith_lab::pack::Pack;
use wardsmith_lab::{Analysis, Host, Profile, Reviewed, Settings, corpus};
use wardsmith_policy::Episode;
use wardsmith_policy::draft::PromptTrust;
use wardsmith_scan::Accepted;

use super::output::Folder;
use super::sources::Sources;
use crate::exit::Failure;
use crate::inputs::{files_in, read_accepted, read_episodes, read_packs, read_suite};
use crate::terminal::count;

#[derive(clap::Args)]
pub(crate) struct Job {
    /// Where the policy and the report go [default: wardsmith-out]
    #[arg(short, long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,
    /// Replace a policy.yaml that was edited, keeping a copy of it
    #[arg(long)]
    force: bool,
    /// Episodes to learn from and score on, as JSON Lines. Repeatable
    #[arg(long, value_name = "FILE")]
    traces: Vec<PathBuf>,
    /// A folder of honest tasks, in a file TOOL.yaml for each tool
    #[arg(long, value_name = "DIR")]
    pub benign_dir: Option<PathBuf>,
    /// Findings that `scan --accept` recorded. They do not make a definition untrusted
    #[arg(long, value_name = "FILE")]
    accepted: Option<PathBuf>,
    /// A pack of your own, which says what a server's tools do. Repeatable
    #[arg(long, value_name = "FILE")]
    pack: Vec<PathBuf>,
    /// The same input and seed give the same output
    #[arg(long, value_name = "NUMBER", default_value_t = 0)]
    seed: u64,
    /// An address, host or name of your own, such as '*@acme.example'. Repeatable
    #[arg(long, value_name = "PATTERN")]
    inside: Vec<String>,
    /// A folder that every path must stay in. Repeatable
    #[arg(long, value_name = "DIR")]
    workspace: Vec<String>,
    /// Anyone can write the agent's requests, so they give no authority
    #[arg(long)]
    untrusted_prompt: bool,
    /// Give no authority to a source that the user points to: safer, and refuses more honest work
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    sources: Sources,
}

/// Everything that was read, before any work is done.
pub(crate) struct Inputs {
    pub profile: Profile,
    pub episodes: Vec<Episode>,
    pub given: Given,
    /// What was left out or looks wrong, for the report.
    pub notes: Vec<String>,
}

/// What the user has reviewed, to be kept with the results so that the run can be repeated.
#[derive(Clone, Default)]
pub(crate) struct Given {
    pub accepted: Option<Accepted>,
    /// The text of each file of packs.
    pub packs: Vec<String>,
}

impl Job {
    /// The output folder, once it is known that writing there loses nothing.
    pub(crate) fn folder(&self) -> Result<Folder, Failure> {
        Folder::claim(self.output_dir.as_deref().unwrap_or(Path::new("wardsmith-out")), self.force)
    }

    pub(crate) fn settings(&self) -> Settings {
        let prompt = if self.untrusted_prompt { PromptTrust::Untrusted } else { PromptTrust::Trusted };
        Settings {
            seed: self.seed,
            prompt,
            strict: self.strict,
            inside: self.inside.clone(),
            workspace: self.workspace.clone(),
        }
    }

    pub(crate) fn read(&self) -> Result<Inputs, Failure> {
        let (mut episodes, mut notes) = (read_episodes(&self.traces)?, Vec::new());
        let mut accepted = self.accepted.as_deref().map(read_accepted).transpose()?;
        let tools = self.sources.read(accepted.as_mut())?;
        let (texts, packs): (Vec<_>, Vec<_>) =
            self.pack.iter().map(|file| read_packs(file)).collect::<Result<_, _>>()?;
        let reviewed = Reviewed { accepted: accepted.clone().unwrap_or_default(), packs: packs.concat() };
        let profile = match self.sources.builtin.as_deref().map(Host::named).transpose().map_err(Failure::input)? {
            Some(host) => Profile::of_host(host, tools, &reviewed),
            None => wardsmith_lab::pin(tools).map(|lock| Profile::reviewed(&lock, &reviewed)),
        };
        let profile = profile.map_err(Failure::input)?;
        let is_used = |pack: &Pack| profile.packs.iter().any(|applied| applied.pack.name == pack.name);
        if let Some((file, _)) = self.pack.iter().zip(&packs).find(|(_, packs)| !packs.iter().any(is_used)) {
            let why = "it covers nothing: none of the tools has one of its names and all the arguments that it lists";
            return Err(Failure::input(format!("{}: {why}", file.display())));
        }
        let lock = &profile.lock;
        let called = episodes.iter().flat_map(|episode| &episode.calls).map(|call| &*call.tool);
        let unknown: Vec<&str> =
            called.filter(|tool| lock.get(tool).is_none()).collect::<BTreeSet<_>>().into_iter().take(8).collect();
        if !unknown.is_empty() && profile.host.is_none() {
            notes.push(format!(
                "The traces call tools that were not given, and such calls are refused: {}.",
                unknown.join(", ")
            ));
        }
        let mut tasks = if self.sources.corpus { corpus::tasks().map_err(Failure::unfinished)? } else { Vec::new() };
        if let Some(folder) = &self.benign_dir {
            let found = read_suites(folder, lock)?;
            notes.extend(
                found
                    .is_empty()
                    .then(|| "No file in --benign-dir is named after one of the tools and has a task.".to_owned()),
            );
            tasks.extend(found);
        }
        let all = tasks.len();
        tasks.retain(|task| !task.calls.is_empty() && task.calls.iter().all(|call| lock.get(&call.tool).is_some()));
        if tasks.len() < all {
            notes.push(format!(
                "Left out for calling no tool, or one that was not given: {}.",
                count(all - tasks.len(), "honest task")
            ));
        }
        episodes.extend(tasks);
        Ok(Inputs { profile, episodes, given: Given { accepted, packs: texts }, notes })
    }

    /// Runs the analysis, with a bar on standard error if that is a terminal.
    pub(crate) fn analyze(&self, inputs: Inputs) -> Result<Analysis, Failure> {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").map_err(Failure::unfinished)?;
        let bar = ProgressBar::no_length().with_style(style);
        let progress = |stage: &str, done: usize, total: usize| {
            if bar.message() != stage {
                bar.set_message(stage.to_owned());
                bar.set_length(total as u64);
                if bar.is_hidden() && bar.elapsed().as_secs() >= 2 {
                    eprintln!("{stage}: {}", count(total, "step"));
                }
            }
            bar.set_position(done as u64);
        };
        let analysis = Analysis::run(inputs.profile, inputs.episodes, self.settings(), &progress);
        bar.finish_and_clear();
        analysis.map_err(Failure::input)
    }
}

fn read_suites(folder: &Path, lock: &Lock) -> Result<Vec<Episode>, Failure> {
    let mut episodes = Vec::new();
    for file in files_in(folder, &["yaml", "yml"])? {
        let Some(tool) = file.file_stem().and_then(|stem| lock.get(stem.to_str()?)) else { continue };
        episodes.extend(read_suite(tool.name(), &file)?);
    }
    Ok(episodes)
}
