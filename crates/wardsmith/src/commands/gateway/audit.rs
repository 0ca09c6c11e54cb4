//! `audit`: filters and summarises audit logs.

mod candidate;
mod filter;
mod reader;
mod stopped;
mod summary;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use filter::Filter;
use reader::Reader;
use summary::Summary;
use wardsmith_checkpoint::Home;

use crate::exit::{Failure, Finished, Outcome};

/// Filters and summarises the gateway's audit log
///
/// Prints counts by decision, tool, rule and caller, the latest entries, and what was lately stopped, with why and how
/// to allow it. An entry must pass every filter; a filter that is repeated takes any of its values.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith audit --policy wardsmith-out/policy.yaml --since 2h
  wardsmith audit replica-1.jsonl replica-2.jsonl --decision deny --tool 'github__*'
  wardsmith audit audit.jsonl --event approval --lines")]
pub(crate) struct Audit {
    /// The logs to read, such as one for each replica. With none and no --policy, those of the hooks and `gateway --observe`
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The same as FILE
    #[arg(long, value_name = "FILE", hide = true)]
    audit_log: Vec<PathBuf>,
    /// Read the log that this policy's gateways write by default
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// How many of the latest entries, and of the latest kinds of stop, to show
    #[arg(long, value_name = "N", default_value_t = 10)]
    last: usize,
    /// Print each matching line as it is in the log, and no summary
    #[arg(long, conflicts_with_all = ["json", "last"])]
    lines: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Filters")]
    filter: Filter,
}

impl Audit {
    pub(crate) fn run(self) -> Outcome {
        let mut out = BufWriter::new(io::stdout().lock());
        let mut summary = Summary::new(self.last);
        for path in self.logs()? {
            let mut reader = Reader::open(&path)?;
            while let Some(record) = reader.next_record()? {
                if !self.filter.admits(&record) {
                    summary.passed_over += 1;
                } else if !self.lines {
                    summary.add(record);
                } else if let Err(error) = writeln!(out, "{}", reader.line()) {
                    return printed(Err(error));
                }
            }
            summary.unreadable += reader.finish()?;
        }
        printed(match (self.lines, self.json) {
            (true, _) => out.flush(),
            (_, true) => writeln!(out, "{:#}", summary.to_json()).and_then(|()| out.flush()),
            _ => write!(out, "{summary}").and_then(|()| out.flush()),
        })
    }

    fn logs(&self) -> Result<Vec<PathBuf>, Failure> {
        let named = [self.files.as_slice(), &self.audit_log].concat();
        if !named.is_empty() {
            return Ok(named);
        }
        let log = Home::of(self.policy.as_deref()).map(|home| home.audit_log());
        let hooks = Home::of_hooks().map(|home| home.audit_log()).ok().filter(|log| log.exists());
        if let Some(hooks) = hooks.filter(|_| self.policy.is_none()) {
            return Ok(log.ok().filter(|log| log.exists()).into_iter().chain([hooks]).collect());
        }
        match (log, &self.policy) {
            (Ok(log), _) if log.exists() => Ok(vec![log]),
            (Ok(log), Some(_)) => Err(format!("no gateway of this policy has written {} yet", log.display())),
            (Err(error), Some(policy)) => Err(format!("cannot find the log of {}: {error}", policy.display())),
            (_, None) => Err("name a log, or give the --policy whose log to read".to_owned()),
        }
        .map_err(Failure::Input)
    }
}

/// A reader that has seen enough, as `head` does, is no failure.
fn printed(written: io::Result<()>) -> Outcome {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::unfinished(error)),
        _ => Ok(Finished::Done),
    }
}
