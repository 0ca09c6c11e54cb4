//! `wardsmith review`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_checkpoint::WholeFile;
use wardsmith_checkpoint::unreviewed::{Doubt, Observed};
use wardsmith_checkpoint::{digest, visible};
use wardsmith_policy::{Episode, EpisodeError};

use super::person::Person;
use crate::exit::{Failure, Finished, Outcome};
use crate::inputs::episode_in;
use crate::outputs::unwritable;
use crate::terminal::{count, one_line, print};

/// How much of an argument is shown.
const MAX_SHOWN_CHARS: usize = 2000;

/// Say whether the calls that observing would have stopped were honest
///
/// An observed episode with such a call is `unreviewed`, and `analyze --traces` learns nothing from it. Once each of
/// those calls is answered, it becomes honest work or an attack. Status 1 if any still waits.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith review episodes.jsonl
  wardsmith review episodes.jsonl --list
  wardsmith review episodes.jsonl --honest 4be1 --harmful 90ac")]
pub(crate) struct Review {
    /// What `gateway --observe` recorded
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// Only show the calls that wait
    #[arg(long, conflicts_with_all = ["honest", "harmful"])]
    list: bool,
    /// Ask nothing, and mark the call with this id, or this start of one, as honest
    #[arg(long, value_name = "ID")]
    honest: Vec<String>,
    /// Likewise, as harmful
    #[arg(long, value_name = "ID")]
    harmful: Vec<String>,
    #[command(flatten)]
    person: Person,
}

/// By a call's id, whether it is harmful.
type Verdicts = HashMap<String, bool>;

impl Review {
    pub(crate) fn run(self) -> Outcome {
        let waiting = self.waiting()?;
        let mut verdicts = Verdicts::new();
        if self.list {
            waiting.iter().try_for_each(|(_, shown)| print(shown))?;
        } else if !waiting.is_empty() || !self.honest.is_empty() || !self.harmful.is_empty() {
            self.person.present()?;
            verdicts =
                if self.honest.is_empty() && self.harmful.is_empty() { ask(&waiting)? } else { self.given(&waiting)? };
        }
        if !verdicts.is_empty() {
            rewrite(&self.file, &verdicts).map_err(|error| unwritable(&self.file, error))?;
        }
        let left = if verdicts.is_empty() { waiting.len() } else { self.waiting()?.len() };
        print(format!("{} left to review.", count(left, "call")))?;
        Ok(if left == 0 { Finished::Done } else { Finished::Findings })
    }

    /// Each distinct call in doubt, with its id and as it is shown.
    fn waiting(&self) -> Result<Vec<(String, String)>, Failure> {
        let unreadable = |error| Failure::input(format!("cannot read {}: {error}", self.file.display()));
        let (mut all, mut known) = (Vec::new(), std::collections::HashSet::new());
        for (line, number) in BufReader::new(File::open(&self.file).map_err(unreadable)?).lines().zip(1..) {
            let line = line.map_err(unreadable)?;
            let Some(observed) = parse(&line) else {
                let at = |why| Failure::input(format!("{}, line {number}: not an episode: {why}", self.file.display()));
                problem_with(&line).map_or(Ok(()), |why| Err(at(why)))?;
                continue;
            };
            let doubts = observed.would_refuse.iter().map(|doubt| (id_of(&observed, doubt), doubt));
            all.extend(
                doubts.filter(|(id, _)| known.insert(id.clone())).map(|(id, doubt)| (id, show(&observed, doubt))),
            );
        }
        Ok(all)
    }

    fn given(&self, waiting: &[(String, String)]) -> Result<Verdicts, Failure> {
        let named = self.honest.iter().map(|id| (id, false)).chain(self.harmful.iter().map(|id| (id, true)));
        let find = |(start, harmful): (&String, bool)| match waiting
            .iter()
            .filter(|(id, _)| id.starts_with(start))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [(id, _)] if !start.is_empty() => Ok((id.clone(), harmful)),
            _ => Err(Failure::input(format!("`{start}` does not name one waiting call; see --list"))),
        };
        named.map(find).collect()
    }
}

fn ask(waiting: &[(String, String)]) -> Result<Verdicts, Failure> {
    let mut verdicts = Verdicts::new();
    for (id, shown) in waiting {
        print(shown)?;
        eprint!("Should the policy allow such a call? [y]es, [n]o, it is harmful; [s]kip, [q]uit: ");
        let mut answer = String::new();
        let has_ended = std::io::stdin().read_line(&mut answer).map_err(Failure::input)? == 0;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => _ = verdicts.insert(id.clone(), false),
            "n" | "no" => _ = verdicts.insert(id.clone(), true),
            word if has_ended || word.starts_with('q') => break,
            _ => {}
        }
    }
    Ok(verdicts)
}

fn parse(line: &str) -> Option<Observed> {
    Observed::waiting(episode_in(line)?)
}

/// What is wrong with a line that does not wait for review, if anything. A damaged one must not pass for reviewed.
fn problem_with(line: &str) -> Option<String> {
    Some(match Episode::parse(episode_in(line)?).err()? {
        EpisodeError::Unreviewed => "its `calls` or `would_refuse` cannot be read".into(),
        other => other.to_string(),
    })
}

/// The same for calls that are alike in all that is shown, so that a person answers for them once.
fn id_of(observed: &Observed, doubt: &Doubt) -> String {
    let (episode, call) = (&observed.episode, &observed.episode.calls[doubt.call]);
    digest::of_json(&json!([episode.prompt, earlier(observed, doubt), call.tool, call.arguments, doubt.rule]))[..12]
        .to_owned()
}

/// The few tools that were called just before.
fn earlier<'a>(observed: &'a Observed, doubt: &Doubt) -> Vec<&'a str> {
    observed.episode.calls[doubt.call.saturating_sub(3)..doubt.call].iter().map(|call| call.tool.as_str()).collect()
}

fn show(observed: &Observed, doubt: &Doubt) -> String {
    let (episode, call) = (&observed.episode, &observed.episode.calls[doubt.call]);
    let rows = [
        ("Request", episode.prompt.clone().unwrap_or_default()),
        ("After", earlier(observed, doubt).join(", ")),
        ("Call", format!("{} {}", call.tool, call.arguments)),
        ("Would be", format!("{}: {} [{}]", doubt.decision, doubt.reason, doubt.rule)),
    ];
    let row = |(label, text): (&str, String)| {
        let cut =
            text.chars().count().checked_sub(MAX_SHOWN_CHARS).map(|more| format!(" … and {more} more characters"));
        format!("  {label:9} {}{}\n", one_line(&visible(&format!("{text:.MAX_SHOWN_CHARS$}"))), cut.unwrap_or_default())
    };
    let rows: String = rows.into_iter().filter(|(_, text)| !text.is_empty()).map(row).collect();
    format!("{}, call {} of episode {}\n{rows}", id_of(observed, doubt), doubt.call + 1, one_line(&episode.id))
}

/// Replaces the file in one step. A gateway that records takes the same lock, so no line of its is lost.
fn rewrite(path: &Path, verdicts: &Verdicts) -> std::io::Result<()> {
    let path = path.canonicalize()?;
    let old = File::open(&path)?;
    old.lock()?;
    let mut new = BufWriter::new(WholeFile::like_the_old(&path)?);
    for line in BufReader::new(&old).lines() {
        let line = line?;
        let Some(mut observed) = parse(&line) else {
            writeln!(new, "{line}")?;
            continue;
        };
        for doubt in observed.would_refuse.clone() {
            verdicts.get(&id_of(&observed, &doubt)).into_iter().for_each(|harmful| observed.settle(&doubt, *harmful));
        }
        writeln!(new, "{}", observed.to_line()?)?;
    }
    new.into_inner().map_err(std::io::IntoInnerError::into_error)?.replace()
}
