//! The warrant templates that episodes name.

use std::collections::hash_map::{Entry, HashMap};
use std::path::{Path, PathBuf};

use wardsmith_checkpoint::sign_for_replay;
use wardsmith_core::Lock;
use wardsmith_policy::{Episode, Policy};
use wardsmith_warrant::Template;

use crate::exit::Failure;
use crate::files::read_text;
use crate::terminal::one_line;

#[derive(clap::Args)]
pub(super) struct Templates {
    /// The folder with NAME.yaml for each warrant template that an episode names [default: the policy's]
    #[arg(long, value_name = "DIR")]
    templates: Option<PathBuf>,
    /// Leave the episodes' warrants out, to see what the policy does alone
    #[arg(long, conflicts_with = "templates")]
    without_warrants: bool,
}

impl Templates {
    /// Hands over each episode as it is read, with its warrant made.
    pub(super) fn each_episode(
        &self,
        (policy, policy_file): (&Policy, &Path),
        traces: &[PathBuf],
        mut take: impl FnMut(Episode),
    ) -> Result<(), Failure> {
        let folder = self.templates.as_deref().or(policy_file.parent()).unwrap_or(Path::new(""));
        let (mut loaded, mut failure) = (HashMap::new(), None);
        crate::inputs::each_episode(traces, |mut episode| {
            let warrant = episode.warrant.as_mut().filter(|_| !self.without_warrants && failure.is_none());
            let signed = warrant.map_or(Ok(()), |warrant| {
                let template = match loaded.entry(warrant.template.clone()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(load(folder, &warrant.template, policy.lock())?),
                };
                sign_for_replay(warrant, template).map_err(|error| error.to_string())
            });
            match signed {
                Err(why) => failure = Some(Failure::input(format!("episode {}: {why}", one_line(&episode.id)))),
                Ok(()) if failure.is_none() => take(episode),
                Ok(()) => {}
            }
        })?;
        failure.map_or(Ok(()), Err)
    }
}

fn load(folder: &Path, name: &str, lock: &Lock) -> Result<Template, String> {
    if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return Err("a template's name has only letters, digits, `-`, `_` and `.`".into());
    }
    let path = folder.join(format!("{name}.yaml"));
    let text = read_text(&path).map_err(|(Failure::Input(why) | Failure::Unfinished(why))| {
        format!("{why}; give the templates' folder with --templates, or use --without-warrants")
    })?;
    Template::load(&text, Some(lock)).map(|(template, _)| template).map_err(|problems| {
        problems.iter().fold(format!("{} does not load:", path.display()), |all, one| format!("{all}\n  {one}"))
    })
}
