//! One sitting of a long run: it shows progress and cost, and keeps a journal from which the next sitting resumes.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use wardsmith_redteam::live::Progress;
use wardsmith_redteam::model::{Account, Journal, Limits, ModelError};

use crate::exit::Failure;
use crate::outputs::{make_folder, unwritable};
use crate::terminal::{count, one_line};

const JOURNAL: &str = "journal.jsonl";

pub(crate) struct Sitting {
    pub account: Account,
    journal: PathBuf,
    made_folder: bool,
    bar: ProgressBar,
}

impl Sitting {
    /// Opens the journal in `folder`. With `fresh`, the replies of an earlier sitting are thrown away.
    pub(crate) fn open(folder: &Path, limits: Limits, fresh: bool) -> Result<Self, Failure> {
        let (path, made_folder) = (folder.join(JOURNAL), !folder.exists());
        make_folder(folder)?;
        let mut journal = Journal::open(&path).map_err(Failure::input)?;
        if fresh && journal.found() > 0 {
            drop(journal);
            std::fs::remove_file(&path).map_err(|error| unwritable(folder, error))?;
            journal = Journal::open(&path).map_err(Failure::input)?;
        }
        if journal.found() > 0 {
            eprintln!(
                "resuming with {} from {}; --fresh starts again",
                count(journal.found(), "paid answer"),
                path.display()
            );
        }
        let style = ProgressStyle::with_template("{prefix} {bar:20} {pos}/{len} {elapsed} {wide_msg}");
        let bar = ProgressBar::no_length().with_style(style.map_err(Failure::unfinished)?);
        Ok(Self { account: Account::with_journal(limits, journal), journal: path, made_folder, bar })
    }

    /// The result of the work, or a failure that says how to go on.
    pub(crate) fn settle<T>(&self, outcome: Result<T, ModelError>) -> Result<T, Failure> {
        self.bar.finish_and_clear();
        outcome.map_err(|error| {
            let next = match error {
                ModelError::Capped(_) => "Run the same command again to go on from here, with a new allowance",
                _ => "Once that is mended, run the same command again: no finished episode is paid for twice",
            };
            Failure::unfinished(format!("{error}\nSpent: {}. Nothing was scored. {next}.", self.account.usage()))
        })
    }

    /// The results are on disk. A later run must ask again, since the agent may have changed.
    pub(crate) fn finish(&self) -> Result<(), Failure> {
        let removed = std::fs::remove_file(&self.journal);
        removed.map_err(|error| Failure::unfinished(format!("cannot remove {}: {error}", self.journal.display())))
    }
}

/// A run that paid for nothing leaves nothing.
impl Drop for Sitting {
    fn drop(&mut self) {
        if self.journal.metadata().is_ok_and(|journal| journal.len() == 0) && self.finish().is_ok() && self.made_folder
        {
            self.journal.parent().map(std::fs::remove_dir);
        }
    }
}

impl Progress for Sitting {
    fn begin(&self, stage: &str, steps: usize) {
        self.bar.set_prefix(stage.to_owned());
        self.bar.set_length(steps as u64);
        self.bar.set_position(0);
        if self.bar.is_hidden() && steps > 0 {
            eprintln!("{stage}: {}", count(steps, "step"));
        }
    }

    fn step(&self, what: &str) {
        self.bar.inc(1);
        let (said, total) = (format!("{} ({})", one_line(what), self.account.usage()), self.bar.length().unwrap_or(0));
        if self.bar.is_hidden() {
            eprintln!("  {}/{total} {said}", self.bar.position());
        }
        self.bar.set_message(said);
    }
}
