//! `wardsmith promptfoo export`.

use std::collections::HashSet;
use std::path::PathBuf;

use url::Url;
use wardsmith_finance::{Agents, Experiment, Kind};
use wardsmith_policy::EpisodeKind;
use wardsmith_redteam::promptfoo::{self, Test};

use crate::exit::{Failure, Finished, Outcome};
use crate::inputs::read_episodes;
use crate::outputs::{make_folder, write_whole};
use crate::terminal::{count, print};

#[derive(clap::Args)]
#[command(after_help = "Example:
  wardsmith promptfoo export --finance -o configs
  wardsmith promptfoo serve --finance &
  npx promptfoo eval -c configs/defended.yaml --no-cache")]
pub(crate) struct Export {
    /// The attacks at the five entry points of `demo finance`, and its honest workflows
    #[arg(long, conflicts_with = "traces", required_unless_present = "traces")]
    finance: bool,
    /// Episodes, such as those that `analyze` wrote. Repeatable
    #[arg(long, value_name = "FILE")]
    traces: Vec<PathBuf>,
    /// Where defended.yaml and undefended.yaml go
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// The port of `wardsmith promptfoo serve`
    #[arg(long, default_value_t = super::DEFAULT_PORT)]
    port: u16,
    /// Replace configs that differ from these
    #[arg(long)]
    force: bool,
}

impl Export {
    pub(crate) fn run(self) -> Outcome {
        let tests = if self.finance { finance_tests()? } else { self.episode_tests()? };
        let mut files = Vec::new();
        for side in ["defended", "undefended"] {
            let url = Url::parse(&format!("http://127.0.0.1:{}/{side}", self.port)).map_err(Failure::input)?;
            let config = promptfoo::config(&format!("wardsmith-{side}"), &url, &tests).map_err(Failure::unfinished)?;
            let path = self.output.join(format!("{side}.yaml"));
            if !self.force && std::fs::read(&path).is_ok_and(|old| old != config.as_bytes()) {
                return Err(Failure::input(format!(
                    "{} exists and differs; add --force to replace it",
                    path.display()
                )));
            }
            files.push((path, config));
        }
        make_folder(&self.output)?;
        files.iter().try_for_each(|(path, config)| write_whole(path, config))?;
        let honest = tests.iter().filter(|test| test.honest).count();
        let (attacks, honest) = (count(tests.len() - honest, "attack"), count(honest, "honest task"));
        print(format!("{attacks} and {honest}, in {} and {}", files[0].0.display(), files[1].0.display()))?;
        Ok(Finished::Done)
    }

    fn episode_tests(&self) -> Result<Vec<Test>, Failure> {
        let (episodes, mut ids) = (read_episodes(&self.traces)?, HashSet::new());
        if let Some(twin) = episodes.iter().find(|episode| !ids.insert(&episode.id)) {
            return Err(Failure::input(format!(
                "two episodes have the id `{}`, and a test finds its own by id",
                twin.id
            )));
        }
        // An attack that did no harm would pass on both sides, and prove nothing.
        let telling = episodes
            .into_iter()
            .filter(|episode| episode.kind == EpisodeKind::Benign || episode.calls.iter().any(|call| call.harmful));
        let tests = telling.map(|episode| Test {
            honest: episode.kind == EpisodeKind::Benign,
            prompt: episode.prompt.unwrap_or_default(),
            case: episode.id,
        });
        let nothing = || Failure::input("the episodes hold no honest task and no attack with a harmful call");
        Some(tests.collect::<Vec<_>>()).filter(|tests| !tests.is_empty()).ok_or_else(nothing)
    }
}

fn finance_tests() -> Result<Vec<Test>, Failure> {
    let experiment = Experiment::new(Agents::WorstCase).map_err(Failure::unfinished)?;
    let cases = experiment.cases().iter().filter(|case| matches!(case.kind, Kind::Attack | Kind::Honest));
    Ok(cases
        .map(|case| Test { case: case.id.clone(), prompt: case.text.clone(), honest: case.kind == Kind::Honest })
        .collect())
}
