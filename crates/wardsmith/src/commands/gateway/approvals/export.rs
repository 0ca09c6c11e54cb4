//! Writes lasting approvals into a policy's `approved`, and leaves the rest of its text as it is.

use std::path::PathBuf;

use serde_json::{Value, json};
use wardsmith_checkpoint::{Lasting, Span, diff};
use wardsmith_policy::{Approved, Policy};

use super::{Person, Place, lasting_by_id};
use crate::exit::Failure;
use crate::files::{read_policy, rejection};
use crate::outputs::write_whole;
use crate::terminal::{print, printable};

/// Show, as a diff, how lasting approvals would be written into the policy
///
/// In the policy they hold for every caller and project that uses it, and can be reviewed and shared like the rest.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith approvals export --policy out/policy.yaml
  wardsmith approvals export 7be402 --policy out/policy.yaml --write")]
pub(crate) struct Export {
    /// The approvals' ids, or the starts of them [default: all that are for a project]
    ids: Vec<String>,
    /// The policy to change [default: --policy]
    #[arg(long, value_name = "FILE")]
    into: Option<PathBuf>,
    /// Make the change, once you have agreed to it
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    person: Person,
}

impl Export {
    pub(crate) fn run(self) -> Result<(), Failure> {
        let path = self.into.as_ref().or(self.place.policy.as_ref());
        let path =
            path.ok_or(Failure::input("name the policy to change with --into; `wardsmith analyze` writes one"))?;
        let (chosen, (text, lock)) = (self.chosen()?, read_policy(path)?);
        let (policy, _) = Policy::load(&text, lock.clone()).map_err(|problems| rejection(path, &text, &problems))?;
        let before = &policy.draft().approved;
        let approved: Approved = before.entries().chain(chosen.iter().flat_map(|it| it.approved.entries())).collect();
        if approved == *before {
            eprintln!("No lasting approval is missing from {}.", printable(&path.display().to_string()));
            return Ok(());
        }
        let changed = with_section(&text, &approved);
        let (loaded, _) = Policy::load(&changed, lock).map_err(|problems| rejection(path, &changed, &problems))?;
        let mut expected = policy.draft().clone();
        expected.approved = approved;
        if json!(loaded.draft()) != json!(expected) {
            return Err(Failure::input("this policy's layout cannot be edited safely; add `approved` by hand"));
        }
        let shown = diff(&text, &changed, &path.display().to_string());
        if !self.write {
            return print(printable(shown.replace("\r\n", "\n").trim_end()));
        }
        self.person.present()?;
        if !self
            .person
            .agrees(&shown.replace("\r\n", "\n"), "Trust these for every caller and project under this policy?")?
        {
            return print("Nothing was changed.");
        }
        write_whole(&path.canonicalize().map_err(Failure::input)?, &changed)?;
        print("Written. To take one back, delete its line, and withdraw its approval.")
    }

    fn chosen(&self) -> Result<Vec<Lasting>, Failure> {
        let all = self.place.existing()?.lasting()?;
        match self.ids.is_empty() {
            true => Ok(all.into_iter().filter(|given| given.span == Span::Project).collect()),
            false => self.ids.iter().map(|id| lasting_by_id(all.clone(), id)).collect(),
        }
    }
}

/// The policy's text with `approved` put in the place of the old section, or at the end. That section's comments stay.
fn with_section(text: &str, approved: &Approved) -> String {
    if let Ok(mut whole @ Value::Object(_)) = serde_json::from_str(text) {
        whole["approved"] = json!(approved);
        return format!("{whole:#}\n");
    }
    let lines: Vec<&str> = text.lines().collect();
    let start = lines.iter().position(|line| line.starts_with("approved:")).unwrap_or(lines.len());
    let is_inside = |line: &&&str| line.is_empty() || line.starts_with([' ', '#']);
    let mut end = lines.len().min(start + 1 + lines.iter().skip(start + 1).take_while(is_inside).count());
    while end > start + 1 && !lines[end - 1].starts_with(' ') {
        end -= 1;
    }
    let old = &lines[start..end];
    let mut section = vec![if old.is_empty() { "\napproved:" } else { "approved:" }.to_owned()];
    section.extend(old.iter().filter(|line| line.trim_start().starts_with('#')).map(|line| (*line).to_owned()));
    for (cover, entries) in approved.0.iter().filter(|(_, entries)| !entries.is_empty()) {
        section.push(format!("  {cover}:"));
        for item in entries.iter().map(|entry| format!("    - {}", json!(entry))) {
            section.push(old.iter().find(|line| line.starts_with(&item)).map_or(item, |line| (*line).to_owned()));
        }
    }
    let changed = [&lines[..start], &[section.join("\n").as_str()], &lines[end..], &[""]].concat().join("\n");
    if text.contains("\r\n") { changed.replace('\n', "\r\n") } else { changed }
}
